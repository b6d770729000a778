"""The rows of cases, and the conditions in them and in indicator functions."""

from collections.abc import Callable
from functools import partial

from actcli.errors import Error
from actcli.formula.tree import ONE, ZERO, Node
from actcli.frontends.formula import builder
from actcli.frontends.latex.cases import RELATIONS, Comparison, Condition, piecewise
from actcli.frontends.latex.cursor import BRACKETS, shown
from actcli.frontends.latex.tokens import has_outside_brackets, split, trimmed

Read = Callable[[list[str]], Node]
_OTHERWISE = r"\otherwise"


def is_condition(tokens: list[str]) -> bool:
    return has_outside_brackets(tokens, *RELATIONS)


def cases(rows: list[list[str]], read: Read) -> Node:
    values: list[Node] = []
    conditions: list[Condition] = []
    sides: list[Node] = []
    for row in (trimmed(row, "{") for row in rows):
        if case := _case(row):
            value, test = case
            values.append(read(value))
            conditions.append(_condition(test, sides, read) if test else [])
    if not values or conditions.count([]) > 1:
        raise Error("the cases need one value for each x.", "Give each a condition, or one 'otherwise'.")
    return builder.defined_call("cases", partial(piecewise, conditions), *values, *sides)


def indicator(tokens: list[str], read: Read) -> Node:
    sides: list[Node] = []
    conditions = [_condition(tokens, sides, read), []]
    return builder.defined_call("cases", partial(piecewise, conditions), ONE, ZERO, *sides)


def _case(row: list[str]) -> tuple[list[str], list[str]] | None:
    """A row's value and its condition, which is empty for "otherwise". None for an empty row."""
    cells, separators = split(row, "&", ",", ";", ":", r"\quad", r"\if", _OTHERWISE)
    cells = list(filter(None, map(trimmed, cells)))
    if not cells:
        return None
    if len(cells) == 1 and _OTHERWISE not in separators:
        raise Error(f"the case {shown(row)} has no condition.", r"Write VALUE & CONDITION \\.")
    tests = [cell for cell in cells[1:] if trimmed(cell, *BRACKETS) != [_OTHERWISE]]
    _check_tests(row, tests)
    return cells[0], [token for test in tests for token in (r"\and", *test)]


def _check_tests(row: list[str], tests: list[list[str]]) -> None:
    comparisons = sum(not RELATIONS.keys().isdisjoint(test) for test in tests)
    if comparisons > 1 and {r"\and", r"\or"}.isdisjoint(row):
        mend = r"Put 'and', 'or' or \\ between its conditions."
        raise Error(f"the case {shown(row)} can be read in two ways.", mend)
    if tests and row[-1] == _OTHERWISE:
        raise Error(f"two cases run together in {shown(row)}.", r"End each with \\.")


def _condition(tokens: list[str], sides: list[Node], read: Read) -> Condition:
    """Adds what it compares to `sides`."""
    condition: Condition = []
    for alternative in split(trimmed(tokens, *BRACKETS), r"\or")[0]:
        condition.append([])
        for test in filter(None, split(alternative, r"\and", r"\if")[0]):
            terms, relations = _compared(trimmed(test, *BRACKETS))
            start = len(sides)
            sides += map(read, terms)
            condition[-1] += [Comparison(at, sign, at + 1) for at, sign in enumerate(relations, start)]
        if not condition[-1]:
            raise Error("a condition is empty.", "Write one such as x > 0.")
    return condition


def _compared(test: list[str]) -> tuple[list[list[str]], list[str]]:
    """The terms of a chain such as 0 < x <= 1, which may be written as an interval, and its relations."""
    member, *sets = split([token for token in test if token != r"\if"], r"\in")[0]
    ends = split(sets[0][1:-1], ",")[0] if len(sets) == 1 else []
    if len(ends) == 2 and sets[0][0] in "([" and sets[0][-1] in ")]":
        return [ends[0], member, ends[1]], ["<=" if end in "[]" else "<" for end in (sets[0][0], sets[0][-1])]
    terms, relations = split(member, *RELATIONS)
    if sets or not relations:
        raise Error(f"{shown(test)} is no condition that can be read.", "Write one such as x > 0.")
    return terms, relations
