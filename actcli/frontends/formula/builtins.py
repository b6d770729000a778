"""The functions of the formula language that are neither primitives nor rows of the catalogue."""

from collections.abc import Callable
from functools import reduce

from actcli.formula.tree import ONE, ZERO, Node, absolute, node, signum
from actcli.frontends.formula.builder import INFINITY, binary, where

HALF = ONE / 2


def infinite_side(tree: Node) -> int:
    """1 for inf, -1 for -inf, and else 0."""
    return -infinite_side(tree.args[0]) if tree.op == "neg" else int(tree is INFINITY)


def select(a: Node, b: Node, below: Node, equal: Node, above: Node) -> Node:
    return past_infinite_bound(node("select", a, b, below, equal, above))


def past_infinite_bound(tree: Node) -> Node:
    """If the tree compares something with inf, the branch that it always picks. Else the tree."""
    if tree.op != "select":
        return tree
    a, b, below, _, above = tree.args
    lead = infinite_side(a) - infinite_side(b)
    if not lead:
        return tree
    return above if lead > 0 else below


def _least(first: Node, second: Node, *more: Node) -> Node:
    return reduce(lambda a, b: select(a, b, a, node("tie", a, b), b), (first, second, *more))


def _greatest(first: Node, second: Node, *more: Node) -> Node:
    return reduce(lambda a, b: select(a, b, b, node("tie", a, b), a), (first, second, *more))


def _clip(u: Node, min: Node | None = None, max: Node | None = None) -> Node:
    """As torch.clamp, whose keywords these are: the slope at a bound is that of u."""
    u = u if min is None else select(u, min, min, u, u)
    return u if max is None else select(u, max, u, u, max)


def _heaviside(u: Node, at_zero: Node = HALF) -> Node:
    return select(u, ZERO, ZERO, at_zero, ONE)


def _logaddexp(a: Node, b: Node) -> Node:
    base, other = (a, b) if b.varies else (b, a)  # a constant base keeps the sum from cancelling
    return node("add", base, node("softplus", binary("-", other, base)))


BUILTINS: dict[str, Callable[..., Node]] = {
    "abs": absolute,
    "sign": signum,
    "floor": lambda u: node("floor", u),
    "min": _least,
    "max": _greatest,
    "clip": _clip,
    "where": lambda condition, then, otherwise: where(condition, then, otherwise),
    "pow": lambda a, b: node("pow", a, b),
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
