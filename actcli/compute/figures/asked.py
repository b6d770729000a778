"""What `plot` was asked to draw with."""

from collections.abc import Sequence
from typing import NamedTuple

from actcli.compute.figures.curves import Curve, function_curve, padded
from actcli.compute.grids import DEFAULT_SPAN, extent
from actcli.compute.values import Precision
from actcli.data import Layout, Trace
from actcli.errors import Error
from actcli.figure import Panel, Range, View
from actcli.frontends.functions import Function
from actcli.wording import option

ORDER_NAMES = ("f(x)", "f′(x)", "f″(x)")


class PlotOptions(NamedTuple):
    order: int
    precision: Precision
    span: Range | None
    points: int | None
    view: View
    layout: Layout
    saturation: float
    as_grid: bool
    notes: list[str]  # to which drawing adds what it leaves out

    def under(self, layout: Layout) -> "PlotOptions":
        view = self.view._replace(
            log_x=self.view.log_x or layout.log_x, log_y=self.view.log_y or layout.log_y
        )
        return self._replace(view=view, layout=layout)

    def scaled(self, panel: Panel) -> Panel:
        return panel._replace(
            x_scale="log" if self.view.log_x else "linear", y_scale="log" if self.view.log_y else "linear"
        )

    def span_of(self, traces: Sequence[Trace]) -> Range:
        return self.drawable(self.span or extent(*(trace.x for trace in traces), positive=self.view.log_x))

    def drawable(self, span: Range | None) -> Range:
        """With a length, and on the axis."""
        if not span:
            return (0.01, 100.0) if self.view.log_x else (float(DEFAULT_SPAN[0]), float(DEFAULT_SPAN[1]))
        if self.view.log_x and span[0] <= 0:
            raise Error(
                "a logarithmic x axis needs a range above 0.",
                f"Give one such as {option('range', 0.01, 100)}.",
            )
        if span[0] == span[1]:
            return (span[0] / 10, span[0] * 10) if self.view.log_x else padded(span)
        return span

    def curve(self, function: Function, order: int, span: Range) -> Curve:
        return function_curve(function, order, self.precision, span, self.view, self.points)
