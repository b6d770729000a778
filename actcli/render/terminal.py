"""Draw a figure in characters."""

from collections.abc import Callable

import numpy as np

from actcli.figure import Axis, Figure, Heat, Panel, Range, Series
from actcli.render.axes import SymLog, idle_options, power_of_ten
from actcli.render.labels import length, short_names, shortened, thinned
from actcli.render.maths import spelled_out
from actcli.render.text import WIDTH, fitted, printable, printable_lines, short

_SYMBOLS = "*o+x#@%=~&$^"  # tell curves apart where there is no colour
_COLOURS = {"blue": 34, "red": 31, "green": 32, "magenta": 35, "yellow": 33, "cyan": 36}
_SHADES = "·░▒▓█"
_MOST_NAMES, _HEAT_ROWS = 400, 32
Placing = Callable[[np.ndarray], np.ndarray]


@np.errstate(all="ignore")
def draw(figure: Figure, columns: int, coloured: bool) -> str:
    """Its panels one below another, in at most so many columns."""
    columns = min(columns, WIDTH)
    parts = [fitted(printable(spelled_out(figure.view.title)))] if figure.view.title else []
    for marked in figure.as_viewed():
        panel = marked.with_texts(spelled_out)
        title = printable_lines(panel.title).replace("\n", ", ").strip(", ")
        heading = ": ".join(
            filter(None, (title, printable(panel.heat.label if panel.heat else panel.y_label)))
        )
        if panel.heat:
            body = _heat(panel.heat, columns)
        else:
            body = _rows(panel, columns) if panel.categories else _curves(panel, columns, coloured)
        remarks = [f"  {line}" for line in printable_lines(panel.remark).split("\n") if line]
        parts.append("\n".join([fitted(heading), *body, *map(fitted, remarks)]).strip("\n"))
    return "\n\n".join(parts) + "\n"


def notes(figure: Figure) -> list[str]:
    return idle_options(figure, **dict.fromkeys(("size", "dpi"), "the figure is drawn in the terminal"))


def _placing(panel: Panel, axis: Axis) -> Placing:
    """From values to places along the axis, or to NaN where there is none."""
    scales: dict[str, Placing] = {
        "linear": np.asarray,
        "log": np.log10,
        "symlog": SymLog.of(panel, axis).place,
    }
    scale = scales[panel.scale(axis)]
    return lambda values: np.where(np.isfinite(scale(values)), scale(values), np.nan)


class _Ruler:
    """From a value to its column, in a panel that has a line for each category."""

    def __init__(self, panel: Panel, room: int) -> None:
        self.placed, self.room = _placing(panel, "y"), room
        has_bars = any(series.kind == "bars" for series in panel.series)
        values = [series.y + sign * _spread(series) for series in panel.series for sign in (-1, 1)]
        if has_bars:
            values.append(np.zeros(1))
        ends = self.placed(np.array(panel.y_limits) if panel.y_limits else np.concatenate([[], *values]))
        has_ends = np.isfinite(ends).any()
        self.lo, self.hi = (float(np.nanmin(ends)), float(np.nanmax(ends))) if has_ends else (0.0, 1.0)
        if has_bars and panel.y_scale == "log" and not panel.y_limits:
            self.lo -= 1  # so that the least bar has a length

    def column(self, value: float) -> int:
        share = (self.placed(np.array(value)) / 2 - self.lo / 2) / (self.hi / 2 - self.lo / 2 or 1)
        return round(float(np.clip(np.nan_to_num(share), 0, 1)) * self.room)

    def mark(self, series: Series, place: int) -> str:
        """A bar or a dot, and its number."""
        y, spread = series.y[place], _spread(series)[place]
        if np.isnan(y):
            return ""
        if series.kind == "bars":
            start, end = sorted((self.column(0), self.column(np.nan_to_num(y))))
            shape = " " * start + "█" * (end - start)
        else:
            start, middle, end = (self.column(y + sign * spread) for sign in (-1, 0, 1))
            shape = " " * start + "─" * (middle - start) + "●" + "─" * (end - middle)
        return f"{shape} {short(y, 4)} ± {short(spread, 3)}" if spread else f"{shape} {short(y, 4)}"


