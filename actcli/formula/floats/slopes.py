"""Mend the chain rule's slopes on an array, at the few points where they are not the true ones."""

from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from actcli.formula.derivative import derivatives
from actcli.formula.floats.arrays import estimate
from actcli.formula.floats.evaluate import BLOCK, Goal, evaluate
from actcli.formula.floats.formats import FLOAT64
from actcli.formula.tree import Node, X, interpret, node, nodes, substitute

_STEP = Fraction(1, 2**40)  # from a breakpoint to where its one-sided slopes are read
_LEEWAY = 1e-10  # the share by which a slope may change over that step
_MOST_LINES = 16

_Line = tuple[Fraction, Fraction]  # gradient*x + offset


class _Breakpoints(NamedTuple):
    misleading: np.ndarray  # of those that are known beforehand, the ones where the chain rule may be wrong
    guards: tuple[Node, ...]  # the others lie where one of these is 0


def true_slopes(tree: Node, x: np.ndarray) -> np.ndarray:
    """The first derivative at an array of any shape, as `eval -d` gives it."""
    values, slopes = evaluate(derivatives(tree, 1), x.ravel())
    mend_slopes(tree, 1, x.ravel(), values, slopes, Goal())
    return slopes.reshape(x.shape)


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
    """Most lie where a line crosses 0. Those are judged once, and cost nothing on an array."""
    roots, guards = set(), []
    for guard in _guards(chain):
        if (lines := interpret((guard,), _lines)[0]) is None:
            guards.append(guard)
        else:
            roots |= {-offset / gradient for gradient, offset in lines if gradient}
    points = np.unique([float(root) for root in roots if abs(root) <= FLOAT64.largest])
    return _Breakpoints(points[_may_mislead(chain, points)] if points.size else points, tuple(guards))


def _guards(tree: Node) -> list[Node]:
    """At each breakpoint, one of these is 0."""
    guards = []
    for part in nodes(tree):
        if part.op == "floor":
            guards.append(part.args[0] - node("floor", part.args[0] + Fraction(1, 2)))
        elif part.op == "select":
            guards.append(part.args[0] - part.args[1])
    return [guard for guard in dict.fromkeys(guards) if guard.varies]


def _lines(tree: Node, *args: set[_Line] | None) -> set[_Line] | None:
    """A few lines, such that the tree is one of them at every x. None if there are none to be had."""
    if tree is X:
        return {(Fraction(1), Fraction(0))}
    if tree.op == "const":
        return {(Fraction(0), tree.value)}
    operands = args[2:] if tree.op == "select" else args
    known = [lines for lines in operands if lines and len(lines) <= _MOST_LINES]
    if len(known) < len(operands):
        return None
    return set().union(*known) if tree.op in ("select", "tie") else _combined(tree, *known)


def _combined(tree: Node, *operands: set[_Line]) -> set[_Line] | None:
    match tree.op:
        case "neg":
            return {(-a, -b) for a, b in operands[0]}
        case "add":
            return {(a + c, b + d) for (a, b), (c, d) in product(*operands)}
        case "mul" if not all(arg.varies for arg in tree.args):
            return {(a * d + b * c, b * d) for (a, b), (c, d) in product(*operands)}
    return None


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
