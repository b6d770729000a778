"""Find fonts for the characters that the usual one lacks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.ft2font import FaceFlags, FT2Font
from matplotlib.text import Text

from actcli.errors import excerpt
from actcli.figure import Figure
from actcli.render import maths
from actcli.render.text import printable_lines

Lettering = Mapping[str, Any]  # properties of a matplotlib Text


def lettering(figure: Figure) -> tuple[Lettering, list[str]]:
    """The properties with which a text is drawn as typed, and a note if some character cannot be."""
    as_typed = {"parse_math": False, "usetex": False}
    text = maths.converted(figure.all_text(), str, lambda math: "")
    if text.isascii():
        return as_typed, []
    families = list(rcParams["font.family"])
    lacking = _lacking(families, {sign for sign in printable_lines(text) if not sign.isascii()})
    for family in _families_with(lacking) if lacking else ():
        if (left := _lacking([family], lacking)) != lacking:
            families.append(family)
            lacking.intersection_update(left)
        if not lacking:
            break
    note = (
        f"No installed font has {excerpt(''.join(sorted(lacking)), 20)}, so the figure shows boxes. "
        "Install one, such as Noto Sans, or draw a web page."
    )
    return as_typed | {"fontfamily": families}, [note] if lacking else []


def for_mathtext(text: str) -> str:
    """As matplotlib reads it: with dollar signs round what is marked as math, and all others escaped."""
    return maths.converted(text, lambda plain: plain.replace("$", r"\$"), "${}$".format)


def typeset_math(drawn: Artist, figure: Figure) -> None:
    """Once all is drawn, turn sign text with marked math into one that matplotlib typesets."""
    if maths.OPEN in figure.all_text():
        for text in drawn.findobj(Text):
            if maths.OPEN in text.get_text():
                text.set(text=for_mathtext(text.get_text()), parse_math=True)


def _lacking(families: list[str], characters: set[str]) -> set[str]:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=families)))
    return {sign for sign in characters if not font.get_char_index(ord(sign))}


def _families_with(characters: set[str]) -> Iterator[str]:
    """The system is asked, since matplotlib's own list misses the fonts installed after it was made."""
    known = {entry.fname for entry in font_manager.fontManager.ttflist}
    paths = sorted({*known, *font_manager.findSystemFonts()}, key=lambda path: ("Sans" not in path, path))
    for path in paths:
        with suppress(OSError, RuntimeError):  # a damaged or unsupported font is of no use
            font = FT2Font(path)
            has_outlines = FaceFlags.SCALABLE in font.face_flags and FaceFlags.COLOR not in font.face_flags
            is_real = has_outlines and "LastResort" not in font.postscript_name  # which is all boxes
            if is_real and any(font.get_char_index(ord(sign)) for sign in characters):
                if path not in known:
                    font_manager.fontManager.addfont(path)
                yield font.family_name
