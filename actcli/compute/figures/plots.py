"""The figure of `actcli plot`."""

import math
from collections.abc import Sequence

import numpy as np

from actcli import caps
from actcli.compute.figures.asked import PlotOptions
from actcli.compute.figures.bars import category_panel, logit_panels
from actcli.compute.figures.heat import heat_panels, is_attention
from actcli.compute.figures.histograms import histogram_panels
from actcli.compute.figures.lines import Styles, curve_panels, grid_panels
from actcli.compute.figures.sweeps import looks
from actcli.data import Layout, Trace, is_gap, row_blocks
from actcli.errors import Error, excerpt
from actcli.figure import Figure, Panel
from actcli.frontends.functions import AnyFunction, Function, VectorFunction
from actcli.parallel import in_order
from actcli.wording import option

_MARKED_INPUTS = 200  # more inputs than this are drawn as a histogram
_MOST_HEAT_MAPS = 16  # from stacks of matrices
_PAGE_COLUMNS, _PAGE_PANELS, _POSTER_COLUMNS = 4, 40, 6
PanelRows = list[list[Panel]]


def plot(traces: Sequence[Trace], functions: Sequence[AnyFunction], asked: PlotOptions) -> Figure:
    scalar = [function for function in functions if isinstance(function, Function)]
    vector = [function for function in functions if isinstance(function, VectorFunction)]
    groups, view = _by_layout(traces, asked.layout), asked.view
    if len(groups) > 1 and "title" not in view.given and any(each.title == view.title for each in groups):
        view = view._replace(title="")
    recorded = sum(map(_is_recorded, traces))  # refused now, before any data is read for them
    _limit(len(traces) * len(vector) + len(scalar) * recorded + len(groups) - 1)
    _limit(len(scalar) + len(traces) if asked.as_grid else recorded)
    first = max((look.style + 1 for look in looks(scalar)), default=0)
    names = dict.fromkeys(trace.name for trace in traces if trace.y is not None or trace.labels)
    styles = {name: style for style, name in enumerate(names, first)}
    rows = [row for trace in traces if vector for row in _vector_rows(trace, vector, asked, len(traces))]
    for layout, members in groups.items() if scalar or not vector else ():
        each = asked.under(layout._replace(title="") if layout.title == view.title else layout)
        members = [trace for trace in members if not (vector and trace.text_x)]
        rows += [list(map(each.scaled, row)) for row in _scalar_rows(members, scalar, styles, each)]
    asked.notes.extend(note for trace in traces for note in _left_out(trace, bool(scalar or not vector)))
    panels = [panel for row in rows for panel in row]
    _limit(len(panels))
    return Figure(panels, _columns(len(panels), max(map(len, rows)), asked.as_grid), view)


def _columns(panels: int, longest_row: int, as_grid: bool) -> int:
    """Rows that fit a page stay as they are. Other panels flow into a square, as far as its width allows."""
    if 1 < longest_row <= _PAGE_COLUMNS and not as_grid:
        return longest_row
    if panels < _PAGE_COLUMNS:
        return panels
    is_poster = as_grid or panels > _PAGE_PANELS
    return min(math.ceil(math.sqrt(panels)), _POSTER_COLUMNS if is_poster else _PAGE_COLUMNS)


def _limit(panels: int) -> None:
    if panels > caps.PANELS:
        raise Error(
            f"that makes more than {caps.PANELS} panels.",
            f"Pick fewer with {option('trace')} or {option('set')}.",
        )


def _by_layout(traces: Sequence[Trace], shared: Layout) -> dict[Layout, list[Trace]]:
    """Traces share a panel if their blocks agree on the title and on the kind of each axis."""
    if all(trace.layout != shared for trace in traces):  # it came from a block without data
        traces = [trace if any(trace.layout) else trace._replace(layout=shared) for trace in traces]
    groups: dict[Layout, list[Trace]] = {}
    for trace in traces:
        groups.setdefault(trace.layout._replace(x="", y=""), []).append(trace)
    named = {next((t.layout for t in each if t.layout != key), key): each for key, each in groups.items()}
    return named or {shared: []}


def _is_recorded(trace: Trace) -> bool:
    return trace.y is None and (
        trace.is_matrix or trace.mode == "histogram" or trace.x.shape[0] > _MARKED_INPUTS
    )


def _left_out(trace: Trace, draws_y: bool) -> list[str]:
    """A histogram or a heat map says for itself what it leaves out."""
    name, values = excerpt(trace.name), [trace.x] + ([] if trace.y is None else [trace.y])
    if trace.outputs is not None and not draws_y:
        return [f"{name}: a vector function takes its x for the logits, so its y is not drawn."]
    if (draws_y and _is_recorded(trace)) or (not draws_y and trace.is_matrix):
        return []

    def count(rows: slice) -> np.ndarray:
        blocks = [each[rows] for each in values]
        if all(np.isfinite(block).all() for block in blocks):
            return np.zeros(2, int)
        gaps = np.any([is_gap(block) for block in blocks], axis=0)
        return np.array([gaps.sum(), (~np.isfinite(blocks).all(axis=0) & ~gaps).sum()])

    gaps, lost = sum(in_order(count, row_blocks(trace.x)), np.zeros(2, int))
    parts = [f"{gaps:,} missing"] if gaps else []
    if lost and draws_y:
        parts.append(f"{lost:,} not finite")
    return [f"{name}: some points are not drawn: {' and '.join(parts)}."] if parts else []


def _vector_rows(
    trace: Trace, functions: Sequence[VectorFunction], asked: PlotOptions, traces: int
) -> PanelRows:
    if trace.is_matrix and trace.x.shape[0] > 1:
        most = max(_MOST_HEAT_MAPS // (traces * len(functions) * (asked.order + 1)), 1)
        return heat_panels(trace, functions, asked, traces > 1, most)
    return [logit_panels(trace, functions, asked, traces > 1)]


def _scalar_rows(
    traces: Sequence[Trace], functions: Sequence[Function], styles: Styles, asked: PlotOptions
) -> PanelRows:
    labelled: list[Trace] = []
    recorded: list[Trace] = []
    plain: list[Trace] = []
    for trace in traces:
        is_named = trace.text_x or (trace.labels and trace.y is None and not functions)
        (recorded if _is_recorded(trace) else labelled if is_named else plain).append(trace)
    rows = [[category_panel(labelled, styles, asked.layout)]] if labelled else []
    for trace in recorded:
        if not functions and (trace.mode == "heatmap" or is_attention(trace)):
            rows += heat_panels(trace, [], asked, True, max(_MOST_HEAT_MAPS // len(recorded), 1))
        else:
            rows += histogram_panels(trace, functions, asked, len(recorded) > 1)
    if plain or (functions and not recorded):
        rows.append((grid_panels if asked.as_grid else curve_panels)(plain, functions, styles, asked))
    return rows
