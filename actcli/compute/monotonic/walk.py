"""Follow sorted samples from left to right, a block at a time, and say which way they go."""

from decimal import Decimal
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from actcli.results.checks import (
    DIRECTIONS,
    Basis,
    Check,
    Piece,
    SameOutput,
    Steps,
    Witness,
    monotonic_verdict,
)

MOST_PIECES = 65_536  # are listed; the counts and the verdict still cover every sample
_MOST_TURNS = 2_000  # are tried for a witness whose three points lie close together
NEAR_TURN = 100_000  # samples on either side, among which two with one output are sought
_NO_DIRECTION = 2  # before the first step
Sample = tuple[float, float]


class _Setback(NamedTuple):
    """The largest fall so far from the running maximum, with y multiplied by `sign`."""

    sign: int
    peak: Sample = (0.0, -np.inf)
    size: float = 0.0
    ends: tuple[Sample, ...] = ()

    def after(self, x: np.ndarray, y: np.ndarray, falls: np.ndarray | None = None) -> "_Setback":
        """With one more block. `falls` marks the steps that go down, to save work where they are few."""
        bottom, top = sorted(self.sign * float(end) for end in (y.min(), y.max()))
        peak = self.peak if top < self.peak[1] else (float(x[_last(y == self.sign * top)]), top)
        if peak[1] - bottom <= self.size:
            return self._replace(peak=peak)
        if top < self.peak[1]:
            start, low = peak, (float(x[(y == self.sign * bottom).argmax()]), bottom)
        else:
            start, low = self._deepest_fall(x, y, falls)
        if start[1] - low[1] <= self.size:
            return self._replace(peak=peak)
        ends = tuple((place, self.sign * height) for place, height in (start, low))
        return _Setback(self.sign, peak, start[1] - low[1], ends)

    def _deepest_fall(self, x: np.ndarray, y: np.ndarray, falls: np.ndarray | None) -> tuple[Sample, Sample]:
        if falls is not None:
            # Only the ends of falls matter, and the first sample, which may end one from the last block.
            matters = np.append(falls, False)
            matters[1:] |= falls
            matters[0] = True
            x, y = x[matters], y[matters]
        y = self.sign * y.astype(np.float64)
        highest = np.maximum(np.maximum.accumulate(y), self.peak[1])
        low = int((highest - y).argmax())
        place = _last(y[: low + 1] == highest[low])
        return self.peak if place < 0 else (float(x[place]), float(y[place])), (float(x[low]), float(y[low]))


class Walk:
    """Counts the steps that rise, fall and tie, and keeps the runs of each and the largest setbacks."""

    def __init__(self) -> None:
        self.rises = self.falls = self.ties = 0
        self.last: Sample | None = None
        self.runs: list[np.ndarray] = []  # rows of x, y and direction, for where each run begins
        self.run_count, self.direction, self.first_x = 0, _NO_DIRECTION, 0.0
        self.setbacks = [_Setback(1), _Setback(-1)]  # the largest fall, and the largest rise

    def add(self, x: np.ndarray, y: np.ndarray) -> None:
        """x must rise strictly, also from the last block, and y be finite."""
        if not len(x):
            return
        if self.last:
            self._step(self.last, int(float(y[0]) > self.last[1]) - int(float(y[0]) < self.last[1]))
        else:
            self.first_x = float(x[0])
        self.last = float(x[-1]), float(y[-1])
        rises, falls = y[1:] > y[:-1], y[1:] < y[:-1]
        up, down = int(np.count_nonzero(rises)), int(np.count_nonzero(falls))
        level = len(rises) - up - down
        self.rises += up
        self.falls += down
        self.ties += level
        if len(rises) and self.run_count <= MOST_PIECES:
            count = 1 if len(rises) in (up, down, level) else len(rises)  # one run shows in its first step
            steps = rises[:count].view(np.int8) - falls[:count].view(np.int8)
            starts = np.flatnonzero(np.diff(steps, prepend=np.int8(self.direction)))
            self._begin_runs(np.column_stack([x[starts], y[starts], steps[starts]]))
        with np.errstate(over="ignore"):
            self._follow_setbacks(x, y, rises if up else None, falls if down else None)

    def _follow_setbacks(
        self, x: np.ndarray, y: np.ndarray, rises: np.ndarray | None, falls: np.ndarray | None
    ) -> None:
        """A mask is None if no step of the block goes that way."""
        fall, rise = self.setbacks
        if rises is not None and falls is not None:
            self.setbacks = [fall.after(x, y, falls), rise.after(x, y, rises)]
            return
        # A block that goes one way matters only where it starts and stops moving, and at its ends.
        moves = falls if rises is None else rises
        corners = [0, -1] if moves is None else [0, int(moves.argmax()), _last(moves) + 1, -1]
        self.setbacks = [fall.after(x[corners], y[corners]), rise.after(x[corners], y[corners])]

    def add_level(self, first: float, last: float, y: float, count: int) -> None:
        """`count` samples from `first` to `last`, at least two, all with one output."""
        self.add(np.array([first, last]), np.full(2, y))
        self.ties += count - 2

    def _step(self, start: Sample, direction: int) -> None:
        self.rises, self.falls = self.rises + (direction > 0), self.falls + (direction < 0)
        self.ties += not direction
        if direction != self.direction and self.run_count <= MOST_PIECES:
            self._begin_runs(np.array([[*start, direction]]))

    def _begin_runs(self, rows: np.ndarray) -> None:
        if len(rows):
            self.runs.append(rows)
            self.run_count, self.direction = self.run_count + len(rows), int(rows[-1, 2])

    def check(self, label: str, basis: Basis, tolerance: float) -> Check:
        """The verdict on the samples so far. Setbacks no larger than the tolerance are forgiven."""
        assert self.last
        rises, falls, ties = self.rises, self.falls, self.ties
        # With a last row for where the last run ends.
        x, y, ways = np.concatenate([*self.runs, [[*self.last, 0]]])[: MOST_PIECES + 1].T + 0.0
        ways, places = ways[:-1].astype(int), x.tolist()
        check = Check(
            label,
            [self.first_x + 0.0, self.last[0] + 0.0],
            "non-monotonic",
            basis,
            x[1:-1][ways[:-1] * ways[1:] < 0].tolist(),
            self.run_count <= MOST_PIECES,
            list(map(Piece._make, zip(places, places[1:], map(DIRECTIONS.__getitem__, ways.tolist())))),
            steps=Steps(falls + ties + rises + 1, rises, falls, ties),
        )
        fall, rise = self.setbacks[0].size, self.setbacks[1].size
        if min(fall, rise) > tolerance:
            run_ends = list(zip(places[: _MOST_TURNS + 1], y[: _MOST_TURNS + 1].tolist()))
            return check._replace(witness=self._witness(run_ends, ways, tolerance))
        direction = int(rise > fall) - int(rise < fall)
        if rises and falls:
            reason = f"It goes back by at most {min(fall, rise):.6g}, within the tolerance."
            return check._replace(verdict=monotonic_verdict(direction, False), reason=reason)
        return check._replace(verdict=monotonic_verdict(direction, not ties))

    def _witness(self, run_ends: list[Sample], ways: np.ndarray, tolerance: float) -> Witness:
        """Three samples round one turn, unless the largest setbacks make a peak or dip twice as deep."""
        moves = [ends for ends, way in zip(pairwise(run_ends), ways) if way]
        local_depth, local = _deepest([(a[0], a[1], b[1]) for a, b in pairwise(moves)])
        setback_ends = sorted({*self.setbacks[0].ends, *self.setbacks[1].ends})
        overall_depth, overall = _deepest(list(combinations(setback_ends, 3)))
        xs, ys = zip(*(local if local_depth > max(tolerance, overall_depth / 2) else overall))
        return Witness(_decimals(xs), _decimals(ys))


