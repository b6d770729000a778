"""C's types, conversions and operators, on values whose steps name the format that they round to."""

import ast
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import AT_LEAST_FLOAT32
from actcli.formula.tree import NO_VALUE, ONE, ZERO, Node, Op, const, expand, node, nodes
from actcli.frontends.formula.builder import where
from actcli.frontends.formula.form import Made
from actcli.frontends.formula.signs import TRUTHS
from actcli.frontends.formula.syntax import decimal

BOOL, INT, FLOAT, DOUBLE = "bool", "int", "float32", "float64"
GENERIC = "T"  # whichever format the function is evaluated in
_SPELLINGS = {
    BOOL: "bool _Bool",
    INT: "int int32_t",
    "float16": "half __half _Float16 Half float16_t half_t",
    "bfloat16": "__nv_bfloat16 nv_bfloat16 __hip_bfloat16 BFloat16 bfloat16 bfloat16_t",
    GENERIC: "T scalar_t Scalar Dtype DType dtype real real_t Real value_type",
    FLOAT: "float float_t float32_t f32",
    AT_LEAST_FLOAT32: "opmath_t accscalar_t",
    DOUBLE: "double double_t float64_t f64",
}
TYPES = {name: type for type, names in _SPELLINGS.items() for name in names.split()}
_RANKS = list(_SPELLINGS)
_INT_LIMIT = 2**31


class Value(NamedTuple):
    expr: ast.expr
    type: str
    known: int | None = None  # if it is an integer constant
    size: float = math.inf  # that an integer's magnitude cannot pass

    @property
    def is_integer(self) -> bool:
        return self.type in (BOOL, INT)


def varies(value: Value) -> bool:
    waiting, seen = [value.expr], set()
    while waiting:
        if (part := waiting.pop()) not in seen:
            seen.add(part)
            waiting += getattr(part, "args", ())
    return any(isinstance(part, ast.Constant) and part.value == "x" for part in seen)


def format_of(type: str) -> str | None:
    """float64 holds every int."""
    return None if type == GENERIC else DOUBLE if type in (BOOL, INT) else type


def made(type: str, make: Callable[..., Node], *operands: Value) -> Value:
    size = 1 if type == BOOL else math.inf
    return Value(Made(make, *(each.expr for each in operands)), type, size=size)


def step(op: Op, type: str, *operands: Value) -> Value:
    """The step converts its operands to the type, and rounds once."""
    return made(type, partial(node, op, format=format_of(type)), *operands)


def constant(expr: ast.expr, type: str) -> Value:
    """A real number that does not vary, rounded to the type once."""
    if type in (BOOL, INT):
        return convert(constant(expr, DOUBLE), type)
    return Value(Made(partial(_rounded, format_of(type)), expr), type)


def _rounded(format: str | None, tree: Node) -> Node:
    if any(each.format for each in nodes(tree)):
        return node("cast", tree, format=format)
    tree = expand(tree)
    if tree.op in ("const", "pi"):
        return node(tree.op, value=tree.value, format=format)
    return node("call", ZERO, value=tree, format=format)


def number(value: Fraction | int, type: str) -> Value:
    # A reader may round to float64 first, which must not land on a tie between two floats.
    is_near_tie = type != DOUBLE and (math.frexp(value)[0] * 2**25).is_integer()
    exact = Made(partial(const, value)) if is_near_tie else ast.Constant(Fraction(value))  # type: ignore[arg-type]
    return constant(exact, type)


def integer(value: int, type: str = INT) -> Value:
    if not -_INT_LIMIT <= value < _INT_LIMIT:
        raise Error("an integer does not fit in an int.", "Write it with a decimal point.")
    return Value(number(value, DOUBLE).expr, type, value, abs(value))


def literal(text: str) -> Value:
    digits = text.replace("'", "").lower()
    floating = re.fullmatch(r"(0x[\da-f.]+p[-+]?\d+|(?=.*[.e])[\d.]+(?:e[-+]?\d+)?)([fh]?)", digits)
    try:
        if floating:
            value = _hexadecimal(floating[1]) if "x" in digits else decimal(floating[1])
            return number(value, {"": DOUBLE, "f": FLOAT, "h": "float16"}[floating[2]])
        whole = int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
    except (ValueError, OverflowError):
        raise Error(f"the number {excerpt(text)} is no int, float or double.", "Write it as one.") from None
    return integer(whole)


def _hexadecimal(text: str) -> Fraction:
    digits, _, exponent = text[2:].partition("p")
    whole, _, fraction = digits.partition(".")
    if max(len(digits), abs(int(exponent))) > caps.CONSTANT_DIGITS:
        raise ValueError(text)
    return int(whole + fraction, 16) * Fraction(2) ** (int(exponent) - 4 * len(fraction))


def common(*types: str) -> str:
    """The type that C's usual conversions lead to."""
    widest = max([INT, *types], key=_RANKS.index)
    return AT_LEAST_FLOAT32 if widest == FLOAT and GENERIC in types else widest


