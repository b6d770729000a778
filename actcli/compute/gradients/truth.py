"""The true slopes of a function at some inputs, each with the range of values that count as right."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from actcli.formula.floats.evaluate import evaluate
from actcli.formula.tree import Node

SEVEN_DIGITS = 5e-7  # the relative error of a constant that is typed to 7 digits
_BESIDE_ZERO = 1e-100
_NEXT_FLOAT = 2.0**-51
# The step, and the relative rounding error of the outputs, for code that works in float64 and in float32.
_STEPS = ((2.0**-17, 2.0**-53), (2.0**-7, 2.0**-24))
_RESOLUTION = 1e-5  # differences that are less sure than this cannot confirm a gradient


class Slopes(NamedTuple):
    """NaN where there is no slope to judge by. At a kink, `least` and `most` are the one-sided slopes."""

    value: np.ndarray
    least: np.ndarray
    most: np.ndarray


Truth = Callable[[np.ndarray], Slopes]
Shifted = Callable[[np.ndarray, Any], np.ndarray]  # the step is a number, or one for each input


def of_formula(slope: Node) -> Truth:
    """The range holds the slopes just beside x, since a breakpoint may be typed to 7 digits."""

    def beside(x: np.ndarray, share: float) -> np.ndarray:
        offset = np.where(np.isfinite(x), np.maximum(abs(x) * share, _BESIDE_ZERO), 0)
        return np.array([evaluate((slope,), place)[0] for place in (x - offset, x + offset)])

    def slopes(x: np.ndarray) -> Slopes:
        value, sides = evaluate((slope,), x)[0], beside(x, SEVEN_DIGITS)
        # Either the slope turns there, or x is a breakpoint and the tree's value is only that of one branch.
        is_odd = (value < sides.min(0)) | (value > sides.max(0))
        nearest = beside(x[is_odd], _NEXT_FLOAT)
        value = np.where(np.isfinite(value), value, sides.mean(0))
        clipped = np.clip(value[is_odd], nearest.min(0), nearest.max(0))
        value[is_odd] = np.where(np.isclose(clipped, value[is_odd], 1e-12, 1e-50), value[is_odd], clipped)
        return Slopes(value, np.minimum(sides.min(0), value), np.maximum(sides.max(0), value))

    return slopes


def by_differences(shifted: Shifted, probe: np.ndarray, is_by_x: bool) -> tuple[Truth, bool]:
    """For code that has no formula. Also whether the slopes are sure enough to confirm a gradient.

    Args:
        shifted: the outputs at x, with the variable moved by a step.
        probe: ordinary inputs, which show how finely the code rounds.
        is_by_x: the variable is x, and not a parameter.
    """
    for step, rounding in _STEPS:

        def slopes(x: np.ndarray, step: float = step, rounding: float = rounding) -> Slopes:
            # Near 0 the step shrinks, since a guard such as `min(x, -1e-6)` makes very short pieces there.
            steps = np.where(x == 0, step, np.minimum(step, abs(x) / 16)) if is_by_x else step
            return _differences(lambda offset: shifted(x, offset), steps, rounding)

        found = slopes(probe)
        has_value = np.isfinite(shifted(probe, 0))
        is_sure = found.most - found.least <= _RESOLUTION * np.maximum(abs(found.value), 1)
        if has_value.any() and is_sure[has_value].mean() > 0.95:  # the rest are at breakpoints
            return slopes, True
    return slopes, False


def _differences(outputs: Callable[[Any], np.ndarray], step: np.ndarray | float, rounding: float) -> Slopes:
    """One-sided differences of second order. Halving the step shows their error."""
    centre, sides, doubts = outputs(0), [], []
    for h in (-step, step):
        near, middle, far = outputs(h), outputs(2 * h), outputs(4 * h)
        fine = (4 * near - middle - 3 * centre) / (2 * h)
        coarse = (4 * middle - far - 3 * centre) / (4 * h)
        noise = 8 * rounding * np.maximum(np.maximum(abs(centre), abs(far)), 1) / step
        converges = abs(fine - coarse) <= 0.01 * abs(fine) + noise
        sides.append(np.where(converges, fine, np.nan))
        doubts.append(abs(fine - coarse) + noise)
    doubt = np.maximum(*doubts)
    return Slopes((sides[0] + sides[1]) / 2, np.minimum(*sides) - doubt, np.maximum(*sides) + doubt)
