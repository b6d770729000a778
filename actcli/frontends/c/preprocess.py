"""C's preprocessor, for one file: no header is opened, and what the file does not define is undefined."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from actcli import caps
from actcli.errors import Error, excerpt

_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|//[^\n]*|/\*.*?\*/)
      | R"\(.*?(?:\)"|\Z) | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?
      | \.?\d(?:[eEpP][-+]|'\w|[\w.])* | \w+ | /\*.*
      | <<= | >>= | \.\.\. | :: | -> | \+\+ | -- | << | >> | && | \|\| | \#\# | [-+*/%^&|<>=!]= | .""",
    re.VERBOSE | re.DOTALL,
)
_MOST_TOKENS = 300_000  # that macros take in and give out


class Token(NamedTuple):
    text: str
    line: int
    spaced: bool = True  # from the token before it
    within: frozenset[str] = frozenset()  # the macros that it came from, which it cannot call again


class Macro(NamedTuple):
    parameters: list[str] | None
    body: list[Token]


class Assumption(NamedTuple):
    """Names that an #if took to be undefined, though a header or the compiler may define them."""

    names: list[str]
    lines: range


class _Conditional:
    def __init__(self, line: int, settled: bool) -> None:
        self.line, self.settled, self.active = line, settled, False
        self.assumed: list[str] = []


class PlacedError(Error):
    """One that names its line."""


def at_line(line: int, cause: str, mend: str) -> Error:
    return PlacedError(f"line {line}: {cause}", mend)


def _lines(text: str) -> Iterator[list[Token]]:
    """The tokens of each line, once a backslash at its end has joined it to the next."""
    joined = re.sub(r"(?m)^(?:.*\\\n)+.*", _spliced, re.sub(r"\r\n?", "\n", text))
    tokens: list[Token] = []
    line, spaced = 1, True
    for match in _TOKEN.finditer(joined + "\n"):
        if match[0] == "\n":
            yield tokens
            tokens = []
        elif not match["blank"]:
            tokens.append(Token(match[0], line, spaced))
        line, spaced = line + match[0].count("\n"), bool(match["blank"])
    yield tokens


def _spliced(lines: re.Match[str]) -> str:
    return lines[0].replace("\\\n", "") + "\n" * lines[0].count("\n")


