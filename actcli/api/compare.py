"""How far is it from a reference?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from actcli.api.channels import once_per_formula
from actcli.api.options import BUDGET, AnyOptions, Number, bounded, shared_options
from actcli.api.question import question
from actcli.api.request import Request, read_request
from actcli.api.results import Result, Results, gathered
from actcli.api.running import Running, why_only_a_model, why_slopes_are_unseen
from actcli.api.subjects import Subject
from actcli.api.view import optional_view
from actcli.compute.compare import comparison
from actcli.compute.compare.comparison import Basis, Finding
from actcli.compute.compare.reference import Reference
from actcli.compute.compare.worst import Peak, Worst
from actcli.compute.values import Evaluator
from actcli.data import Kernel, Trace
from actcli.errors import Error, excerpt
from actcli.figure import Figure, View
from actcli.frontends.functions import AnyFunction, Function
from actcli.render.comparisons import comparison_report
from actcli.render.text import counted
from actcli.results.tables import Brief
from actcli.wording import Text, option

Compared = AnyFunction | Kernel | Trace


class Shortfall(NamedTuple):
    """Why a comparison does not pass a gate."""

    is_failure: bool  # if not, nothing failed but something was not covered
    message: str


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """The errors that `compare` found for one function, kernel or trace.

    >>> import actcli
    >>> found = actcli.compare("hardtanh", against="x", range=(0, 3))
    >>> found.max_abs_error, found.at, found.basis
    (2.0, 3.0, 'proof')

    Attributes:
        max_abs_error: the largest absolute error, which is reached or approached at `at`.
        max_rel_error: the largest relative error, at `rel_at`.
        max_ulp: with a `dtype`, the largest error in units in the last place, at `ulp_at`.
        rms_error: the root mean square of the error.
        from_: with `to`, the interval that was covered.
        basis: "proof", "exhaustive" (every value of a format), "samples", or "model": actcli's own
            account of code whose real rounding or gradient it has not seen. No gate passes on a model.
        unproved: the names of the maxima that may be larger than shown.
        nonfinite: how many inputs gave NaN or an infinity on one side only.
        gaps: how many missing values were skipped.
        ran: the compiler and flags, or the Python, that a kernel was run with.
    """

    function: str
    against: str
    max_abs_error: float
    at: float
    max_rel_error: float
    rms_error: float
    max_ulp: float | None
    from_: float
    to: float
    basis: Basis
    rel_at: float
    ulp_at: float | None
    unproved: tuple[str, ...]
    nonfinite: float  # a count, which a proof may find to be infinite
    gaps: int
    # Where some inputs are nonfinite, the worst among the others.
    finite_max_abs_error: float | None = None
    finite_at: float | None = None
    finite_max_ulp: float | None = None
    finite_ulp_at: float | None = None
    ran: str | None = None

    piped_as_rows = True

    def for_paper(self) -> dict[str, Any]:
        from actcli.render.tex import UNPROVED, Rounded, number

        last = "rms_error" if self.max_ulp is None else "max_ulp"
        cells: dict[str, Any] = {"function": self.function, "against": self.against}
        for name in ("max_abs_error", "at", "max_rel_error", last):
            value = getattr(self, name)
            is_doubtful = name in self.unproved or (self.basis == "model" and name != "at")
            cells[name.replace("_", " ")] = Rounded(number(value, 4) + UNPROVED) if is_doubtful else value
        return cells

    def as_brief(self) -> Brief:
        return Brief(digits=4)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if value is not None}

    def shortfalls(self, tolerance: float | None = None, max_ulp: float | None = None) -> list[Shortfall]:
        """Empty only if the errors are within the limits, and everything that was asked about was covered."""
        check_limits(tolerance, max_ulp, has_dtype=self.max_ulp is not None)
        if tolerance is None and max_ulp is None:
            return []
        if self.basis == "model":
            return [Shortfall(False, f"{self.function} was only modelled, so the gate is undecided.")]
        found = [
            *self._beyond("max_abs_error", tolerance, self.at, ""),
            *self._beyond("max_ulp", max_ulp, self.ulp_at, " ULP"),
        ]
        if self.gaps:
            gaps = counted(self.gaps, "gap")
            found.append(Shortfall(False, f"{self.function} has {gaps}, so it was not checked in full."))
        return found

    def _beyond(self, maximum: str, limit: float | None, x: float | None, unit: str) -> Iterator[Shortfall]:
        if limit is None:
            return
        error = getattr(self, maximum)
        if error > limit:
            excess = f"is off by {error:.5g}{unit} at x = {x:.12g}, above the tolerance of {limit:g}{unit}"
            yield Shortfall(True, f"{self.function} {excess}.")
        elif maximum in self.unproved:
            yield Shortfall(False, f"{self.function} is not proved to be within {limit:g}{unit}.")

    def require(self, *, tolerance: float | None = None, max_ulp: float | None = None) -> Self:
        """For a test: raises AssertionError where the command's status would be 1 or 3."""
        __tracebackhide__ = True
        if tolerance is None and max_ulp is None:
            raise Error("there is nothing to require.", f"Give {option('tolerance')} or {option('max_ulp')}.")
        if found := self.shortfalls(tolerance, max_ulp):
            raise AssertionError("\n".join([*(shortfall.message for shortfall in found), str(self)]))
        return self


