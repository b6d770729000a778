"""Which inputs give this output?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Context
from fractions import Fraction

import numpy as np

from actcli.api.options import BUDGET, Number, bounded, shared_options
from actcli.api.question import question
from actcli.api.request import read_request
from actcli.api.results import Columns
from actcli.api.subjects import Subject
from actcli.errors import Error, excerpt
from actcli.frontends.formula.syntax import decimal
from actcli.proof.preimages import Preimage, preimage
from actcli.proof.sets import Part
from actcli.render.text import short
from actcli.results.tables import Table
from actcli.wording import option

_COLUMNS = ["function", "y", "x", "x_to", "complete"]
_DIGITS = 60  # of an output in a note: one that is never reached may round to one that is


@question
def invert(
    *subjects: Subject,
    y: Number | Sequence[Number],
    budget: float = BUDGET,
    range: Sequence[Number] | None = None,
    set: Mapping[str, Number | Sequence[Number]] | None = None,
) -> Columns:
    """Every input that gives an output: the inverse of a monotonic function, or the ambiguity of another.

    There is a row for each input, or for each flat interval, which runs from `x` to `x_to`.
    `complete` says whether the list is proved to be all.

    >>> import actcli
    >>> found = actcli.invert("x**2", y=4)
    >>> found.x, found.complete
    (array([-2.,  2.]), array([ True,  True]))

    Args:
        subjects: functions.
        y: the output, or several. Each means its exact decimal value.
        budget: the work allowed for each function and output, in units of about a second.
        range: the interval to look in. By default the whole real line.
        set: a value for each parameter, or several to sweep.
    """
    given, budget = shared_options(locals()), bounded("budget", budget, 0)
    levels = dict.fromkeys(map(_level, np.ravel(np.array(y, object))))
    request = read_request(subjects, given)
    span = request.document.span
    if request.document.traces:
        request.notes.append("The data was left out: only a function is inverted.")
    rows = []
    for function in request.curves():
        for level in levels:
            found = preimage(function.exact_tree(), level, span or (-math.inf, math.inf), budget)
            for part in found.parts:
                rows.append((function.label, float(level), float(part.lo), float(part.hi), found.complete))
            request.notes.extend(_remarks(function.label, level, found, has_range=span is not None))
    columns = [[row[place] for row in rows] for place, _ in enumerate(_COLUMNS)]
    return Columns(Table(_COLUMNS, [columns.copy], len(rows))).told(request.notes, request.document.paths)


def _level(value: object) -> Fraction:
    try:
        level = value if isinstance(value, Fraction) else decimal(str(value))
        float(level)
    except (ValueError, OverflowError):
        raise Error(
            f"{option('y')}: {excerpt(value)} is not a finite number.", "Give one such as 0.5."
        ) from None
    return level


def _remarks(label: str, level: Fraction, found: Preimage, has_range: bool) -> Iterator[str]:
    y = short(Context(prec=_DIGITS).divide(*level.as_integer_ratio()), _DIGITS)
    where = " in that range" if has_range else ""
    if left_out := _open_ends(found.parts):
        yield f"{label} does not give {y} at the very end of an interval, x = {', '.join(left_out)}."
    if found.complete and not found.parts:
        yield f"{label} never reaches {y}{where} (proved)."
    elif not found.parts:
        yield f"{label}: no input that gives {y} was found{where}, but there may be one (not proved)."
    elif not found.complete:
        yield f"{label} may give {y} at other inputs too: the list is not proved complete."
    if found.out_of_budget:
        yield "The budget ran out. A narrower range may settle more."


def _open_ends(parts: list[Part]) -> list[str]:
    """The finite ends that do not belong to their intervals."""
    ends = []
    for part in parts:
        for end, belongs in ((part.lo, part.has_lo), (part.hi, part.has_hi)):
            if end.finite and not belongs:
                ends.append(short(float(end)))
    return list(dict.fromkeys(ends))
