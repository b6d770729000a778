"""How each function of a sweep looks."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from actcli.figure import Panel, Series
from actcli.frontends.functions import Function

_LEAST_RAMP = 4  # values: fewer are clearer in colours of their own
_CHANNEL = re.compile(r"\[channel=(\d+)\]")


class Look(NamedTuple):
    style: int
    tone: float | None = None


def looks(functions: Sequence[Function]) -> list[Look]:
    """The parameter with the most values runs along a ramp, and curves alike in all else share a style."""
    values: dict[str, dict[str, None]] = {}
    for function in functions:
        for name, value in _settings(function).items():
            values.setdefault(name, {})[value] = None
    swept = max(values, key=lambda name: len(values[name]), default="")
    if len(values.get(swept, ())) < _LEAST_RAMP:
        return [Look(style) for style in range(len(functions))]
    ranks = {value: rank for rank, value in enumerate(_ascending(list(values[swept])))}
    styles: dict[object, int] = {}
    found = []
    for function in functions:
        others = _settings(function)
        tone = ranks[others.pop(swept)] / (len(ranks) - 1) if swept in others else None
        family = _CHANNEL.sub("", function.text), *others.items()
        found.append(Look(styles.setdefault(family, len(styles)), tone))
    return found


def _settings(function: Function) -> dict[str, str]:
    """A layer's channels are drawn as a sweep."""
    channel = _CHANNEL.search(function.label)
    return function.settings | ({"channel": channel[1]} if channel else {})


def apart_from_ramp(panels: list[Panel]) -> list[Panel]:
    """If a sweep runs along the ramp, every other series is marked to keep clear of the ramp's colours."""
    drawn = [series for panel in panels for series in panel.series]
    if all(series.tone is None for series in drawn):
        return panels
    styles = sorted({series.style for series in drawn if series.tone is None})

    def marked(series: Series) -> Series:
        return series._replace(beside_ramp=styles.index(series.style)) if series.tone is None else series

    return [panel._replace(series=list(map(marked, panel.series))) for panel in panels]


def _ascending(values: list[str]) -> list[str]:
    try:
        return sorted(values, key=lambda text: Fraction(text) if "/" in text else float(text))
    except ValueError:  # formulas, which stay as they were given
        return values
