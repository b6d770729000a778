"""A function given by cases. They have no order, so they must agree where they overlap.

Their conditions compare one expression, or its absolute value, with constants. These cut its values into
points and open intervals, on each of which every condition is settled. A gap has no value.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from actcli.errors import Error
from actcli.formula.tree import NO_VALUE, Node, X, absolute, expand, node, nodes, substitute
from actcli.formula.tree import RELATIONS as _RELATIONS
from actcli.frontends.formula.builder import INFINITY

RELATIONS = {sign.replace("==", "="): truths for sign, truths in _RELATIONS.items()}
_MOST_BOUNDS = 100


class Comparison(NamedTuple):
    """Between two of the trees, by their places."""

    left: int
    relation: str
    right: int


Condition = list[list[Comparison]]  # all the comparisons of any one list; empty for "otherwise"


def number(tree: Node, x: float = 0.0) -> float:
    """The value at x. It is NaN while the tree holds a parameter."""
    tree = expand(tree)
    if tree in (INFINITY, node("neg", INFINITY)):
        return math.inf if tree is INFINITY else -math.inf
    if any(part.op in ("inf", "parameter") for part in nodes(tree)):
        return math.nan
    if tree.op == "const" and abs(tree.value) < 1e308:
        return float(tree.value)
    from actcli.formula.floats.evaluate import value_at

    return value_at(tree, x)


def piecewise(conditions: Sequence[Condition], *trees: Node) -> Node:
    """The `trees` are each case's value, and then what the conditions compare."""
    values, sides = trees[: len(conditions)], trees[len(conditions) :]
    varying = {side for side in sides if side.varies}
    constants = set(sides) - varying
    subjects = set(map(_inside_bars, varying))
    # A parameter that is solved for has no place among other bounds.
    is_solved_for = any(part.op == "parameter" for part in nodes(*map(expand, constants)))
    if len(subjects) > 1 or (is_solved_for and (len(constants) > 1 or varying != subjects)):
        return _two_way(conditions, trees)
    subject = next(iter(subjects), X)
    numbers = {side: 0.0 if is_solved_for else number(side) for side in sides if side in constants}
    return _Partition(conditions, values, sides, subject, numbers).tree(has_bars=varying != subjects)


class _Partition(NamedTuple):
    """Cases that compare one `subject` with constants, whose values are the `numbers`."""

    conditions: Sequence[Condition]
    values: Sequence[Node]
    sides: Sequence[Node]
    subject: Node
    numbers: dict[Node, float]

    def tree(self, has_bars: bool) -> Node:
        bounds = self._bounds(has_bars)
        cuts = sorted(bounds)
        if not cuts:
            return self._value_at(Fraction(0))
        tree = self._value_at(cuts[-1] + 1)
        for before, cut in reversed(list(pairwise([cuts[0] - 2, *cuts]))):
            below, equal = self._value_at((before + cut) / 2), self._value_at(cut, bounds[cut])
            if not (below is equal is tree):
                tree = node("select", self.subject, bounds[cut], below, equal, tree)
        return tree

    def _bounds(self, has_bars: bool) -> dict[Fraction, Node]:
        if any(map(math.isnan, self.numbers.values())):
            raise Error("a bound of the cases has no value.", "Correct it.")
        bounds = {Fraction(value): side for side, value in self.numbers.items() if math.isfinite(value)}
        if has_bars:
            bounds = {-value: node("neg", side) for value, side in bounds.items()} | bounds
        if len(bounds) > _MOST_BOUNDS:
            raise Error(f"the cases have over {_MOST_BOUNDS} bounds.", "Use fewer.")
        return bounds

    def _value_at(self, place: Fraction, bound: Node | None = None) -> Node:
        """The case that holds where the subject is `place`, which may be a `bound`."""
        sides = [self.numbers.get(side, place if side is self.subject else abs(place)) for side in self.sides]
        held = [value for value, condition in zip(self.values, self.conditions) if _holds(condition, sides)]
        if len(set(held)) > 1 and not (bound and _agree(held, self.subject, bound)):
            where = f"{'at' if bound else 'around'} {float(place):g}"
            raise Error(f"two of the cases hold {where}, and differ.", "Make them exclusive.")
        if held:
            return held[0]
        return self.values[self.conditions.index([])] if [] in self.conditions else NO_VALUE


def _inside_bars(tree: Node) -> Node:
    return tree.args[0] if tree.op == "call" and tree.value is absolute(X) else tree


def _holds(condition: Condition, sides: Sequence[Fraction | float]) -> bool:
    return any(
        all(RELATIONS[sign][(sides[a] >= sides[b]) + (sides[a] > sides[b])] for a, sign, b in comparisons)
        for comparisons in condition
    )


def _agree(values: list[Node], subject: Node, bound: Node) -> bool:
    there = [substitute(expand(value), {expand(subject): expand(bound)}) for value in values]
    if len(set(there)) == 1:
        return True
    if any(value.varies for value in there):
        return False
    return all(math.isclose(number(value), number(there[0]), rel_tol=1e-14, abs_tol=1e-15) for value in there)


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
