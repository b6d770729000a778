"""Immutable expression trees in which equal subtrees are one object.

Besides the functions in `primitives`, the operations are:

    x, const, pi, add, neg, mul, div, pow, floor
    select(a, b, below, equal, above)   the branch that comparing a with b picks
    tie(a, b)                           a, where a equals b; its slope is the mean of theirs
    parameter                           a named constant; substitute a value before evaluating the tree

A tie means that wherever it stands. Folding may move it, so it says nothing of the select above it.

A tree as typed, which is what a floating-point format rounds step by step, may also hold:

    call(u)                             a named function of u, whose tree is the node's value
    cast(u)                             u
    fma(a, b, c)                        a*b + c, in one step
    sum(u), max(u)                      along the last axis, in a softmax that is spelt out

and any of its nodes may name the `format` that it rounds to, as the types of a C function do.
`expand` takes all of that out, but for sum and max, which only step-by-step rounding sees.

A tree from a front end may also hold:

    named(args...)                      a call of the function whose `Name` is the node's value

Binding replaces each by the function's definition: see `frontends/formula/binding.py`.
"""

from __future__ import annotations

import math
import os
import threading
import weakref
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar

T = TypeVar("T")
# To add one, see "Adding to it" in docs/development.md.
Operator = Literal["x", "const", "pi", "add", "neg", "mul", "div", "pow", "floor", "select", "tie"]
TypedOnly = Literal[
    "call", "cast", "fma", "inf", "named", "sum", "max"
]  # inf is only a bound to compare with
Elementary = Literal[
    "exp", "expm1", "log", "log1p", "sqrt", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "sech",
    "asinh", "erf", "erfc", "sigmoid", "softplus", "normal_cdf", "normal_pdf",
]  # fmt: skip
Op = Operator | TypedOnly | Elementary | Literal["parameter"]
_FOLD_BITS = 40_000  # larger constants stay unevaluated, so that no tower of powers can hang

RELATIONS = {  # whether each comparison holds below, at and above its right side
    "<": (True, False, False),
    "<=": (True, True, False),
    "==": (False, True, False),
    "!=": (True, False, True),
    ">=": (False, True, True),
    ">": (False, False, True),
}


class Name(NamedTuple):
    """Which function a `named` node calls."""

    text: str
    keywords: tuple[str, ...] = ()  # of its last arguments
    define: Callable[..., Node] | None = None  # for one that the formula language lacks


class Node:
    """Python's operators simplify as they build, so they may widen the domain: see `build`."""

    __slots__ = ("__weakref__", "args", "format", "op", "value", "varies")

    def __init__(self, op: Op, args: tuple[Node, ...], value: Any, format: str | None = None) -> None:
        self.op, self.args, self.value, self.format = op, args, value, format
        self.varies: bool = op == "x" or any(arg.varies for arg in args)

    def __reduce__(self) -> tuple[Callable[..., Node], tuple]:
        """Flat, so that no depth is too great; and a copy is the same object again."""
        places = {tree: place for place, tree in enumerate(nodes(self))}
        steps = [(tree.op, [places[arg] for arg in tree.args], tree.value, tree.format) for tree in places]
        return _from_steps, (steps,)

    def __add__(self, other: Operand) -> Node:
        return build("add", self, const(other))

    def __radd__(self, other: Operand) -> Node:
        return const(other) + self

    def __neg__(self) -> Node:
        return build("neg", self)

    def __sub__(self, other: Operand) -> Node:
        return self + -const(other)

    def __rsub__(self, other: Operand) -> Node:
        return const(other) - self

    def __mul__(self, other: Operand) -> Node:
        return build("mul", self, const(other))

    def __rmul__(self, other: Operand) -> Node:
        return const(other) * self

    def __truediv__(self, other: Operand) -> Node:
        return build("div", self, const(other))

    def __rtruediv__(self, other: Operand) -> Node:
        return const(other) / self

    def __pow__(self, other: Operand) -> Node:
        return build("pow", self, const(other))


