"""Branch and bound: keep the greatest value reached, and drop each cell that cannot exceed it."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from actcli.formula.derivative import derivative
from actcli.formula.rigorous.balls import sign_of, working_precision
from actcli.formula.rigorous.intervals import INF, Interval, enclose, surely_defined
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.taylor import TaylorModel, model_about_hole, taylor_enclosures, taylor_model
from actcli.formula.tree import Node
from actcli.proof.bounds.cells import Approach, approach, middle
from actcli.proof.bounds.parts import Region, part_at, parts
from actcli.proof.bounds.record import Record
from actcli.proof.bounds.turns import Turn, find_turn
from actcli.proof.bounds.values import How, Reached, Supremum, limits_in_phase, plain_number, sample, value
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.charts import Charts
from actcli.proof.partition import one_sided
from actcli.proof.periods import beyond_period, is_periodic
from actcli.proof.points import Point, compare, sign_at, span

PRECISION = 192  # bits: 13 digits of a difference of 1e-40
_ORDER = 24  # of the Taylor models
_FINE = 2.0**-8  # a model serves a smaller cell if its doubt is below this share of the change across it
_EXPAND_FROM = 32  # nearer than this, Taylor's theorem is the cheaper

# What each kind of work costs in a budget's steps: for each node of the tree, and for one use of a model.
_SAMPLE, _ENCLOSURE, _MODEL, _ROOT, _LIMIT_AT_INFINITY, _MODEL_USE = 1, 3, 14, 25, 100, 100


class _Cell(NamedTuple):
    lo: Point
    hi: Point
    part: Region
    singular: tuple[Point | None, Point | None]  # the part's ends, where Taylor's theorem fails at them
    model: TaylorModel | None = None  # of this cell, or of a larger one


class _Peak(NamedTuple):
    height: arb  # an upper bound
    tree: Node
    bracket: tuple[Fraction, Fraction]  # holds the one zero of the slope


class Search:
    """One search for the supremum of a tree.

    Args:
        budget: the work allowed.
        of_size: whether to maximise the absolute value.
        at_hole: may give a value to a part that has none.
        at_breakpoint: may replace a part that is a single point, or leave it out by returning None.
    """

    def __init__(
        self,
        budget: Budget,
        *,
        of_size: bool = False,
        at_hole: Callable[[Region], Reached | None] = lambda hole: None,
        at_breakpoint: Callable[[Region], Region | None] = lambda point: point,
    ) -> None:
        self.budget, self.charts, self.record = budget, Charts(budget), Record(of_size)
        self.at_hole, self.at_breakpoint = at_hole, at_breakpoint
        self.waiting: deque[_Cell] = deque()
        self.peaks: list[_Peak] = []

    def over(self, tree: Node, lo: Point, hi: Point) -> Supremum:
        """The supremum on a closed interval."""
        return self.run(lambda: parts(tree, lo, hi, self.charts))

    def run(self, partition: Callable[[], Iterable[Region]]) -> Supremum:
        """The supremum over some parts, which are found within the same budget."""
        with working_precision(PRECISION):
            try:
                with self._doubting():
                    self._add(partition())
                while self.waiting and not self.record.beats(INF):
                    with self._doubting():
                        self._examine(self.waiting.popleft())
                self._pin_peaks()
            except OutOfBudget:
                self.record.leave_open(INF)
            return self.record.supremum()

    @contextmanager
    def _doubting(self) -> Iterator[None]:
        """What is too hard has no bound. The search goes on for the sake of the value reached."""
        try:
            yield
        except TooHard:
            self.record.leave_open(INF)

    def _add(self, found: Iterable[Region]) -> None:
        """Holes come first, as they may end the search, and points next, as they give values to beat."""
        for part in sorted(found, key=lambda part: (part.kind != "hole", not part.is_point)):
            if part.kind == "hole" or not self.record.beats(INF):
                with self._doubting():
                    if kept := (self.at_breakpoint(part) if part.is_point else part):
                        self._add_part(kept)

    def _add_part(self, part: Region) -> None:
        self.budget.spend_on(part.tree, _ENCLOSURE)
        if part.kind == "hole":
            if reached := self.at_hole(part):
                self.record.offer(*reached)
        elif part.is_point and part.kind == "rough":
            self.record.leave_open(self.record.top(_sure_values(part.tree, part.lo.box)))
        elif part.kind != "rough" and (part.is_point or not part.tree.varies):
            point = part.lo if part.is_point else Point.at(plain_number(part.lo, part.hi))
            self.record.offer(value(part.tree, point), point, How.LANDMARK)
        else:
            self._add_interval(part)

    def _add_interval(self, part: Region) -> None:
        if period := _one_period(part):
            self._add(parts(part.tree, *period, self.charts))
            return
        limits = [self._offer_limit(part, part.lo, 1), self._offer_limit(part, part.hi, -1)]
        if part.kind != "monotonic" or not all(limits):  # else its ends are all that matters
            singular = _singular(part, part.lo), _singular(part, part.hi)
            self.waiting.append(_Cell(part.lo, part.hi, part, singular))

    def _offer_limit(self, part: Region, end: Point, side: int) -> bool:
        """Whether there is one."""
        if part.kind == "rough" and end.finite:
            return False
        self.budget.spend_on(part.tree, 3 * _ENCLOSURE if end.finite else _LIMIT_AT_INFINITY)
        if found := value(one_sided(part.tree, end, side), end):
            self.record.offer(found, end, How.LIMIT)
        elif not end.finite:
            for limit in limits_in_phase(part.tree, -side, self.budget):
                if values := value(limit, end):
                    self.record.offer(values, end, How.LIMIT)
        return found is not None

    def _examine(self, cell: _Cell) -> None:
        compare(cell.lo, cell.hi)  # separates their enclosures
        seen = approach(cell.lo, cell.hi, cell.singular)
        height, model = self._settle(cell, seen)
        if self.record.beats(height):
            return
        if (x := middle(cell.lo, cell.hi, seen)) is None:
            self.record.leave_open(height)
        elif cell.part.kind == "rough":
            self._cut_rough(cell, Point.at(x))
        else:
            self._cut_smooth(cell._replace(model=model), x)

    def _cut_smooth(self, cell: _Cell, x: Fraction) -> None:
        point = Point.at(x)
        if not (cell.model and self._beats(Interval.around(cell.model.at(x)))):
            self.budget.spend_on(cell.part.tree, _SAMPLE)
            self.record.offer(sample(cell.part.tree, x), point, How.SAMPLE)
        self.waiting += cell._replace(hi=point), cell._replace(lo=point)

    def _cut_rough(self, cell: _Cell, point: Point) -> None:
        tree = cell.part.tree
        self._add([part_at(tree, point, self.charts)])
        for half in (cell._replace(hi=point), cell._replace(lo=point)):
            if half.lo.finite and half.hi.finite:  # it may have few enough breakpoints now
                self._add(parts(tree, half.lo, half.hi, self.charts, closed=False))
            else:
                self.waiting.append(half)

    def _beats(self, values: Interval) -> bool:
        return self.record.beats(self.record.top(values))

    def _settle(self, cell: _Cell, seen: Approach | None) -> tuple[arb, TaylorModel | None]:
        """A bound on what the cell holds besides the values offered, and a model for its halves.

        The cheapest rules come first.
        """
        tree, x = cell.part.tree, span(cell.lo, cell.hi)
        self.budget.spend_on(tree, _ENCLOSURE)
        if cell.part.kind == "rough" and not surely_defined(tree, x):
            return INF, None  # it may hide a hole, which `at_hole` must see
        model = cell.model if cell.model and _is_fine(cell.model, cell) else None
        height = self._by_model(cell, model) if model else INF
        if not self.record.beats(height):
            height = min(height, self.record.top(enclose(tree, x)))
        if not (model or self.record.beats(height)) and (model := self._new_model(cell, seen)):
            height = min(height, self._by_model(cell, model))
        return (self._by_expansion(tree, seen, height) if seen else height), model

    def _by_expansion(self, tree: Node, seen: Approach, height: arb) -> arb:
        """The bound `height`, lowered by asymptotic expansions."""
        for length in _expansion_lengths(seen):
            if not self.record.beats(height):
                height = min(height, self.record.top(seen.enclosure(tree, length, self.budget)))
        return height

    def _new_model(self, cell: _Cell, seen: Approach | None) -> TaylorModel | None:
        a, b, part, singular, _ = cell
        if part.kind == "rough" or not (a.finite and b.finite):
            return None
        lo, hi = a.ends[0], b.ends[1]
        holes = [end.ends[0] for end in (a, b) if end in singular and end.lo == end.hi]
        if not holes and seen and seen.is_wide:
            return None
        self.budget.spend_on(part.tree, _MODEL)
        if holes:
            return model_about_hole(part.tree, holes[0], hi - lo, _ORDER)
        return taylor_model(part.tree, lo, hi, _ORDER)

    def _by_model(self, cell: _Cell, model: TaylorModel) -> arb:
        """Lemma: a tree that is analytic on a closed cell is greatest at an end or where its slope is 0.
        There is no such place if the slope has one sign, and at most one if the curvature has."""
        self.budget.spend(_MODEL_USE)
        lo, hi = cell.lo.ends[0], cell.hi.ends[1]
        values, slopes, curvature = model.enclosures(lo, hi)
        height = self.record.top(values)
        if self.record.beats(height):
            return height
        if slopes.sign or (curvature.sign and _keeps_sign(model.derivative(), lo, hi)):
            return min(height, self._at_ends(cell, model))
        if curvature.sign:
            self.budget.spend(2 * _MODEL_USE)
            at_turn = self._at_turn(cell, find_turn(model, lo, hi, curvature))
            return min(height, max(self._at_ends(cell, model), at_turn))
        return height

    def _at_ends(self, cell: _Cell, model: TaylorModel) -> arb:
        return max(self._at_end(cell, model, end) for end in (cell.lo, cell.hi))

    def _at_end(self, cell: _Cell, model: TaylorModel, end: Point) -> arb:
        part = cell.part
        height = self.record.top(model.enclosures(*end.ends)[0])
        if self.record.beats(height):
            return height
        self.budget.spend_on(part.tree, _ENCLOSURE)
        values = value(part.tree, end)
        if end not in (part.lo, part.hi):  # which the part does not hold
            self.record.offer(values, end, How.SAMPLE)
        return min(height, self.record.top(values))

    def _at_turn(self, cell: _Cell, turn: Turn) -> arb:
        """A bound on the value at the cell's turn, or -inf once that has been accounted for."""
        tree, height = cell.part.tree, self.record.top(turn.tangent)
        if height < self.record.least:
            return height
        if turn.bracket and cell.lo.hi < turn.bracket[0] and turn.bracket[1] < cell.hi.lo:
            self.budget.spend_on(tree, _SAMPLE)
            self.record.offer(sample(tree, turn.guess), Point.at(turn.guess), How.SAMPLE)
            self.peaks.append(_Peak(height, tree, turn.bracket))
            return -INF
        end = cell.lo if turn.guess - cell.lo.lo < cell.hi.hi - turn.guess else cell.hi
        self.budget.spend_on(derivative(tree), _ENCLOSURE)
        if end in cell.singular or sign_at(derivative(tree), end) != 0:
            return height
        if end not in (cell.part.lo, cell.part.hi):
            self.record.offer(value(tree, end), end, How.LANDMARK)
        return -INF

    def _pin_peaks(self) -> None:
        """Placing a peak exactly is slow, so it waits until most have been beaten."""
        for height, tree, bracket in sorted(self.peaks, key=lambda peak: peak.height, reverse=True):
            if height >= self.record.least and not self.record.beats(INF):
                self.budget.spend_on(derivative(tree), _ROOT)
                with self._doubting():
                    point = Point.root(derivative(tree), *bracket)
                    self.record.offer(value(tree, point), point, How.LANDMARK)


