"""Loops that do the same to each element of an array, and so can be followed once for all of them."""

import ast
from collections.abc import Callable, Sequence
from typing import NamedTuple

from actcli.errors import Error
from actcli.frontends.python import arrays
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Items, Scope, Tensor, Unknown, Value

_APPENDED = " appended"  # a variable that no code can spell
_ALLOWED = (ast.If, ast.Assign, ast.AugAssign, ast.Pass)


class ElementLoop(NamedTuple):
    """A `for` loop in which, by its look, each round sees only its own element."""

    array: ast.expr
    counter: str | None
    element: str | None
    body: list[ast.stmt]  # a last `append` has become an assignment to _APPENDED
    lists: set[str]  # the names that are appended to
    filled: set[str]  # those that are set at the counter
    assigned: set[str]
    read_whole: set[str]

    def fits(self, env: Environment, scope: Scope, array: Value) -> bool:
        """Whether it goes through x's elements, reads no other array whole, and starts with an empty list."""
        others = (env.variables.get((scope, name)) for name in self.read_whole)
        lists = (env.variables.get((scope, name)) for name in self.lists)
        if any(map(env.varies, others)) or not all(isinstance(it, Items) and not it.values for it in lists):
            return False
        return env.varies(array) and env.term(array).layout is None

    def follow(
        self, env: Environment, scope: Scope, array: Value, run: Callable[[Sequence[ast.stmt], Scope], Value]
    ) -> None:
        """Follow one round, which stands for all of them."""
        carried = Error("a for loop carries a value beyond one element.", "Write it for one element.")
        names = filter(None, (*self.assigned, self.counter, self.element))
        unknown: dict[tuple[object, str], Value] = {(scope, name): Unknown(carried) for name in names}
        env.variables |= unknown
        if self.counter:
            env.variables[scope, self.counter] = arrays.EVERY_ELEMENT
        if self.element:
            env.variables[scope, self.element] = Tensor(env.term(array)._replace(is_array=False))
        before, filled = dict(env.contents), [env.variables.get((scope, name)) for name in self.filled]
        run(self.body, scope)
        for tensor, held in env.contents.items():
            if isinstance(held, Term) and held is not before.get(tensor) and tensor not in filled:
                raise carried
        for name in self.lists:
            env.invalidate(env.variables[scope, name], carried)
            env.variables[scope, name] = arrays.as_list(env, env.variables[scope, _APPENDED])
        env.variables |= unknown


def element_loop(loop: ast.For) -> ElementLoop | None:
    """None if a round may leave early, or reach another round's element."""
    array, counter, element = _head(loop)
    lists: set[str] = set()
    body = _without_appends(loop.body, lists)
    parts = list(ast.walk(ast.Module(body, [])))
    indexed, filled = _uses_of_counter(parts, counter)
    if not array or loop.orelse or len(lists) > 1 or not all(_is_allowed(part, indexed) for part in parts):
        return None
    names = [part for part in parts if isinstance(part, ast.Name) and part not in indexed]
    read_whole, assigned = _read_and_assigned(names)
    if (read_whole | assigned) & {counter, *lists, *filled}:
        return None
    return ElementLoop(array, counter, element, body, lists, filled, assigned, read_whole - {element})


def _uses_of_counter(parts: list[ast.AST], counter: str | None) -> tuple[set[ast.AST], set[str]]:
    """The parts of each array[counter], and the names of the arrays that are set so."""
    indexed: set[ast.AST] = set()
    filled = set()
    for part in parts:
        match part:
            case ast.Subscript(value=ast.Name(id=name), slice=ast.Name(id=index)) if index == counter:
                indexed |= {part, part.value, part.slice}
                if isinstance(part.ctx, ast.Store):
                    filled.add(name)
    return indexed, filled


def _read_and_assigned(names: list[ast.Name]) -> tuple[set[str], set[str]]:
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - assigned, assigned


def _is_allowed(part: ast.AST, indexed: set[ast.AST]) -> bool:
    if isinstance(part, ast.Subscript | ast.Attribute):
        return part in indexed or not isinstance(part.ctx, ast.Store)
    return isinstance(part, _ALLOWED) or not isinstance(part, ast.stmt)


def _head(loop: ast.For) -> tuple[ast.expr | None, str | None, str | None]:
    """The array that it goes through, and the names of its counter and its element."""
    match loop.target, loop.iter:
        case ast.Name(id=counter), ast.Call(func=ast.Name(id="range"), args=[count]):
            match count:
                case (
                    ast.Call(func=ast.Name(id="len"), args=[array])
                    | ast.Subscript(
                        value=ast.Attribute(value=array, attr="shape"), slice=ast.Constant(value=0)
                    )
                ):
                    return array, counter, None
        case (
            ast.Tuple(elts=[ast.Name(id=counter), ast.Name(id=element)]),
            ast.Call(func=ast.Name(id="enumerate"), args=[array], keywords=[]),
        ):
            return array, counter, element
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
            last = ast.Assign([ast.Name(_APPENDED, ast.Store())], value)
        case _:
            return body
    return [*body[:-1], ast.copy_location(last, body[-1])]
