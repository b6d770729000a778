"""The keywords that questions share. They are the command line's options, by the same names."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, TypedDict, TypeVar

from actcli.errors import Error, excerpt
from actcli.wording import option

BUDGET, SATURATION, NEAR_ZERO, DEPTH = 5.0, 0.001, 0.05, 20  # the defaults of those options

T = TypeVar("T")
Expectation = Literal["increasing", "non-decreasing", "decreasing", "non-increasing"]
Number = float | str  # text keeps a decimal exact, and a parameter's may be a formula such as 1/3


class Settings(TypedDict, total=False):
    set: Mapping[str, Number | Sequence[Number]] | None


class RangeOptions(Settings, total=False):
    range: Sequence[Number] | None


class FileOptions(Settings, total=False):
    trace: str | Sequence[str]
    x_column: str | int | None
    header: bool | None
    bits: str | None


class InputOptions(RangeOptions, FileOptions, total=False):
    x: Any  # anything that numpy takes for an array
    dtype: str | None
    inner_dtype: str | None
    exact: bool


class GridOptions(InputOptions, total=False):
    points: int | None
    derivative: int


class ViewOptions(TypedDict, total=False):
    title: str | None
    xlabel: str | None
    ylabel: str | None
    size: tuple[float, float] | None
    dpi: int | None
    ylim: tuple[float, float] | None
    logx: bool
    logy: bool


class FileAndViewOptions(FileOptions, ViewOptions, total=False):
    pass


class InputAndViewOptions(InputOptions, ViewOptions, total=False):
    pass


class AnyOptions(GridOptions, ViewOptions, total=False):
    pass


def shared_options(arguments: Mapping[str, Any]) -> AnyOptions:
    """The keywords that questions share, out of all the arguments of one."""
    options: Any = {name: value for name, value in arguments.items() if name in AnyOptions.__annotations__}
    return options


def with_factors(options: AnyOptions, times: str | None) -> AnyOptions:
    """The options to read files with: `gating.gated` picks the traces, once it has found their factors."""
    return options if times is None else {**options, "trace": ()}


def is_given(value: object) -> bool:
    return not (value is None or value is False or (isinstance(value, tuple | dict) and not value))


def ignored(options: Mapping[str, Any], keywords: Iterable[str], why: str) -> list[str]:
    """A note for each of these keywords that was given, saying `why` it has no effect."""
    return [f"{option(name)} has no effect: {why}." for name in keywords if is_given(options.get(name))]


def only_for(keyword: str, given: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    """The `given` options that are `allowed` beside `keyword`, such as y or solve. Others are refused."""
    for name, value in given.items():
        if (
            name not in allowed.__annotations__
            and is_given(value)
            and not (type(value) in (int, float) and not value)
        ):
            raise Error(f"{option(name)} does not go with {option(keyword)}.", "Remove one of them.")
    return {name: value for name, value in given.items() if name in allowed.__annotations__}


def as_text(number: Any) -> str:
    """A tensor or an array of one value counts as that value."""
    is_single = hasattr(number, "item") and math.prod(number.shape) == 1
    return str(number.item() if is_single else number)


def bounded(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """The value of the option `name`, if it is a finite number within these limits."""
    if isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most:
        return float(value)
    if least > -math.inf:
        wanted = f" from {least:,} to {most:,}" if most < math.inf else f" from {least:,} up"
    else:
        wanted = f" up to {most:,}" if most < math.inf else ""
    raise Error(f"{option(name)} cannot be {excerpt(value)}.", f"Give a finite number{wanted}.")


def whole(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, Integral) and least <= int(value) <= most:
        return int(value)
    raise Error(
        f"{option(name)} cannot be {excerpt(value)}.", f"Give a whole number from {least:,} to {most:,}."
    )


def pair(name: str, value: Any) -> tuple[Any, Any]:
    if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != 2:
        raise Error(f"{option(name)} cannot be {excerpt(value)}.", "Give two numbers.")
    return value[0], value[1]


def one_of(name: str, value: T, choices: Sequence[T]) -> T:
    if value not in choices:
        listed = ", ".join(str(choice) for choice in choices if choice is not None)
        raise Error(f"{option(name)} cannot be {excerpt(value)}.", f"Choose from {listed}.")
    return value
