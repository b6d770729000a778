"""A call of a torch function, and what its name says about it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor

# Names have no underscores at either end, so one stands for F.relu, torch.relu, x.relu() and x.relu_().
ACTIVATIONS = frozenset({
    "celu", "elu", "erf", "gelu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "leaky_relu",
    "log_sigmoid", "mish", "prelu", "relu", "relu6", "rrelu", "selu", "sigmoid", "silu", "softplus",
    "softshrink", "softsign", "special_expit", "tanh", "tanhshrink", "threshold",
})  # fmt: skip
# These have many other uses, so they count as activations only straight after a layer.
NONLINEAR = frozenset({
    "abs", "atan", "clamp", "clamp_max", "clamp_min", "clip", "cos", "exp", "expm1", "maximum", "minimum",
    "round", "sign", "sin", "where",
})  # fmt: skip
CASTS = frozenset({"bfloat16", "clone", "contiguous", "double", "float", "half", "to", "type", "type_as"})
PRODUCTS = frozenset({"mul", "multiply", "rmul", "imul"})
SUMS = frozenset({"add", "radd", "iadd", "sub", "rsub", "isub"})
ELEMENTWISE = ACTIVATIONS | NONLINEAR | CASTS | PRODUCTS | SUMS | {
    "detach", "div", "ge", "gt", "le", "log", "log1p", "lt", "neg", "ones_like", "pow", "rdiv", "sqrt",
    "square", "truediv", "zeros_like",
}  # fmt: skip


class Call(NamedTuple):
    """A function with its arguments."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    name: str
    tensors: list[Tensor]  # among the arguments, in order
    may_overwrite: bool  # its first tensor
    splits_by_sample: bool = False  # it gives the same results if it is run on a few samples at a time

    @staticmethod
    def of(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> "Call":
        tensors = []
        for argument in (*args, *kwargs.values()):
            if isinstance(argument, Tensor):
                tensors.append(argument)
            elif isinstance(argument, list | tuple) and argument and isinstance(argument[0], Tensor):
                tensors += [item for item in argument if isinstance(item, Tensor)]
        name = getattr(function, "__name__", "")
        may_overwrite = name.endswith("_") or bool(kwargs.get("inplace"))
        return Call(function, args, kwargs, name.strip("_"), tensors, may_overwrite)

    def with_arguments(self, change: Callable[[Any], Any]) -> "Call":
        """With each argument passed through `change`. It holds no tensor of the model's, nor an `out`."""
        kwargs = {name: change(value) for name, value in self.kwargs.items() if name != "out"}
        return self._replace(args=tuple(map(change, self.args)), kwargs=kwargs, tensors=[])

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)
