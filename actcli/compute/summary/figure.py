"""Where a network is dead, sparse or saturated, and where it has outliers: a row for each layer."""

from collections.abc import Sequence

import numpy as np

from actcli.compute.summary.tables import Cells
from actcli.figure import Figure, Kind, Panel, Series, View

Named = list[tuple[str, np.ndarray]]  # for each series, its label and a value for each layer
_VISIBLE_SHARE = 0.005  # a smaller share of the values cannot be told from 0 on an axis from 0 to 1


def layer_figure(rows: Sequence[Cells], view: View) -> Figure:
    """Draw rows of the table by layer. A panel with nothing to show is left out."""
    layers = _Layers(rows)
    units, values = _silent_units(layers), _sparsity(layers)
    outliers = _outliers(layers)
    if outliers and not units and not np.isnan(layers.column("dead")).any():
        outliers = outliers._replace(remark="no unit is dead")
    panels = [panel for panel in (units, values, _spread(layers), outliers) if panel]
    return Figure(panels, len(panels), view)


class _Layers:
    """The table's columns, with a value for each layer, and the panels made of them."""

    def __init__(self, rows: Sequence[Cells]) -> None:
        self._any_row = {cells["trace"]: cells for cells in rows}
        self.functions = list(dict.fromkeys(cells["function"] for cells in rows))
        self.has_inputs = any(cells["input_mean"] is not None for cells in rows)
        self._compares_functions = len(rows) > len(self._any_row)  # and not just one for each layer
        self._rows = {(cells["function"], cells["trace"]): cells for cells in rows}
        self._styles_used = 0
        self.places = np.arange(float(len(self._any_row)))

    def column(self, name: str, function: str | None = None) -> np.ndarray:
        rows = list(self._any_row.values())
        if function is not None:
            rows = [self._rows.get((function, layer), {}) for layer in self._any_row]
        return np.array([np.nan if row.get(name) is None else row[name].item() for row in rows], float)

    def by_function(self, name: str, label: str) -> Named:
        if not self._compares_functions:
            return [(label, self.column(name))]
        return [(f"{label}, {function}", self.column(name, function)) for function in self.functions]

    def series(self, named: Named, kind: Kind) -> list[Series]:
        """Each in a style that no other panel has, since the panels share a legend."""
        named = named if self._compares_functions else _without_repeats(named)
        first, self._styles_used = self._styles_used, self._styles_used + len(named)
        return [Series(label, self.places, y, kind, style) for style, (label, y) in enumerate(named, first)]

    def panel(self, series: list[Series], title: str, measure: str) -> Panel:
        return Panel(series, title, "", measure, categories=list(self._any_row), horizontal=True)


def _silent_units(layers: _Layers) -> Panel | None:
    counts = [*layers.by_function("dead", "dead"), ("never active", layers.column("never_active"))]
    shares = [(label, count / layers.column("units")) for label, count in counts]
    if not _above(shares, 0):
        return None
    known = [(label if y.any() else f"{label} (none)", y) for label, y in shares if not np.isnan(y).all()]
    most = max(np.nanmax(y) for _, y in known)
    panel = layers.panel(layers.series(known, "bars"), "Silent units", "share of units")
    return panel._replace(y_limits=(0, min(max(1.1 * most, 0.01), 1)))


def _sparsity(layers: _Layers) -> Panel | None:
    shares = [*layers.by_function("zero_share", "zero"), *layers.by_function("saturated_share", "saturated")]
    if not (visible := _above(shares, _VISIBLE_SHARE)):
        return None
    series = layers.series([("active (above 0)", layers.column("active_share")), *visible], "line+markers")
    return layers.panel(series, "Sparsity and saturation", "share of values")._replace(y_limits=(0, 1))


def _spread(layers: _Layers) -> Panel:
    title, prefix = ("Inputs", "input_") if layers.has_inputs else ("Outputs", "")
    if layers.has_inputs and len(layers.functions) == 1:
        title = f"Inputs of {layers.functions[0]}"
    mean, std = layers.column(f"{prefix}mean"), layers.column(f"{prefix}std")
    return layers.panel([Series("", layers.places, mean, "markers", spread=std)], title, "mean ± std")


def _outliers(layers: _Layers) -> Panel | None:
    sizes = _above([*layers.by_function("peak", "peak"), *layers.by_function("std", "std")], 0)
    if not sizes:
        return None
    series = layers.series([(label, np.where(y > 0, y, np.nan)) for label, y in sizes], "line+markers")
    return layers.panel(series, "Outliers", "size of outputs")._replace(y_scale="log")


def _above(named: Named, least: float) -> Named:
    """The series that exceed `least` in some layer."""
    return [(label, y) for label, y in named if (y > least).any()]


def _without_repeats(named: Named) -> Named:
    """Equal series would hide one another, as relu's zeros and saturated values do, so they share a label."""
    alike: dict[bytes, list[str]] = {}
    for label, values in named:
        alike.setdefault(values.tobytes(), []).append(label)
    return [(" = ".join(labels), np.frombuffer(values)) for values, labels in alike.items()]