setattr(Comparison, "from", property(lambda self: self.from_))


def check_limits(tolerance: float | None, max_ulp: float | None, has_dtype: bool) -> None:
    for name, limit in (("tolerance", tolerance), ("max_ulp", max_ulp)):
        if limit is not None:
            bounded(name, limit, 0)
    if max_ulp is not None and not has_dtype:
        raise Error(f"{option('max_ulp')} needs a format.", f"Name one, as in {option('dtype', 'float32')}.")


@question
def compare(
    *subjects: Subject,
    against: Subject,
    budget: float = BUDGET,
    x: Any = None,
    range: Sequence[Number] | None = None,
    points: int | None = None,
    derivative: int = 0,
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
) -> Comparison | Results[Comparison]:
    """The error of functions, kernels or measured traces against a reference.

    A function's largest errors are proved. To use the result as a gate, call its `require`.

    >>> import actcli
    >>> found = actcli.compare("gelu_tanh", against="gelu")
    >>> round(found.require(tolerance=5e-4).max_abs_error, 9)
    0.000473236

    Args:
        subjects: functions, callables, and files or mappings with x and y.
        against: the reference, which is never rounded or run.
        budget: the work allowed for each proof, in units of about a second.
        x: compare at these inputs alone.
        range: the interval. By default the whole real line.
        points: the evenly spaced inputs of a vector function.
        derivative: compare first (1) or second (2) derivatives.
        set: a value for each parameter, or several to sweep.
        dtype: try every value of this format, and give errors in ULPs. A callable is then run as a kernel.
        inner_dtype: with `exact`, how a formula is rounded to `dtype`, as in `evaluate`.
        run: compile or import the code that is named, and call it.
        call: with `run`, a statement of C that fills y from x, each of length n.
        trace: with `x_column`, `header` and `bits`, how to read files, as in `evaluate`.
        figure: draw the error. `title` and the keywords after it shape the figure, as in `plot`.
    """
    given, budget = shared_options(locals()), bounded("budget", budget, 0)
    request = read_request(
        subjects, given, against=against, needs_y=True, running=Running(run, call, callables=True)
    )
    measured = request.measured()
    view = optional_view(figure, given, request.document, request.notes)
    _check(request, measured, is_drawn=bool(view))
    _note_what_is_ignored(request, given)
    records = []
    for function in request.references:
        reference = Reference(function, given.get("derivative") or 0, request.precision)
        findings = _findings(request, measured, reference, budget)
        records += [_public(subject, finding, reference) for subject, finding in findings]
    drawing = _drawing(request, findings, reference, view) if view else None
    return gathered(records).told(request.notes, request.document.paths, drawing)


