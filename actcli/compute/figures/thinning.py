"""Reduce any number of points to those that can be seen."""

from collections.abc import Callable

import numpy as np

from actcli.compute.figures.curves import spaced
from actcli.compute.grids import extent
from actcli.data import Rows, row_blocks
from actcli.figure import Range, View
from actcli.parallel import in_order

DRAWN_WHOLE = 5_000  # points
_CELLS = 700  # along each side of a cloud of points
Points = tuple[np.ndarray, np.ndarray]


def envelope(
    points: Callable[[slice], Points], blocks: list[slice], span: Range, view: View
) -> Points | None:
    """The lowest and highest point in each pixel column. None unless x is in order, which this needs."""
    columns = min(int((view.size[0] if view.size else 6) * view.dpi), 10_000)
    edges = spaced(span, columns + 1, view)

    def ends(rows: slice) -> tuple[float, float, np.ndarray, np.ndarray, np.ndarray] | None:
        x, y = points(rows)
        first, last = x[0], x[-1]
        x, y = (x[::-1], y[::-1]) if first > last else (x, y)
        if not (x[1:] >= x[:-1]).all():
            return None
        starts = np.append(np.searchsorted(x, edges[:-1]), np.searchsorted(x, edges[-1], "right"))
        filled = np.flatnonzero(np.diff(starts))
        y = y[: starts[-1]] if np.isfinite(y.sum()) else np.where(np.isfinite(y), y, np.nan)[: starts[-1]]
        low, high = (
            pick.reduceat(y, starts[filled]) if len(filled) else y[:0] for pick in (np.fmin, np.fmax)
        )
        return first, last, filled, low, high

    low, high, seen = np.full(columns, np.nan), np.full(columns, np.nan), np.zeros(columns, bool)
    order: list[float] = []
    for found in in_order(ends, blocks):
        if found is None:
            return None
        first, last, filled, lows, highs = found
        order += first, last
        low[filled], high[filled] = np.fmin(low[filled], lows), np.fmax(high[filled], highs)
        seen[filled] = True
    if order != sorted(order) and order != sorted(order, reverse=True):
        return None
    pairs = np.stack([low, high], axis=1)[seen]
    pairs[1::2] = pairs[1::2, ::-1].copy()  # so that the line crosses each column once
    return np.repeat((edges[:-1] / 2 + edges[1:] / 2)[seen], 2), pairs.ravel()


def cloud(x: Rows, y: Rows, span: Range, view: View) -> Points:
    """One point from each cell of a fine grid that holds any."""
    y_span = view.y_limits or extent(y, positive=view.log_y) or (0.0, 1.0)

    def cell(values: np.ndarray, ends: Range, log: bool) -> np.ndarray:
        values, lo, hi = (np.log(part) if log else np.divide(part, 2) for part in (values, *ends))
        return np.rint((values - lo) / (hi - lo or 1) * (_CELLS - 1))

    def occupied(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        xs, ys = x[rows].ravel(), y[rows].ravel()
        with np.errstate(all="ignore"):
            i, j = cell(xs, span, view.log_x), cell(ys, y_span, view.log_y)
        inside = (i >= 0) & (i < _CELLS) & (j >= 0) & (j < _CELLS)
        return (i[inside] * _CELLS + j[inside]).astype(int), xs[inside], ys[inside]

    kept = np.full((2, _CELLS * _CELLS), np.nan)
    for cells, xs, ys in in_order(occupied, row_blocks(x)):
        kept[0, cells], kept[1, cells] = xs, ys
    kept = kept[:, ~np.isnan(kept[0])]
    return kept[0], kept[1]
