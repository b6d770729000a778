"""The description of a figure, from which every back end draws."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

Range = tuple[float, float]
Kind = Literal["line", "markers", "line+markers", "dense", "dots", "bars", "area", "turns", "level"]


class Series(NamedTuple):
    """A NaN breaks a line. An area is filled down to the panel's lower limit."""

    label: str  # series with one label share a legend entry; an empty one has none
    x: np.ndarray
    y: np.ndarray
    kind: Kind = "line"
    style: int = 0  # picks the colour, dashes and marker


class Shade(NamedTuple):
    label: str
    ranges: Sequence[Range]  # of x


class Panel(NamedTuple):
    series: Sequence[Series]
    title: str = ""
    x_label: str = "x"
    y_label: str = ""
    x_limits: Range | None = None
    y_limits: Range | None = None
    shade: Shade | None = None
    categories: Sequence[str] = ()  # the names of x = 0, 1, 2, ...
    horizontal: bool = False  # bars grow to the right


class View(NamedTuple):
    """What the user asked of a figure."""

    title: str = ""
    size: Range | None = None  # inches
    dpi: int = 200
    y_limits: Range | None = None
    log_x: bool = False
    log_y: bool = False


class Figure(NamedTuple):
    panels: Sequence[Panel]
    columns: int
    view: View

    @property
    def rows(self) -> int:
        return -(-len(self.panels) // self.columns)

    @property
    def is_empty(self) -> bool:
        def shows(series: Series, limits: Range | None) -> bool:
            x = series.x[np.isfinite(series.y)]
            return len(x) > 0 and (not limits or not ((x < limits[0]).all() or (x > limits[1]).all()))

        return not any(shows(series, panel.x_limits) for panel in self.panels for series in panel.series)
