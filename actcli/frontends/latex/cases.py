"""A function given by cases. They have no order, so they must agree where they overlap.

Their conditions compare one expression, or its absolute value, with constants. These cut its values into
points and open intervals, on each of which every condition is settled. A gap has no value.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from actcli.errors import Error
from actcli.formula.tree import NO_VALUE, Node, X, absolute, expand, node, nodes, substitute
from actcli.frontends.formula.builder import INFINITY
from actcli.frontends.formula.signs import TRUTHS

RELATIONS = {sign.replace("==", "="): truths for sign, truths in TRUTHS.items()}
_MOST_BOUNDS = 100


class Comparison(NamedTuple):
    """Between two of the trees, by their places."""

    left: int
    relation: str
    right: int


Condition = list[list[Comparison]]  # all the comparisons of any one list; empty for "otherwise"


def number(tree: Node, x: float = 0.0) -> float:
    tree = expand(tree)
    if tree in (INFINITY, node("neg", INFINITY)):
        return math.inf if tree is INFINITY else -math.inf
    if INFINITY in nodes(tree):
        return math.nan
    if tree.op == "const" and abs(tree.value) < 1e308:
        return float(tree.value)
    from actcli.formula.floats.evaluate import value_at

    return value_at(tree, x)


def piecewise(conditions: Sequence[Condition], *trees: Node) -> Node:
    """The `trees` are each case's value, and then what the conditions compare."""
    sides = trees[len(conditions) :]
    subjects = {_inside_bars(side) for side in sides if side.varies}
    subject = next(iter(subjects), X)
    has_bars = any(side.varies and side is not subject for side in sides)
    constants = {side for side in sides if not side.varies}
    is_solved_for = any(map(_is_unknown, nodes(*constants)))
    if len(subjects) > 1 or (is_solved_for and (len(constants) > 1 or has_bars)):
        return _two_way(conditions, trees)
    numbers = {side: number(side) for side in sides if side in constants}
    if any(map(math.isnan, numbers.values())):
        raise Error("a bound of the cases has no value.", "Correct it.")
    bounds = {value: side for side, value in numbers.items() if math.isfinite(value)}
    if has_bars:
        bounds = {-value: node("neg", side) for value, side in bounds.items()} | bounds
    if len(bounds) > _MOST_BOUNDS:
        raise Error(f"the cases have over {_MOST_BOUNDS} bounds.", "Use fewer.")

    def case_at(place: Fraction, bound: Node | None = None) -> Node:
        at = [numbers.get(side, place if side is subject else abs(place)) for side in sides]
        held = [tree for tree, each in zip(trees, conditions) if _holds(each, at)]
        if len(set(held)) > 1 and not (bound and _agree(held, subject, bound)):
            where = "at" if bound else "around"
            raise Error(
                f"two of the cases hold {where} {float(place):g}, and differ.", "Make them exclusive."
            )
        return next(iter(held + [tree for tree, each in zip(trees, conditions) if not each]), NO_VALUE)

    cuts = sorted(map(Fraction, bounds))
    tree = case_at(cuts[-1] + 1 if cuts else Fraction(0))
    for before, cut in reversed(list(zip([cuts[0] - 2, *cuts], cuts)) if cuts else []):
        bound = bounds[float(cut)]
        below, equal = case_at((before + cut) / 2), case_at(cut, bound)
        tree = tree if below is equal is tree else node("select", subject, bound, below, equal, tree)
    return tree


def _is_unknown(tree: Node) -> bool:
    """A parameter that is solved for is a named constant, as pi is, and has no place among the bounds."""
    return tree.op == "parameter"


def _inside_bars(tree: Node) -> Node:
    return tree.args[0] if tree.op == "call" and tree.value is absolute(X) else tree


def _holds(condition: Condition, sides: Sequence[Fraction | float]) -> bool:
    return any(
        all(RELATIONS[sign][(sides[a] >= sides[b]) + (sides[a] > sides[b])] for a, sign, b in comparisons)
        for comparisons in condition
    )


def _agree(values: list[Node], subject: Node, bound: Node) -> bool:
    there = [substitute(expand(each), {expand(subject): expand(bound)}) for each in values]
    if any(each.varies for each in there):
        return False
    return all(math.isclose(number(each), number(there[0]), rel_tol=1e-14, abs_tol=1e-15) for each in there)


def _two_way(conditions: Sequence[Condition], trees: Sequence[Node]) -> Node:
    """Any one condition, and otherwise."""
    if len(conditions) != 2 or not conditions[0] or conditions[1]:
        raise Error("it cannot be told whether the cases overlap.", "Compare x with known constants.")
    then, tree, *sides = trees
    for comparisons in conditions[0]:
        chosen = then
        for a, sign, b in comparisons:
            chosen = node(
                "select", sides[a], sides[b], *(chosen if held else tree for held in RELATIONS[sign])
            )
        tree = chosen
    return tree
