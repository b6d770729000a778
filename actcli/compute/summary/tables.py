"""The tables of a summary: by trace, by unit and by layer."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from actcli.compute.summary.tally import Line, Per, Summariser, Summary
from actcli.compute.values import Evaluator, Precision
from actcli.data import Trace
from actcli.frontends.functions import AnyFunction
from actcli.results.summaries import UnitCount
from actcli.results.tables import Table

Cells = dict[str, Any]  # by column: an array with an entry per row, or one text or None for all


class Report(NamedTuple):
    rows: list[Cells]  # for each trace and line
    counts: list[UnitCount]
    gaps: dict[str, int]  # by trace
    evaluator: Evaluator

    def table(self) -> Table:
        blocks = [list(cells.values()).copy for cells in self.rows]
        return Table(list(self.rows[0]), blocks, sum(len(cells["n"]) for cells in self.rows))


def in_natural_order(traces: Sequence[Trace]) -> list[Trace]:
    """With 2 before 10."""

    def key(trace: Trace) -> list[Any]:
        parts = re.split(r"0*([0-9]+)", trace.name)
        return [(len(part), part) if place % 2 else part for place, part in enumerate(parts)]

    return sorted(traces, key=key)


def summarise(
    traces: Sequence[Trace],
    axes: Sequence[int | None],
    functions: Sequence[AnyFunction],
    order: int,
    precision: Precision,
    saturation: float,
    per: Per,
) -> Report:
    """`axes` are those of each trace's units. Derivatives up to `order` get rows of their own."""
    needs_slopes = order or any(trace.times is not None for trace in traces)
    threshold = None if needs_slopes else saturation
    evaluator = Evaluator(functions, max(order, 1), precision, threshold)
    rows, counts, gaps = [], [], {}
    with np.errstate(all="ignore"):
        for summary in Summariser(evaluator, order, saturation, threshold, per)(traces, axes):
            name = summary.trace.name
            gaps[name] = max(int(line.statistics.gaps.sum()) for line in summary.tally.lines)
            for place, line in enumerate(summary.tally.lines):
                dead = summary.dead[place] if per else None
                cells = _common(summary.trace, line, per)
                if evaluator.has_vector and per != "unit":
                    nats = _entropy(line)
                    cells |= {"entropy": nats, "perplexity": None if nats is None else np.exp(nats)}
                rows.append(cells | _by_unit(summary, dead, per) if per else cells)
                if per == "unit" and dead is not None:
                    label = line.label if len(traces) == 1 else f"{name}, {line.label}"
                    counts.append(_count(label, summary, line, dead, cells))
    return Report(rows, counts, gaps, evaluator)


def _common(trace: Trace, line: Line, per: Per) -> Cells:
    found, is_function = line.statistics, line.role == "function"
    figures = {"min": found.least, "max": found.greatest, "mean": found.mean, "std": found.std}
    return {
        "trace": trace.name,
        "function": line.label,
        **({"unit": np.arange(len(found.n))} if per == "unit" else {}),
        "n": found.n,
        "nonfinite": math.prod(trace.x.shape) // len(found.n) - found.n - found.gaps,
        **{name: np.where(found.n > 0, figure, np.nan) for name, figure in figures.items()},
        "zero_share": found.zeros / found.n,
        "saturated_share": found.saturated / found.n if is_function else None,
        "max_abs_error": found.worst_error if is_function and trace.outputs is not None else None,
    }


def _by_unit(summary: Summary, dead: np.ndarray | None, per: Per) -> Cells:
    (finite, active), inputs = summary.tally.signs, summary.tally.inputs
    if per == "unit":
        return {"dead": dead, "active_share": active / finite}
    units = len(summary.never_active)
    return {
        "units": np.array([units]),
        "samples": np.array([math.prod(summary.trace.x.shape) // units]),
        "dead": None if dead is None else dead.sum(keepdims=True),
        "never_active": summary.never_active.sum(keepdims=True),
        "active_share": active / finite,
        "input_mean": inputs and np.where(inputs.n > 0, inputs.mean, np.nan),
        "input_std": inputs and np.where(inputs.n > 0, inputs.std, np.nan),
    }


def _entropy(line: Line) -> np.ndarray | None:
    if line.entropies is None:
        return None
    rows, total = line.entropies
    return np.array([total / rows])


def _count(label: str, summary: Summary, line: Line, dead: np.ndarray, cells: Cells) -> UnitCount:
    nats = _entropy(line)
    return UnitCount(
        label=label,
        dead=int(dead.sum()),
        units=len(dead),
        samples=math.prod(summary.trace.x.shape) // len(dead),
        nonfinite=int(cells["nonfinite"].sum()),
        is_data=line.role == "data",
        entropy=None if nats is None else nats.item(),
    )
