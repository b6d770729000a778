"""$Math$ in the titles and labels that a user typed.

Typed text is passed through `marked`, which puts private marks in place of the dollar signs round its math.
Each back end then typesets what lies between marks, and shows any other dollar sign as it is.
"""

import re
from collections.abc import Callable, Sequence

from actcli.errors import Error, excerpt
from actcli.figure import Figure

OPEN, CLOSE = "\ufdd3", "\ufdd4"  # Unicode keeps these for a program's own use
MARKED = f"{OPEN}([^{OPEN}{CLOSE}]*){CLOSE}"
# As in pandoc, "$5 to $10" is no math: a closing sign follows no space, and no digit follows it.
_BODY = r"(?:\\.|[^$\\\n])+"
_TYPED = rf"\\\$|\$({_BODY}(?<! )| +(?=\\){_BODY})\$(?!\d)"
_UNCLOSED = r"(?<!\\)\$\\[A-Za-z]"
_MEND = r"Write math such as $\alpha_1$ or $\frac{1}{2}$, and \$ for a dollar sign."


def marked(typed: str) -> str:
    """Raises an Error if the math is bad."""

    def mark(match: re.Match[str]) -> str:
        if match[1] is None:
            return "$"
        _check(match[1])
        return OPEN + match[1] + CLOSE

    typed = _without_marks(typed)
    if re.search(_UNCLOSED, re.sub(_TYPED, "", typed)):
        raise Error(f"{excerpt(typed)} has a $ that is not closed.", _MEND)
    return re.sub(_TYPED, mark, typed)


def marker(typed_labels: Sequence[str]) -> Callable[[str], str]:
    """A function that marks these labels' math in a text, and leaves all else as text.

    It knows a label alone, and in what is made of one, such as d_LABEL, LABEL[a=1] or TRACE: LABEL.
    """
    if not typed_labels:
        return _without_marks
    marks = {label: marked(label) for label in typed_labels}
    labels = "|".join(map(re.escape, sorted(marks, key=len, reverse=True)))
    pattern = re.compile(
        rf"(^|^d2?_|[:,;−] |(?:against|of|and) )({labels})(?=$|[\[:,;]| [−(×])", re.MULTILINE
    )
    return lambda text: pattern.sub(lambda match: match[1] + marks[match[2]], _without_marks(text))


def marked_figure(figure: Figure, typed_labels: Sequence[str]) -> Figure:
    """With the math marked in those labels, and in the titles that the options gave."""
    view, mark = figure.view, marker(typed_labels)
    view = view._replace(
        title=marked(view.title) if "title" in view.given else _without_marks(view.title),
        x_label=view.x_label and marked(view.x_label),
        y_label=view.y_label and marked(view.y_label),
    )
    return figure._replace(panels=[panel.with_texts(mark) for panel in figure.panels], view=view)


def _without_marks(text: str) -> str:
    return text.replace(OPEN, "\ufffd").replace(CLOSE, "\ufffd")


def _check(math: str) -> None:
    """By matplotlib's parser, for every back end: it knows the usual math, and nothing that reads a file."""
    from matplotlib.mathtext import MathTextParser

    try:
        MathTextParser("path").parse(f"${math}$")
    except (ValueError, RecursionError) as error:
        reason = re.search(r"Exception: (.*?)(?:, found |  \(at char|$)", str(error), re.MULTILINE)
        detail = f" ({reason[1]})" if reason and len(reason[1]) < 40 else ""
        raise Error(f"the math {excerpt(f'${math}$')} cannot be typeset{detail}.", _MEND) from None


def converted(text: str, plain: Callable[[str], str], math: Callable[[str], str]) -> str:
    """A marked text, with one function applied to its plain parts and another to its math."""
    parts = re.split(MARKED, text)
    return "".join(math(part) if place % 2 else plain(part) for place, part in enumerate(parts))


def as_characters(math: str) -> str:
    r"""For where nothing can be typeset: \infty gives ∞."""
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text().latex_to_text(f"${math}$")


def spelled_out(text: str) -> str:
    """A marked text in plain characters."""
    return converted(text, str, as_characters) if OPEN in text else text
