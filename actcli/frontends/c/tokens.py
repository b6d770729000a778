"""The tokens of C, and errors that name a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from actcli.errors import Error

_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|//[^\n]*|/\*.*?\*/)
      | R"\(.*?(?:\)"|\Z) | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?
      | \.?\d(?:[eEpP][-+]|'\w|[\w.])* | \w+ | /\*.*
      | <<= | >>= | \.\.\. | :: | -> | \+\+ | -- | << | >> | && | \|\| | \#\# | [-+*/%^&|<>=!]= | .""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    text: str
    line: int
    spaced: bool = True  # from the token before it
    within: frozenset[str] = frozenset()  # the macros that it came from, which it cannot call again


class PlacedError(Error):
    """One that names its line."""


def at_line(line: int, cause: str, mend: str) -> Error:
    return PlacedError(f"line {line}: {cause}", mend)


def made_up(words: str, line: int) -> list[Token]:
    """Tokens for words that have spaces between them."""
    return [Token(word, line) for word in words.split()]


def spaced_text(tokens: list[Token]) -> str:
    return " ".join(token.text for token in tokens)


def lines(text: str) -> Iterator[list[Token]]:
    """The tokens of each line that has any, once a backslash at its end has joined it to the next."""
    joined = re.sub(r"(?m)^(?:.*\\\n)+.*", _spliced, re.sub(r"\r\n?", "\n", text))
    tokens: list[Token] = []
    line, spaced = 1, True
    for match in _TOKEN.finditer(joined + "\n"):
        if match[0] == "\n" and tokens:
            yield tokens
            tokens = []
        elif match[0] != "\n" and not match["blank"]:
            tokens.append(Token(match[0], line, spaced))
        line, spaced = line + match[0].count("\n"), bool(match["blank"])
    if tokens:
        yield tokens


def _spliced(continued: re.Match[str]) -> str:
    return continued[0].replace("\\\n", "") + "\n" * continued[0].count("\n")
