"""The results of `check-gradient`, as sentences."""

import math

from actcli.render.text import printable, short
from actcli.results.gradients import Finding


def gradient_report(label: str, found: Finding, wrt: str) -> str:
    subject = "the gradient" if wrt == "x" else f"the gradient by {wrt}"
    head = f"{label}: {subject} {_verdict(found)}"
    lines = [head, *(f"  {text}" for text in (*_evidence(found), found.explanation) if text)]
    return "".join(printable(line) + "\n" for line in lines)


def _verdict(found: Finding) -> str:
    if found.verdict == "correct":
        return f"is correct on {found.covered} ({'proved' if found.basis == 'proof' else 'at samples'})"
    if found.verdict == "unknown":
        return "is unknown"
    return "differs from the slope" if found.may_be_deliberate else "is wrong"


def _evidence(found: Finding) -> list[str]:
    if math.isnan(found.at):
        return []
    if found.verdict != "wrong":
        is_exact = found.max_abs_error == 0 and found.verdict == "correct"
        error = f"{short(found.max_abs_error, 3)}, at x = {short(found.at, 6)}"
        if abs(found.true) > 10:  # which explains a large error
            error += f", where the slope is {short(found.true, 3)}"
        return ["It has no error at all." if is_exact else f"Its largest error found is {error}."]
    place = f"Towards x = {found.at}" if math.isinf(found.at) else f"At x = {short(found.at, 8)}"
    values = f"{place} it gives {short(found.given, 8)}, and the slope is {short(found.true, 8)}"
    if not found.nonfinite:
        return [f"{values}: off by {short(found.max_abs_error, 3)}."]
    if found.basis == "proof":
        return [f"{values}."]
    return [f"{values}.", f"It is NaN or infinite at {found.nonfinite:,} of the inputs tried."]
