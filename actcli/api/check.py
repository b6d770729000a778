"""Is it monotonic?"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, overload

from actcli.api.channels import once_per_formula
from actcli.api.options import (
    BUDGET,
    Expectation,
    Number,
    RangeOptions,
    bounded,
    one_of,
    only_for,
    shared_options,
)
from actcli.api.question import question
from actcli.api.request import Request, read_request
from actcli.api.results import Result, Results, gathered
from actcli.api.running import Running, why_only_a_model
from actcli.api.subjects import Subject
from actcli.api.view import optional_view
from actcli.compute.grids import extent
from actcli.compute.values import Precision
from actcli.data import Kernel, Span, exact_decimal
from actcli.errors import Error
from actcli.formula.floats.formats import Format
from actcli.frontends.functions import AnyFunction, Function, VectorFunction
from actcli.render.checks import check_report
from actcli.results import checks
from actcli.wording import Text, option

if TYPE_CHECKING:
    from actcli.api.solve import Solution

_TURNS_ON_PAPER = 6
_ACCEPTED: dict[Expectation | None, tuple[checks.Verdict, ...]] = {
    "increasing": ("increasing",),
    "non-decreasing": ("increasing", "non-decreasing", "constant"),
    "decreasing": ("decreasing",),
    "non-increasing": ("decreasing", "non-increasing", "constant"),
    None: ("increasing", "non-decreasing", "constant", "non-increasing", "decreasing"),
}


@dataclass(frozen=True, kw_only=True)
class Check(Result):
    """The verdict of `check_monotonic` on one function or trace, with its evidence.

    >>> import actcli
    >>> [piece.direction for piece in actcli.check_monotonic("silu").pieces]
    ['down', 'up']

    Attributes:
        verdict: such as "increasing", "non-monotonic" or "unknown".
        basis: "proof", "exhaustive" (every value of a format), "samples", or "model": actcli's own
            rounding of code that a library really rounds, which decides nothing.
        turning_points: the strict extrema, and `turning_points_complete` whether they are proved to be all.
        pieces: the intervals on which it rises, falls or is flat.
        witness: three inputs whose outputs refute monotonicity.
        same_output: two inputs, either side of a turn, with one output.
        n: without a proof, the number of inputs. `rises`, `falls` and `ties` count the steps between them.
        reason: why it is undefined or unknown, or what qualifies the verdict.
        ran: the compiler and flags, or the Python, that a kernel was run with.
    """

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
    ran: str | None = None
    _expected: Expectation | None = field(default=None, repr=False)

    @property
    def is_decided(self) -> bool:
        return self.verdict != "unknown" and self.basis != "model"

    def meets(self, expected: Expectation | None = None) -> bool:
        """Whether the verdict is this or stronger; by default `expect`, or else monotonic either way."""
        accepted = _ACCEPTED[one_of("expect", expected or self._expected, list(_ACCEPTED))]
        return self.is_decided and self.verdict in accepted

    def require(self, expected: Expectation | None = None) -> Self:
        """For a test: raises AssertionError unless `meets`, so also if the verdict is unknown."""
        __tracebackhide__ = True
        if not self.meets(expected):
            raise AssertionError(f"expected {expected or self._expected or 'monotonic'}, but found\n{self}")
        return self

    def for_paper(self) -> dict[str, Any]:
        turns: list[float | str] = list(self.turning_points[:_TURNS_ON_PAPER])
        if len(self.turning_points) > _TURNS_ON_PAPER or not self.turning_points_complete:
            turns.append("...")
        cells = {name: getattr(self, name) for name in ("function", "interval", "verdict", "basis")}
        return cells | {"turning points": turns}

    def to_dict(self) -> dict[str, Any]:
        record = super().to_dict()
        record["pieces"] = [{"from": start, "to": end, "direction": way} for start, end, way in self.pieces]
        if self.ran is None:
            del record["ran"]
        return record


@overload
def check_monotonic(*subjects: Subject, solve: None = None, **options: Any) -> Check | Results[Check]: ...
@overload
def check_monotonic(*subjects: Subject, solve: str, **options: Any) -> Solution | Results[Solution]: ...
@question  # type: ignore[misc]  # the overloads leave the keywords to this signature
def check_monotonic(
    *subjects: Subject,
    solve: str | None = None,
    expect: Expectation | None = None,
    tolerance: float = 0,
    budget: float = BUDGET,
    x: Any = None,
    range: Sequence[Number] | None = None,
    set: Mapping[str, Number | Sequence[Number]] | None = None,
    dtype: str | None = None,
    inner_dtype: str | None = None,
    exact: bool = False,
    run: bool = False,
    call: str | None = None,
    trace: str | Sequence[str] = (),
    x_column: str | int | None = None,
    header: bool | None = None,
    bits: str | None = None,
    figure: bool = False,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    size: tuple[float, float] | None = None,
    dpi: int | None = None,
    ylim: tuple[float, float] | None = None,
    logx: bool = False,
    logy: bool = False,
) -> Check | Solution | Results[Any]:
    """Prove that a function is monotonic, or find a counterexample. Data is judged by its samples.

    >>> import actcli
    >>> actcli.check_monotonic("gelu").verdict
    'non-monotonic'
    >>> actcli.check_monotonic("gelu", range=(0, 5)).require("increasing").basis
    'proof'

    Args:
        subjects: functions, files and arrays.
        solve: a parameter. The answer is then its values for which the function never falls, or meets
            `expect`.
        expect: the verdict that `meets` and `require` ask for. By default, monotonic either way.
        tolerance: how far samples may go back from their running extreme.
        budget: the work allowed for each proof, in units of about a second.
        x: inputs whose span is checked, or the logits whose order a vector function must keep.
        range: the interval. By default the span of the inputs, or else the whole real line.
        set: a value for each parameter, or several to sweep.
        dtype: try every value of this format. A callable is then run as a kernel.
        inner_dtype: with `exact`, how a formula is rounded to `dtype`, as in `evaluate`.
        run: compile or import the code that is named, and call it.
        call: with `run`, a statement of C that fills y from x, each of length n.
        trace: with `x_column`, `header` and `bits`, how to read files, as in `evaluate`.
        figure: draw the rises and falls. `title` and the keywords after it shape the figure, as in `plot`.
    """
    given = shared_options(locals())
    tolerance, budget = bounded("tolerance", tolerance, 0), bounded("budget", budget, 0)
    one_of("expect", expect, list(_ACCEPTED))
    if solve is not None:
        others = {"tolerance": tolerance, "figure": figure, "run": run, "call": call}
        only_for("solve", {**given, **others}, RangeOptions)
        from actcli.api.solve import solutions

        return solutions(subjects, solve, expect or "non-decreasing", budget, given)
    request = read_request(subjects, given, needs_y=True, running=Running(run, call, callables=True))
    view = optional_view(figure, given, request.document, request.notes)
    _refuse_what_cannot_be_checked(request, is_drawn=bool(view))
    checked = _run_checks(request, tolerance, budget)
    if not request.functions and not request.kernels:
        request.ignore(given, ("x", "dtype", "inner_dtype", "exact"), "a trace is judged by its own samples")
    if tolerance and all(check.basis == "proof" for _, check in checked):
        request.notes.append(f"{option('tolerance')} applies to samples. A proof allows no fall at all.")
    drawing = None
    if view:
        from actcli.compute.monotonic.figure import check_figure

        drawing = check_figure(checked, request.precision, view)
    records = [_public(subject, check, expect, request.precision.dtype) for subject, check in checked]
    return gathered(records).told(request.notes, request.document.paths, drawing)


def _refuse_what_cannot_be_checked(request: Request, is_drawn: bool) -> None:
    if request.precision.exact and not request.precision.dtype:
        raise Error(
            f"{option('exact', True)} needs {option('dtype')} here.",
            "Without either, the real function is what is proved.",
        )
    if is_drawn and request.has_vector:
        raise Error("a vector function has no curve to draw.", "Plot it instead, or ask for no figure.")
    if is_drawn and request.kernels:
        raise Error("a kernel has no formula to draw.", "Plot its outputs as data, or ask for no figure.")


def _run_checks(request: Request, tolerance: float, budget: float) -> list[tuple[Any, checks.Check]]:
    """Each trace, kernel and function with its check."""
    precision = request.precision
    checked: list[tuple[Any, checks.Check]] = []
    for trace in request.measured():
        are_logits = trace.text_x and request.has_vector
        if not are_logits:
            from actcli.compute.monotonic.samples import check_trace

            checked.append((trace, check_trace(trace, request.given_span, tolerance)))
    span = _interval_to_check(request)
    for kernel in request.kernels:
        checked.append((kernel, _exhausted(kernel, precision, span, tolerance)))
    proved = once_per_formula(lambda function: _proved(function, span, budget), "function")
    for function in request.functions:
        if isinstance(function, VectorFunction):
            checked += [(function, check) for check in _check_order(function, request)]
        elif precision.dtype:
            checked.append((function, _exhausted(function, precision, span, tolerance)))
        else:
            checked.append((function, proved(function)))
    return checked


def _exhausted(
    subject: Function | Kernel, precision: Precision, span: Span | None, tolerance: float
) -> checks.Check:
    from actcli.compute.monotonic.every_value import check_every_value

    return check_every_value(subject, precision, span, tolerance)


def _proved(function: Function, span: Span | None, budget: float) -> checks.Check:
    from actcli.proof.verdict import prove

    lo, hi = span or (-math.inf, math.inf)
    return prove(function.label, function.exact_typed(), lo, hi, budget)[0]


def _interval_to_check(request: Request) -> Span | None:
    """The range, or else the span of the inputs, or else None for the whole line."""
    if request.document.span and not request.given_x:
        return request.document.span
    if not request.functions and not request.kernels:
        return None
    ends = extent(*(trace.inputs for trace in request.given_inputs))
    if ends and ends[0] == ends[1] and not request.has_vector:
        raise Error(f"the inputs span only x = {ends[0]:g}.", f"Give an interval with {option('range')}.")
    return (exact_decimal(ends[0]), exact_decimal(ends[1])) if ends else None


def _check_order(function: VectorFunction, request: Request) -> Iterator[checks.Check]:
    from actcli.compute.monotonic.order import check_order

    logits = request.given_inputs
    if not logits:
        raise Error(
            f"{function.row.name} takes a whole vector, so it is no function of one variable.",
            f"To check that it keeps the order of some logits, add {option('x', 2, 1, 0.1)}.",
        )
    for trace in logits:
        label = function.label if len(logits) == 1 else f"{trace.name}: {function.label}"
        yield check_order(function, trace, label, request.precision)


def _public(subject: object, check: checks.Check, expect: Expectation | None, dtype: Format | None) -> Check:
    values = dtype.name if dtype else None
    doubt = why_only_a_model(subject.origin, dtype) if isinstance(subject, AnyFunction) else None
    if doubt:
        check, values = check._replace(reason=f"{check.reason} {doubt}".strip()), f"modelled {values}"
    return Check(
        function=check.function,
        interval=(check.interval[0], check.interval[1]),
        verdict=check.verdict,
        basis="model" if doubt else check.basis,
        turning_points=tuple(check.turning_points),
        turning_points_complete=check.turning_points_complete,
        pieces=tuple(check.pieces),
        witness=check.witness,
        same_output=check.same_output,
        **(check.steps._asdict() if check.steps else {}),
        jumps=tuple(check.jumps),
        reason=Text(check.reason) if check.reason else None,
        ran=subject.description if isinstance(subject, Kernel) else None,
        _expected=expect,
        report=Text(check_report(check, values)),
    )
