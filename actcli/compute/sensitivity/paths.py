"""The backward pass of a network whose weights multiply without rounding, such as -1, 0 and 1.

Its paths cancel all the time. Multiplied out before the last layer's slopes come in, they cancel exactly.
"""

from collections.abc import Sequence

import numpy as np

from actcli.compute.sensitivity.magnitudes import Gradients

_FINEST = 2**16  # the largest denominator of a weight


@np.errstate(all="ignore")
def multiply_exactly(weights: Sequence[np.ndarray]) -> bool:
    """Whether each sum over paths, and the difference of two, is a whole number of steps that floats hold."""
    if not weights:
        return False
    steps = np.ones(len(weights[-1]))
    for weight in reversed(weights):
        if (np.rint(scaled := weight * _FINEST) != scaled).any():
            return False
        denominator = max(value.as_integer_ratio()[1] for value in np.unique(weight).tolist())
        steps = steps @ abs(weight) * denominator
        if not steps.max() < 2**52:
            return False
    return True


def log_influences(
    last: Gradients,
    pivots: np.ndarray | None,
    weights: Sequence[np.ndarray],
    slopes: Sequence[np.ndarray],
    share: float,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Of each hidden layer, and the samples that are still in doubt.

    `last` is by the last net inputs. `weights` leave the hidden layers, and `slopes` lie between the weights.
    """
    paths = weights[-1] - weights[-1][pivots, None] if pivots is not None else weights[-1][None]
    gradients, doubtful = last.times_each(paths, share)
    found = [gradients.log_square_norm()]
    for weight, slope in zip(reversed(weights[:-1]), reversed(slopes), strict=True):
        paths = paths * slope[:, None]
        paths = (paths.reshape(-1, len(weight)) @ weight).reshape(*paths.shape[:2], -1)
        gradients, cancelled = last.times_each(paths, share)
        doubtful |= cancelled | ~np.isin(slope, (-1, 0, 1)).all(axis=1)
        found.insert(0, gradients.log_square_norm())
    return found, doubtful
