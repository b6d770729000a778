"""Which constants approximate it best?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from actcli import caps
from actcli.api.check import check_monotonic
from actcli.api.compare import Comparison, Shortfall, compare
from actcli.api.fit_request import (
    check_choice,
    command_words,
    one_function,
    own_settings,
    read_degree,
    read_form,
    read_segments,
)  # fmt: skip
from actcli.api.function import Function
from actcli.api.options import BUDGET, Number, bounded, one_of, shared_options
from actcli.api.question import question
from actcli.api.request import read_request, read_sweep
from actcli.api.results import Result
from actcli.api.subjects import Subject
from actcli.api.view import optional_view
from actcli.compute.fit.approximation import Approximation, Fitter
from actcli.compute.fit.cheapest import cheapest
from actcli.compute.fit.code import as_it_runs, code_of, formula_text, library_calls
from actcli.compute.fit.figure import fit_figure
from actcli.compute.fit.forms import operations
from actcli.compute.fit.target import Target
from actcli.errors import Error
from actcli.formula.floats.formats import Format
from actcli.formula.tree import Node
from actcli.frontends import functions
from actcli.render.fits import fit_report, fit_summary
from actcli.render.kernels import source_file
from actcli.results.checks import Basis, Verdict
from actcli.results.fits import Source
from actcli.results.tables import Brief
from actcli.wording import Text, option

_RETRY = f"Try another degree, form or range, or a guess with {option('start')}."


@dataclass(frozen=True, kw_only=True)
class Fit(Result):
    """An approximation, with its errors. `save` also writes it as a .c, .h or .py file.

    Attributes:
        function: the label of what was approximated.
        formula: the approximation, as text that actcli reads, with every digit of its constants.
        parameters: the fitted constants, by name.
        max_abs_error, at: the formula's largest absolute error in exact arithmetic, and where it is.
        max_rel_error, rel_at: the same for the relative error.
        unproved: those of the two maxima that may be larger than shown.
        verdict: whether the formula is monotonic, as `check_monotonic` says it.
        operations: how many the longest path through the formula takes.
        rounded_abs_error, max_ulp: with a dtype, the largest errors when each step is rounded to it.
        basis: what those two cover: "exhaustive", "samples", or "model" if a library's function is called.
        converged: False if the search for the constants stopped early, so that better ones may exist.

    >>> import actcli
    >>> found = actcli.fit("tanh", degree=5, range=(-2, 2))
    >>> round(found.max_abs_error, 6), found.verdict, found.operations
    (0.010704, 'increasing', 6)
    """

    function: str
    formula: str
    parameters: dict[str, float]
    max_abs_error: float
    at: float
    max_rel_error: float
    rel_at: float
    unproved: tuple[str, ...]
    verdict: Verdict
    operations: int
    rounded_abs_error: float | None = None
    max_ulp: float | None = None
    basis: Basis | None = None
    converged: bool
    _shape: str = field(repr=False)
    _shortfalls: tuple[Shortfall, ...] = field(default=(), repr=False)
    _source: Source | None = field(default=None, repr=False)

    code_extensions = (".c", ".h", ".py")
    piped_as_rows = True

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if value is not None}

    def for_paper(self) -> dict[str, Any]:
        from actcli.render.tex import UNPROVED, Rounded, number

        cells = {"function": self.function, "fit": self._shape, "operations": self.operations}
        for name in ("max_abs_error", "max_rel_error", "max_ulp"):
            if (value := getattr(self, name)) is not None:
                is_doubtful = name in self.unproved or (name == "max_ulp" and self.basis == "model")
                cells[name.replace("_", " ")] = Rounded(number(value, 4) + UNPROVED) if is_doubtful else value
        return cells

    def as_brief(self) -> Brief:
        return Brief(digits=4)

    def code(self, path: str) -> str:
        """The text that `save` would write to a .c, .h or .py file of this name."""
        assert self._source
        return source_file(self._source, path)

    def shortfalls(self) -> tuple[Shortfall, ...]:
        """Empty if the errors are proved, and within the tolerance if one was given."""
        return self._shortfalls

    def require(self) -> Self:
        """For a test: raises AssertionError where the command's status would be 1 or 3."""
        __tracebackhide__ = True
        if self._shortfalls:
            raise AssertionError("\n".join([*(found.message for found in self._shortfalls), str(self)]))
        return self


