"""Errors to 4 digits, for the RMS: in float64 where that is enough, and with more precision elsewhere."""

from collections.abc import Callable

import numpy as np

from actcli.compute.compare.reference import Reference
from actcli.compute.compare.rms import Sampled, Sampler
from actcli.formula.derivative import slope
from actcli.formula.floats.arrays import estimate
from actcli.formula.floats.evaluate import takes_long_double
from actcli.formula.floats.stable import stable
from actcli.formula.tree import Node, fold
from actcli.frontends.functions import Function

# What a sample costs, in units of one that float64 settles.
_LONG_DOUBLE_WORK, _EXACT_WORK = 30, 2000


def formula_sampler(function: Function, reference: Reference) -> Sampler:
    """Of a real function, which is not rounded."""
    assert reference.tree
    difference = stable(fold("add", fold("neg", slope(function.tree, reference.order)), reference.tree))

    def sample(x: np.ndarray, tolerance: np.ndarray) -> Sampled:
        def exact(places: np.ndarray) -> np.ndarray:
            return reference.of_function(function, x[places]).error

        return _subtract(np.zeros(len(x)), difference, x, tolerance, exact)

    return sample


def output_sampler(outputs: Callable[[np.ndarray], np.ndarray], reference: Reference) -> Sampler:
    """Of a kernel or a rounded formula. Each input is first rounded to the format."""
    assert reference.tree
    tree = stable(reference.tree)

    def sample(x: np.ndarray, tolerance: np.ndarray) -> Sampled:
        x = reference.precision.inputs(x) + 0.0  # -0 stands for 0
        y = outputs(x).astype(np.float64)
        return _subtract(y, tree, x, tolerance, lambda places: reference.exact_errors(x[places], y[places]))

    return sample


def _subtract(
    y: np.ndarray, tree: Node, x: np.ndarray, tolerance: np.ndarray, exact: Callable[[np.ndarray], np.ndarray]
) -> Sampled:
    """y - tree(x), to 4 digits or within the tolerance. `exact` gives it at the places left in doubt."""
    error, is_sure = _attempt(y, tree, x, tolerance)
    places, work = np.flatnonzero(~is_sure), len(x)
    if places.size and takes_long_double(tree):
        wide = x[places].astype(np.longdouble)
        error[places], is_sure = _attempt(y[places], tree, wide, tolerance[places])
        work += _LONG_DOUBLE_WORK * len(places)
        places = places[~is_sure]
    if places.size:
        error[places] = exact(places)
        # Overflow and inputs outside the domain are settled at little cost.
        work += _EXACT_WORK * int(np.count_nonzero(np.isfinite(error[places] + y[places])))
    return Sampled(error, work)


def _attempt(
    y: np.ndarray, tree: Node, x: np.ndarray, tolerance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        (guess,) = estimate((tree,), x)
        error = (y - guess.value).astype(np.float64, copy=False)
        # A bound is some ten times the likely error, and independent errors add as squares.
        is_sure = (guess.error() <= np.maximum(1e-3 * abs(error), tolerance)) & np.isfinite(error)
    return error, is_sure if guess.outside is None else is_sure & ~guess.outside
