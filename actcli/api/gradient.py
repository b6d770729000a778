"""Is the gradient that I wrote the slope of my function?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from actcli.api.gradient_sources import Asked, of_code, of_formula, runs_autograd
from actcli.api.options import BUDGET, Number, bounded, shared_options
from actcli.api.precision import read_format
from actcli.api.question import question
from actcli.api.request import read_request, read_span_option, read_sweep
from actcli.api.results import Result, Results, gathered
from actcli.api.running import is_code, labelled_apart, loaded, unlabelled
from actcli.api.subjects import Subject, sort_subjects
from actcli.api.view import optional_view
from actcli.api.written_gradients import read_roles
from actcli.data import Document
from actcli.errors import Error, excerpt
from actcli.frontends.functions import parameters_of
from actcli.render.gradients import gradient_report
from actcli.results.checks import Basis
from actcli.results.gradients import Finding, Verdict
from actcli.wording import Text, option

_TRIED_VALUES = ["0.5", "1.5"]  # of a parameter that has none. 1 would hide a missing factor.


@dataclass(frozen=True, kw_only=True)
class GradientCheck(Result):
    """The verdict of `check_gradient` on one function.

    >>> import actcli
    >>> found = actcli.check_gradient("x**2", gradient="x", range=(0, 3))
    >>> found.verdict, found.at, found.given, found.true
    ('wrong', 3.0, 3.0, 6.0)

    Attributes:
        verdict: "correct", "wrong" or "unknown".
        basis: "proof", or "samples" if the gradient was computed at many inputs.
        max_abs_error: the largest error; if it is wrong, the largest of those above the tolerance.
        at: the input with that error, where the gradient is `given` and the slope is `true`.
        nonfinite: how many inputs were found where there is a slope, but the gradient is NaN or infinite.
        reason: why it is unknown, or what qualifies the verdict.
    """

    function: str
    verdict: Verdict
    basis: Basis
    max_abs_error: float
    at: float
    given: float
    true: float
    nonfinite: float
    reason: str | None

    def for_paper(self) -> dict[str, Any]:
        names = ("function", "verdict", "basis", "max_abs_error", "at")
        return {name.replace("_", " "): getattr(self, name) for name in names}

    def require(self) -> Self:
        """For a test: raises AssertionError unless the verdict is correct."""
        __tracebackhide__ = True
        if self.verdict != "correct":
            raise AssertionError(f"expected a correct gradient, but found\n{self}")
        return self


@question
def check_gradient(
    *subjects: Subject,
    gradient: Subject = None,
    argument: str | Sequence[str] | None = None,
    wrt: str = "x",
    tolerance: float | None = None,
    range: Sequence[Number] | None = None,
    set: Mapping[str, Number | Sequence[Number]] | None = None,
    run: bool = False,
    dtype: str | None = None,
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
) -> GradientCheck | Results[GradientCheck]:
    """Prove that a gradient is the slope of its function, or find the input where it is most wrong.

    >>> import actcli
    >>> actcli.check_gradient("sigmoid", gradient="y*(1-y)").verdict
    'correct'

    Args:
        subjects: the functions.
        gradient: the slope as someone wrote it, in x, in the output y, or in both. Without it, the gradient
            is autograd's: a live PyTorch callable is run, and pasted code is followed as it is read.
        argument: what an argument of the gradient is, if its name does not say: "a=output", "d=upstream".
        wrt: a parameter, to check the gradient by that and not by x.
        tolerance: the largest absolute error that is correct. By default a millionth of the slope's size.
        range: the interval of x. By default the whole line for a proof, and else up to 10,000 either side.
        set: the values of parameters, for the functions and the gradient alike.
        run: compile or import the code that is named, and call it.
        dtype: the format that code is run in. By default float32.
        budget: the work allowed for each proof, in units of about a second.
        figure: draw the two slopes. `title` and the keywords after it shape the figure, as in `plot`.
    """
    options = shared_options(locals())
    if callable(gradient) and dtype is not None:
        run = True
    if argument and gradient is None:
        raise Error(f"{option('argument')} describes a written gradient.", f"Add {option('gradient')}.")
    asked = Asked(
        gradient=gradient,
        roles=read_roles(argument),
        wrt=str(wrt),
        tolerance=None if tolerance is None else bounded("tolerance", tolerance, 0),
        span=read_span_option(options),
        sweep=read_sweep(options),
        run=run,
        dtype=read_format("dtype", dtype),
        budget=bounded("budget", budget, 0),
        notes=[],
        sources=[],
        used=[],
    )
    view = optional_view(figure, options, Document(), asked.notes)
    findings = list(_findings(subjects, asked))
    for name in asked.sweep:
        if name not in asked.used:
            raise Error(f"no function uses the parameter {excerpt(name)}.", "Remove it.")
    if all(found.basis == "proof" for _, found in findings):
        asked.notes.extend(_idle_options(asked))
    drawing = None
    if view:
        from actcli.compute.gradients.figure import gradient_figure

        drawing = gradient_figure(findings, asked.span or (-math.inf, math.inf), asked.wrt, view)
    records = [_public(label, found, asked.wrt) for label, found in findings]
    return gathered(records).told(asked.notes, asked.sources, drawing)


def _findings(subjects: Sequence[Subject], asked: Asked) -> Iterator[tuple[str, Finding]]:
    """Code that is to be run, and then the functions that are read."""
    given = sort_subjects(subjects)
    unrun = []
    for subject in labelled_apart(given.functions):
        if runs_autograd(unlabelled(subject), asked) or (asked.run and is_code(subject)):
            yield from _of_channels(subject, asked)
        else:
            unrun.append(subject)
    if given.functions and not (unrun or given.paths or given.data):
        return
    sweep = _with_tried_values(unrun, asked)
    request = read_request([*unrun, *given.paths, *given.data], {"set": sweep}, shared=sweep)
    asked.notes.extend(request.notes)
    asked.sources.extend(request.document.paths)
    for function in request.curves():
        yield from of_formula(function, asked._replace(span=asked.span or request.document.span))


def _of_channels(subject: Subject, asked: Asked) -> Iterator[tuple[str, Finding]]:
    """Each piece of code that a subject loads. Equal channels are one object, which is checked once."""
    checked: dict[int, list[tuple[str, Finding]]] = {}
    for code in loaded(subject, None, asked.sweep):
        if id(code.code) not in checked:
            source = code.code if "[channel=" in code.label else unlabelled(subject)
            found = of_code(code, source, asked)
            checked[id(code.code)] = [(label.removeprefix(code.label), finding) for label, finding in found]
        yield from ((code.label + suffix, finding) for suffix, finding in checked[id(code.code)])


def _with_tried_values(functions: Sequence[Subject], asked: Asked) -> Mapping[str, Sequence[str]]:
    """The settings, with values for the parameter of `wrt` if nothing gives it one."""
    if asked.wrt == "x" or asked.wrt in asked.sweep:
        return asked.sweep
    texts = [unlabelled(function) for function in functions if isinstance(unlabelled(function), str)]
    if all(parameters_of(text).get(asked.wrt) != "" for text in texts):
        return asked.sweep
    asked.notes.append(f"{asked.wrt} has no value, so {' and '.join(_TRIED_VALUES)} were tried.")
    return {**asked.sweep, asked.wrt: _TRIED_VALUES}


def _idle_options(asked: Asked) -> Iterator[str]:
    if asked.dtype:
        yield f"{option('dtype')} has no effect: a proof is about real numbers."
    if asked.run:
        yield f"{option('run', True)} ran nothing: a formula is not code."


def _public(label: str, found: Finding, wrt: str) -> GradientCheck:
    return GradientCheck(
        function=label,
        verdict=found.verdict,
        basis=found.basis,
        max_abs_error=found.max_abs_error,
        at=found.at,
        given=found.given,
        true=found.true,
        nonfinite=found.nonfinite,
        reason=Text(found.explanation) if found.explanation else None,
        report=Text(gradient_report(label, found, wrt)),
    )
