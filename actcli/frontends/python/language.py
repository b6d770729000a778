"""Calls of the formula language's own functions, such as clip and elu, from code and from rows."""

from collections.abc import Callable

from actcli.errors import Error
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.names import canonical
from actcli.frontends.python import arrays, terms
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Keywords, Tensor, Unknown, Value


def call(env: Environment, spelling: str, args: list[Value], keywords: Keywords) -> Value:
    name, keywords = canonical(spelling) or spelling, dict(keywords)
    if name == "clip":
        args, keywords = _without_open_bounds(args, keywords)
    if row := catalogue.lookup(name):
        if row.vector and {"axis", "dim"} & keywords.keys():
            check_axis(env, name, keywords.pop("axis", keywords.pop("dim", None)))
        args = args or [env.read_x() if env.is_formula else None]
        _check_input(env, row, args)
    named = {key: env.term(value) for key, value in keywords.items()}
    return Tensor(terms.function(name, *map(env.term, args), **named))


def _without_open_bounds(args: list[Value], keywords: Keywords) -> tuple[list[Value], Keywords]:
    """clip(x, None, 6) is clip(x, max=6)."""
    by_position = dict(zip(("min", "max"), args[1:]))
    if len(args) > 3 or by_position.keys() & keywords.keys():
        return args, keywords  # which binding refuses
    bounds: Keywords = {key: bound for key, bound in (by_position | keywords).items() if bound is not None}
    if bounds.keys() == {"min", "max"}:
        return [*args[:1], bounds["min"], bounds["max"]], {}
    return args[:1], bounds


def _check_input(env: Environment, row: catalogue.Row, args: list[Value]) -> None:
    """People write relu(True) and leaky_relu(0.2), as if these made a layer."""
    if isinstance(args[0], bool):
        raise Error(f"{row.name} is given {args[0]} in place of x.", f"Write {row.name}(x).")
    given: list[Term] = list(map(env.term, args))
    if row.defaults and not given[0].varies:
        meant = ", ".join(f"{key}={float(term.literal or 1):g}" for key, term in zip(row.defaults, given))
        env.findings.likely_slip = Error("it has no x.", f"To set the parameter, write {row.name}({meant}).")


def check_axis(env: Environment, name: str, axis: Value) -> None:
    """An axis that is counted from the first is checked later, against the input's shape."""
    number = 0 if axis is None else env.whole_number(axis)  # all elements are one row only in a vector
    if number in (0, 1, 2, 3):
        env.findings.axes.add(int(number))
    elif number != -1:
        raise Error(f"{name} works only along the last axis.", "Write -1 for the axis.")


def overwriting(
    env: Environment, compute: Callable[[Keywords], Value], operand: Value, keywords: Keywords
) -> Value:
    """Compute a result from the other keywords, and then honour `inplace` and `out`."""
    others = dict(keywords)
    inplace, out = others.pop("inplace", False), others.pop("out", None)
    result = compute(others)
    if out is not None or inplace is True:
        return arrays.in_place(env, operand if out is None else out, result)
    if inplace is not False and isinstance(operand, Tensor):
        doubt = Error("an array is read after a call that may be in place.", "Write inplace=False.")
        env.overwrite(operand, Unknown(doubt))
    return result
