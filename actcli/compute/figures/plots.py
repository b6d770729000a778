"""The figure of `actcli plot`."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from actcli import caps
from actcli.compute.figures.asked import PlotOptions
from actcli.compute.figures.bars import category_panel, logit_panels
from actcli.compute.figures.heat import heat_panels, is_attention
from actcli.compute.figures.histograms import histogram_panels, shared_span
from actcli.compute.figures.lines import Styles, curve_panels, grid_panels
from actcli.compute.figures.sweeps import apart_from_ramp, looks
from actcli.data import Layout, Trace, is_gap, row_blocks
from actcli.errors import Error, excerpt
from actcli.figure import Figure, Panel, View
from actcli.frontends.functions import AnyFunction, Function, VectorFunction
from actcli.parallel import in_order
from actcli.wording import option

_MARKED_INPUTS = 200  # more inputs than this are drawn as a histogram
_MOST_HEAT_MAPS = 16  # from stacks of matrices
_PAGE_COLUMNS, _PAGE_PANELS, _POSTER_COLUMNS = 4, 40, 6
PanelRows = list[list[Panel]]


def plot(traces: Sequence[Trace], functions: Sequence[AnyFunction], asked: PlotOptions) -> Figure:
    """Decide the panels: bars or heat maps for vector functions, then curves for each layout of the data."""
    scalar = [function for function in functions if isinstance(function, Function)]
    vector = [function for function in functions if isinstance(function, VectorFunction)]
    groups = _by_layout(traces, asked.layout)
    view = _without_panel_title(asked.view, list(groups))
    recorded = sum(map(_is_recorded, traces))  # too many are refused now, before any data is read for them
    _limit(len(traces) * len(vector) + len(scalar) * recorded + len(groups) - 1)
    _limit(len(scalar) + len(traces) if asked.as_grid else recorded)
    rows = _vector_rows(traces, vector, asked)
    draws_y = bool(scalar) or not vector
    if draws_y:
        rows += _layout_rows(groups, scalar, _trace_styles(traces, scalar), asked, view, bool(vector))
    for trace in traces:
        asked.notes.extend(_left_out(trace, draws_y))
    panels = apart_from_ramp(list(chain.from_iterable(rows)))
    _limit(len(panels))
    return Figure(panels, _columns(len(panels), max(map(len, rows)), asked.as_grid), view)


def _without_panel_title(view: View, layouts: Sequence[Layout]) -> View:
    """A file's title that heads one of several panels is not also the figure's."""
    is_a_panels = len(layouts) > 1 and any(layout.title == view.title for layout in layouts)
    return view._replace(title="") if is_a_panels and "title" not in view.given else view


def _trace_styles(traces: Sequence[Trace], functions: Sequence[Function]) -> Styles:
    """They follow on from the functions' styles."""
    first = max((look.style + 1 for look in looks(functions)), default=0)
    names = dict.fromkeys(trace.name for trace in traces if trace.y is not None or trace.labels)
    return {name: style for style, name in enumerate(names, first)}


def _layout_rows(
    groups: dict[Layout, list[Trace]],
    functions: Sequence[Function],
    styles: Styles,
    asked: PlotOptions,
    view: View,
    has_logits: bool,
) -> PanelRows:
    """With `has_logits`, the traces that have text for x are drawn already."""
    rows = []
    for layout, traces in groups.items():
        options = asked.under(layout._replace(title="") if layout.title == view.title else layout)
        traces = [trace for trace in traces if not (has_logits and trace.text_x)]
        rows += [list(map(options.scaled, row)) for row in _scalar_rows(traces, functions, styles, options)]
    return rows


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
    named = {next((t.layout for t in group if t.layout != key), key): group for key, group in groups.items()}
    return named or {shared: []}


def _is_recorded(trace: Trace) -> bool:
    return trace.y is None and (
        trace.is_matrix or trace.mode == "histogram" or trace.x.shape[0] > _MARKED_INPUTS
    )


def _left_out(trace: Trace, draws_y: bool) -> list[str]:
    """Notes on the points that are not drawn. A histogram or a heat map says so for itself."""
    name = excerpt(trace.name)
    if trace.outputs is not None and not draws_y:
        return [f"{name}: a vector function takes its x for the logits, so its y is not drawn."]
    if _is_recorded(trace) if draws_y else trace.is_matrix:
        return []
    gaps, nonfinite = _undrawable(trace)
    parts = [f"{gaps:,} missing"] if gaps else []
    if nonfinite and draws_y:
        parts.append(f"{nonfinite:,} not finite")
    return [f"{name}: some points are not drawn: {' and '.join(parts)}."] if parts else []


def _undrawable(trace: Trace) -> np.ndarray:
    """How many points are missing, and how many others are not finite."""
    columns = [trace.x] if trace.y is None else [trace.x, trace.y]

    def count(rows: slice) -> np.ndarray:
        blocks = [column[rows] for column in columns]
        if all(np.isfinite(block).all() for block in blocks):
            return np.zeros(2, int)
        gaps = np.any([is_gap(block) for block in blocks], axis=0)
        return np.array([gaps.sum(), (~np.isfinite(blocks).all(axis=0) & ~gaps).sum()])

    return sum(in_order(count, row_blocks(trace.x)), np.zeros(2, int))


def _vector_rows(
    traces: Sequence[Trace], functions: Sequence[VectorFunction], asked: PlotOptions
) -> PanelRows:
    if not functions:
        return []
    rows, named = [], len(traces) > 1
    for trace in traces:
        if trace.is_matrix and trace.x.shape[0] > 1:
            most = max(_MOST_HEAT_MAPS // (len(traces) * len(functions) * (asked.order + 1)), 1)
            rows += heat_panels(trace, functions, asked, named, most)
        else:
            rows.append(logit_panels(trace, functions, asked, named))
    return rows


def _scalar_rows(
    traces: Sequence[Trace], functions: Sequence[Function], styles: Styles, asked: PlotOptions
) -> PanelRows:
    recorded, labelled, plain = _by_kind(traces, bool(functions))
    rows = [[category_panel(labelled, styles, asked.layout)]] if labelled else []
    rows += _recorded_rows(recorded, functions, asked)
    if plain or (functions and not recorded):
        if asked.as_grid:
            rows.append(grid_panels(plain, functions, asked))
        else:
            rows.append(curve_panels(plain, functions, styles, asked))
    return rows


def _by_kind(traces: Sequence[Trace], has_functions: bool) -> tuple[list[Trace], list[Trace], list[Trace]]:
    """Recorded inputs, values that have names, and points along x."""
    recorded, labelled, plain = list[Trace](), list[Trace](), list[Trace]()
    for trace in traces:
        if _is_recorded(trace):
            recorded.append(trace)
        elif trace.text_x or (trace.labels and trace.y is None and not has_functions):
            labelled.append(trace)
        else:
            plain.append(trace)
    return recorded, labelled, plain


def _recorded_rows(traces: Sequence[Trace], functions: Sequence[Function], asked: PlotOptions) -> PanelRows:
    def is_heat_map(trace: Trace) -> bool:
        return not functions and (trace.mode == "heatmap" or is_attention(trace))

    rows, span = [], shared_span([trace for trace in traces if not is_heat_map(trace)], asked)
    for trace in traces:
        if is_heat_map(trace):
            rows += heat_panels(trace, [], asked, True, max(_MOST_HEAT_MAPS // len(traces), 1))
        else:
            rows += histogram_panels(trace, functions, asked, len(traces) > 1, span)
    return rows
