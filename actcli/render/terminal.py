"""Draw a figure in characters."""

import numpy as np

from actcli.figure import Figure, Panel, Range, Series, View
from actcli.render.text import printable, printable_lines, short

_SYMBOLS = "*o+x#@%=~&$^"  # tell curves apart where there is no colour
_COLOURS = ("blue", "red", "green", "magenta", "yellow", "cyan")


@np.errstate(all="ignore")
def draw(figure: Figure, columns: int, coloured: bool) -> str:
    parts = [printable(figure.view.title)] if figure.view.title else []
    for panel in figure.panels:
        heading = printable_lines(panel.title).replace("\n", ", ").strip(", ")
        body = _bars(panel, columns) if panel.categories else _curves(panel, figure.view, columns, coloured)
        parts.append(
            "\n".join([": ".join(filter(None, (heading, printable(panel.y_label)))), body]).strip("\n")
        )
    return "\n\n".join(parts) + "\n"


def _bars(panel: Panel, columns: int) -> str:
    several = len(panel.series) > 1
    rows = sorted(
        (x, style, printable(f"{panel.categories[int(x)]} {series.label if several else ''}".strip())[:30], y)
        for style, series in enumerate(panel.series)
        for x, y in zip(series.x.tolist(), series.y.tolist())
        if panel.categories[int(x)]
    )
    values = np.nan_to_num([0, *(panel.y_limits or ()), *(row[3] for row in rows)])
    margin = max((len(row[2]) for row in rows), default=0)
    room, spread = max(columns - margin - 16, 10), values.max() / 2 - values.min() / 2 or 1

    def bar(y: float) -> str:
        start, end = sorted(
            round((end / 2 - values.min() / 2) / spread * room) for end in (0, np.nan_to_num(y))
        )
        return " " * start + "█" * (end - start)

    return "\n".join(f"{name:>{margin}} │{bar(y)} {short(y, 4)}" for _, _, name, y in rows)


def _axis(given: Range | None, arrays: list[np.ndarray], log: bool) -> tuple[float, float, float]:
    """Its ends, and their unit: 1, unless uniplot, which squares lengths, would overflow."""
    values = _scaled(np.array(given), log) if given else np.concatenate(arrays)
    values = values[np.isfinite(values)]
    size = float(abs(values).max(initial=0)) or 1
    unit = 1 if 1e-100 < size < 1e100 else 10.0 ** max(int(np.log10(size)), -307)
    lo, hi = (float(values.min()) / unit, float(values.max()) / unit) if len(values) else (0.0, 1.0)
    margin = max((hi - lo) / 100, abs(hi) * 1e-9) if hi > lo else max(abs(hi), 1)
    return lo - margin, hi + margin, unit


def _scaled(values: np.ndarray, log: bool) -> np.ndarray:
    values = np.log10(values) if log else values
    return np.where(np.isfinite(values), values, np.nan)


def _curves(panel: Panel, view: View, columns: int, coloured: bool) -> str:
    import uniplot

    series: list[Series] = [
        s._replace(x=_scaled(s.x, view.log_x), y=_scaled(s.y, view.log_y)) for s in panel.series
    ]
    series = [each for each in series if np.isfinite(each.x + 0 * each.y).any()]
    if not series:
        return "(no finite values to draw)"
    x_min, x_max, x_unit = _axis(panel.x_limits, [each.x for each in series], view.log_x)
    y_min, y_max, y_unit = _axis(view.y_limits or panel.y_limits, [each.y for each in series], view.log_y)
    looks = [{"area": -1, "turns": 1, "level": 2}.get(each.kind, each.style) for each in series]
    coloured = coloured and max(looks) < len(_COLOURS)
    drawing = uniplot.plot_to_string(
        [np.clip(each.y / y_unit, 2 * y_min - y_max, 2 * y_max - y_min) for each in series],
        [each.x / x_unit for each in series],
        lines=[each.kind in ("line", "line+markers", "dense", "area") for each in series],
        color=[_COLOURS[look] for look in looks] if coloured else False,
        character_set="braille" if coloured else "ascii",
        force_ascii_characters=[_SYMBOLS[look % len(_SYMBOLS)] for look in looks],
        width=max(min(columns - 14, 100), 20),
        height=15,
        x_min=x_min,
        x_max=x_max,
        y_min=y_min,
        y_max=y_max,
    )
    lines = [line.rstrip() for line in drawing.split("\n")]
    for look, label in dict.fromkeys((look, each.label) for look, each in zip(looks, series) if each.label):
        code = (
            31 + ("red", "green", "yellow", "blue", "magenta", "cyan").index(_COLOURS[look])
            if coloured
            else 0
        )
        lines.append(
            f"  \033[{code}m━━━\033[0m {printable(label)}"
            if code
            else f"  {_SYMBOLS[look % len(_SYMBOLS)] * 3} {printable(label)}"
        )
    if panel.shade and panel.shade.ranges:
        lines.append(
            f"  {panel.shade.label} on "
            + ", ".join(f"[{short(a, 3)}, {short(b, 3)}]" for a, b in panel.shade.ranges[:6])
        )
    for name, log, unit in (("x", view.log_x, x_unit), ("y", view.log_y, y_unit)):
        if log or unit != 1:
            lines.append(f"  The {name} axis shows {'log10 of the value' if log else f'units of {unit:g}'}.")
    return "\n".join(lines)
