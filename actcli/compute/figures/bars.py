"""Panels of named values: labelled data, and logits beside what vector functions make of them."""

from collections.abc import Mapping, Sequence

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


def logit_panels(
    trace: Trace, functions: Sequence[VectorFunction], asked: PlotOptions, named: bool
) -> list[Panel]:
    """Of many logits, those with most probability. Logarithms are dots, since 0 is no baseline for them."""
    logits = trace.inputs[:].ravel()
    present = np.flatnonzero(~is_gap(logits))
    logits, labels = logits[present], () if trace.is_matrix else trace.labels
    if np.isnan(logits).any() or not len(logits):
        raise Error(f"{excerpt(trace.name)} has a logit that is no number.", "Correct or remove it.")
    if (functions[0].sign * logits == -np.inf).all():
        raise Error(f"{excerpt(trace.name)} has only masked logits.", "Give at least one that is finite.")
    results, signed = Evaluator(functions, asked.order, asked.precision)(logits), functions[0].sign * logits
    shown, notes = np.arange(len(logits)), [trace.name] if named else []
    if len(logits) > _MOST_LOGITS:
        shown = np.lexsort((-signed, -results[0][0]))[: _MOST_LOGITS - 2]
        notes.append(f"top {len(shown)} of {len(logits):,}")
    hidden, has_rest = masked(signed)[shown], len(shown) < len(logits)
    names = [labels[place] if labels else str(place) for place in present[shown].tolist()]
    sideways = max(map(len, names)) * len(names) > 16
    if has_rest:
        names.append("the rest")
    off_scale = [
        f"{names[i]} at {logits[shown[i]]:.3g}" for i in np.flatnonzero(hidden | np.isinf(logits[shown]))
    ]

    def panel(values: np.ndarray, kind: Kind, title: str, axis: str, style: int) -> Panel:
        heights = _finite(np.where(hidden, np.nan, values) if kind == "markers" else values)
        series = Series("", np.arange(float(len(values))), heights, kind, style)
        return Panel([series], title, x_label="", y_label=axis, categories=names, horizontal=sideways)

    first = panel(logits[shown], "markers", f"logits\n{', '.join(notes)}".strip(), "logit", 0)
    panels = [
        first._replace(keeps_axes=True, remark=f"not shown: {', '.join(off_scale)}" if off_scale else "")
    ]
    for function, (values, *slopes) in zip(functions, results):
        title = f"{function.label}\nentropy {entropy(function, values)[0]:.3g} nats"
        if function.kind.logarithm:
            panels.append(panel(values[shown], "markers", title, "log-probability", 1))
        else:
            heights = np.append(values[shown], np.delete(values, shown).sum()) if has_rest else values[shown]
            panels.append(panel(heights, "bars", title, "probability", 1)._replace(y_limits=(0, 1)))
        panels += [
            panel(s[shown], "bars", f"{function.label}\nJacobian's diagonal", "slope", 2) for s in slopes
        ]
    return panels
