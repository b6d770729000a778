"""Differentiation, from tree to tree. At a kink the slope is that of the branch selected there."""

from functools import lru_cache
from typing import assert_never

from actcli.formula.primitives import PRIMITIVES, log
from actcli.formula.tree import ONE, ZERO, Node, build, interpret, node


@lru_cache(maxsize=4096)
def derivative(tree: Node) -> Node:
    """Valid where `tree` is defined; elsewhere it may have a value that means nothing."""
    return interpret((tree,), _step)[0]


def derivatives(tree: Node, order: int) -> tuple[Node, ...]:
    """The tree and its derivatives up to `order`."""
    trees = [tree]
    for _ in range(order):
        trees.append(derivative(trees[-1]))
    return tuple(trees)


def _step(tree: Node, *slopes: Node) -> Node:
    if not tree.varies:
        return ZERO
    if tree.op == "x":
        return ONE
    u, v, du, dv = tree.args[0], tree.args[-1], slopes[0], slopes[-1]
    match tree.op:
        case "floor" | "const" | "pi" | "parameter" | "inf":
            return ZERO
        case "add":
            return du + dv
        case "neg":
            return -du
        case "mul":
            return du * v + u * dv
        case "div":
            return du / v if dv is ZERO else (du * v - u * dv) / v**2
        case "pow":
            through_base = _root_chain(v * u ** (v - 1), du) if du is not ZERO else ZERO
            return through_base + (tree * log(u) * dv if dv is not ZERO else ZERO)
        case "cast":
            return du
        case "fma":
            return du * tree.args[1] + u * slopes[1] + dv
        case "tie":
            return (du + dv) / 2
        case "select":
            return build("select", *tree.args[:2], *slopes[2:])
        case "call":
            inner = derivative(tree.value)
            return (node("call", u, value=inner, format=tree.format) if inner.varies else inner) * du
        case "sqrt":
            return _root_chain(PRIMITIVES["sqrt"].slope(u), du)
        case (
            "exp" | "expm1" | "log" | "log1p" | "sin" | "cos" | "tan" | "atan" | "sinh" | "cosh" | "tanh"
            | "sech" | "asinh" | "erf" | "erfc" | "sigmoid" | "softplus" | "normal_cdf" | "normal_pdf"
        ):  # fmt: skip
            return PRIMITIVES[tree.op].slope(u) * du
        case _:
            assert_never(tree.op)


def _root_chain(outer: Node, inner: Node) -> Node:
    """A root's slope is infinite at 0, yet sqrt(relu(x)) is flat wherever relu is."""
    return build("select", interpret((inner,), _is_flat)[0], ZERO, ZERO, outer * inner, ZERO)


def _is_flat(tree: Node, *flat: Node) -> Node:
    """A tree that is 1 where the selected branches make `tree` the constant 0, and else 0."""
    match tree.op:
        case "select":
            return build("select", *tree.args[:2], *flat[2:])
        case "add":
            return flat[0] * flat[1]
        case "mul":
            return build("select", flat[0], ZERO, ONE, flat[1], ONE)
        case "neg" | "div":
            return flat[0]
    return ONE if tree is ZERO else ZERO
