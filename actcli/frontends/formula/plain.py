"""A plain formula is in the lowered form already, but for its numbers. So it needs no front end."""

import ast
from collections.abc import Collection

from actcli.frontends.formula.builtins import COMPARISONS, OPERATORS
from actcli.frontends.formula.form import Lowered, in_order
from actcli.frontends.formula.names import FUNCTIONS, canonical
from actcli.frontends.formula.syntax import Source

_OF_FRAMEWORKS = {"inplace", "out", "approximate", "axis", "dim", None}


def lower(source: Source, name: str | None = None, given: Collection[str] = ()) -> Lowered:
    """Of a formula or of Python code."""
    if is_plain(source):
        return as_it_stands(source)
    from actcli.frontends import python

    return python.read(source, name, given)


def is_plain(source: Source, needs_x: bool = False) -> bool:
    """Whether it is one expression in x, or else a number, with nothing of a framework."""
    match source.body:
        case [ast.Expr(value=body)] if not source.is_code:
            parts = in_order([body])
            names = {part.id for part in parts if isinstance(part, ast.Name)}
            is_number = not (needs_x or names or any(isinstance(part, ast.Call) for part in parts))
            return (is_number or ("x" in names and names.isdisjoint(FUNCTIONS))) and all(
                map(_is_plain, parts)
            )
    return False


def as_it_stands(source: Source) -> Lowered:
    body: ast.expr = source.body[0].value  # type: ignore[attr-defined]
    for part in in_order([body]):
        if isinstance(part, ast.Constant):
            part.value = source.number(part)  # type: ignore[assignment]
    return Lowered(body)


def _is_plain(part: ast.expr) -> bool:
    match part:
        case ast.Constant(value=value):
            return type(value) in (int, float)
        case ast.BinOp(
            op=ast.Pow(), right=ast.Compare() | ast.BoolOp() | ast.BinOp(op=ast.BitAnd() | ast.BitOr())
        ):
            return False  # a ^ that may have been meant as either-or
        case ast.BinOp(op=op):
            return type(op) in OPERATORS
        case ast.Compare(ops=ops):
            return all(type(op) in COMPARISONS for op in ops)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            is_known = canonical(name) is not None and (name != "gelu" or len(args) < 2)
            return is_known and _OF_FRAMEWORKS.isdisjoint(each.arg for each in keywords)
    return isinstance(part, ast.Name | ast.UnaryOp | ast.BoolOp | ast.IfExp)