def convert(value: Value, type: str) -> Value:
    if type == value.type:
        return value
    if type == BOOL:
        return compare("!=", value, integer(0))
    if type == INT:
        return value._replace(type=INT) if value.is_integer else _within_int(made(INT, truncated, value))
    if value.known is not None:
        return number(value.known, type)
    if value.type == INT:
        return step("add", type, value, integer(0))  # an integer's zero has no sign
    is_exact = type == DOUBLE or value.type == BOOL
    return Value(value.expr, type) if is_exact else step("cast", type, value)


def truncated(u: Node) -> Node:
    down = node("floor", u)
    return node("select", u, ZERO, ceiling(u), down, down)


def ceiling(u: Node) -> Node:
    return node("neg", node("floor", node("neg", u)))


def _within_int(value: Value, size: float = math.inf) -> Value:
    """C gives no value to an int that overflows."""
    if size < _INT_LIMIT:
        return value._replace(size=size)
    return made(INT, _no_overflow, value)._replace(size=_INT_LIMIT)


def _no_overflow(u: Node) -> Node:
    least, beyond = (node("const", value=end, format=DOUBLE) for end in (-_INT_LIMIT, _INT_LIMIT))
    return node("select", u, least, NO_VALUE, u, node("select", u, beyond, u, NO_VALUE, NO_VALUE))


def compare(sign: str, a: Value, b: Value) -> Value:
    if a.known is not None and b.known is not None:
        return integer(TRUTHS[sign][(a.known >= b.known) + (a.known > b.known)], BOOL)
    type = common(a.type, b.type)
    return made(BOOL, partial(_comparison, sign), convert(a, type), convert(b, type))


def _comparison(sign: str, a: Node, b: Node) -> Node:
    truths, holds_with_nan = TRUTHS[sign], sign == "!="
    unordered = truths.index(holds_with_nan)  # the branch that a NaN takes
    return node("select", a, b, *(ONE if truth else ZERO for truth in truths), value=unordered)


def choose(condition: Value, then: Value, otherwise: Value) -> Value:
    if then is otherwise:
        return then
    type = then.type if then.type == otherwise.type else common(then.type, otherwise.type)
    condition, then, otherwise = convert(condition, BOOL), convert(then, type), convert(otherwise, type)
    if condition.known is not None:
        return then if condition.known else otherwise
    return made(type, where, condition, then, otherwise)._replace(size=max(then.size, otherwise.size))


def no_value(type: str) -> Value:
    return made(type, partial(const, NO_VALUE))._replace(size=0)


def unary(sign: str, value: Value) -> Value:
    if sign == "!":
        return compare("==", value, integer(0))
    value = convert(value, common(value.type))
    if sign == "+":
        return value
    if value.known is not None:
        return integer(-value.known if sign == "-" else ~value.known)
    if sign == "~":
        raise Error("the bit operator ~ cannot be read.", "To negate a condition, write !.")
    return made(value.type, partial(node, "neg"), value)._replace(size=value.size)


def binary(sign: str, a: Value, b: Value) -> Value:
    if sign in TRUTHS:
        return compare(sign, a, b)
    are_truths = a.type == b.type == BOOL
    if sign == "&&" or (sign == "&" and are_truths):
        return choose(a, convert(b, BOOL), integer(0, BOOL))
    if sign == "||" or (sign == "|" and are_truths):
        return choose(a, integer(1, BOOL), convert(b, BOOL))
    if sign == "^" and are_truths:
        return compare("!=", a, b)
    if a.is_integer and b.is_integer:
        return _integer_binary(sign, a, b)
    if sign not in ("+", "-", "*", "/"):
        mend = {"^": "For a power, write pow(a, b).", "%": "Write fmod(a, b)."}.get(sign, "Correct it.")
        raise Error(f"in C, {sign} does not work on floating-point numbers.", mend)
    type = common(a.type, b.type)
    return _arithmetic(sign, type, *(convert(each, type) if each.is_integer else each for each in (a, b)))


def _arithmetic(sign: str, type: str, a: Value, b: Value) -> Value:
    if sign == "-":
        return step("add", type, a, made(b.type, partial(node, "neg"), b))
    return step("add" if sign == "+" else "mul" if sign == "*" else "div", type, a, b)


_ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: int(a / b),
    "&": operator.and_, "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift,
}  # fmt: skip


def _integer_binary(sign: str, a: Value, b: Value) -> Value:
    if sign == "%":
        return binary("-", a, binary("*", binary("/", a, b), b)._replace(size=0))._replace(size=b.size)
    if a.known is not None and b.known is not None and sign in _ON_INTEGERS:
        if (sign == "/" and not b.known) or (sign in ("<<", ">>") and b.known not in range(32)):
            raise Error(f"C gives no value to {a.known} {sign} {b.known}.", "Correct it.")
        return integer(_ON_INTEGERS[sign](a.known, b.known))
    if sign not in ("+", "-", "*", "/"):
        raise Error(f"the bit operator {sign} can only be read between constants.", "Use arithmetic.")
    result = _arithmetic(sign, INT, a, b)
    if sign == "/":
        return _within_int(made(INT, truncated, result), a.size if b.known else math.inf)
    return _within_int(result, a.size * b.size if sign == "*" else a.size + b.size)
