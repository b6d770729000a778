"""What can be proved of a binade of float32 inputs, so that its errors need not be computed one by one.

A binade is the values between two neighbouring powers of two. An error is "harmless" if it is no larger,
by any of the three measures, than the worst that is already known.
"""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from actcli.compute.compare.worst import TIE, Worst
from actcli.formula.floats.formats import FLOAT32, FLOAT64
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.intervals import Interval, enclose, surely_defined
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import ZERO, Node, X, expand, fold
from actcli.proof.bounds.levels import stays_within
from actcli.proof.bounds.parts import parts
from actcli.proof.bounds.rounding import rounding_error
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.charts import Charts
from actcli.proof.points import Point


class ExactLine(NamedTuple):
    """slope*x + level, for a slope of 0 or a power of two: what most kernels give near 0 and far out."""

    slope: float
    level: float

    @staticmethod
    def of(x: np.ndarray, y: np.ndarray) -> "ExactLine | None":
        """The line on which all these outputs lie exactly, if any. x is float32, from one binade."""
        first, last = float(y[0]), float(y[-1])
        if not math.isfinite(first + last):
            return None
        slope = 0.0 if first == last else (last - first) / (float(x[-1]) - float(x[0]))
        line = ExactLine(slope, last - slope * float(x[-1]))
        return line if line._is_exact_near(float(x[-1])) and line._holds(x, y) else None

    @property
    def tree(self) -> Node:
        return Fraction(self.slope) * X + Fraction(self.level)

    def _is_exact_near(self, x: float) -> bool:
        """Lemma: two numbers of 24 bits, within a factor of 2**27 of each other, add exactly in float64."""
        if not self.slope:
            return True
        if abs(math.frexp(self.slope)[0]) != 0.5 or not 2**-60 < abs(self.slope) < 2**60:
            return False
        is_short = (math.frexp(self.level)[0] * 2**24).is_integer()
        term = abs(self.slope * x)
        return not self.level or (is_short and term * 2**-26 < abs(self.level) < term * 2**26)

    def _holds(self, x: np.ndarray, y: np.ndarray) -> bool:
        if not self.slope:
            return bool((y == y[0]).all())
        if self.level:
            return bool((x * np.float64(self.slope) + self.level == y).all())
        if self.slope == 1:
            return bool((y == x).all())
        with np.errstate(over="ignore"):  # scaling up is exact, or overflows
            if abs(self.slope) > 1:
                scaled = x * self.slope
                return bool((y == scaled).all())
            return bool((y * (1 / self.slope) == x).all())


class Binade:
    """The reference between two inputs: bounds on its size, and proofs about the errors there."""

    def __init__(self, reference: Node, lo: float, hi: float) -> None:
        self.reference, self.lo, self.hi = reference, Fraction(lo), Fraction(hi)
        with working_precision(PRECISIONS[0]):
            box = Interval.between(self.lo, self.hi)
            values, self.is_defined = enclose(reference, box), surely_defined(reference, box)
            size = values.magnitude()
            self.least, self.greatest = float(size.lo), float(size.hi)
            if not size.lo >= self.least:
                self.least = math.nextafter(self.least, 0)
            self.sign = values.sign or 0

    def rounding_is_harmless(self, typed: Node, known: Worst) -> bool:
        """Lemma: the error is at most that of the real function plus that of its rounding."""
        level = self._level(known) - rounding_error(typed, self.lo, self.hi)
        return level > 0 and self._stays_within(expand(typed), level)

    def one_rounding_is_harmless(self, known: Worst) -> bool:
        """Lemma: the reference, correctly rounded, is within half a ULP, and never further off than 0 is."""
        share = 2.0**-FLOAT32.digits if self.least >= 2.0**-126 else 1
        limits = float(FLOAT32.ulp(np.array(self.greatest))) / 2, share, 0.5
        is_finite = self.is_defined and self.greatest < FLOAT32.largest
        return is_finite and all(peak.size >= most * (1 - TIE) for peak, most in zip(known.peaks, limits))

    def line_is_harmless(self, line: ExactLine, known: Worst) -> bool:
        """Whether no output that lies on the line can raise a peak."""
        if line.tree is ZERO:
            known = known.against_zeros(FLOAT32)
        return self._stays_within(line.tree, self._level(known))

    def _level(self, known: Worst) -> float:
        """An error too small for a float counts as none."""
        return float(known.harmless(np.array(self.least), FLOAT32)) or math.ulp(0)

    def _stays_within(self, function: Node, level: float) -> bool:
        difference = fold("add", function, fold("neg", self.reference))
        return level >= 0 and (
            self._within_by_algebra(function, difference, level)
            or stays_within(difference, self.lo, self.hi, level)
        )

    def _within_by_algebra(self, function: Node, difference: Node, level: float) -> bool:
        """Far out, the difference simplifies to a tail such as x*exp(-x), which one enclosure bounds."""
        with working_precision():
            box = Interval.between(self.lo, self.hi)
            if not (self.is_defined and surely_defined(function, box)):
                return False
            return bool(enclose(simplify(difference), box).magnitude().hi <= level)

    def mismatches(self, y: np.ndarray) -> np.ndarray | None:
        """Which of these outputs are mismatches, if that is all that there is to know of them."""
        if not self.is_defined:
            return np.isfinite(y) if self._has_no_value else None
        if self.least >= FLOAT64.largest:
            return y != self.sign * np.inf
        if np.isfinite(y[0]) or np.isfinite(y).any():
            return None
        if self.least >= 2.0**128:  # the reference overflows float32, so its own infinity is right
            return y != self.sign * np.inf
        return np.ones(len(y), bool) if self.greatest <= FLOAT32.largest else None

    @cached_property
    def _has_no_value(self) -> bool:
        with working_precision(), suppress(OutOfBudget, TooHard):
            found = parts(self.reference, Point.at(self.lo), Point.at(self.hi), Charts(Budget(0.02)))
            return all(part.kind == "hole" for part in found)
        return False
