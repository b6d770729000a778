"""Code that is no whole function, put inside one: an expression, statements, or the use of a macro."""

import re
from itertools import pairwise

from actcli.errors import Error, excerpt
from actcli.frontends.c.preprocess import Preprocessor, Token
from actcli.frontends.c.values import TYPES

NAME = "_fragment"
_KEYWORDS = ("return", "else", "const", "constexpr", "static", "auto", "true", "false", "pi")
_ASSIGNS = re.compile(r"[-+*/]?=|\+\+|--")


def _tokens(words: str, beside: Token) -> list[Token]:
    return [Token(word, beside.line) for word in words.split()]


def _function(parameters: list[str], body: list[Token]) -> list[Token]:
    head = f"auto {NAME} ( {' , '.join(f'auto {name}' for name in parameters)} ) {{"
    return [*_tokens(head, body[0]), *body, *_tokens("; }", body[-1])]


def from_expression(tokens: list[Token], parameters: list[str]) -> list[Token]:
    return _function(parameters, [*_tokens("return", tokens[0]), *tokens])


def from_macro(name: str, preprocessor: Preprocessor) -> list[Token]:
    parameters, body = preprocessor.macros[name]
    if not (parameters and body):
        raise Error(f"the macro {excerpt(name)} is empty.", "Name another.")
    use = _tokens(f"{name} ( {' , '.join(parameters)} )", body[0])
    return from_expression(
        [*_tokens("(", body[0]), *preprocessor.expand(use), *_tokens(")", body[0])], parameters
    )


def from_statements(tokens: list[Token]) -> list[Token]:
    """Without a return, the result is the last expression, or the variable that was assigned last."""
    while tokens and tokens[-1].text == ";":
        tokens = tokens[:-1]
    if not tokens:
        raise Error("it holds no function.", "Give one, outside any #if that is off.")
    words = [each.text for each in tokens]
    assigned, declared = _assigned(words), _declared(words)
    variable = _variable(words, {*declared, *assigned})
    last = len(words) - [*words[::-1], ";"].index(";")  # where the last statement starts
    if "return" in words:
        body = tokens
    elif assigned and (words[-1] == "}" or any(map(_ASSIGNS.fullmatch, words[last:]))):
        ends_in_branch = "if" in words and bool({"}", "if", "else"} & {words[-1], *words[last:]})
        result = _result(words[words.index("if") :]) if ends_in_branch else assigned[-1]
        body = tokens + _tokens(f"; return {result}", tokens[-1])
    else:
        body = tokens[:last] + _tokens("return", tokens[last]) + tokens[last:]
    results = "".join(f"T {name} ; " for name in dict.fromkeys(assigned) if name not in (*declared, variable))
    return _function([variable], _tokens(results, tokens[0]) + body)


def _assigned(words: list[str]) -> list[str]:
    return [word for word, after in pairwise(words) if _ASSIGNS.fullmatch(after) and word.isidentifier()]


def _declared(words: list[str]) -> set[str]:
    return {word for before, word in pairwise(words) if before in (*TYPES, "auto")}


def _result(branches: list[str]) -> str:
    results = set(_assigned(branches)) - _declared(branches)
    if len(results) != 1:
        raise Error("it is not clear which variable holds the result.", "End with a return.")
    return results.pop()


def _variable(words: list[str], local: set[str]) -> str:
    """x, or else the one name that the code does not define."""
    free = {
        word
        for word, after in pairwise([*words, ""])
        if re.fullmatch(r"[a-z]\w*|X", word) and after not in ("(", "::") and word not in (*_KEYWORDS, *TYPES)
    } - local
    if "x" in words:
        return "x"
    if len(free) > 1:
        raise Error(
            "it has no x, and several other names.", "Call the variable x, or write a whole function."
        )
    return free.pop() if free else "x"
