"""What a function does to a signal z ~ N(0, 1), and to the gradient that comes back through it."""

import math

import numpy as np

from actcli.compute.describe.gaussian import Mean, normal_mean
from actcli.compute.landmarks import landmarks
from actcli.formula.derivative import true_derivative
from actcli.formula.tree import Node, X
from actcli.proof.kinks import Kinks
from actcli.results.descriptions import Signal

_MOST_KINKS, _MOST_LANDMARKS = 400, 600  # at which the quadrature's first cells end


def signal_figures(tree: Node, kinks: Kinks) -> Signal:
    """The mean of f(z), and the figures that rest on the mean of its square."""
    breaks = _breaks(tree, kinks.places)
    power, mean = normal_mean(tree**2, breaks), normal_mean(tree, breaks)
    average = float(mean) if math.isfinite(mean.size) else math.nan
    if not 0 < power.size < math.inf:
        return Signal(mean=average, gain={0: math.inf, math.inf: 0.0}.get(power.size, math.nan))
    true_slope = true_derivative(tree)
    slope_power = Mean(math.inf) if kinks.is_too_steep else normal_mean(true_slope**2, breaks)
    # The two are equal by parts. The first does not cancel, but it misses a jump and may be unbounded.
    is_tame = kinks.is_continuous and not kinks.has_infinite_slope
    growth = X * tree * true_slope if is_tame else tree**2 * (X**2 - 1) / 2
    return Signal(
        mean=average,
        gain=float(Mean(power.size**-0.5, -power.power / 2)),
        gradient_factor=slope_power.over(power),
        variance_slope=normal_mean(growth, breaks).over(power),
    )


def _breaks(tree: Node, kinks: list[float]) -> np.ndarray:
    """Where the tree may bend, jump or peak."""
    near = landmarks(tree, np.linspace(-38, 38, 761))[1]
    corners = np.array(sorted(kinks, key=abs)[:_MOST_KINKS])
    beside = [corners + side * 1e-9 * abs(corners) for side in (-1, 1)]
    return np.concatenate([corners, *beside, near[::3][:_MOST_LANDMARKS]])
