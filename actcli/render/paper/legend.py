"""One legend for all panels."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure as Canvas

from actcli.figure import Figure
from actcli.render.labels import length, wrapped
from actcli.render.paper.fonts import Lettering
from actcli.render.paper.sizes import LETTER_INCHES, letters

_MOST_ENTRIES = 40
_MOST_TONES = 12  # more cannot be told apart, so the legend names some and the ramp places the rest


def add_legend(canvas: Canvas, entries: Mapping[str, Any], figure: Figure, text: Lettering) -> float:
    """Below the panels, where it can cover nothing. Returns its height in inches."""
    if not entries:
        return 0.0
    width = canvas.get_figwidth()
    labels, title = _chosen(list(entries), figure)
    names = [wrapped(label, min(letters(width - 0.8, 8.5), 48)) for label in labels]
    rows, columns = _shape(names, width)
    legend = canvas.legend(
        [entries[label] for label in labels],
        names,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=8,
        handlelength=3.2,
        columnspacing=1.3,
        title=title or None,
        title_fontsize=8,
    )
    for entry in legend.get_texts():
        entry.set(**text)
    return 0.1 + 0.17 * (rows + bool(title)) + 0.13 * sum(name.count("\n") for name in names)


def _shape(names: list[str], inches: float) -> tuple[int, int]:
    """The fewest rows that fit this width, and the fewest columns that give those rows."""
    widths = [max(map(length, name.split("\n"))) * LETTER_INCHES + 0.62 for name in names]
    columns = len(names)
    while columns > 1 and sum(map(max, np.array_split(widths, columns))) > inches:
        columns -= 1
    rows = math.ceil(len(names) / columns)
    fewest = math.ceil(len(names) / rows)
    return rows, fewest if max(widths) * fewest <= inches else columns


def _chosen(labels: list[str], figure: Figure) -> tuple[list[str], str]:
    """The labels to list, and a heading if they are not all."""
    tones = {s.label: s.tone for panel in figure.panels for s in panel.series if s.tone is not None}
    steps = sorted(set(tones.values()))
    if len(steps) > _MOST_TONES:
        steps = [steps[round(place)] for place in np.linspace(0, len(steps) - 1, 6)]
    kept = [label for label in labels if label not in tones or tones[label] in steps]
    if len(kept) > _MOST_ENTRIES:
        return kept[:_MOST_ENTRIES], f"the first {_MOST_ENTRIES} of {len(labels):,}"
    if len(kept) < len(labels):
        return kept, f"{len(kept)} of {len(labels):,}; the colours run in order"
    return kept, ""
