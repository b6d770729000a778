"""The one form that every language is lowered to: Python's own syntax tree, which is only ever read."""

import ast
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from actcli import caps
from actcli.errors import Error
from actcli.formula.tree import Node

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


def check_length(text: str, limit: int, mend: str = "Shorten it.") -> None:
    if len(text) > limit:
        raise Error(f"it is longer than {limit:,} characters.", mend)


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


def too_deep() -> Error:
    return Error(f"it is nested more than {caps.FORMULA_DEPTH} deep.", "Flatten or shorten it.")


def too_long() -> Error:
    return Error(f"written out, it has more than {caps.FORMULA_STEPS:,} steps.", "Shorten it.")


def check_size(parts: list[ast.expr], below: Callable[[ast.expr], list[ast.expr]]) -> None:
    """The limits hold with every temporary and call written out. A cast adds no depth."""
    depths: dict[ast.expr, int] = {}
    steps: dict[ast.expr, int] = {}
    for part in parts:
        inner = below(part)
        is_level = bool(inner) and not (isinstance(part, Made | Cast) and len(inner) == 1)
        depths[part] = is_level + max(map(depths.__getitem__, inner), default=0)
        steps[part] = 1 + sum(map(steps.__getitem__, inner))
        if depths[part] > caps.FORMULA_DEPTH:
            raise too_deep()
        if steps[part] > caps.FORMULA_STEPS:
            raise too_long()
