"""Draw a figure in characters."""

from collections.abc import Callable

import numpy as np

from actcli.figure import Axis, Figure, Heat, Panel, Range, Series
from actcli.render.axes import SymLog, idle_options, power_of_ten
from actcli.render.labels import length, short_names, shortened, thinned
from actcli.render.maths import spelled_out
from actcli.render.text import printable, printable_lines, short

_SYMBOLS = "*o+x#@%=~&$^"  # tell curves apart where there is no colour
_COLOURS = {"blue": 34, "red": 31, "green": 32, "magenta": 35, "yellow": 33, "cyan": 36}
_SHADES = "·░▒▓█"
_MOST_NAMES, _HEAT_ROWS = 400, 32
Placing = Callable[[np.ndarray], np.ndarray]


@np.errstate(all="ignore")
def draw(figure: Figure, columns: int, coloured: bool) -> str:
    parts = [printable(spelled_out(figure.view.title))] if figure.view.title else []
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
        parts.append("\n".join([heading, *body, *remarks]).strip("\n"))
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


def _rows(panel: Panel, columns: int) -> list[str]:
    """A line for each category and series, with a bar or a dot."""
    names, pattern = short_names(panel.categories, min(max(columns // 3, 12), 40))
    shown, placed = thinned(len(names), _MOST_NAMES), _placing(panel, "y")
    suffixes = [shortened(each.label, 24) for each in panel.series] if len(panel.series) > 1 else [""]
    rows = sorted(
        (int(x), number, place)
        for number, series in enumerate(panel.series)
        for place, x in enumerate(series.x.tolist())
        if int(x) in shown
    )
    labels = [f"{names[x]} {suffixes[n]}".rstrip() for x, n, _ in rows]
    margin = max(map(length, labels), default=0)
    room = max(columns - margin - 24, 10)
    has_bars = any(series.kind == "bars" for series in panel.series)
    values = [series.y + sign * _spread(series) for series in panel.series for sign in (-1, 1)]
    if has_bars:
        values.append(np.zeros(1))
    ends = placed(np.array(panel.y_limits) if panel.y_limits else np.concatenate([[], *values]))
    lo, hi = (np.nanmin(ends), np.nanmax(ends)) if np.isfinite(ends).any() else (0, 1)
    if has_bars and panel.y_scale == "log" and not panel.y_limits:
        lo -= 1  # so that the least bar has a length

    def column(value: float) -> int:
        share = (placed(np.array(value)) / 2 - lo / 2) / (hi / 2 - lo / 2 or 1)
        return round(float(np.clip(np.nan_to_num(share), 0, 1)) * room)

    def mark(series: Series, place: int) -> str:
        y, spread = series.y[place], _spread(series)[place]
        if series.kind == "bars":
            start, end = sorted((column(0), column(np.nan_to_num(y))))
            shape = " " * start + "█" * (end - start)
        else:
            start, middle, end = (column(y + sign * spread) for sign in (-1, 0, 1))
            shape = " " * start + "─" * (middle - start) + "●" + "─" * (end - middle)
        number = f"{short(y, 4)} ± {short(spread, 3)}" if spread else short(y, 4)
        return "" if np.isnan(y) else f"{shape} {number}"

    lines = [
        f"{' ' * (margin - length(label))}{label} │{mark(panel.series[number], place)}"
        for label, (_, number, place) in zip(labels, rows)
    ]
    if pattern:
        lines.append(f"  The names are {printable(pattern)}")
    if shown.step > 1:
        lines.append(f"  One name in {shown.step} is shown.")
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
        lines.append("  columns: " + printable(" ".join(heat.column_names)))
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
    series = [each._replace(x=across(each.x), y=up(each.y)) for each in panel.series]
    series = [each for each in series if np.isfinite(each.x + 0 * each.y).any()]
    if not series:
        return ["(no finite values to draw)"]
    x_min, x_max, x_unit = _axis(panel.x_limits, across, [each.x for each in series])
    y_min, y_max, y_unit = _axis(panel.y_limits, up, [each.y for each in series])
    has_ramp = any(each.tone is not None for each in series)
    looks = [
        {"area": -1, "turns": 1, "level": 2}.get(each.kind, place if has_ramp else each.style)
        for place, each in enumerate(series)
    ]
    colours = [list(_COLOURS)[look] for look in looks] if coloured and max(looks) < len(_COLOURS) else []
    symbols = [_SYMBOLS[look % len(_SYMBOLS)] for look in looks]
    drawing = uniplot.plot_to_string(
        [np.clip(each.y / y_unit, 2 * y_min - y_max, 2 * y_max - y_min) for each in series],
        [each.x / x_unit for each in series],
        lines=[each.kind in ("line", "line+markers", "dense", "area") for each in series],
        color=colours or False,
        character_set="braille" if colours else "ascii",
        force_ascii_characters=symbols,
        width=max(min(columns - 14, 100), 20),
        height=15,
        x_min=x_min,
        x_max=x_max,
        y_min=y_min,
        y_max=y_max,
    )
    lines = [line.rstrip() for line in drawing.split("\n")]
    keys = [f"\033[{_COLOURS[each]}m━━━\033[0m" for each in colours] or [each * 3 for each in symbols]
    lines += dict.fromkeys(
        f"  {key} {printable(each.label)}" for key, each in zip(keys, series) if each.label
    )
    if panel.shade and panel.shade.ranges:
        ranges = [f"[{short(a, 3)}, {short(b, 3)}]" for a, b in panel.shade.ranges]
        lines.append(f"  {panel.shade.label} on " + ", ".join([*ranges[:6], "..."] if ranges[6:] else ranges))
    return lines + _explained(panel, "x", x_unit) + _explained(panel, "y", y_unit)


def _explained(panel: Panel, axis: Axis, unit: float) -> list[str]:
    scale, symlog = panel.scale(axis), SymLog.of(panel, axis)
    shown = {
        "linear": f"units of {unit:g}" if unit != 1 else "",
        "log": "log10 of the value",
        "symlog": f"signed decades, with ±{power_of_ten(10.0**symlog.least)} at ±{symlog.gap:.3g}",
    }[scale]
    return [f"  The {axis} axis shows {shown}."] if shown else []
