"""Draw one panel on matplotlib's axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from actcli.errors import Error
from actcli.figure import Axis, Heat, Panel, Range, Series
from actcli.render.axes import SymLog, area_floor, drawn_limits, placed_bars
from actcli.render.labels import length, short_names, thinned, wrapped
from actcli.render.paper.fonts import Lettering, for_mathtext
from actcli.render.paper.sizes import LETTER_INCHES, NAME_LETTERS, ROW_INCHES, letters
from actcli.render.paper.ticks import set_scale
from actcli.render.styles import AREA, BLANK, SHADE, colour, dashes, lone_points
from actcli.wording import option

_MARKERS = "os^Dv<>"
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx")
_MOST_BARS = 100  # more are too thin for hatches


def draw_panel(axes: Any, panel: Panel, inches: Range, text: Lettering, names: bool) -> dict[str, Any]:
    """Returns the legend's entries. `names` is whether to write the categories."""
    across, up = (axes.yaxis, axes.xaxis) if panel.horizontal else (axes.xaxis, axes.yaxis)
    labels = {across: panel.x_label, up: panel.y_label}
    if panel.heat:
        entries = _draw_heat(axes, panel.heat, inches, text)
    else:
        entries = {series.label: _draw_series(axes, series, panel) for series in panel.series}
        _set_axis(up, panel, "y")
        if panel.categories:
            labels[across] = _set_categories(across, panel, inches, text, names)
        else:
            _set_axis(across, panel, "x")
    if panel.shade and panel.shade.ranges:
        spans = [[(lo, 0), (lo, 1), (hi, 1), (hi, 0)] for lo, hi in panel.shade.ranges]
        entries[panel.shade.label] = _behind(across, spans, facecolor=SHADE, edgecolor=SHADE, zorder=0)
        axes.update_datalim([(end, 0) for end in np.ravel(panel.shade.ranges)], updatey=False)
    _write_labels(axes, panel, labels, inches, text)
    entries.pop("", None)
    return entries


def _set_categories(axis: Any, panel: Panel, inches: Range, text: Lettering, names: bool) -> str:
    """Returns the axis's label, with the pattern that the names share."""
    pattern = _name_places(axis, panel.categories, inches, text, names)
    axis.axes.set(**{f"{axis.axis_name}lim": drawn_limits(panel, "x")})
    if any(series.kind != "bars" for series in panel.series):
        axis.grid(color="0.92", linewidth=0.5)
        axis.axes.set_axisbelow(True)
    return " ".join(filter(None, [panel.x_label, pattern])) if names else ""


def _write_labels(axes: Any, panel: Panel, labels: dict[Any, str], inches: Range, text: Lettering) -> None:
    """The title, the remark, and the `labels` of the two axes, each wrapped to the room it has."""
    wide, high = (letters(side - 0.4, axes.xaxis.label.get_size()) for side in inches)
    for label, words in (
        (axes.xaxis.label, wrapped(labels[axes.xaxis], wide)),
        (axes.yaxis.label, wrapped(labels[axes.yaxis], high)),
        (axes.title, wrapped(panel.title, wide, 4)),
    ):
        if words:
            label.set(text=words, **text)
    if panel.remark:
        size = 0.8 * axes.xaxis.label.get_size()
        small = {"fontsize": size, "color": "0.4", "ha": "center", "va": "top"}
        below = {"xycoords": axes.xaxis.label, "xytext": (0, -2), "textcoords": "offset points"}
        axes.annotate(
            wrapped(panel.remark, letters(inches[0] - 0.3, size), 4), (0.5, 0), **below, **small, **text
        )


def _behind(axis: Any, paths: Sequence[Any], **look: Any) -> Patch:
    """Lines or areas that cross the whole panel at places along the axis, and leave its limits alone."""
    turned = [np.array(path)[:, :: 1 if axis.axis_name == "x" else -1] for path in paths]
    transform = getattr(axis.axes, f"get_{axis.axis_name}axis_transform")()
    axis.axes.add_collection(
        LineCollection(turned, transform=transform, linewidth=0.6, **look), autolim=False
    )
    return Patch(**look)


def _guard_limits(axis: Any, panel: Panel, name: Axis) -> None:
    """Keep matplotlib from overflowing, or warning, as it looks for the axis's ends."""
    scale, ends = panel.scale(name), drawn_limits(panel, name)
    values = np.array(ends) if ends else np.concatenate([[], *(getattr(s, name) for s in panel.series)])
    largest = abs(values[np.isfinite(values)]).max(initial=0)
    if scale != "linear" and largest > 1e270:
        axis.axes.set(**{f"{axis.axis_name}margin": 0})  # which would overflow
    if scale == "linear" and largest > 1e306:
        narrower = option("range" if name == "x" else "ylim")
        raise Error(f"the {name} axis cannot reach beyond 1e306.", f"Give a narrower {narrower}.")
    if scale == "log" and not any(map(panel.shows, panel.series)):
        axis.axes.set(**{f"{axis.axis_name}lim": (1, 10)})  # matplotlib would look for limits, and warn


