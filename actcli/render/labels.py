"""Fit titles and names into the room that a figure has for them."""

import math
import os
import re
import unicodedata
from collections.abc import Sequence

from actcli.render.maths import CLOSE, OPEN, spelled_out
from actcli.render.text import printable, printable_lines

# Where a line may break, from best to worst: at a space, before parameters, at punctuation, anywhere.
_BREAKS = (r"(?<= )", r"(?=\[)", r"(?<=[,/+*])|(?<=\.)(?!\d+(?![\d.]))", r"(?<=[_(=:-])", r"(?<=.)")
_LONG_NAME = 16  # letters


def length(text: str) -> int:
    """In letters, of which a Chinese character is two."""
    if text.isascii():
        return len(text)
    text = spelled_out(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def wrapped(text: str, width: int, most_lines: int = 3) -> str:
    """What is too long loses its middle, since names tend to differ at their ends."""
    lines = []
    for paragraph in printable_lines(text).split("\n"):
        lines.append("")
        for piece in _pieces(paragraph, width, _BREAKS):
            if lines[-1] and length((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = ["…" + lines[-1]]
    return "\n".join(line.rstrip() for line in lines)


def _pieces(text: str, width: int, breaks: Sequence[str]) -> list[str]:
    if length(text.rstrip()) <= width or not breaks:
        return [text]
    outside_math = f"(?![^{OPEN}]*{CLOSE})"
    parts = re.split(f"(?:{breaks[0]}){outside_math}", text)
    return [piece for part in parts for piece in _pieces(part, width, breaks[1:])]


def shortened(name: str, width: int) -> str:
    """On one line. Quotes show a space at either end, which sets one token apart from another."""
    name = printable(name)
    name = name if name == name.strip() else f"'{name}'"
    return name if len(name) <= width else f"{name[: width // 3]}…{name[width // 3 + 1 - width :]}"


def short_names(names: Sequence[str], width: int) -> tuple[list[str], str]:
    """Long names lose the start and the end that all share. Returns these too, as a pattern: model.*.mlp."""
    if len(set(names)) < 2 or max(map(len, names)) <= _LONG_NAME:
        return [shortened(name, width) for name in names], ""
    start = re.sub(r"[^./]*\Z", "", os.path.commonprefix(list(names)))  # noqa: RUF071
    names = [name.removeprefix(start) for name in names]
    end = re.sub(r"\A[^./]*", "", os.path.commonprefix([name[::-1] for name in names])[::-1])  # noqa: RUF071
    pattern = f"{start}*{end}" if start or end else ""
    return [shortened(name.removesuffix(end), width) for name in names], pattern


def thinned(count: int, most: int) -> range:
    """The places of the names to show."""
    return range(0, count, max(math.ceil(count / max(most, 1)), 1))
