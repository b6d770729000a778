"""The root mean square of an error over an interval, to 3 digits.

The error may be smooth, or jump, or have a spike, or be rounding noise, so no rule of quadrature suits it.
Stratified random sampling does: it has no bias, and no period of the error can line up with its points.

1. The interval is cut into strata: even ones, and ever narrower ones round each place where a spike may be.
2. A pilot round tells how much each stratum adds. Half of the samples then go by that, and half by width.
3. Rounds are repeated until the standard error is small enough, or the work is spent.

The random numbers are seeded, so the result is always the same.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from actcli.parallel import in_order

_STANDARD_ERROR = 3e-4  # of the mean square, which is twice that of its root
_EVEN_STRATA = 128
_NARROWING = 8.0  # from one stratum to the next, towards a spike
_PILOT_CELLS = 4  # in each stratum. A cell gets two samples, whose difference shows the variance
_CELLS = 1 << 15  # in one round
_WORK = 1 << 23  # in all, where a sample that float64 settles counts as 1
_COSTLY = 500  # work for one sample, above which the pilot is made smaller
_MARGIN = 8  # floats. An edge may be a hole or a jump, whose one value adds nothing to an integral


class Sampled(NamedTuple):
    """The errors at some inputs, and what they cost."""

    error: np.ndarray  # NaN where there is nothing to compare
    work: int


# From inputs, and the doubt that may be left in each one's error, to the errors.
Sampler = Callable[[np.ndarray, np.ndarray], Sampled]


class Unsettled(Exception):
    """A sampler met a value that no precision settles, so the RMS cannot be known."""


class Rms(NamedTuple):
    value: float
    worst_x: float  # the sample with the largest error, for an audit of the maximum


class _Round(NamedTuple):
    rms: float
    standard_error: float  # of the mean square, as a share of it
    shares: np.ndarray  # of the mean square, for each stratum
    work: int
    worst: tuple[float, float]  # the largest size of an error, and its input


def weighted_rms(error: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Leaves out NaN. No square overflows or underflows on the way."""
    counts = ~np.isnan(error) if weights is None else ~np.isnan(error) & (weights > 0)
    size = abs(error[counts])
    top = float(size.max()) if size.size else math.nan
    if not 0 < top < math.inf:
        return top
    with np.errstate(under="ignore"):
        mean = np.average((size / top) ** 2, weights=None if weights is None else weights[counts])
    return top * math.sqrt(mean)


