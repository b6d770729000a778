"""For which values of a parameter is it monotonic?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from actcli.api.options import AnyOptions, Expectation
from actcli.api.request import read_request
from actcli.api.results import Result, Results, gathered
from actcli.api.subjects import Subject
from actcli.data import Span
from actcli.errors import Error, excerpt
from actcli.frontends.functions import Function
from actcli.render.selection import rounded
from actcli.render.solutions import solution_report, undecided_reason
from actcli.results.solutions import Undecided, ValueRange
from actcli.wording import Text


@dataclass(frozen=True, kw_only=True)
class Solution(Result):
    """The values of a parameter for which a function is monotonic, from `check_monotonic(solve=...)`.

    Attributes:
        function: the label.
        parameter: the name that was solved for.
        values: intervals (lo, hi), from left to right. An end that no float equals is rounded inwards.
        proved: if not, nothing is known, and `values` is empty.
        included: for each interval, whether each of its true ends belongs to it.
        expected: the verdict that was asked for.
        interval: the range of x.
        reason: why it is not proved, or None.

    >>> import actcli
    >>> solution = actcli.check_monotonic("x + a*sin(x)", solve="a")
    >>> solution.values, solution.included
    (((-1.0, 1.0),), ((True, True),))
    """

    function: str
    parameter: str
    values: tuple[tuple[float, float], ...]
    proved: bool
    included: tuple[tuple[bool, bool], ...]
    expected: Expectation
    interval: tuple[float, float]
    reason: str | None

    @property
    def is_decided(self) -> bool:
        return self.proved

    def meets(self) -> bool:
        """Whether some value is proved to pass."""
        return bool(self.values)

    def for_paper(self) -> dict[str, Any]:
        cells = {name: value for name, value in self.to_dict().items() if name != "reason"}
        return cells | {"values": rounded(self.values, 12)}  # inwards, as the ends round themselves


def solutions(
    subjects: Sequence[Subject], parameter: str, expected: Expectation, budget: float, options: AnyOptions
) -> Solution | Results[Solution]:
    """What `check_monotonic` answers with `solve`."""
    request = read_request(subjects, options, unbound=[parameter])
    if parameter in (options.get("set") or {}):
        request.notes.append(f"The value given for {parameter} has no effect: it is what is solved for.")
    if request.document.traces:
        request.notes.append("The data was left out: only a function has parameters.")
    interval = request.document.span or (-math.inf, math.inf)
    found = [_solution(function, parameter, expected, interval, budget) for function in request.curves()]
    return gathered(found).told(request.notes, request.document.paths)


def _solution(
    function: Function, parameter: str, expected: Expectation, interval: Span, budget: float
) -> Solution:
    if parameter not in function.parameters:
        raise Error(
            f"{excerpt(function.label)} has no parameter {excerpt(parameter)}.", "Solve for one that it has."
        )
    try:
        ranges, failure = _passing_values(function, parameter, expected, interval, budget), None
    except Undecided as undecided:
        ranges, failure = [], undecided
    ends = float(interval[0]), float(interval[1])
    return Solution(
        function=function.label,
        parameter=parameter,
        values=tuple(values.ends for values in ranges),
        proved=failure is None,
        included=tuple(values.included for values in ranges),
        expected=expected,
        interval=ends,
        reason=undecided_reason(parameter, failure) if failure else None,
        report=Text(solution_report(function.label, parameter, expected, ends, ranges, failure)),
    )


def _passing_values(
    function: Function, parameter: str, expected: Expectation, interval: Span, budget: float
) -> list[ValueRange]:
    from actcli.proof.parameters.ends import as_floats
    from actcli.proof.parameters.solution import Family, solve
    from actcli.proof.parameters.terms import UNKNOWN

    tree, requirements = function.with_symbols({parameter: UNKNOWN})
    direction = 1 if expected in ("increasing", "non-decreasing") else -1
    family = Family(tree, requirements, interval, direction, strict=not expected.startswith("non-"))
    return [as_floats(part) for part in solve(family, budget)]
