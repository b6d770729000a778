"""C's types, conversions and operators, on values whose steps name the format that they round to."""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import AT_LEAST_FLOAT32
from actcli.formula.tree import NO_VALUE, RELATIONS, ZERO, Node, Op, const, node
from actcli.frontends.formula import builder, nans
from actcli.frontends.formula.syntax import decimal

BOOL, INT, FLOAT, DOUBLE = "bool", "int", "float32", "float64"
UNSIGNED = "unsigned"  # only of a known number, such as a loop's counter, so it cannot wrap unseen
GENERIC = "T"  # whichever format the function is evaluated in
_SPELLINGS = {
    BOOL: "bool _Bool",
    INT: "int int32_t",
    UNSIGNED: "",
    "float16": "half __half _Float16 Half float16_t half_t",
    "bfloat16": "__nv_bfloat16 nv_bfloat16 __hip_bfloat16 BFloat16 bfloat16 bfloat16_t",
    GENERIC: "T scalar_t Scalar Dtype DType dtype real real_t Real value_type",
    FLOAT: "float float_t float32_t f32",
    AT_LEAST_FLOAT32: "opmath_t accscalar_t",
    DOUBLE: "double double_t float64_t f64",
}
TYPES = {name: type for type, names in _SPELLINGS.items() for name in names.split()}
_RANKS = list(_SPELLINGS)
_INTEGERS = (BOOL, INT, UNSIGNED)
_INT_LIMIT = 2**31


class Value(NamedTuple):
    tree: Node
    type: str
    known: int | None = None  # if it is an integer constant
    size: float = math.inf  # that an integer's magnitude cannot pass

    @property
    def is_integer(self) -> bool:
        return self.type in _INTEGERS


def format_of(type: str) -> str | None:
    """float64 holds every int."""
    return None if type == GENERIC else DOUBLE if type in _INTEGERS else type


def truth(tree: Node) -> Value:
    return Value(tree, BOOL, size=1)


def step(op: Op, type: str, *operands: Value) -> Value:
    """The step converts its operands to the type, and rounds once."""
    return Value(node(op, *(operand.tree for operand in operands), format=format_of(type)), type)


def constant(tree: Node, type: str) -> Value:
    """A real number that does not vary, rounded to the type once."""
    if type in _INTEGERS:
        return convert(constant(tree, DOUBLE), type)
    return Value(builder.one_step(tree, format=format_of(type)), type)


def number(value: Fraction | int, type: str) -> Value:
    return Value(builder.number(value, format_of(type)), type)


def integer(value: int, type: str = INT) -> Value:
    if not -_INT_LIMIT <= value < _INT_LIMIT:
        raise Error("an integer does not fit in an int.", "Write it with a decimal point.")
    tree = const(value) if type == BOOL else number(value, type).tree  # every format holds 0 and 1
    return Value(tree, type, int(value), abs(value))


def literal(text: str) -> Value:
    digits = text.replace("'", "").lower()
    floating = re.fullmatch(r"(0x[\da-f.]+p[-+]?\d+|(?=.*[.e])[\d.]+(?:e[-+]?\d+)?)([fh]?)", digits)
    try:
        if floating:
            value = _hexadecimal(floating[1]) if "x" in digits else decimal(floating[1])
            float(value)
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
    if type in _INTEGERS:
        return _to_integer(value, type)
    if value.known is not None:
        return number(value.known, type)
    if value.type == INT:
        return step("add", type, value, integer(0))  # an integer's zero has no sign
    is_exact = type == DOUBLE or value.type == BOOL
    return Value(value.tree, type) if is_exact else step("cast", type, value)


def _to_integer(value: Value, type: str) -> Value:
    if type == BOOL:
        return compare("!=", value, integer(0))
    if type == UNSIGNED and (value.known is None or value.known < 0):
        raise Error("an unsigned integer that may wrap around cannot be read.", "Count with an int.")
    return value._replace(type=type) if value.is_integer else _within_int(truncated(value.tree))


def truncated(u: Node) -> Node:
    down = node("floor", u)
    return node("select", u, ZERO, ceiling(u), down, down)


def ceiling(u: Node) -> Node:
    return node("neg", node("floor", node("neg", u)))


def _within_int(tree: Node, size: float = math.inf) -> Value:
    """C gives no value to an int that overflows. `size` is a bound on the tree's magnitude."""
    if size < _INT_LIMIT:
        return Value(tree, INT, size=size)
    least, beyond = builder.number(-_INT_LIMIT, DOUBLE), builder.number(_INT_LIMIT, DOUBLE)
    below_top = node("select", tree, beyond, tree, NO_VALUE, NO_VALUE)
    return Value(node("select", tree, least, NO_VALUE, tree, below_top), INT, size=_INT_LIMIT)


