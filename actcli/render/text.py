"""Users' text and numbers, made safe for where they are going."""

import json
import math
import re
from decimal import Decimal
from typing import Any

from actcli.spreadsheets import CONTROL

WIDTH = 100  # the columns of a terminal that an answer may use


def printable(text: str) -> str:
    """With control characters written out, so that they cannot act on a terminal."""
    if text.isprintable():  # only for speed
        return text
    return re.sub(f"[\n{CONTROL}]", lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def fitted(text: str) -> str:
    """With each line that is too long for a terminal continued on indented lines."""
    return "\n".join(map(_fitted_line, text.split("\n")))


def _fitted_line(line: str) -> str:
    if len(line) <= WIDTH:
        return line
    import textwrap

    is_row = re.match(r" +\S.{0,20}?  +", line)  # a name and then its value, under which it goes on
    indent = is_row.end() if is_row else len(line) - len(line.lstrip(" ")) + 2
    return textwrap.fill(line, WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)


def encodable(text: str) -> str:
    """With each lone surrogate written out, since UTF-8 has none."""
    return text.encode(errors="backslashreplace").decode()


def short(value: float | Decimal, digits: int = 12) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    mantissa, mark, exponent = f"{value:.{digits}g}".partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + mark + exponent


def domain(lo: float, hi: float, *, digits: int = 12) -> str:
    """The inputs that a result covers, to follow the word "on"."""
    return "the whole real line" if -lo == hi == math.inf else f"[{short(lo, digits)}, {short(hi, digits)}]"


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def to_json(value: Any) -> str:
    """Strict JSON: non-finite numbers become text, and decimals keep all their digits."""
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f'"{value}"'
    if isinstance(value, Decimal):
        return str(value) if re.search("[.E]", str(value)) else f"{value}.0"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {to_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_json, value)) + "]"
    return json.dumps(value)
