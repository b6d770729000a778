"""A softmax or log-softmax that is written out. No other sum is read."""

import re

from actcli.errors import Error
from actcli.formula.tree import Node
from actcli.frontends.formula import softmax
from actcli.frontends.latex.cursor import Cursor

SUM = r"\sum"
_WHOLE_RANGE = re.compile(  # the limits of a sum over every element
    r"(?P<index>[a-z])?(?:(?: = [01])? \^ (?P<end>[A-Za-z]\w*|\| \w \|)| = 0 \^ \w - 1| = [01])?"
)
_FOR_EACH_INDEX = re.compile(  # a remark after the formula: for i = 1, ..., K
    r"( (\\if|\\forall|\\quad|,))+ [a-z] = [01] ,( 2 ,)? (\\[lc]?dots\w?|\. \. \.)( ,)? \w"
    r"( \\and \w( = \([^()]*\))? \\in \\?R \^ (\w|\{ \w \}))?$"
)
_LOG_ON_THE_LEFT = re.compile(r"^(log|ln) (?=[^=+*/\\-]* = )")  # in log p_i = ..., it is part of the name


def without_remarks(tokens: list[str]) -> list[str]:
    if SUM not in tokens:
        return tokens
    return _LOG_ON_THE_LEFT.sub("log_", _FOR_EACH_INDEX.sub("", " ".join(tokens))).split(" ")


def variable(side: list[str]) -> str | None:
    """z_i, if that stands before a sum and another element of z, such as z_j, stands in it."""
    if SUM not in side:
        return None
    before, after = side[: side.index(SUM)], side[side.index(SUM) :]
    index = next((token for token in after[2:4] if token != "{"), "")
    elements = (token for token in before if re.fullmatch(r"\w+_[a-z]", token))
    return next((name for name in elements if name[:-1] + index in after), None)


def summed_element(cursor: Cursor) -> str:
    """Take the limits that follow a sum sign, and give the name that the variable has inside the sum."""
    limits = cursor.argument() if cursor.take("_") else []
    limits += ["^", *cursor.argument()] if cursor.take("^") else []
    found = _WHOLE_RANGE.fullmatch(" ".join(limits))
    vector, _, own_index = cursor.scope.variable.partition("_")
    if not found or found["end"] == own_index or _uses_index(cursor, found["index"], vector):
        raise _refusal()
    return f"{vector}_{found['index']}" if own_index else vector


def _uses_index(cursor: Cursor, index: str | None, vector: str) -> bool:
    """Whether what is summed depends on the index other than through the vector's element."""
    others = set(cursor.tokens[cursor.at :]) - {f"{vector}_{index}"}
    return any(token.rpartition("_")[2] == index for token in others)


def as_call(tree: Node) -> Node:
    """The catalogue's function that a tree with a sum in it spells out."""
    call = softmax.as_call(tree)
    if not call or softmax.has_reduction(call):
        raise _refusal()
    return call


def _refusal() -> Error:
    return Error(
        "a sum cannot be read, but for that of a softmax or log-softmax.",
        r"Write one as \frac{e^{z_i}}{\sum_j e^{z_j}}, or write the terms out.",
    )
