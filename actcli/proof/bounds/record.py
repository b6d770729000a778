"""The state of a search for a supremum: the greatest value reached, and a bound on what is left open."""

import math

from flint import arb

from actcli.formula.rigorous.intervals import INF, MINUS_INF, WHOLE_LINE, Interval
from actcli.proof.bounds.values import How, Reached, Supremum
from actcli.proof.points import Point

_TOLERANCE = 2.0**-44  # by this share, 6e-14, the supremum may exceed a proved value
_BEYOND_FLOATS = arb(2) ** 1024  # from here on the answer is inf, whatever else is found
_BELOW_FLOATS = arb(2) ** -1075  # and up to here it is 0


class Record:
    """It holds heights. A height is a value, or with `of_size` its absolute value."""

    def __init__(self, of_size: bool) -> None:
        self.of_size = of_size
        self.best: Reached | None = None
        self.ceiling = MINUS_INF  # over all that was neither dropped nor cut further

    @property
    def least(self) -> arb:
        """The supremum is at least this."""
        return self.best.values.lo if self.best else MINUS_INF

    @property
    def is_all_zero(self) -> bool:
        """Of a proved size. Its float would also be 0 if it were only very small."""
        return self.best is None or self.best.values.hi.is_zero()

    def heights(self, values: Interval) -> Interval:
        if not self.of_size:
            return values
        return Interval(INF, INF) if values.hi == MINUS_INF or values.lo == INF else values.magnitude()

    def top(self, values: Interval | None) -> arb:
        """The greatest height among some values. None stands for any at all."""
        return self.heights(values or WHOLE_LINE).hi

    def beats(self, height: arb) -> bool:
        """Whether nothing up to this height can change the answer."""
        least = self.least
        is_same_float = least > _BEYOND_FLOATS or (least > 0 and height < _BELOW_FLOATS)
        return bool(height <= least or is_same_float or height <= least + abs(least) * _TOLERANCE)

    def leave_open(self, height: arb) -> None:
        """Something of at most this height will not be looked at again."""
        self.ceiling = max(self.ceiling, height)

    def offer(self, values: Interval | None, at: Point, how: How) -> None:
        """A value that is reached. Only a sample needs no bound of its own, as its neighbourhood gets one."""
        if how != How.SAMPLE:
            self.leave_open(self.top(values))
        if values is None:
            return
        new = Reached(self.heights(values), at, how)
        if new.values.lo != MINUS_INF and (self.best is None or _is_better(new, self.best)):
            self.best = new

    def supremum(self) -> Supremum:
        proved = self.beats(self.ceiling)
        if not self.best:
            return Supremum(value=-math.inf, where=None, attained=False, proved=proved)
        values, at, how = self.best
        return Supremum(value=float(values.lo) + 0.0, where=at, attained=how != How.LIMIT, proved=proved)


def _is_better(new: Reached, old: Reached) -> bool:
    return _rank(new) > _rank(old) if _are_alike(new.values, old.values) else new.values.lo > old.values.lo


def _rank(reached: Reached) -> tuple[How, float, float]:
    """Among equals, the nearest to 0, and then the one on the right."""
    x = float(reached.at)
    return reached.how, -float(f"{abs(x):.12g}"), x


def _are_alike(a: Interval, b: Interval) -> bool:
    return a.lo == b.lo or (a.lo <= b.hi and b.lo <= a.hi and abs(a.lo - b.lo) * 2**58 <= abs(a.lo))
