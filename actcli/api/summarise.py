"""What does it do to these inputs: overall, unit by unit, or layer by layer?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from actcli.api.evaluate import missing_values, traces_to_evaluate
from actcli.api.gating import gated
from actcli.api.options import SATURATION, Number, bounded, one_of, shared_options, whole, with_factors
from actcli.api.question import question
from actcli.api.request import Request, read_request
from actcli.api.results import Columns
from actcli.api.subjects import Subject
from actcli.api.view import optional_view
from actcli.compute.summary import tables, units
from actcli.compute.summary.figure import layer_figure
from actcli.compute.summary.tally import Per, Summary
from actcli.compute.summary.traces import summarise_traces
from actcli.data import Trace
from actcli.errors import Error, excerpt
from actcli.figure import View
from actcli.inputs.stored import MOST_AXES
from actcli.render.briefs import summary_brief
from actcli.render.text import counted, short
from actcli.results.summaries import UnitCount
from actcli.wording import option


@question
def summarise(
    *subjects: Subject,
    per: Literal["unit", "layer"] | None = None,
    unit_axis: int | None = None,
    times: str | None = None,
    saturation: float = SATURATION,
    all_values: bool = False,
    figure: bool = False,
    x: Any = None,
    range: Sequence[Number] | None = None,
    points: int | None = None,
    derivative: int = 0,
    set: Mapping[str, Number | Sequence[Number]] | None = None,
    dtype: str | None = None,
    inner_dtype: str | None = None,
    exact: bool = False,
    trace: str | Sequence[str] = (),
    x_column: str | int | None = None,
    header: bool | None = None,
    bits: str | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    size: tuple[float, float] | None = None,
    dpi: int | None = None,
    ylim: tuple[float, float] | None = None,
    logx: bool = False,
    logy: bool = False,
) -> Columns:
    """Statistics of functions on some inputs, with a row for each trace and function.

    To summarise a PyTorch model as it runs, see `actcli.record`.

    Args:
        subjects: functions, and the files, arrays or mappings of arrays that they are applied to.
            With no function, the values are taken as outputs.
        per: "layer" adds counts of dead units and the outliers. "unit" gives a row for each unit.
        unit_axis: the axis of the units, where the shape does not show it.
        times: a pattern for the traces that multiply the outputs, as in a gated block.
        saturation: an input is saturated where |slope| is below this.
        all_values: take every value of `dtype` as the inputs.
        figure: draw the layers. It needs per="layer".

    The keywords from `x` to `bits` are those of `evaluate`, and the rest are those of `plot`.

    Example:
        >>> import actcli, numpy
        >>> actcli.summarise("relu", numpy.array([[1.0, -2.0], [3.0, -1.0]]), per="unit").dead.tolist()
        [False, True]
    """
    given = shared_options(locals())
    per, saturation = checked_per(per, figure), bounded("saturation", saturation, 0)
    chosen = checked_axis(unit_axis)
    request = read_request(subjects, with_factors(given, times))
    view = optional_view(figure, given, request.document, request.notes)
    inputs = traces_to_evaluate(request, given, all_values)
    request, traces = gated(request, inputs, given, times)
    traces = tables.in_natural_order(traces) if per == "layer" else traces
    by_name = {trace.name: trace for trace in inputs}
    recorded = [by_name[trace.name] for trace in traces]  # before glu halved them, which hides their layout
    axes = [units.unit_axis(trace, chosen) if per else None for trace in recorded]
    _note_ignored(request, per, chosen, saturation)
    summaries, evaluator = summarise_traces(
        traces, axes, request.functions, derivative or 0, request.precision, saturation, per
    )
    notes = [
        *request.notes,
        *_axes_taken(recorded, axes, is_chosen=chosen is not None),
        *_gaps(summaries),
        *missing_values(evaluator),
        *_unseen_backwards(request),
    ]
    report = tables.report(summaries, per, with_entropy=evaluator.has_vector)
    return summary_columns(report, per, saturation, view, notes, request.document.paths)


def checked_per(per: Per, figure: bool) -> Per:
    per = one_of("per", per, ("unit", "layer", None))
    if figure and per != "layer":
        raise Error("only the summary by layer has a figure.", f"Add {option('per', 'layer')}.")
    return per


def checked_axis(unit_axis: int | None) -> int | None:
    return None if unit_axis is None else whole("unit_axis", unit_axis, -MOST_AXES, MOST_AXES)


def summary_columns(
    report: tables.Report,
    per: Per,
    saturation: float,
    view: View | None,
    notes: Sequence[str],
    sources: Sequence[str] = (),
) -> Columns:
    """The result that the user gets, with a figure if there is a view."""
    dead_units = [_dead_units(count, saturation) for count in report.counts]
    columns = Columns(report.table(), brief=summary_brief(per, dead_units))
    return columns.told([*notes, *dead_units], sources, view and layer_figure(report.drawn, view))


def _note_ignored(request: Request, per: Per, unit_axis: int | None, saturation: float) -> None:
    if not per:
        request.ignore({"unit_axis": unit_axis}, ["unit_axis"], "this summary does not tell units apart")
    if not request.functions and saturation != SATURATION:
        request.ignore({"saturation": saturation}, ["saturation"], "data alone has no slope")


def _gaps(summaries: Sequence[Summary]) -> Iterator[str]:
    for summary in summaries:
        if gaps := max(int(line.statistics.gaps.sum()) for line in summary.tally.lines):
            yield f"{summary.name}: {counted(gaps, 'missing value')} skipped"


def _unseen_backwards(request: Request) -> Iterator[str]:
    for function in request.functions:
        if causes := function.origin.unseen_backward:
            yield (
                f"{function.label}: dead units and saturation are left empty, since training does not use "
                f"its slope ({', '.join(causes)}). actcli.record counts them from autograd."
            )


def _axes_taken(traces: Sequence[Trace], axes: Sequence[int | None], is_chosen: bool) -> Iterator[str]:
    """A note for each layout that names its units' axis. A matrix, samples by units, needs none."""
    alike: dict[tuple[int, int], list[Trace]] = {}
    for trace, axis in zip(traces, axes):
        if axis is not None and (is_chosen or len(trace.shape) > 2):
            alike.setdefault((axis, len(trace.shape)), []).append(trace)
    for (axis, _), (first, *others) in alike.items():
        more = f", and of {len(others):,} more like it" if others else ""
        mend = "" if is_chosen else f" Choose another with {option('unit_axis')}."
        yield f"The units are axis {axis} of {excerpt(first.name)} {first.shape}{more}.{mend}"


def _dead_units(count: UnitCount, saturation: float) -> str:
    rule = "the value never changes" if count.is_data else f"|slope| < {saturation:g}"
    line = (
        f"{count.label}: {count.dead:,} of {counted(count.units, 'unit')} dead "
        f"in {counted(count.samples, 'sample')} ({rule}), {counted(count.nonfinite, 'non-finite value')}"
    )
    if count.entropy is None:
        return line
    return f"{line}; mean entropy {short(count.entropy, 6)}, perplexity {short(math.exp(count.entropy), 6)}"
