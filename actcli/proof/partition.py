"""Cut an interval where a formula stops being smooth or changes direction, and find the jumps there."""

import math
from collections import deque
from itertools import pairwise
from typing import NamedTuple

from flint import arb

from actcli.formula.derivative import derivative
from actcli.formula.rigorous.balls import ball_at, to_fraction
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.constants import constant_floor
from actcli.formula.rigorous.intervals import enclose
from actcli.formula.rigorous.limits import Limit, limit
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import Node, X, const, substitute
from actcli.proof.budget import Budget
from actcli.proof.charts import Charts
from actcli.proof.points import Point, compare, inside, sign_at, span

_STEPS = 40  # of a staircase, looked at per unit of effort


class Subinterval(NamedTuple):
    """An open interval."""

    lo: Point
    hi: Point
    tree: Node | None  # the smooth branch here, if one was found
    direction: int | None = None
    strict: bool = True  # if not, it may also be flat in places


class Breakpoint(NamedTuple):
    """An end of a stretch. `into` is the sign of f(p) - f(p-), and `out` that of f(p+) - f(p)."""

    point: Point
    tree: Node | None  # the branch at the point, if one was found
    into: int | None = 0
    out: int | None = 0


class Partition(NamedTuple):
    intervals: list[Subinterval]
    breakpoints: list[Breakpoint]  # one more than the intervals

    def moves(self) -> list[tuple[int | None, Point, Point]]:
        """Every stretch and jump from left to right, as (direction, from, to)."""
        moves: list[tuple[int | None, Point, Point]] = []
        for stretch, left, right in zip(self.intervals, self.breakpoints, self.breakpoints[1:]):
            moves += [(left.out, left.point, left.point)] if left.out != 0 else []
            moves.append((stretch.direction, stretch.lo, stretch.hi))
            moves += [(right.into, right.point, right.point)] if right.into != 0 else []
        return moves


class Hole(Exception):
    """The formula has no value at a point (lo is hi), or anywhere between two."""

    def __init__(self, lo: Point, hi: Point, cause: Undefined) -> None:
        self.lo, self.hi, self.cause = lo, hi, cause


class _Cuts(Exception):
    def __init__(self, points: list[Point]) -> None:
        self.points = points


def partition(tree: Node, lo: Point, hi: Point, budget: Budget) -> Partition:
    charts = Charts(budget)
    smooth = smooth_intervals(tree, lo, hi, charts) if compare(lo, hi) else []
    points = [lo, *(stretch.hi for stretch in smooth)]
    branches = [branch_at(tree, point, budget) for point in points]
    intervals: list[Subinterval] = []
    breakpoints = [Breakpoint(lo, branches[0])]
    for stretch, at_lo, at_hi in zip(smooth, branches, branches[1:]):
        breakpoints[-1] = breakpoints[-1]._replace(out=_lead(stretch.tree, at_lo, stretch.lo, 1))
        parts = _by_direction(stretch, charts)
        intervals += parts
        breakpoints += [Breakpoint(part.hi, stretch.tree) for part in parts[:-1]]
        lead = _lead(stretch.tree, at_hi, stretch.hi, -1)
        breakpoints.append(Breakpoint(stretch.hi, at_hi, into=lead and -lead))
    return Partition(intervals, breakpoints)


