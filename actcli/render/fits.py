"""The report of a fit."""

import math
from collections.abc import Mapping
from typing import Any

from actcli.render.text import counted, printable, short

_MOST_CONSTANTS = 16  # that a report lists
_COVERED = {"exhaustive": "on every value", "model": "modelled", "samples": "on samples"}


def fit_summary(
    record: Mapping[str, Any],
    shape: str,
    span: tuple[float, float],
    clamps: tuple[float, float] | None,
    is_relative: bool,
    dtype: str | None,
) -> list[str]:
    """The answer, and then a row for each figure. A file of code has the same lines in its comment."""
    errors = [("absolute", "max_abs_error", "at"), ("relative", "max_rel_error", "rel_at")]
    (kind, name, place), (other_kind, other_name, other_place) = errors[::-1] if is_relative else errors

    def error(name: str, place: str) -> str:
        status = "not proved" if name in record["unproved"] else "proved"
        return f"{short(record[name], 5)} at x = {short(record[place], 6)} ({status})"

    where = "the whole line" if span == (-math.inf, math.inf) else _interval(span)
    rows = [("fit", f"{shape} on {where}, {counted(record['operations'], 'operation')}")]
    if clamps:
        rows.append(("clamp", f"the asymptotes outside {_interval(clamps)}"))
    rows.append((other_kind, error(other_name, other_place)))
    if dtype:
        rounded = f"{short(record['rounded_abs_error'], 5)} and {short(record['max_ulp'], 5)} ULP"
        rows.append((f"in {dtype}", f"up to {rounded}, with each step rounded ({_COVERED[record['basis']]})"))
    rows.append(("verdict", record["verdict"]))
    headline = f"{printable(record['function'])}: largest {kind} error {error(name, place)}"
    return [headline, *(f"  {label:<11}  {value}" for label, value in rows)]


def fit_report(summary: list[str], constants: Mapping[str, float], dtype: str | None) -> str:
    """Nine digits give back any float32."""
    digits = 17 if dtype in (None, "float64") else 9
    shown = list(constants.items())[:_MOST_CONSTANTS]
    rows = [
        f"  {printable(name):<11}  {short(value, digits) if dtype else repr(value)}" for name, value in shown
    ]
    if len(constants) > len(shown):
        rows = [f"  {'constants':<11}  {len(constants)}; the JSON and the code have them"]
    return "".join(f"{line}\n" for line in [*summary, *rows])


def _interval(ends: tuple[float, float]) -> str:
    return f"[{short(ends[0], 8)}, {short(ends[1], 8)}]"
