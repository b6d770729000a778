"""The range of a function and of its slope, from the partition that its verdict was proved on."""

import math
from typing import NamedTuple

from actcli.formula.derivative import derivative, slope, true_derivative
from actcli.formula.rigorous.branches import pruned
from actcli.formula.tree import Node
from actcli.proof.bounds.audit import audited
from actcli.proof.bounds.parts import Region
from actcli.proof.bounds.search import Search
from actcli.proof.budget import Budget
from actcli.proof.partition import Partition
from actcli.proof.points import span


class Extreme(NamedTuple):
    """Without a proof it is a value that is reached, so the true extreme lies at it or beyond."""

    value: float
    proved: bool


def regions(tree: Node, partition: Partition) -> list[Region]:
    """The partition of the whole line as open intervals and the points between them, from left to right."""
    found = []
    for interval, end in zip(partition.intervals, partition.breakpoints[1:]):
        if interval.tree is None:
            found.append(Region(interval.lo, interval.hi, tree, "rough"))
        else:
            part = Region(interval.lo, interval.hi, interval.tree, "smooth")
            found.append(part if interval.direction is None else part._replace(kind="monotonic"))
        found.append(Region(end.point, end.point, end.tree or tree, "smooth" if end.tree else "rough"))
    return found[:-1]


def value_range(tree: Node, parts: list[Region], seconds: float) -> tuple[Extreme, Extreme]:
    """The infimum and the supremum, each within the budget. `parts` are the tree's `regions`."""
    return _extremes(tree, parts, seconds, with_points=True)


def slope_range(tree: Node, parts: list[Region], seconds: float) -> tuple[Extreme, Extreme]:
    """The infimum and the supremum of the slope. The convention at a kink is no slope.

    Lemma (Darboux): a derivative at a breakpoint lies within the range of the slopes beside it.
    """
    slopes = [
        part._replace(tree=pruned(slope(tree), span(part.lo, part.hi)))
        if part.kind == "rough"
        else part._replace(tree=derivative(part.tree), kind="smooth")
        for part in parts
        if not part.is_point
    ]
    return _extremes(true_derivative(tree), slopes, seconds, with_points=False)


def _extremes(tree: Node, parts: list[Region], seconds: float, with_points: bool) -> tuple[Extreme, Extreme]:
    def extreme(sign: int) -> Extreme:
        search = Search(Budget(seconds), at_breakpoint=lambda point: point if with_points else None)
        bound = search.run(lambda: [part._replace(tree=sign * part.tree) for part in parts])
        bound = audited(bound, sign * tree, -math.inf, math.inf)
        return Extreme(sign * bound.value + 0.0 if bound.where else math.nan, bound.proved)

    return extreme(-1), extreme(1)
