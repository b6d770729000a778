"""C's preprocessor. A header in quotes is read if it lies beside its file, and no other is opened.

So a name that none of those files defines is undefined.
"""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from actcli import caps
from actcli.errors import Error
from actcli.frontends.c.macros import Macros
from actcli.frontends.c.tokens import Token, at_line, lines, made_up, spaced_text
from actcli.frontends.formula.limits import source_text


class Assumption(NamedTuple):
    """Names that an #if took to be undefined, though a header or the compiler may define them."""

    names: list[str]
    lines: range


@dataclass
class _Conditional:
    """An #if that is still open."""

    line: int
    settled: bool  # a branch has been taken, or none may be
    active: bool = False
    assumed: list[str] = field(default_factory=list)


class Headers:
    """What the #include lines named, and which of those were read."""

    def __init__(self) -> None:
        self.named: set[str] = set()  # all but those that were read
        self.missing: list[str] = []  # in quotes, and not found
        self.paths: dict[str, None] = {}
        self.lines: set[int] = set()  # of the #includes that were read
        self.once: set[str] = set()  # the real paths of those with #pragma once
        self._length = 0

    def include(self, spelling: str, includer: str, line: int) -> tuple[str, Iterator[list[Token]]] | None:
        """The header's path and lines, if it is to be read. Its tokens take the number of the #include."""
        name = spelling[1:-1]
        path = os.path.join(os.path.dirname(includer), name)
        is_quoted = spelling.startswith('"')
        if not (is_quoted and includer and os.path.isfile(path)):
            self.named.add(name)
            self.missing += [name] if is_quoted else []
            return None
        if os.path.realpath(path) in self.once:
            return None
        text = source_text(path)
        self._length += len(text)
        if self._length > caps.SOURCE_LENGTH:
            cause = f"the headers are longer than {caps.SOURCE_LENGTH:,} characters."
            raise at_line(line, cause, "Copy the function out of the file.")
        self.paths[path] = None
        self.lines.add(line)
        return path, ([token._replace(line=line) for token in tokens] for tokens in lines(text))


class Preprocessor:
    """`holds` works out the condition of an #if. `predefined` are the names that math.h would define."""

    def __init__(self, holds: Callable[[list[Token]], bool], predefined: set[str]) -> None:
        self.holds, self.predefined = holds, predefined
        self.macros, self.headers = Macros(), Headers()
        self.assumptions: list[Assumption] = []
        self.defining_lines: list[int] = []
        self._open: list[_Conditional] = []
        self._files: list[tuple[str, Iterator[list[Token]]]] = []  # being read, with their remaining lines
        self._undefined: set[str] = set()

    def run(self, text: str, path: str = "") -> list[Token]:
        done: list[Token] = []
        waiting: list[Token] = []  # a macro's arguments may go on over several lines
        for tokens in self._lines(text, path):
            if tokens[0].text != "#":
                waiting += tokens if self._is_active() else []
            elif len(tokens) > 1:
                done += self.macros.expand(waiting)
                done += self._directive(tokens[1], tokens[2:])
                waiting = []
        if self._open:
            raise at_line(self._open[-1].line, "an #if has no #endif.", "Add one.")
        return done + self.macros.expand(waiting)

    def _lines(self, text: str, path: str) -> Iterator[list[Token]]:
        self._files = [(path, lines(text))]
        while self._files:
            if tokens := next(self._files[-1][1], None):
                yield tokens
            else:
                self._files.pop()

    def _is_active(self) -> bool:
        return not self._open or self._open[-1].active

    def _directive(self, word: Token, rest: list[Token]) -> list[Token]:
        """Obey it, and give any tokens that stand in its place."""
        if word.text in ("if", "ifdef", "ifndef"):
            self._open.append(_Conditional(word.line, settled=not self._is_active()))
        if re.fullmatch(r"(el)?if(n?def)?|else|endif", word.text):
            return self._branch(word, rest)
        if rest and self._is_active():
            self._command(word, rest)
        return []

    def _command(self, word: Token, rest: list[Token]) -> None:
        match word.text, rest[0].text:
            case "define", _:
                self._define(rest[0], rest[1:])
            case "undef", name:
                self.macros.table.pop(name, None)
                self._undefined.add(name)
            case "pragma", "once":
                self.headers.once.add(os.path.realpath(self._files[-1][0]))
            case "include", _:
                self._include(rest, word.line)

    def _define(self, name: Token, rest: list[Token]) -> None:
        self.macros.define(name.text, rest)
        if rest:
            self.defining_lines.append(name.line)
        elif self._open and self._open[-1].assumed == [name.text]:
            self._open[-1].assumed = []  # an include guard

    def _include(self, rest: list[Token], line: int) -> None:
        if len(self._files) > caps.NESTING:
            raise at_line(
                line, f"headers are nested over {caps.NESTING} deep.", "Give each an include guard."
            )
        spelling = "".join(token.text for token in self.macros.expand(rest))
        if header := self.headers.include(spelling, self._files[-1][0], line):
            self._files.append(header)

    def _branch(self, word: Token, test: list[Token]) -> list[Token]:
        if not self._open:
            raise at_line(word.line, f"#{word.text} has no #if.", "Add one, or remove it.")
        group = self._open[-1]
        if word.text == "endif":
            self.assumptions.append(Assumption(self._open.pop().assumed, range(group.line, word.line + 1)))
            return []
        if word.text.endswith("def"):
            test = made_up("! defined" if word.text.endswith("ndef") else "defined", word.line) + test[:1]
        try:
            group.active = not group.settled and (word.text == "else" or self._test(test or [word], group))
        except Error:  # no branch is taken, and only the code around this one is refused
            group.active, group.settled = False, True
            return [Token("@if", word.line)]
        group.settled |= group.active
        return []

    def _test(self, test: list[Token], group: _Conditional) -> bool:
        def undefined(name: str) -> str:
            if name not in self._undefined:
                group.assumed.append(name)
            return "0"

        def is_defined(asked: re.Match[str]) -> str:
            name = asked[1] or asked[2]
            return "1" if name in self.macros.table or name in self.predefined else undefined(name)

        line = test[0].line
        text = re.sub(r"\bdefined (?:\( (\w+) \)|(\w+))", is_defined, spaced_text(test))
        text = spaced_text(self.macros.expand(made_up(text, line)))
        if re.search(r'\b(FLT|DBL)_[A-Z]|\b__has_include \( "', text):  # 0 would be a wrong guess
            raise Error("an #if asks what only the compiler knows.", "")
        text = re.sub(
            r"\b(?!true\b|false\b)([^\W\d]\w*)(?: \([^()]*\))?", lambda name: undefined(name[1]), text
        )
        return self.holds(made_up(re.sub(r"(?<=\d)[lL]+\b", "", text), line))
