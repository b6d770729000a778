"""LaTeX as it is pasted from a page or a docstring, made plain."""

import re
import unicodedata

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream, LatexWalkerError

from actcli.errors import Error, excerpt
from actcli.frontends.c_or_latex import uncommented

_REWRITES = (
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&amp;", "&"),
    (r"\.\. math::|:math:|```math\b|</?math\b[^<>]{0,40}>|`", "$"),  # of Sphinx, Markdown and wikis
    (r"\\f[$\[\]]|\\d?eqn\b", "$"),  # of Doxygen and R
    (r"\\\\\s*\[\s*-?[\d.]+\s*(pt|ex|em|mm|cm)\s*\]", r"\\\\"),  # the space after a row
    (r"name\*", "name"),
    (r"(?<=\d)\{,\}(?=\d{1,2}(?!\d))", "."),
    (r"\^\s*(\\(?:text|math)[a-z]*\{[^{}]*\})", r"^{\1}"),
)
_MODULO = re.compile(r"[\w)|}][ \t]*%[ \t]*(?:[\d(]|[A-Za-z]\b|\\?pi\b)")


def plain_text(text: str) -> str:
    """Without markup, comments or spaces inside numbers, and with Greek letters as commands."""
    text = uncommented(text)
    if found := _MODULO.search(text):
        mend = r"Remove the comment, or for a remainder use \lfloor."
        raise Error(f"{excerpt(found[0])} can be read in two ways: % starts a comment.", mend)
    if "\\" not in text.replace("\\\\", "") and re.search(r"\\[a-z]{2}", text):  # from inside a string
        text = text.replace("\\\\", "\\")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = re.sub("[⁰¹²³⁴-⁹⁺⁻ˣ]+", lambda raised: "^{" + unicodedata.normalize("NFKC", raised[0]) + "}", text)
    walker, place, pieces = LatexWalker(text, tolerant_parsing=False), 0, []
    try:
        while True:
            token = walker.get_token(place)
            place = token.pos + token.len
            piece = re.sub(r"\s+(?=\{)", "", text[token.pos : place])
            pieces += [token.pre_space, " " if token.tok == "comment" else _spelt_out(piece)]
    except LatexWalkerEndOfStream:
        return re.sub(r"(?<=\d)\s*(\.?)\s*(?=\d)", r"\1", "".join(pieces))
    except LatexWalkerError:
        mend = r"Write \begin{cases} ... \end{cases}."
        raise Error(r"a \begin or \end names no environment.", mend) from None


def _spelt_out(piece: str) -> str:
    described = unicodedata.name(piece, "") if len(piece) == 1 else ""
    if not (letter := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", described)):
        return piece
    name = letter[2].lower().replace("lamda", "lambda")
    return f"\\{name if letter[1] == 'SMALL' else name.title()} "
