"""How series look, in every back end."""

import numpy as np

from actcli.figure import Series

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is too pale on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
DASHES = (
    (), (4.5, 1.6), (1, 1.3), (6, 1.4, 1, 1.4), (2.4, 1.4), (9, 1.8), (4, 1.2, 1, 1.2, 1, 1.2), (1, 2.8),
    (7, 1.4, 2.8, 1.4), (3, 3.4), (1, 1, 1, 3.2), (11, 1.3, 1, 1.3, 1, 1.3, 1, 1.3),
)  # fmt: skip
SHADE, AREA, INK, BLANK = "#F6DFCB", "#9AA5AE", "#222222", "#E4E4E4"
# Points along viridis, short of its two ends. It lightens steadily, so the order survives in greyscale.
_RAMP = ((72, 36, 117), (59, 82, 139), (42, 120, 142), (30, 156, 137), (68, 191, 112), (155, 217, 60))
# The ramp takes violet, blue and green, which leaves black and the warm colours for what is drawn beside it.
_BESIDE_RAMP = ("#D55E00", "#000000", "#CC79A7", "#8B0000", "#E69F00")


def colour(series: Series) -> str:
    if series.kind in ("turns", "level"):
        return INK
    if series.beside_ramp is not None:
        return _BESIDE_RAMP[series.beside_ramp % len(_BESIDE_RAMP)]
    if series.tone is None:
        return COLOURS[series.style % len(COLOURS)]
    stops = np.linspace(0, 1, len(_RAMP))
    return "#" + "".join(f"{round(np.interp(series.tone, stops, part)):02X}" for part in zip(*_RAMP))


def dashes(series: Series) -> tuple[float, ...]:
    return {"level": (1, 1.65), "dense": ()}.get(series.kind, DASHES[series.style % len(DASHES)])


def lone_points(series: Series) -> np.ndarray:
    """Where a line has a point between two breaks, which only a marker can show."""
    drawn = np.pad(np.isfinite(series.x) & np.isfinite(series.y), 1)
    return np.flatnonzero(drawn[1:-1] & ~drawn[:-2] & ~drawn[2:])
