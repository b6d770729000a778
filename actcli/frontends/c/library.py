"""The math library, its C++ overloads and CUDA's intrinsics. Each function rounds its true value once."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from actcli.errors import Error
from actcli.formula.tree import ONE, PI, ZERO, Node, X, absolute, const, expand, node
from actcli.frontends.c import values
from actcli.frontends.c.values import BOOL, DOUBLE, FLOAT, Value, binary, choose, compare, convert
from actcli.frontends.formula import builder, nans

_LOG_2, _LOG_10, _ROOT_2, _ROOT_PI = (
    node("log", const(2)), node("log", const(10)), node("sqrt", const(2)), node("sqrt", PI),
)  # fmt: skip
_NUMBERS = {  # by their names in math.h and in std::numbers
    "M_PI pi": PI, "M_PI_2": PI / 2, "M_PI_4": PI / 4, "M_1_PI inv_pi": 1 / PI, "M_2_PI": 2 / PI,
    "M_2_SQRTPI": 2 / _ROOT_PI, "inv_sqrtpi": 1 / _ROOT_PI, "M_SQRT2 sqrt2": _ROOT_2,
    "M_SQRT1_2": 1 / _ROOT_2, "M_E e": node("exp", ONE), "M_LN2 ln2": _LOG_2, "M_LN10 ln10": _LOG_10,
    "M_LOG2E log2e": 1 / _LOG_2, "M_LOG10E log10e": 1 / _LOG_10,
}  # fmt: skip
NUMBERS = {name: tree for names, tree in _NUMBERS.items() for name in names.split()}
_LIMITS = {
    FLOAT: {"min": Fraction(1, 2**126), "epsilon": Fraction(1, 2**23), "max": Fraction(2**128 - 2**104)},
    DOUBLE: {"min": Fraction(1, 2**1022), "epsilon": Fraction(1, 2**52), "max": Fraction(2**1024 - 2**971)},
}


def named_constant(name: str, type: str = DOUBLE) -> Value | None:
    """`type` is the argument of std::numbers::pi_v."""
    if name in ("true", "false"):
        return values.integer(name == "true", BOOL)
    if re.fullmatch(r"INFINITY|HUGE_VALF?|CUDART_INF\w*", name):
        return limit("infinity", FLOAT)
    if re.fullmatch(r"NAN|CUDART_NAN_F", name):
        return limit("quiet_NaN", FLOAT)
    if match := re.fullmatch(r"(FLT|DBL)_(MIN|EPSILON|MAX)", name):
        return limit(match[2].lower(), FLOAT if match[1] == "FLT" else DOUBLE)
    match = re.fullmatch(r"(M_[A-Z\d_]+)(f?)|(?:std::)?numbers::(\w+?)(?:_v)?", name)
    if not match or (match[1] or match[3]) not in NUMBERS:
        return None
    return values.constant(NUMBERS[match[1] or match[3]], FLOAT if match[2] else type)


def limit(name: str, type: str) -> Value | None:
    """A member of std::numeric_limits."""
    if name == "infinity":
        raise Error(
            "an infinity cannot be read.", "As a bound, drop it or write FLT_MAX. To test, use isinf."
        )
    if name == "quiet_NaN":
        return values.no_value(type)
    value = _LIMITS.get(type, {}).get(name.replace("lowest", "max"))
    return values.number(-value if name == "lowest" else value, type) if value else None


def _named(name: str, u: Value) -> Value:
    """A function of the formula language."""
    return Value(builder.call(name, u.tree, format=values.format_of(u.type)), u.type)


def _exact(make: Callable[..., Node], *operands: Value) -> Value:
    """A function that never has to round."""
    return Value(make(*(operand.tree for operand in operands)), operands[0].type)


def _once(make: Callable[..., Node], *operands: Value) -> Value:
    """A function that is given the format to round to."""
    return _exact(partial(make, values.format_of(operands[0].type)), *operands)


def _call(body: Node, format: str | None, u: Node) -> Node:
    return node("call", u, value=body, format=format)


def _odd(body: Node, format: str | None, u: Node) -> Node:
    """The odd function that is `body` above 0."""
    below = node("neg", _call(body, format, node("neg", u)))
    return node("select", u, ZERO, below, _call(body, format, u), _call(body, format, u))


def _fmod(format: str | None, u: Node, divisor: Node) -> Node:
    return builder.defined_call("fmod", partial(_remainder, format), u, divisor)


def _remainder(format: str | None, u: Node, divisor: Node) -> Node:
    size = expand(divisor)
    if size.op != "const" or not 0 < abs(size.value) < 2**24 or np.float32(size.value).item() != size.value:
        raise Error("fmod needs a constant divisor that a float holds exactly, such as 2.", "Use floor.")
    return _odd(X - abs(size.value) * node("floor", X / abs(size.value)), format, u)


def _fmax(a: Node, b: Node) -> Node:
    return _dropping_nan(node("select", a, b, b, node("tie", a, b), a, value="number"), a, b)


def _fmin(a: Node, b: Node) -> Node:
    return _dropping_nan(node("select", a, b, a, node("tie", a, b), b, value="number"), a, b)


def _dropping_nan(extreme: Node, a: Node, b: Node) -> Node:
    """Where one operand is NaN, fmax and fmin give the other."""
    return nans.unless_nan(nans.unless_nan(extreme, [a], b), [b], a)


def _by_sign(u: Node, negative: Node, positive: Node) -> Node:
    return node("select", u, ZERO, negative, positive, positive, value="sign")


def _copysign(size: Node, sign: Node) -> Node:
    return _by_sign(sign, node("neg", absolute(size)), absolute(size))


def _hypot(a: Value, b: Value) -> Value:
    squares = (values.step("mul", DOUBLE, side, side) for side in (a, b))
    return convert(_named("sqrt", binary("+", *squares)), a.type)


def _ldexp(u: Value, exponent: Value) -> Value:
    power = _named("exp2", convert(convert(exponent, values.INT), DOUBLE))
    return convert(binary("*", u, power), u.type)


def _saturate(u: Value) -> Value:
    zero, one = values.number(0, u.type), values.number(1, u.type)
    return _exact(_fmin, _exact(_fmax, u, zero), one)


def _is_finite(u: Value) -> Value:
    return compare("==", binary("-", u, u), values.integer(0))


class Routine(NamedTuple):
    arity: int  # its arguments have been converted to one type
    apply: Callable[..., Value]
    is_exact: bool = True  # a standard fixes its result to the last bit


_NAMED = """exp exp2 expm1 log log2 log10 log1p rsqrt sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc"""
_MATH = {name: Routine(1, partial(_named, name), is_exact=False) for name in _NAMED.split()} | {
    "normcdf": Routine(1, partial(_named, "normal_cdf"), is_exact=False),
    "cbrt": Routine(1, partial(_once, partial(_odd, X ** Fraction(1, 3))), is_exact=False),
    "exp10": Routine(1, partial(_once, partial(_call, const(10) ** X)), is_exact=False),
    "hypot": Routine(2, _hypot, is_exact=False),
    "pow": Routine(2, lambda a, b: values.step("pow", a.type, a, b), is_exact=False),
    "sqrt": Routine(1, partial(_named, "sqrt")),
    "rint": Routine(1, partial(_named, "round")),
    "nearbyint": Routine(1, partial(_named, "round")),
    "round": Routine(1, partial(_once, partial(_odd, node("floor", X + Fraction(1, 2))))),
    "fmod": Routine(2, partial(_once, _fmod)),
    "fabs": Routine(1, partial(_exact, absolute)),
    "floor": Routine(1, partial(_exact, partial(node, "floor"))),
    "ceil": Routine(1, partial(_exact, values.ceiling)),
    "trunc": Routine(1, partial(_exact, values.truncated)),
    "fmax": Routine(2, partial(_exact, _fmax)),
    "fmin": Routine(2, partial(_exact, _fmin)),
    "copysign": Routine(2, partial(_exact, _copysign)),
    "fma": Routine(3, lambda a, b, c: values.step("fma", a.type, a, b, c)),
    "ldexp": Routine(2, _ldexp),
}
_SIGNS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "divide": "/",
    "gt": ">",
    "ge": ">=",
    "lt": "<",
    "le": "<=",
}
_INTRINSICS = {name: Routine(2, partial(binary, sign)) for name, sign in _SIGNS.items()} | {
    "rcp": Routine(1, lambda u: binary("/", values.integer(1), u)),
    "neg": Routine(1, partial(values.unary, "-")),
    "saturate": Routine(1, _saturate),
    "abs": _MATH["fabs"], "max": _MATH["fmax"], "min": _MATH["fmin"],
}  # fmt: skip
_APPROXIMATE = ("__fdividef", "__hdiv", "hrcp", "hsqrt")  # CUDA's fast forms of exact operations
_GENERIC = {  # C++'s templates, and C's macros
    "max": Routine(2, lambda a, b: choose(compare("<", a, b), b, a)),
    "min": Routine(2, lambda a, b: choose(compare("<", b, a), b, a)),
    "MAX": Routine(2, lambda a, b: choose(compare(">", a, b), a, b)),
    "MIN": Routine(2, lambda a, b: choose(compare("<", a, b), a, b)),
    "clamp": Routine(
        3, lambda u, lo, hi: choose(compare("<", u, lo), lo, choose(compare("<", hi, u), hi, u))
    ),
    "abs": Routine(1, lambda u: _exact(absolute, u)._replace(size=u.size)),
    "isnan": Routine(1, lambda u: compare("!=", u, u)),
    "isfinite": Routine(1, _is_finite),
    "isinf": Routine(1, lambda u: compare("!=", compare("==", u, u), _is_finite(u))),
    "signbit": Routine(1, lambda u: values.truth(_by_sign(u.tree, ONE, ZERO))),
    "__builtin_expect": Routine(2, lambda u, _: u),
}
_CUDA_TYPES = {"float": FLOAT, "half": "float16", "bfloat16": "bfloat16"}


def is_overloaded(name: str) -> bool:
    """Whether the name takes a double in C, and its argument's type in C++."""
    return name in _MATH


