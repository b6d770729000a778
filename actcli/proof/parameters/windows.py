"""The scales and shifts that carry a range of x to where a continuous function of u never falls.

Lemma: it never falls on an interval exactly if that lies in one window, a closed gap between its falls.
"""

import math
from collections.abc import Iterator

from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import Node, X
from actcli.proof.budget import Budget
from actcli.proof.parameters.weights import WeightLimit, bound_at
from actcli.proof.partition import partition
from actcli.proof.points import Point, compare

Conditions = list[tuple[Node, WeightLimit]]  # trees of the parameter, each of which must keep its limit


def window_conditions(
    tree: Node, lo: Node | None, hi: Node | None, strict: bool, budget: Budget
) -> Iterator[Conditions]:
    """For each window that can hold the range of u, the conditions under which it does.

    Args:
        tree: the function of u. It is TooHard if it has a jump or infinitely many turns.
        lo: the left end of the range of u, as a tree of the parameter; None if it is infinite.
        hi: the right end, likewise.
        strict: whether a flat interval ends a window too.
        budget: where work is counted.
    """
    for start, stop in _windows(tree, strict, budget):
        conditions = []
        for end, side, edge in ((lo, 1, start), (hi, -1, stop)):
            if edge.finite:
                if end is None:
                    break
                conditions.append((end, bound_at(side, side * X, edge)))
        else:
            yield conditions


def _windows(tree: Node, strict: bool, budget: Budget) -> list[tuple[Point, Point]]:
    start, last = Point.at(-math.inf), Point.at(math.inf)
    gaps = []
    for move in partition(tree, start, last, budget).moves():
        if move.direction is None or move.start is move.end:  # a doubt, or a jump
            raise TooHard
        if move.direction < 0 or (strict and move.direction == 0):
            gaps.append((start, move.start))
            start = move.end
    return [(lo, hi) for lo, hi in [*gaps, (start, last)] if compare(lo, hi)]
