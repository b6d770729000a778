"""Cut an interval where a formula stops being smooth or changes direction, and find the jumps there.

A guard is a tree whose sign decides something: the two sides of a comparison, subtracted; a divisor; the
argument of a log. A branch is the smooth tree that is left once every guard has a known sign.
A direction is 1 for rising, -1 for falling, 0 for flat, and None for unknown.
"""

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
    """The open interval between two neighbouring breakpoints."""

    lo: Point
    hi: Point
    tree: Node | None  # the smooth branch here, if one was found
    direction: int | None = None
    strict: bool = True  # if not, it may also be flat in places


class Breakpoint(NamedTuple):
    """An end p of a subinterval, with the directions of the jumps on either side of it."""

    point: Point
    tree: Node | None  # the branch at the point, if one was found
    into: int | None = 0  # the sign of f(p) - f(p-)
    out: int | None = 0  # the sign of f(p+) - f(p)


class Move(NamedTuple):
    """What the function does along a subinterval, or in a jump, for which `start is end`."""

    direction: int | None
    start: Point
    end: Point


class Partition(NamedTuple):
    """Subinterval i lies between breakpoints i and i + 1. The two ends count as breakpoints."""

    intervals: list[Subinterval]
    breakpoints: list[Breakpoint]

    def moves(self) -> list[Move]:
        """Every subinterval and jump, from left to right."""
        moves = []
        for interval, (left, right) in zip(self.intervals, pairwise(self.breakpoints)):
            if left.out != 0:
                moves.append(Move(left.out, left.point, left.point))
            moves.append(Move(interval.direction, interval.lo, interval.hi))
            if right.into != 0:
                moves.append(Move(right.into, right.point, right.point))
        return moves

    def directions(self) -> set[int | None]:
        return {move.direction for move in self.moves()}


class Hole(Exception):
    """The formula has no value at a point (lo is hi), or anywhere between two."""

    def __init__(self, lo: Point, hi: Point, cause: Undefined) -> None:
        self.lo, self.hi, self.cause = lo, hi, cause


class _Cuts(Exception):
    """A guard changes sign at these points, so the interval has no single branch."""

    def __init__(self, points: list[Point]) -> None:
        self.points = points


def partition(tree: Node, lo: Point, hi: Point, budget: Budget) -> Partition:
    """Subintervals on which a function is smooth and runs one way, and its jumps between them.

    For gelu on the whole line, there are two: it falls up to a breakpoint at -0.75, and then rises.

    Args:
        tree: the function.
        lo: the left end, which belongs to the interval if it is finite.
        hi: the right end, likewise.
        budget: where work is counted. What its effort does not reach has the direction None.

    Raises:
        Hole: the function has no value somewhere.
    """
    charts = Charts(budget)
    smooth = smooth_intervals(tree, lo, hi, charts) if compare(lo, hi) else []
    points = [lo, *(interval.hi for interval in smooth)]
    branches = [branch_at(tree, point, budget) for point in points]
    intervals: list[Subinterval] = []
    breakpoints = [Breakpoint(lo, branches[0])]
    for interval, (at_lo, at_hi) in zip(smooth, pairwise(branches)):
        breakpoints[-1] = breakpoints[-1]._replace(out=_jump_sign(interval.tree, at_lo, interval.lo, 1))
        parts = _by_direction(interval, charts)
        intervals += parts
        breakpoints += [Breakpoint(part.hi, interval.tree) for part in parts[:-1]]
        into = _jump_sign(interval.tree, at_hi, interval.hi, -1)
        breakpoints.append(Breakpoint(interval.hi, at_hi, into=into))
    return Partition(intervals, breakpoints)


def smooth_intervals(tree: Node, lo: Point, hi: Point, charts: Charts) -> list[Subinterval]:
    """The open intervals between breakpoints, from left to right, each with its branch. May raise Hole.

    Lemma: where no guard changes sign and no floor steps, the tree is one analytic branch.
    """
    guards = _Guards(charts)
    # Breadth first, so that a staircase is followed both ways. A path of indices keeps the order.
    waiting: deque[tuple[tuple[int, ...], Point, Point]] = deque([((), lo, hi)])
    found = {}
    while waiting:
        path, a, b = waiting.popleft()
        charts.budget.spend_on(tree, 2)
        try:
            found[path] = Subinterval(a, b, branch(tree, guards.between(a, b)))
        except _Cuts as cuts:
            ends = [a, *cuts.points, b]
            waiting.extend(((*path, i), *pair) for i, pair in enumerate(pairwise(ends)))
        except TooHard:
            found[path] = Subinterval(a, b, None)
        except Undefined as cause:
            raise Hole(a, b, cause) from None
    return [found[path] for path in sorted(found)]


