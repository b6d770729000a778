"""Over one binade, a function is often a line or a short polynomial, to more than float64's precision.

That holds far out and near 0, which is most of a format, and where ties and cancellation come in
millions. Each approximation is proved once, in about a millisecond, and then costs a few multiplications.
"""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb

from actcli.formula.derivative import derivative
from actcli.formula.floats.arrays import Estimate
from actcli.formula.floats.formats import FLOAT32, FLOAT64, Format
from actcli.formula.floats.settle import settle, settle_each
from actcli.formula.floats.sums import exact_sum, to_odd
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.branches import Undefined, smooth_over
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.taylor import taylor_terms
from actcli.formula.tree import Node, X

_UNIT = 2.0**-53  # one rounding
_ORDER = 24  # enough for tanh up to 1/16


class Line(NamedTuple):
    """level + slope*x + rest, where the two terms do not cancel and the rest is below an eighth of a step."""

    level: float
    slope: float
    rest_sign: int | None
    least: float  # of |x|

    def estimate(self, x: np.ndarray, rounding: Format | None) -> Estimate:
        """With `rounding`, an exact estimate is one that rounds as the true value does."""
        if rounding is FLOAT64 and not self.slope:
            return Estimate(np.float64(self.level))
        if rounding is FLOAT64 and not self.level and abs(math.frexp(self.slope)[0]) == 0.5:
            return Estimate(np.multiply(x, self.slope, dtype=np.float64))
        if not self.slope:
            return Estimate(np.float64(self.level), _UNIT if 0 < abs(self.level) < math.inf else 0.0)
        is_short = x.dtype == np.float32 and self.slope == float(np.float32(self.slope))
        if rounding is FLOAT32 and is_short and self._only_scales():
            return Estimate(x if self.slope == 1 else x * np.float32(self.slope))
        product = np.multiply(x, self.slope, dtype=np.float64)
        if rounding and rounding.digits <= 24 and is_short and self.rest_sign is not None:
            value, error = exact_sum(self.level, product)  # 24 bits times 24 bits is exact too
            if not error.any():
                return Estimate(to_odd(value, self.rest_sign))
        return Estimate(product + self.level if self.level else product, 12 * _UNIT)

    def _only_scales(self) -> bool:
        """Lemma: a normal float32 times a power of two is one too, and 2**-26 of it changes no rounding."""
        size = abs(self.slope) * self.least
        return math.frexp(size)[0] == 0.5 and size >= 2.0**-126 and abs(self.level) <= size * 2.0**-26


class Proportion(NamedTuple):
    """top*x/bottom for whole numbers below 2**24, which is a tie for one float32 in every few."""

    top: int
    bottom: int

    def estimate(self, x: np.ndarray, rounding: Format | None) -> Estimate:
        """Lemma: 48 bits over 24 bits is a 25-bit midpoint, or further from one than a float64 rounding."""
        is_decisive = x.dtype == np.float32 and rounding and rounding.digits <= 24
        return Estimate(x.astype(np.float64) * self.top / self.bottom, 0.0 if is_decisive else 3 * _UNIT)


class Polynomial(NamedTuple):
    """x**power times a polynomial in x**stride, whose first term is at least twice the size of the others."""

    power: int
    stride: int
    coefficients: list[float]
    greatest: float  # a bound on its size

    def estimate(self, x: np.ndarray, rounding: Format | None) -> Estimate:
        """Lemma: the terms' sizes add up to at most 3 times the value, and so their errors do."""
        if rounding and self.greatest < math.ldexp(0.25, rounding.least_exponent):
            return Estimate(np.float64(0))
        x = x.astype(np.float64, copy=False)
        variable = x * x if self.stride == 2 and len(self.coefficients) > 1 else x
        value = self.coefficients[-1]
        for coefficient in self.coefficients[-2::-1]:
            value *= variable
            value += coefficient
        for _ in range(self.power):
            value *= x
        return Estimate(np.asarray(value), (9 * len(self.coefficients) + self.power + 3) * _UNIT)


