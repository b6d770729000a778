"""The points where a function has no finite derivative: corners, jumps and vertical tangents."""

import math
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from actcli.formula.derivative import slope
from actcli.formula.rigorous.branches import Undefined, pruned
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import enclose
from actcli.formula.rigorous.limits import is_unknown, limit
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.rigorous.slopes import one_sided_slopes
from actcli.formula.tree import Node, X, nodes
from actcli.proof.bounds.cells import approach, middle
from actcli.proof.bounds.parts import Region, part_at, parts
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.charts import Charts
from actcli.proof.partition import place_of
from actcli.proof.periods import beyond_period
from actcli.proof.points import Point, compare, span

_ENOUGH = 12  # kinks, which is as many as a report shows
_FEW_STEPS = 16
_POINT_COST = 10  # in a budget's steps, for each node


class Kinks(NamedTuple):
    """The kinks that were found, and what they show."""

    places: list[float]  # from left to right
    are_all: bool  # proved to be
    is_continuous: bool | None  # None if it is not known
    has_infinite_slope: bool
    is_too_steep: bool  # beside one of them, the square of the slope is proved to have no integral


def find_kinks(tree: Node, partition: list[Region], seconds: float) -> Kinks:
    """The kinks of a tree, given the `regions` of the whole line. The budget is for the rough ones."""
    search = _KinkSearch(tree)
    with suppress(OutOfBudget):
        search.take(partition)
        search.budget.left = Budget(seconds).left
        while search.rough:
            nearest = min(search.rough, key=lambda part: max(part.lo.lo, -part.hi.hi))
            search.look_inside(nearest)
            search.rough.remove(nearest)
    is_covered = not (search.rough or search.has_doubts)
    return Kinks(
        places=sorted(search.places),
        are_all=is_covered and not search.repeats,
        is_continuous=False if search.jumps else is_covered or None,
        has_infinite_slope=search.has_infinite_slope,
        is_too_steep=search.is_too_steep,
    )


class _KinkSearch:
    """Works through the rough intervals, nearest to 0 first."""

    def __init__(self, tree: Node) -> None:
        self.tree, self.budget = tree, Budget(math.inf)  # the first partition has been paid for
        self.charts = Charts(self.budget)
        self.rough: list[Region] = []
        self.places: set[float] = set()
        self.jumps = self.has_infinite_slope = self.is_too_steep = False
        self.repeats = False  # some kinks recur for ever
        self.has_doubts = False  # some place was given up on

    def take(self, partition: list[Region]) -> None:
        """Look at each point of a partition, and keep its rough intervals for later."""
        for before, part, after in zip([None, *partition], partition, [*partition[1:], None]):
            if part.kind == "hole":
                self.has_doubts = True
            elif part.is_point and not _is_one_branch(before, part, after):
                self._take_point(part.lo)
            elif part.kind == "rough":
                self.rough.append(part)

    def _take_point(self, point: Point) -> None:
        self.budget.spend_on(self.tree, _POINT_COST)
        try:
            if self._is_kink(point):
                self.places.add(float(point))
        except (Undefined, TooHard):
            self.has_doubts = True

    def _is_kink(self, point: Point) -> bool:
        at = place_of(point, self.budget)
        sides = one_sided_slopes(self.tree, at, point.exact)
        left, right = sides.get(-1, math.nan), sides.get(1, math.nan)
        if isinstance(left, Node) and isinstance(right, Node):
            return known(at.sign(right - left)) != 0
        self.jumps |= left is None or right is None
        if all(isinstance(side, Node) or (side is not None and is_unknown(side)) for side in (left, right)):
            raise TooHard
        for direction, side in sides.items():
            if side in (-math.inf, math.inf):
                self.has_infinite_slope = True
                self.is_too_steep |= bool(point.exact and _is_too_steep(self.tree, point.exact, direction))
        return True

    def look_inside(self, part: Region) -> None:
        try:
            compare(part.lo, part.hi)  # separates their enclosures
            self._look_inside(part._replace(tree=pruned(part.tree, span(part.lo, part.hi))))
        except TooHard:
            self.has_doubts = True

    def _look_inside(self, part: Region) -> None:
        """A tail may hold infinitely many kinks, so it is followed only until a jump and a few are known."""
        lo, hi, tree, _ = part
        is_tail, is_long = not (lo.finite and hi.finite), _has_many_steps(tree, lo, hi)
        if is_tail and is_long and self.jumps and len(self.places) >= _ENOUGH:
            self.has_doubts = True
        elif is_tail and (length := beyond_period(tree)):
            self._take_period(part, length)
        elif is_long or _is_no_progress(found := parts(tree, lo, hi, self.charts, closed=False)):
            self._halve(part)
        else:
            self.take(found)

    def _halve(self, part: Region) -> None:
        lo, hi, tree, _ = part
        if (x := middle(lo, hi, approach(lo, hi, (None, None)))) is None:
            raise TooHard
        point = Point.at(x)
        self.take([part._replace(hi=point), part_at(tree, point, self.charts), part._replace(lo=point)])

    def _take_period(self, tail: Region, length: Fraction) -> None:
        """Lemma: a line plus a periodic part has the same kinks in every period."""
        start = min(max(tail.lo.hi, -length), tail.hi.lo - 2 * length)
        before = len(self.places), len(self.rough)
        ends = Point.at(start), Point.at(start + 2 * length)
        self.take(parts(tail.tree, *ends, self.charts, closed=False))
        self.repeats |= (len(self.places), len(self.rough)) != before


def _is_no_progress(partition: list[Region]) -> bool:
    return len(partition) == 1 and partition[0].kind == "rough"


def _is_one_branch(before: Region | None, point: Region, after: Region | None) -> bool:
    return all(part and part.kind != "rough" and part.tree is point.tree for part in (before, point, after))


def _has_many_steps(tree: Node, lo: Point, hi: Point) -> bool:
    """Of its floors. Halving is then cheaper than visiting them, since a clip may hide most."""
    levels = (enclose(step, span(lo, hi)) for step in nodes(tree) if step.op == "floor")
    return any(values.hi - values.lo > _FEW_STEPS for values in levels)


def _is_too_steep(tree: Node, point: Node, side: int) -> bool:
    """Lemma: what grows as fast as 1/(x - p) has no integral beside p."""
    found = limit(slope(tree) ** 2 * (X - point), point, side)
    return bool(constant_sign(found)) if isinstance(found, Node) else math.isinf(found)