class _Guards:
    """Gives the one sign or floor that a tree has on an open interval, or raises _Cuts if it has several."""

    def __init__(self, charts: Charts) -> None:
        self.charts, self.budget = charts, charts.budget
        self.steps = 0  # of staircases, over all intervals

    def between(self, lo: Point, hi: Point) -> Place:
        return Place(lambda guard: self._sign(guard, lo, hi), lambda u: self._floor(u, lo, hi))

    def _sign(self, guard: Node, lo: Point, hi: Point) -> int:
        """Lemma: a continuous guard is 0 where its sign flips."""
        chart = self.charts.of(guard, lo, hi, strict=True)
        for left, right in pairwise(chart):
            if left.sign and right.sign == -left.sign and not left.hi.exact:
                left.hi.zeros.append(guard)
        if len(chart) > 1:
            raise _Cuts([cell.lo for cell in chart[1:]])
        return known(chart[0].sign)

    def _floor(self, u: Node, lo: Point, hi: Point) -> int:
        """Lemma: the floor is n wherever n <= u < n + 1. A sample gives the n to try."""
        self.budget.spend_on(u, 4)
        level = known(constant_floor(substitute(u, {X: const(inside(lo, hi))})))
        if self.steps > _STEPS * self.budget.effort and not _has_few_steps(u, lo, hi):
            if lo.finite and hi.finite:
                self.budget.cut_short = True
            else:
                self.budget.tail_open = True
            raise TooHard
        if u.varies:
            self.steps += 1
        if not self._sign(u - level, lo, hi) >= 0 > self._sign(u - level - 1, lo, hi):
            raise TooHard
        return level


def _has_few_steps(u: Node, lo: Point, hi: Point) -> bool:
    values = enclose(u, span(lo, hi))
    return values.hi - values.lo < 4


def place_of(point: Point, budget: Budget | None = None) -> Place:
    """The signs and floors of smooth trees at a finite point."""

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
        return nearest - 1 if sign(u - nearest) < 0 else nearest

    return Place(sign, floor)


def branch_at(tree: Node, point: Point, budget: Budget) -> Node | None:
    """The branch that gives the value at a point. None if it is in doubt or infinite. May raise Hole."""
    budget.spend_on(tree, 8)
    try:
        return branch(tree, place_of(point, budget)) if point.finite else None
    except TooHard:
        return None
    except Undefined as cause:
        raise Hole(point, point, cause) from None


def _by_direction(interval: Subinterval, charts: Charts) -> list[Subinterval]:
    """Lemma: a branch whose slope has one sign, but for isolated zeros, runs strictly that way."""
    if interval.tree is None:
        return [interval]
    try:
        chart = charts.of(derivative(interval.tree), interval.lo, interval.hi, strict=False)
    except TooHard:
        return [interval]
    return [Subinterval(cell.lo, cell.hi, interval.tree, cell.sign) for cell in chart]


def one_sided(tree: Node, point: Point, side: int) -> Limit:
    """The limit of a smooth branch at an end of its interval. NaN if it cannot be found.

    Lemma: a smooth branch is continuous wherever it has a value, so that value is the limit.

    Args:
        tree: the branch.
        point: the end. If it has no closed form, the result is a tree in x that is to be read there.
        side: 1 if the interval lies to the right of the point, and -1 if to the left.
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


def _jump_sign(beside: Node | None, at: Node | None, point: Point, side: int) -> int | None:
    """The direction, from left to right, of the jump between a point and the branch on one side of it."""
    if not point.finite or (beside is at and at is not None):
        return 0
    if beside is None or at is None:
        return None
    approached = one_sided(beside, point, side)
    if isinstance(approached, Node):
        sign = sign_at(approached - at, point)
        return None if sign is None else side * sign
    if math.isnan(approached):
        return None
    return side if approached > 0 else -side
