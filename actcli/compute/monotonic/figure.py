"""The figure of a check."""

from collections.abc import Sequence

import numpy as np

from actcli.compute.figures.curves import (
    function_curve,
    padded,
    sampled_curve,
    y_limits,
)
from actcli.compute.figures.lines import trace_series
from actcli.compute.values import Evaluator, Precision
from actcli.data import Trace
from actcli.figure import Figure, Panel, Range, Series, Shade, View
from actcli.frontends.functions import Function
from actcli.results.checks import Check

_MOST_MARKS = 200


def check_figure(
    checked: Sequence[tuple[Function | Trace, Check]], precision: Precision, view: View
) -> Figure:
    """A panel for each check: the curve, its turning points, and a shade where it falls."""
    panels = [_panel(subject, check, precision, view) for subject, check in checked]
    return Figure(panels, min(len(panels), 3 if len(panels) != 4 else 2), view)


def _panel(subject: Function | Trace, check: Check, precision: Precision, view: View) -> Panel:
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
    if len(turns):
        series.append(Series("turning point", turns, heights, "turns"))
    if (same := check.same_output) and span[0] <= same.x[0] and same.x[1] <= span[1]:
        series.append(Series("same output", np.array(same.x), np.full(2, same.y), "level"))
    x_limits = span if isinstance(subject, Function) else None
    title = f"{check.function}: {check.verdict}"
    return Panel(series, title, "x", "f(x)", x_limits, y_limits([curve], view), _falling(check, span))


def _falling(check: Check, span: Range) -> Shade:
    falls = [piece for piece in check.pieces if piece.direction == "down"]
    visible = [(max(piece.start, span[0]), min(piece.end, span[1])) for piece in falls]
    return Shade("falling", [(start, end) for start, end in visible if start < end])


def _window(check: Check) -> Range:
    """The interval if it is short, and otherwise the part of it around the witness."""
    lo, hi = check.interval
    left, right = (float(check.witness.x[0]), float(check.witness.x[2])) if check.witness else (0.0, 0.0)
    witness_is_lost = 0 < right - left < (hi - lo) / 100
    if check.basis == "samples" or (hi - lo <= 100 and not witness_is_lost):
        start, end = lo, hi
    elif left < right and not (check.steps and right - left > 100):
        start, end = _around(check, *(check.same_output.x if check.same_output else (left, right)))
    else:
        start = min(max(lo, -5), hi - 10)
        end = start + 10
    start, end = max(start, lo), min(end, hi)
    return (start, end) if start < end else padded((lo, lo))


def _around(check: Check, left: float, right: float) -> Range:
    """Two inputs and the turning points near them. Any wider, and a shallow dip looks flat."""
    nearest = sorted(() if check.steps else check.turning_points, key=lambda x: abs(x - left))[:4]
    marks = [left, right, *(x for x in nearest if abs(x - left) < 20 * (right - left))]
    return padded((min(marks), max(marks)), 0.25)
