"""Errors to 4 digits, for the RMS: in float64 where that is enough, and with more precision elsewhere."""

from collections.abc import Callable

import numpy as np

from actcli.compute.compare.reference import NEGLIGIBLE, Reference
from actcli.compute.compare.rms import Sampled, Sampler, Unsettled
from actcli.compute.compare.worst import Errors
from actcli.formula.derivative import slope
from actcli.formula.floats.arrays import estimate
from actcli.formula.floats.evaluate import takes_long_double
from actcli.formula.floats.formats import is_undecided
from actcli.formula.floats.stable import stable
from actcli.formula.tree import Node, fold, nodes
from actcli.frontends.functions import Function

# What a sample costs, in units of one that float64 settles.
_LONG_DOUBLE_WORK = 30
_EXACT_WORK = 150  # for each node of the tree


def formula_sampler(function: Function, reference: Reference) -> Sampler:
    """Of a real function, which is not rounded."""
    assert reference.tree
    difference = stable(fold("add", fold("neg", slope(function.tree, reference.order)), reference.tree))

    def sample(x: np.ndarray, tolerance: np.ndarray) -> Sampled:
        def exact(places: np.ndarray) -> Errors:
            return reference.of_function(function, x[places])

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
    y: np.ndarray, tree: Node, x: np.ndarray, tolerance: np.ndarray, exact: Callable[[np.ndarray], Errors]
) -> Sampled:
    """y - tree(x), to 4 digits or within the tolerance. `exact` gives it at the places left in doubt."""
    error, is_sure, is_outside = _attempt(y, tree, x, tolerance)
    places, work = np.flatnonzero(~is_sure), len(x)
    if places.size and takes_long_double(tree):
        wide = x[places].astype(np.longdouble)
        error[places], is_sure, _ = _attempt(y[places], tree, wide, tolerance[places])
        work += _LONG_DOUBLE_WORK * len(places)
        places = places[~is_sure]
    if places.size:
        found = exact(places)
        if is_undecided(found.y).any() or is_undecided(found.true).any():
            raise Unsettled
        error[places] = found.error
        is_costly = ~is_outside[places] & np.isfinite(y[places])
        work += int(np.count_nonzero(is_costly)) * _EXACT_WORK * (len(nodes(tree)) + 8)
    return Sampled(error, work)


def _attempt(
    y: np.ndarray, tree: Node, x: np.ndarray, tolerance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The errors in the precision of x, where they are good enough, and where the tree has no value."""
    with np.errstate(all="ignore"):
        (guess,) = estimate((tree,), x)
        error = (y - guess.value).astype(np.float64, copy=False)
        # A bound is some ten times the likely error, so this gives about 4 digits.
        is_sure = guess.error() <= np.maximum(1e-3 * abs(error), tolerance + NEGLIGIBLE)
    is_outside = np.broadcast_to(False if guess.outside is None else guess.outside, x.shape)
    return error, is_sure & np.isfinite(error) & ~is_outside, is_outside