@question
def fit(
    *subjects: Subject,
    form: Subject = None,
    degree: int | str | tuple[int, int] | None = None,
    segments: int | None = None,
    tolerance: float | None = None,
    error: Literal["abs", "rel"] = "abs",
    dtype: str | None = None,
    range: Sequence[Number] | None = None,
    set: Mapping[str, Number] | None = None,
    start: Mapping[str, Number] | None = None,
    budget: float = BUDGET,
    figure: bool = False,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    size: tuple[float, float] | None = None,
    dpi: int | None = None,
    ylim: tuple[float, float] | None = None,
    logx: bool = False,
    logy: bool = False,
) -> Fit:
    """The approximation whose largest error is least, with that error proved.

    Args:
        subjects: the function to approximate, or a file that names one.
        form: a function whose parameters are the constants to fit.
        degree: that of a polynomial, or "P/Q" for a ratio. With `segments`, that of each piece.
        segments: the number of polynomial pieces, which are lines unless `degree` is given.
        tolerance: the error to meet. Alone, it picks the polynomial or ratio with the fewest operations.
        error: "abs" or "rel": which error to make least.
        dtype: the format of the constants. The errors of a kernel that runs in it are measured too.
        range: the ends of the inputs. By default the whole line, with the asymptotes beyond a clamp.
        set: values for parameters of the function, and for those of `form` that are not to be fitted.
        start: first guesses for the constants of `form`.
        budget: the work allowed for each proof, in units of about a second.
        figure: whether to draw the error. `title` and the keywords after it are as for `plot`.

    >>> import actcli
    >>> found = actcli.fit("gelu", form="x*sigmoid(a*x)")
    >>> round(found.parameters["a"], 3), round(found.max_abs_error, 4)
    (1.773, 0.0139)
    >>> actcli.fit("tanh", degree="5/4", dtype="float16").save("my_tanh.c")
    """
    arguments = dict(locals())
    is_relative = one_of("error", error, ("abs", "rel")) == "rel"
    budget = bounded("budget", budget, 0)
    check_choice(form, degree, segments, tolerance, start)
    given = shared_options(arguments)
    request = read_request(subjects, given | {"set": own_settings(given, subjects, form)})
    view = optional_view(figure, given, request.document, request.notes)
    function, ends = one_function(request, budget)
    span, sources = (float(ends[0]), float(ends[1])), list(request.document.paths)
    target = Target(function.label, function.exact_tree(), is_relative, request.precision.dtype)

    with np.errstate(all="ignore"):
        fitter = Fitter(target, span)
        if form is not None:
            free, written = read_form(form, read_sweep(given), start or {})
            request.notes.extend(written.notes)
            sources += written.sources
            found = fitter.by_form(free)
        elif segments is not None:
            found = fitter.by_segments(*read_segments(segments, degree))
        elif degree is not None:
            found = fitter.by_degree(read_degree(degree))
        else:
            found = cheapest(fitter, tolerance or 0)

    was_searched = form is None and degree is None and segments is None
    record = _Judge(function, target, ends, budget).record(
        found, command_words(arguments), tolerance, was_searched
    )
    return record.told(request.notes, sources, view and fit_figure(found, target, span, view))


