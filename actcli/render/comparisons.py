"""The results of `compare`, as a short report."""

from collections.abc import Mapping
from typing import Any

from actcli.render.text import domain, printable, short

_BASES = {
    "proof": "proved",
    "exhaustive": "from every {dtype} value",
    "samples": "from samples",
    "model": "only a model of the code",
}
_ERRORS = (  # the name in the report, and the record's keys
    ("absolute", "max_abs_error", "at"),
    ("relative", "max_rel_error", "rel_at"),
    ("in ULPs", "max_ulp", "ulp_at"),
)


def comparison_report(record: Mapping[str, Any], order: int, dtype: str | None) -> str:
    """It leads with the largest error: in ULPs if there is a format, and else absolute."""
    has_ulps = "max_ulp" in record
    leading = "max_ulp" if has_ulps else "max_abs_error"
    error = _rounded(record[leading]) + (" ULP" if has_ulps else "")
    extent = "at least" if leading in record["unproved"] else "up to"
    subject = (
        "differs from ",
        "its slope differs from that of ",
        "its second derivative differs from that of ",
    )[order]
    basis = (
        "no proof found"
        if record["basis"] == "proof" and leading in record["unproved"]
        else _BASES[record["basis"]]
    )
    where = domain(record["from"], record["to"], digits=6)
    lines = [
        f"{record['function']}: {subject}{record['against']} by {extent} {error} on {where} "
        f"({basis.format(dtype=dtype)})"
    ]
    for name, maximum, place in _ERRORS:
        if maximum in record:
            doubt = " (not proved)" if maximum in record["unproved"] else ""
            lines.append(
                f"  {name:<9} {short(record[maximum], 6):<12} at x = {short(record[place], 9)}{doubt}"
            )
    lines.append(f"  {'RMS':<9} {short(record['rms_error'], 3)}")
    return "".join(printable(line) + "\n" for line in lines)


def _rounded(error: float) -> str:
    return f"{error:,.0f}" if 1e4 <= error < 1e9 else short(error, 4)
