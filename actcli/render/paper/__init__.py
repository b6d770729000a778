"""Draw a figure with matplotlib: to PNG, SVG or PDF, or for a caller to keep.

Every look is set on the thing drawn, so that making a figure leaves matplotlib's settings alone.
"""

import io
import warnings
from collections.abc import Sequence
from typing import IO, Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.figure import Figure, Panel
from actcli.render.axes import idle_options, repeats_names
from actcli.render.labels import wrapped
from actcli.render.paper.fonts import lettering, typeset_math
from actcli.render.paper.legend import add_legend
from actcli.render.paper.panels import draw_panel
from actcli.render.paper.sizes import letters, names_width, natural_size
from actcli.wording import option

_LONG_LINE = 3_000  # points
_NO_DATES = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Canvas(matplotlib.figure.Figure):
    """A matplotlib figure that a notebook shows without pyplot."""

    notes: tuple[str, ...] = ()  # what the command says on standard error

    def settle(self) -> None:
        """Lay it out for good, which spares savefig a trial drawing."""
        for axes in self.axes:
            _pin_labels(axes)
        if engine := self.get_layout_engine():
            engine.execute(self)
        self.set_layout_engine(None)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(out := io.BytesIO(), format="png")
        return out.getvalue(), {"width": round(self.get_figwidth() * 120)}


def draw(figure: Figure, out: IO[bytes], kind: str) -> list[str]:
    """For the command line, which owns its process. Returns notes."""
    with matplotlib.rc_context(), warnings.catch_warnings(record=True, action="always") as caught:
        matplotlib.rcdefaults()  # the user's own settings would change the bytes
        matplotlib.rcParams.update({"pdf.fonttype": 42, "svg.hashsalt": "actcli"})
        if _has_long_line(figure):
            matplotlib.rcParams["agg.path.chunksize"] = 200  # faster, but the joins show in a smooth line
        options: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
        canvas = canvas_of(figure)
        canvas.settle()
        canvas.savefig(out, format=kind, metadata=_NO_DATES[kind], **options)
    notes = list(canvas.notes)
    if any("collapsed" in str(warning.message) for warning in caught or ()):
        notes.append(f"The labels do not fit the figure. Give a larger {option('size')}.")
    if kind != "png" and not _has_pixels(figure):
        notes += idle_options(figure, dpi="the figure has no pixels")
    return list(dict.fromkeys(notes))


def _has_long_line(figure: Figure) -> bool:
    drawn = (series for panel in figure.panels for series in panel.series)
    return any(series.kind == "dense" or len(series.x) > _LONG_LINE for series in drawn)


def _has_pixels(figure: Figure) -> bool:
    """Even in a PDF or an SVG, heat maps and clouds of dots are images."""
    return any(panel.heat or any(series.kind == "dots" for series in panel.series) for panel in figure.panels)


@np.errstate(all="ignore")
def canvas_of(figure: Figure) -> Canvas:
    """A new matplotlib figure, which pyplot does not know of."""
    view, (text, notes) = figure.view, lettering(figure)
    width, height = view.size or natural_size(figure)
    canvas = Canvas((width, height), view.dpi, layout="constrained")
    canvas.notes = (*notes, *idle_options(figure))
    room = (max(width - names_width(figure), width / 3) / figure.columns, height / figure.rows)
    entries: dict[str, Any] = {}
    for place, panel in enumerate(_unrepeated(figure)):
        axes = _styled(canvas.add_subplot(figure.rows, figure.columns, place + 1))
        entries |= draw_panel(axes, panel, room, text, not repeats_names(figure, place))
    extra = add_legend(canvas, entries, figure, text)
    if view.title:
        title = wrapped(view.title, letters(width, 10))
        canvas.suptitle(title, fontsize=10, **text)
        extra += 0.2 * (title.count("\n") + 1)
    typeset_math(canvas, figure)
    if not view.size:
        canvas.set_size_inches(width, height + extra)
    if canvas.bbox.width * canvas.bbox.height > caps.PIXELS:
        raise Error(
            f"the figure would have more than {caps.PIXELS:,} pixels.",
            f"Lower {option('size')} or {option('dpi')}.",
        )
    return canvas


