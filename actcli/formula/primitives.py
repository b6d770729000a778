"""The smooth functions that formulas are made of. One record holds all that is known of each."""

from collections.abc import Callable
from fractions import Fraction
from math import inf
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from actcli.formula.normal import normal_cdf
from actcli.formula.tree import PI, Elementary, Node, const, node

if TYPE_CHECKING:
    from flint import arb

Array = np.ndarray
HALF = Fraction(1, 2)
OWN_RELATIVE_ERROR, OWN_SMALL_VALUE = 2e-14, 1e-12  # every `own_error` is within the first, above the second


class Domain(NamedTuple):
    """Where a primitive has a value."""

    guard: Callable[[Node], Node]  # the function is defined where this has one of the `signs`
    signs: tuple[int, ...]
    breach: str  # what an argument outside it is called, in a message


class Primitive(NamedTuple):
    """One elementary function, as each interpreter of a tree needs it."""

    array: Callable[[Array], Array]  # on floats, to within a few ULP or `own_error`
    ball: Callable[["arb"], "arb"]  # in ball arithmetic
    slope: Callable[[Node], Node]  # the tree of its derivative, at an argument
    steepest: Callable[[Array, Array], Array | float]  # (x, e): a bound on |f'| within e of x
    shape: Literal["rising", "falling", "valley", "hill", "wave", "poles"]  # valleys and hills turn at 0
    image: tuple[float, float]  # bounds on the values
    definition: Callable[[Node], Node] | None = None  # None for the basis: exp, log, sin, cos, atan, erfc
    keeps_sign: bool = False  # f(x) has the sign of x
    tame: bool = False  # |x f'(x) / f(x)| <= 1, so a relative error does not grow
    domain: Domain | None = None
    start: float = -inf  # the left end of the domain
    own_error: Callable[[Array, Array], Array] | None = None  # (x, y), for routines that only do float64


def _nearest(x: Array, error: Array) -> Array:
    """The least size of a number within `error` of x."""
    return np.maximum(abs(x) - error, 0)


def _decay(x: Array, error: Array) -> Array:
    return np.exp(-_nearest(x, error))


def _bell(x: Array, error: Array) -> Array:
    return np.exp(-0.499 * _nearest(x, error) ** 2)


def _special(name: str) -> Callable[[Array], Array]:
    def apply(x: Array) -> Array:
        import scipy.special

        return getattr(scipy.special, name)(x)

    return apply


def _tail_error(depth: Array, y: Array) -> Array:
    """scipy rounds the square inside exp(-z*z), and flushes to 0 a little above the least float."""
    depth = np.clip(depth, 0, 40)
    return y * (4 * depth * depth + 40) * 1.2e-16 + 1e-307 * ((depth > 26) & (depth < 28))


def _sigmoid(x: Array) -> Array:
    y = 1 / (1 + np.exp(-x))
    # Far out, exp(-x) overflows before the value underflows.
    return y if x.min() > -700 else np.where(x < -700, np.exp(x), y)


def _sech(x: Array) -> Array:
    decay = np.exp(-abs(x))
    return 2 * decay / (1 + decay * decay)


def _sigmoid_ball(x: "arb") -> "arb":
    return x.exp() / (1 + x.exp()) if x < 0 else 1 / (1 + (-x).exp())


def _softplus_ball(x: "arb") -> "arb":
    return x + (-x).exp().log1p() if x > 0 else x.exp().log1p()


def _of(name: Elementary) -> Callable[[Node], Node]:
    return lambda u: node(name, u)


exp, log, sqrt, sin, cos = _of("exp"), _of("log"), _of("sqrt"), _of("sin"), _of("cos")
sinh, cosh, tanh, sech = _of("sinh"), _of("cosh"), _of("tanh"), _of("sech")
erfc, sigmoid, normal_pdf = _of("erfc"), _of("sigmoid"), _of("normal_pdf")
_LOG_BREACH = "the logarithm of a number that is not positive"

