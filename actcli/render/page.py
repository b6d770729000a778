"""Draw a figure as one interactive web page that needs no network."""

import html
import re
from collections.abc import Sequence
from functools import partial
from typing import IO, Any

import numpy as np

from actcli.errors import Error
from actcli.figure import Axis, Figure, Heat, Panel, Range, Series
from actcli.render import maths
from actcli.render.axes import (
    SymLog,
    area_floor,
    drawn_limits,
    idle_options,
    placed_bars,
    power_of_ten,
    repeats_names,
)
from actcli.render.labels import short_names, thinned, wrapped
from actcli.render.styles import AREA, BLANK, SHADE, colour, dashes, lone_points
from actcli.render.text import printable_lines

_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><link rel="icon" href="data:,"><title>{title}</title></head>
<body>{body}</body></html>
"""
_CONFIG = {"displaylogo": False, "showSendToCloud": False}  # the second would offer to upload the data
_ROW = 16  # pixels that a name needs
_WIDTH = 1100  # pixels that a window is likely to have


def _plain(text: str) -> str:
    """Plotly reads a subset of HTML in every label."""
    escaped = maths.converted(printable_lines(text), partial(html.escape, quote=False), _math)
    return escaped.replace("\n", "<br>")


def _math(math: str) -> str:
    """In characters and HTML's scripts, since a typesetter would have to come from the network."""
    parts = re.split(r"([_^])(\{[^{}]*\}|\\[A-Za-z]+|\w)", math)
    texts = [html.escape(maths.as_characters(part), quote=False) if part else "" for part in parts]
    scripts = [{"_": "<sub>{}</sub>", "^": "<sup>{}</sup>"}[sign] for sign in parts[1::3]]
    if any(part.count("{") != part.count("}") for part in parts):  # a script within a fraction or a root
        return html.escape(maths.as_characters(math), quote=False)
    return texts[0] + "".join(
        tag.format(text) + rest for tag, text, rest in zip(scripts, texts[2::3], texts[3::3])
    )


