"""The worst errors among some inputs, which merge into the worst among more."""

import math
from typing import NamedTuple

import numpy as np

from actcli.formula.floats.formats import Format

TIE = 1e-13  # errors within this share of each other count as equal: a peak is right to 12 digits


class Errors(NamedTuple):
    """Vectors of inputs, outputs, errors and true values.

    An error is NaN where there is nothing to compare, and inf where only one side is finite.
    """

    x: np.ndarray
    y: np.ndarray
    error: np.ndarray
    true: np.ndarray
    # Two columns, the relative error and that in ULPs, where underflow hides them. NaN elsewhere.
    underflowed: np.ndarray | None = None

    def sizes(self, dtype: Format | None) -> list[np.ndarray]:
        """Absolute, relative and, given a format, in ULPs. Each is -1 where the error is not finite."""
        size, scale = abs(self.error), np.where(np.isfinite(self.true), abs(self.true), 1)
        with np.errstate(all="ignore"):
            relative = np.where(size > 0, np.where(self.y == 0, 1, size / scale), 0)
            ulps = size / dtype.ulp(scale) if dtype else -1
        if self.underflowed is not None:
            hidden_relative, hidden_ulps = self.underflowed.T
            relative = np.where(np.isnan(hidden_relative), relative, hidden_relative)
            ulps = np.where(np.isnan(hidden_ulps), ulps, hidden_ulps)
        return [np.where(np.isfinite(size), measure, -1) for measure in (size, relative, ulps)]

    def picked(self, places: np.ndarray | slice) -> "Errors":
        underflowed = None if self.underflowed is None else self.underflowed[places]
        return Errors(self.x[places], self.y[places], self.error[places], self.true[places], underflowed)


class Peak(NamedTuple):
    """The largest error by one measure, with the input and the output that have it."""

    size: float = -math.inf
    x: float = math.nan
    y: float = math.nan


class Mismatches(NamedTuple):
    """The inputs at which only one side is NaN or infinite."""

    number: float = 0  # a count, which a proof may find to be infinite
    first: float = math.nan  # the nearest to 0

    @staticmethod
    def of(x: np.ndarray) -> "Mismatches":
        return Mismatches(len(x), float(x[_nearest_to_zero(x)])) if len(x) else Mismatches()

    def merged(self, other: "Mismatches") -> "Mismatches":
        return Mismatches(self.number + other.number, max(self.first, other.first, key=_preference))


class Worst(NamedTuple):
    """The peak by each measure, among the inputs that are no mismatch; and the mismatches."""

    absolute: Peak = Peak()
    relative: Peak = Peak()
    ulps: Peak = Peak()
    mismatches: Mismatches = Mismatches()

    @staticmethod
    def of(found: Errors, dtype: Format | None) -> "Worst":
        def peak(sizes: np.ndarray) -> Peak:
            places = np.flatnonzero(sizes == sizes.max(initial=0))
            if not len(places):
                return Peak()
            place = places[_nearest_to_zero(found.x[places])]
            return Peak(float(sizes[place]), float(found.x[place]), float(found.y[place]))

        absolute, relative, ulps = map(peak, found.sizes(dtype))
        return Worst(absolute, relative, ulps, Mismatches.of(found.x[np.isinf(found.error)]))

    @property
    def peaks(self) -> tuple[Peak, Peak, Peak]:
        return self.absolute, self.relative, self.ulps

    def merged(self, other: "Worst") -> "Worst":
        absolute, relative, ulps = (
            max(pair, key=lambda peak: (peak.size, *_preference(peak.x)))
            for pair in zip(self.peaks, other.peaks)
        )
        return Worst(absolute, relative, ulps, self.mismatches.merged(other.mismatches))

    def harmless(self, size: np.ndarray, dtype: Format | None) -> np.ndarray:
        """The largest error that raises no peak, where the reference is at least this large."""
        with np.errstate(all="ignore"):
            limit = np.fmin(self.absolute.size, self.relative.size * size)
            return np.minimum(limit, self.ulps.size * dtype.ulp(size)) if dtype else limit

    def against_zeros(self, dtype: Format) -> "Worst":
        """The same, with the peaks that no output of 0 can raise put out of reach.

        Lemma: 0 is off by at most all of the reference, and by under 2**digits ULPs.
        """
        relative, ulps = (
            Peak(math.inf) if peak.size >= most * (1 - TIE) else peak
            for peak, most in ((self.relative, 1), (self.ulps, 2**dtype.digits))
        )
        return self._replace(relative=relative, ulps=ulps)


def _preference(x: float) -> tuple[float, float]:
    """Among equals, the input nearest to 0 is named, and then the positive one."""
    return (-math.inf, -math.inf) if math.isnan(x) else (-abs(x), x)


def _nearest_to_zero(x: np.ndarray) -> int:
    distances = np.fmin(abs(x), np.inf)
    nearest = np.flatnonzero(distances == distances.min())
    return int(nearest[x[nearest].argmax()])
