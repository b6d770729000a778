"""Numbers as people and programs write them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from actcli.data import End, Span
from actcli.errors import Error, excerpt
from actcli.frontends.formula.syntax import decimal

_YAML_SPECIAL = r"^([-+]?)\.(inf|nan)$"
_FORTRAN_EXPONENT = r"(?<=[\d.])d(?=[-+]\d+$)"
_STRAY_UNDERSCORE = r"_(?!\d{3}(?!\d))"  # Python would read the name 1_2 as 12


def number(text: str) -> float | None:
    """A typed number, or None if it is none. Raises Error if float64 cannot hold it.

    >>> number("-1.5D+03"), number(".inf"), number("cat")
    (-1500.0, inf, None)
    """
    value = nearest_float(text)
    if value is not None and overflows(text, value):
        raise too_large(text)
    return value


def overflows(text: str, value: float) -> bool:
    return math.isinf(value) and "inf" not in text.lower()


def too_large(text: str) -> Error:
    return Error(
        f"{excerpt(text.strip(), 30)} is too large for float64, which ends at 1.8e308.",
        "Use a smaller number, or write inf.",
    )


def nearest_float(text: str) -> float | None:
    """None for a word or a gap. A number that is too large becomes infinite."""
    with suppress(ValueError):
        if "_" not in text:
            return float(text)
    text = re.sub(_YAML_SPECIAL, r"\1\2", text.strip().lower().replace("−", "-"))
    try:
        if "0x" in text and "p" in text:
            return float.fromhex(text)
        return None if re.search(_STRAY_UNDERSCORE, text) else float(re.sub(_FORTRAN_EXPONENT, "e", text))
    except OverflowError:
        return math.inf
    except ValueError:
        return None


def read_span(ends: Sequence[str], place: str) -> Span:
    """The exact ends of a range, from their two texts."""

    def end(text: str) -> End:
        try:
            value = nearest_float(text)
            return value if value is not None and "inf" in text.lower() else decimal(text)
        except ValueError:
            raise Error(f"{place}: {excerpt(text)} is not a number.", "Give two, such as -5 and 5.") from None

    lo, hi = map(end, ends)
    if not lo < hi:
        raise Error(f"{place}: {ends[0][:30]} is not below {ends[1][:30]}.", "Give the lower end first.")
    if any(1.7976931348623157e308 < max(value, -value) < math.inf for value in (lo, hi)):
        raise Error(f"{place}: an end is beyond 1.8e308.", "Use a smaller one, or inf.")
    return lo, hi
