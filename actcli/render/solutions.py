"""The values of a parameter that pass a check, as sentences."""

import math
from collections.abc import Sequence

from actcli.render.text import printable, short
from actcli.results.solutions import Cause, Undecided, ValueRange
from actcli.wording import option

_CLAIMS = {
    "non-decreasing": "never falls",
    "non-increasing": "never rises",
    "increasing": "is increasing",
    "decreasing": "is decreasing",
}
_CAUSES: dict[Cause, str] = {
    "form": "No scale or shift of x was found that makes the slope affine in one expression of {name}.",
    "range": "{name} scales or shifts x, and so moves the range. The method then needs a continuous function"
    " with finitely many turns, in which {name} plays no other part.",
    "tail": "The slope has the right form, but it could not be bounded towards infinity.",
    "slope": "The slope has the right form, but its sign, or that of a jump, could not be found everywhere.",
    "parameter": "An expression of {name} alone has steps, or changes of sign that could not all be found.",
    "value": "It depends on the verdict for {name} = {value}, which could not be proved.",
    "end": "Two bounds on {name} are too close to be told apart.",
    "size": "An end of the set is too large or too small for float64.",
    "contradiction": "The second check failed at {name} = {value}. Please report it, with the formula.",
}


def undecided_reason(parameter: str, failure: Undecided) -> str:
    sentences = []
    if failure.cause:
        sentences.append(_CAUSES[failure.cause].format(name=parameter, value=short(failure.value or 0.0)))
    if failure.out_of_budget:
        sentences.append("The budget ran out.")
    return " ".join(sentences)


def solution_report(
    function: str,
    parameter: str,
    expected: str,
    interval: tuple[float, float],
    ranges: Sequence[ValueRange],
    failure: Undecided | None,
) -> str:
    """The answer on one line, and indented lines about its ends. With a `failure`, it is undecided."""
    claim, (lo, hi) = _CLAIMS[expected], interval
    where = "on the whole real line" if -lo == hi == math.inf else f"for x from {short(lo)} to {short(hi)}"
    if failure:
        head = f"undecided for which {parameter} it {claim} (no proof found {where})"
        details = [undecided_reason(parameter, failure), "A single value can still be checked."]
        if failure.out_of_budget:
            details[-1] += f" A larger {option('budget')} may settle more."
    elif not ranges:
        head, details = f"there is no {parameter} for which it {claim} (proved {where})", []
    elif ranges[0].ends == (-math.inf, math.inf):
        head, details = f"{claim} for every {parameter} (proved {where})", []
    else:
        conditions = " or ".join(_condition(parameter, values) for values in ranges)
        head, details = f"{claim} for {conditions}, and no other (proved {where})", _about_ends(ranges)
    lines = [f"{function}: {head}", *(f"  {line}" for line in details)]
    return "".join(printable(line) + "\n" for line in lines)


def _printed(values: ValueRange) -> tuple[str, str]:
    """An exact end in full. Others to 12 digits, or in full if the interval is too narrow for that."""
    lo, hi = values.ends
    is_wide = lo == hi or float(short(lo)) < float(short(hi))
    left, right = (
        short(end) if is_wide and (not is_exact or float(short(end)) == end) else repr(end)
        for end, is_exact in zip(values.ends, values.exact)
    )
    return left, right


def _condition(name: str, values: ValueRange) -> str:
    (lo, hi), (has_lo, has_hi) = _printed(values), values.included
    if lo == hi:
        return f"{name} = {values.closed_form or lo}"
    if hi == "inf":
        return f"{name} {'≥' if has_lo else '>'} {lo}"
    below = f"{name} {'≤' if has_hi else '<'} {hi}"
    return below if lo == "-inf" else f"{lo} {'≤' if has_lo else '<'} {below}"


def _about_ends(ranges: Sequence[ValueRange]) -> list[str]:
    ends, remarks = dict[str, bool](), []
    for values in ranges:
        lo, hi = _printed(values)
        if lo == hi and not all(values.exact):
            remarks.append(f"{lo} is rounded, and does not itself pass.")
        else:
            ends |= dict(zip((lo, hi), values.included))
    states = {True: "included", False: "not included"}
    said = [f"{end} is {states[is_included]}" for end, is_included in ends.items() if "inf" not in end]
    return [f"The end {', and the end '.join(said)}.", *remarks] if said else remarks
