"""Mend the chain rule's slopes on an array, at the few points where they are not the true ones."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actcli.formula.derivative import derivatives
from actcli.formula.floats.arrays import estimate
from actcli.formula.floats.evaluate import BLOCK, Goal, evaluate
from actcli.formula.floats.formats import FLOAT64
from actcli.formula.tree import Node, X, node, nodes, substitute

_STEP = Fraction(1, 2**40)  # from a breakpoint to where its one-sided slopes are read
_LEEWAY = 1e-10  # the share by which a slope may change over that step


class _Breakpoints(NamedTuple):
    misleading: np.ndarray  # of those that are constants, the ones where the chain rule may be wrong
    guards: tuple[Node, ...]  # the others lie where one of these is 0


def mend_slopes(
    tree: Node, order: int, x: np.ndarray, values: np.ndarray, slopes: np.ndarray, goal: Goal
) -> None:
    """Turn the chain rule's slopes into the true ones, in place.

    The chain rule gives none for sqrt(x**4) at 0, and gives 0 for relu(x) - relu(-x), which is x.

    Args:
        tree: the function.
        order: that of the slopes, 1 or more.
        x: a vector of inputs.
        values: the tree at x.
        slopes: `derivatives(tree, order)[-1]` at x.
        goal: how good a slope must be.
    """
    places = _misleading_places(derivatives(tree, order)[-1], x)
    if np.isnan(slopes.min()):
        places = np.union1d(places, np.flatnonzero(np.isnan(slopes)))
    if places.size:
        places = places[np.isfinite(x[places]) & ~np.isnan(values[places])]
    if places.size:
        from actcli.formula.floats.exact_slopes import exact_slopes

        slopes[places] = exact_slopes(tree, order, x[places].astype(np.float64), slopes[places], goal)


def _misleading_places(chain: Node, x: np.ndarray) -> np.ndarray:
    misleading, guards = _breakpoints(chain)
    places = np.flatnonzero(np.isin(x, misleading)) if misleading.size else np.empty(0, np.intp)
    for start in range(0, x.size if guards else 0, BLOCK):
        block = x[start : start + BLOCK].astype(np.float64, copy=False)
        may_be_zero = np.zeros(block.size, bool)
        with np.errstate(all="ignore"):
            for guard in estimate(guards, block):
                may_be_zero |= abs(guard.value) <= guard.error()
        if (suspects := np.flatnonzero(may_be_zero)).size:
            places = np.append(places, start + suspects[_may_mislead(chain, block[suspects])])
    return places


@lru_cache(maxsize=1024)
def _breakpoints(chain: Node) -> _Breakpoints:
    """Most are constants that x is compared with. Those are judged once, and cost nothing on an array."""
    constants, guards = [], []
    for part in nodes(chain):
        if part.op == "floor":
            guards.append(part.args[0] - node("floor", part.args[0] + Fraction(1, 2)))
        elif part.op == "select":
            a, b = part.args[:2]
            if a is X and b.op == "const" and abs(b.value) <= FLOAT64.largest:
                constants.append(float(b.value))
            else:
                guards.append(a - b)
    points = np.unique(constants)
    varying = tuple(dict.fromkeys(guard for guard in guards if guard.varies))
    return _Breakpoints(points[_may_mislead(chain, points)] if constants else points, varying)


def _may_mislead(chain: Node, x: np.ndarray) -> np.ndarray:
    """Lemma: a slope between the one-sided ones stands. If they differ, there is a kink, and the chain
    rule holds by convention. If they do not, it is the derivative."""
    left, middle, right = evaluate(_with_neighbours(chain), x)
    with np.errstate(all="ignore"):
        leeway = _LEEWAY * abs(middle)
        return ~((np.minimum(left, right) <= middle + leeway) & (middle - leeway <= np.maximum(left, right)))


@lru_cache(maxsize=1024)
def _with_neighbours(chain: Node) -> tuple[Node, Node, Node]:
    return substitute(chain, {X: X - _STEP}), chain, substitute(chain, {X: X + _STEP})