@dataclass
class _Judge:
    """Measures a fit by `compare` and `check_monotonic`, from the same text that the user is given."""

    function: functions.Function
    target: Target
    ends: tuple[str, str]
    budget: float

    def record(
        self, found: Approximation, command: list[str], tolerance: float | None, was_searched: bool
    ) -> Fit:
        dtype, span = self.target.dtype, (float(self.ends[0]), float(self.ends[1]))
        formula, fitted = _read_back(found.tree)
        exact = self._compared(fitted, None)
        for_its_length = 1 + len(formula) / 2000  # each of many segments takes its share
        check = check_monotonic(fitted, range=self.ends, budget=self.budget * for_its_length)
        self._refuse_unbounded(exact, check.verdict)
        kernel = as_it_runs(found.guarded, dtype)
        code = code_of(kernel, dtype)
        record = Fit(
            function=self.function.label,
            formula=formula,
            parameters=found.constants,
            max_abs_error=exact.max_abs_error,
            at=exact.at,
            max_rel_error=exact.max_rel_error,
            rel_at=exact.rel_at,
            unproved=exact.unproved,
            verdict=check.verdict,
            operations=operations(found.tree),
            converged=found.converged,
            _shape=found.shape,
        )
        errors = [exact.max_rel_error if self.target.is_relative else exact.max_abs_error]
        if dtype:
            rounded = self._compared(_read_back(kernel)[1], dtype)
            basis: Any = "model" if library_calls(code) else rounded.basis
            record = replace(
                record, rounded_abs_error=rounded.max_abs_error, max_ulp=rounded.max_ulp, basis=basis
            )
            errors.append(self._rounded_error(rounded, dtype))
        clamps = found.ends if found.tree is found.guarded and found.ends != span else None
        summary = fit_summary(
            record.to_dict(), found.shape, span, clamps, self.target.is_relative, dtype and dtype.name
        )
        return replace(
            record,
            notes=tuple(map(Text, _notes(record, library_calls(code)))),
            report=Text(fit_report(summary, found.constants, dtype and dtype.name)),
            _shortfalls=_shortfalls(record, errors, tolerance, was_searched),
            _source=Source(code, command, summary),
        )

    def _compared(self, fitted: Function, dtype: Format | None) -> Comparison:
        name = dtype and dtype.name
        found = compare(
            fitted, against=Function(self.function), range=self.ends, dtype=name, budget=self.budget
        )
        assert isinstance(found, Comparison)
        return found

    def _refuse_unbounded(self, exact: Comparison, verdict: Verdict) -> None:
        """A grid can miss a narrow pole or zero, which the proofs do not."""
        if verdict == "undefined" or (math.isinf(exact.max_abs_error) and math.isfinite(exact.at)):
            raise Error(f"the fit did not converge: it has a pole or no value at x = {exact.at:.6g}.", _RETRY)
        if self.target.is_relative and math.isinf(exact.max_rel_error):
            raise self.target.unshared_zero(exact.rel_at)

    def _rounded_error(self, rounded: Comparison, dtype: Format) -> float:
        if not self.target.is_relative:
            return rounded.max_abs_error
        # No relative error can be small where the result is subnormal, so there the ULPs count.
        return min(rounded.max_rel_error, (rounded.max_ulp or 0) * 2.0 ** (1 - dtype.digits))


def _read_back(tree: Node) -> tuple[str, Function]:
    text = formula_text(tree)
    if len(text) > caps.FORMULA_LENGTH:
        text = f"lambda x: {text}"  # code may be longer than a formula
    elif text.startswith("-"):
        text = f"({text})"  # a CSV would put an apostrophe before the sign
    return text, Function(functions.bind([[f"fit={text}"]], {}, {})[0][0])


def _notes(record: Fit, calls: list[str]) -> Iterator[str]:
    if not record.converged:
        yield f"The fit did not converge, so better constants may exist. {_RETRY}"
    if math.isinf(record.max_abs_error):
        yield (
            "The fit's slope far out is not exactly the function's, so the absolute error has no bound. "
            f"A finite {option('range')} gives it one."
        )
    elif record.rounded_abs_error == math.inf:
        yield f"A step of the code overflows. Narrow {option('range')}, or choose a wider {option('dtype')}."
    if record.basis == "model":
        yield (
            f"The rounding of {', '.join(calls)} is up to your library. "
            f"To measure the written code, use compare with {option('run', True)}."
        )


def _shortfalls(
    record: Fit, errors: list[float], tolerance: float | None, was_searched: bool
) -> tuple[Shortfall, ...]:
    """`errors` are the formula's and, with a format, the kernel's."""
    found = []
    if tolerance is not None and max(errors) > tolerance:
        lead = "No fit was found that meets the tolerance. The best" if was_searched else "The fit"
        cause = " once its steps are rounded" if errors[0] <= tolerance else ""
        found.append(
            Shortfall(True, f"{lead} is off by {max(errors):.5g}{cause}, which is above {tolerance:g}.")
        )
    elif tolerance is not None and record.basis not in (None, "exhaustive"):
        found.append(Shortfall(False, f"The kernel's rounding is not proved to be within {tolerance:g}."))
    if record.unproved:
        names = " and ".join(record.unproved)
        found.append(
            Shortfall(False, Text(f"{names} may be larger than shown. Try a higher {option('budget')}."))
        )
    return tuple(found)