def _set_axis(axis: Any, panel: Panel, name: Axis) -> None:
    _guard_limits(axis, panel, name)
    scale, ends = panel.scale(name), drawn_limits(panel, name)
    counts = name == "x" and all(bars.kind == "bars" and not (bars.x % 1).any() for bars in panel.series)
    set_scale(axis, scale, SymLog.of(panel, name) if scale == "symlog" else None, counts)
    if axis.get_scale() != "log" and not counts:
        _behind(axis, [[(0, 0), (0, 1)]], edgecolor="0.82", zorder=0.5)
    if ends:
        axis.axes.set(**{f"{axis.axis_name}lim": ends})


def _name_places(axis: Any, all_names: Sequence[str], inches: Range, text: Lettering, shown: bool) -> str:
    """Names as many as fit. Returns the pattern that they share."""
    is_across = axis.axis_name == "x"
    names, pattern = short_names(all_names, 24 if is_across else NAME_LETTERS)
    room = inches[0] - 0.6 if is_across else inches[1] - 0.7
    size = axis.majorTicks[0].label1.get_size() / 7.5
    places = thinned(len(names), int(room / (ROW_INCHES * size * 0.92)))
    look = dict(text)
    if is_across and (max(map(length, names)) * LETTER_INCHES + 0.04) * size * len(places) > room:
        is_tight = room / len(places) < 0.2 * size
        look |= {"rotation": 90 if is_tight else 40, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    axis.set_ticks(places, [names[place] if shown else "" for place in places], **look)
    return pattern


def _draw_heat(axes: Any, heat: Heat, inches: Range, text: Lettering) -> dict[str, Any]:
    (rows, columns), (lo, hi) = heat.shape, heat.limits
    image = axes.imshow(
        np.clip(heat.values, lo, hi),
        colormaps["viridis"].with_extremes(bad=BLANK),
        vmin=lo,
        vmax=hi,
        aspect="auto",
        interpolation="nearest",
        origin="upper",
        extent=(-0.5, columns - 0.5, rows - 0.5, -0.5),
    )
    if heat.label:
        _add_key(axes, image, heat, text)
    for axis, names in ((axes.xaxis, heat.column_names), (axes.yaxis, heat.row_names)):
        if names:
            _name_places(axis, names, (inches[0] - 0.7, inches[1]), text, True)
        else:
            set_scale(axis, "linear", whole=True)
    return {heat.blank: Patch(color=BLANK)}


def _add_key(axes: Any, image: AxesImage, heat: Heat, text: Lettering) -> None:
    """Its ends are pointed where values lie beyond them."""
    below, above = (heat.values < heat.limits[0]).any(), (heat.values > heat.limits[1]).any()
    beyond = "both" if below and above else "min" if below else "max" if above else "neither"
    key = axes.figure.colorbar(image, axes.inset_axes((1.04, 0, 0.05, 1)), extend=beyond)
    key.outline.set_visible(False)
    key.ax.tick_params(labelsize=axes.xaxis.majorTicks[0].label1.get_size(), width=0.6, length=2)
    key.set_label(heat.label, size=axes.xaxis.label.get_size(), **text)
    set_scale(key.ax.yaxis, "linear")


def _draw_series(axes: Any, series: Series, panel: Panel) -> Any:
    x, y, kind, ink = series.x, series.y, series.kind, colour(series)
    named = {"label": for_mathtext(series.label)}  # for a legend that the caller makes
    if kind == "bars":
        x, thickness = placed_bars(panel, series)
        hatch = _HATCHES[series.style % len(_HATCHES)] if series.label and len(x) < _MOST_BARS else ""
        look = {"color": ink, "hatch": hatch, "hatch_linewidth": 0.5, "edgecolor": "white", "linewidth": 0}
        drawn = (axes.barh if panel.horizontal else axes.bar)(x, y, thickness, **look, **named)
    elif kind == "area":
        floor = area_floor(panel)
        drawn = axes.fill_between(x, floor, y, color=AREA, alpha=0.6, linewidth=0, **named)
    else:
        points = (y, x) if panel.horizontal else (x, y)
        (drawn,) = axes.plot(*points, color=ink, **_line_look(series), **named)
    if series.spread is not None:
        whiskers = axes.hlines if panel.horizontal else axes.vlines
        whiskers(x, y - series.spread, y + series.spread, color=ink, linewidth=0.9, alpha=0.6)
    return drawn


def _line_look(series: Series) -> dict[str, Any]:
    line = {"linewidth": 1.4, "linestyle": (0, dashes(series)) if dashes(series) else "-"}
    marker = {
        "marker": _MARKERS[series.style % len(_MARKERS)],
        "markersize": 4 if len(series.x) < 100 else 2.6 if len(series.x) < 500 else 1.6,
        "linestyle": "",
    }
    if series.kind == "line" and len(lone := lone_points(series)):
        line |= {"marker": "o", "markersize": 2.2, "markeredgewidth": 0, "markevery": lone.tolist()}
    looks: dict[str, dict[str, Any]] = {
        "line": line,
        "markers": marker | {"markeredgewidth": 0},
        "line+markers": marker | line,
        "dense": {"linewidth": 0.7},
        "dots": {"marker": "s", "markersize": 1.1, "markeredgewidth": 0, "linestyle": "", "rasterized": True},
        "turns": {"marker": "o", "markersize": 4.5, "linestyle": "", "zorder": 4},
        "level": line | {"marker": "o", "markersize": 4.5, "markerfacecolor": "white", "linewidth": 0.9},
    }
    return looks[series.kind]
