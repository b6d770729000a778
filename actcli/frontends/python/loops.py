"""Loops that do the same to each element of an array, and so can be followed once for all of them."""

import ast
from typing import NamedTuple

APPENDED = " appended"  # no name of the code starts with a space
_ALLOWED = (ast.If, ast.Assign, ast.AugAssign, ast.Pass)


class ElementLoop(NamedTuple):
    array: ast.expr
    counter: str | None
    element: str | None
    body: list[ast.stmt]  # a last `append` has become an assignment to APPENDED
    lists: set[str]  # appended to
    filled: set[str]  # set at the index
    assigned: set[str]
    read_whole: set[str]


def element_loop(loop: ast.For) -> ElementLoop | None:
    """None if, by its look, a round may leave early or reach another round's element."""
    array, index, element = _head(loop)
    lists: set[str] = set()
    body = _without_appends(loop.body, lists)
    parts = [part for each in body for part in ast.walk(each)]
    indexed: set[ast.AST] = set()
    filled = set()
    for part in parts:
        match part:
            case ast.Subscript(value=ast.Name(id=name), slice=ast.Name(id=at)) if at == index:
                indexed |= {part.value, part.slice}
                filled |= {name} if isinstance(part.ctx, ast.Store) else set()
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                return None
            case ast.stmt() if not isinstance(part, _ALLOWED):
                return None
    names = [part for part in parts if isinstance(part, ast.Name) and part not in indexed]
    whole = {each.id for each in names}
    if not array or loop.orelse or len(lists) > 1 or whole & {index, *lists, *filled}:
        return None
    assigned = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    return ElementLoop(array, index, element, body, lists, filled, assigned, whole - assigned - {element})


def _head(loop: ast.For) -> tuple[ast.expr | None, str | None, str | None]:
    match loop.target, loop.iter:
        case ast.Name(id=index), ast.Call(func=ast.Name(id="range"), args=[count]):
            match count:
                case (
                    ast.Call(func=ast.Name(id="len"), args=[array])
                    | ast.Subscript(
                        value=ast.Attribute(value=array, attr="shape"), slice=ast.Constant(value=0)
                    )
                ):
                    return array, index, None
        case (
            ast.Tuple(elts=[ast.Name(id=index), ast.Name(id=element)]),
            ast.Call(func=ast.Name(id="enumerate"), args=[array], keywords=[]),
        ):
            return array, index, element
        case ast.Name(id=element), array:
            return array, None, element
    return None, None, None


def _without_appends(body: list[ast.stmt], lists: set[str]) -> list[ast.stmt]:
    """Only the last step of a round may append, so that none appends twice."""
    last: ast.stmt
    match body[-1:]:
        case [ast.If(test=test, body=then, orelse=otherwise)]:
            last = ast.If(test, _without_appends(then, lists), _without_appends(otherwise, lists))
        case [
            ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append"), args=[value]))
        ]:
            lists.add(name)
            last = ast.Assign([ast.Name(APPENDED, ast.Store())], value)
        case _:
            return body
    return [*body[:-1], ast.copy_location(last, body[-1])]
