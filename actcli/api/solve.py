"""For which values of a parameter is it monotonic?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from actcli.api.options import AnyOptions, Expectation
from actcli.api.request import read_request
from actcli.api.results import Result, Results, gathered
from actcli.api.subjects import Subject
from actcli.errors import Error, excerpt
from actcli.frontends.functions import Function
from actcli.render.solutions import solution_report
from actcli.wording import Text


@dataclass(frozen=True, kw_only=True)
class Solution(Result):
    function: str
    parameter: str
    values: tuple[tuple[float, float], ...]  # intervals, from left to right
    proved: bool  # if not, nothing is known, and `values` is empty
    included: tuple[tuple[bool, bool], ...]  # whether each end belongs
    expected: Expectation
    interval: tuple[float, float]  # of x

    @property
    def is_decided(self) -> bool:
        return self.proved

    def meets(self) -> bool:
        """Whether some value is proved to pass."""
        return bool(self.values)


def solutions(
    subjects: Sequence[Subject], parameter: str, expected: Expectation, budget: float, options: AnyOptions
) -> Solution | Results[Solution]:
    from actcli.proof.parameters import solution
    from actcli.proof.parameters.separation import UNKNOWN

    request = read_request(subjects, options, unbound=[parameter])
    if parameter in (options.get("set") or {}):
        request.notes.append(f"The value given for {parameter} has no effect: it is what is solved for.")
    interval = request.document.span or (-math.inf, math.inf)
    if request.document.traces:
        request.notes.append("The data was left out: only a function has parameters.")

    def solved(function: Function) -> Solution:
        if parameter not in function.parameters:
            raise Error(
                f"{excerpt(function.label)} has no parameter {excerpt(parameter)}.",
                "Solve for one that it has.",
            )
        tree, requirements = function.with_symbols({parameter: UNKNOWN})
        direction = 1 if expected in ("increasing", "non-decreasing") else -1
        family = solution.Family(tree, requirements, interval, direction, not expected.startswith("non-"))
        parts = solution.solve(family, budget)
        if any(end.finite and math.isinf(float(end)) for part in parts or () for end in part[:2]):
            parts = None  # an end beyond the floats would read as no end
        values = tuple((float(part.lo), float(part.hi)) for part in parts or ())
        included = tuple((part.has_lo, part.has_hi) for part in parts or ())
        ends = float(interval[0]), float(interval[1])
        found = None if parts is None else list(zip(values, included))
        return Solution(
            function=function.label,
            parameter=parameter,
            values=values,
            proved=parts is not None,
            included=included,
            expected=expected,
            interval=ends,
            report=Text(solution_report(function.label, parameter, expected, ends, found)),
        )

    return gathered(list(map(solved, request.curves()))).told(request.notes, request.document.paths)
