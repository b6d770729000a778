"""The error of outputs against a reference, which is never rounded."""

import math
from fractions import Fraction

import numpy as np

from actcli.compute.compare.worst import Errors, Peak, Worst
from actcli.compute.values import Evaluator, Precision
from actcli.formula.derivative import derivatives
from actcli.formula.floats.arrays import estimate
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.tree import ZERO, Node, X, fold
from actcli.frontends.functions import AnyFunction, Function

_DIGITS = 1e-12  # the share of itself by which the reference's float may be off
_CLOSE = 1e-9  # so a smaller relative error is not known to 3 digits
_TINY = 1e-300  # nor is an error this small
_LEADERS = 4  # of a block, by each measure


def differentiated(tree: Node, order: int) -> Node:
    """The derivative, with a value only where the tree has one."""
    return fold("add", derivatives(tree, order)[-1], fold("mul", ZERO, tree)) if order else tree


class Reference:
    def __init__(self, function: AnyFunction, order: int, precision: Precision) -> None:
        self.function, self.order, self.precision, self.dtype = function, order, precision, precision.dtype
        self.evaluator = Evaluator([function], order)
        self.tree = differentiated(function.tree, order) if isinstance(function, Function) else None

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.evaluator(x)[0][-1]

    def of_function(self, function: AnyFunction, x: np.ndarray) -> Errors:
        x = self.precision.inputs(x)
        y = Evaluator([function], self.order, self.precision)(x)[0][-1]
        if self.precision.rounding or self.tree is None or not isinstance(function, Function):
            return self.of_outputs(x, y)
        found = self._subtracted(x, y, self(x))
        usable = np.isfinite(found.x) & ~np.isnan(found.y) & ~np.isnan(found.true)
        difference = derivatives(function.tree, self.order)[-1] - self.tree
        exact = evaluate((difference,), found.x[usable])[0]
        found.error[usable] = np.where(np.isnan(exact), found.error[usable], exact)
        return found

    def of_outputs(self, x: np.ndarray, y: np.ndarray) -> Errors:
        return self._refined(self._subtracted(x, y, self(x)), Worst())

    def worst(self, found: Errors) -> Worst:
        return Worst.of(found, self.dtype)

    def worse_than(self, known: Worst, x: np.ndarray, y: np.ndarray) -> Worst:
        """For a sweep: quickly drops the inputs that can raise no peak."""
        assert self.dtype
        true = self(x)
        with np.errstate(all="ignore"):
            error, lo, hi = y - true, float(true.min()), float(true.max())
            least, greatest = max(lo, -hi, 0), max(hi, -lo)
            level = min(known.absolute.size, known.ulps.size * self.dtype.ulp(np.nextafter(least, 0)))
            level -= _DIGITS * greatest
            share = known.relative.size - _DIGITS * (known.relative.size < 1)
            largest = max(error.max(), -error.min())
            if largest <= level and not largest > share * least:
                return Worst()
            kept = ~(abs(error) <= level) | (abs(error) > share * abs(true))
        found = self._subtracted(x[kept].astype(np.float64), y[kept].astype(np.float64), true[kept])
        return self.worst(self._refined(found, known))

    def settled(self, worst: Worst) -> Worst:
        """With all the digits of each peak."""

        def settle(peak: Peak, measure: int) -> Peak:
            x, y = np.array([peak.x]), np.array([peak.y])
            if self.tree is None or not np.isfinite([x, y]).all():
                return peak
            found = self._in_binade(Errors(x, y, self._in_arb(self.tree, x, y), self(x)))
            exact = self.worst(found).peaks[measure]
            return exact if exact.size >= 0 else peak

        absolute, relative, ulps = map(settle, worst.peaks, range(3))
        return Worst(absolute, relative, ulps, worst.mismatches)

    def _subtracted(self, x: np.ndarray, y: np.ndarray, true: np.ndarray) -> Errors:
        x, y, true = x.ravel(), y.ravel(), true.ravel()
        with np.errstate(all="ignore"):
            error = y - true
        if (odd := ~np.isfinite(error)).any():
            rounded = self.precision.inputs(true[odd])
            overflows_rightly = (y[odd] == rounded) | (np.isnan(y[odd]) & np.isnan(rounded))
            error[odd] = np.where(overflows_rightly, 0, np.inf)
            error[np.isnan(true) & ~np.isfinite(y)] = np.nan
        return Errors(x, y, error, true)

    def _refined(self, found: Errors, known: Worst) -> Errors:
        """The leading errors are made exact, since float64 cannot rank those within a millionth of a ULP."""
        x, y, error, _ = found = self._in_binade(self._sharpened(found, known))
        if self.tree is None or not len(x):
            return found
        leaders = []
        for sizes, peak in zip(found.sizes(self.dtype), known.peaks):
            top = np.argpartition(sizes, -min(_LEADERS, len(x)))[-_LEADERS:]
            leaders.append(top[(sizes[top] > max(0.999 * peak.size, 0)) & np.isfinite(x[top])])
        places = np.unique(np.concatenate(leaders))
        exact = self._in_arb(self.tree, x[places], y[places])
        error[places] = np.where(np.isfinite(exact), exact, error[places])
        return found

    def _sharpened(self, found: Errors, known: Worst) -> Errors:
        """Where the reference's own rounding would show in an error that may be a peak, subtract exactly."""
        x, y, error, true = found
        with np.errstate(all="ignore"):
            is_tiny = (abs(error) < _TINY) & (error != 0) & (y != 0)  # an output of 0 subtracts exactly
            is_close = is_tiny | (abs(error) < _CLOSE * abs(true))
            is_close &= np.isfinite(x) & np.isfinite(y)
            if self.tree is None or not is_close.any():
                return found
            known = known.merged(self.worst(found._replace(error=np.where(is_close, np.nan, error))))
            close = np.flatnonzero(is_close)
            size = abs(error[close])
            doubt = np.fmin(estimate((self.tree,), x[close])[0].error(), _DIGITS * abs(true[close]) + _TINY)
            close = close[
                (doubt > size / 1e4) & (size + doubt > known.harmless(abs(true[close]), self.dtype))
            ]
        # Far out, many a kernel returns its input. Algebra may then spare Arb the subtraction.
        same, others = close[y[close] == x[close]], close[y[close] != x[close]]
        error[same] = evaluate((X - self.tree,), x[same])[0]
        error[others] = self._in_arb(self.tree, x[others], y[others])
        return found

    def _in_binade(self, found: Errors) -> Errors:
        """A reference just under a power of two has the smaller ULP, though its float is that power."""
        x, _, error, true = found
        if self.dtype and self.tree:
            matters = np.isfinite(error) & (error != 0) & np.isfinite(x)
            edges = np.flatnonzero((abs(np.frexp(true)[0]) == 0.5) & matters)
            for power in np.unique(true[edges]):
                places = edges[true[edges] == power]
                excess = evaluate((self.tree - Fraction(power),), x[places])[0]
                true[places[np.sign(excess) == -np.sign(power)]] = math.nextafter(power, 0)
        return found

    @staticmethod
    def _in_arb(tree: Node, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        from actcli.formula.floats.settle import settle_each

        return np.negative(settle_each(tree, x.tolist(), less=y.tolist()))
