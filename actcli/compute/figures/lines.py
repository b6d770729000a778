"""Panels of curves and traces against x."""

import math
from collections.abc import Mapping, Sequence

from actcli.compute.figures.asked import ORDER_NAMES, PlotOptions
from actcli.compute.figures.curves import sampled_curve, y_limits
from actcli.compute.figures.sweeps import looks
from actcli.compute.figures.thinning import DRAWN_WHOLE, cloud, envelope
from actcli.compute.values import Evaluator
from actcli.data import Trace, row_blocks
from actcli.errors import Error, excerpt
from actcli.figure import Kind, Panel, Range, Series, View
from actcli.frontends.functions import Function

Styles = Mapping[str, int]  # by the trace's name, so that a legend's entry means one look


def trace_series(trace: Trace, style: int, span: Range, view: View) -> Series:
    y = trace.y
    assert y is not None
    kind = _kind(trace)
    if math.prod(trace.x.shape) <= DRAWN_WHOLE:
        return Series(trace.name, *sampled_curve(trace.x[:].ravel(), y[:].ravel(), view)[:2], kind, style)
    if kind != "markers" and (
        points := envelope(lambda rows: (trace.x[rows].ravel(), y[rows].ravel()), row_blocks(y), span, view)
    ):
        return Series(trace.name, *points, "dense", style)
    return Series(trace.name, *cloud(trace.x, y, span, view), "dots", style)


def _kind(trace: Trace) -> Kind:
    if "bar" in trace.mode:
        return "bars"
    if "markers" in trace.mode:
        return "line+markers" if "lines" in trace.mode else "markers"
    if "lines" in trace.mode:
        return "line"
    if trace.is_matrix:
        return "markers"
    return "line+markers" if trace.x.shape[0] < 20 else "line"  # Plotly's default


def curve_panels(
    traces: Sequence[Trace], functions: Sequence[Function], styles: Styles, asked: PlotOptions
) -> list[Panel]:
    """A panel per order of derivative, with the traces in the first."""
    span, view, layout = asked.span_of(traces), asked.view, asked.layout
    measured, unmeasured = [t for t in traces if t.y is not None], [t for t in traces if t.y is None]
    if not functions and not measured:
        raise Error(
            f"{excerpt(traces[0].name)} has no y to draw.",
            "Name its values x and y, or name a function such as relu.",
        )
    if not functions:
        asked.notes.extend(f"{excerpt(trace.name)} has no y, so it is not drawn." for trace in unmeasured)
    panels, pens = [], looks(functions)
    for order in range(asked.order + 1 if functions else 1):
        curves = [asked.curve(function, order, span) for function in functions]
        series = [
            Series(function.label, curve.x, curve.y, "line", pen.style, tone=pen.tone)
            for function, curve, pen in zip(functions, curves, pens)
        ]
        for x in (trace.x[:] for trace in unmeasured):
            series += [
                Series("", *sampled_curve(x, y[-1], view)[:2], "markers", pen.style, tone=pen.tone)
                for y, pen in zip(Evaluator(functions, order, asked.precision)(x), pens)
            ]
        if order == 0:
            drawn = [trace_series(trace, styles[trace.name], span, view) for trace in measured]
            curves += [sampled_curve(each.x, each.y, view) for each in drawn]
            series += drawn
        sideways = not functions and all(trace.mode == "horizontal bar" for trace in measured)
        measure = ORDER_NAMES[order] if functions else "y"
        panels.append(
            Panel(
                series,
                layout.title,
                x_label=layout.x or "x",
                y_label=layout.y if order == 0 and layout.y else measure,
                x_limits=span if asked.span or not traces else None,
                y_limits=y_limits(curves, view),
                horizontal=sideways,
                is_derivative=order > 0,
            )
        )
    return panels


def grid_panels(
    traces: Sequence[Trace], functions: Sequence[Function], styles: Styles, asked: PlotOptions
) -> list[Panel]:
    """A panel per function, with its derivatives, and one per trace."""
    span, layout, panels = asked.span_of(traces), asked.layout, []
    for function in functions:
        curves = [asked.curve(function, order, span) for order in range(asked.order + 1)]
        series = [
            Series(ORDER_NAMES[i] if asked.order else "", c.x, c.y, "line", i) for i, c in enumerate(curves)
        ]
        panel = Panel(series, function.label, x_label=layout.x, y_label=layout.y, x_limits=span)
        panels.append(panel._replace(y_limits=y_limits(curves, asked.view)))
    for trace in traces:
        if trace.y is not None or not functions:
            (panel,) = curve_panels([trace], [], {trace.name: 0}, asked)
            series = [each._replace(label="") for each in panel.series]
            title = ": ".join(filter(None, (layout.title, trace.name)))
            panels.append(panel._replace(series=series, title=title, x_label=layout.x, y_label=layout.y))
    return panels
