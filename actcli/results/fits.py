"""What a fit hands to the report and to the files of code."""

from typing import NamedTuple


class Code(NamedTuple):
    """The body of a function of x. In a format narrower than float32, it calls `narrow` on each step."""

    dtype: str | None
    c: list[str]
    python: list[str]
    calls: list[str]  # the mathematical functions that it uses
    keeps_nan: bool  # whether NaN comes out where NaN goes in, with no test for it


class Source(NamedTuple):
    """All that goes into a file of code."""

    code: Code
    command: list[str]  # the words that make it again, without -o
    summary: list[str]  # lines about what it is, and its errors
