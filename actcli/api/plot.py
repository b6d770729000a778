"""What does it look like?"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from actcli import caps
from actcli.api.options import SATURATION, AnyOptions, Number, bounded
from actcli.api.question import math_labels, with_known_keywords
from actcli.api.request import Request, read_request
from actcli.api.results import Answer
from actcli.api.subjects import Subject
from actcli.api.view import read_view
from actcli.compute.figures import curves, plots
from actcli.compute.figures.asked import PlotOptions
from actcli.compute.grids import finite_span
from actcli.data import Document, Trace
from actcli.errors import Error
from actcli.figure import Panel, Range
from actcli.frontends.formula.catalogue import ROWS
from actcli.frontends.functions import Function, VectorFunction
from actcli.wording import Text, option

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes


@with_known_keywords
def plot(
    *subjects: Subject,
    ax: "Axes | Sequence[Axes] | np.ndarray | None" = None,
    grid: bool = False,
    saturation: float = SATURATION,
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
) -> "matplotlib.figure.Figure":
    r"""A figure of functions and data. Its `notes` say what was left out or ignored.

    >>> import actcli
    >>> figure = actcli.plot("relu", r"$x\,\Phi(x)$=gelu", derivative=1, xlabel="input")
    >>> [axes.get_xlabel() for axes in figure.axes]
    ['input', 'input']

    Args:
        subjects: functions, files and arrays. The keywords for inputs, rounding and files are `evaluate`'s.
        ax: a matplotlib Axes for each panel. It is then drawn there, and their figure is returned.
        grid: give each function a panel. With no function, draw the whole catalogue.
        saturation: over recorded inputs, shade where the size of the slope is below this.
        title: the figure's title. Here and in the labels, $math$ is typeset.
        xlabel: the name of the axis along the bottom.
        ylabel: the name of the axis up the side.
        size: the width and the height, in inches.
        dpi: the pixels per inch; by default 200.
        ylim: the ends of the y axis.
        logx: make the x axis logarithmic.
        logy: make the y axis logarithmic.
    """
    options = {name: value for name, value in locals().items() if name not in ("subjects", "ax")}
    from actcli.render import paper

    found = sketch(*subjects, **options)
    drawing = found.marked_drawing()
    canvas: Any
    if ax is None:
        canvas = paper.canvas_of(drawing)
        notes = canvas.notes
    else:
        canvas, notes = paper.draw_on(drawing, ax)
    canvas.notes = tuple(map(Text, (*found.notes, *notes)))
    return canvas


@np.errstate(all="ignore")
def sketch(
    *subjects: Subject,
    grid: bool = False,
    saturation: float = SATURATION,
    **given: Unpack[AnyOptions],
) -> Answer:
    """All of `plot` but the drawing, which a page or a terminal does in its own way."""
    gallery = [row.name for row in ROWS if not row.vector and all(row.defaults.values())]
    request = read_request(
        subjects, given, default=gallery if grid else (), needs_y=True, draws_constants=True
    )
    request.need_something()
    document = request.document
    if (document.points or 0) > caps.PLOT_POINTS:
        raise Error(f"a curve starts from at most {caps.PLOT_POINTS:,} points.", f"Lower {option('points')}.")
    view = read_view(given, document)
    asked = PlotOptions(
        order=document.derivative,
        precision=request.precision,
        span=_span(document, is_gallery=not subjects and not view.log_x),
        points=document.points,
        view=view,
        layout=document.layout,
        saturation=bounded("saturation", saturation, 0),
        as_grid=grid,
        notes=request.notes,
    )
    drawing = plots.plot(_traces(request), request.functions, asked)
    if drawing.is_empty:
        raise Error(
            "nothing has a finite value in that range.",
            f"Check the domain, or give another {option('range')}.",
        )
    chosen = {"grid": grid, "saturation": saturation != SATURATION, "derivative": bool(document.derivative)}
    _report_idle_inputs(request, {**given, **chosen})
    _report_idle_layout(request, {**given, **chosen}, drawing.panels)
    return Answer().told(request.notes, document.paths, drawing).asked(math_labels(subjects), None)


def _span(document: Document, is_gallery: bool) -> Range | None:
    if document.span:
        lo, hi = finite_span(document.span)
        return float(lo), float(hi)
    return (-7.0, 7.0) if is_gallery else None  # wide enough to show relu6 level off


def _has_logits_on_grid(request: Request) -> bool:
    """Whether a vector function was given no logits, and so takes evenly spaced ones."""
    has_vector = any(isinstance(function, VectorFunction) for function in request.functions)
    return has_vector and not request.document.traces and request.given_x is None


def _traces(request: Request) -> list[Trace]:
    takes_x = request.given_x is not None and bool(request.functions)
    inputs = request.inputs() if takes_x or _has_logits_on_grid(request) else ()
    return [*request.document.traces, *inputs]


def _report_idle_inputs(request: Request, given: Mapping[str, Any]) -> None:
    """Note the options about functions and their inputs that can have no effect."""
    if not request.functions:
        idle = ("derivative", "dtype", "inner_dtype", "exact", "x", "points")
        request.ignore(given, idle, "there is no function")
    elif _has_logits_on_grid(request):
        return
    elif not any(isinstance(function, Function) for function in request.functions):
        request.ignore(given, ["points"], "the logits were given")
    elif not request.precision.dtype and (given.get("points") or 0) < curves.POINTS:
        request.ignore(given, ["points"], f"a curve starts from at least {curves.POINTS}")


def _report_idle_layout(request: Request, given: Mapping[str, Any], panels: Sequence[Panel]) -> None:
    """Note those that these panels have no use for. Sizes and scales are the back end's to report."""
    along_x = [panel for panel in panels if not (panel.heat or panel.categories)]
    if not along_x and not _has_logits_on_grid(request):
        request.ignore(given, ["range"], "no axis holds the values of x")
    if all(panel.series[0].kind == "area" for panel in along_x):
        request.ignore(given, ["grid"], "each has a panel of its own already")
    if not any(panel.shade for panel in panels):
        request.ignore(given, ["saturation"], "no function is drawn over recorded inputs")
