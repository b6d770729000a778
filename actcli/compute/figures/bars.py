"""Panels of named values: labelled data, and logits beside what vector functions make of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from actcli.compute.figures.asked import PlotOptions
from actcli.compute.figures.outliers import masked
from actcli.compute.values import Evaluator
from actcli.compute.vectors import entropy
from actcli.data import Layout, Trace, is_gap
from actcli.errors import Error, excerpt
from actcli.figure import Kind, Panel, Series
from actcli.frontends.functions import VectorFunction

_MOST_LOGITS, _MOST_BARS = 12, 1000


def category_panel(traces: Sequence[Trace], styles: Mapping[str, int], layout: Layout) -> Panel:
    """Of traces that have text for x."""
    places: dict[tuple[str, int], int] = {}
    series = []
    for trace in traces:
        seen: dict[str, int] = {}
        x = []
        for label in trace.labels or ():
            seen[label] = seen.get(label, 0) + 1  # a repeated label gets a bar of its own
            x.append(places.setdefault((label, seen[label]), len(places)))
        has_lines = "lines" in trace.mode or len(x) > _MOST_BARS
        kind: Kind = "line" if has_lines else "markers" if "markers" in trace.mode else "bars"
        series.append(
            Series(trace.name, np.array(x, float), _finite(trace.inputs[:]), kind, styles[trace.name])
        )
    sideways = all(trace.mode == "horizontal bar" for trace in traces)
    x_label, y_label = (layout.y, layout.x) if sideways else (layout.x, layout.y)
    names = [label for label, _ in places]
    return Panel(
        series, layout.title, x_label=x_label, y_label=y_label, categories=names, horizontal=sideways
    )


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


class _Logits(NamedTuple):
    values: np.ndarray
    names: Sequence[str] | None  # by place in the trace
    places: np.ndarray  # in the trace, which may have gaps

    def name(self, index: int) -> str:
        place = int(self.places[index])
        return self.names[place] if self.names else str(place)


def _read_logits(trace: Trace, sign: int) -> _Logits:
    logits = trace.inputs[:].ravel()
    present = np.flatnonzero(~is_gap(logits))
    logits = logits[present]
    if np.isnan(logits).any() or not len(logits):
        raise Error(f"{excerpt(trace.name)} has a logit that is no number.", "Correct or remove it.")
    if (sign * logits == -np.inf).all():
        raise Error(f"{excerpt(trace.name)} has only masked logits.", "Give at least one that is finite.")
    return _Logits(logits, None if trace.is_matrix else trace.labels, present)


def logit_panels(
    trace: Trace, functions: Sequence[VectorFunction], asked: PlotOptions, named: bool
) -> list[Panel]:
    """The logits, and what each function makes of them. Of many, those with the most probability."""
    logits = _read_logits(trace, functions[0].sign)
    count, signed = len(logits.values), functions[0].sign * logits.values
    results = Evaluator(functions, asked.order, asked.precision)(logits.values)
    shown, subtitle = np.arange(count), [trace.name] if named else []
    if count > _MOST_LOGITS:
        shown = np.lexsort((-signed, -results[0][0]))[: _MOST_LOGITS - 2]
        subtitle.append(f"top {len(shown)} of {count:,}")
    names = [logits.name(index) for index in shown.tolist()]
    sideways = max(map(len, names)) * len(names) > 16
    frame = Panel(
        [], x_label="", categories=[*names, "the rest"] if len(shown) < count else names, horizontal=sideways
    )
    hidden, values = masked(signed)[shown], logits.values[shown]
    off_scale = [f"{names[i]} at {values[i]:.3g}" for i in np.flatnonzero(hidden | np.isinf(values))]
    title = f"logits\n{', '.join(subtitle)}".strip()
    first = _filled(frame, np.where(hidden, np.nan, values), "markers", title, "logit", 0)
    panels = [
        first._replace(keeps_axes=True, remark=f"not shown: {', '.join(off_scale)}" if off_scale else "")
    ]
    for function, outputs in zip(functions, results):
        panels += _output_panels(frame, function, outputs, shown, hidden)
    return panels


def _output_panels(
    frame: Panel,
    function: VectorFunction,
    outputs: Sequence[np.ndarray],
    shown: np.ndarray,
    hidden: np.ndarray,
) -> list[Panel]:
    """Its values and its slopes. Logarithms are dots, since 0 is no baseline for them."""
    values, *slopes = outputs
    title = f"{function.label}\nentropy {entropy(function, values)[0]:.3g} nats"
    heights = values[shown]
    if function.kind.logarithm:
        panel = _filled(frame, np.where(hidden, np.nan, heights), "markers", title, "log-probability", 1)
    else:
        if len(shown) < len(values):
            heights = np.append(heights, np.delete(values, shown).sum())
        panel = _filled(frame, heights, "bars", title, "probability", 1)._replace(y_limits=(0, 1))
    title = f"{function.label}\nJacobian's diagonal"
    slope_frame = frame._replace(is_derivative=True)
    return [panel, *(_filled(slope_frame, slope[shown], "bars", title, "slope", 2) for slope in slopes)]


def _filled(frame: Panel, values: np.ndarray, kind: Kind, title: str, y_label: str, style: int) -> Panel:
    series = Series("", np.arange(float(len(values))), _finite(values), kind, style)
    return frame._replace(series=[series], title=title, y_label=y_label)
