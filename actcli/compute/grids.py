"""Inputs that are computed as they are needed."""

import math
from fractions import Fraction

import numpy as np

from actcli.data import End, Rows, Span, Trace, row_blocks
from actcli.errors import Error
from actcli.formula.floats.formats import Format
from actcli.parallel import in_order
from actcli.wording import option

DEFAULT_SPAN, DEFAULT_POINTS = (Fraction(-5), Fraction(5)), 101


def finite_span(span: Span | None) -> tuple[Fraction, Fraction]:
    if span and math.inf in map(abs, span):
        raise Error(
            "the range must be finite here.", "Give two numbers, or evaluate at -inf and inf for the limits."
        )
    return (Fraction(span[0]), Fraction(span[1])) if span else DEFAULT_SPAN


class Grid:
    """Evenly spaced points, each the float nearest to its exact value."""

    def __init__(self, span: Span | None, points: int) -> None:
        lo, hi = finite_span(span)
        step = (hi - lo) / (points - 1)
        self.shape = (points,)
        self.scale = math.lcm(lo.denominator, step.denominator)
        self.start, self.step = int(lo * self.scale), int(step * self.scale)

    def __getitem__(self, rows: slice) -> np.ndarray:
        places = range(*rows.indices(self.shape[0]))
        only_division_rounds = max(self.scale, abs(self.start) + self.step * self.shape[0]) < 2**53
        if only_division_rounds:
            steps = np.arange(places.start, places.stop, dtype=np.float64)
            return (self.start + self.step * steps) / self.scale
        return np.array([(self.start + self.step * place) / self.scale for place in places])


class AllValues:
    """Every finite value of a format within a span, ascending, with zero once."""

    def __init__(self, rounding: Format, span: Span | None) -> None:
        if rounding.digits > 24:
            raise Error(
                f"{rounding.name} has too many values to try them all.",
                f"Use {option('dtype', 'float32')} or narrower.",
            )
        lo, hi = span or (-math.inf, math.inf)
        self.rounding = rounding
        self.first = self._least_rank_from(lo)
        self.shape = (-self._least_rank_from(-hi) - self.first + 1,)
        if self.shape[0] < 1 or lo > rounding.largest or hi < -rounding.largest:
            raise Error(f"{rounding.name} has no value in that range.", "Widen it.")

    def _least_rank_from(self, end: End) -> int:
        """The rank of the first value that is not below this one."""
        inside = float(min(max(end, -self.rounding.largest), self.rounding.largest))
        nearest = float(self.rounding.round(np.array(inside)))
        return self.rounding.rank(nearest) + (nearest < inside)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.stored(rows).astype(np.float64)

    def stored(self, rows: slice) -> np.ndarray:
        """The same values as float32."""
        start, stop, _ = rows.indices(self.shape[0])
        return self.rounding.block(self.first + start, self.first + stop)

    def at(self, places: np.ndarray) -> np.ndarray:
        return self.rounding.at_ranks(self.first + places)


def extent(*sources: Rows, positive: bool = False) -> tuple[float, float] | None:
    """The least and the greatest finite value, if there is one. With `positive`, among those above 0."""
    floor = 0 if positive else -math.inf

    def ends(task: tuple[Rows, slice]) -> tuple[float, float]:
        values = task[0][task[1]]
        lo, hi = float(values.min()), float(values.max())
        if floor < lo and hi < math.inf:
            return lo, hi
        values = values[np.isfinite(values) & (values > floor)]
        return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))

    tasks = [(rows, block) for rows in sources for block in row_blocks(rows)]
    lo, hi = math.inf, -math.inf
    for least, greatest in in_order(ends, tasks, len(tasks) > len(sources)):
        lo, hi = min(lo, least), max(hi, greatest)
    return (lo, hi) if lo <= hi else None


def grid_trace(span: Span | None, points: int | None) -> Trace:
    return Trace("trace 1", Grid(span, points or DEFAULT_POINTS))
