"""Where things go along an axis, in every back end."""

import math
from typing import NamedTuple

import numpy as np

from actcli.figure import Axis, Figure, Panel, Range, Series
from actcli.wording import option

_Y_DECADES = 8  # below the largest value, a symmetric-logarithmic y axis turns linear
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class SymLog(NamedTuple):
    """A decade is a unit long, and the linear part from 0 to 10**least is `gap` long."""

    least: int
    gap: float

    @staticmethod
    def of(panel: Panel, axis: Axis) -> "SymLog":
        sizes = abs(np.concatenate([[], *(getattr(series, axis) for series in panel.series)]))
        logs = np.log10(sizes[np.isfinite(sizes) & (sizes > 0)])
        lo, hi = (logs.min(), logs.max()) if len(logs) else (0, 0)
        if axis == "y" and panel.y_linear_below:
            lo = math.log10(panel.y_linear_below)
        elif axis == "y" and len(logs):  # the bulk of the values decides, and not the least
            lo = max(min(np.quantile(logs, 0.1), hi - 3), min(hi - _Y_DECADES, np.median(logs)))
        return SymLog(max(math.floor(lo), -323), max((hi - lo) / 16, 1))

    @np.errstate(all="ignore")
    def place(self, values: np.ndarray) -> np.ndarray:
        decades = np.log10(np.abs(values)) - self.least
        return np.sign(values) * np.where(decades > 0, self.gap + decades, self.gap * 10.0**decades)

    @np.errstate(all="ignore")
    def value(self, places: np.ndarray) -> np.ndarray:
        share = np.abs(places) / self.gap
        sizes = 10.0 ** (self.least + np.where(share > 1, np.abs(places) - self.gap, np.log10(share)))
        return np.sign(places) * np.minimum(sizes, np.finfo(float).max)

    def ticks(self, lo: float, hi: float, most: int) -> list[float]:
        """0 and powers of ten, between two places."""
        room = (hi - lo) / most
        step = next((step for step in (1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 200) if step >= room), 300)
        sizes = np.array([float(f"1e{power}") for power in range(self.least, 309) if power % step == 0])
        sizes = sizes[self.place(sizes) >= 0.95 * step]
        values = np.concatenate([-sizes[::-1], [0], sizes])
        return values[(lo <= self.place(values)) & (self.place(values) <= hi)].tolist()


def power_of_ten(value: float) -> str:
    power = round(math.log10(abs(value))) if value else 0
    size = f"{abs(value):g}" if -2 <= power <= 2 else "10" + str(power).translate(_RAISED)
    return f"−{size}" if value < 0 else size


def placed_bars(panel: Panel, series: Series) -> tuple[np.ndarray, float]:
    """Their middles, beside the panel's other bars, and their thickness."""
    bars = [other for other in panel.series if other.kind == "bars"]
    place = next(place for place, other in enumerate(bars) if other is series)
    gaps = np.diff(np.unique(series.x[np.isfinite(series.x)]))
    thickness = 0.8 * (gaps.min() if len(gaps) and not panel.categories else 1) / len(bars)
    return series.x + (place - (len(bars) - 1) / 2) * thickness, thickness


def drawn_limits(panel: Panel, axis: Axis) -> Range | None:
    """With room for the first and last category, and for markers at shares of 0 and 1."""
    if axis == "x" and panel.categories:
        first, last = -0.6, len(panel.categories) - 0.4
        return (last, first) if panel.horizontal else (first, last)
    is_filled = any(series.kind in ("bars", "area") for series in panel.series)
    return (-0.04, 1.04) if axis == "y" and panel.y_limits == (0, 1) and not is_filled else panel.limits(axis)


def area_floor(panel: Panel) -> float:
    return panel.y_limits[0] if panel.y_limits else 0


def repeats_names(figure: Figure, place: int) -> bool:
    """Whether the panel to the left has named this one's categories already."""
    panel, left = figure.panels[place], figure.panels[place - 1]
    if not (place % figure.columns and panel.horizontal and left.horizontal and panel.categories):
        return False
    return list(panel.categories) == list(left.categories)


def idle_options(figure: Figure, **causes: str) -> list[str]:
    """A note on each option that changes nothing in this figure. `causes` adds those of a back end."""
    if all(panel.heat for panel in figure.panels):
        causes |= dict.fromkeys(("logx", "logy", "ylim"), "the figure is a heat map")
    elif all(panel.heat or panel.categories for panel in figure.panels):
        causes["logx"] = "that axis holds names"
    return [f"{option(name)} has no effect: {causes[name]}." for name in figure.view.given if name in causes]
