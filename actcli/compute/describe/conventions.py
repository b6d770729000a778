"""The gains that PyTorch's `calculate_gain` recommends by convention, not by the variance of the output.

For linear, relu and leaky_relu it recommends the gain that `describe` computes.
"""

from actcli.formula.primitives import sigmoid, tanh
from actcli.formula.tree import Node, X, expand
from actcli.frontends.parser import parse
from actcli.results.descriptions import PyTorchGain


def pytorch_gain(tree: Node) -> PyTorchGain | None:
    """PyTorch's other gain, if the tree is one of those functions."""
    selu = expand(parse("selu(x)", exact=True))
    return {
        sigmoid(X): PyTorchGain("sigmoid", 1.0),
        tanh(X): PyTorchGain("tanh", 5 / 3),
        selu: PyTorchGain("selu", 3 / 4),
    }.get(tree)
