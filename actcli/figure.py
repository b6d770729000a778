"""The description of a figure, from which every back end draws."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

Axis = Literal["x", "y"]
Range = tuple[float, float]
Kind = Literal["line", "markers", "line+markers", "dense", "dots", "bars", "area", "turns", "level"]
Scale = Literal["linear", "log", "symlog"]  # symlog: both signs and 0, down to the least size that is drawn


class Series(NamedTuple):
    """A NaN breaks a line. An area is filled down to the panel's lower limit."""

    label: str  # series with one label share a legend entry; an empty one has none
    x: np.ndarray
    y: np.ndarray
    kind: Kind = "line"
    style: int = 0  # picks the colour, dashes and marker
    spread: np.ndarray | None = None  # drawn as y ± this
    tone: float | None = None  # from 0 to 1: its colour's place on a ramp, in an ordered family
    beside_ramp: int | None = None  # if the figure has such a family: picks a colour that is unlike it


class Shade(NamedTuple):
    label: str
    ranges: Sequence[Range]  # of x


class Heat(NamedTuple):
    """A matrix as colours, with row 0 at the top."""

    values: np.ndarray
    label: str  # of the key to the colours; with none, the key is left out
    limits: Range  # of the colours
    shape: tuple[int, int]  # of the matrix, which may have more cells than are drawn
    blank: str = ""  # what a NaN stands for
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()


class Panel(NamedTuple):
    series: Sequence[Series]
    title: str = ""
    x_label: str = "x"
    y_label: str = ""
    x_limits: Range | None = None
    y_limits: Range | None = None
    shade: Shade | None = None
    categories: Sequence[str] = ()  # the names of x = 0, 1, 2, ...; a back end shows as many as fit
    horizontal: bool = False  # x runs down the side; neighbours with the same categories name them once
    x_scale: Scale = "linear"
    y_scale: Scale = "linear"
    heat: Heat | None = None  # in place of series
    keeps_axes: bool = False  # it shows the others' inputs, so the user's axis options are not for it
    remark: str = ""  # under the panel: what it leaves out
    y_linear_below: float | None = None  # on a symlog y axis, in place of a size that suits the values
    is_derivative: bool = False  # of the panel before it, whose y label would be wrong here

    def scale(self, axis: Axis) -> Scale:
        return self.x_scale if axis == "x" else self.y_scale

    def limits(self, axis: Axis) -> Range | None:
        return self.x_limits if axis == "x" else self.y_limits

    def texts(self) -> list[str]:
        return [
            *(self.title, self.x_label, self.y_label, self.remark, *self.categories),
            *(part.label for part in (*self.series, self.shade, self.heat) if part),
            *((*self.heat.row_names, *self.heat.column_names) if self.heat else ()),
        ]

    def with_texts(self, change: Callable[[str], str]) -> "Panel":
        """With its title and its labels changed."""
        return self._replace(
            series=[series._replace(label=change(series.label)) for series in self.series],
            title=change(self.title),
            x_label=change(self.x_label),
            y_label=change(self.y_label),
        )

    def shows(self, series: Series) -> bool:
        lo, hi = self.x_limits or (-np.inf, np.inf)
        drawn = np.isfinite(series.y)
        for values, scale in ((series.x, self.x_scale), (series.y, self.y_scale)):
            drawn &= values > 0 if scale == "log" else True
        return bool((series.x[drawn] >= lo).any() and (series.x[drawn] <= hi).any())


class View(NamedTuple):
    """What the user asked of a figure."""

    title: str = ""
    size: Range | None = None  # inches
    dpi: int = 200
    y_limits: Range | None = None
    log_x: bool = False
    log_y: bool = False
    given: tuple[str, ...] = ()  # the keywords that were used, so that one with no effect can be named
    x_label: str | None = None  # in place of each panel's own
    y_label: str | None = None


class Figure(NamedTuple):
    panels: Sequence[Panel]
    columns: int
    view: View

    @property
    def rows(self) -> int:
        return math.ceil(len(self.panels) / self.columns)

    def as_viewed(self) -> list[Panel]:
        """The panels, with what the user asked for laid over each."""
        panels = [_named(panel, self.view) for panel in self.panels]
        return [panel if panel.heat or panel.keeps_axes else _viewed(panel, self.view) for panel in panels]

    def all_text(self) -> str:
        return "".join([self.view.title, *(text for panel in self.as_viewed() for text in panel.texts())])

    @property
    def is_empty(self) -> bool:
        return not any(panel.heat or any(map(panel.shows, panel.series)) for panel in self.as_viewed())


def _named(panel: Panel, view: View) -> Panel:
    """The user names the axes as they are drawn: x along the bottom, and y up the side."""
    x_label, y_label = (view.y_label, view.x_label) if panel.horizontal else (view.x_label, view.y_label)
    if panel.keeps_axes or panel.is_derivative:
        y_label = None
    return panel._replace(
        x_label=panel.x_label if x_label is None else x_label,
        y_label=panel.y_label if y_label is None else y_label,
    )


def _viewed(panel: Panel, view: View) -> Panel:
    x_scale = "linear" if panel.categories else "log" if view.log_x else panel.x_scale
    y_scale = "log" if view.log_y else panel.y_scale
    panel = panel._replace(
        x_scale=x_scale,
        y_scale=y_scale,
        x_limits=_possible(panel.x_limits, x_scale),
        y_limits=_possible(view.y_limits or panel.y_limits, y_scale),
    )
    if _is_cut(panel, "x") or _is_cut(panel, "y"):
        return panel._replace(remark=f"{panel.remark}\nvalues of 0 or less are not shown".strip())
    return panel


def _possible(ends: Range | None, scale: Scale) -> Range | None:
    return None if ends and scale == "log" and ends[0] <= 0 else ends


def _is_cut(panel: Panel, axis: Axis) -> bool:
    """Whether a logarithmic axis has no place for some of the values."""
    values = (getattr(series, axis) for series in panel.series if series.kind != "area")
    return panel.scale(axis) == "log" and any((array <= 0).any() for array in values)
