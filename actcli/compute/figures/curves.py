"""Sample a function finely enough to draw, with breaks at jumps and poles."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from actcli.compute.landmarks import landmarks
from actcli.compute.values import Evaluator, Precision
from actcli.figure import Range, View
from actcli.formula.tree import Node
from actcli.frontends.functions import Function

POINTS = 501  # to start from
_MOST_ADDED = 30_000
_TOLERANCE = 1 / 3000  # of the height: how far the line may stray from the function
_FINEST = 1e-12  # of the width: a step that stays steep at this size is a jump


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    bulk: Range | None  # of the values, apart from those beside a pole


def spaced(span: Range, points: int, view: View) -> np.ndarray:
    if view.log_x:
        return np.geomspace(*span, points)
    share = np.linspace(0, 1, points)
    return span[0] * (1 - share) + span[1] * share  # their difference can overflow


def function_curve(
    function: Function, order: int, precision: Precision, span: Range, view: View, points: int | None
) -> Curve:
    evaluator = Evaluator([function], order, precision)
    if precision.dtype and precision.dtype.digits < 53:  # every step is a jump, so nothing is refined
        x = np.unique(precision.inputs(spaced(span, points or 8 * POINTS, view)))
        return sampled_curve(x, evaluator(x)[0][-1], view)
    return trace_out(
        lambda x: evaluator(x)[0][-1], [function.tree], spaced(span, max(points or 0, POINTS), view), view
    )


def sampled_curve(x: np.ndarray, y: np.ndarray, view: View) -> Curve:
    y = np.where(np.isfinite(y) & np.isfinite(x), y, np.nan)
    return Curve(x, y, _range(y, view))


def _range(y: np.ndarray, view: View) -> Range | None:
    y = y[np.isfinite(y) & (y > (0 if view.log_y else -np.inf))]
    return (float(y.min()), float(y.max())) if len(y) else None


def trace_out(
    function: Callable[[np.ndarray], np.ndarray], trees: list[Node], grid: np.ndarray, view: View
) -> Curve:
    """Sample a function on a grid, and more finely where a straight line would stray from it.

    Args:
        trees: the formulas that the function is made from, which tell where its kinks and poles may be.
    """
    places, near = map(np.concatenate, zip(*(landmarks(tree, grid) for tree in trees)))
    x = np.union1d(grid, near)
    y = function(x)
    width = grid[-1] / 2 - grid[0] / 2
    with np.errstate(all="ignore"):
        is_linear = not (view.log_x or view.log_y)
        poles = _poles(function, np.append(places, grid[[0, -1]]), grid) if is_linear else np.empty(0)
        away = np.ones(len(x), bool)
        for pole in poles:
            away &= abs(x - pole) > width * 0.05 / max(len(poles) / 4, 1)
        bulk = _range(y[away], view) or _range(y, view)
        x, y, jumps = _refined(function, x, y, width, view.y_limits or bulk or (1.0, 2.0), view)
    breaks = sorted([*poles, *jumps])
    at = np.concatenate([np.searchsorted(x, breaks, side) for side in ("left", "right")])
    x, y = np.insert(x, at, np.tile(breaks, 2)), np.insert(np.where(np.isfinite(y), y, np.nan), at, np.nan)
    return Curve(x, y, bulk if len(poles) else _range(y, view))


def _refined(
    function: Callable[[np.ndarray], np.ndarray],
    x: np.ndarray,
    y: np.ndarray,
    width: float,
    y_ends: Range,
    view: View,
) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """Halve each step whose middle lies off its line. Returns the points, and the places of jumps."""
    lo, hi = _scaled(np.array(y_ends), view.log_y)
    height = max(hi / 2 - lo / 2, abs(hi) * 1e-11, 1e-300) * 2

    def level(values: np.ndarray) -> np.ndarray:
        return np.clip((_scaled(values, view.log_y) - lo) / height, -1, 2)

    unsettled, jumps, limit = np.arange(len(x) - 1), list[float](), len(x) + _MOST_ADDED
    while len(unsettled) and len(x) + len(unsettled) < limit:
        a, b = x[unsettled], x[unsettled + 1]
        middle = np.sqrt(a) * np.sqrt(b) if view.log_x else a / 2 + b / 2
        found = function(middle)
        left, centre, right = level(y[unsettled]), level(found), level(y[unsettled + 1])
        strays = (abs(centre - (left + right) / 2) > _TOLERANCE) | (np.isnan(left) != np.isnan(right))
        strays |= np.isnan(centre) != np.isnan(left)
        finest = (b - a < _FINEST * (b if view.log_x else width)) | (middle <= a) | (middle >= b)
        jumps += middle[strays & finest].tolist()
        split = strays & ~finest
        x = np.insert(x, unsettled[split] + 1, middle[split])
        y = np.insert(y, unsettled[split] + 1, found[split])
        firsts = unsettled[split] + np.arange(split.sum())
        unsettled = np.stack([firsts, firsts + 1], axis=1).ravel()
    return x, y, jumps


def _scaled(y: np.ndarray, log: bool) -> np.ndarray:
    return np.log(y) if log else y


def _poles(function: Callable[[np.ndarray], np.ndarray], places: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The places where the function is still growing at the last digits of x."""
    scale = np.maximum(abs(places), grid[-1] / 2 - grid[0] / 2)[:, None]
    sizes = [
        abs(function(np.clip(places[:, None] + scale * [-gap, gap], grid[0], grid[-1])))
        for gap in (1e-14, 1e-11, 1e-8)
    ]
    return np.unique(places[((sizes[0] > 1.15 * sizes[1]) & (sizes[1] > 1.15 * sizes[2])).any(axis=1)])


def y_limits(curves: list[Curve], view: View) -> Range | None:
    """None, which leaves them to the back end, unless a pole has to be cut off."""
    bulks = [curve.bulk for curve in curves if curve.bulk]
    if view.y_limits or all(curve.bulk == _range(curve.y, view) for curve in curves):
        return view.y_limits
    return padded((min(lo for lo, _ in bulks), max(hi for _, hi in bulks)))


def padded(ends: Range, share: float = 0.05) -> Range:
    margin = ends[1] * share - ends[0] * share or max(abs(ends[0]) / 10, 1)
    return ends[0] - margin, ends[1] + margin