def _note_what_is_ignored(request: Request, given: AnyOptions) -> None:
    if not request.functions:
        request.ignore(given, ["inner_dtype", "exact"], "there is no formula to round")
    if not request.functions and not request.kernels:
        request.ignore(given, ["points"], "a trace has its own inputs")
    elif isinstance(request.references[0], Function) and not request.has_vector:
        request.ignore(given, ["points"], "the whole range is covered")
    if request.kernels and given.get("derivative"):
        request.notes.append(
            "Code that is run is not differentiated: its outputs were taken to be the derivative. "
            "For what autograd gives, use check-gradient."
        )


def _findings(
    request: Request, measured: list[Trace], reference: Reference, budget: float
) -> list[tuple[Compared, Finding]]:
    computed: list[AnyFunction | Kernel] = [*request.functions, *request.kernels]
    measure = once_per_formula(lambda subject: _measure(subject, reference, request, budget), "label")
    return [
        *((subject, measure(subject)) for subject in computed),
        *((trace, comparison.of_trace(trace, reference, request.given_span)) for trace in measured),
    ]


def _drawing(
    request: Request, findings: list[tuple[Compared, Finding]], reference: Reference, view: View
) -> Figure:
    from actcli.compute.compare.figure import compare_figure

    needs_inputs = any(
        finding.basis == "samples" and not finding.errors and not isinstance(subject, Trace)
        for subject, finding in findings
    )
    inputs = request.inputs() if needs_inputs else ()
    return compare_figure(findings, reference, inputs, request.given_span, view)


def _check(request: Request, measured: list[Trace], is_drawn: bool) -> None:
    for trace in measured:
        if trace.text_x:
            raise Error(
                f"trace {excerpt(trace.name)} has text for x, and compare needs numeric x.", "Give numbers."
            )
    if request.given_x and not request.functions and not request.kernels:
        raise Error(
            f"{option('x')} gives inputs to functions, and a trace has its own.",
            f"Use {option('range')} to cut it.",
        )
    if not request.references or (is_drawn and len(request.references) > 1):
        raise Error(
            f"{option('against')} must name one function here.", "Give its parameters one value each."
        )
    if request.kernels:
        _check_kernels(request)


def _check_kernels(request: Request) -> None:
    is_compiled = any(kernel.thread_safe for kernel in request.kernels)
    if is_compiled and not isinstance(request.references[0], Function):
        raise Error(
            "compiled code is called on blocks of any length, and the reference takes a whole vector.",
            "Save the kernel's x and y, and give that file.",
        )
    if request.precision.dtype and request.precision.dtype.digits > 24:
        raise Error(
            "a kernel is called on float32 arrays, which cannot hold float64.",
            'Call it yourself, and compare its inputs and outputs as {"x": x, "y": y}.',
        )


def _measure(subject: AnyFunction | Kernel, reference: Reference, request: Request, budget: float) -> Finding:
    document, rounding = request.document, request.precision.rounding
    if not (request.on_grid and reference.tree and isinstance(subject, Function | Kernel)):
        return comparison.at_inputs(subject, reference, request.inputs())
    span = document.span or comparison.WHOLE_LINE
    if isinstance(subject, Kernel) or (rounding and rounding.digits <= 24):
        return comparison.at_every_value(subject, reference, span)
    if rounding:
        return comparison.across_float64(subject, reference, span)
    return comparison.by_proof(subject, reference, span, budget)


def _public(subject: Compared, finding: Finding, reference: Reference) -> Comparison:
    worst, dtype = finding.worst, reference.dtype
    nonfinite, _ = worst.mismatches
    has_errors = nonfinite or worst.absolute.size >= 0
    if not (has_errors or finding.unproved or finding.gaps):
        raise Error(
            f"{excerpt(finding.label)} and the reference have no input where either is defined.",
            "Check the range.",
        )
    doubts = list(_doubts(subject, reference))
    notes = [*doubts, *_notes(finding, dtype is not None), *_hint(subject, finding, reference)]
    record = Comparison(
        function=finding.label,
        against=reference.function.label,
        rms_error=finding.rms,
        from_=finding.ends[0],
        to=finding.ends[1],
        basis="model" if doubts else finding.basis,
        unproved=finding.unproved,
        nonfinite=nonfinite,
        gaps=finding.gaps,
        ran=subject.description if isinstance(subject, Kernel) else None,
        notes=tuple(Text(f"{finding.label}: {note}") for note in notes),
        **_maxima(worst, has_ulps=dtype is not None),
    )
    return replace(
        record, report=comparison_report(record.to_dict(), reference.order, dtype.name if dtype else None)
    )


