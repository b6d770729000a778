"""The builder: every front end makes its tree with these functions.

Nothing is simplified, numbers keep their exact decimal value, and parameters and calls keep their names:

    >>> from actcli.formula.text import to_text
    >>> tree = binary("*", X, call("sigmoid", binary("*", parameter("beta"), X)))
    >>> to_text(tree)
    'x*sigmoid(beta*x)'

Equal trees are one object, so `is` compares them. `binding.py` then puts in the parameters' values and
writes out the calls.

A `format`, such as "float32", is the one that a step rounds to under --dtype. None is the function's own.
"""

from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from functools import cache
from typing import Literal

from actcli.formula.tree import ONE, PI, RELATIONS, ZERO, Name, Node, X, const, interpret, node, parameter

__all__ = ["X", "parameter"]

E, INFINITY = node("exp", ONE), node("inf")  # inf is only a bound to compare with
CONSTANTS = {"pi": PI, "e": E, "inf": INFINITY}
ONE_STEP, LEFT_OUT = "one step", "left out"  # names of calls, which no formula can spell


def number(value: Fraction | int, format: str | None = None) -> Node:
    return node("const", value=value, format=format)


def literal(tree: Node) -> Fraction | None:
    """The value of a number, or of a negated one. None for any other tree."""
    sign, tree = (-1, tree.args[0]) if tree.op == "neg" else (1, tree)
    return sign * tree.value if tree.op == "const" else None


def unary(sign: str, operand: Node, format: str | None = None) -> Node:
    """`sign` is "-" or "not"."""
    step = node("neg", operand) if sign == "-" else where(operand, ZERO, ONE)
    return in_format(step, (operand,), format)


def binary(sign: str, left: Node, right: Node, format: str | None = None) -> Node:
    """`sign` is one of + - * / ** // % < <= == != >= > and or & |, with Python's meaning.

    A comparison is 1 or 0.
    """
    if sign in RELATIONS:
        step = node("select", left, right, *(const(holds) for holds in RELATIONS[sign]))
    else:
        step = _OPERATORS[sign](left, right)
    return in_format(step, (left, right), format)


def where(condition: Node, then: Node, otherwise: Node, format: str | None = None) -> Node:
    """`then` where the condition is not 0."""
    step = node("select", condition, ZERO, then, otherwise, then)
    return in_format(step, (condition, then, otherwise), format)


def cast(operand: Node, format: str | None) -> Node:
    return node("cast", operand, format=format)


def call(
    name: str, *args: Node, keywords: Mapping[str, Node] | None = None, format: str | None = None
) -> Node:
    """A function of the formula language, such as call("elu", X, keywords={"alpha": number(2)}).

    Its arguments are checked when it is bound.
    """
    keywords = keywords or {}
    return node("named", *args, *keywords.values(), value=Name(name, tuple(keywords)), format=format)


def called(tree: Node) -> str | None:
    """The function's name, if the tree is a call."""
    return tree.value.text if tree.op == "named" else None


def arguments(tree: Node) -> tuple[tuple[Node, ...], dict[str, Node]]:
    """The positional and the keyword arguments of a call."""
    count = len(tree.args) - len(tree.value.keywords)
    return tree.args[:count], dict(zip(tree.value.keywords, tree.args[count:]))


def argument_of(tree: Node | None, name: str) -> Node | None:
    """u, if the tree is name(u). The name is that of a call or of an operation."""
    if tree and len(tree.args) == 1 and name in (tree.op, called(tree)):
        return tree.args[0]
    return None


def along_row(kind: Literal["sum", "max"], operand: Node, format: str | None = None) -> Node:
    """The sum or maximum along the last axis. Only `Reading.as_written` may hold one."""
    return node(kind, operand, format=format)


def replaced(tree: Node, changes: Mapping[Node, Node]) -> Node:
    """The tree with some subtrees exchanged. Unlike `substitute`, it simplifies nothing."""

    def step(old: Node, *args: Node) -> Node:
        return changes.get(old) or node(old.op, *args, value=old.value, format=old.format)

    return interpret((tree,), step)[0]


def defined_call(name: str, define: Callable[..., Node], *args: Node) -> Node:
    """A call that can only be written out once its parameters have values, as `define(*args)`."""
    return node("named", *args, value=Name(name, define=define))


def one_step(result: Node, *operands: Node, format: str | None = None) -> Node:
    """A library function, whose `result` is written out in its operands but is rounded only once.

    With no operands it is a constant, which is worked out exactly and then rounded.
    """
    return call(ONE_STEP, result, *operands, format=format)


def left_out(name: str, default: Node) -> Node:
    """An argument that a call leaves out. A setting of that name replaces its default."""
    return call(LEFT_OUT, keywords={name: default})


def in_format(
    step: Node, operands: Collection[Node], format: str | None, constant: Callable[..., Node] = one_step
) -> Node:
    """The step with all its work on the operands done in the format, to which `constant` rounds."""

    @cache
    def converted(tree: Node) -> Node:
        if not tree.varies:
            return tree if tree in (ZERO, ONE) else constant(tree, format=format)
        if tree in operands:
            return tree
        return node(tree.op, *map(converted, tree.args), value=tree.value, format=format)

    return converted(step) if format else step


def _subtract(a: Node, b: Node) -> Node:
    return node("add", a, node("neg", b))


def _floor_divide(a: Node, b: Node) -> Node:
    return node("floor", node("div", a, b))


def _truth(tree: Node) -> Node:
    """1 where the tree is not 0."""
    is_truth = tree.op == "select" and set(tree.args[2:]) <= {ZERO, ONE}
    return tree if is_truth else where(tree, ONE, ZERO)


_OPERATORS: dict[str, Callable[[Node, Node], Node]] = {
    "+": lambda a, b: node("add", a, b),
    "-": _subtract,
    "*": lambda a, b: node("mul", a, b),
    "/": lambda a, b: node("div", a, b),
    "**": lambda a, b: node("pow", a, b),
    "//": _floor_divide,
    "%": lambda a, b: _subtract(a, node("mul", b, _floor_divide(a, b))),
    "and": lambda a, b: where(a, b, ZERO),
    "or": lambda a, b: where(a, a, b),
    "&": lambda a, b: where(a, _truth(b), ZERO),
    "|": lambda a, b: where(a, ONE, _truth(b)),
}
