"""The sign of an analytic tree along an interval, by cutting it into cells on which the sign is provable.

A cell is tried by interval arithmetic, and then by a Taylor model. Beside an infinity, a pole or a zero,
where no cell is small enough for those, a series gives the sign. What is still unknown is cut in two.
"""

import math
from collections import deque
from fractions import Fraction
from typing import NamedTuple

from flint import ctx

from actcli.formula.rigorous.asymptotics import Tail
from actcli.formula.rigorous.balls import ball_at
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.limits import approaching
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.taylor import taylor_enclosures
from actcli.formula.tree import Node
from actcli.proof.budget import Budget
from actcli.proof.points import Point, compare, sign_at, simplest, span

_CELLS = 150  # tried per unit of effort
_WINDOW = 12  # how far a tail of unknown sign is explored, per unit of effort
# How far out a series is asked to hold from.
_STARTS = [Fraction(2**bits) for bits in (2, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1100)]


class Cell(NamedTuple):
    """An open interval. The sign is None if unknown, and 0 if the tree is 0 throughout."""

    lo: Point
    hi: Point
    sign: int | None


Progress = tuple[list[Cell], list[tuple[Point, Point]]]  # the cells that are settled, and what is left


def subdivide(tree: Node, lo: Point, hi: Point, strict: bool, budget: Budget) -> list[Cell]:
    """Cells that cover an open interval, from left to right.

    Args:
        tree: a function that is analytic on the interval.
        lo: the left end.
        hi: the right end.
        strict: whether every zero must be a cut. If not, the tree must not be 0 throughout.
        budget: where work is counted. What its effort does not reach has the sign None.
    """
    return _Search(tree, strict, budget).run(lo, hi)


