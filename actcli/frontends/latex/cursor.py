"""A place in a formula's symbols, and what the names there stand for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.formula.tree import Node
from actcli.frontends.latex.tokens import PAIRS, partner, split

LONGEST = 20_000  # characters of a formula, and symbols once its definitions are written out
BRACKETS = ("(", "[", r"\{", "{")
_CONSTRUCTS = {
    r"\prod": "a product", r"\int": "an integral", r"\lim": "a limit", "'": "a derivative",
    r"\partial": "a derivative", r"\pm": "a choice of sign", "!": "a factorial", r"\|": "a norm",
    r"\if": "a condition outside cases",
}  # fmt: skip


@dataclass
class Scope:
    """What the names of a formula stand for."""

    variable: str
    declared: set[str]  # as parameters, so that they are nothing else
    definitions: dict[str, tuple[list[str], list[str]]] = field(default_factory=dict)  # arguments and body
    bound: dict[str, Node] = field(default_factory=dict)  # the arguments of the definition being read
    parameters: dict[str, None] = field(default_factory=dict)
    called: set[str] = field(default_factory=set)
    depth: int = 0
    written_out: int = 0  # symbols of definitions

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth >= caps.NESTING:
            raise Error(f"it is nested more than {caps.NESTING} deep, or defined by itself.", "Flatten it.")
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1


def is_name(token: str) -> bool:
    return token[:1].isalpha()


def is_number(token: str) -> bool:
    return bool(re.fullmatch(r"[0-9]*\.?[0-9]+", token))


def shown(tokens: list[str]) -> str:
    """For a message."""
    spaced = (f"{token} " if re.fullmatch(r"\\?\w\w+", token) else token for token in tokens)
    return excerpt("".join(spaced).strip(), 40)


class Cursor:
    def __init__(self, tokens: list[str], scope: Scope) -> None:
        self.tokens, self.scope, self.at = list(chain(*split(tokens, r"\quad")[0])), scope, 0
        self.bars = 0  # how many | are open

    def peek(self, offset: int = 0) -> str:
        return self.tokens[self.at + offset] if 0 <= self.at + offset < len(self.tokens) else ""

    def ahead(self) -> str:
        """The next few symbols with spaces between, for a pattern to match."""
        return " ".join(self.tokens[self.at : self.at + 7])

    def take(self, *wanted: str) -> str:
        """The next symbol. If some are `wanted` and it is none of them, it stays, and this is empty."""
        token = self.peek() if not wanted or self.peek() in wanted else ""
        self.at += bool(token)
        return token

    def ambiguous(self, start: int, mend: str) -> Error:
        return Error(f"{shown(self.tokens[start : self.at + 1])} can be read in two ways.", mend)

    def unexpected(self) -> Error:
        token, rest = self.peek(), shown(self.tokens[self.at :])
        if not token:
            return Error(f"something is missing at the end of {shown(self.tokens)}.", "Complete it.")
        construct = _CONSTRUCTS.get(token) or (
            f"the command {token[:30]}" if token[1:].isalpha() else token[:30]
        )
        return Error(f"{construct} cannot be read at {rest}.", "Use arithmetic, known functions and cases.")

    def factor_follows(self) -> bool:
        token = self.peek()
        starts = (*PAIRS, r"\frac", r"\sqrt", r"\sum", r"\indicator")
        return is_name(token) or is_number(token) or token in starts or (token == "|" and not self.bars)

    def bracketed(self) -> list[str]:
        start, end = self.at, partner(self.tokens, self.at)
        if self.tokens[end] != PAIRS[self.peek()]:
            raise Error(
                f"the brackets of {shown(self.tokens[start : end + 1])} do not match.", "Correct them."
            )
        self.at = end + 1
        return self.tokens[start + 1 : end]

    def argument(self) -> list[str]:
        """Of a command or of ^: a group, or else one character."""
        token, start = self.peek(), self.at
        if token in ("{", "("):
            return self.bracketed()
        if token in (r"\frac", r"\sqrt"):
            self.at += 1
            for _ in range(1 + (token == r"\frac")):
                if self.peek() != "{":
                    raise self.unexpected()
                self.bracketed()
            return self.tokens[start : self.at]
        if token == "-":
            raise self.ambiguous(max(start - 2, 0), "Put braces around the exponent.")
        if is_number(token) and token[1:]:
            self.tokens[start : start + 1] = [token[0], token[1:]]
        return [self.take()] if token else []
