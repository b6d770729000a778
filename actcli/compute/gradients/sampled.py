"""Judge a gradient by its values at many inputs."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from actcli.compute.gradients.truth import SEVEN_DIGITS, Slopes, Truth
from actcli.compute.landmarks import landmarks
from actcli.data import Span
from actcli.formula.floats.formats import FLOAT32, FLOAT64, Format
from actcli.formula.tree import Node
from actcli.results.gradients import Finding

RELATIVE_TOLERANCE = 2 * SEVEN_DIGITS
THINNED = 16  # one input in so many, where each is costly or few will do
REACH = 10_000  # how far out a gradient is tried, unless a range says otherwise
_ROUNDINGS = 16  # that the steps of a backward may add up to
_KINK = 1e-4  # slopes that change by this share within 7 digits of x are those of a kink
_ZOOMS = 3
_TINY = 2.0**-24  # below this, where half of bfloat16's values lie, a few will do
Gradient = Callable[[np.ndarray], np.ndarray]


class Tolerance(NamedTuple):
    """By default a millionth of the slope's size, which is what constants of 7 digits can cost."""

    scale: float  # the size of the slope at ordinary inputs
    absolute: float | None = None  # if the user gave one

    @classmethod
    def of(cls, truth: Truth, span: Span, absolute: float | None) -> "Tolerance":
        """The scale is the slope's peak. Where it grows without end, as at a pole, it is its median."""
        x = ordinary_inputs(span)
        sizes = _sizes(truth, x)
        peak, median = sizes.max(), np.median(sizes[sizes > 0]) if sizes.any() else 0
        is_endless = peak > 10 * median and _keeps_growing(truth, x)
        return cls(float(median if is_endless else peak), absolute)

    @property
    def least(self) -> float:
        return RELATIVE_TOLERANCE * self.scale if self.absolute is None else self.absolute

    def at(self, slopes: np.ndarray, rounding: np.ndarray | float) -> np.ndarray | float:
        """The error allowed at each slope, given the relative error that a format may add."""
        if self.absolute is not None:
            return self.absolute
        return (RELATIVE_TOLERANCE + rounding) * np.maximum(self.scale, abs(slopes))


