"""The figure of a comparison: the error, or with a format its size in ULPs."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from actcli.compute.compare.comparison import Finding, input_errors, trace_errors, window
from actcli.compute.compare.reference import Reference
from actcli.compute.compare.worst import Errors
from actcli.compute.figures.asked import ORDER_NAMES
from actcli.compute.figures.curves import POINTS, spaced, trace_out
from actcli.compute.figures.lines import trace_series
from actcli.compute.figures.thinning import DRAWN_WHOLE
from actcli.compute.grids import extent
from actcli.data import Kernel, Rows, Span, Trace, exact_decimal
from actcli.figure import Figure, Panel, Range, Series, Shade, View
from actcli.frontends.functions import AnyFunction, Function

Subject = AnyFunction | Kernel | Trace
_SLICES = 1500  # of a format's values, each drawn at its worst
_WIDE = 100  # beyond this, a linear axis would hide all but the ends


class _Heights:
    """The drawn size of the error at each x, as rows that are computed when they are asked for."""

    def __init__(self, x: Rows, reference: Reference, errors: Callable[[slice], Errors]) -> None:
        self.x, self.shape, self.reference, self.errors = x, x.shape, reference, errors

    def __getitem__(self, rows: slice) -> np.ndarray:
        return _heights(self.errors(rows), self.reference)


def _heights(found: Errors, reference: Reference) -> np.ndarray:
    if not reference.dtype:
        return found.error
    return np.where(np.isfinite(found.error), found.sizes(reference.dtype)[2], np.nan)


def compare_figure(
    findings: Sequence[tuple[Subject, Finding]],
    reference: Reference,
    inputs: Sequence[Trace],
    cut: Span | None,
    view: View,
) -> Figure:
    """One panel, with the error of each subject in a style of its own.

    Args:
        findings: each thing that was compared, with its outcome.
        reference: what they were compared with.
        inputs: where the functions and kernels were sampled, if they were.
        cut: the range that was given, which also cuts traces.
        view: the user's choices for the figure.
    """
    outcomes = [finding for _, finding in findings]
    span = _span([finding for finding in outcomes if finding.basis == "proof"])
    series: list[Series] = []
    mismatched: list[Range] = []
    for style, (subject, finding) in enumerate(findings):
        if finding.errors:
            found = finding.errors()
            series.append(
                Series(finding.label, *_at_worst(found.x, _heights(found, reference)), "line", style)
            )
            mismatched += _runs(found.x, np.isinf(found.error))
        elif isinstance(subject, Trace):
            errors = partial(_of_trace, subject, reference, cut)
            series.append(_points(subject.name, _Heights(subject.x, reference, errors), style, view))
        elif span and isinstance(subject, Function):
            series.append(_curve(subject, reference, span, view)._replace(style=style))
        else:
            for trace in inputs:
                errors = partial(_of_inputs, subject, reference, trace)
                series.append(_points(finding.label, _Heights(trace.inputs, reference, errors), style, view))
    shade = Shade("NaN or infinite", mismatched) if mismatched else None
    return Figure([_panel(series, shade, outcomes, reference, span)], 1, view)


def _panel(
    series: list[Series],
    shade: Shade | None,
    findings: list[Finding],
    reference: Reference,
    span: Range | None,
) -> Panel:
    label = f"error of {ORDER_NAMES[reference.order]} against {reference.function.label}"
    if reference.dtype:
        label += f"\nin {reference.dtype.name} ULPs"
    is_wide = any(finding.errors and max(map(abs, finding.ends)) > _WIDE for finding in findings)
    is_tall = max(finding.worst.ulps.size for finding in findings) > _WIDE
    return Panel(
        series,
        y_label=label,
        x_limits=span if {finding.basis for finding in findings} == {"proof"} else None,
        shade=shade,
        x_scale="symlog" if is_wide else "linear",
        y_scale="symlog" if is_tall else "linear",
        y_linear_below=1 if is_tall else None,
        remark="\n".join(filter(None, map(_worst_ulp, findings[:3]))),
    )


def _points(label: str, heights: _Heights, style: int, view: View) -> Series:
    is_short = math.prod(heights.shape) <= DRAWN_WHOLE or heights.reference.evaluator.has_vector
    points = Trace(label, heights.x, heights[:] if is_short else heights, mode="markers")
    return trace_series(points, style, extent(heights.x) or (0, 1), view)


def _worst_ulp(finding: Finding) -> str:
    """A line that names the worst input, since an axis of 80 decades does not show where it is."""
    peak = finding.worst.ulps
    return f"{finding.label}: worst {peak.size:.4g} ULP at x = {peak.x:.6g}" if peak.size > 0 else ""


def _of_trace(trace: Trace, reference: Reference, cut: Span | None, rows: slice) -> Errors:
    return trace_errors(trace, rows, reference, cut)[0]


def _of_inputs(subject: AnyFunction | Kernel, reference: Reference, trace: Trace, rows: slice) -> Errors:
    return input_errors(subject, reference, trace.inputs[rows])


def _span(proved: Sequence[Finding]) -> Range | None:
    """The range, with an infinite end moved in as far as leaves the largest errors in sight."""
    if not proved:
        return None
    lo, hi = proved[0].ends
    start, stop = map(float, window((exact_decimal(lo), exact_decimal(hi))))
    peaks = [1.25 * x for finding in proved if math.isfinite(x := finding.worst.absolute.x)]
    return max(lo, min([start, *peaks])), min(hi, max([stop, *peaks]))


def _curve(function: Function, reference: Reference, span: Range, view: View) -> Series:
    def errors(x: np.ndarray) -> np.ndarray:
        return reference.of_function(function, x).error.reshape(x.shape)

    assert reference.tree
    curve = trace_out(errors, [function.tree, reference.tree], spaced(span, POINTS, view), view)
    return Series(function.label, curve.x, curve.y)


def _at_worst(x: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points thinned to the tallest of each slice."""
    sizes = np.where(np.isfinite(heights), abs(heights), -1)
    # The few subnormal values next to 0 take up decades of the axis, so the slices narrow towards it.
    steps = np.append(0, 2 ** np.arange(12))
    near_zero = np.searchsorted(x, 0) + np.concatenate([-steps, steps])
    cuts = np.union1d(np.linspace(0, len(x), _SLICES + 1).astype(int), near_zero)
    slices = np.split(np.arange(len(x)), cuts[(cuts > 0) & (cuts < len(x))])
    places = np.array([members[sizes[members].argmax()] for members in slices])
    return x[places], np.where(sizes[places] < 0, np.nan, heights[places])


def _runs(x: np.ndarray, marked: np.ndarray) -> list[Range]:
    """The first and last x of each run of marked inputs."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return [(float(x[start]), float(x[stop - 1])) for start, stop in edges.reshape(-1, 2)[:_SLICES]]
