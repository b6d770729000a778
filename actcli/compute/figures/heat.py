"""Matrices as heat maps: logits, and what vector functions make of each row."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from actcli.compute.figures.asked import PlotOptions
from actcli.compute.figures.curves import padded
from actcli.compute.figures.outliers import bulk, masked
from actcli.compute.values import Evaluator
from actcli.data import TASK, Trace
from actcli.errors import excerpt
from actcli.figure import Heat, Panel, Range
from actcli.frontends.functions import VectorFunction
from actcli.parallel import in_order

_CELLS = 300  # along a side, which leaves each a pixel or more
_TOP_COLUMNS = 12  # of a matrix far wider than that, such as a vocabulary's logits
_FEW_CELLS = 10_000  # among more, a few peaks would leave all the rest dark
Layers = Callable[[np.ndarray], list[np.ndarray]]


def is_attention(trace: Trace) -> bool:
    """Square, and masked or summing to 1 along its rows."""
    if not trace.is_matrix or trace.y is not None or _height(trace) != trace.x.shape[1]:
        return False
    first = trace.x[: min(_height(trace), 16)]
    is_shares = (first >= 0).all() and np.allclose(first.sum(axis=1), 1, atol=0.02)
    return bool(is_shares or masked(first).any())


def _height(trace: Trace) -> int:
    """Of each matrix in a stack of them, such as a layer's attention heads."""
    is_stack = len(trace.stored_shape) > 2 and trace.stored_shape[-2] > 1
    return trace.stored_shape[-2] if is_stack else trace.x.shape[0]


def heat_panels(
    trace: Trace, functions: Sequence[VectorFunction], asked: PlotOptions, named: bool, most: int
) -> list[list[Panel]]:
    """A row of panels for each of the first `most` matrices. A lone matrix shows its logits too."""
    height = _height(trace)
    count = trace.x.shape[0] // height
    if count > most:
        asked.notes.append(
            f"{excerpt(trace.name)}: only the first {most} of its {count:,} matrices are drawn."
        )
    layers = partial(_layers, functions, Evaluator(functions, asked.order, asked.precision))
    matrices = [range(number * height, (number + 1) * height) for number in range(min(count, most))]
    maps, frames = zip(*(_pooled(trace, rows, layers, bool(functions)) for rows in matrices))
    titles, units = zip(*_headings(functions, asked.order))
    # One scale for the whole stack, so that its matrices can be compared.
    limits = [_limits(np.array(stack), unit) for stack, unit in zip(zip(*maps), units)]
    panels = []
    for number, (frame, values) in enumerate(zip(frames, maps)):
        name = _matrix_name(trace, number, count, named or not functions)
        full_titles = [": ".join(filter(None, (name, title))) for title in titles]
        row = list(map(partial(_panel, frame), values, full_titles, units, limits))
        panels.append(row[1:] if functions and count > 1 else row)
    return panels


def _matrix_name(trace: Trace, number: int, count: int, named: bool) -> str:
    name = trace.name if named else ""
    if count > 1:
        name += str(list(map(int, np.unravel_index(number, trace.stored_shape[:-2]))))
    return name


def _headings(functions: Sequence[VectorFunction], order: int) -> list[tuple[str, str]]:
    """The title and the unit of each of the `_layers`."""
    headings = [("logits", "logit") if functions else ("", "value")]
    for function in functions:
        headings.append((function.label, "log-probability" if function.kind.logarithm else "probability"))
        headings += [(f"{function.label}: Jacobian's diagonal", "slope")] * order
    return headings


def _layers(
    functions: Sequence[VectorFunction], evaluator: Evaluator, logits: np.ndarray
) -> list[np.ndarray]:
    """The logits, then each function's values and slopes, with NaN in the masked cells."""
    hidden, layers = masked(functions[0].sign * logits if functions else logits), [logits]
    for function, results in zip(functions, evaluator(logits) if functions else ()):
        layers += results
        probabilities = np.exp(results[0]) if function.kind.logarithm else results[0]
        hidden &= probabilities == 0  # or it is no mask
    return [np.where(hidden | np.isinf(layer), np.nan, layer) for layer in layers]


def _pooled(trace: Trace, rows: range, layers: Layers, has_results: bool) -> tuple[list[np.ndarray], Panel]:
    """Each layer with few enough cells to draw, and the panel that they share."""
    width, down = trace.x.shape[1], math.ceil(len(rows) / _CELLS)
    step = down * max(TASK // width // down, 1)
    blocks = [slice(start, min(start + step, rows.stop)) for start in rows[::step]]
    columns, remarks = np.arange(width), []
    names = list(trace.unit_labels or ()) if width <= _CELLS else []
    if has_results and width > max(_CELLS, 4 * len(rows)):
        peaks = in_order(lambda block: np.fmax.reduce(layers(trace.x[block])[1]), blocks)
        columns = np.sort(np.argsort(-reduce(np.fmax, peaks), kind="stable")[:_TOP_COLUMNS])
        names = list(map(str, columns.tolist()))
        remarks.append(f"the {len(columns)} likeliest of {width:,} columns")
    across = math.ceil(len(columns) / _CELLS)
    if down * across > 1:
        remarks.append(f"a cell is the largest of {down} × {across}")

    def pool(block: slice) -> np.ndarray:
        found = np.array([layer[:, columns] for layer in layers(trace.x[block])])
        found = np.fmax.reduceat(found, range(0, found.shape[1], down), axis=1)
        return np.fmax.reduceat(found, range(0, len(columns), across), axis=2)

    labels = trace.labels[rows.start : rows.stop] if trace.labels else ()
    heat = Heat(np.empty(0), "", (0, 1), (len(rows), len(columns)), "", labels, names)
    frame = Panel([], x_label="column", y_label="row", heat=heat, remark="; ".join(remarks))
    return list(np.concatenate(list(in_order(pool, blocks)), axis=1)), frame


def _limits(values: np.ndarray, unit: str) -> Range:
    drawn = values[~np.isnan(values)]
    whole = (float(drawn.min()), float(drawn.max())) if len(drawn) else (0.0, 1.0)
    lo, hi = bulk(drawn, whole)
    if unit in ("probability", "slope") and whole[0] >= 0:
        lo, hi = 0, hi if len(drawn) / len(values) > _FEW_CELLS else whole[1]
    return (lo, hi) if lo < hi else padded((lo, hi))


def _panel(frame: Panel, values: np.ndarray, title: str, unit: str, limits: Range) -> Panel:
    assert frame.heat
    blank = "masked or not finite" if np.isnan(values).any() else ""
    return frame._replace(
        title=title, heat=frame.heat._replace(values=values, label=unit, limits=limits, blank=blank)
    )
