"""What every public question does to its answer."""

from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, TypeVar, cast

from actcli.api.function import Function
from actcli.api.results import Answer
from actcli.frontends.written import labelled

Question = TypeVar("Question", bound=Callable[..., Any])


def question(answering: Question) -> Question:
    """Decorates a function that takes subjects and returns an `Answer`.

    The answer then knows which labels the caller typed, since only those may hold math. If the function
    takes `figure`, `save` can also draw a figure that was not asked for.
    """
    can_draw = "figure" in (answering.__kwdefaults__ or {})

    @wraps(answering)
    def ask(*subjects: Any, **options: Any) -> Answer:
        __tracebackhide__ = True
        answer = answering(*subjects, **options)
        typed = tuple(_math_labels([*subjects, options.get("against"), options.get("gradient")]))
        with_figure = partial(answering, *subjects, **options | {"figure": True}) if can_draw else None
        return answer.asked(typed, with_figure)

    return cast(Question, ask)


def _math_labels(subjects: list[Any]) -> Iterator[str]:
    return (label for subject in subjects for label in _labels(subject) if "$" in label)


def _labels(subject: Any) -> list[str]:
    """Those that were typed as LABEL=FUNCTION, or as the keys of a mapping to functions."""
    if isinstance(subject, str):
        return [labelled(subject).label or ""] if "$" in subject else []
    if isinstance(subject, dict):
        return [str(key) for key, value in subject.items() if _is_function(value)]
    if isinstance(subject, list | tuple) and any(map(_is_function, subject[:1])):
        return [label for item in subject for label in _labels(item)]
    return [subject.definition.label] if isinstance(subject, Function) else []


def _is_function(subject: Any) -> bool:
    return isinstance(subject, str) or callable(subject)
