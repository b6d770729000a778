"""What PyTorch's elementwise operations mean. Nearly all are rows of `frameworks.py`, by the same name."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache

from actcli.errors import Error
from actcli.formula.tree import Node, X
from actcli.frontends import frameworks, python
from actcli.frontends.formula import builder
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import Source

# The operations that PyTorch has other names or arguments for inside, as Python in their arguments.
_SPELLINGS: dict[str, Callable[..., str]] = {
    "rsub": lambda a, b, alpha=None: f"torch.sub({b}, {a}, alpha={alpha})",
    "elu": lambda a, alpha=1, scale=None, input_scale=None: (
        f"{scale} * F.elu({a}, {alpha})" if scale else f"F.elu({a}, {alpha})"
    ),
    "_prelu_kernel": lambda a, weight: f"torch.prelu({a}, {weight})",
    "log_sigmoid_forward": lambda a: f"F.logsigmoid({a})",
    "rrelu_with_noise": lambda a, noise, lower="1/8", upper="1/3": f"F.rrelu({a}, {lower}, {upper})",
    "addcdiv": lambda a, b, c, value=1: f"{a} + {value} * {b} / {c}",
    "xlogy": lambda a, b: f"torch.where({a} == 0, 0, {a} * torch.log({b}))",
    "logical_xor": lambda a, b: f"torch.ne({a} != 0, {b} != 0)",
    "round": lambda a, decimals=None: (
        f"torch.round({a} * 10**{decimals}) / 10**{decimals}" if decimals else f"torch.round({a})"
    ),
    "batch_norm": lambda a, weight, bias, mean, variance, eps: (
        f"({a} - {mean}) / torch.sqrt({variance} + {eps})"
        + ("" if weight == "None" else f" * {weight}")
        + ("" if bias == "None" else f" + {bias}")
    ),
    "log_ndtr": lambda a: f"torch.special.log_ndtr({a})",
}


def spelling(name: str, args: Sequence[str], keywords: dict[str, str]) -> str | None:
    """The operation as a user would call it, or None if it has no formula.

    >>> spelling("softplus", ["x", "2"], {})
    'torch.nn.functional.softplus(x, 2)'
    """
    name = name.removeprefix("special_")
    if name in _SPELLINGS:
        return _SPELLINGS[name](*args, **keywords)
    arguments = ", ".join([*args, *(f"{key}={value}" for key, value in keywords.items())])
    full_names = (f"torch.{name}", f"torch.nn.functional.{name}")
    return next((f"{full}({arguments})" for full in full_names if full in frameworks.rows()), None)


def placeholder(place: int, varies: bool) -> tuple[str, Node]:
    """What stands for an operand in a spelling, and the tree that it is read as.

    The reader must know which operands vary, to round the operation as one step.
    """
    if varies:
        return f"(x + {place})", builder.binary("+", X, builder.number(place))
    return f"operand{place}", builder.parameter(f"operand{place}")


@lru_cache(maxsize=512)
def meaning(spelt: str) -> Reading | None:
    try:
        return python.read(Source(f"lambda x: {spelt}"))
    except Error:
        return None


def number(value: float, is_stored: bool) -> Node:
    """A tensor's element keeps its exact value. A number in the code means the decimal that was typed."""
    if value != value:
        return builder.binary("/", builder.number(0), builder.number(0))
    if abs(value) == float("inf"):
        size = builder.INFINITY
    else:
        size = builder.number(Fraction(abs(value) if is_stored else repr(abs(value))))
    return builder.unary("-", size) if value < 0 else size