def _decimals(values: tuple[float, ...]) -> tuple[Decimal, ...]:
    return tuple(Decimal(repr(value + 0.0)) for value in values)


def _last(mask: np.ndarray) -> int:
    """The place of its last true value, or -1. numpy would copy a reversed array to search it."""
    return len(mask) - 1 if mask[-1] else mask.tobytes().rfind(1)


def _deepest(triples: list[tuple[Sample, Sample, Sample]]) -> tuple[float, tuple[Sample, ...]]:
    """The triple whose middle sample stands out furthest from both of the others, with that depth."""

    def depth(triple: tuple[Sample, ...]) -> float:
        a, b, c = (float(y) for _, y in triple)
        return max(b - max(a, c), min(a, c) - b)

    return max(((depth(triple), triple) for triple in triples), key=lambda pair: pair[0], default=(0.0, ()))


def with_counts(check: Check, **counts: int) -> Check:
    """The check with these fields of its `steps` replaced."""
    return check._replace(steps=check.steps and check.steps._replace(**counts))


def with_same_output(check: Check, x: np.ndarray, y: np.ndarray) -> Check:
    """Add two of these samples with exactly one output, on either side of the witness's turn, if any."""
    if not check.witness:
        return check
    turn = int(np.searchsorted(x, float(check.witness.x[1])))
    left, right = y[max(turn - NEAR_TURN, 0) : turn], y[turn + 1 : turn + 1 + NEAR_TURN]
    levels = np.intersect1d(left, right)
    levels = levels[levels != y[turn]]
    if not len(levels):
        return check
    with np.errstate(over="ignore"):
        level = levels[abs(levels.astype(np.float64) - y[turn]).argmax()]
    places = turn - len(left) + _last(left == level), turn + 1 + (right == level).argmax()
    return check._replace(
        same_output=SameOutput((float(x[places[0]]), float(x[places[1]])), float(level) + 0.0)
    )


class FiniteWalk:
    """A walk over the finite outputs. The first that is not finite makes the function undefined."""

    def __init__(self) -> None:
        self.walk, self.reason = Walk(), ""

    def add(self, x: np.ndarray, y: np.ndarray) -> None:
        finite = np.isfinite(y)
        if not finite.all():
            place = finite.argmin()
            self.reason = self.reason or f"At x = {x[place]:.12g} the output is {y[place]}."
            x, y = x[finite], y[finite]
        self.walk.add(x, y)

    def check(self, label: str, basis: Basis, tolerance: float, interval: list[float]) -> Check:
        walk = self.walk
        count = walk.rises + walk.falls + walk.ties + bool(walk.last)
        steps = Steps(count, walk.rises, walk.falls, walk.ties)
        if self.reason:
            return Check(label, interval, "undefined", basis, steps=steps, reason=self.reason)
        if count < 2:
            reason = "There is only one input, and a rise or a fall takes two."
            return Check(label, interval, "unknown", basis, steps=steps, reason=reason)
        return walk.check(label, basis, tolerance)._replace(interval=interval)
