"""C's macros, which replace tokens by tokens."""

from typing import NamedTuple

from actcli import caps
from actcli.errors import excerpt
from actcli.frontends.c.tokens import Token, at_line

_MOST_TOKENS = 300_000  # that macros take in and give out


class Macro(NamedTuple):
    parameters: list[str] | None  # None if it is used without brackets
    body: list[Token]


class Macros:
    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self._work = 0

    def define(self, name: str, rest: list[Token]) -> None:
        """`rest` is what follows the name in the #define."""
        words = [token.text for token in rest]
        if words[:1] == ["("] and not rest[0].spaced and ")" in words:
            end = words.index(")")
            self.table[name] = Macro(words[1:end:2], rest[end + 1 :])
        else:
            self.table[name] = Macro(None, rest)

    def expand(self, tokens: list[Token], depth: int = 0) -> list[Token]:
        """The tokens with each macro replaced by its text."""
        done, ahead = [], tokens[::-1]
        while ahead:
            token = ahead.pop()
            macro = self._used(token, ahead)
            if not macro:
                done.append(token)
                continue
            if max(depth, len(token.within)) > caps.NESTING:
                raise at_line(token.line, f"macros are nested over {caps.NESTING} deep.", "Flatten them.")
            given = {} if macro.parameters is None else self._arguments(token, macro.parameters, ahead)
            within = token.within | {token.text}
            made = self._substituted(macro.body, given, depth)
            ahead += [Token(new.text, token.line, within=within | new.within) for new in reversed(made)]
        return done

    def _used(self, token: Token, ahead: list[Token]) -> Macro | None:
        macro = self.table.get(token.text)
        if not macro or token.text in token.within:
            return None
        is_called = bool(ahead) and ahead[-1].text == "("
        return macro if macro.parameters is None or is_called else None

    def _spend(self, count: int, place: Token) -> None:
        self._work += count
        if self._work > _MOST_TOKENS:
            cause = f"the macros expand to over {_MOST_TOKENS:,} tokens."
            raise at_line(place.line, cause, "Cut it down to the function.")

    def _arguments(self, name: Token, parameters: list[str], ahead: list[Token]) -> dict[str, list[Token]]:
        """Take a call's brackets and arguments off `ahead`."""
        given: list[list[Token]] = [[]]
        depth = 0
        while ahead:
            token = ahead.pop()
            self._spend(1, token)
            depth += (token.text == "(") - (token.text == ")")
            if depth == 0:
                given[0] = given[0][1:]
                if len(given) == max(len(parameters), 1) or "..." in parameters:
                    return dict(zip([word.replace("...", "__VA_ARGS__") for word in parameters], given))
                break
            if token.text == "," and depth == 1 and parameters[len(given) - 1 :] != ["..."]:
                given.append([])
            else:
                given[-1].append(token)
        cause = f"the macro {excerpt(name.text)} is not given its {len(parameters)} arguments."
        raise at_line(name.line, cause, "")

    def _substituted(self, body: list[Token], given: dict[str, list[Token]], depth: int) -> list[Token]:
        """The body with the arguments put in, and the tokens on either side of a ## joined."""
        made: list[Token] = []
        words = ["", *(token.text for token in body), ""]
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
