"""The best breakpoints for a number of polynomial pieces.

For a given error, making each piece as long as it can be needs the fewest pieces. The least error is the one
at which they just cover the range. That takes thousands of small fits, so they use Remez's exchange, which
is much quicker than a linear programme.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import numpy as np
from scipy.optimize import brentq

from actcli.compute.fit.asymptotes import Asymptotes
from actcli.compute.fit.forms import above, below, plain_values
from actcli.compute.fit.target import Target, chebyshev
from actcli.formula.floats.formats import FLOAT64
from actcli.formula.floats.stable import stable
from actcli.formula.tree import ONE, ZERO, Node, X, substitute

_SHARES = chebyshev((1e-12, 1 - 1e-12), 97)  # without the ends, where the function may jump
_LEAST = 1e-15


class Pieces:
    def __init__(self, target: Target, asymptotes: Asymptotes, degree: int) -> None:
        self.target, self.asymptotes, self.degree = target, asymptotes, degree
        self.tree = stable(target.tree)
        self.kinks = target.kinks(asymptotes.ends(_LEAST))

    def breakpoints(self, count: int) -> list[float]:
        """The ends of at most `count` pieces: fewer if those are exact."""
        covers = {}

        @cache
        def excess(log_level: float) -> float:
            level = math.exp(log_level)
            points = self._cover(level, count)
            last = self._error(points[-2], points[-1])
            covers[max(level, last)] = points
            return math.log(last / level) - (count + 1 - len(points))

        ends = self.asymptotes.ends(1e-3)
        high = math.log(max(self._error(*ends), 1e-3) * 1.01)
        low = max(high - (self.degree + 1) * math.log(2 * count), math.log(_LEAST))
        while excess(low) <= 0 and low > math.log(2 * _LEAST):
            high, low = low, max(low - 3, math.log(2 * _LEAST) - 1e-9)
        if excess(low) > 0 > excess(high):
            brentq(excess, low, high, xtol=2e-4)
        first, *inner, last = covers[min(covers)]
        return sorted({first, *(self.target.short(x, 9) for x in inner), last})

    def _cover(self, level: float, count: int) -> list[float]:
        """Pieces with errors of `level`, apart from the last."""
        start, stop = self.asymptotes.ends(level)
        points, width = [start], (stop - start) / count
        while len(points) < count and self._error(points[-1], stop) > level:
            width = self._widest(points[-1], stop, width, level)
            points.append(self._snapped(points[-1] + width, width))
        return [*points, stop]

    def _widest(self, start: float, stop: float, guess: float, level: float) -> float:
        @cache
        def excess(log_width: float) -> float:
            return math.log(self._error(start, start + math.exp(log_width)) / level)

        most = math.log(stop - start)
        low = high = min(math.log(guess), most)
        step = 0.1 + abs(excess(low)) / (self.degree + 1)  # the error grows as this power of the width
        while excess(low) > 0 and low > most - 25:
            high, low = low, low - step
        while excess(high) <= 0 and high < most:
            low, high = high, min(high + step, most)
        is_bracketed = excess(low) <= 0 < excess(high)
        return math.exp(brentq(excess, low, high, xtol=1e-6) if is_bracketed else low)

    def _snapped(self, x: float, width: float) -> float:
        """A kink that is very near is the better breakpoint."""
        near = self.kinks[abs(self.kinks - x) < 1e-5 * width]
        return float(near[0]) if near.size else x

    def _error(self, start: float, stop: float) -> float:
        """The least error of one polynomial on this interval."""
        x = start + _SHARES * (stop - start)
        if (kinks := self.kinks[(x[0] < self.kinks) & (self.kinks < x[-1])]).size:
            x = np.union1d(x, kinks)
        shared = self.target.shared_powers((start, stop))
        x = x[x != 0] if shared else x
        (y,) = plain_values([self.tree], x, {})
        weights = self.target.weights(y)
        powers = np.vander((2 * x - start - stop) / (stop - start), self.degree + 1 - shared)
        factors = weights * x**shared
        signs = np.sign(x) ** shared  # so that the errors alternate across the zero
        return max(_remez(powers * (factors * signs)[:, None], y * weights * signs), _LEAST)


def _remez(basis: np.ndarray, y: np.ndarray) -> float:
    """min over c of max |basis @ c - y|, exchanging one point of the reference at a time."""
    size = basis.shape[1] + 1
    reference = np.linspace(0, len(y) - 1, size).round().astype(int).tolist()
    system = np.column_stack([basis[reference], (-1.0) ** np.arange(size)])
    for _ in range(10 * size):
        system[:, :-1] = basis[reference]
        try:
            solution = np.linalg.solve(system, y[reference])
        except np.linalg.LinAlgError:
            return float(abs(y).max())
        errors = y - basis @ solution[:-1]
        peak = int(abs(errors).argmax())
        if abs(errors[peak]) <= abs(solution[-1]) * 1.0001 or peak in reference:
            break
        place = int(np.searchsorted(reference, peak))
        reference.insert(place, peak)
        # Keep the signs alternating: drop the neighbour with the peak's sign, or else the far end.
        is_like_next = (errors[peak] > 0) == ((solution[-1] >= 0) == (place % 2 == 0))
        del reference[(place + (1 if is_like_next else -1)) % (size + 1)]
    return float(abs(errors[peak]))


def piecewise(target: Target, pieces: Sequence[Node], edges: Sequence[float]) -> Node:
    """A binary search for the piece that holds x. A breakpoint is in the right one, but for a jump."""
    if not edges:
        return pieces[0]
    middle = len(edges) // 2
    left = piecewise(target, pieces[: middle + 1], edges[:middle])
    right = piecewise(target, pieces[middle + 1 :], edges[middle + 1 :])
    edge = edges[middle]
    at, after = target(np.array([edge, edge + 1e-13 * (1 + abs(edge))]))
    if abs(after - at) > 1e-9 * (1 + abs(at)):
        return above(target.number(edge), right, left)
    return below(target.number(edge), left, right)


def where_lines_meet(
    target: Target, asymptotes: Asymptotes, lines: list[Node], points: list[float], error: float
) -> list[float]:
    """The breakpoints and clamps, each moved to where its two lines cross, if that keeps within `error`.

    Where a function bends one way, neighbouring lines err alike at their breakpoint, so they cross close by.
    """
    outer = {tail.side: target.rounded(tail.line) for tail in asymptotes.tails}
    moved, bounds = list(points), [-math.inf, *points, math.inf]
    for place, (left, right) in enumerate(zip([outer.get(-1), *lines], [*lines, outer.get(1)])):
        if left is None or right is None or (crossing := _crossing(target, left, right)) is None:
            continue
        old = points[place]
        if not (bounds[place] + old) / 2 < crossing < (old + bounds[place + 2]) / 2:
            continue
        x = np.linspace(old, crossing, 20)
        y, (extended,) = target(x), plain_values([left if crossing > old else right], x, {})
        if (abs(extended - y) * target.weights(y)).max() <= 1.001 * error:
            moved[place] = crossing
    return moved


def _crossing(target: Target, left: Node, right: Node) -> float | None:
    """A float beside the crossing of two lines, at which the step between them goes the way that they do."""
    (left_offset, left_slope), (right_offset, right_slope) = _coefficients(left), _coefficients(right)
    dtype, bend = target.dtype or FLOAT64, right_slope - left_slope
    if abs(left_offset - right_offset) >= abs(bend) * Fraction(dtype.largest) / 2:
        return None
    exact = (left_offset - right_offset) / bend
    side = 1 if bend * (left_slope + right_slope) > 0 else -1
    near = float(dtype.round(np.array(float(exact))))
    if (target.number(near).value - exact) * side >= 0:
        return near
    return near + side * float(dtype.ulp(np.array(near)))


def _coefficients(line: Node) -> tuple[Fraction, Fraction]:
    """The offset and the slope."""
    at_zero, at_one = (substitute(line, {X: x}).value for x in (ZERO, ONE))
    return at_zero, at_one - at_zero
