"""Is it monotonic?"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, Unpack, overload

from actcli.api.options import (
    BUDGET,
    Expectation,
    InputAndViewOptions,
    RangeOptions,
    bounded,
    known,
    one_of,
    only_for,
)
from actcli.api.request import Request, read_request
from actcli.api.results import Result, Results, gathered
from actcli.api.subjects import Subject
from actcli.api.view import optional_view
from actcli.compute.grids import extent
from actcli.compute.monotonic.every_value import check_every_value
from actcli.compute.monotonic.order import check_order
from actcli.compute.monotonic.samples import check_trace
from actcli.data import exact_decimal
from actcli.errors import Error
from actcli.frontends.functions import Function
from actcli.render.checks import check_report
from actcli.results import checks
from actcli.wording import Text, option

if TYPE_CHECKING:
    from actcli.api.solve import Solution

_ACCEPTED: dict[Expectation | None, tuple[checks.Verdict, ...]] = {
    "increasing": ("increasing",),
    "non-decreasing": ("increasing", "non-decreasing", "constant"),
    "decreasing": ("decreasing",),
    "non-increasing": ("decreasing", "non-increasing", "constant"),
    None: ("increasing", "non-decreasing", "constant", "non-increasing", "decreasing"),
}


@dataclass(frozen=True, kw_only=True)
class Check(Result):
    function: str
    interval: tuple[float, float]
    verdict: checks.Verdict
    basis: checks.Basis
    turning_points: tuple[float, ...]
    turning_points_complete: bool
    pieces: tuple[checks.Piece, ...]
    witness: checks.Witness | None
    same_output: checks.SameOutput | None
    n: int | None = None
    rises: int | None = None
    falls: int | None = None
    ties: int | None = None
    gaps: int | None = None
    jumps: tuple[checks.Jump, ...]
    reason: str | None
    _expected: Expectation | None = field(default=None, repr=False)

    @property
    def is_decided(self) -> bool:
        return self.verdict != "unknown"

    def meets(self, expected: Expectation | None = None) -> bool:
        """Whether the verdict is this or stronger; by default `expect`, or else monotonic either way."""
        return self.verdict in _ACCEPTED[one_of("expect", expected or self._expected, list(_ACCEPTED))]

    def require(self, expected: Expectation | None = None) -> Self:
        """For a test: raises AssertionError unless `meets`, so also if the verdict is unknown."""
        __tracebackhide__ = True
        if not self.meets(expected):
            raise AssertionError(f"expected {expected or self._expected or 'monotonic'}, but found\n{self}")
        return self

    def for_paper(self) -> dict[str, Any]:
        turns = [
            *self.turning_points[:6],
            *["..."] * (len(self.turning_points) > 6 or not self.turning_points_complete),
        ]
        return {name: getattr(self, name) for name in ("function", "interval", "verdict", "basis")} | {
            "turning points": turns
        }

    def to_dict(self) -> dict[str, Any]:
        pieces = [{"from": each.start, "to": each.end, "direction": each.direction} for each in self.pieces]
        return super().to_dict() | {"pieces": pieces}


@overload
def check_monotonic(
    *subjects: Subject,
    solve: None = None,
    expect: Expectation | None = None,
    tolerance: float = 0,
    budget: float = BUDGET,
    figure: bool = False,
    **options: Unpack[InputAndViewOptions],
) -> Check | Results[Check]: ...
@overload
def check_monotonic(
    *subjects: Subject,
    solve: str,
    expect: Expectation | None = None,
    tolerance: float = 0,
    budget: float = BUDGET,
    figure: bool = False,
    **options: Unpack[InputAndViewOptions],
) -> Solution | Results[Solution]: ...
def check_monotonic(
    *subjects: Subject,
    solve: str | None = None,
    expect: Expectation | None = None,
    tolerance: float = 0,
    budget: float = BUDGET,
    figure: bool = False,
    **options: Unpack[InputAndViewOptions],
) -> Check | Solution | Results[Any]:
    """A proof that a function is monotonic, or a counterexample.

    Functions are decided over the whole real line, or over `range`. Data is judged by its samples.
    With `dtype`, every value of that format is tried, and a callable is run as a kernel.
    With `solve`, the answer is the values of that parameter for which it never falls, or meets `expect`.
    """
    given = known(options, InputAndViewOptions)
    tolerance, budget = bounded("tolerance", tolerance, 0), bounded("budget", budget, 0)
    one_of("expect", expect, list(_ACCEPTED))
    if solve is not None:
        only_for("solve", {**given, "tolerance": tolerance, "figure": figure}, RangeOptions)
        from actcli.api.solve import solutions

        return solutions(subjects, solve, expect or "non-decreasing", budget, given)
    request = read_request(subjects, given, needs_y=True, runs_kernels=True)
    precision = request.precision
    if precision.exact and not precision.dtype:
        raise Error(
            f"{option('exact', True)} needs {option('dtype')} here.",
            "Without either, the real function is what is proved.",
        )
    view = optional_view(figure, given, request.document, request.notes)
    if view and not all(isinstance(each, Function) for each in request.functions):
        raise Error("a vector function has no curve to draw.", "Plot it instead, or ask for no figure.")
    if view and request.kernels:
        raise Error("a kernel has no formula to draw.", "Plot its outputs as data, or ask for no figure.")
    checked = _run_checks(request, tolerance, budget)
    if not request.functions and not request.kernels:
        request.ignore(given, ("x", "dtype", "inner_dtype", "exact"), "a trace is judged by its own samples")
    if tolerance and all(check.basis == "proof" for _, check in checked):
        request.notes.append(f"{option('tolerance')} applies to samples. A proof allows no fall at all.")
    drawing = None
    if view:
        from actcli.compute.monotonic.figure import check_figure

        drawing = check_figure(checked, precision, view)
    found = gathered(
        [_public(check, expect, precision.dtype.name if precision.dtype else None) for _, check in checked]
    )
    return found.told(request.notes, request.document.paths, drawing)


def _run_checks(request: Request, tolerance: float, budget: float) -> list[tuple[Any, checks.Check]]:
    document, precision = request.document, request.precision
    sources = [request.given_x] if request.given_x else document.traces
    has_vector = not all(isinstance(function, Function) for function in request.functions)
    traces = [trace for trace in request.measured() if not (trace.text_x and has_vector)]
    checked: list[tuple[Any, checks.Check]] = [
        (trace, check_trace(trace, request.given_span, tolerance)) for trace in traces
    ]
    span = None if request.given_x else document.span
    if request.functions and not span and (found := extent(*(trace.inputs for trace in sources))):
        span = exact_decimal(found[0]), exact_decimal(found[1])
        if span[0] == span[1] and not has_vector:
            raise Error(
                f"the inputs span only x = {found[0]:g}.", f"Give an interval with {option('range')}."
            )
    checked += [(each, check_every_value(each, precision, span, tolerance)) for each in request.kernels]
    for function in request.functions:
        if not isinstance(function, Function):
            if not sources:
                raise Error(
                    f"{function.row.name} takes a whole vector, so it is no function of one variable.",
                    f"To check that it keeps the order of some logits, add {option('x', 2, 1, 0.1)}.",
                )
            for trace in sources:
                label = function.label if len(sources) == 1 else f"{trace.name}: {function.label}"
                checked.append((function, check_order(function, trace, label, precision)))
        elif precision.dtype:
            checked.append((function, check_every_value(function, precision, span, tolerance)))
        else:
            from actcli.proof.verdict import prove

            lo, hi = span or (-math.inf, math.inf)
            checked.append((function, prove(function.label, function.exact_typed(), lo, hi, budget)[0]))
    return checked


def _public(check: checks.Check, expect: Expectation | None, dtype: str | None) -> Check:
    return Check(
        function=check.function,
        interval=(check.interval[0], check.interval[1]),
        verdict=check.verdict,
        basis=check.basis,
        turning_points=tuple(check.turning_points),
        turning_points_complete=check.turning_points_complete,
        pieces=tuple(check.pieces),
        witness=check.witness,
        same_output=check.same_output,
        **(check.steps._asdict() if check.steps else {}),
        jumps=tuple(check.jumps),
        reason=check.reason or None,
        _expected=expect,
        report=Text(check_report(check, dtype)),
    )