Operand = Node | Fraction | int
_living: weakref.WeakValueDictionary[tuple, Node] = weakref.WeakValueDictionary()
_making = threading.Lock()
if hasattr(os, "register_at_fork"):  # a fork's child must not inherit the lock from a thread that it has lost
    os.register_at_fork(
        before=_making.acquire, after_in_parent=_making.release, after_in_child=_making.release
    )


def node(op: Op, *args: Node, value: Any = None, format: str | None = None) -> Node:
    """The node exactly as given."""
    key = (op, args, (value.numerator, value.denominator) if op == "const" else value, format)
    if found := _living.get(key):
        return found
    made = Node(op, args, Fraction(value) if op == "const" else value, format)
    with _making:
        return _living.setdefault(key, made)


def const(value: Operand) -> Node:
    return value if isinstance(value, Node) else node("const", value=value)


def parameter(name: str) -> Node:
    return node("parameter", value=name)


def _from_steps(steps: list[tuple[Op, list[int], Any, str | None]]) -> Node:
    made: list[Node] = []
    for op, places, value, format in steps:
        made.append(node(op, *(made[place] for place in places), value=value, format=format))
    return made[-1]


X, PI = node("x"), node("pi")
ZERO, ONE, MINUS_ONE = const(0), const(1), const(-1)
NO_VALUE = node("div", ZERO, ZERO)  # stands for a case that a definition leaves out
_LEFT_IDENTITIES = {"add": ZERO, "mul": ONE}
_RIGHT_IDENTITIES = {"add": ZERO, "mul": ONE, "div": ONE, "pow": ONE}


def elementary(op: Elementary | TypedOnly | Literal["parameter"]) -> Elementary:
    """For an interpreter's last case: mypy rejects the call until every `Operator` has a case before it."""
    if op in ("call", "cast", "fma", "inf", "named", "sum", "max"):
        raise TypeError(f"a tree that holds {op} must be expanded first")
    if op == "parameter":
        raise TypeError("a parameter must be given a value first")
    return op


def is_integer(tree: Node) -> bool:
    return tree.op == "const" and tree.value.denominator == 1


