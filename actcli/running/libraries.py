"""How an argument names a function of a shared library."""

import re
from typing import NamedTuple


class Library(NamedTuple):
    path: str
    name: str | None


def library(text: str) -> Library | None:
    """The parts of FILE.so:NAME, which may also end in a version or in .dylib."""
    if ".so" not in text and ".dylib" not in text:
        return None
    found = re.fullmatch(r"([^\n=]*\.(?:so(?:\.\d+)*|dylib))(?::([A-Za-z_]\w*))?", text, re.ASCII)
    return Library(found[1], found[2]) if found else None