def _maxima(worst: Worst, has_ulps: bool) -> dict[str, Any]:
    """A nonfinite input makes them all infinite. The worst among the others then has fields of its own."""
    count, first = worst.mismatches
    absolute, relative, ulps = (
        Peak(math.inf, first) if count else Peak(max(peak.size, 0.0), peak.x) for peak in worst.peaks
    )
    maxima: dict[str, Any] = {"max_abs_error": absolute.size, "at": absolute.x}
    maxima |= {"max_rel_error": relative.size, "rel_at": relative.x}
    maxima |= {"max_ulp": ulps.size, "ulp_at": ulps.x} if has_ulps else {"max_ulp": None, "ulp_at": None}
    if count and worst.absolute.size >= 0:
        maxima |= {"finite_max_abs_error": worst.absolute.size, "finite_at": worst.absolute.x}
        if has_ulps:
            maxima |= {"finite_max_ulp": worst.ulps.size, "finite_ulp_at": worst.ulps.x}
    return maxima


def _doubts(subject: Compared, reference: Reference) -> Iterator[str]:
    """Why the figures may not be those of the code that runs."""
    if isinstance(subject, AnyFunction):
        if doubt := why_only_a_model(subject.origin, reference.dtype):
            yield doubt
        if reference.order and (doubt := why_slopes_are_unseen(subject.origin)):
            yield doubt
    if reference.order and (unseen := reference.function.origin.unseen_backward):
        yield f"The reference's gradient depends on {', '.join(unseen)}, which was not followed."


def _hint(subject: Compared, finding: Finding, reference: Reference) -> Iterator[str]:
    """For a formula that is the reference's slope already, and so has been differentiated once too often."""
    if reference.order != 1 or not isinstance(subject, Function) or reference.tree is None:
        return
    x = np.linspace(-5, 5, 100)
    with np.errstate(all="ignore"):
        error_as_slope = np.nan_to_num(abs(Evaluator([subject])(x)[0][0] - reference(x))).max()
    if error_as_slope < min(finding.worst.absolute.size / 10, 0.01):
        yield (
            f"{option('derivative', 1)} differentiated it, but it looks like a slope already. "
            "To check a gradient, use check-gradient."
        )


def _notes(finding: Finding, has_ulps: bool) -> Iterator[str]:
    (count, first), absolute, ulps = finding.worst.mismatches, finding.worst.absolute, finding.worst.ulps
    if count and finding.basis == "proof":
        yield f"either it or the reference has no value at x = {first:.12g}."
    elif count:
        yield f"only one side is NaN or infinite at {counted(count, 'input')}, from x = {first:.12g}."
    if count and absolute.size >= 0:
        in_ulps = f", and {ulps.size:.6g} ULP at x = {ulps.x:.12g}" if has_ulps else ""
        yield f"among the rest, the error reaches {absolute.size:.6g} at x = {absolute.x:.12g}{in_ulps}."
    if finding.unproved and finding.basis == "proof":
        mend = f"A higher {option('budget')} or a narrower {option('range')} may give a proof."
        yield f"{' and '.join(finding.unproved)} may be larger than shown. {mend}"
    elif finding.unproved and finding.basis == "exhaustive":
        yield "a second call gave a larger error, so its outputs vary from run to run."
    elif finding.unproved:
        yield "float64 has too many values to try, so the errors may be larger than these samples show."
    if finding.gaps:
        yield f"{counted(finding.gaps, 'missing value')} could not be compared."
