"""The results of `check-monotonic`, as sentences."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from itertools import pairwise
from typing import Any

from actcli.render.text import counted, printable, short
from actcli.results.checks import Check, Jump, Piece, SameOutput, Witness
from actcli.wording import in_prose, option

_VERBS = {
    "up": "rises", "down": "falls", "up or flat": "never falls", "down or flat": "never rises",
    "flat": "is flat", "unknown": "is undecided",
}  # fmt: skip
_LISTED = 6


def _digits(values: Sequence[float | Decimal], least: int = 6) -> int:
    """Enough to show the first two digits of each difference between neighbours."""
    exact = [Decimal(value) for value in values if Decimal(value).is_finite()]
    with localcontext(Context(Emin=MIN_EMIN, Emax=MAX_EMAX)):
        needed = [
            max(abs(a), abs(b)).adjusted() - (a - b).adjusted() + 2 for a, b in pairwise(exact) if a != b
        ]
    return max([least, *needed])


def _interval(lo: float, hi: float, digits: int = 12) -> str:
    opening, closing = "(" if math.isinf(lo) else "[", ")" if math.isinf(hi) else "]"
    return f"{opening}{short(lo, digits)}, {short(hi, digits)}{closing}"


def _nearest(items: Sequence[Any], position: Any = float, count: int = 4) -> list[Any]:
    """A few consecutive items around the origin. Their positions ascend."""
    centre = bisect_left(items, 0, key=position) - 1
    start = max(min(centre - (count - 1) // 2, len(items) - count), 0)
    return list(items[start : start + count])


def _course(pieces: Sequence[Piece]) -> list[str]:
    def clauses(shown: Sequence[Piece], verbs: bool = True, more: int = 0) -> str:
        digits = _digits([end for piece in shown for end in piece[:2]])
        spans = [_interval(piece.start, piece.end, digits) for piece in shown]
        if verbs:
            spans = [f"{_VERBS[piece.direction]} on {span}" for piece, span in zip(shown, spans)]
        return in_prose(spans, more)

    if len(pieces) <= _LISTED:
        return [f"It {clauses(pieces)}."]
    lines, by_direction = [], defaultdict(list)
    for piece in pieces:
        by_direction[piece.direction].append(piece)
    for direction, verb in _VERBS.items():
        if alike := by_direction[direction]:
            shown = _nearest(alike, lambda piece: piece.start, 2)
            lines.append(f"It {verb} on {clauses(shown, False, len(alike) - len(shown))}.")
    return lines


def _witness(witness: Witness) -> str:
    digits = _digits(witness.y)
    a, b, c = (f"f({short(x, 500)}) = {short(y, digits)}" for x, y in zip(*witness))
    return f"{b} is {'above' if witness.y[1] > witness.y[0] else 'below'} both {a} and {c}."


def _jump(jump: Jump) -> str:
    verb = "jumps up" if jump.size > 0 else "drops"
    size = short(abs(jump.size), 3) if abs(jump.size) > math.ulp(0) else "at most 5e-324"
    return f"{verb} by {size} at {short(jump.x)}"


def _basis(check: Check, dtype: str | None) -> str:
    if not check.steps:
        return "proved" if check.verdict != "unknown" else "no proof found"
    n, rises, falls, ties, gaps = check.steps
    source = f"all {n:,} {dtype} values" if check.basis == "exhaustive" else counted(n, "sample")
    counts = [counted(rises, "rise"), counted(falls, "fall"), counted(ties, "tie")]
    if gaps:
        counts.append(f"{counted(gaps, 'gap')} skipped")
    return f"from {source}: {', '.join(counts)}"


def verdict_line(check: Check, dtype: str | None = None) -> str:
    lo, hi = check.interval
    where = "the whole real line" if -lo == hi == math.inf else _interval(lo, hi)
    verdict = "undefined somewhere" if check.verdict == "undefined" else check.verdict
    return f"{verdict} on {where} ({_basis(check, dtype)})"


def _course_lines(check: Check) -> list[str]:
    is_turned_by_a_jump = check.verdict == "non-monotonic" and check.jumps
    if len(check.pieces) < (1 if is_turned_by_a_jump else 2):
        return []
    pieces = [
        piece._replace(direction=f"{piece.direction} or flat") if piece in check.maybe_flat else piece
        for piece in check.pieces
    ]
    lines = _course(pieces)
    if check.steps and not check.turning_points_complete:
        lines.append(
            f"Those are the pieces up to x = {short(pieces[-1].end)}. The rest are too many to list."
        )
    return lines


def _turns(check: Check) -> str:
    shown = _nearest(check.turning_points)
    places = in_prose([short(x, _digits(shown, 12)) for x in shown], len(check.turning_points) - len(shown))
    if not check.turning_points_complete:
        return f"It turns at x = {places}, and perhaps elsewhere."
    return f"It turns at x = {places}{', and nowhere else' if check.basis == 'proof' else ''}."


def _jumps(check: Check) -> str:
    shown = _nearest(check.jumps, lambda jump: jump.x)
    extent = "" if check.jumps_complete else ", and perhaps elsewhere"
    return f"It {in_prose(list(map(_jump, shown)), len(check.jumps) - len(shown))}{extent}."


def _same_output(same: SameOutput) -> str:
    p, q = (short(x, _digits(same.x)) for x in same.x)
    return f"x = {p} and x = {q} both give {short(same.y, 6)}, so the output does not tell the input."


def check_report(check: Check, dtype: str | None) -> str:
    """The verdict on one line, and the evidence on indented lines below it."""
    lines = [check.reason] if check.reason else []
    lines += _course_lines(check)
    if check.turning_points:
        lines.append(_turns(check))
    if check.jumps:
        lines.append(_jumps(check))
    if check.witness:
        lines.append(_witness(check.witness))
    if check.same_output:
        lines.append(_same_output(check.same_output))
    if check.out_of_budget:
        lines.append(f"The budget ran out. A larger {option('budget')} may settle more.")
    head = f"{check.function}: {verdict_line(check, dtype)}"
    return "".join(printable(line) + "\n" for line in [head, *("  " + line for line in lines)])