@lru_cache(maxsize=4096)
def local_approximation(tree: Node, side: int, exponent: int) -> Line | Proportion | Polynomial | None:
    """For side*x from 2**(exponent - 1) to 2**exponent, or None if there is none to be proved."""
    if abs(exponent) > 800:  # so that no term of a local approximation leaves float64's range
        return None
    near = math.ldexp(side, exponent - 1)
    with working_precision(PRECISIONS[1]):
        stretch = Interval.between(min(near, 2 * near), max(near, 2 * near))
        try:
            smooth = smooth_over(tree, stretch)
        except Undefined:
            return Line(math.nan, 0.0, None, abs(near))
        except TooHard:
            return None
        return _proportion(smooth) or _line(smooth, stretch, near) or _polynomial(smooth, abs(near))


def _proportion(smooth: Node) -> Proportion | None:
    ratio = simplify(smooth / X)
    if ratio.op != "const" or ratio.value.denominator.bit_count() == 1:  # a Line does these better
        return None
    top, bottom = ratio.value.as_integer_ratio()
    return Proportion(top, bottom) if max(abs(top), bottom) < 2**24 else None


def _line(smooth: Node, stretch: Interval, near: float) -> Line | None:
    """The line through the ends is only a guess, until the rest is enclosed."""
    first, last = settle_each(smooth, [near, 2 * near])
    if math.isinf(first):
        is_beyond = enclose(smooth, stretch).magnitude().lo > arb(2) ** 1024
        return Line(first, 0.0, None, abs(near)) if is_beyond else None
    slope, least = (last - first) / near, min(abs(first), abs(last))
    if not math.isfinite(slope):
        return None
    level = settle(smooth - Fraction(slope) * X, near)
    level = 0.0 if abs(level) < least * _UNIT / 128 else level
    if not ((first < 0) == (last < 0) and abs(level) + 2 * abs(slope * near) <= 8 * least < 2.0**900):
        return None
    # What rounds to 0 in float64 is as good as 0. Other values that small have too few digits.
    if 0 < least <= 2.0**-900:
        return None
    limit = least * _UNIT / 8 if least else arb(2) ** -1076
    rest = smooth - Fraction(level) - Fraction(slope) * X
    for enclosure in (_by_algebra, _by_mean_value):
        if (values := enclosure(rest, stretch)).magnitude().hi < limit:
            if values.sign is None and (series := _polynomial(rest, abs(near))):
                is_negative = (series.coefficients[0] < 0) != (near < 0 and series.power % 2 == 1)
                return Line(level, slope, -1 if is_negative else 1, abs(near))
            return Line(level, slope, values.sign, abs(near))
    return None


def _by_algebra(tree: Node, stretch: Interval) -> Interval:
    return enclose(simplify(tree), stretch)


def _by_mean_value(tree: Node, stretch: Interval) -> Interval:
    rise = enclose(derivative(tree), stretch).times(Interval(arb(0), (stretch.hi - stretch.lo).upper()))
    return enclose(tree, Interval(stretch.lo, stretch.lo)).plus(rise)


def _polynomial(smooth: Node, near: float) -> Polynomial | None:
    """Taylor's, cut where the terms left out, and the doubt in those kept, are below one rounding in all."""
    far = 2 * near
    terms = _series(smooth, max(far, 2.0**-8)) if far <= 0.25 else None
    kept = [power for power, term in enumerate((terms or [])[:-1]) if not term.contains(0)]
    if not terms or not kept:
        return None
    first = kept[0]
    sizes = [abs(term) * arb(far) ** power for power, term in enumerate(terms)]
    blurs = [term.rad() * arb(far) ** power for power, term in enumerate(terms)]
    least = abs(terms[first]) * arb(near) ** first
    is_moderate = least > 2.0**-900 and all(abs(term) < 2.0**200 for term in terms)
    if not (is_moderate and 2 * sum(sizes[first + 1 :]) < sizes[first]):
        return None
    for count in range(1, len(kept) + 1):
        powers = kept[:count]
        errors = (blurs[power] if power in powers else size for power, size in enumerate(sizes))
        if sum(errors) < least * _UNIT:
            stride = 1 if any((power - first) % 2 for power in powers) else 2
            spaced = range(first, powers[-1] + 1, stride)
            coefficients = [float(terms[power]) if power in powers else 0.0 for power in spaced]
            return Polynomial(first, stride, coefficients, float(2 * sizes[first]))
    return None


@lru_cache(maxsize=256)
def _series(smooth: Node, radius: float) -> list[arb] | None:
    with working_precision(PRECISIONS[2]):  # so that a coefficient that cancels is far below every float
        return taylor_terms(smooth, arb(0), arb(radius), _ORDER)
