"""How far is it from a reference?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, Unpack

from actcli.api.options import BUDGET, GridAndViewOptions, bounded, known
from actcli.api.request import Request, read_request
from actcli.api.results import Result, Results, gathered
from actcli.api.subjects import Subject
from actcli.api.view import optional_view
from actcli.compute.compare import comparison
from actcli.compute.compare.comparison import Basis, Finding
from actcli.compute.compare.reference import Reference
from actcli.compute.compare.worst import Peak
from actcli.data import Kernel, Trace
from actcli.errors import Error, excerpt
from actcli.frontends.functions import AnyFunction, Function
from actcli.render.text import counted
from actcli.wording import Text, option


class Shortfall(NamedTuple):
    """Why a comparison does not pass a gate."""

    is_failure: bool  # if not, nothing failed but something was not covered
    message: str


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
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

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if value is not None}

    def shortfalls(self, tolerance: float | None = None, max_ulp: float | None = None) -> list[Shortfall]:
        """Empty only if the errors are within the limits, and everything that was asked about was covered."""
        check_limits(tolerance, max_ulp, has_dtype=self.max_ulp is not None)
        found = []
        for name, limit, x, unit in (
            ("max_abs_error", tolerance, self.at, ""),
            ("max_ulp", max_ulp, self.ulp_at, " ULP"),
        ):
            if limit is None:
                continue
            error = getattr(self, name)
            if error > limit:
                excess = (
                    f"is off by {error:.5g}{unit} at x = {x:.12g}, above the tolerance of {limit:g}{unit}"
                )
                found.append(Shortfall(True, f"{self.function} {excess}."))
            elif name in self.unproved:
                found.append(Shortfall(False, f"{self.function} is not proved to be within {limit:g}{unit}."))
        if self.gaps and (tolerance, max_ulp) != (None, None):
            found.append(
                Shortfall(
                    False, f"{self.function} has {counted(self.gaps, 'gap')}, so it was not checked in full."
                )
            )
        return found

    def require(self, *, tolerance: float | None = None, max_ulp: float | None = None) -> Self:
        """For a test: raises AssertionError where the command's status would be 1 or 3."""
        __tracebackhide__ = True
        if tolerance is None and max_ulp is None:
            raise Error("there is nothing to require.", f"Give {option('tolerance')} or {option('max_ulp')}.")
        if found := self.shortfalls(tolerance, max_ulp):
            raise AssertionError("\n".join([*(each.message for each in found), str(self), *self.notes]))
        return self


setattr(Comparison, "from", property(lambda self: self.from_))


def check_limits(tolerance: float | None, max_ulp: float | None, has_dtype: bool) -> None:
    for name, limit in (("tolerance", tolerance), ("max_ulp", max_ulp)):
        if limit is not None:
            bounded(name, limit, 0)
    if max_ulp is not None and not has_dtype:
        raise Error(f"{option('max_ulp')} needs a format.", f"Name one, as in {option('dtype', 'float32')}.")


def compare(
    *subjects: Subject,
    against: Subject,
    budget: float = BUDGET,
    figure: bool = False,
    **options: Unpack[GridAndViewOptions],
) -> Comparison | Results[Comparison]:
    """The error of functions, kernels or measured traces against a reference.

    The largest errors of a function are proved, over the whole real line or over `range`. With `dtype`,
    every value of that format is tried, and a callable is run as a kernel.
    """
    given, budget = known(options, GridAndViewOptions), bounded("budget", budget, 0)
    request = read_request(subjects, given, against=against, needs_y=True, runs_kernels=True)
    measured = request.measured()
    view = optional_view(figure, given, request.document, request.notes)
    _check(request, measured, is_drawn=bool(view))
    if not request.functions:
        request.ignore(given, ("inner_dtype", "exact"), "there is no formula to round")
        request.ignore(given, () if request.kernels else ("points",), "a trace has its own inputs")
    records = []
    for function in request.references:
        reference = Reference(function, given.get("derivative") or 0, request.precision)
        computed: list[AnyFunction | Kernel] = [*request.functions, *request.kernels]
        findings: list[tuple[AnyFunction | Kernel | Trace, Finding]] = [
            *((each, _measure(each, reference, request, budget)) for each in computed),
            *((trace, comparison.of_trace(trace, reference, request.given_span)) for trace in measured),
        ]
        records += [_public(finding, reference) for _, finding in findings]
    drawing = None
    if view:
        from actcli.compute.compare.figure import compare_figure

        needs_inputs = any(f.basis == "samples" and not f.errors for _, f in findings[: len(computed)])
        inputs = request.inputs() if needs_inputs else ()
        drawing = compare_figure(findings, reference, inputs, request.given_span, view)
    return gathered(records).told(request.notes, request.document.paths, drawing)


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
    if request.kernels and request.precision.dtype and request.precision.dtype.digits > 24:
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
        return comparison.at_every_value(subject, reference, span, document.points)
    if rounding:
        return comparison.across_float64(subject, reference, span, document.points)
    return comparison.by_proof(subject, reference, span, document.points, budget)


def _public(finding: Finding, reference: Reference) -> Comparison:
    worst, has_ulps = finding.worst, reference.dtype is not None
    count, first = worst.mismatches
    if not count and worst.absolute.size < 0 and not finding.unproved and not finding.gaps:
        raise Error(
            f"{excerpt(finding.label)} and the reference have no input where either is defined.",
            "Check the range.",
        )
    absolute, relative, ulps = (
        Peak(math.inf, first) if count else Peak(max(p.size, 0.0), p.x) for p in worst.peaks
    )
    has_rest = bool(count) and worst.absolute.size >= 0
    return Comparison(
        function=finding.label,
        against=reference.function.label,
        max_abs_error=absolute.size,
        at=absolute.x,
        max_rel_error=relative.size,
        rms_error=finding.rms,
        max_ulp=ulps.size if has_ulps else None,
        from_=finding.ends[0],
        to=finding.ends[1],
        basis=finding.basis,
        rel_at=relative.x,
        ulp_at=ulps.x if has_ulps else None,
        unproved=finding.unproved,
        nonfinite=count,
        gaps=finding.gaps,
        finite_max_abs_error=worst.absolute.size if has_rest else None,
        finite_at=worst.absolute.x if has_rest else None,
        finite_max_ulp=worst.ulps.size if has_rest and has_ulps else None,
        finite_ulp_at=worst.ulps.x if has_rest and has_ulps else None,
        notes=tuple(Text(f"{finding.label}: {note}") for note in _notes(finding, has_ulps)),
    )


def _notes(finding: Finding, has_ulps: bool) -> Iterator[str]:
    (count, first), absolute, ulps = finding.worst.mismatches, finding.worst.absolute, finding.worst.ulps
    if count and finding.basis == "proof":
        yield f"either it or the reference has no value at x = {first:.12g}."
    elif count:
        yield f"only one side is NaN or infinite at {counted(count, 'input')}, from x = {first:.12g}."
    if count and absolute.size >= 0:
        in_ulps = f", and {ulps.size:.6g} ULP at x = {ulps.x:.12g}" * has_ulps
        yield f"among the rest, the error reaches {absolute.size:.6g} at x = {absolute.x:.12g}{in_ulps}."
    if finding.unproved and finding.basis == "proof":
        mend = f"A higher {option('budget')} or a narrower {option('range')} may give a proof."
        yield f"{' and '.join(finding.unproved)} may be larger than shown. {mend}"
    elif finding.unproved:
        yield "float64 has too many values to try, so the errors may be larger than these samples show."
    if finding.gaps:
        yield f"{counted(finding.gaps, 'missing value')} could not be compared."
