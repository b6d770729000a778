"""The named activations. Each is one row, read by the parser that reads what users type."""

from typing import NamedTuple

from actcli.formula.floats.vectors import VECTORS


class Row(NamedTuple):
    name: str
    formula: str
    parameters: str = ""  # "name=default, name": one with no default must be given
    requires: str = ""  # a condition on the parameters
    aliases: str = ""
    note: str = ""  # where frameworks disagree
    vector: bool = False  # works along the last axis; its formula is only a description

    @property
    def defaults(self) -> dict[str, str]:
        pairs = (item.partition("=") for item in self.parameters.split(", ") if item)
        return {name: default for name, _, default in pairs}


# fmt: off
ROWS = (
    Row("identity", "x", aliases="linear"),
    Row("abs", "abs(x)", note="The slope at 0 is 0 in PyTorch and 1 in JAX."),
    Row("sin", "sin(x)"),
    Row("exp", "exp(x)", aliases="exponential"),
    Row("step", "1 if x > 0 else 0", aliases="binary_step",
        note="Texts differ on the value at 0. Here it is 0, like the slope of relu."),
    Row("relu", "x if x > 0 else 0"),
    Row("relu6", "0 if x <= 0 else x if x < 6 else 6"),
    Row("relu2", "relu(x)**2", aliases="squared_relu"),
    Row("star_relu", "scale*relu(x)**2 + bias", "scale=0.8944, bias=-0.4472",
        note="These constants give unit variance. MetaFormer's code learns both, from 1 and 0."),
    Row("leaky_relu", "x if x > 0 else negative_slope*x", "negative_slope=0.01",
        note="The default slope is 0.2 in keras.activations and 0.3 in keras.layers. "
             "At 0, JAX takes the slope to be 1."),
    Row("prelu", "x if x > 0 else init*x", "init=0.25", note="The slope is learned. Keras starts it at 0."),
    Row("rrelu", "x if x > 0 else (lower + upper)/2*x", "lower=1/8, upper=1/3", "lower <= upper",
        note="This is the evaluation form. In training, PyTorch draws the slope at random."),
    Row("threshold", "x if x > threshold else value", "threshold, value"),
    Row("thresholded_relu", "x if x > alpha else 0", "alpha=1", note="ONNX's form of threshold."),
    Row("elu", "x if x > 0 else alpha*expm1(x)", "alpha=1"),
    Row("celu", "x if x > 0 else alpha*expm1(x/alpha)", "alpha=1", "alpha != 0"),
    Row("selu", "1.0507009873554804934*elu(x, alpha=1.6732632423543772848)",
        note="ONNX rounds both constants to float32, which moves them by about 3e-8."),
    Row("xielu", "alpha_p*x**2 + beta*x if x > 0 else alpha_n*(expm1(min(x, eps)) - x) + beta*x",
        "alpha_p=0.8, alpha_n=0.8, beta=0.5, eps=-1e-6",
        note="As in Hugging Face, where eps makes it jump by 8e-7 at 0. The paper's form has eps=0. "
             "Both alphas are learned, and checkpoints store them before a softplus."),
    Row("gelu", "x*normal_cdf(x)", aliases="gelu_python",
        note="jax.nn.gelu and keras.ops.gelu compute gelu_tanh unless told otherwise."),
    Row("gelu_tanh", "x*sigmoid(sqrt(8/pi)*(x + 0.044715*x**3))",
        aliases="gelu_new gelu_pytorch_tanh gelu_python_tanh gelu_accurate",
        note="PyTorch's gelu(approximate='tanh'), and what jax.nn.gelu computes by default."),
    Row("gelu_fast", "x*sigmoid(2*0.7978845608*(x + 0.044715*x**3))",
        note="Hugging Face's gelu_tanh, with sqrt(2/pi) cut to ten digits."),
    Row("quick_gelu", "x*sigmoid(1.702*x)"),
    Row("gelu_10", "clip(gelu(x), -10, 10)"),
    Row("silu", "x*sigmoid(x)", aliases="swish", note="ONNX's Swish has a parameter: x*sigmoid(alpha*x)."),
    Row("mish", "x*tanh(softplus(x))"),
    Row("serf", "x*erf(softplus(x))"),
    Row("telu", "x*tanh(exp(x))"),
    Row("golu", "alpha*x*exp(-beta*exp(-gamma*x))", "alpha=1, beta=1, gamma=1"),
    Row("sigmoid", "sigmoid(x)", aliases="logistic expit"),
    Row("log_sigmoid", "-softplus(-x)"),
    Row("tanh", "tanh(x)"),
    Row("softplus", "x if beta*x > threshold else softplus(beta*x)/beta", "beta=1, threshold=inf", "beta > 0",
        note="PyTorch alone has threshold=20, so its softplus steps down by 2.06e-9 there."),
    Row("sqrt_softplus", "sqrt(softplus(x))",
        note="Hugging Face's is built on PyTorch's softplus, with its step at 20."),
    Row("softsign", "x/(1 + abs(x))"),
    Row("squareplus", "(x + sqrt(x**2 + b))/2 if x >= 0 else b/(2*(sqrt(x**2 + b) - x))", "b=4", "b >= 0"),
    Row("tanhshrink", "x - tanh(x)"),
    Row("hardtanh", "min_val if x <= min_val else x if x < max_val else max_val", "min_val=-1, max_val=1",
        "min_val <= max_val", note="The slope at either corner is 0 in PyTorch and 1 in JAX."),
    Row("hardsigmoid", "0 if x <= -3 else (x + 3)/6 if x < 3 else 1",
        note="The slope is 0.2, not 1/6, in ONNX and Keras 2."),
    Row("hardswish", "0 if x <= -3 else x*(x + 3)/6 if x < 3 else x", aliases="hard_silu",
        note="Older PyTorch releases take the slopes at -3 and 3 to be -0.5 and 1.5."),
    Row("hardshrink", "x if abs(x) > lambd else 0", "lambd=0.5", "lambd >= 0", "shrink",
        note="Keras calls the parameter threshold. ONNX's Shrink is this one by default."),
    Row("softshrink", "x - lambd if x > lambd else x + lambd if x < -lambd else 0", "lambd=0.5", "lambd >= 0",
        note="Keras calls the parameter threshold."),
    Row("sparse_plus", "0 if x <= -1 else (x + 1)**2/4 if x < 1 else x"),
    Row("sparse_sigmoid", "(max(-1, min(x, 1)) + 1)/2"),
    Row("laplace", "normal_cdf((x - mu)/sigma)", "mu=0.707107, sigma=0.282095", "sigma > 0"),
    Row("log1mexp", "log(-expm1(-x)) if x < 1 else log1p(-exp(-x))"),
    Row("snake", "x + sin(alpha*x)**2/alpha", "alpha=1", "alpha != 0"),
    Row("gaussian", "exp(-x**2)"),
    Row("lisht", "x*tanh(x)"),
    Row("bent_identity", "x + x**2/(2*(sqrt(x**2 + 1) + 1))"),
    *(Row(v.name, v.formula, v.parameters, v.requires, note=v.note, vector=True) for v in VECTORS.values()),
)
# fmt: on


def spelling_key(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


NAMES = {name: row for row in ROWS for name in (row.name, *row.aliases.split())}
_BY_KEY = {spelling_key(name): row for name, row in NAMES.items()}


def lookup(name: str) -> Row | None:
    """The row of that name or alias, whatever its letter case, underscores and inner hyphens."""
    name = name.strip()
    return _BY_KEY.get(spelling_key(name)) if name[:1].isalpha() and name[-1].isalnum() else None
