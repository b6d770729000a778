"""The words of messages. Each interface spells an option for itself: as a keyword, or as a flag."""

import re
from collections.abc import Callable, Sequence

_OPEN, _BETWEEN, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"  # Unicode keeps these for a program's own use
_MARK = re.compile(f"{_OPEN}([a-z_]+(?:{_BETWEEN}[^{_OPEN}-{_CLOSE}]*)*){_CLOSE}")
Spelling = Callable[[str, Sequence[str]], str]


def option(keyword: str, *values: object) -> str:
    """Goes into a message: option("range"), option("range", 0, 1), option("set", "beta", 1)."""
    return _OPEN + _BETWEEN.join([keyword, *map(str, values)]) + _CLOSE


def in_prose(items: Sequence[str], more: int = 0) -> str:
    """As "a, b and c", or with two that are left out, "a, b, c and 2 more"."""
    items = [*items, f"{more:,} more"] if more else items
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def spelt(text: str, spelling: Spelling) -> str:
    def spell(match: re.Match[str]) -> str:
        keyword, *values = match[1].split(_BETWEEN)
        return spelling(keyword, values)

    return _MARK.sub(spell, text.marked if isinstance(text, Text) else text)


def _as_keyword(keyword: str, values: Sequence[str]) -> str:
    shown = [text if re.fullmatch(r"True|False|-?[\d.]+(e-?\d+)?", text) else repr(text) for text in values]
    if keyword == "set" and values:
        return f"{keyword}={{{': '.join(shown)}}}"
    return f"{keyword}=({', '.join(shown)})" if len(shown) > 1 else f"{keyword}={''.join(shown)}"


class Text(str):
    """A message as Python users read it, which `spelt` can still spell another way."""

    marked: str

    def __new__(cls, text: str) -> "Text":
        made = super().__new__(cls, spelt(text, _as_keyword))
        made.marked = text.marked if isinstance(text, Text) else text
        return made
