"""Statistics of each unit, gathered block by block without loss of digits. Turn numpy's warnings off.

A box is an array of three axes with the units on the middle one, so that any layout is a box after a reshape.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SAMPLES = (0, 2)  # the axes of a box that are not its units
_LONG_RUN = 1024


def count(mask: np.ndarray) -> np.ndarray:
    """How many entries of a box are true, for each unit."""
    total, units = np.count_nonzero(mask), mask.shape[1]
    if units == 1 or total in (0, mask.size):  # which is far quicker to find
        return np.full(units, total // units)
    narrowest = np.min_scalar_type(mask.size // units)
    return _by_unit(np.add, mask.view(np.uint8), narrowest).astype(int)


def _by_unit(combine: np.ufunc, box: np.ndarray, dtype: np.dtype | None = None) -> np.ndarray:
    """Reduce a box to an entry per unit. numpy is slow along short runs, so the rows are combined first."""
    if len(box) > 1 and 1 < box.shape[2] < _LONG_RUN:
        box = combine.reduce(box, 0, dtype, keepdims=True)
    return combine.reduce(box, SAMPLES, dtype)


class Moments(NamedTuple):
    """Of each unit. The mean is centre + shift, which holds twice the digits."""

    centre: np.ndarray
    shift: np.ndarray
    std: np.ndarray
    skewness: np.ndarray
    kurtosis: np.ndarray


class Statistics(NamedTuple):
    """Each field has an entry per unit. Skewness and kurtosis are 0 where they were not asked for."""

    n: np.ndarray
    least: np.ndarray
    greatest: np.ndarray
    centre: np.ndarray
    shift: np.ndarray
    std: np.ndarray
    skewness: np.ndarray
    kurtosis: np.ndarray
    zeros: np.ndarray
    saturated: np.ndarray
    gaps: np.ndarray
    worst_error: np.ndarray

    @staticmethod
    def of(
        values: np.ndarray,
        valid: np.ndarray | None,
        saturated: np.ndarray | None = None,
        gaps: np.ndarray | None = None,
        errors: np.ndarray | None = None,
        with_kurtosis: bool = False,
    ) -> Statistics:
        """The statistics of each unit of a box.

        Args:
            values: a box of floats. The other arrays have its shape.
            valid: which values count. None means all.
            saturated: where the slope is small.
            gaps: where the data has no value.
            errors: the distance from the expected outputs.
            with_kurtosis: whether to spend time on the third and fourth moments.
        """
        units = values.shape[1]

        def among_valid(mask: np.ndarray | None) -> np.ndarray:
            return np.zeros(units, int) if mask is None else count(mask if valid is None else mask & valid)

        n = np.full(units, values.size // units) if valid is None else count(valid)
        least = _by_unit(np.minimum, _kept(values, valid, np.inf)).astype(float)
        greatest = _by_unit(np.maximum, _kept(values, valid, -np.inf)).astype(float)
        worst_error = np.full(units, np.nan)
        if errors is not None:
            worst_error = np.fmax.reduce(_kept(errors, valid, np.nan), axis=SAMPLES)
        return Statistics(
            n,
            least,
            greatest,
            *_moments(values, valid, np.maximum(n, 1), np.maximum(-least, greatest), with_kurtosis),
            zeros=among_valid(values == 0),
            saturated=among_valid(saturated),
            gaps=np.zeros(units, int) if gaps is None else count(gaps),
            worst_error=worst_error,
        )

    @staticmethod
    def joined(parts: Sequence[Statistics]) -> Statistics:
        """The units of each part in turn."""
        return Statistics(*map(np.concatenate, zip(*parts)))

    def repeated(self, times: np.ndarray) -> Statistics:
        """As if each unit's samples had come so many times."""
        return self._replace(
            n=self.n * times,
            zeros=self.zeros * times,
            saturated=self.saturated * times,
            gaps=self.gaps * times,
        )

    @staticmethod
    def merged(parts: Sequence[Statistics]) -> Statistics:
        """Each part has other samples of the same units."""
        return Statistics(*map(np.array, zip(*parts)))._combined(np.float64)

    def pooled(self) -> Statistics:
        """All the units as one. Their means may lie far apart and cancel, which calls for more digits."""
        if len(self.n) == 1:
            return self
        return Statistics(*(field[:, None] for field in self))._combined(np.longdouble)

    def _combined(self, number: type[np.floating]) -> Statistics:
        """Each field has a row for each group of samples here, and the groups become one."""
        n, least, greatest = self.n.sum(0), self.least.min(0), self.greatest.max(0)
        shares, centres = self.n.astype(number) / np.maximum(n, 1), self.centre.astype(number)
        centre = (shares * centres).sum(0).astype(float)
        offsets = centres / 2 - centre / 2 + self.shift / 2  # halves, since a difference can overflow
        offset = (shares * offsets).sum(0)
        spreads = np.sqrt(shares) * [self.std / 2, abs(offsets - offset)]  # within the groups, and between
        scale = spreads.max(axis=(0, 1))
        std = 2 * np.sqrt(np.square(spreads / scale).sum(axis=(0, 1))) * scale
        varies = (least < greatest) & (scale > 0)
        skewness, kurtosis = self._combined_shape(shares, self.std / std, (offsets - offset) / (std / 2))
        return Statistics(
            n=n,
            least=least,
            greatest=greatest,
            centre=centre,
            shift=2 * offset.astype(float),
            std=np.where(varies, std.astype(float), 0),
            skewness=np.where(varies, skewness.astype(float), 0),
            kurtosis=np.where(varies, kurtosis.astype(float), 0),
            zeros=self.zeros.sum(0),
            saturated=self.saturated.sum(0),
            gaps=self.gaps.sum(0),
            worst_error=np.fmax.reduce(self.worst_error),
        )

    def _combined_shape(
        self, shares: np.ndarray, spread: np.ndarray, offset: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Skewness and kurtosis, by the binomial theorem.

        `spread` is each group's std and `offset` its mean's distance from the whole's, in the whole's std.
        """
        spread, offset = np.where(self.n, spread, 0), np.where(self.n, offset, 0)
        variance, square = spread * spread, offset * offset
        third = self.skewness * variance * spread
        cubes = third + offset * (3 * variance + square)
        fourths = self.kurtosis * variance * variance + 4 * third * offset + square * (6 * variance + square)
        return (shares * cubes).sum(0), (shares * fourths).sum(0)

    @property
    def peak(self) -> np.ndarray:
        """The largest absolute value, or -inf for a unit with no values."""
        return np.maximum(-self.least, self.greatest) + 0.0

    @property
    def mean(self) -> np.ndarray:
        return self.centre + self.shift


def _kept(array: np.ndarray, valid: np.ndarray | None, otherwise: float) -> np.ndarray:
    return array if valid is None else np.where(valid, array, otherwise)


def _moments(
    values: np.ndarray, valid: np.ndarray | None, n: np.ndarray, peak: np.ndarray, with_kurtosis: bool
) -> Moments:
    """By two passes: the first finds a centre, and the second sums powers of the distances from it."""
    wide = values.astype(float, copy=False)
    extreme = (peak > 1e50) | ((peak < 1e-50) & (peak > 0))  # their fourth powers would leave the range
    scale: np.ndarray | float = 1.0
    if extreme.any():
        scale = np.where(extreme, np.ldexp(1.0, np.frexp(peak)[1] - 1), 1)
        wide = wide / scale[:, None]
    centre = _by_unit(np.add, _kept(wide, valid, 0)) / n
    residuals = np.subtract(wide, centre[:, None], out=None if wide is values else wide)
    residuals = _kept(residuals, valid, 0)

    def mean_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ijk,ijk->j", first, second) / n

    shift = _by_unit(np.add, residuals) / n
    variance = np.maximum(mean_product(residuals, residuals) - shift * shift, 0)
    std = np.sqrt(variance)
    skewness = kurtosis = np.zeros(len(n))
    if with_kurtosis:
        squares, shift_squared = residuals * residuals, shift * shift
        third = mean_product(squares, residuals) - shift * (3 * variance + shift_squared)
        fourth = mean_product(squares, squares) - 4 * shift * third
        fourth -= shift_squared * (6 * variance + shift_squared)
        skewness = np.where(std > 0, third / variance / std, 0)
        kurtosis = np.where(std > 0, fourth / variance / variance, 0)
    return Moments(centre * scale, shift * scale, std * scale, skewness, kurtosis)
