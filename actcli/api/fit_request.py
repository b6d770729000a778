"""What `fit` was asked: its keywords, checked and read."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from actcli.api.check import check_monotonic
from actcli.api.function import Function
from actcli.api.options import AnyOptions, Number, as_text, bounded, one_of, whole
from actcli.api.request import Request, read_sweep
from actcli.api.subjects import Subject, as_function, sort_subjects
from actcli.compute.fit.approximation import Degree
from actcli.compute.fit.code import formula_text
from actcli.compute.fit.forms import Form
from actcli.errors import Error, excerpt
from actcli.formula.tree import const, parameter
from actcli.frontends import functions
from actcli.inputs.numbers import number
from actcli.wording import option

_MOST_DEGREE, _MOST_SEGMENTS, _MOST_CONSTANTS = 40, 256, 50
Settings = dict[str, list[str]]


def check_choice(form: Subject, degree: object, segments: object, tolerance: object, start: object) -> None:
    if tolerance is not None and not bounded("tolerance", tolerance, 0):
        raise Error(f"{option('tolerance')} cannot be 0.", "Give a positive number, such as 1e-4.")
    if form is None and start:
        raise Error(f"{option('start')} is a guess for the constants of a form.", f"Give {option('form')}.")
    if form is not None and (degree, segments) != (None, None):
        other = "degree" if segments is None else "segments"
        raise Error(f"{option('form')} does not go with {option(other)}.", "Remove one of them.")
    if form is None and (degree, segments, tolerance) == (None, None, None):
        raise Error(
            "there is no shape to fit.",
            f"Give {option('degree', 5)}, {option('form')}, {option('segments')} or {option('tolerance')}.",
        )


def read_degree(degree: object) -> Degree:
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:/\s*([0-9]{1,9})\s*)?", _word(degree))
    if not found or max(int(found[1]), int(found[2] or 0)) > _MOST_DEGREE:
        raise Error(
            f"{option('degree')} cannot be {excerpt(degree)}.",
            f"Give a whole number up to {_MOST_DEGREE}, or two for a ratio, as in 13/6.",
        )
    return int(found[1]), int(found[2] or 0)


def read_segments(segments: object, degree: object) -> tuple[int, int]:
    """How many pieces, and their degree."""
    numerator, denominator = read_degree(1 if degree is None else degree)
    if denominator:
        raise Error("segments are polynomials.", f"Give one number, as in {option('degree', 2)}.")
    return whole("segments", segments, 1, _MOST_SEGMENTS), numerator


def own_settings(options: AnyOptions, subjects: Sequence[Subject], form: Subject) -> Settings:
    """The settings but those that are for the form alone."""
    settings = read_sweep(options)
    if form is None or not settings:
        return settings
    shared = {name for subject in sort_subjects(subjects).functions for name in _parameters(subject)}
    for_the_form = _parameters(as_function(form)).keys() - shared
    return {name: values for name, values in settings.items() if name not in for_the_form}


def _parameters(subject: Any) -> dict[str, str]:
    """Each with its default. A function that was read earlier has none left to set."""
    return {} if isinstance(subject, functions.AnyFunction) else functions.parameters_of(subject)


def one_function(request: Request, budget: float) -> tuple[functions.Function, tuple[str, str]]:
    """The function to fit, and the ends of the range as exact text. It has a value throughout."""
    function, *others = request.curves()
    if others:
        raise Error("fit takes one function.", "Name one, and give each of its parameters one value.")
    if request.document.traces:
        request.notes.append("The data was left out: only a function is fitted.")
    span = request.document.span or (-math.inf, math.inf)
    lo, hi = (str(end) if isinstance(end, float) else formula_text(const(end)) for end in span)
    if not float(lo) < float(hi):
        raise Error(f"{option('range')} holds only one input.", "Give two different ends.")
    check = check_monotonic(Function(function), range=(lo, hi), budget=min(budget, 0.5))
    if check.verdict == "undefined":
        raise Error(
            f"{function.label} has a pole or a gap in the range. {check.reason}",
            f"Leave that out with {option('range')}.",
        )
    return function, (lo, hi)


def read_form(
    form: Subject, settings: Settings, start: Mapping[str, Number]
) -> tuple[Form, functions.Function]:
    """Its free constants are the parameters that are not set. Their defaults serve as first guesses."""
    written = as_function(form)
    defaults = _parameters(written)
    names = [name for name in defaults if name not in settings and defaults[name] != "inf"]
    if not names:
        raise Error("the form has no free constant.", "Write a name for each one, as in 'x*sigmoid(a*x)'.")
    if len(names) > _MOST_CONSTANTS:
        raise Error(f"the form has more than {_MOST_CONSTANTS} constants.", f"Fix some with {option('set')}.")
    fixed = {name: settings[name] for name in defaults.keys() & settings.keys()}
    ((function, *others),) = functions.bind([[written]], fixed, {}, unbound=names)
    if others or not isinstance(function, functions.Function):
        raise Error("the form must be one function of one variable.", "Give each parameter one value.")
    tree = function.with_symbols({name: parameter(name) for name in names})[0]
    return Form(tree, names, _guesses(names, defaults, start)), function


def _guesses(names: list[str], defaults: Mapping[str, str], start: Mapping[str, Number]) -> dict[str, float]:
    guesses = {
        name: value for name in names if defaults[name] and (value := number(defaults[name])) is not None
    }
    for name, given in start.items():
        value = number(as_text(given))
        guesses[one_of("start", name, names)] = bounded("start", given if value is None else value)
    return guesses


def command_words(arguments: Mapping[str, Any]) -> list[str]:
    """How the command line would ask for the same fit, from the arguments of `fit`."""
    words = list(map(_word, arguments["subjects"]))
    for name in ("form", "degree", "segments", "tolerance", "error", "dtype"):
        if arguments[name] is not None and (name, arguments[name]) != ("error", "abs"):
            words += [f"--{name}", _word(arguments[name])]
    if arguments["range"] is not None:
        words += ["--range", *map(as_text, arguments["range"])]
    for name in ("set", "start"):
        for key, value in (arguments[name] or {}).items():
            words += [f"--{name}", f"{key}={_word(value)}"]
    return words


def _word(value: Any) -> str:
    if isinstance(value, tuple | list):
        return "/".join(map(_word, value))
    if isinstance(value, Function):
        return value.definition.label
    return getattr(value, "__name__", None) or str(value)
