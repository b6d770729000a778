"""Differentiation, from tree to tree.

The slope of a function at a point is its derivative wherever it has one, be it infinite. At a kink or a
jump it has none, and by convention the slope is the chain rule's, along the branch selected there.

`derivative` is the bare chain rule. `slope` is the true slope at all but isolated points, the breakpoints,
and `rigorous.slopes.slope_at` gives it at any one point.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import assert_never

from actcli.formula.primitives import PRIMITIVES, log
from actcli.formula.tree import ONE, ZERO, Node, X, build, expand, fold, interpret, is_integer, node

Rule = Callable[..., Node]  # from a node and its arguments' slopes to its own slope


@lru_cache(maxsize=4096)
def derivative(tree: Node, wrt: Node = X) -> Node:
    """The chain rule, as autograd applies it.

    Args:
        tree: where it has no value, the result may have one that means nothing.
        wrt: x, or a `parameter` node.
    """
    return _differentiate(tree, wrt, _chain_rule)


def derivatives(tree: Node, order: int) -> tuple[Node, ...]:
    """The tree and its derivatives up to `order`."""
    trees = [tree]
    for _ in range(order):
        trees.append(derivative(trees[-1]))
    return tuple(trees)


@lru_cache(maxsize=1024)
def slope(tree: Node, order: int = 1, wrt: Node = X) -> Node:
    """The true derivative away from the breakpoints, with a value only where the tree has one.

    The chain rule gives 0/0 for sqrt(x + abs(x)) wherever x < 0. This gives 0.

    Args:
        tree: the function, with nothing left that is only typed.
        order: how often to differentiate. With 0, the result is the tree.
        wrt: x, or a `parameter` node.
    """
    result = tree
    for _ in range(order):
        result = true_derivative(result, wrt)
    return fold("add", result, fold("mul", ZERO, tree)) if order else tree


def true_derivative(tree: Node, wrt: Node = X) -> Node:
    """`slope`, but where the tree has no value this may have one that means nothing."""
    return _differentiate(tree, wrt, _true_rule)


def _differentiate(tree: Node, wrt: Node, rule: Rule) -> Node:
    # A named function's own tree is in terms of x, and may hide the parameter.
    return interpret((tree if wrt is X else expand(tree),), partial(_step, wrt, rule))[0]


def _step(wrt: Node, rule: Rule, tree: Node, *slopes: Node) -> Node:
    if tree is wrt or (wrt is X and tree.op == "x"):
        return ONE
    return rule(tree, *slopes) if any(part is not ZERO for part in slopes) else ZERO


def _true_rule(tree: Node, *slopes: Node) -> Node:
    """Lemma: a power is constant on an interval where its base is 0. On one where its base is negative, its
    exponent is whole, and so is constant. No other step has a value where the chain rule has none."""
    is_root = tree.op == "sqrt" or (tree.op == "pow" and not is_integer(tree.args[1]))
    if not is_root:
        return _chain_rule(tree, *slopes)
    base, du = tree.args[0], slopes[0]
    if tree.op == "sqrt":
        general = of_negative = PRIMITIVES["sqrt"].slope(base) * du
    else:
        exponent = tree.args[1]
        of_negative = exponent * base ** (exponent - 1) * du
        general = of_negative + tree * log(base) * slopes[1]
    return build("select", base, ZERO, of_negative, ZERO, general)


def _chain_rule(tree: Node, *slopes: Node) -> Node:
    u, v, du, dv = tree.args[0], tree.args[-1], slopes[0], slopes[-1]
    match tree.op:
        case "floor" | "x" | "const" | "pi" | "parameter" | "inf" | "named" | "sum" | "max":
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
            return _through_root(v * u ** (v - 1), du) + tree * log(u) * dv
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
            return _through_root(PRIMITIVES["sqrt"].slope(u), du)
        case (
            "exp" | "expm1" | "log" | "log1p" | "sin" | "cos" | "tan" | "atan" | "sinh" | "cosh" | "tanh"
            | "sech" | "asinh" | "erf" | "erfc" | "sigmoid" | "softplus" | "normal_cdf" | "normal_pdf"
        ):  # fmt: skip
            return PRIMITIVES[tree.op].slope(u) * du
        case _:
            assert_never(tree.op)


def _through_root(outer: Node, inner: Node) -> Node:
    """outer*inner. A root's slope is infinite at 0, yet sqrt(relu(x)) is flat wherever relu is."""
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