def compare(sign: str, a: Value, b: Value) -> Value:
    type, truths = common(a.type, b.type), RELATIONS[sign]
    a, b = convert(a, type), convert(b, type)
    if a.known is not None and b.known is not None:
        return integer(truths[(a.known >= b.known) + (a.known > b.known)], BOOL)
    unordered = truths.index(sign == "!=")  # the branch that a NaN takes
    test = node("select", a.tree, b.tree, *map(const, truths), value=unordered)
    return truth(nans.unless_nan(test, (a.tree, b.tree), const(truths[unordered])))


def choose(condition: Value, then: Value, otherwise: Value) -> Value:
    if then is otherwise:
        return then
    type = then.type if then.type == otherwise.type else common(then.type, otherwise.type)
    condition, then, otherwise = convert(condition, BOOL), convert(then, type), convert(otherwise, type)
    if condition.known is not None:
        return then if condition.known else otherwise
    if type == UNSIGNED:
        raise Error("an unsigned integer that varies cannot be read.", "Count with an int.")
    tree = builder.where(condition.tree, then.tree, otherwise.tree)
    return Value(tree, type, size=max(then.size, otherwise.size))


def no_value(type: str) -> Value:
    return Value(NO_VALUE, type, size=0)


def unary(sign: str, value: Value) -> Value:
    if sign == "!":
        return compare("==", value, integer(0))
    value = convert(value, common(value.type))
    if sign == "+":
        return value
    if value.known is not None:
        return convert(integer(-value.known if sign == "-" else ~value.known), value.type)
    if sign == "~":
        raise Error("the bit operator ~ cannot be read.", "To negate a condition, write !.")
    return value._replace(tree=node("neg", value.tree))


def binary(sign: str, a: Value, b: Value) -> Value:
    if sign in RELATIONS:
        return compare(sign, a, b)
    if sign in ("&&", "||") or (sign in ("&", "|", "^") and a.type == b.type == BOOL):
        return _logical(sign[0], a, convert(b, BOOL))
    type = common(a.type, b.type)
    if type in _INTEGERS:
        return convert(_integer_binary(sign, convert(a, type), convert(b, type)), type)
    if sign not in _ARITHMETIC:
        mend = {"^": "For a power, write pow(a, b).", "%": "Write fmod(a, b)."}.get(sign, "")
        raise Error(f"in C, {sign} does not work on floating-point numbers.", mend)
    return _arithmetic(sign, type, *(convert(side, type) if side.is_integer else side for side in (a, b)))


def _logical(sign: str, a: Value, b: Value) -> Value:
    if sign == "^":
        return compare("!=", a, b)
    return choose(a, b, integer(0, BOOL)) if sign == "&" else choose(a, integer(1, BOOL), b)


_ARITHMETIC: dict[str, Op] = {"+": "add", "-": "add", "*": "mul", "/": "div"}
_ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: int(a / b),
    "%": lambda a, b: int(math.fmod(a, b)),
    "&": operator.and_, "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift,
}  # fmt: skip


def _arithmetic(sign: str, type: str, a: Value, b: Value) -> Value:
    return step(_ARITHMETIC[sign], type, a, Value(node("neg", b.tree), b.type) if sign == "-" else b)


def _integer_binary(sign: str, a: Value, b: Value) -> Value:
    if a.known is not None and b.known is not None and sign in _ON_INTEGERS:
        return _known_binary(sign, a.known, b.known)
    if sign == "%":
        return binary("-", a, binary("*", binary("/", a, b), b)._replace(size=0))._replace(size=b.size)
    if sign not in _ARITHMETIC:
        raise Error(f"the bit operator {sign} can only be read between constants.", "Use arithmetic.")
    result = _arithmetic(sign, INT, a, b).tree
    if sign == "/":
        return _within_int(truncated(result), a.size if b.known else math.inf)
    return _within_int(result, a.size * b.size if sign == "*" else a.size + b.size)


def _known_binary(sign: str, a: int, b: int) -> Value:
    if (sign in ("/", "%") and not b) or (sign in ("<<", ">>") and b not in range(32)):
        raise Error(f"C gives no value to {a} {sign} {b}.", "")
    return integer(_ON_INTEGERS[sign](a, b))
