"""The one form that every language is lowered to: Python's own syntax tree, which is only ever read."""

import ast
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import NamedTuple, TypeVar

from actcli.errors import Error
from actcli.formula.tree import Node
from actcli.frontends.formula import builder
from actcli.frontends.formula.limits import too_deep as too_deep
from actcli.frontends.formula.limits import too_long as too_long
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import SIGNS

Part = TypeVar("Part", ast.expr, Node)


class Lowered(NamedTuple):
    """A function as one expression, in which equal parts may be one object.

    A number is a Constant that holds a Fraction. A name that is called is a function of the formula
    language. Any other is the variable, one of the parameters, or else pi, e or inf.
    Constant("x") is always the variable, and Constant("pi"), "e" and "inf" are never parameters.
    """

    body: ast.expr
    variable: str = "x"
    parameters: Mapping[str, ast.expr | None] = {}  # with their defaults
    name: str | None = None  # the label, if the source has one
    notes: tuple[str, ...] = ()  # what the user should be told about how it was read
    needs: tuple[tuple[ast.expr, Error], ...] = ()  # conditions on the parameters, each with its refusal
    axes: frozenset[int] = frozenset()  # that a vector function names, counted from the first

    def roots(self) -> list[ast.expr]:
        return [self.body, *(condition for condition, _ in self.needs)]

    def __reduce__(self) -> tuple:
        """Operands go first, so that no depth is too great for pickle."""
        defaults = [each for each in self.parameters.values() if each]
        return _restored, (in_order([*self.roots(), *defaults]), *self)


def _restored(_parts: list[ast.expr], *fields: object) -> Lowered:
    return Lowered._make(fields)


class Made(ast.expr):
    """A step that Python's syntax lacks, such as a cast: `make` is given the trees of the `args`."""

    _fields = ("args",)

    def __init__(self, make: Callable[..., Node], *args: ast.expr) -> None:
        self.make, self.args = make, list(args)

    def __reduce__(self) -> tuple:
        return Made, (self.make, *self.args)


class Cast(ast.expr):
    """Its value, rounded. Like any other step it may name a `format`, in place of the function's own."""

    _fields = ("value",)
    value: ast.expr


class LeftOut(ast.expr):
    """An argument that a call leaves out, which a setting of that name may still give."""

    _fields = ("default", "name")
    name: str
    default: ast.expr


def operands(part: ast.expr) -> list[ast.expr]:
    if isinstance(part, ast.Call):
        return [*part.args, *(each.value for each in part.keywords)]
    return [child for child in ast.iter_child_nodes(part) if isinstance(child, ast.expr)]


def in_order(roots: Iterable[Part], below: Callable[..., list] = operands) -> list[Part]:
    """Each distinct part once, after those below it."""
    done: dict[Part, None] = {}
    stack = list(roots)[::-1]
    while stack:
        if stack[-1] not in done and (waiting := [each for each in below(stack[-1]) if each not in done]):
            stack += reversed(waiting)
        else:
            done.setdefault(stack.pop())
    return list(done)


def as_reading(lowered: Lowered | Reading) -> Reading:
    """For the front ends that do not use the builder yet."""
    if isinstance(lowered, Reading):
        return lowered
    trees: dict[ast.expr, Node] = {}
    for part in in_order([*lowered.roots(), *filter(None, lowered.parameters.values())]):
        trees[part] = _tree(part, [trees[operand] for operand in operands(part)], lowered)
    return Reading(
        trees[lowered.body],
        lowered.variable or "x",
        {name: trees[default] if default else None for name, default in lowered.parameters.items()},
        lowered.name,
        lowered.notes,
        tuple((trees[condition], refusal) for condition, refusal in lowered.needs),
        lowered.axes,
    )


def _tree(part: ast.expr, args: list[Node], lowered: Lowered) -> Node:
    format = getattr(part, "format", None)
    match part:
        case ast.Constant(value=str(name)):
            return builder.CONSTANTS.get(name, builder.X)
        case ast.Constant():
            return builder.number(part.value)  # type: ignore[arg-type]
        case ast.Name(id=name):
            return builder.X if name == lowered.variable else builder.parameter(name)
        case LeftOut(name=name):
            return builder.left_out(name, args[0])
        case Cast():
            return builder.cast(args[0], format)
        case Made(make=make):
            return builder.defined_call("made", make, *args)
        case ast.UnaryOp(op=op):
            return builder.unary("-" if isinstance(op, ast.USub) else "not", args[0], format)
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.Compare(ops=[op]):
            return reduce(lambda a, b: builder.binary(SIGNS[type(op)], a, b, format), args)
        case ast.IfExp():
            return builder.where(args[0], args[1], args[2], format)
        case ast.Call(func=ast.Name(id=name), keywords=keywords):
            named = dict(zip((str(each.arg) for each in keywords), args[len(part.args) :]))
            return builder.call(name, *args[: len(part.args)], keywords=named, format=format)
    raise AssertionError(part)
