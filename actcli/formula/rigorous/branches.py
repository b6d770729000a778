"""Reduce a tree to the smooth branch that applies at some place, checking its domain on the way.

A smooth tree has no select, tie or floor. Where it has a value on an open interval, it is analytic.
"""

from collections.abc import Callable
from typing import NamedTuple

from actcli.formula.primitives import HALF, PRIMITIVES, exp, log
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.balls import to_fraction
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import (
    NO_VALUE,
    ONE,
    ZERO,
    Elementary,
    Node,
    Op,
    build,
    const,
    elementary,
    is_integer,
)


class Undefined(Exception):
    """The tree has no value at the place. `breach` says what is wrong with its `part`."""

    def __init__(self, breach: str, part: Node) -> None:
        self.breach, self.part = breach, part


class Place(NamedTuple):
    """The sign and the floor that a smooth tree has throughout a point, an interval or a tail.

    An answer of None leaves a select or a floor in the tree.
    """

    sign: Callable[[Node], int | None]
    floor: Callable[[Node], int | None]


def branch(tree: Node, place: Place) -> Node:
    """The tree with each select and floor decided. For relu on x > 0, that is x.

    Raises:
        Undefined: the tree surely has no value at the place.
        TooHard: that is in doubt.
    """
    done: dict[Node, Node] = {}
    sides: dict[Node, int | None] = {}
    stack = [tree]
    while stack:
        part = stack.pop()
        if part is NO_VALUE:
            raise Undefined("division by zero", part)
        if part in done:
            continue
        needed = _needed_by_select(part, done, sides, place) if part.op == "select" else part.args
        if waiting := [arg for arg in needed if arg not in done]:
            stack += part, *reversed(waiting)
        else:
            done[part] = _checked(part.op, [done[arg] for arg in needed], place) if needed else part
    return done[tree]


def _needed_by_select(
    select: Node, done: dict[Node, Node], sides: dict[Node, int | None], place: Place
) -> tuple[Node, ...]:
    """Lemma: a select needs a value only of the sides that it compares, and of the branch that they pick."""
    a, b = select.args[:2]
    if a not in done or b not in done:
        return a, b
    if select not in sides:
        sides[select] = place.sign(done[a] - done[b])
    side = sides[select]
    return select.args if side is None else (a, b, *[select.args[3 + side]] * 3)


def pruned(tree: Node, x: Interval) -> Node:
    """The tree without the branches that are plainly not taken for any of `x`."""
    try:
        return branch(tree, Place(lambda guard: enclose(guard, x).sign, lambda u: None))
    except (TooHard, Undefined):
        return tree


def smooth_over(tree: Node, x: Interval) -> Node:
    """A smooth tree that is defined, and equals this one, for all of `x`.

    Raises Undefined if this one has no value for any of it, and TooHard if neither is shown.
    """

    def sign(part: Node) -> int:
        found = enclose(part, x).sign
        return known(enclose(simplify(part), x).sign if found is None else found)

    def floor(part: Node) -> int:
        values = enclose(part, x)
        if not (values.magnitude().hi < 1e300 and values.lo.floor() == values.hi.floor()):
            raise TooHard
        return int(to_fraction(values.lo.floor()))

    return branch(tree, Place(sign, floor))


def _checked(op: Op, args: list[Node], place: Place) -> Node:
    """One step on smooth arguments, after checking its domain.

    Lemma: `build` may drop an argument, since each has been shown to have a value throughout the place.
    """
    match op:
        case "x" | "const" | "pi" | "add" | "neg" | "mul" | "select":
            return build(op, *args)
        case "tie":
            return args[0]
        case "floor":
            level = place.floor(args[0])
            return build(op, *args) if level is None else const(level)
        case "pow":
            return _power(args[0], args[1], place)
        case "div":
            if not known(place.sign(args[1])):
                raise Undefined("division by zero", args[1])
            return build(op, *args)
        case _:
            return _primitive(elementary(op), args[0], place)


def _primitive(name: Elementary, u: Node, place: Place) -> Node:
    if domain := PRIMITIVES[name].domain:
        side = known(place.sign(domain.guard(u)))
        if side not in domain.signs:
            raise Undefined(domain.breach, u)
        if name == "sqrt" and (side == 0 or u.op in ("pow", "mul")):
            return _power(u, const(HALF), place)
    return build(name, u)


def _power(base: Node, exponent: Node, place: Place) -> Node:
    """Lemma: 0**v needs v >= 0, and a negative base needs a whole exponent."""
    if is_integer(exponent) and exponent.value >= 0:
        return base**exponent
    side = known(place.sign(base))
    if side > 0:
        return _power_of_positive(base, exponent, place)
    if side == 0:
        growth = known(place.sign(exponent))
        if growth < 0:
            raise Undefined("division by zero", base)
        return ZERO if growth else ONE
    level = known(place.floor(exponent))
    if known(place.sign(exponent - level)):
        raise Undefined("a fractional power of a negative number", base)
    return base**level


def _power_of_positive(base: Node, exponent: Node, place: Place) -> Node:
    """Lemma: if u**a > 0, then (u**a)**b is |u|**(a*b)."""
    if exponent.op != "const":
        return exp(exponent * log(base))
    if base.op == "mul" and base.args[0] is base.args[1]:
        base = base.args[0] ** 2
    if base.op == "pow" and base.args[1].op == "const":
        inner, power = base.args
        return (known(place.sign(inner)) * inner) ** (power * exponent)
    return base**exponent
