"""Users' text as LaTeX that pdflatex prints rightly with no package, and how wide it will be."""

import re
import unicodedata

from pylatexenc.latexencode import UnicodeToLatexEncoder

from actcli.errors import Error, excerpt
from actcli.render import maths
from actcli.render.text import printable

_ENCODE = UnicodeToLatexEncoder(unknown_char_policy="keep", unknown_char_warning=False).unicode_to_latex
# LaTeX's default fonts have other signs in the places of the first few. pylatexenc lacks the rest.
_SIGNS = {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "▁": r"\rule{0.5em}{0.12em}",  # SentencePiece's mark for the start of a word
    "␣": r"\textvisiblespace{}",
    "ɛ": r"\ensuremath{\varepsilon}",
    "ϒ": r"\ensuremath{\Upsilon}",
    "′": r"\ensuremath{'}",
    "″": r"\ensuremath{''}",
}
# Those of pylatexenc's commands that need no package.
_COMMAND_NAMES = r"""
    ` ' ^ " ~ = . - , ; ! # $ % & _ { } c H r u v i j l L o O ae AE oe OE ss ensuremath
    textbackslash textasciicircum textasciitilde textendash textemdash textellipsis textbullet textdagger
    textquoteleft textquoteright textquotedblleft textquotedblright textexclamdown textquestiondown
    textdegree textmu texttimes textdiv textperiodcentered textsection textparagraph textsterling texteuro
    textyen textcent textcopyright textregistered texttrademark textonehalf textonequarter textthreequarters
    textonesuperior texttwosuperior textthreesuperior textleftarrow textrightarrow textuparrow textdownarrow
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi rho sigma
    varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
    pm mp infty leq geq neq approx sim equiv cdot partial nabla in sum prod int sqrt ell
"""
_PLAIN_COMMANDS = frozenset(_COMMAND_NAMES.split())
_POINTS = {  # the widths of Computer Modern at 10 points, rounded up
    **dict.fromkeys("ijl.,:;![]|' ", 3.4),
    **dict.fromkeys("frstI()-", 4.0),
    **dict.fromkeys("acegoz0123456789/*{}\\^~$`?▁␣", 5.0),
    **dict.fromkeys('bdhknpquvxy_"', 5.6),
    **dict.fromkeys("mw%#", 8.4),
    **dict.fromkeys("MW…—×", 10.3),
}
_OTHER_POINTS = 7.9


def escaped(text: str, room: float | None = None) -> str:
    """A text from `maths.marker`. Given the `room` of a line in points, it can break to fit that."""
    text = _with_visible_ends(unicodedata.normalize("NFC", printable(text)))
    latex = maths.converted(text, lambda plain: _plain(plain, text, room), _math)
    # After the last row's \\, a star or a bracket would be taken for part of that command.
    return "{}" + latex if latex.startswith(("*", "[")) else latex


def _with_visible_ends(text: str) -> str:
    """A space at either end sets one token apart from another, and LaTeX would drop it."""
    return re.sub(r"^ +| +$", lambda spaces: "␣" * len(spaces[0]), text)


def _plain(text: str, whole: str, room: float | None) -> str:
    pieces = []
    for word in re.findall(r"(?:[^\W_]|(?<=\d)\.(?=\d))+|.", text):  # or a number, or one sign
        characters = [_character(character, whole) for character in word]
        is_long = room is not None and _letters_width(word) > room
        pieces.append((r"\penalty500{}" if is_long else "").join(characters))
        if room is not None and not word[0].isalnum() and word != " ":
            pieces.append(r"\allowbreak{}")
    # LaTeX would join two hyphens, apostrophes, commas or spaces into one sign.
    return re.sub(r"([-', ])(?=\1)", r"\1{}", "".join(pieces))


def _character(character: str, whole: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    latex = _ENCODE(character)
    if not latex.isascii() or not _PLAIN_COMMANDS.issuperset(re.findall(r"\\([A-Za-z]+|.)", latex)):
        raise Error(
            f"{excerpt(maths.spelled_out(whole))} has '{character}' (U+{ord(character):04X}), "
            "which LaTeX cannot print without a package.",
            "Give it another label, leave out that column, or write a .csv file.",
        )
    return latex


def _math(math: str) -> str:
    """matplotlib, which checked it, also takes characters that are not ASCII, and amsmath's commands."""
    math = re.sub(r"[^ -~]|(?<!\\)[#&%]", lambda match: rf"\mbox{{{_character(match[0], math)}}}", math)
    for command, plain in (("text", "mbox"), ("operatorname", "mathrm"), ("dfrac", "frac")):
        math = re.sub(rf"\\{command}(?![A-Za-z])", rf"\\{plain}", math)
    return f"${math}$"


def text_width(text: str) -> float:
    """In points, and rather too much than too little."""
    parts = re.split(maths.MARKED, printable(text))
    return sum(map(_letters_width, parts[::2])) + sum(map(math_width, parts[1::2]))


def _letters_width(text: str) -> float:
    return sum(_POINTS.get(character, _OTHER_POINTS) for character in text)


def math_width(latex: str) -> float:
    """In points, and rather too much than too little."""
    if "\\" not in latex and "{" not in latex:  # only for speed, since most cells are plain numbers
        return _letters_width(latex) + 4 * sum(map(latex.count, "-+=<>"))
    latex = re.sub(r"\\begin\{array\}\{\w+\}", "{", latex).replace(r"\end{array}", "}")
    return _group_width(re.findall(r"\\[A-Za-z]+|\\.|\S", latex)[::-1])


_SCRIPT = 0.82  # the width of an exponent, or a fraction's parts, against ordinary math
_MATH_POINTS = {
    **dict.fromkeys("+-", 12.3),
    **dict.fromkeys(("=", "<", ">", r"\le", r"\ge", r"\ne", r"\times", r"\infty"), 13.4),
    **dict.fromkeys((r"\mathrm", r"\mbox", r"\text"), 0),
    **dict.fromkeys((r"\left", r"\right"), 3),  # besides the bracket, which may grow
    **dict.fromkeys("0123456789", 5),
    ".": 2.8,
    ",": 4.5,
    "(": 3.9,
    ")": 3.9,
    r"\,": 1.7,
    "&": 20,
    r"\cdot": 7.3,
    "x": 5.8,
}


def _group_width(tokens: list[str]) -> float:
    """Takes the tokens of a group off the end of the list. Of an array's rows, the widest counts."""
    rows = [0.0]
    while tokens and tokens[-1] != "}":
        if tokens[-1] == r"\\":
            tokens.pop()
            rows.append(0)
        else:
            rows[-1] += _atom_width(tokens)
    del tokens[-1:]
    return max(rows)


def _atom_width(tokens: list[str]) -> float:
    token = tokens.pop() if tokens else ""
    if token == "{":
        return _group_width(tokens)
    if token in ("^", "_"):
        return _SCRIPT * _atom_width(tokens)
    if token == r"\frac":
        return _SCRIPT * max(_atom_width(tokens), _atom_width(tokens)) + 2.4
    if token in _MATH_POINTS:
        return _MATH_POINTS[token]
    if token.startswith("\\"):  # the name of a function, or of a sign that is narrower than its name
        return _letters_width(token[1:]) + 2
    return _letters_width(token) + 1