@np.errstate(all="ignore")
def draw_on(figure: Figure, given: object) -> tuple[matplotlib.figure.Figure, list[str]]:
    """On the caller's axes, in their style and beside what they hold. Returns their figure, and notes."""
    all_axes, (text, notes) = _one_per_panel(given, len(figure.panels)), lettering(figure)
    listed: set[str] = set()
    taken = max(len(axes.lines) + len(axes.containers) for axes in all_axes)  # styles
    for axes, panel in zip(all_axes, figure.as_viewed()):
        handles, labels = axes.get_legend_handles_labels()
        series = [drawn._replace(style=drawn.style + taken) for drawn in panel.series]
        title = "\n".join(filter(None, [figure.view.title if axes is all_axes[0] else "", panel.title]))
        room = axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi
        entries = draw_panel(axes, panel._replace(series=series, title=title), room, text, True)
        if entries.keys() - listed:
            legend = axes.legend([*handles, *entries.values()], [*labels, *map(_one_line, entries)])
            for entry in legend.get_texts()[len(labels) :]:
                entry.set(**text)
        listed |= entries.keys()
        typeset_math(axes, figure)
    canvas = all_axes[0].get_figure(root=True)
    assert canvas
    cause = f"the figure of {option('ax')} has its own"
    return canvas, [*notes, *idle_options(figure, size=cause, dpi=cause)]


def _pin_labels(axes: Axes) -> None:
    """matplotlib measures the ticks again to place each label, even one that is empty or in no one's way."""
    numbers = axes.yaxis.get_major_formatter()
    numbers.set_locs(list(axes.get_yticks()))
    if not numbers.get_offset():
        axes.set_title(axes.get_title(), y=1, fontproperties=axes.title.get_fontproperties().copy())
    for axis in (axes.xaxis, axes.yaxis):
        if not (axis.label.get_text() or axes.texts):  # a remark hangs from the label
            axis.set_label_coords(0.5, 0.5)


def _unrepeated(figure: Figure) -> list[Panel]:
    """In a grid of several rows and columns, what all panels share is written only along its edge."""
    panels, columns = figure.as_viewed(), figure.columns
    if figure.rows == 1 or columns == 1 or len({(p.x_label, p.y_label, p.horizontal) for p in panels}) > 1:
        return panels
    share_a_key = len({panel.heat and (panel.heat.label, panel.heat.limits) for panel in panels}) == 1
    return [
        _without_labels(
            panel,
            at_bottom=place + columns < len(panels),
            at_side=place % columns > 0,
            of_key=share_a_key and (place + 1) % columns > 0,
        )
        for place, panel in enumerate(panels)
    ]


def _without_labels(panel: Panel, at_bottom: bool, at_side: bool, of_key: bool) -> Panel:
    drops_x, drops_y = (at_side, at_bottom) if panel.horizontal else (at_bottom, at_side)
    return panel._replace(
        x_label="" if drops_x else panel.x_label,
        y_label="" if drops_y else panel.y_label,
        heat=panel.heat._replace(label="") if panel.heat and of_key else panel.heat,
    )


def _one_line(label: str) -> str:
    return wrapped(label, 48)


def _one_per_panel(given: object, count: int) -> Sequence[Axes]:
    all_axes = np.ravel(np.array(given, object)).tolist()
    if not all(isinstance(axes, Axes) for axes in all_axes):
        raise Error(f"{option('ax')} cannot be {excerpt(given)}.", "Give matplotlib Axes, or a list of them.")
    if len(all_axes) != count:
        panels = f"{count} panels" if count > 1 else "1 panel"
        raise Error(
            f"the figure has {panels}, and {option('ax')} has {len(all_axes)} Axes.",
            f"Give one for each, as plt.subplots(1, {count}) makes them.",
        )
    return all_axes


def _styled(axes: Axes) -> Axes:
    axes.spines[:].set_linewidth(0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(which="both", labelsize=7.5, width=0.6)
    for label in (axes.title, axes.xaxis.label, axes.yaxis.label):
        label.set_fontsize(8.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set_fontsize(7.5)
    return axes
