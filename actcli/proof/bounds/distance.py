"""The largest absolute and relative difference between two real functions."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from actcli.data import End
from actcli.formula.floats.stable import stable
from actcli.formula.rigorous.intervals import INF, NOUGHT, Interval
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import MINUS_ONE, Node, fold
from actcli.proof.bounds.audit import audited
from actcli.proof.bounds.parts import Region, domain_parts, part_at
from actcli.proof.bounds.search import Search
from actcli.proof.bounds.values import How, Reached, Supremum, plain_number
from actcli.proof.budget import STEPS_PER_SECOND, Budget
from actcli.proof.charts import Charts
from actcli.proof.points import Point, inside, sign_at

# The relative error gets this share of the budget, so that one that will not be proved ends soon. It also
# gets this multiple of what the absolute error's proof took, since that shows how large the problem is.
_RELATIVE_SHARE, _RELATIVE_MULTIPLE = 0.2, 4

AtBreakpoint = Callable[[Point, Budget], tuple[Node, Node] | None]


class Distance(NamedTuple):
    absolute: Supremum
    relative: Supremum
    mismatches: float  # how many points were found where only one has a value, which makes both infinite


def skip(point: Point, budget: Budget) -> None:
    """As `at_breakpoint`, compares nothing there."""


def distance(
    function: Node,
    reference: Node,
    lo: End,
    hi: End,
    seconds: float,
    at_breakpoint: AtBreakpoint | None = None,
) -> Distance:
    """The largest errors of a function on [lo, hi]. Where neither has a value, or both are 0, there is none.

    Args:
        function: the approximation.
        reference: the true function.
        lo: the left end, which may be -inf.
        hi: the right end, which may be inf.
        seconds: the budget.
        at_breakpoint: for trees that hold only between their breakpoints, as slopes do. At each of those,
            and at each finite end, it gives the two trees to compare instead, or None to compare nothing.
    """
    pair, budget = _Pair(function, reference, at_breakpoint), Budget(seconds)
    absolute, is_zero = pair.largest(_difference, pair.mismatch, lo, hi, budget)
    if pair.mismatches or (absolute.proved and is_zero):
        return Distance(absolute, absolute, pair.mismatches)
    spent = seconds - budget.left / STEPS_PER_SECOND if absolute.proved else 0
    share = Budget(_RELATIVE_SHARE * seconds + _RELATIVE_MULTIPLE * spent)
    return Distance(absolute, pair.largest(_excess, _against_zero, lo, hi, share)[0], 0)


def _difference(function: Node, reference: Node) -> Node:
    return fold("add", function, fold("neg", reference))  # `fold` keeps the holes of both


def _excess(function: Node, reference: Node) -> Node:
    return fold("add", fold("div", function, reference), MINUS_ONE)


class _Pair:
    """Its methods raise TooHard where the meaning of a hole is in doubt."""

    def __init__(self, function: Node, reference: Node, at_breakpoint: AtBreakpoint | None) -> None:
        self.trees, self.at_breakpoint = (function, reference), at_breakpoint
        self.mismatches: float = 0

    def largest(
        self,
        error: Callable[[Node, Node], Node],
        in_hole: Callable[[Node, Node, Region, Charts], Reached | None],
        lo: End,
        hi: End,
        budget: Budget,
    ) -> tuple[Supremum, bool]:
        """The supremum of the size of an error, and whether that is exactly 0."""
        charts = Charts(budget)
        replaced: dict[Point, tuple[Node, Node]] = {}

        def at_breakpoint(part: Region) -> Region | None:
            if self.at_breakpoint is None:
                return part
            if (trees := self.at_breakpoint(part.lo, budget)) is None:
                return None
            replaced[part.lo] = trees
            return part_at(error(*trees), part.lo, charts)

        def at_hole(hole: Region) -> Reached | None:
            trees = replaced.get(hole.lo, self.trees) if hole.is_point else self.trees
            return in_hole(*trees, hole, charts)

        tree = error(*self.trees)
        search = Search(budget, of_size=True, at_hole=at_hole, at_breakpoint=at_breakpoint)
        found = search.over(stable(tree), Point.at(lo), Point.at(hi))
        at_place = error(*replaced[found.where]) if found.attained and found.where in replaced else tree
        checked = audited(found, tree, lo, hi, of_size=True, at_place=at_place)
        return checked, search.record.is_all_zero

    def mismatch(self, function: Node, reference: Node, hole: Region, charts: Charts) -> Reached | None:
        """In a hole of the difference, the error is infinite wherever one of the two has a value."""
        for tree in (function, reference):
            defined = _defined(tree, hole, charts)
            if not hole.is_point and self.at_breakpoint:  # the trees say nothing of single points
                defined = [part for part in defined if not part.is_point]
            if defined:
                self.mismatches += len(defined) if all(part.is_point for part in defined) else math.inf
                return _infinite(_some_points(min(defined, key=lambda part: part.is_point))[0])
        return None


def _against_zero(function: Node, reference: Node, hole: Region, charts: Charts) -> Reached | None:
    """In a hole of the quotient, the reference is 0 or has no value. The function must follow it."""
    found = None
    for part in sorted(_defined(function, hole, charts), key=lambda part: part.is_point):
        points = _some_points(part)
        for point in points:
            if sign_at(part.tree, point):
                return _infinite(point)
        if (not part.is_point and part.tree.varies) or sign_at(part.tree, points[0]) is None:
            raise TooHard
        found = Reached(Interval(NOUGHT, NOUGHT), points[0], How.SAMPLE)
    return found


def _defined(tree: Node, hole: Region, charts: Charts) -> list[Region]:
    found = domain_parts(tree, hole.lo, hole.hi, charts, closed=False)
    if any(part.kind == "rough" for part in found):
        raise TooHard
    return found


def _some_points(part: Region) -> list[Point]:
    if part.is_point:
        return [part.lo]
    places = [plain_number(part.lo, part.hi), *(inside(part.lo, part.hi, Fraction(n, 17)) for n in (7, 11))]
    return [Point.at(x) for x in places]


def _infinite(point: Point) -> Reached:
    return Reached(Interval(INF, INF), point, How.LANDMARK)
