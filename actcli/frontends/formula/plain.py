"""The front end for a plain formula: one expression in x, with nothing of a framework in it.

It is a quick way past the Python front end, which reads every other formula.
"""

import ast
from functools import reduce

from actcli.formula.tree import Node
from actcli.frontends.formula import builder
from actcli.frontends.formula.names import FUNCTIONS, canonical
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import SIGNS, Source

_FRAMEWORK_KEYWORDS = {"inplace", "out", "approximate", "axis", "dim", None}
_NAMES = {"x": builder.X, **builder.CONSTANTS}


def is_plain(source: Source, needs_x: bool = False) -> bool:
    """Whether `read` takes it. Arithmetic on numbers alone counts too, unless it `needs_x`."""
    match source.body:
        case [ast.Expr(value=body)] if not source.is_code:
            parts = _parts(body)
        case _:
            return False
    if not all(map(_is_plain, parts)):
        return False
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    if names:
        return "x" in names and names.isdisjoint(FUNCTIONS)
    return not needs_x and not any(isinstance(part, ast.Call) for part in parts)


def read(source: Source) -> Reading:
    (statement,) = source.body
    assert isinstance(statement, ast.Expr)
    trees: dict[ast.expr, Node] = {}
    for part in reversed(_parts(statement.value)):
        trees[part] = _tree(part, [trees[operand] for operand in _operands(part)], source)
    return Reading(trees[statement.value])


def _operands(part: ast.expr) -> list[ast.expr]:
    if isinstance(part, ast.Call):
        return [*part.args, *(keyword.value for keyword in part.keywords)]
    return [child for child in ast.iter_child_nodes(part) if isinstance(child, ast.expr)]


def _parts(root: ast.expr) -> list[ast.expr]:
    """Every part before its operands. A long sum is too deep for recursion."""
    parts = [root]
    for part in parts:
        parts += _operands(part)
    return parts


def _is_plain(part: ast.expr) -> bool:
    match part:
        case ast.Constant(value=value):
            return type(value) in (int, float)
        case ast.BinOp(
            op=ast.Pow(), right=ast.Compare() | ast.BoolOp() | ast.BinOp(op=ast.BitAnd() | ast.BitOr())
        ):
            return False  # a ^ that may have been meant as either-or
        case ast.BinOp(op=op):
            return type(op) in SIGNS
        case ast.Compare(ops=ops):
            return all(type(op) in SIGNS for op in ops)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            is_known = canonical(name) is not None and (name != "gelu" or len(args) < 2)
            return is_known and _FRAMEWORK_KEYWORDS.isdisjoint(keyword.arg for keyword in keywords)
    return isinstance(part, ast.Name | ast.UnaryOp | ast.BoolOp | ast.IfExp)


def _tree(part: ast.expr, operands: list[Node], source: Source) -> Node:
    match part:
        case ast.Constant():
            return builder.number(source.number(part))
        case ast.Name(id=name):
            return _NAMES.get(name) or builder.parameter(name)
        case ast.UnaryOp(op=ast.UAdd()):
            return operands[0]
        case ast.UnaryOp(op=op):
            return builder.unary("-" if isinstance(op, ast.USub) else "not", operands[0])
        case ast.BinOp(op=op) | ast.BoolOp(op=op):
            return _chain(SIGNS[type(op)], operands)
        case ast.Compare(ops=ops):
            signs = [SIGNS[type(op)] for op in ops]
            return _chain("and", list(map(builder.binary, signs, operands, operands[1:])))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            named = dict(zip((str(keyword.arg) for keyword in keywords), operands[len(args) :]))
            return builder.call(name, *(operands[: len(args)] or [builder.X]), keywords=named)
    condition, then, otherwise = operands
    return builder.where(condition, then, otherwise)


def _chain(sign: str, operands: list[Node]) -> Node:
    return reduce(lambda left, right: builder.binary(sign, left, right), operands)
