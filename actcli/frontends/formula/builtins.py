"""The operators and piecewise functions of the formula language, as trees."""

import ast
from collections.abc import Callable
from functools import reduce

from actcli.formula.tree import ONE, ZERO, Node, absolute, node, signum

INFINITY = node("inf")  # only a bound to compare with; it never reaches a finished tree
HALF = ONE / 2


def _infinite_side(tree: Node) -> int:
    return -_infinite_side(tree.args[0]) if tree.op == "neg" else int(tree is INFINITY)


def select(a: Node, b: Node, below: Node, equal: Node, above: Node) -> Node:
    lead = _infinite_side(a) - _infinite_side(b)
    if lead:
        return above if lead > 0 else below
    return node("select", a, b, below, equal, above)


def where(condition: Node, then: Node, otherwise: Node) -> Node:
    return select(condition, ZERO, then, otherwise, then)


def _least(first: Node, second: Node, *more: Node) -> Node:
    return reduce(lambda a, b: select(a, b, a, node("tie", a, b), b), (first, second, *more))


def _greatest(first: Node, second: Node, *more: Node) -> Node:
    return reduce(lambda a, b: select(a, b, b, node("tie", a, b), a), (first, second, *more))


def _clip(u: Node, min: Node | None = None, max: Node | None = None) -> Node:
    """As torch.clamp, whose keywords these are: the slope at a bound is that of u."""
    u = u if min is None else select(u, min, min, u, u)
    return u if max is None else select(u, max, u, u, max)


def _subtract(a: Node, b: Node) -> Node:
    return node("add", a, node("neg", b))


def _quotient(a: Node, b: Node) -> Node:
    return node("floor", node("div", a, b))


def _heaviside(u: Node, at_zero: Node = HALF) -> Node:
    return select(u, ZERO, ZERO, at_zero, ONE)


def _logaddexp(a: Node, b: Node) -> Node:
    base, other = (a, b) if b.varies else (b, a)  # a constant base keeps the sum from cancelling
    return node("add", base, node("softplus", _subtract(other, base)))


OPERATORS: dict[type, Callable[[Node, Node], Node]] = {
    ast.Add: lambda a, b: node("add", a, b),
    ast.Sub: _subtract,
    ast.Mult: lambda a, b: node("mul", a, b),
    ast.Div: lambda a, b: node("div", a, b),
    ast.Pow: lambda a, b: node("pow", a, b),
    ast.FloorDiv: _quotient,
    ast.Mod: lambda a, b: _subtract(a, node("mul", b, _quotient(a, b))),
    ast.And: lambda a, b: where(a, b, ZERO),
    ast.Or: lambda a, b: where(a, a, b),
    ast.BitAnd: lambda a, b: where(a, where(b, ONE, ZERO), ZERO),
    ast.BitOr: lambda a, b: where(a, ONE, where(b, ONE, ZERO)),
}
COMPARISONS: dict[type, tuple[Node, Node, Node]] = {
    ast.Lt: (ONE, ZERO, ZERO),
    ast.LtE: (ONE, ONE, ZERO),
    ast.Eq: (ZERO, ONE, ZERO),
    ast.NotEq: (ONE, ZERO, ONE),
    ast.GtE: (ZERO, ONE, ONE),
    ast.Gt: (ZERO, ZERO, ONE),
}
BUILTINS: dict[str, Callable[..., Node]] = {
    "abs": absolute,
    "sign": signum,
    "floor": lambda u: node("floor", u),
    "min": _least,
    "max": _greatest,
    "clip": _clip,
    "where": where,
    "pow": OPERATORS[ast.Pow],
    "heaviside": _heaviside,
    "logaddexp": _logaddexp,
}
HELPERS = {
    "square": "x**2",
    "rsqrt": "1/sqrt(x)",
    "log2": "log(x)/log(2)",
    "log10": "log(x)/log(10)",
    "atanh": "(log1p(x) - log1p(-x))/2",
    "exp2": "2**x",
    "logit": "log(x/(1 - x))",
    # Half angles, which hold up to both ends of the domain.
    "asin": "2*atan(x/(1 + sqrt((1 - x)*(1 + x))))",
    "acos": "4*atan(sqrt(1 - x)/(sqrt(2) + sqrt(1 + x)))",
    "acosh": "2*asinh(sqrt((x - 1)/2))",
    "trunc": "-floor(-x) if x < 0 else floor(x)",
    "ceil": "-floor(-x)",
    "round": "floor(x + 0.5) - (x % 2 == 0.5)",  # halves go to the even neighbour
}
SYNONYMS = {
    "ln": "log",
    "maximum": "max",
    "minimum": "min",
    "clamp": "clip",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "arccosh": "acosh",
    "arcsinh": "asinh",
    "arctanh": "atanh",
    "fabs": "abs",
    "absolute": "abs",
    "power": "pow",
}