class Preprocessor:
    def __init__(self, holds: Callable[[list[Token]], bool], predefined: set[str]) -> None:
        self.holds, self.predefined = holds, predefined
        self.macros: dict[str, Macro] = {}
        self.assumptions: list[Assumption] = []
        self.defining_lines: list[int] = []
        self._open: list[_Conditional] = []
        self._work = 0

    def run(self, text: str) -> list[Token]:
        done: list[Token] = []
        waiting: list[Token] = []
        for tokens in filter(None, _lines(text)):
            if tokens[0].text != "#":
                waiting += tokens if self._is_active() else []
            elif len(tokens) > 1:
                done += self.expand(waiting)
                waiting = []
                try:
                    self._directive(tokens[1], tokens[2:])
                except Error:
                    if not self._open:
                        raise
                    # No branch is taken, and only the code around this one is refused.
                    self._open[-1].active, self._open[-1].settled = False, True
                    done.append(Token("@if", tokens[0].line))
        if self._open:
            raise at_line(self._open[-1].line, "an #if has no #endif.", "Add one.")
        return done + self.expand(waiting)

    def _is_active(self) -> bool:
        return not self._open or self._open[-1].active

    def _spend(self, count: int, place: Token) -> None:
        self._work += count
        if self._work > _MOST_TOKENS:
            cause = f"the macros expand to over {_MOST_TOKENS:,} tokens."
            raise at_line(place.line, cause, "Cut it down to the function.")

    def _directive(self, word: Token, rest: list[Token]) -> None:
        if word.text in ("if", "ifdef", "ifndef"):
            self._open.append(_Conditional(word.line, settled=not self._is_active()))
        if re.fullmatch(r"(el)?if(n?def)?|else|endif", word.text):
            self._branch(word, rest)
        elif word.text == "define" and rest and self._is_active():
            self._define(rest[0], rest[1:])
        elif word.text == "undef" and rest and self._is_active():
            self.macros.pop(rest[0].text, None)

    def _branch(self, word: Token, test: list[Token]) -> None:
        if not self._open:
            raise at_line(word.line, f"#{word.text} has no #if.", "Add one, or remove it.")
        group = self._open[-1]
        if word.text == "endif":
            self.assumptions.append(Assumption(self._open.pop().assumed, range(group.line, word.line)))
            return
        if word.text.endswith("def"):
            words = ["!", "defined"] if word.text.endswith("ndef") else ["defined"]
            test = [*(Token(each, word.line) for each in words), *test[:1]]
        group.active = not group.settled and (word.text == "else" or self._test(test or [word], group))
        group.settled |= group.active

    def _test(self, test: list[Token], group: _Conditional) -> bool:
        def answer(asked: re.Match[str]) -> str:
            name = asked[1] or asked[2]
            is_defined = name in self.macros or name in self.predefined
            group.assumed += [] if is_defined else [name]
            return str(int(is_defined))

        def zero(name: re.Match[str]) -> str:
            group.assumed.append(name[1])
            return "0"

        def tokens(text: str) -> list[Token]:
            return [Token(word, test[0].line) for word in text.split()]

        text = re.sub(r"\bdefined (?:\( (\w+) \)|(\w+))", answer, " ".join(each.text for each in test))
        text = " ".join(each.text for each in self.expand(tokens(text)))
        text = re.sub(r"\b(?!true\b|false\b)([^\W\d]\w*)(?: \([^()]*\))?", zero, text)
        return self.holds(tokens(re.sub(r"(?<=\d)[lL]+\b", "", text)))

    def _define(self, name: Token, body: list[Token]) -> None:
        words = [each.text for each in body]
        if words[:1] == ["("] and not body[0].spaced and ")" in words:
            end = words.index(")")
            self.macros[name.text] = Macro(words[1:end:2], body[end + 1 :])
        else:
            self.macros[name.text] = Macro(None, body)
        if self._open and self._open[-1].assumed == [name.text] and not body:
            self._open[-1].assumed = []  # an include guard
        elif body:
            self.defining_lines.append(name.line)

    def expand(self, tokens: list[Token], depth: int = 0) -> list[Token]:
        """The tokens with each macro replaced by its text."""
        done, ahead = [], tokens[::-1]
        while ahead:
            token = ahead.pop()
            macro = None if token.text in token.within else self.macros.get(token.text)
            if not macro or not (macro.parameters is None or (ahead and ahead[-1].text == "(")):
                done.append(token)
                continue
            if max(depth, len(token.within)) > caps.NESTING:
                raise at_line(token.line, f"macros are nested over {caps.NESTING} deep.", "Flatten them.")
            given = {} if macro.parameters is None else self._arguments(token, macro.parameters, ahead)
            within = token.within | {token.text}
            made = self._substituted(macro.body, given, depth)
            ahead += [Token(each.text, token.line, within=within | each.within) for each in reversed(made)]
        return done

    def _arguments(self, name: Token, parameters: list[str], ahead: list[Token]) -> dict[str, list[Token]]:
        given: list[list[Token]] = [[]]
        depth = 0
        while ahead:
            token = ahead.pop()
            self._spend(1, token)
            depth += (token.text == "(") - (token.text == ")")
            if depth == 0:
                given[0] = given[0][1:]
                if len(given) == max(len(parameters), 1) or "..." in parameters:
                    return dict(zip([each.replace("...", "__VA_ARGS__") for each in parameters], given))
                break
            if token.text == "," and depth == 1 and parameters[len(given) - 1 :] != ["..."]:
                given.append([])
            else:
                given[-1].append(token)
        cause = f"the macro {excerpt(name.text)} is not given its {len(parameters)} arguments."
        raise at_line(name.line, cause, "Correct the call.")

    def _substituted(self, body: list[Token], given: dict[str, list[Token]], depth: int) -> list[Token]:
        made: list[Token] = []
        words = ["", *(each.text for each in body), ""]
        can_paste = False
        for before, token, after in zip(words, body, words[2:]):
            if token.text == "##":
                continue
            tokens = given.get(token.text, [token])
            if token.text in given and "##" not in (before, after):
                tokens = self.expand(tokens, depth + 1)
            self._spend(len(tokens) + 1, token)
            if before == "##" and can_paste and tokens:
                tokens = [Token(made.pop().text + tokens[0].text, token.line), *tokens[1:]]
                self._spend(len(tokens[0].text), token)
            can_paste = bool(tokens) or (before == "##" and can_paste)
            made += tokens
        return made
