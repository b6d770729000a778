"""How series look, in every back end."""

import textwrap

from actcli.figure import Figure, Range
from actcli.render.text import printable_lines

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is too pale on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
DASHES = (
    (), (4.5, 1.6), (1, 1.3), (6, 1.4, 1, 1.4), (2.4, 1.4), (9, 1.8), (4, 1.2, 1, 1.2, 1, 1.2), (1, 2.8),
    (7, 1.4, 2.8, 1.4), (3, 3.4), (1, 1, 1, 3.2), (11, 1.3, 1, 1.3, 1, 1.3, 1, 1.3),
)  # fmt: skip
SHADE, AREA, INK = "#F6DFCB", "#9AA5AE", "#222222"


def colour(style: int) -> str:
    return COLOURS[style % len(COLOURS)]


def dashes(style: int) -> tuple[float, ...]:
    return DASHES[style % len(DASHES)]


def wrapped(text: str, width: int, most_lines: int = 3) -> str:
    lines = [
        part
        for line in printable_lines(text).split("\n")
        for part in textwrap.wrap(line, width, break_on_hyphens=False) or [""]
    ]
    return "\n".join(lines[:most_lines]) + "…" * (len(lines) > most_lines)


def natural_size(figure: Figure) -> Range:
    """In inches, without the legend: at most a page's text width, unless there are very many panels."""
    if figure.columns == 1:
        width, height = 4.6, 3.1
    else:
        width = max(6.8 / figure.columns, 1.55)
        height = max(width * 0.76, 2.2 if figure.rows == 1 else 1.35)
    tall = max((len(p.categories) * 0.17 + 0.9 for p in figure.panels if p.horizontal), default=0)
    return width * figure.columns, max(height, tall) * figure.rows
