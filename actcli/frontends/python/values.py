"""What a name can stand for while Python code is followed. Nothing here is ever a live object of the code."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

from actcli.errors import Error
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python.dtypes import BOOL, INT, REAL

# Stored beside the code's own names, which cannot start with a space.
BASE_LAYER = " base"  # of an instance: the framework's layer that its class extends
RECEIVER = " first"  # of a scope: the first argument, which super() needs


class Term(NamedTuple):
    """A number, in the lowered form."""

    expr: ast.expr
    varies: bool = False
    is_array: bool = False  # and so may be changed in place
    dtype: str = REAL
    layout: object = None  # the mask or shape it was taken through; only like layouts pair up one to one
    is_mixed: bool = False  # on Python's numbers it may be an int, though not always, as max(0, x) is

    @property
    def is_truth(self) -> bool:
        return self.dtype == BOOL

    @property
    def is_float(self) -> bool:
        return not self.is_mixed and self.dtype not in (BOOL, INT)

    def one_of(self, *choices: Term) -> Term:
        """As Python's `if`, `or` and `max` give it: with the type of whichever they pick."""
        types = {REAL if each.is_float else each.dtype for each in choices}
        return self._replace(is_mixed=len(types) > 1 or any(each.is_mixed for each in choices))


@dataclass(eq=False)
class Tensor:
    """One object of the code. A change in place shows under all of its names."""

    initial: Term | Unknown
    sharing: list[Tensor] = field(default_factory=list)  # those that may share its memory
    is_list: bool = False  # Python's, which * repeats and + joins


class Unknown(NamedTuple):
    """Something that cannot be read. That only matters if the result depends on it."""

    error: Error


class Dotted(NamedTuple):
    """Something imported, by its full name. A function of the formula language has no dot."""

    name: str


Lookup = Callable[[str], "Value"]  # raises KeyError


@dataclass(eq=False)
class Scope:
    source: Source
    parent: Scope | None = None
    owner: Class | None = None  # whose method is running
    live: Lookup | None = None


@dataclass(eq=False)
class Closure:
    code: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    name: str
    kind: str = "method"  # or staticmethod, classmethod, property, custom_gradient
    note: str = ""  # for the user, if it is called
    finish: Callable[[Value], Value] | None = None  # what a wrapper does to its result
    owner: Class | None = None


@dataclass(eq=False)
class Class:
    name: str
    bases: list[Value]
    fields: list[str] = field(default_factory=list)  # annotated, as in a dataclass or a Flax module
    live: Lookup | None = None
    methods: list[str] = field(default_factory=list)  # those that take an argument beside self
    setters: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Members are looked up in this order, in which a shared base comes after all that extend it."""
        inherited = [each for base in self.bases if isinstance(base, Class) for each in base.lineage]
        self.lineage: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]

    def imported_bases(self) -> list[str]:
        return [base.name for each in self.lineage for base in each.bases if isinstance(base, Dotted)]


@dataclass(eq=False)
class Instance:
    kind: Class
    live: Lookup | None = None
    is_built: bool = False


class Super(NamedTuple):
    instance: Instance
    after: Class


class Native(NamedTuple):
    """A callable that the reader makes itself: a bound method, a partial, a framework's layer."""

    call: Callable[[list[Value], dict[str, Value]], Value]
    attributes: Mapping[str, Value] = MappingProxyType({})


class Reduced(NamedTuple):
    """A sum or a maximum of many elements, or the indices of those that are true."""

    kind: str
    term: Term
    axis: Value
    refusal: Error  # of any use but in a softmax, or as an index


@dataclass(eq=False)
class Items:
    """A tuple or a list."""

    values: tuple[Value, ...]


Value = (
    Tensor
    | Unknown
    | Dotted
    | Closure
    | Class
    | Instance
    | Super
    | Native
    | Reduced
    | Items
    | dict
    | str
    | bool
    | None
)