def _bits(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def _rational(op: Op, a: Fraction, b: Fraction = Fraction(0)) -> Fraction | int | None:
    if _bits(a) + _bits(b) > _FOLD_BITS:
        return None
    match op:
        case "add":
            return a + b
        case "neg":
            return -a
        case "mul":
            return a * b
        case "div" if b:
            return a / b
        case "floor":
            return math.floor(a)
        case "pow" if b.denominator == 1 and (a or b >= 0) and _bits(a) * abs(b) < _FOLD_BITS:
            return a**b.numerator
    return None


def fold(op: Op, *args: Node) -> Node:
    """The node after the simplifications that keep its domain."""
    if op == "select":
        return _fold_select(*args)
    if all(arg.op == "const" for arg in args):
        value = _rational(op, *(arg.value for arg in args))
        if value is not None:
            return const(value)
    return _without_identity(op, args[0], args[-1]) or node(op, *args)


def _without_identity(op: Op, first: Node, last: Node) -> Node | None:
    """The operand that a step such as u + 0 leaves as it is. A power of e becomes exp."""
    if last is _RIGHT_IDENTITIES.get(op) or (op == "tie" and first is last):
        return first
    if first is _LEFT_IDENTITIES.get(op):
        return last
    if op == "neg" and first.op == "neg":
        return first.args[0]
    if op == "pow" and first.op == "exp" and first.args[0] is ONE:
        return node("exp", last)
    return None


def _fold_select(a: Node, b: Node, *branches: Node) -> Node:
    if a.op == b.op == "const":
        return branches[(a.value >= b.value) + (a.value > b.value)]
    if a.op == "select" and all(part.op == "const" for part in (b, *a.args[2:])):
        return node("select", *a.args[:2], *(_fold_select(truth, b, *branches) for truth in a.args[2:]))
    return node("select", a, b, *branches)


def build(op: Op, *args: Node) -> Node:
    """The node simplified for the points where it is defined: 0*log(x) becomes 0."""
    first, last = args[0], args[-1]
    match op:
        case "mul":
            return _build_product(last, first) if last.op == "const" else _build_product(first, last)
        case "add" if _is_negation(first, last) or _is_negation(last, first):
            return ZERO
        case "div" if first is ZERO and last is not ZERO:
            return ZERO
        case "pow" if last is ZERO:
            return ONE
        case "select" if args[2] is args[3] is args[4]:
            return last
    return fold(op, *args)


def _is_negation(tree: Node, other: Node) -> bool:
    return tree.op == "neg" and tree.args[0] is other


def _build_product(first: Node, last: Node) -> Node:
    """If a factor is a number, it is the first."""
    if first is ZERO:
        return ZERO
    if first is MINUS_ONE:
        return fold("neg", last)
    if first.op == "const" and last.op == "mul" and last.args[0].op == "const":
        return fold("mul", fold("mul", first, last.args[0]), last.args[1])
    return fold("mul", first, last)


@lru_cache(maxsize=4096)
def schedule(roots: tuple[Node, ...]) -> list[tuple[Node, list[Node]]]:
    """Every node after its arguments, each with the nodes that nothing later reads."""
    order: dict[Node, list[Node]] = {}
    stack = list(reversed(roots))
    while stack:
        waiting = [arg for arg in stack[-1].args if arg not in order]
        if waiting:
            stack.extend(reversed(waiting))
        else:
            order.setdefault(stack.pop(), [])
    last_reader = {arg: reader for reader in order for arg in reader.args}
    for arg, reader in last_reader.items():
        if arg not in roots:
            order[reader].append(arg)
    return list(order.items())


def nodes(*roots: Node) -> list[Node]:
    """Each distinct node once, after its arguments."""
    return [tree for tree, _ in schedule(roots)]


def interpret(roots: tuple[Node, ...], step: Callable[..., T]) -> list[T]:
    """Call step(node, *its arguments' results) once per distinct node, and return the roots' results.

    >>> interpret((X * X + 1,), lambda tree, *depths: 1 + max(depths, default=0))
    [3]
    """
    results: dict[Node, T] = {}
    for tree, spent in schedule(roots):
        results[tree] = step(tree, *[results[arg] for arg in tree.args])
        for arg in spent:
            del results[arg]
    return [results[root] for root in roots]


def rebuild(old: Node, *args: Node) -> Node:
    """The same operation on new arguments, with named functions written out."""
    if old.op == "call":
        return substitute(old.value, {X: args[0]})
    if old.op == "cast":
        return args[0]
    if old.op == "fma":
        return fold("add", fold("mul", *args[:2]), args[2])
    return fold(old.op, *args) if args else node(old.op, value=old.value) if old.format else old


def substitute(tree: Node, changes: Mapping[Node, Node]) -> Node:
    """The tree with some subtrees exchanged, and then expanded."""
    return interpret((tree,), lambda old, *args: changes.get(old) or rebuild(old, *args))[0]


def expand(tree: Node) -> Node:
    """The tree with nothing left that is only typed, and its rational constants folded."""
    return substitute(tree, {})


def absolute(u: Node) -> Node:
    return node("select", u, ZERO, node("neg", u), ZERO, u)


def signum(u: Node) -> Node:
    return node("select", u, ZERO, MINUS_ONE, ZERO, ONE)


def as_function(select: Node, same_slopes: bool = True) -> tuple[str, int] | None:
    """abs, sign, min or max, if the select is one, and how many of its first arguments that takes.

    relu has the values of max(x, 0), but not its slope at 0. So it only counts if not `same_slopes`.
    """
    u, v, below, equal, above = select.args
    if (v, equal, above) == (ZERO, ZERO, u) and below in (-u, node("neg", u)):
        return "abs", 1
    if (v, below, equal, above) == (ZERO, MINUS_ONE, ZERO, ONE):
        return "sign", 1
    is_tie = equal.op == "tie" and set(equal.args) == {u, v}
    if {below, above} == {u, v} and (is_tie or (equal in (u, v) and not same_slopes)):
        return "min" if below is u else "max", 2
    return None


def relation(select: Node, branch: Node) -> str | None:
    """The comparison under which the select picks that branch. None if it always does."""
    picks = tuple(arg is branch for arg in select.args[2:])
    return next((sign for sign, truths in RELATIONS.items() if truths == picks), None)