def sampled_rms(
    sampler: Sampler, lo: float, hi: float, spikes: Sequence[float], has_pole: bool, threaded: bool
) -> Rms:
    """The RMS over [lo, hi], leaving out the parts where there is nothing to compare.

    Args:
        sampler: computes the errors.
        lo: the left end, which is finite.
        hi: the right end, which is finite too.
        spikes: the places round which the error may change too quickly for even samples.
        has_pole: whether the error is unbounded, so that its square may have no finite integral.
        threaded: whether `sampler` may be called from other threads.
    """
    if lo == hi:
        return Rms(weighted_rms(sampler(np.array([lo]), np.zeros(1)).error), lo)
    centres = np.unique([x for x in (*spikes, lo, 0.0, hi) if lo <= x <= hi])
    edges = _strata(lo, hi, centres)
    plan, last, worst = _planned(sampler, edges)
    if has_pole and _diverges(last.shares, edges, centres):
        return Rms(math.inf, worst[1])
    count = min(math.ceil((last.standard_error / _STANDARD_ERROR) ** 2), _WORK // last.work)
    rounds = [last, *in_order(lambda seed: plan.run(sampler, seed, last.rms), range(3, count + 2), threaded)]
    value = weighted_rms(np.array([done.rms for done in rounds]))
    return Rms(value, max(worst, *(done.worst for done in rounds))[1])


def _planned(sampler: Sampler, edges: np.ndarray) -> tuple["_Plan", _Round, tuple[float, float]]:
    """A plan that suits this error, its first round, and the worst sample so far."""
    rough_rms, cost = _first_look(sampler, edges[0], edges[-1])
    plan = _Plan(edges, np.full(len(edges) - 1, 1 if cost > _COSTLY else _PILOT_CELLS))
    last = plan.run(sampler, 0, rough_rms)
    worst = last.worst
    for seed in (1, 2):  # each plan is made from the round before, so it closes in on a spike
        if not math.isfinite(last.rms):
            break
        plan = _Plan(edges, _allocation(edges, last, last.work / len(plan.left)))
        last = plan.run(sampler, seed, last.rms)
        worst = max(worst, last.worst)
        if last.standard_error < _STANDARD_ERROR / 10:
            break
    return plan, last, worst


def _allocation(edges: np.ndarray, last: _Round, cost: float) -> np.ndarray:
    """How many cells each stratum gets, if a sample takes this much work."""
    widths = np.diff(edges) / np.diff(edges).max()
    shares = np.convolve(last.shares, [0.25, 0.5, 0.25])[1:-1]  # a neighbour's few samples may have missed
    cells = (widths / widths.sum() + shares) / 2 * min(_CELLS, _WORK / cost / 4)
    return np.ceil(cells).astype(int).clip(1)


def _first_look(sampler: Sampler, lo: float, hi: float) -> tuple[float, float]:
    """From a few samples: a rough RMS, which tells what errors need no digits, and the work for each."""
    shares = np.random.default_rng(0).random(32)
    error, work = sampler(lo * (1 - shares) + hi * shares, np.zeros(len(shares)))
    rms = weighted_rms(error)
    return rms if math.isfinite(rms) else 0.0, work / len(shares)


def _strata(lo: float, hi: float, centres: np.ndarray) -> np.ndarray:
    """The edges. The narrowest strata still hold some hundreds of floats."""
    shares = np.linspace(0, 1, _EVEN_STRATA + 1)
    edges = [lo * (1 - shares) + hi * shares, centres]
    widest = hi / _EVEN_STRATA - lo / _EVEN_STRATA
    with np.errstate(all="ignore"):
        distances = widest * _NARROWING ** -np.arange(340.0)
        for centre in centres:
            near = distances[distances > max(abs(centre) * 1e-13, min(widest, 1) * 1e-30)]
            edges += centre - near, centre + near
    return np.unique(np.concatenate(edges).clip(lo, hi))


def _diverges(shares: np.ndarray, edges: np.ndarray, centres: np.ndarray) -> bool:
    """Beside a pole whose square has a finite integral, the narrowest strata add next to nothing."""
    right = edges.searchsorted(centres)
    beside = np.concatenate([right - 1, right]).clip(0, len(shares) - 1)
    return bool(shares[beside].max() > 1e-3)


class _Plan:
    """Each stratum cut into so many equal cells, with every cell listed twice."""

    def __init__(self, edges: np.ndarray, counts: np.ndarray) -> None:
        self.stratum = np.repeat(np.arange(len(counts)), 2 * counts)
        cell = np.arange(len(self.stratum)) // 2 - (counts.cumsum() - counts)[self.stratum]
        starts, widths = edges[:-1], np.diff(edges)
        with np.errstate(under="ignore"):
            margin = _MARGIN * np.spacing(np.maximum(abs(starts), abs(edges[1:])) / 2) * 2
            is_wide = widths > 2 * margin
            if not is_wide.any():  # the whole interval is a few floats
                margin, is_wide = 0 * margin, ~is_wide
            self.least, self.greatest = (starts + margin)[self.stratum], (edges[1:] - margin)[self.stratum]
            self.left = starts[self.stratum] + cell / counts[self.stratum] * widths[self.stratum]
            self.width = (widths / counts)[self.stratum]
            self.weights = (is_wide * widths / widths.max() / counts)[self.stratum]
        # The doubt in a narrow cell's error counts for less, by the root of its weight.
        self.tolerance = 1e-4 * np.sqrt(self.weights.mean() / np.maximum(self.weights, 1e-300))

    def run(self, sampler: Sampler, seed: int, rough_rms: float) -> _Round:
        """One round: two random samples in every cell."""
        x = self.left + self.width * np.random.default_rng(seed).random(len(self.left))
        x.clip(self.least, self.greatest, out=x)
        with np.errstate(all="ignore"):
            error, work = sampler(x, self.tolerance * rough_rms)
            error[self.weights == 0] = np.nan
            size = np.fmax(abs(error), 0)  # NaN becomes 0
            place = size.argmax()
            top = float(size[place])
            terms = self.weights * (size / top) ** 2
            total = float(terms.sum())
        covered = float(self.weights.sum(where=~np.isnan(error)))
        worst = top, float(x[place])
        if not total > 0:  # the errors are all 0, or one is infinite
            return _Round(top if covered else math.nan, 0.0, np.zeros(self.stratum[-1] + 1), work, worst)
        standard_error = math.sqrt(np.sum(((terms[::2] - terms[1::2]) / total) ** 2))
        shares = np.bincount(self.stratum, terms) / total
        return _Round(top * math.sqrt(total / covered), standard_error, shares, work, worst)
