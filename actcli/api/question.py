"""What every public question does to its answer."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any, TypeVar, cast

from actcli.api.function import Function
from actcli.api.results import Answer, Result, Results
from actcli.errors import Error, excerpt, suggestion
from actcli.frontends.written import labelled
from actcli.wording import option

Question = TypeVar("Question", bound=Callable[..., Any])


def with_known_keywords(function: Question) -> Question:
    """Decorates a public function, so that an unknown keyword gets an Error with a suggestion."""
    known = inspect.signature(function).parameters.keys() - {"subjects"}

    @wraps(function)
    def call(*subjects: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        for name in options:
            if name not in known:
                raise Error(
                    f"there is no option {excerpt(name)} here.",
                    suggestion(name, known) or f"If it is a parameter, write {option('set', name, 1)}.",
                )
        return function(*subjects, **options)

    return cast(Question, call)


def question(answering: Question) -> Question:
    """Decorates a public function that takes subjects and returns an `Answer`.

    - An unknown keyword gets an Error with a suggestion.
    - Functions in a list or a mapping give `Results`, even if there is only one.
    - The report of a layer with several channels sums them up.
    - The answer knows which labels the caller typed, since only those may hold math.
    - If the function takes `figure`, `save` can draw a figure that was not asked for.
    """
    can_draw = "figure" in inspect.signature(answering).parameters

    @with_known_keywords
    @wraps(answering)
    def ask(*subjects: Any, **options: Any) -> Answer:
        __tracebackhide__ = True
        answer = answering(*subjects, **options)
        if isinstance(answer, Results):
            from actcli.api.channels import summed_up

            answer = summed_up(answer)
        if isinstance(answer, Result) and any(map(_functions_in, subjects)):
            answer = answer.as_results()
        with_figure = partial(ask, *subjects, **options | {"figure": True}) if can_draw else None
        return answer.asked(math_labels([*subjects, options.get("against")]), with_figure)

    return cast(Question, ask)


def math_labels(subjects: Iterable[Any]) -> tuple[str, ...]:
    """The labels that the caller typed, and that may hold math."""
    return tuple(label for subject in subjects for label in _labels(subject) if "$" in label)


def _functions_in(subject: Any) -> list[Any]:
    """Those in a list or a mapping. A list of anything else is data, and may be long."""
    items = subject.values() if isinstance(subject, Mapping) else subject
    if isinstance(subject, Mapping | list | tuple) and _is_function(next(iter(items), None)):
        return list(items)
    return []


def _is_function(subject: Any) -> bool:
    return isinstance(subject, str | os.PathLike) or callable(subject)


def _labels(subject: Any) -> list[str]:
    """Those that were typed as LABEL=FUNCTION, or as the keys of a mapping to functions."""
    if isinstance(subject, Function):
        return [subject.definition.label]
    if isinstance(subject, str):
        return [labelled(subject).label or ""] if "$" in subject else []
    functions = _functions_in(subject)
    if functions and isinstance(subject, Mapping):
        return list(map(str, subject))
    return [label for function in functions for label in _labels(function)]