@np.errstate(all="ignore")
def draw(figure: Figure, out: IO[bytes]) -> list[str]:
    """Returns notes."""
    try:
        from plotly.subplots import make_subplots
    except ImportError:
        raise Error("a web page needs plotly.", "Run: pip install plotly (the extra 'html').") from None
    view, panels = figure.view, figure.as_viewed()
    width, height = _size(figure)
    room = ((width or _WIDTH) / figure.columns, height / figure.rows)
    page = make_subplots(
        figure.rows,
        figure.columns,
        subplot_titles=[_plain(wrapped(panel.title, _letters(room))) or " " for panel in panels],
        horizontal_spacing=(0.45 if any(panel.heat for panel in panels) else 0.26) / figure.columns,
        vertical_spacing=min(150 / height, 0.5 / figure.rows),
    )
    legend, shapes = _Legend(), []
    for place, panel in enumerate(panels):
        cell = {"row": place // figure.columns + 1, "col": place % figure.columns + 1}
        _add_traces(page, cell, panel, legend)
        shapes += _shades(panel, place, legend)
        bottom, side = _axes(panel, room, has_names=not repeats_names(figure, place))
        page.update_xaxes(bottom, **cell)
        page.update_yaxes(side, **cell)
    page.update_layout(template="simple_white", title=_plain(view.title), shapes=shapes, barmode="overlay")
    page.update_layout(width=width, height=height, legend_x=1.1 if panels[-1].heat else None)
    page.update_annotations(font_size=13)
    body = page.to_html(full_html=False, include_plotlyjs=True, div_id="figure", config=_CONFIG)
    out.write(
        _PAGE.format(
            title=html.escape(maths.spelled_out(printable_lines(view.title))) or "actcli", body=body
        ).encode()
    )
    return idle_options(figure, dpi="a web page has no fixed pixels")


class _Legend:
    """Gives each label one entry, however many panels use it."""

    def __init__(self) -> None:
        self.listed = {""}

    def entry(self, label: str) -> dict[str, Any]:
        is_new = label not in self.listed
        self.listed.add(label)
        return {"name": _plain(label), "legendgroup": _plain(label), "showlegend": is_new}


def _size(figure: Figure) -> tuple[float | None, float]:
    """In pixels. With no width, it fills the window."""
    if figure.view.size:
        return 96 * figure.view.size[0], 96 * figure.view.size[1]
    names = max((len(panel.categories) for panel in figure.panels if panel.horizontal), default=0)
    return None, max(520, max(400, min(names, 1000) * _ROW + 200) * figure.rows)


def _letters(room: Range) -> int:
    return max(int(room[0] / 9), 10)


def _add_traces(page: Any, cell: dict[str, int], panel: Panel, legend: _Legend) -> None:
    for series in panel.series:
        page.add_trace(_trace(series, panel) | legend.entry(series.label), **cell)
    if panel.heat:
        page.add_trace(_heat(panel.heat, page.get_subplot(**cell)), **cell)
        blank = {"type": "bar", "x": [None], "y": [None], "marker_color": BLANK}
        page.add_trace(blank | legend.entry(panel.heat.blank), **cell)


def _shades(panel: Panel, place: int, legend: _Legend) -> list[dict[str, Any]]:
    if not panel.shade:
        return []
    placed = [_placed(panel, "x", np.array(ends)) for ends in panel.shade.ranges]
    return [_shade(ends, place) | legend.entry(panel.shade.label) for ends in placed]


def _axes(panel: Panel, room: Range, has_names: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The one along the bottom, and the one up the side."""
    across, up = _axis(panel, "x"), _axis(panel, "y")
    if panel.heat:
        across |= _names(panel.heat.column_names, room[0] - 150)
        up |= _names(panel.heat.row_names, room[1] - 130) | {"autorange": "reversed"}
    elif panel.categories:
        across |= _names(panel.categories, (room[1] if panel.horizontal else room[0]) - 130)
        across["title"] += " " + _plain(short_names(panel.categories, 60)[1])
        if not has_names:
            across |= {"showticklabels": False, "title": ""}
    bottom, side = (up, across) if panel.horizontal else (across, up)
    if panel.remark:
        bottom["title"] += f"<br><sub>{_plain(wrapped(panel.remark, _letters(room)))}</sub>"
    return bottom, side


def _placed(panel: Panel, name: Axis, values: np.ndarray) -> np.ndarray:
    """Plotly has no symmetric-logarithmic axis, so it gets places along a linear one."""
    return SymLog.of(panel, name).place(values) if panel.scale(name) == "symlog" else values


def _axis(panel: Panel, name: Axis) -> dict[str, Any]:
    label, scale = panel.x_label if name == "x" else panel.y_label, panel.scale(name)
    ends = panel.limits(name) if scale == "log" else drawn_limits(panel, name)
    axis = {"title": _plain(label), "exponentformat": "e", "zeroline": True, "zerolinecolor": "#d0d0d0"}
    if scale == "log":
        return axis | {"type": "log", "range": ends and np.log10(ends)}
    if scale == "symlog":
        symlog = SymLog.of(panel, name)
        shaded = panel.shade.ranges if panel.shade and name == "x" else []
        values: list[Any] = [ends or [], *shaded, *(getattr(series, name) for series in panel.series)]
        places = symlog.place(np.concatenate(values))
        places = places[np.isfinite(places)]
        ticks = symlog.ticks(places.min(initial=0), places.max(initial=1), 14)
        axis |= {"tickvals": symlog.place(np.array(ticks)), "ticktext": list(map(power_of_ten, ticks))}
    return axis | {"type": "linear", "range": ends and _placed(panel, name, np.array(ends))}


def _names(all_names: Sequence[str], pixels: float) -> dict[str, Any]:
    if not all_names:
        return {"zeroline": False}
    names, places = short_names(all_names, 60)[0], thinned(len(all_names), int(pixels / _ROW))
    return {"tickvals": list(places), "ticktext": [_plain(names[i]) for i in places], "zeroline": False}


def _shade(ends: np.ndarray, place: int) -> dict[str, Any]:
    number = place + 1 if place else ""
    area = {"x0": ends[0], "x1": ends[1], "y0": 0, "y1": 1, "xref": f"x{number}", "yref": f"y{number} domain"}
    return {"type": "rect", "fillcolor": SHADE, "opacity": 1, "line_width": 0, "layer": "below"} | area


def _heat(heat: Heat, cell: Any) -> dict[str, Any]:
    dy, dx = np.divide(heat.shape, heat.values.shape)
    (bottom, top), right = cell.yaxis.domain, cell.xaxis.domain[1]
    key = {"x": right, "y": bottom, "yanchor": "bottom", "len": top - bottom, "thickness": 12, "ypad": 0}
    return {
        "type": "heatmap",
        "z": heat.values,
        "x0": dx / 2 - 0.5,
        "dx": dx,
        "y0": dy / 2 - 0.5,
        "dy": dy,
        "zmin": heat.limits[0],
        "zmax": heat.limits[1],
        "colorscale": "Viridis",
        "colorbar": key | {"title": {"text": _plain(heat.label), "side": "right"}},
        "name": "",
    }


def _trace(series: Series, panel: Panel) -> dict[str, Any]:
    x, y, kind = _placed(panel, "x", series.x), _placed(panel, "y", series.y), series.kind
    across, up = "yx" if panel.horizontal else "xy"
    trace: dict[str, Any] = {across: x, up: y}
    trace |= _hover(series, panel, up)
    if series.spread is not None:
        low, high = (_placed(panel, "y", series.y + sign * series.spread) for sign in (-1, 1))
        trace[f"error_{up}"] = {"array": high - y, "arrayminus": y - low, "width": 0, "color": colour(series)}
    if kind == "bars":
        trace[across], trace["width"] = placed_bars(panel, series)
        orientation = "h" if panel.horizontal else "v"
        return trace | {"type": "bar", "marker_color": colour(series), "orientation": orientation}
    if kind == "area":
        base = area_floor(panel)
        polygon = {"x": np.concatenate([x[:1], x, x[-1:]]), "y": np.concatenate([[base], y, [base]])}
        return polygon | {"mode": "none", "fill": "toself", "fillcolor": AREA, "hoverinfo": "skip"}
    return trace | _line_look(series)


def _hover(series: Series, panel: Panel, value_axis: str) -> dict[str, Any]:
    """What the pointer shows, where that is not the point's place."""
    hover: dict[str, Any] = {}
    if panel.categories:
        hover["hovertext"] = [_plain(panel.categories[int(i)]) for i in series.x]
        hover["hoverinfo"] = f"text+{value_axis}+name"
    if "symlog" in (panel.x_scale, panel.y_scale):
        hover["customdata"] = np.stack([series.x, series.y], axis=1)
        hover["hovertemplate"] = "%{customdata[0]:.9g}, %{customdata[1]:.6g}"
    return hover


def _line_look(series: Series) -> dict[str, Any]:
    x, kind = series.x, series.kind
    modes = {"line": "lines", "dense": "lines", "line+markers": "lines+markers", "level": "lines+markers"}
    size: Any = 7 if len(x) < 500 else 3
    if kind == "line" and len(lone := lone_points(series)):
        modes["line"], size = "lines+markers", 5 * np.isin(np.arange(len(x)), lone)
    pattern = ",".join(f"{2 * length:g}px" for length in dashes(series))
    symbol = "circle-open" if kind == "level" else "circle"
    return {
        "type": "scattergl" if kind == "dots" else "scatter",
        "mode": modes.get(kind, "markers"),
        "line": {"color": colour(series), "dash": "solid" if kind == "dots" else pattern or "solid"},
        "marker": {"color": colour(series), "size": size, "symbol": symbol},
    }
