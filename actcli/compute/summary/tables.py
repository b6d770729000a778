"""The tables of a summary: by trace, by unit and by layer."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from actcli.compute.summary.statistics import Statistics
from actcli.compute.summary.tally import Line, Per, Summary
from actcli.data import Trace
from actcli.results.summaries import UnitCount
from actcli.results.tables import Table

Cells = dict[str, Any]  # by column: an array with an entry per row, or one text or None for all


class Report(NamedTuple):
    """A summary's table, and what its notes and its figure are made from."""

    rows: list[Cells]  # for each trace and line
    drawn: list[Cells]  # those that are not of derivatives
    counts: list[UnitCount]  # only by unit

    def table(self) -> Table:
        blocks = [list(cells.values()).copy for cells in self.rows]
        return Table(list(self.rows[0]), blocks, sum(len(cells["n"]) for cells in self.rows))


def in_natural_order(traces: Sequence[Trace]) -> list[Trace]:
    """Sorted by name, with 2 before 10."""

    def key(trace: Trace) -> list[Any]:
        parts = re.split(r"0*([0-9]+)", trace.name)
        return [(len(part), part) if place % 2 else part for place, part in enumerate(parts)]

    return sorted(traces, key=key)


def report(summaries: Sequence[Summary], per: Per, with_entropy: bool = False) -> Report:
    """Lay the summaries out as rows. `with_entropy` adds the columns of the softmax family."""
    found = Report([], [], [])
    for summary in summaries:
        for place, line in enumerate(summary.tally.lines):
            with np.errstate(all="ignore"):
                cells = _row(summary, place, per, with_entropy)
                if per == "unit" and (dead := summary.dead[place]) is not None:
                    label = line.label if len(summaries) == 1 else f"{summary.name}, {line.label}"
                    found.counts.append(_count(label, summary, line, dead, cells))
            found.rows.append(cells)
            if line.role != "derivative":
                found.drawn.append(cells)
    return found


def _row(summary: Summary, place: int, per: Per, with_entropy: bool) -> Cells:
    line = summary.tally.lines[place]
    cells = _common(summary, line, per)
    if per == "unit":
        finite, active = summary.tally.signs
        return cells | {"dead": summary.dead[place], "active_share": active / finite}
    if with_entropy:
        nats = _entropy(line)
        cells |= {"entropy": nats, "perplexity": None if nats is None else np.exp(nats)}
    if per == "layer":
        cells |= _layer(summary, summary.dead[place]) | _outliers(line.statistics, summary.peak_units[place])
    return cells


def _common(summary: Summary, line: Line, per: Per) -> Cells:
    found = line.statistics
    figures = {"min": found.least, "max": found.greatest, "mean": found.mean, "std": found.std}
    return {
        "trace": summary.name,
        "function": line.label,
        **({"unit": np.arange(len(found.n))} if per == "unit" else {}),
        "n": found.n,
        "nonfinite": summary.size // len(found.n) - found.n - found.gaps,
        **{name: np.where(found.n > 0, figure, np.nan) for name, figure in figures.items()},
        "zero_share": found.zeros / found.n,
        "saturated_share": found.saturated / found.n if line.has_slopes else None,
        "max_abs_error": found.worst_error if line.role == "function" and summary.has_targets else None,
    }


def _layer(summary: Summary, dead: np.ndarray | None) -> Cells:
    (finite, active), inputs = summary.tally.signs, summary.tally.inputs
    units = len(summary.never_active)
    return {
        "units": np.array([units]),
        "samples": np.array([summary.size // units]),
        "dead": None if dead is None else dead.sum(keepdims=True),
        "never_active": summary.never_active.sum(keepdims=True),
        "active_share": active / finite,
        "input_mean": inputs and np.where(inputs.n > 0, inputs.mean, np.nan),
        "input_std": inputs and np.where(inputs.n > 0, inputs.std, np.nan),
    }


def _outliers(found: Statistics, peak_unit: int | None) -> Cells:
    return {
        "peak": np.where(found.n > 0, found.peak, np.nan),
        "peak_unit": None if peak_unit is None else np.array([peak_unit]),
        "kurtosis": np.where(found.least < found.greatest, found.kurtosis, np.nan),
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
        samples=summary.size // len(dead),
        nonfinite=int(cells["nonfinite"].sum()),
        is_data=line.role == "data",
        entropy=None if nats is None else nats.item(),
    )
