"""The table of `eval`: a row per input."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from actcli.compute.values import PREFIXES, Evaluator
from actcli.data import GAP, LEADING_COLUMNS, X_KIND, Trace, is_gap
from actcli.errors import Error, excerpt
from actcli.results.tables import Block, Table
from actcli.spreadsheets import is_printed_value

_RESERVED = ("X", X_KIND, *LEADING_COLUMNS)  # a reader would not take these for outputs
_PERHAPS_NO_WORD = (
    r"(?i)[-+−]?([.,]?\d([.,_'’\s\da-fxp]|(?<=[dep])[-+−])*|\.?nan|\.?inf|infinity)"  # a number
    r"|[-–—~]*|#?n/?a|<na>|null|none"  # a gap
)


def value_columns(evaluator: Evaluator) -> list[str]:
    """A name for each function and each of its derivatives."""
    prefixes = PREFIXES[: evaluator.order + 1]
    return [prefix + label for label in evaluator.labels for prefix in prefixes]


def _has_doubtful_x(trace: Trace) -> bool:
    """Whether its x holds labels that a reader might not know for such."""
    if not trace.text_x or trace.labels is None:
        return False
    doubtful = sum(map(bool, map(re.compile(_PERHAPS_NO_WORD).fullmatch, map(str.strip, trace.labels))))
    return 2 * doubtful >= len(trace.labels) or "" in trace.labels or any(map(is_printed_value, trace.labels))


def need_every_logit(trace: Trace, rows: slice, gaps: np.ndarray) -> None:
    """Each output of a vector function depends on all its inputs. `gaps` are those of these rows."""
    if gaps.any():
        row = rows.start + np.nonzero(gaps)[0][0] + 1
        raise Error(
            f"trace {excerpt(trace.name)}: a logit is missing in row {row}.",
            "Fill it in, or write -inf to mask it.",
        )


def _marked(values: np.ndarray, gaps: np.ndarray, mark: float = GAP) -> np.ndarray:
    return np.where(gaps, mark, values) if np.count_nonzero(gaps) else values


def listing(traces: Sequence[Trace], evaluator: Evaluator) -> Table:
    """The traces' inputs and what the functions give there. Each block is computed when it is asked for."""
    leading = _leading_columns(traces)
    trailing = [X_KIND] if any(map(_has_doubtful_x, traces)) else []
    columns = list(leading)
    for name in value_columns(evaluator):
        while name in columns or name in _RESERVED:  # such as the formula y=2*x beside the data's y
            name += "_"
        columns.append(name)

    def block(trace: Trace, rows: slice) -> Block:
        x, times, outputs = _evaluated(trace, rows, evaluator)
        cells = _input_cells(trace, rows, x) | {"times": times}
        return [*map(cells.get, leading), *outputs, *map(cells.get, trailing)]

    blocks = [partial(block, trace, rows) for trace in traces for rows in evaluator.blocks(trace)]
    return Table(columns + trailing, blocks, sum(math.prod(trace.x.shape) for trace in traces))


def _leading_columns(traces: Sequence[Trace]) -> list[str]:
    has_matrix = any(trace.is_matrix for trace in traces)
    wanted = {
        "trace": len(traces) > 1,
        "row": has_matrix,
        "unit": has_matrix,
        "label": any(trace.labels is not None and not trace.text_x for trace in traces),
        "x": True,
        "y": any(trace.y is not None for trace in traces),
        "times": any(trace.times is not None for trace in traces),
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


def _evaluated(
    trace: Trace, rows: slice, evaluator: Evaluator
) -> tuple[np.ndarray, np.ndarray | None, list[np.ndarray]]:
    """The inputs of these rows, their factors and each column of outputs. A missing input gives gaps."""
    given = trace.inputs[rows]
    gaps = is_gap(given)
    if evaluator.has_vector:
        need_every_logit(trace, rows, gaps)
    inputs = evaluator.inputs(_marked(given, gaps, np.nan))
    x, times, results = _marked(inputs, gaps), None, evaluator(inputs)
    if trace.times is not None:
        from actcli.compute.gating import multiplied

        given = trace.times[rows]
        no_factor = is_gap(given)
        factors = evaluator.inputs(_marked(given, no_factor, np.nan), "times")
        times, gaps = _marked(factors, no_factor).ravel(), gaps | no_factor
        results = multiplied(evaluator, inputs, factors, results)
    return x, times, [_marked(values, gaps).ravel() for orders in results for values in orders]


def _input_cells(trace: Trace, rows: slice, inputs: np.ndarray) -> dict[str, Any]:
    """What stands before and after the outputs, by column."""
    width = inputs.size // len(inputs)
    labels = None if trace.labels is None else list(trace.labels[rows])
    if labels and width > 1:
        labels = [text for text in labels for _ in range(width)]
    cells: dict[str, Any] = {"trace": trace.name}
    if trace.text_x:
        cells |= {"x": labels, "y": inputs.ravel(), X_KIND: "label"}
    else:
        cells |= {
            "label": labels,
            "x": inputs.ravel(),
            "y": None if trace.y is None else trace.y[rows].ravel(),
        }
    if trace.is_matrix:
        cells["row"], cells["unit"] = np.divmod(np.arange(rows.start * width, rows.stop * width), width)
    return cells
