"""Scales, with as many ticks as their labels have room for."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker

from actcli.figure import Scale
from actcli.render.axes import SymLog, power_of_ten


class _FittingLocator(ticker.Locator):
    """Places as many ticks as fit. It decides when the figure is drawn, once the axis has its length."""

    axis: Any

    def __init__(self, scale: Scale, symlog: SymLog | None, whole: bool) -> None:
        self.scale, self.symlog, self.whole = scale, symlog, whole
        self.last: tuple[tuple[float, ...], list[float]] = (), []  # one drawing asks dozens of times

    def __call__(self) -> Sequence[float]:
        lo, hi = sorted(self.axis.get_view_interval())
        is_across = self.axis.axis_name == "x"
        points = self.axis.axes.bbox.size[0 if is_across else 1] * 72 / self.axis.figure.dpi
        asked = lo, hi, round(points / self.axis.majorTicks[0].label1.get_size())
        if asked != self.last[0]:
            self.last = asked, self._fitting(*asked, is_across)
        return self.last[1]

    @np.errstate(all="ignore")
    def _fitting(self, lo: float, hi: float, ems: int, is_across: bool) -> list[float]:
        for count in range(14 if self.symlog else 7, 0, -1):
            ticks = self._at_most(count, lo, hi)
            labels = self.axis.get_major_formatter().format_ticks(ticks)
            needed = 0.62 * max(map(len, labels), default=0) + 0.8 if is_across else 1.6
            places = self.axis.get_transform().transform(np.array([lo, *ticks, hi]))
            if (np.diff(places[1:-1]) / (places[-1] - places[0]) * ems >= needed).all():
                break
        return ticks

    def _at_most(self, count: int, lo: float, hi: float) -> list[float]:
        if self.symlog:
            start, end = self.symlog.place(np.array([lo, hi]))
            return self.symlog.ticks(start, end, count)
        decades = math.log10(hi) - math.log10(lo) if self.scale == "log" else 0
        locator: ticker.Locator
        if decades < 1:
            locator = ticker.MaxNLocator(count, steps=[1, 2, 5, 10], integer=self.whole)
        else:
            locator = ticker.LogLocator(subs=(1, 2, 5) if decades < count / 3 else (1,), numticks=count + 2)
        margin = 0 if decades else hi * 1e-10 - lo * 1e-10
        return [tick for tick in locator.tick_values(lo, hi) if lo - margin <= tick <= hi + margin]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if self.scale != "log":
            return super().nonsingular(v0, v1)
        lo, hi = v0 if v0 > 0 else self.axis.get_minpos(), v1
        return (lo, hi) if 0 < lo < hi < math.inf else (hi / 10, hi * 10) if 0 < hi < 1e307 else (1, 10)


def _logarithmic(value: float, place: int | None) -> str:
    mantissa = f"{abs(value):.6e}".partition("e")[0].rstrip("0.")
    return power_of_ten(value) if mantissa in ("1", "") else f"{value:g}".replace("-", "−")


def set_scale(axis: Any, scale: Scale, symlog: SymLog | None = None, whole: bool = False) -> None:
    """An axis that is linear here keeps a scale that its owner gave it."""
    set_it = getattr(axis.axes, f"set_{axis.axis_name}scale")
    if symlog:
        set_it("function", functions=(symlog.place, symlog.value))
    elif scale == "log":
        set_it("log", nonpositive="clip" if axis.axes.containers or axis.axes.collections else "mask")
    elif axis.get_scale() != "linear":
        return
    plain = ticker.ScalarFormatter()
    plain.set_powerlimits((-3, 5))
    axis.set_major_formatter(plain if scale == "linear" else ticker.FuncFormatter(_logarithmic))
    axis.set_minor_formatter(ticker.NullFormatter())
    axis.set_major_locator(_FittingLocator(scale, symlog, whole))
