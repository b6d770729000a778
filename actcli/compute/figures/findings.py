"""The figures of `check-monotonic`, `compare` and `sensitivity`."""

import math
from collections.abc import Sequence

import numpy as np

from actcli.compute.compare import Comparison
from actcli.compute.figures.curves import (
    POINTS,
    function_curve,
    padded,
    sampled_curve,
    spaced,
    trace_out,
    y_limits,
)
from actcli.compute.figures.plots import ORDER_NAMES, trace_series
from actcli.compute.figures.thinning import DRAWN_WHOLE
from actcli.compute.grids import extent
from actcli.compute.sensitivity import TERMS, UnitMeans
from actcli.compute.values import Evaluator, Precision
from actcli.data import Trace
from actcli.figure import Figure, Kind, Panel, Range, Series, Shade, View
from actcli.formula.functions import AnyFunction, Function
from actcli.formula.tree import Node
from actcli.results import Check

_MOST_MARKS = 200


def _window(check: Check) -> Range:
    """The interval if it is short, and otherwise the part of it around the witness."""
    lo, hi = check.interval
    a, c = (float(check.witness.x[0]), float(check.witness.x[2])) if check.witness else (0.0, 0.0)
    if check.basis == "samples" or (hi - lo <= 100 and not 0 < c - a < (hi - lo) / 100):
        start, end = lo, hi
    elif a < c and not (check.steps and c - a > 100):
        a, c = check.same_output.x if check.same_output else (a, c)
        nearest = sorted(() if check.steps else check.turning_points, key=lambda x: abs(x - a))[:4]
        marks = [a, c, *(x for x in nearest if abs(x - a) < 20 * (c - a))]
        start, end = padded((min(marks), max(marks)), 0.25)  # any wider, and a shallow dip looks flat
    else:
        start = min(max(lo, -5), hi - 10)
        end = start + 10
    start, end = max(start, lo), min(end, hi)
    return (start, end) if start < end else padded((lo, lo))


def check_figure(
    checked: Sequence[tuple[Function | Trace, Check]], precision: Precision, view: View
) -> Figure:
    panels = []
    for subject, check in checked:
        span = _window(check)
        turns = np.array([x for x in check.turning_points if span[0] <= x <= span[1]][:_MOST_MARKS])
        if isinstance(subject, Function):
            curve = function_curve(subject, 0, precision, span, view, None)
            series, heights = [Series("", curve.x, curve.y)], Evaluator([subject], 0, precision)(turns)[0][0]
        else:
            assert subject.y is not None
            x, y = subject.x[:].ravel(), subject.y[:].ravel()
            order = np.argsort(x, kind="stable")
            series = [trace_series(Trace("", x[order], y[order]), 0, span, view)]
            curve = sampled_curve(series[0].x, series[0].y, view)
            heights = y[order][np.searchsorted(x[order], turns)]
        series += [Series("turning point", turns, heights, "turns")] if len(turns) else []
        if (same := check.same_output) and span[0] <= same.x[0] and same.x[1] <= span[1]:
            series.append(Series("same output", np.array(same.x), np.full(2, same.y), "level"))
        falling = [
            (max(p.start, span[0]), min(p.end, span[1])) for p in check.pieces if p.direction == "down"
        ]
        shade = Shade("falling", [(a, b) for a, b in falling if a < b])
        x_limits = span if isinstance(subject, Function) else None
        title = f"{check.function}: {check.verdict}"
        panels.append(Panel(series, title, "x", "f(x)", x_limits, y_limits([curve], view), shade))
    return Figure(panels, min(len(panels), 3 if len(panels) != 4 else 2), view)


class _ErrorRows:
    def __init__(self, comparison: Comparison, trace: Trace, function: AnyFunction | None) -> None:
        self.shape, self.comparison, self.trace = trace.x.shape, comparison, trace
        self.errors = function and comparison.of_function(function)

    def __getitem__(self, rows: slice) -> np.ndarray:
        found = (
            self.errors(self.trace.inputs[rows])
            if self.errors
            else self.comparison.trace_errors(self.trace, rows)
        )
        return found.error


def compare_figure(
    comparison: Comparison,
    functions: Sequence[AnyFunction],
    inputs: Sequence[Trace],
    measured: Sequence[Trace],
    span: Range | None,
    view: View,
) -> Figure:
    """Functions are drawn over the span if there is one, and otherwise at the inputs."""
    series: list[Series] = []

    def add_points(label: str, trace: Trace, function: AnyFunction | None, style: int) -> None:
        errors = _ErrorRows(comparison, trace, function)
        is_short = math.prod(trace.x.shape) <= DRAWN_WHOLE or comparison.truth.has_vector
        points = Trace(label, trace.inputs, errors[:] if is_short else errors, mode="markers")
        series.append(trace_series(points, style, extent(trace.inputs) or (0, 1), view))

    def add_curve(function: Function, trees: list[Node], grid: np.ndarray, style: int) -> None:
        errors = comparison.of_function(function)
        curve = trace_out(lambda x: errors(x).error.reshape(x.shape), trees, grid, view)
        series.append(Series(function.label, curve.x, curve.y, "line", style))

    for style, function in enumerate(functions):
        if span and comparison.tree and isinstance(function, Function) and not comparison.precision.rounding:
            add_curve(function, [function.tree, comparison.tree], spaced(span, POINTS, view), style)
        else:
            for trace in [Trace("", spaced(span, DRAWN_WHOLE, view))] if span and comparison.tree else inputs:
                add_points(function.label, trace, function, style)
    for style, trace in enumerate(measured, len(functions)):
        add_points(trace.name, trace, None, style)
    axis = f"error of {ORDER_NAMES[comparison.order]} against {comparison.reference.label}"
    return Figure([Panel(series, "", "x", axis, span if not measured else None, view.y_limits)], 1, view)


def sensitivity_figure(means: UnitMeans, view: View) -> Figure:
    layer, names = means.columns["layer"], [term.replace("_", " ") for term in TERMS]
    layers = ["inputs", *(f"layer {number}" for number in range(1, layer.max() + 1))]
    silent = not all(np.isfinite(means.columns[term]).all() for term in TERMS)
    axis = "mean share of T1" + (", without the infinite parts" if silent else "")

    def panel(x: np.ndarray, terms: Sequence[np.ndarray], title: str, x_label: str) -> Panel:
        kind: Kind = "bars" if len(x) <= 16 else "markers"
        series = [
            Series(name, x.astype(float), y, kind, i)
            for i, (name, y) in enumerate(zip(names, terms))
            if y.any()
        ]
        return Panel(series, title, x_label, axis, categories=[str(i) for i in x] if kind == "bars" else ())

    totals = [np.bincount(layer, term) for term in means.finite_terms]
    panels = [panel(np.arange(len(layers)), totals, "by layer", "")._replace(categories=layers)]
    for number, title in enumerate(layers):
        units = layer == number
        panels.append(panel(np.arange(units.sum()), list(means.finite_terms[:, units]), title, "unit"))
    return Figure(panels, 2 if len(panels) <= 4 else 3, view)