def smooth_intervals(tree: Node, lo: Point, hi: Point, charts: Charts) -> list[Subinterval]:
    """Lemma: where no guard changes sign and no floor steps, the tree is one analytic branch."""
    budget, steps = charts.budget, 0

    def sign(guard: Node) -> int:
        chart = charts.of(guard, a, b, strict=True)
        for left, right in pairwise(chart):  # Lemma: a continuous guard is 0 where its sign flips
            if left.sign and right.sign == -left.sign and not left.hi.exact:
                left.hi.zeros.append(guard)
        if len(chart) > 1:
            raise _Cuts([cell.lo for cell in chart[1:]])
        return known(chart[0].sign)

    def floor(u: Node) -> int:
        nonlocal steps
        budget.spend_on(u, 4)
        level = known(constant_floor(substitute(u, {X: const(inside(a, b))})))
        if steps > _STEPS * budget.effort and not _has_few_steps(u, a, b):
            budget.cut_short |= a.finite and b.finite
            budget.tail_open = True
            raise TooHard
        steps += u.varies
        return known(level if sign(u - level) >= 0 > sign(u - level - 1) else None)

    waiting: deque[tuple[tuple[int, ...], Point, Point]] = deque([((), lo, hi)])
    found = []
    while waiting:
        position, a, b = waiting.popleft()
        budget.spend_on(tree, 2)
        try:
            found.append((position, Subinterval(a, b, branch(tree, Place(sign, floor)))))
        except _Cuts as cuts:
            ends = [a, *cuts.points, b]
            waiting.extend(((*position, i), *pair) for i, pair in enumerate(pairwise(ends)))
        except TooHard:
            found.append((position, Subinterval(a, b, None)))
        except Undefined as cause:
            raise Hole(a, b, cause) from None
    return [stretch for _, stretch in sorted(found, key=lambda item: item[0])]


def _has_few_steps(u: Node, a: Point, b: Point) -> bool:
    values = enclose(u, span(a, b))
    return values.hi - values.lo < 4


def place_of(point: Point, budget: Budget | None = None) -> Place:
    def sign(guard: Node) -> int:
        if budget:
            budget.spend_on(guard, 2)
        return known(sign_at(guard, point))

    def floor(u: Node) -> int:
        """Lemma: a number less than 1 from the integer n has the floor n - 1 if it is below n, and else n."""
        values = enclose(u, point.box)
        if not (values.hi - values.lo < 0.25 and abs(values.lo) < 1e300):
            raise TooHard
        nearest = round(to_fraction(values.lo)) if abs(values.lo) > 0.25 else 0
        return nearest - (sign(u - nearest) < 0)

    return Place(sign, floor)


def branch_at(tree: Node, point: Point, budget: Budget) -> Node | None:
    budget.spend_on(tree, 8)
    try:
        return branch(tree, place_of(point, budget)) if point.finite else None
    except TooHard:
        return None
    except Undefined as cause:
        raise Hole(point, point, cause) from None


def _by_direction(stretch: Subinterval, charts: Charts) -> list[Subinterval]:
    """Lemma: a branch whose slope has one sign, but for isolated zeros, runs strictly that way."""
    if stretch.tree is None:
        return [stretch]
    try:
        chart = charts.of(derivative(stretch.tree), stretch.lo, stretch.hi, strict=False)
    except TooHard:
        return [stretch]
    return [Subinterval(cell.lo, cell.hi, stretch.tree, cell.sign) for cell in chart]


def one_sided(tree: Node, point: Point, side: int) -> Limit:
    """The limit of a smooth branch at an end of its stretch, which lies on that side of the point.

    At a point with no closed form, the result is a tree in x that is to be read at the point.
    Lemma: a smooth branch is continuous wherever it has a value, so that value is the limit.
    """
    if not point.finite:
        return limit(tree, None, -side)
    if not point.exact:
        try:
            return branch(tree, place_of(point))
        except (Undefined, TooHard):
            return math.nan
    value = substitute(tree, {X: point.exact})
    ball = ball_at(value, arb(0))
    return value if ball is not None and ball.is_finite() else limit(tree, point.exact, side)


def _lead(beside: Node | None, at: Node | None, point: Point, side: int) -> int | None:
    """The sign of the limit from one side minus the value at the point."""
    if not point.finite or (beside is at and at is not None):
        return 0
    if beside is None or at is None:
        return None
    found = one_sided(beside, point, side)
    if isinstance(found, Node):
        return sign_at(found - at, point)
    return None if math.isnan(found) else 1 if found > 0 else -1
