"""The figure of a gradient check: the two slopes together, with the worst place marked."""

import math
from collections.abc import Sequence

import numpy as np

from actcli.compute.figures.curves import spaced
from actcli.compute.gradients.sampled import REACH
from actcli.data import Span
from actcli.errors import Error
from actcli.figure import Figure, Panel, Range, Series, Shade, View
from actcli.results.gradients import Finding

_POINTS = 2001
_MOST_COLUMNS = 3
_FAR = 8  # a panel that is this many times wider than the usual one would hide where the slopes bend


def gradient_figure(findings: Sequence[tuple[str, Finding]], span: Span, wrt: str, view: View) -> Figure:
    """A panel or two for each labelled finding that has slopes to draw."""
    panels = [
        panel for label, found in findings if found.curves for panel in _panels(label, found, span, wrt, view)
    ]
    if not panels:
        raise Error("the gradient is unknown, so there is nothing to draw.", "Ask for no figure.")
    return Figure(panels, 2 if len(panels) == 4 else min(len(panels), _MOST_COLUMNS), view)


def _panels(label: str, found: Finding, span: Span, wrt: str, view: View) -> list[Panel]:
    is_marked = found.verdict != "correct" and not math.isnan(found.at)
    near, wide = _window(span, 0), _window(span, found.at if is_marked and math.isfinite(found.at) else 0)
    if found.basis == "samples" and math.isinf(span[1]):
        wide = max(wide[0], -REACH), min(wide[1], REACH)
    if wide[1] - wide[0] < _FAR * (near[1] - near[0]):
        return [_panel(label, found, wide, is_marked, wrt, view)]
    return [
        _panel(label, found, near, False, wrt, view),
        _panel(f"{label}, far out", found, wide, True, wrt, view),
    ]


def _panel(label: str, found: Finding, ends: Range, is_marked: bool, wrt: str, view: View) -> Panel:
    assert found.curves
    x = spaced(ends, _POINTS, view)
    with np.errstate(all="ignore"):
        given, true = found.curves(x)
    series = [Series("true slope", x, _finite(true), style=0), Series("gradient", x, _finite(given), style=1)]
    remark = ""
    if is_marked:
        place, heights = found.at, [found.given, found.true]
        if math.isinf(place):  # the end of the panel is as near as can be drawn
            end = 0 if place < 0 else -1
            place, heights = x[end], [given[end], true[end]]
        series.append(Series("worst", np.full(2, place), _finite(np.array(heights)), "markers", style=2))
        remark = (
            f"worst at x = {found.at:.6g}: the gradient is {found.given:.6g}, and the slope {found.true:.6g}"
        )
    lacking = ~np.isfinite(given) & np.isfinite(true)
    edges = np.flatnonzero(np.diff(lacking, prepend=False, append=False)).reshape(-1, 2)
    shaded = [(float(x[start]), float(x[stop - 1])) for start, stop in edges]
    return Panel(
        series,
        title=label,
        y_label="slope" if wrt == "x" else f"slope by {wrt}",
        x_limits=ends,
        shade=Shade("gradient NaN or infinite", shaded) if shaded else None,
        remark=remark,
    )


def _window(span: Span, worst: float) -> Range:
    """Where activations bend, widened to show the worst place, and within the span."""
    lo, hi = map(float, span)
    start, stop = min(-5, hi - 10, 1.25 * worst), max(5, lo + 10, 1.25 * worst)
    return max(lo, start), min(hi, stop)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)
