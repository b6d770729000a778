"""The error of outputs against a reference, which is never rounded.

The reference is first computed to 12 digits and subtracted. That is mended where it falls short: where
the error is too small for those digits, where the reference underflows, and for the largest errors.
"""

import math
from fractions import Fraction

import numpy as np

from actcli.compute.compare.worst import Errors, Peak, Worst
from actcli.compute.values import Evaluator, Precision
from actcli.formula.derivative import slope
from actcli.formula.floats.arrays import estimate
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.exact import exact_values
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.formula.tree import Node, X, fold
from actcli.frontends.functions import AnyFunction, Function

NEGLIGIBLE = 1e-310  # an error bound of this size comes from underflow, and is ignored
_DIGITS = 1e-12  # the share of itself by which the reference's float may be off
_CLOSE = 1e-9  # so a smaller relative error is not known to 3 digits
_TINY = 1e-300  # nor is a number this small
_MAGNIFIED = 1000  # multiplying by 2 to this power brings a tiny number back into float64's range
_LEADERS = 4  # of a block, by each measure


class Reference:
    """The function that errors are measured from.

    Args:
        function: the true function.
        order: which derivative is compared, or 0 for the values.
        precision: how the functions that are compared with it are rounded.
    """

    def __init__(self, function: AnyFunction, order: int, precision: Precision) -> None:
        self.function, self.order, self.precision, self.dtype = function, order, precision, precision.dtype
        self.evaluator = Evaluator([function], order)
        self.tree = slope(function.tree, order) if isinstance(function, Function) else None

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.evaluator(x)[0][-1]

    def of_function(self, function: AnyFunction, x: np.ndarray) -> Errors:
        """The errors of a function at these inputs, computed in this comparison's precision."""
        x = self.precision.inputs(x)
        y = Evaluator([function], self.order, self.precision)(x)[0][-1]
        if self.precision.rounding or self.tree is None or not isinstance(function, Function):
            return self.of_outputs(x, y)
        tree, found = slope(function.tree, self.order), self._subtracted(x, y, self(x))
        places = np.flatnonzero(np.isfinite(found.x) & ~np.isnan(found.y) & ~np.isnan(found.true))
        self._improve(found, places, evaluate((tree - self.tree,), found.x[places])[0])
        return _with_underflow_of_formula(found, tree, self.tree)

    def of_outputs(self, x: np.ndarray, y: np.ndarray, known: Worst = Worst()) -> Errors:  # noqa: B008
        """The errors of these outputs. Those that cannot be worse than `known` may have fewer digits."""
        found = self._subtracted(x, y, self(x))
        if self.tree is None or not found.x.size:
            return found
        self._sharpen_close_errors(found, known)
        self._move_under_powers_of_two(found)
        self._settle_leaders(found, known)
        return _with_underflow_of_outputs(found, self.tree, self.dtype)

    def exact_errors(self, x: np.ndarray, y: np.ndarray) -> Errors:
        """Every error to at least 3 digits, whatever that costs."""
        found = self._subtracted(x, y, self(x))
        close = np.flatnonzero(_is_close(found))
        self._improve(found, close, self._subtract_exactly(found.x[close], found.y[close]))
        return found

    def worst(self, found: Errors) -> Worst:
        return Worst.of(found, self.dtype)

    def settled(self, worst: Worst) -> Worst:
        """With all the digits of each peak."""

        def settle(peak: Peak, measure: int) -> Peak:
            x, y = np.array([peak.x]), np.array([peak.y])
            if self.tree is None or not np.isfinite([x, y]).all():
                return peak
            found = self._subtracted(x, y, self(x))
            self._improve(found, np.array([0]), _in_arb(self.tree, x, y))
            self._move_under_powers_of_two(found)
            exact = self.worst(_with_underflow_of_outputs(found, self.tree, self.dtype)).peaks[measure]
            return exact if exact.size >= 0 else peak

        absolute, relative, ulps = map(settle, worst.peaks, range(3))
        return Worst(absolute, relative, ulps, worst.mismatches)

    def _subtracted(self, x: np.ndarray, y: np.ndarray, true: np.ndarray) -> Errors:
        x, y, true = (column.ravel().astype(np.float64, copy=False) for column in (x, y, true))
        with np.errstate(all="ignore"):
            error = y - true
        if (odd := ~np.isfinite(error)).any():
            rounded = self.precision.inputs(true[odd])
            overflows_rightly = (y[odd] == rounded) | (np.isnan(y[odd]) & np.isnan(rounded))
            error[odd] = np.where(overflows_rightly, 0, np.inf)
            error[np.isnan(true) & ~np.isfinite(y)] = np.nan
        return Errors(x, y, error, true)

    def _improve(self, found: Errors, places: np.ndarray, exact: np.ndarray) -> None:
        """Replace the errors at these places by those computed from the trees, where there are any.

        At a breakpoint, the tree of a derivative may not give the slope that the evaluator found. So for
        slopes, an error is replaced only by one that agrees with it.
        """
        is_better = ~np.isnan(exact)
        if self.order:
            _, y, rough, true, _ = found.picked(places)
            with np.errstate(all="ignore"):
                is_better &= abs(exact - rough) < 2 * _DIGITS * (abs(y) + abs(true)) + _TINY
        found.error[places[is_better]] = exact[is_better]

    def _sharpen_close_errors(self, found: Errors, known: Worst) -> None:
        """Where the reference's own rounding would show in an error that may be a peak, subtract exactly."""
        assert self.tree
        is_close = _is_close(found)
        if not is_close.any():
            return
        known = known.merged(self.worst(found._replace(error=np.where(is_close, np.nan, found.error))))
        close = np.flatnonzero(is_close)
        size, scale = abs(found.error[close]), abs(found.true[close])
        with np.errstate(all="ignore"):
            doubt = np.fmin(estimate((self.tree,), found.x[close])[0].error(), _DIGITS * scale + _TINY)
            close = close[(doubt > size / 1e4) & (size + doubt > known.harmless(scale, self.dtype))]
        self._improve(found, close, self._subtract_exactly(found.x[close], found.y[close]))

    def _subtract_exactly(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Arb is slow, so it gets only what float64 and algebra leave. Far out, many a kernel returns x."""
        assert self.tree
        error = y - exact_values(self.tree, x)
        returns_x, others = np.isnan(error) & (y == x), np.isnan(error) & (y != x)
        error[returns_x] = evaluate((X - self.tree,), x[returns_x])[0]
        error[others] = _in_arb(self.tree, x[others], y[others])
        return error

    def _move_under_powers_of_two(self, found: Errors) -> None:
        """A reference just under a power of two has the smaller ULP, though its float is that power."""
        x, _, error, true, _ = found
        if not (self.dtype and self.tree):
            return
        matters = np.isfinite(error) & (error != 0) & np.isfinite(x)
        edges = np.flatnonzero((abs(np.frexp(true)[0]) == 0.5) & matters)
        for power in np.unique(true[edges]):
            places = edges[true[edges] == power]
            excess = evaluate((self.tree - Fraction(power),), x[places])[0]
            true[places[np.sign(excess) == -np.sign(power)]] = math.nextafter(power, 0)

    def _settle_leaders(self, found: Errors, known: Worst) -> None:
        """The largest errors are made exact, since float64 cannot rank those within a millionth of a ULP."""
        assert self.tree
        x, y, leaders = found.x, found.y, []
        for sizes, peak in zip(found.sizes(self.dtype), known.peaks):
            top = np.argpartition(sizes, -min(_LEADERS, len(x)))[-_LEADERS:]
            leaders.append(top[(sizes[top] > max(0.999 * peak.size, 0)) & np.isfinite(x[top])])
        places = np.unique(np.concatenate(leaders))
        exact = _in_arb(self.tree, x[places], y[places])
        self._improve(found, places, np.where(np.isfinite(exact), exact, np.nan))


def _is_close(found: Errors) -> np.ndarray:
    """Where 12 digits of the reference leave fewer than 3 of the error."""
    x, y, error, true, _ = found
    with np.errstate(all="ignore"):
        is_tiny = (abs(error) < _TINY) & (error != 0) & (y != 0)  # an output of 0 subtracts exactly
        return (is_tiny | (abs(error) < _CLOSE * abs(true))) & np.isfinite(x) & np.isfinite(y)


def _in_arb(tree: Node, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """y - tree(x), right to the last digit."""
    from actcli.formula.floats.settle import settle_each

    return np.negative(settle_each(tree, x.tolist(), less=y.tolist()))


def _may_underflow(tree: Node, x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where the tree's values are tiny, or 0 without surely being so."""
    mask = (abs(values) < _TINY) & np.isfinite(x)
    if mask.any():
        with np.errstate(all="ignore"):
            (guess,) = estimate((tree,), x[mask])
            mask[mask] = ~((guess.value == 0) & guess.is_exact())
    return mask


def _some_nonzero(tree: Node, x: np.ndarray, mask: np.ndarray) -> list[int]:
    """A few of the marked places at which the tree is proved not to be 0. One is enough to set a peak."""
    from actcli.formula.rigorous.balls import PRECISIONS, working_precision
    from actcli.formula.rigorous.intervals import Interval, enclose

    places = np.flatnonzero(mask)
    tried = places[np.argsort(abs(x[places]))][:: len(places) // 8 + 1].tolist()
    with working_precision(PRECISIONS[1]):
        return [place for place in tried if enclose(tree, Interval.between(x[place], x[place])).avoids_zero]


def _with_underflow_of_outputs(found: Errors, reference: Node, dtype: Format | None) -> Errors:
    """Add the errors of tiny outputs where the reference underflows: gelu(-50) is not 0."""
    x, y, _, true, _ = found
    underflows = _may_underflow(reference, x, np.where(abs(y) < _TINY, true, np.nan))
    if not underflows.any():
        return found
    hidden = np.full((len(x), 2), np.nan)
    relative, ulps = hidden.T
    relative[_some_nonzero(reference, x, underflows & (y == 0) & (true == 0))] = 1
    subnormal = underflows & ((y != 0) | ((true != 0) & (dtype is FLOAT64)))
    magnified = 2**_MAGNIFIED * reference
    errors = abs(_in_arb(magnified, x[subnormal], np.ldexp(y[subnormal], _MAGNIFIED)))
    with np.errstate(all="ignore"):
        relative[subnormal] = errors / abs(evaluate((magnified,), x[subnormal])[0])
        if dtype:
            ulps[subnormal] = errors / np.ldexp(dtype.ulp(true[subnormal]), _MAGNIFIED)
    return found._replace(underflowed=hidden)


def _with_underflow_of_formula(found: Errors, function: Node, reference: Node) -> Errors:
    """Add the relative errors where a real function or the reference underflows, from their quotient."""
    x, y, _, true, _ = found
    underflows = _may_underflow(reference, x, true)
    against_zero = _may_underflow(function, x, np.where((true == 0) & ~underflows, y, np.nan))
    if function is reference or not (underflows | against_zero).any():
        return found
    hidden = np.full((len(x), 2), np.nan)
    relative = hidden[:, 0]
    relative[underflows] = abs(evaluate((fold("div", function, reference) - 1,), x[underflows])[0])
    relative[_some_nonzero(function, x, against_zero)] = math.inf
    return found._replace(underflowed=hidden)