# fmt: off
PRIMITIVES: dict[str, Primitive] = {
    "exp": Primitive(
        array=np.exp, ball=lambda x: x.exp(), slope=exp, steepest=lambda x, e: np.exp(x + e), shape="rising",
        image=(0, inf)),
    "expm1": Primitive(
        array=np.expm1, ball=lambda x: x.expm1(), slope=exp, steepest=lambda x, e: np.exp(x + e),
        shape="rising", image=(-1, inf), definition=lambda u: exp(u) - 1, keeps_sign=True),
    "log": Primitive(
        array=np.log, ball=lambda x: x.log(), slope=lambda u: 1 / u, steepest=lambda x, e: 1 / _nearest(x, e),
        shape="rising", image=(-inf, inf), domain=Domain(guard=lambda u: u, signs=(1,), breach=_LOG_BREACH),
        start=0),
    "log1p": Primitive(
        array=np.log1p, ball=lambda x: x.log1p(), slope=lambda u: 1 / (1 + u),
        steepest=lambda x, e: 1 / _nearest(1 + x, e), shape="rising", image=(-inf, inf),
        definition=lambda u: log(1 + u), keeps_sign=True,
        domain=Domain(guard=lambda u: 1 + u, signs=(1,), breach=_LOG_BREACH), start=-1),
    "sqrt": Primitive(
        array=np.sqrt, ball=lambda x: x.sqrt(), slope=lambda u: HALF / sqrt(u),
        steepest=lambda x, e: 0.5 / np.sqrt(_nearest(x, e)), shape="rising", image=(0, inf),
        definition=lambda u: u**HALF, keeps_sign=True, tame=True,
        domain=Domain(guard=lambda u: u, signs=(0, 1), breach="the square root of a negative number"),
        start=0),
    "sin": Primitive(
        array=np.sin, ball=lambda x: x.sin(), slope=cos, steepest=lambda x, e: 1, shape="wave",
        image=(-1, 1)),
    "cos": Primitive(
        array=np.cos, ball=lambda x: x.cos(), slope=lambda u: -sin(u), steepest=lambda x, e: 1, shape="wave",
        image=(-1, 1)),
    "tan": Primitive(
        array=np.tan, ball=lambda x: x.tan(), slope=lambda u: 1 / cos(u) ** 2,
        steepest=lambda x, e: _nearest(np.cos(x), e) ** -2, shape="poles", image=(-inf, inf),
        definition=lambda u: sin(u) / cos(u),
        domain=Domain(guard=cos, signs=(-1, 1), breach="a pole of tan")),
    "atan": Primitive(
        array=np.arctan, ball=lambda x: x.atan(), slope=lambda u: 1 / (1 + u**2),
        steepest=lambda x, e: 1 / (1 + _nearest(x, e) ** 2), shape="rising",
        image=(-1.5707963267948968, 1.5707963267948968), keeps_sign=True, tame=True),
    "sinh": Primitive(
        array=np.sinh, ball=lambda x: x.sinh(), slope=cosh, steepest=lambda x, e: np.cosh(abs(x) + e),
        shape="rising", image=(-inf, inf), definition=lambda u: (exp(u) - exp(-u)) / 2, keeps_sign=True),
    "cosh": Primitive(
        array=np.cosh, ball=lambda x: x.cosh(), slope=sinh, steepest=lambda x, e: np.sinh(abs(x) + e),
        shape="valley", image=(1, inf), definition=lambda u: (exp(u) + exp(-u)) / 2),
    "tanh": Primitive(
        array=np.tanh, ball=lambda x: x.tanh(), slope=lambda u: sech(u) ** 2,
        steepest=lambda x, e: 4 * _decay(x, e) ** 2, shape="rising", image=(-1, 1),
        definition=lambda u: 1 - 2 / (1 + exp(2 * u)), keeps_sign=True, tame=True),
    "sech": Primitive(
        array=_sech, ball=lambda x: x.sech(), slope=lambda u: -(sech(u) * tanh(u)),
        steepest=lambda x, e: 2 * _decay(x, e), shape="hill", image=(0, 1),
        definition=lambda u: 2 / (exp(u) + exp(-u))),
    "asinh": Primitive(
        array=np.arcsinh, ball=lambda x: x.asinh(), slope=lambda u: 1 / sqrt(1 + u**2),
        steepest=lambda x, e: 1 / np.maximum(_nearest(x, e), 1), shape="rising", image=(-inf, inf),
        definition=lambda u: log(u + sqrt(u**2 + 1)), keeps_sign=True, tame=True),
    "erf": Primitive(
        array=_special("erf"), ball=lambda x: x.erf(), slope=lambda u: 2 / sqrt(PI) * exp(-(u**2)),
        steepest=lambda x, e: 1.13 * _bell(x, e) ** 2, shape="rising", image=(-1, 1),
        definition=lambda u: 1 - erfc(u), keeps_sign=True, tame=True, own_error=lambda x, y: 2e-15 * abs(y)),
    "erfc": Primitive(
        array=_special("erfc"), ball=lambda x: x.erfc(), slope=lambda u: -2 / sqrt(PI) * exp(-(u**2)),
        steepest=lambda x, e: 1.13 * _bell(x, e) ** 2, shape="falling", image=(0, 2), own_error=_tail_error),
    "sigmoid": Primitive(
        array=_sigmoid, ball=_sigmoid_ball, slope=lambda u: sigmoid(u) * sigmoid(-u), steepest=_decay,
        shape="rising", image=(0, 1), definition=lambda u: 1 / (1 + exp(-u))),
    "softplus": Primitive(
        array=lambda x: np.maximum(x, 0) + np.log1p(np.exp(-abs(x))), ball=_softplus_ball, slope=sigmoid,
        steepest=lambda x, e: np.exp(np.minimum(x + e, 0)), shape="rising", image=(0, inf),
        definition=lambda u: log(1 + exp(u))),
    "normal_cdf": Primitive(
        array=normal_cdf, ball=lambda x: (-x / type(x)(2).sqrt()).erfc() / 2, slope=normal_pdf,
        steepest=lambda x, e: 0.4 * _bell(x, e), shape="rising", image=(0, 1),
        definition=lambda u: erfc(-u / sqrt(const(2))) / 2,
        own_error=lambda x, y: _tail_error(-0.7072 * x, y)),
    "normal_pdf": Primitive(
        array=lambda x: np.exp(-0.5 * x * x) * 0.3989422804014327,
        ball=lambda x: (-x * x / 2).exp() / (2 * type(x).pi()).sqrt(), slope=lambda u: -(u * normal_pdf(u)),
        steepest=lambda x, e: 0.4 * (abs(x) + e) * _bell(x, e), shape="hill", image=(0, 0.4),
        definition=lambda u: exp(-(u**2) / 2) / (sqrt(const(2)) * sqrt(PI)),
        own_error=lambda x, y: y * (np.minimum(x * x, 1600) + 12) * 1.2e-16),
}
# fmt: on