def _sizes(truth: Truth, x: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.nan_to_num(abs(truth(x).value), nan=0, posinf=0)


def _keeps_growing(truth: Truth, x: np.ndarray) -> bool:
    """Whether the slope is largest at an end of x, or goes on rising as we zoom in on its peak."""
    sizes = _sizes(truth, x)
    if sizes[1:-1].max() < sizes.max():
        return True
    for _ in range(5):
        before, place = sizes.max(), int(np.clip(sizes.argmax(), 1, len(x) - 2))
        x = np.linspace(x[place - 1], x[place + 1], 101)
        sizes = _sizes(truth, x)
    return bool(sizes.max() > 1.1 * before)


def ordinary_inputs(span: Span) -> np.ndarray:
    """From -2 to 2, where activations bend, or the nearest part of the span. None is a round number."""
    lo, hi = map(float, span)
    start = max(lo, min(-2, hi - 4))
    stop = min(hi, start + 4)
    return start + (stop - start) * (np.arange(500) + 1 / math.pi) / 500


def inputs(span: Span, dtype: Format, trees: Sequence[Node] = (), every: int = 1) -> np.ndarray:
    """Values of the format: fine grids, some of every binade, and those at the trees' breakpoints.

    `every` thins all but the last.
    """
    lo, hi = max(float(span[0]), -dtype.largest), min(float(span[1]), dtype.largest)
    if dtype.digits <= 11:
        ranks = np.arange(-dtype.rank(dtype.largest), dtype.rank(dtype.largest) + 1)
        x = dtype.at_ranks(ranks)
        is_kept = (abs(x) >= _TINY) | (ranks % 32 == 0)
        return x[is_kept & (ranks % every == 0) & (lo <= x) & (x <= hi)]
    sizes = 2 ** np.append(np.arange(-126, -10, 0.5), np.arange(-10, 128, 1 / 64))
    near = np.arange(-16, 16, 1 / 512)
    whole = np.linspace(max(lo, min(-REACH, hi / 2)), min(hi, max(REACH, lo * 2)), 8001)
    breakpoints = [landmarks(tree, grid)[1] for tree in trees for grid in (near, whole)]
    x = dtype.round(np.concatenate([*(grid[::every] for grid in (sizes, -sizes, near, whole)), *breakpoints]))
    return np.unique(x[(lo <= x) & (x <= hi)])


class Trial(NamedTuple):
    """A gradient that is computed in one format, and how to judge it."""

    gradient: Gradient
    truth: Truth
    tolerance: Tolerance
    dtype: Format = FLOAT64
    growth: int = 1  # the rounding errors may grow as this power of x

    def judge(self, x: np.ndarray) -> Finding:
        """At these inputs, which must be sorted, and then ever closer to the worst of them."""
        with np.errstate(all="ignore"):
            found, place = self._worst(x)
            closer, nonfinite = x, found.nonfinite
            for _ in range(_ZOOMS if found.verdict == "wrong" else 0):
                around = np.linspace(closer[max(place - 1, 0)], closer[min(place + 1, len(closer) - 1)], 257)
                closer = np.union1d(self.dtype.round(around), [found.at])
                better, place = self._worst(closer)
                if better.verdict == "wrong":
                    found = better._replace(may_be_deliberate=found.may_be_deliberate, nonfinite=nonfinite)
        return found._replace(curves=lambda x: (self.gradient(self.dtype.round(x)), self.truth(x).value))

    def _worst(self, x: np.ndarray) -> tuple[Finding, int]:
        given, slopes = self.gradient(x), self.truth(x)
        is_judged = np.isfinite(self.dtype.round(np.maximum(abs(slopes.least), abs(slopes.most))))
        is_judged |= np.isfinite(slopes.value) & np.isnan(given) & np.isfinite(slopes.least)
        if not is_judged.any():
            return Finding("unknown", "samples", reason="The function has no slope at any input tried."), 0
        nonfinite = is_judged & ~np.isfinite(given)
        true = self.nearest_slope(given, slopes)
        is_wrong = (self._is_too_far(x, given, slopes) & is_judged) | nonfinite
        errors = np.where(is_judged, abs(given - true), -1)
        errors[nonfinite] = math.inf
        candidates = np.where(is_wrong, errors, -1) if is_wrong.any() else errors
        worst = np.flatnonzero(candidates == candidates.max())
        place = int(worst[abs(x[worst]).argmin()])
        found = Finding(
            "wrong" if is_wrong.any() else "correct",
            "samples",
            float(errors[place]),
            float(x[place]),
            float(given[place]) + 0.0,  # and not -0
            float(true[place]),
            int(nonfinite.sum()),
            may_be_deliberate=bool(is_wrong.any() and not nonfinite.any() and _is_flat(true[is_wrong])),
        )
        return found, place

    def nearest_slope(self, given: np.ndarray, slopes: Slopes) -> np.ndarray:
        """The true slope, or at a kink the value between its one-sided slopes that is nearest the given."""
        is_kink = slopes.most - slopes.least > _KINK * np.maximum(self.tolerance.scale, abs(slopes.value))
        return np.where(is_kink & np.isfinite(given), np.clip(given, slopes.least, slopes.most), slopes.value)

    def _is_too_far(self, x: np.ndarray, given: np.ndarray, slopes: Slopes) -> np.ndarray:
        rounding = _ROUNDINGS * 2.0**-self.dtype.digits * (1 + abs(x)) ** self.growth
        allowed = self.tolerance.at(slopes.value, rounding)
        if self.tolerance.absolute is None:  # subnormal results have fewer digits
            allowed = allowed + _ROUNDINGS * 2.0**self.dtype.least_exponent
        is_wrong = _outside(given, slopes) > allowed
        if self.dtype.digits < FLOAT32.digits:  # such a format moves a breakpoint by more than 7 digits do
            shift = 4 * self.dtype.ulp(x[is_wrong])
            around = [self.truth(x[is_wrong] + side * shift).value for side in (-1, 0, 1)]
            wider = Slopes(around[1], np.min(around, 0), np.max(around, 0))
            limits = np.broadcast_to(allowed, x.shape)[is_wrong]
            is_wrong[is_wrong] = _outside(given[is_wrong], wider) > limits
        return is_wrong


def _outside(given: np.ndarray, slopes: Slopes) -> np.ndarray:
    return np.maximum(np.maximum(slopes.least - given, given - slopes.most), 0)


def _is_flat(slopes: np.ndarray) -> bool:
    """At nearly all of the inputs."""
    return bool(np.mean(abs(slopes) < 1e-9) > 0.95)


def in_two_formats(
    narrow: Trial, wide: Gradient | None, span: Span, trees: Sequence[Node], every: int
) -> Finding:
    """Judge a gradient in its format, and if it can be computed in float64, in that too.

    float64 shows a small mistake that the format's rounding would hide. The format need then show only
    what is its own, such as an overflow.
    """
    x = inputs(span, narrow.dtype, trees, every)
    if not len(x):
        return Finding("unknown", "samples", reason=f"The range holds no value of {narrow.dtype.name}.")
    if wide is None:
        return narrow.judge(x)
    precise = narrow._replace(gradient=wide, dtype=FLOAT64 if _has_float64_digits(wide, span) else FLOAT32)
    if narrow.dtype is FLOAT64:
        return precise.judge(x)
    found = narrow._replace(growth=2).judge(x)
    if found.nonfinite:
        return found
    in_float64 = precise.judge(x if narrow.dtype is FLOAT32 else inputs(span, FLOAT32, trees, every))
    if in_float64.verdict == "wrong":
        return in_float64
    if found.verdict == "wrong":
        return found._replace(
            reason=f"It is right in float64, so its steps lose too much in {narrow.dtype.name}."
        )
    return found


def _has_float64_digits(gradient: Gradient, span: Span) -> bool:
    """Not if the code has a step such as `x.float()`, whose rounding shows in the second differences."""
    x = ordinary_inputs(span)[::10]
    step = np.maximum(abs(x), 1) * 3.3e-7
    left, middle, right = gradient(np.concatenate([x - step, x, x + step])).reshape(3, -1)
    with np.errstate(all="ignore"):
        is_rough = abs(left - 2 * middle + right) > 1e-9 * np.nan_to_num(abs(middle)).max()
    return bool(is_rough.mean() < 0.1)
