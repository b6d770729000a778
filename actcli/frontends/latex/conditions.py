"""The rows of cases, and the conditions in them and in indicator functions."""

import ast
from collections.abc import Callable
from functools import partial

from actcli.errors import Error
from actcli.frontends.formula.form import Made
from actcli.frontends.latex.cases import RELATIONS, Comparison, Condition, piecewise
from actcli.frontends.latex.cursor import BRACKETS, literal, shown
from actcli.frontends.latex.tokens import split, trimmed

Read = Callable[[list[str]], ast.expr]


def cases(rows: list[list[str]], read: Read) -> ast.expr:
    values, conditions, sides = [], [], list[ast.expr]()
    for row in filter(None, (trimmed(each, "{") for each in rows)):
        cells, separators = split(row, "&", ",", ";", ":", r"\quad", r"\if", r"\otherwise")
        value, *tests = [each for each in map(trimmed, cells) if each] or [[]]
        conditional = [each for each in tests if trimmed(each, *BRACKETS) != [r"\otherwise"]]
        if not value:
            continue
        if not tests and r"\otherwise" not in separators:
            raise Error(f"the case {shown(row)} has no condition.", r"Write VALUE & CONDITION \\.")
        if sum(bool({*RELATIONS} & {*each}) for each in conditional) > 1 and not {r"\and", r"\or"} & {*row}:
            raise Error(
                f"the case {shown(row)} can be read in two ways.",
                r"Put 'and', 'or' or \\ between its conditions.",
            )
        if conditional and row[-1] == r"\otherwise":
            raise Error(f"two cases run together in {shown(row)}.", r"End each with \\.")
        joined = [each for test in conditional for each in (r"\and", *test)]
        values.append(read(value))
        conditions.append(_condition(joined, sides, read) if joined else [])
    if not values or conditions.count([]) > 1:
        raise Error("the cases need one value for each x.", "Give each a condition, or one 'otherwise'.")
    return Made(partial(piecewise, conditions), *values, *sides)


def _condition(tokens: list[str], sides: list[ast.expr], read: Read) -> Condition:
    """Adds what it compares to `sides`."""
    condition: Condition = []
    for alternative in split(trimmed(tokens, *BRACKETS), r"\or")[0]:
        condition.append([])
        for test in filter(None, split(alternative, r"\and", r"\if")[0]):
            terms, relations = _compared(trimmed(test, *BRACKETS))
            start = len(sides)
            sides += [read(each) for each in terms]
            condition[-1] += [Comparison(at, sign, at + 1) for at, sign in enumerate(relations, start)]
        if not condition[-1]:
            raise Error("a condition is empty.", "Write one such as x > 0.")
    return condition


def _compared(test: list[str]) -> tuple[list[list[str]], list[str]]:
    """The terms of a chain such as 0 < x <= 1, which may be written as an interval, and its relations."""
    member, *sets = split([each for each in test if each != r"\if"], r"\in")[0]
    ends = split(sets[0][1:-1], ",")[0] if len(sets) == 1 else []
    if len(ends) == 2 and sets[0][0] in "([" and sets[0][-1] in ")]":
        return [ends[0], member, ends[1]], ["<=" if end in "[]" else "<" for end in (sets[0][0], sets[0][-1])]
    terms, relations = split(member, *RELATIONS)
    if sets or not relations:
        raise Error(f"{shown(test)} is no condition that can be read.", "Write one such as x > 0.")
    return terms, relations


def indicator(tokens: list[str], read: Read) -> ast.expr:
    sides: list[ast.expr] = []
    return Made(partial(piecewise, [_condition(tokens, sides, read), []]), literal(1), literal(0), *sides)
