"""Local approximations: a line or a short polynomial that equals a function to float64's precision.

One holds for a binade, the inputs between two neighbouring powers of two. There often is one far out and
near 0, which is most of a format, and where ties and cancellation come in millions. It is proved once, in
about a millisecond, and then costs a few multiplications.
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
    """level + slope*x + rest, where the two terms do not cancel and the rest is below an eighth of a ULP."""

    level: float
    slope: float
    rest_sign: int | None
    least: float  # of |x|

    def estimate(self, x: np.ndarray, rounding: Format | None) -> Estimate:
        """With `rounding`, an exact estimate is one that rounds as the true value does."""
        if not self.slope:
            is_exact = rounding is FLOAT64 or not 0 < abs(self.level) < math.inf
            return Estimate(np.float64(self.level), 0.0 if is_exact else _UNIT)
        if rounding and (exact := self._rounding_alike(x, rounding)) is not None:
            return Estimate(exact)
        product = np.multiply(x, self.slope, dtype=np.float64)
        return Estimate(product + self.level if self.level else product, 12 * _UNIT)

    def _rounding_alike(self, x: np.ndarray, rounding: Format) -> np.ndarray | None:
        """Values that round as the true ones do, if the line can be computed without error."""
        if rounding is FLOAT64:
            only_scales = not self.level and abs(math.frexp(self.slope)[0]) == 0.5
            return np.multiply(x, self.slope, dtype=np.float64) if only_scales else None
        if x.dtype != np.float32 or self.slope != float(np.float32(self.slope)):
            return None
        if rounding is FLOAT32 and self._only_scales():
            return x if self.slope == 1 else x * np.float32(self.slope)
        if self.rest_sign is None:
            return None
        product = np.multiply(x, self.slope, dtype=np.float64)  # 24 bits times 24 bits is exact
        value, error = exact_sum(self.level, product)
        return None if error.any() else to_odd(value, self.rest_sign)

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
    """The approximation on one binade, or None if none can be proved.

    Args:
        tree: the function.
        side: the sign of x, 1 or -1.
        exponent: |x| runs from 2**(exponent - 1) to 2**exponent.
    """
    if abs(exponent) > 800:  # so that no term of a local approximation leaves float64's range
        return None
    near = math.ldexp(side, exponent - 1)
    with working_precision(PRECISIONS[1]):
        interval = Interval.between(min(near, 2 * near), max(near, 2 * near))
        try:
            smooth = smooth_over(tree, interval)
        except Undefined:
            return Line(math.nan, 0.0, None, abs(near))
        except TooHard:
            return None
        return _proportion(smooth) or _line(smooth, interval, near) or _polynomial(smooth, abs(near))


def _proportion(smooth: Node) -> Proportion | None:
    ratio = simplify(smooth / X)
    if ratio.op != "const" or ratio.value.denominator.bit_count() == 1:  # a Line does these better
        return None
    top, bottom = ratio.value.as_integer_ratio()
    return Proportion(top, bottom) if max(abs(top), bottom) < 2**24 else None


def _line(smooth: Node, interval: Interval, near: float) -> Line | None:
    """The line through the ends, `near` and twice that, if the rest is proved small enough."""
    first, last = settle_each(smooth, [near, 2 * near])
    if math.isinf(first):
        is_beyond = enclose(smooth, interval).magnitude().lo > arb(2) ** 1024
        return Line(first, 0.0, None, abs(near)) if is_beyond else None
    slope, least = (last - first) / near, min(abs(first), abs(last))
    # What rounds to 0 in float64 is as good as 0. Other values that small have too few digits.
    if not math.isfinite(slope) or 0 < least <= 2.0**-900 or (first < 0) != (last < 0):
        return None
    level = settle(smooth - Fraction(slope) * X, near)
    if abs(level) < least * _UNIT / 128:
        level = 0.0
    if not abs(level) + 2 * abs(slope * near) <= 8 * least < 2.0**900:  # the two terms would cancel
        return None
    limit = least * _UNIT / 8 if least else arb(2) ** -1076
    rest = smooth - Fraction(level) - Fraction(slope) * X
    for enclosure in (_by_algebra, _by_mean_value):
        if (values := enclosure(rest, interval)).magnitude().hi < limit:
            return Line(level, slope, _sign_of_rest(rest, values, near), abs(near))
    return None


def _sign_of_rest(rest: Node, values: Interval, near: float) -> int | None:
    """From its enclosure, or else from the leading term of its series."""
    if values.sign is not None or not (series := _polynomial(rest, abs(near))):
        return values.sign
    is_negative = (series.coefficients[0] < 0) != (near < 0 and series.power % 2 == 1)
    return -1 if is_negative else 1


def _by_algebra(tree: Node, interval: Interval) -> Interval:
    return enclose(simplify(tree), interval)


def _by_mean_value(tree: Node, interval: Interval) -> Interval:
    rise = enclose(derivative(tree), interval).times(Interval(arb(0), (interval.hi - interval.lo).upper()))
    return enclose(tree, Interval(interval.lo, interval.lo)).plus(rise)


def _polynomial(smooth: Node, near: float) -> Polynomial | None:
    """Taylor's about 0, for |x| from `near` to twice that, if its first term dominates there."""
    far = 2 * near
    if far > 0.25 or not (terms := _series(smooth, max(far, 2.0**-8))):
        return None
    nonzero = [power for power, term in enumerate(terms[:-1]) if not term.contains(0)]
    if not nonzero:
        return None
    first = nonzero[0]
    sizes = [abs(term) * arb(far) ** power for power, term in enumerate(terms)]
    least = abs(terms[first]) * arb(near) ** first
    is_moderate = least > 2.0**-900 and all(abs(term) < 2.0**200 for term in terms)
    if not (is_moderate and 2 * sum(sizes[first + 1 :]) < sizes[first]):
        return None
    for count in range(1, len(nonzero) + 1):
        if _truncation_error(terms, sizes, nonzero[:count], far) < least * _UNIT:
            return _from_terms(terms, nonzero[:count], float(2 * sizes[first]))
    return None


def _truncation_error(terms: list[arb], sizes: list[arb], kept: list[int], far: float) -> arb:
    """The sizes of the terms that are left out, and the doubt in those that are kept."""
    left_out = sum(size for power, size in enumerate(sizes) if power not in kept)
    return left_out + sum(terms[power].rad() * arb(far) ** power for power in kept)


def _from_terms(terms: list[arb], kept: list[int], greatest: float) -> Polynomial:
    first = kept[0]
    stride = 1 if any((power - first) % 2 for power in kept) else 2
    powers = range(first, kept[-1] + 1, stride)
    return Polynomial(first, stride, [float(terms[n]) if n in kept else 0.0 for n in powers], greatest)


@lru_cache(maxsize=256)
def _series(smooth: Node, radius: float) -> list[arb] | None:
    with working_precision(PRECISIONS[2]):  # so that a coefficient that cancels is far below every float
        return taylor_terms(smooth, arb(0), arb(radius), _ORDER)
