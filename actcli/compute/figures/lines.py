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
    span, view = asked.span_of(traces), asked.view
    measured = [trace for trace in traces if trace.y is not None]
    inputs = [trace for trace in traces if trace.y is None]
    frame = Panel([], asked.layout.title, x_label=asked.layout.x or "x")
    if asked.span or not traces:
        frame = frame._replace(x_limits=span)
    drawn = [trace_series(trace, styles[trace.name], span, view) for trace in measured]
    if not functions:
        return [_data_panel(frame, drawn, traces, asked)]
    return [
        _function_panel(frame, functions, order, span, inputs, drawn if order == 0 else [], asked)
        for order in range(asked.order + 1)
    ]


def _data_panel(frame: Panel, drawn: list[Series], traces: Sequence[Trace], asked: PlotOptions) -> Panel:
    if not drawn:
        raise Error(
            f"{excerpt(traces[0].name)} has no y to draw.",
            "Name its values x and y, or name a function such as relu.",
        )
    asked.notes.extend(f"{excerpt(t.name)} has no y, so it is not drawn." for t in traces if t.y is None)
    return frame._replace(
        series=drawn,
        y_label=asked.layout.y or "y",
        y_limits=asked.view.y_limits,
        horizontal=all(trace.mode == "horizontal bar" for trace in traces if trace.y is not None),
    )


def _function_panel(
    frame: Panel,
    functions: Sequence[Function],
    order: int,
    span: Range,
    inputs: Sequence[Trace],
    measured: list[Series],
    asked: PlotOptions,
) -> Panel:
    """The curves of one order of derivative, with markers on them at the `inputs`."""
    pens, view = looks(functions), asked.view
    curves = [asked.curve(function, order, span) for function in functions]
    series = [
        Series(function.label, curve.x, curve.y, "line", pen.style, tone=pen.tone)
        for function, curve, pen in zip(functions, curves, pens)
    ]
    for trace in inputs:
        x = trace.x[:]
        for outputs, pen in zip(Evaluator(functions, order, asked.precision)(x), pens):
            points = sampled_curve(x, outputs[-1], view)
            series.append(Series("", points.x, points.y, "markers", pen.style, tone=pen.tone))
    curves += [sampled_curve(trace.x, trace.y, view) for trace in measured]
    return frame._replace(
        series=series + measured,
        y_label=asked.layout.y if order == 0 and asked.layout.y else ORDER_NAMES[order],
        y_limits=y_limits(curves, view),
        is_derivative=order > 0,
    )


def grid_panels(traces: Sequence[Trace], functions: Sequence[Function], asked: PlotOptions) -> list[Panel]:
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
            series = [drawn._replace(label="") for drawn in panel.series]
            title = ": ".join(filter(None, (layout.title, trace.name)))
            panels.append(panel._replace(series=series, title=title, x_label=layout.x, y_label=layout.y))
    return panels