def _rows(panel: Panel, columns: int) -> list[str]:
    """A line for each category and series, with a bar or a dot."""
    names, pattern = short_names(panel.categories, min(max(columns // 3, 12), 40))
    shown = thinned(len(names), _MOST_NAMES)
    suffixes = [shortened(series.label, 24) for series in panel.series] if len(panel.series) > 1 else [""]
    rows = sorted(
        (int(x), number, place)
        for number, series in enumerate(panel.series)
        for place, x in enumerate(series.x.tolist())
        if int(x) in shown
    )
    labels = [f"{names[x]} {suffixes[number]}".rstrip() for x, number, _ in rows]
    margin = max(map(length, labels), default=0)
    ruler = _Ruler(panel, max(columns - margin - 24, 10))
    lines = [
        f"{' ' * (margin - length(label))}{label} │{ruler.mark(panel.series[number], place)}"
        for label, (_, number, place) in zip(labels, rows)
    ]
    return lines + _row_remarks(panel, pattern, shown.step)


def _row_remarks(panel: Panel, pattern: str, step: int) -> list[str]:
    lines = [f"  The names are {printable(pattern)}"] if pattern else []
    if step > 1:
        lines.append(f"  One name in {step} is shown.")
    if panel.y_scale != "linear":
        lines.append("  The scale is logarithmic.")
    return lines


def _spread(series: Series) -> np.ndarray:
    return np.zeros(len(series.y)) if series.spread is None else np.nan_to_num(series.spread)


def _heat(heat: Heat, columns: int) -> list[str]:
    """Cells that share a character show their largest value."""
    (lo, hi), (height, width) = heat.limits, heat.values.shape
    down, across = thinned(height, _HEAT_ROWS), thinned(width, min(max(columns - 20, 10), 64))
    values = np.fmax.reduceat(np.fmax.reduceat(heat.values, down, axis=0), across, axis=1)
    levels = np.clip((values / 2 - lo / 2) / (hi / 2 - lo / 2) * len(_SHADES), 0, len(_SHADES) - 1)
    cells = np.array([*_SHADES, " "])[np.nan_to_num(levels, nan=-1).astype(int)]
    rows = [place * heat.shape[0] // height for place in down]
    names = [shortened(heat.row_names[row], 16) if heat.row_names else str(row) for row in rows]
    margin, repeat = max(map(len, names)), 2 if len(across) <= 32 else 1
    lines = [f"{name:>{margin}} │{''.join(np.repeat(row, repeat))}│" for name, row in zip(names, cells)]
    if heat.column_names:
        lines.append(fitted("  columns: " + printable(" ".join(heat.column_names))))
    key = f"  {short(lo, 4)} {_SHADES} {short(hi, 4)}"
    return [*lines, f"{key}; blank: {heat.blank}" if heat.blank else key]


def _axis(given: Range | None, placed: Placing, places: list[np.ndarray]) -> tuple[float, float, float]:
    """Its ends, and their unit: 1, unless uniplot, which squares lengths, would overflow."""
    values = placed(np.array(given)) if given else np.concatenate(places)
    values = values[np.isfinite(values)]
    size = float(abs(values).max(initial=0)) or 1
    unit = 1 if 1e-100 < size < 1e100 else 10.0 ** max(int(np.log10(size)), -307)
    lo, hi = (float(values.min()) / unit, float(values.max()) / unit) if len(values) else (0.0, 1.0)
    margin = max((hi - lo) / 100, abs(hi) * 1e-9) if hi > lo else max(abs(hi), 1)
    return lo - margin, hi + margin, unit


def _curves(panel: Panel, columns: int, coloured: bool) -> list[str]:
    import uniplot

    across, up = _placing(panel, "x"), _placing(panel, "y")
    placed = [series._replace(x=across(series.x), y=up(series.y)) for series in panel.series]
    drawn = [series for series in placed if np.isfinite(series.x + 0 * series.y).any()]
    if not drawn:
        return ["(no finite values to draw)"]
    xs, ys = [series.x for series in drawn], [series.y for series in drawn]
    x_min, x_max, x_unit = _axis(panel.x_limits, across, xs)
    y_min, y_max, y_unit = _axis(panel.y_limits, up, ys)
    colours, symbols = _pens(drawn, coloured)
    drawing = uniplot.plot_to_string(
        [np.clip(y / y_unit, 2 * y_min - y_max, 2 * y_max - y_min) for y in ys],
        [x / x_unit for x in xs],
        lines=[series.kind in ("line", "line+markers", "dense", "area") for series in drawn],
        color=colours or False,
        character_set="braille" if colours else "ascii",
        force_ascii_characters=symbols,
        width=max(columns - 14, 20),
        height=15,
        x_min=x_min,
        x_max=x_max,
        y_min=y_min,
        y_max=y_max,
    )
    lines = [
        *map(str.rstrip, drawing.split("\n")),
        *_legend(drawn, colours, symbols, columns),
        *_shaded(panel),
    ]
    return lines + _explained(panel, "x", x_unit) + _explained(panel, "y", y_unit)


def _pens(drawn: list[Series], coloured: bool) -> tuple[list[str], list[str]]:
    """The colour of each, unless there are too few colours, and its symbol."""
    has_ramp = any(series.tone is not None for series in drawn)
    looks = [
        {"area": -1, "turns": 1, "level": 2}.get(series.kind, place if has_ramp else series.style)
        for place, series in enumerate(drawn)
    ]
    colours = [list(_COLOURS)[look] for look in looks] if coloured and max(looks) < len(_COLOURS) else []
    return colours, [_SYMBOLS[look % len(_SYMBOLS)] for look in looks]


def _legend(drawn: list[Series], colours: list[str], symbols: list[str], columns: int) -> list[str]:
    keys = [f"\033[{_COLOURS[colour]}m━━━\033[0m" for colour in colours] or [symbol * 3 for symbol in symbols]
    room = max(columns - 6, 40)
    entries = (f"  {key} {shortened(series.label, room)}" for key, series in zip(keys, drawn) if series.label)
    return list(dict.fromkeys(entries))


def _shaded(panel: Panel) -> list[str]:
    if not panel.shade or not panel.shade.ranges:
        return []
    ranges = [f"[{short(a, 3)}, {short(b, 3)}]" for a, b in panel.shade.ranges]
    return [fitted(f"  {panel.shade.label} on " + ", ".join([*ranges[:6], "..."] if ranges[6:] else ranges))]


def _explained(panel: Panel, axis: Axis, unit: float) -> list[str]:
    scale, symlog = panel.scale(axis), SymLog.of(panel, axis)
    shown = {
        "linear": f"units of {unit:g}" if unit != 1 else "",
        "log": "log10 of the value",
        "symlog": f"signed decades, with ±{power_of_ten(10.0**symlog.least)} at ±{symlog.gap:.3g}",
    }[scale]
    return [f"  The {axis} axis shows {shown}."] if shown else []