def find(name: str, types: list[str], overloads: bool, is_cuda: bool) -> tuple[Routine, str] | None:
    """The function, and the type that it converts its arguments to.

    Args:
        types: those of the call's arguments.
        overloads: whether C++'s overloads for float are in sight.
    """
    widest = values.common(*types)
    if name in _GENERIC:
        is_fmax = is_cuda and name in ("min", "max") and widest not in (values.INT, values.UNSIGNED)
        return _MATH[f"f{name}"] if is_fmax else _GENERIC[name], widest
    name = name.removeprefix("__builtin_")
    if name not in _MATH:
        return _of_one_type(name, widest)
    floating = types[:1] if name == "ldexp" else types
    keeps_type = overloads and types and {BOOL, values.INT, values.UNSIGNED}.isdisjoint(floating)
    return _MATH[name], values.common(*floating) if keeps_type else DOUBLE


def _of_one_type(name: str, widest: str) -> tuple[Routine, str] | None:
    """A function whose name shows its type, such as expf, __dadd_rn, hexp or __float2half."""
    if match := re.fullmatch(r"__(float|half|bfloat16)2(float|half|bfloat16)(?:_rn)?", name):
        return Routine(1, partial(convert, type=_CUDA_TYPES[match[2]])), _CUDA_TYPES[match[1]]
    known = _MATH | _INTRINSICS if name.startswith("__") or name == "hrcp" else _MATH
    for pattern, type in (
        (r"(?:__)?(\w+)f(?:_rn)?", FLOAT),
        (r"__f(\w+?)(?:f|_rn)", FLOAT),
        (r"__(?:d|(?=fma))(\w+)_rn", DOUBLE),
        (r"(?:__)?h(\w+)", widest),
    ):
        if (match := re.fullmatch(pattern, name)) and (routine := known.get(match[1])):
            is_exact = name.endswith("_rn") or (routine.is_exact and name not in _APPROXIMATE)
            return routine._replace(is_exact=is_exact), type
    return None
