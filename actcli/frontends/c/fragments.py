"""Code that is no whole function, put inside one: an expression, statements, or the use of a macro."""

import re
from collections.abc import Collection
from itertools import pairwise

from actcli.errors import Error, excerpt
from actcli.frontends.c.macros import Macros
from actcli.frontends.c.tokens import Token, made_up
from actcli.frontends.c.values import TYPES

NAME = "_fragment"
_KEYWORDS = ("return", "else", "const", "constexpr", "static", "auto", "true", "false", "pi")
_ASSIGNS = re.compile(r"[-+*/]?=|\+\+|--")


def _function(parameters: list[str], body: list[Token]) -> list[Token]:
    head = f"auto {NAME} ( {' , '.join(f'auto {name}' for name in parameters)} ) {{"
    return [*made_up(head, body[0].line), *body, *made_up("; }", body[-1].line)]


def from_expression(tokens: list[Token], parameters: list[str]) -> list[Token]:
    return _function(parameters, [*made_up("return", tokens[0].line), *tokens])


def from_macro(name: str, macros: Macros) -> list[Token]:
    parameters, body = macros.table[name]
    if not (parameters and body):
        raise Error(f"the macro {excerpt(name)} is empty.", "Name another.")
    use = made_up(f"( {name} ( {' , '.join(parameters)} ) )", body[0].line)
    return from_expression(macros.expand(use), parameters)


def from_statements(tokens: list[Token], given: Collection[str]) -> list[Token]:
    """`given` names the parameters that will have values."""
    while tokens and tokens[-1].text == ";":
        tokens = tokens[:-1]
    if not tokens:
        raise Error("it holds no function.", "Give one, outside any #if that is off.")
    words = [token.text for token in tokens]
    assigned, declared = _assigned(words), _declared(words)
    variable = _variable(words, {*declared, *assigned}, given)
    undeclared = [name for name in dict.fromkeys(assigned) if name not in (*declared, variable)]
    declarations = made_up("".join(f"T {name} ; " for name in undeclared), tokens[0].line)
    return _function([variable], declarations + (tokens if "return" in words else _returning(tokens, words)))


def _returning(tokens: list[Token], words: list[str]) -> list[Token]:
    """With a return of the last expression, or of the variable that was assigned last."""
    last = len(words) - [*words[::-1], ";"].index(";")  # where the last statement starts
    assigned = _assigned(words)
    ends_in_assignment = words[-1] == "}" or any(map(_ASSIGNS.fullmatch, words[last:]))
    if not (assigned and ends_in_assignment):
        return tokens[:last] + made_up("return", tokens[last].line) + tokens[last:]
    branches = [at for at, word in enumerate(words) if word in ("if", "for", "while")]
    ends_in_branch = branches and (branches[-1] >= last or {"}", "else"} & {words[-1], *words[last:]})
    result = _result(words[branches[0] :]) if ends_in_branch else assigned[-1]
    return tokens + made_up(f"; return {result}", tokens[-1].line)


def _assigned(words: list[str]) -> list[str]:
    return [word for word, after in pairwise(words) if _ASSIGNS.fullmatch(after) and word.isidentifier()]


def _declared(words: list[str]) -> set[str]:
    return {word for before, word in pairwise(words) if before in (*TYPES, "auto")}


def _result(branches: list[str]) -> str:
    results = set(_assigned(branches)) - _declared(branches)
    if len(results) != 1:
        raise Error("it is not clear which variable holds the result.", "End with a return.")
    return results.pop()


def _variable(words: list[str], local: set[str], given: Collection[str]) -> str:
    """x, or else the one name that the code does not define."""
    if "x" in words:
        return "x"
    uncalled = {word for word, after in pairwise([*words, ""]) if after not in ("(", "::")}
    free = {word for word in uncalled if re.fullmatch(r"[a-z]\w*|X", word)} - {*_KEYWORDS, *TYPES, *local}
    if len(free) > 1:
        free -= set(given)
    if len(free) > 1:
        raise Error(
            "it has no x, and several other names.", "Call the variable x, or write a whole function."
        )
    return free.pop() if free else "x"