class _Search:
    def __init__(self, tree: Node, strict: bool, budget: Budget) -> None:
        self.tree, self.strict, self.budget = tree, strict, budget
        self.approached: set[tuple[Point, int]] = set()  # the ends, and sides, where a series was tried

    def run(self, lo: Point, hi: Point) -> list[Cell]:
        waiting, found = deque([(lo, hi)]), []
        for _ in range(_CELLS * self.budget.effort):
            if not waiting:
                break
            a, b = waiting.popleft()
            compare(a, b)
            settled, rest = self._examine(a, b)
            waiting.extend(rest)
            if settled:
                found.append(settled)
        self.budget.cut_short |= bool(waiting)
        found += [[Cell(a, b, None)] for a, b in waiting]
        return [cell for cells in sorted(found, key=lambda cells: cells[0].lo.lo) for cell in cells]

    def _sign(self, values: Interval) -> int | None:
        return values.sign if self.strict else values.weak_sign

    def _plain_sign(self, x: Interval) -> int | None:
        self.budget.spend_on(self.tree)
        return self._sign(enclose(self.tree, x))

    def _examine(self, a: Point, b: Point) -> Progress:
        if (sign := self._plain_sign(span(a, b))) is not None:
            return [Cell(a, b, sign)], []
        if a.hi < 0 < b.lo:
            zero = Point.at(Fraction(0))
            return [], [(a, zero), (zero, b)]
        if a.finite and b.finite and (cells := self._by_taylor(a, b) or self._by_wide_expansion(a, b)):
            return cells, []
        if progress := self._from_an_end(a, b):
            return progress
        middle = cut(a.ends[1], b.ends[0])
        if middle is None:
            self.budget.cut_short = True
            return [Cell(a, b, None)], []
        edge = Point.at(middle)
        return [], [(a, edge), (edge, b)]

    def _from_an_end(self, a: Point, b: Point) -> Progress | None:
        """Settle a cell beside an end at which halving would never finish."""
        if beside := self._beside(a, b, 1):
            edge, sign = beside
            return [Cell(a, edge, sign)], [] if edge is b else [(edge, b)]
        if beside := self._beside(b, a, -1):
            edge, sign = beside
            return [Cell(edge, b, sign)], [] if edge is a else [(a, edge)]
        return None

    def _by_taylor(self, a: Point, b: Point) -> list[Cell]:
        """Lemma: a strictly monotonic tree has the sign of its ends, or one zero if those are opposite."""
        self.budget.spend_on(self.tree, 4)
        lo, hi = a.ends[0], b.ends[1]
        enclosures = taylor_enclosures(self.tree, lo, hi)
        if enclosures and enclosures[0].sign:
            return [Cell(a, b, enclosures[0].sign)]
        if not (enclosures and enclosures[1].sign):
            return []
        rising = enclosures[1].sign
        left, right = sign_at(self.tree, a), sign_at(self.tree, b)
        if left in (0, rising) or right in (0, -rising):
            return [Cell(a, b, rising if left in (0, rising) else -rising)]
        if left is None or right is None:
            return []
        self.budget.spend_on(self.tree, 25)
        root = Point.root(self.tree, lo, hi)
        return [Cell(a, root, left), Cell(root, b, right)]

    def _expansion_sign(self, mapped: Node, tail: Tail) -> int | None:
        try:
            return self._sign(tail.bound(tail.expand(mapped))[1])
        except TooHard:
            return None
        finally:
            self.budget.spend(tail.steps + 100)

    def _by_wide_expansion(self, a: Point, b: Point) -> list[Cell]:
        """A long cell far from 0 is too wide for a Taylor model, but a series at infinity may hold on it."""
        lo, hi = a.ends[0], b.ends[1]
        side, near, far = (1, lo, hi) if lo >= 0 else (-1, -hi, -lo)
        if near < 32 or far < near * 1.2:
            return []
        sign = self._expansion_sign(approaching(self.tree, None, side), Tail(near, 3, far))
        return [] if sign is None else [Cell(a, b, sign)]

    def _is_degenerate(self, end: Point) -> bool:
        """Whether cells beside this end may fail however small they are."""
        if not end.finite or not end.exact:
            return not end.finite
        box = end.box
        value = ball_at(self.tree, box.lo.union(box.hi))
        return value is None or not value.is_finite() or not sign_at(self.tree, end)

    def _beside(self, end: Point, other: Point, side: int) -> tuple[Point, int | None] | None:
        """A cut, and the sign from the end to it, where `side` points from the end into the interval."""
        if (end, side) in self.approached or not self._is_degenerate(end):
            return None
        self.approached.add((end, side))
        return self._beside_point(end, other, side) if end.finite else self._beside_infinity(other, side)

    def _beside_point(self, end: Point, other: Point, side: int) -> tuple[Point, int] | None:
        """Lemma: the sign that f(end + side/t) keeps for t >= start is f's within 1/start of the end."""
        assert end.exact
        reach = self._reach(approaching(self.tree, end.exact, side), _STARTS)
        if not reach:
            return None
        start, sign = reach
        edge = end.lo + 1 / start if side > 0 else end.hi - 1 / start
        if (edge >= other.hi) if side > 0 else (edge <= other.lo):
            return other, sign
        is_inside = end.hi < edge < other.lo or other.hi < edge < end.lo
        return (Point.at(edge), sign) if is_inside else None

    def _beside_infinity(self, other: Point, side: int) -> tuple[Point, int | None]:
        """If no series gives the sign of the tail, the cut lies as far out as this round explores."""
        base = math.ceil(max(map(abs, other.ends)))
        reach = self._reach(approaching(self.tree, None, -side), [base + start for start in _STARTS])
        if reach:
            return Point.at(-side * reach[0]), reach[1]
        self.budget.tail_open = True
        return Point.at(-side * Fraction(base + _WINDOW * self.budget.effort)), None

    def _reach(self, mapped: Node, starts: list[Fraction]) -> tuple[Fraction, int] | None:
        """An early start from which the tree provably keeps one sign up to infinity, and that sign."""
        for start in starts[:3]:
            self.budget.spend_on(mapped)
            if (sign := self._sign(enclose(mapped, Interval.between(start, math.inf)))) is not None:
                return start, sign
        for length in (2, 4, 8) if self.budget.effort == 1 else (2, 4, 8, 14):
            if reach := self._reach_by_series(mapped, starts, length):
                return reach
        sign = self._sign(enclose(mapped, Interval.between(starts[-2], math.inf)))
        return None if sign is None else (starts[-2], sign)

    def _reach_by_series(
        self, mapped: Node, starts: list[Fraction], length: int
    ) -> tuple[Fraction, int] | None:
        """With so many terms. The last start is only a test: if it fails, so would those before it."""
        first, *others, last = starts
        if (sign := self._expansion_sign(mapped, Tail(first, length))) is not None:
            return first, sign
        if self._expansion_sign(mapped, Tail(last, length)) is None:
            return None
        for start in others:
            if (sign := self._expansion_sign(mapped, Tail(start, length))) is not None:
                return start, sign
        return None


def cut(lo: Fraction, hi: Fraction) -> Fraction | None:
    """Where to cut an interval on one side of 0. None if it is too narrow for the working precision.

    A wide one is cut by ratio. Another is cut at a simple fraction, where zeros that touch tend to lie.
    """
    if hi <= 0:
        mirrored = cut(-hi, -lo)
        return None if mirrored is None else -mirrored
    if lo <= 0 and hi < Fraction(1, 16):
        return Fraction(2) ** (2 * _magnitude(hi)) if _magnitude(hi) > -1500 else None
    if lo <= 0 and hi > 4:
        return Fraction(1)
    if lo > 0 and hi > 16 * lo:
        return Fraction(2) ** ((_magnitude(lo) + _magnitude(hi)) // 2)
    quarter = (hi - lo) / 4
    return simplest(lo + quarter, hi - quarter) if quarter * 2 ** (ctx.prec - 16) > hi else None


def _magnitude(value: Fraction) -> int:
    """About log2 of it."""
    return value.numerator.bit_length() - value.denominator.bit_length()
