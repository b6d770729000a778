"""Which inputs give this output?"""

import math
from collections.abc import Sequence
from decimal import Context
from fractions import Fraction
from typing import Unpack

import numpy as np

from actcli.api.options import BUDGET, Number, RangeOptions, bounded, known
from actcli.api.request import read_request
from actcli.api.results import Columns
from actcli.api.subjects import Subject
from actcli.errors import Error, excerpt
from actcli.frontends.formula.syntax import decimal
from actcli.proof.preimages import Preimage, preimage
from actcli.render.text import short
from actcli.results.tables import Table
from actcli.wording import option

_COLUMNS = ["function", "y", "x", "x_to", "complete"]
_DIGITS = 60  # of an output in a note: one that is never reached may round to one that is


def invert(
    *subjects: Subject, y: Number | Sequence[Number], budget: float = BUDGET, **options: Unpack[RangeOptions]
) -> Columns:
    """Every input with each output `y`, on the whole line or in `range`. A stretch runs from x to x_to."""
    levels, budget = list(map(_level, np.ravel(np.array(y, object)))), bounded("budget", budget, 0)
    request = read_request(subjects, known(options, RangeOptions))
    interval = request.document.span or (-math.inf, math.inf)
    if request.document.traces:
        request.notes.append("The data was left out: only a function is inverted.")
    rows = []
    for function in request.curves():
        for level in dict.fromkeys(levels):
            found = preimage(function.exact_tree(), level, interval, budget)
            lead = function.label, float(level)
            rows += [(*lead, float(part.lo), float(part.hi), found.complete) for part in found.parts]
            request.notes.extend(_remarks(function.label, level, found, request.document.span is not None))
    columns = [[row[place] for row in rows] for place in range(len(_COLUMNS))]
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


def _remarks(label: str, level: Fraction, found: Preimage, has_range: bool) -> list[str]:
    y = short(Context(prec=_DIGITS).divide(*level.as_integer_ratio()), _DIGITS)
    if not found.parts:
        where = " in that range" * has_range
        if found.complete:
            return [f"{label} never reaches {y}{where} (proved)."]
        return [f"{label}: no input that gives {y} was found{where}, but there may be one (not proved)."]
    ends = [(float(end), has) for part in found.parts for end, has in zip(part[:2], part[2:])]
    left_out = [short(x) for x in dict.fromkeys(x for x, has in ends if not has and math.isfinite(x))]
    remarks = [f"{label} does not give {y} at the very end of a stretch, x = {', '.join(left_out)}."] * bool(
        left_out
    )
    return remarks + [f"{label} may give {y} at other inputs too: the list is not proved complete."] * (
        not found.complete
    )
