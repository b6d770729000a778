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
    """For each window, when it holds u from `lo` to `hi`. None stands for an infinite end."""
    for start, stop in _windows(tree, strict, budget):
        edges = [(end, side, edge) for end, side, edge in ((lo, 1, start), (hi, -1, stop)) if edge.finite]
        if all(end for end, _, _ in edges):
            yield [(end, bound_at(side, side * X, edge)) for end, side, edge in edges if end]


def _windows(tree: Node, strict: bool, budget: Budget) -> list[tuple[Point, Point]]:
    edges = [Point.at(-math.inf), Point.at(math.inf)]
    for direction, start, stop in partition(tree, edges[0], edges[1], budget).moves():
        if direction is None or start is stop:  # a doubt, or a jump
            raise TooHard
        if direction < 0 or (strict and direction == 0):
            edges[-1:-1] = start, stop
    return [(start, stop) for start, stop in zip(edges[::2], edges[1::2]) if compare(start, stop)]