def _sure_values(tree: Node, x: Interval) -> Interval | None:
    return enclose(tree, x) if surely_defined(tree, x) else None


def _keeps_sign(monotonic: TaylorModel, lo: Fraction, hi: Fraction) -> bool:
    return (sign_of(monotonic.at(lo)), sign_of(monotonic.at(hi))) in ((1, 1), (-1, -1))


def _is_fine(model: TaylorModel, cell: _Cell) -> bool:
    change = model.at(cell.hi.ends[1]) - model.at(cell.lo.ends[0])
    return bool(change.rad() < _FINE * abs(change.mid()))


def _expansion_lengths(seen: Approach) -> tuple[int, ...]:
    """The numbers of terms that are worth trying."""
    if seen.near < _EXPAND_FROM:
        return (3,) if seen.far == math.inf else ()
    return (3, 8) if seen.is_wide else (3,) if seen.far > seen.near * Fraction(6, 5) else ()


def _singular(part: Region, end: Point) -> Point | None:
    """The end, if it is known exactly and Taylor's theorem fails there."""
    is_known = part.kind != "rough" and end.exact is not None
    return end if is_known and not taylor_enclosures(part.tree, *end.ends, order=1) else None


def _one_period(part: Region) -> tuple[Point, Point] | None:
    """Lemma: a periodic tree takes all its values in any one period."""
    length = beyond_period(part.tree) if is_periodic(part.tree) else None
    if not length or part.hi.lo - part.lo.hi < 4 * length:
        return None
    start = max(part.lo.hi + length, min(part.hi.lo - 2 * length, Fraction(0)))
    return Point.at(start), Point.at(start + length)
