"""What a name can stand for while Python code is followed. Nothing here is ever a live object of the code."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import NamedTuple

from actcli.errors import Error
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python.terms import Term


@dataclass(eq=False)
class Tensor:
    """One array or number of the code. The environment knows what it holds after changes in place."""

    initial: Term | Unknown
    sharing: list[Tensor] = field(default_factory=list)  # those that may share its memory
    is_list: bool = False  # Python's, which * repeats and + joins


class Unknown(NamedTuple):
    """Something that cannot be read. That only matters if the result depends on it."""

    error: Error


class Dotted(NamedTuple):
    """Something imported, by its full name. A built-in or a function of the formula language has no dot."""

    name: str


Lookup = Callable[[str], "Value"]  # finds a name in a live object, or raises KeyError


@dataclass(eq=False)
class Scope:
    """A module, or one call of a function. The environment holds its variables."""

    source: Source
    parent: Scope | None = None
    owner: Class | None = None  # whose method is running
    receiver: Value = None  # the first argument, which super() needs
    live: Lookup | None = None


@dataclass(eq=False)
class Closure:
    """A function that the code defines."""

    code: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: Keywords
    name: str
    kind: str = "method"  # or staticmethod, classmethod, property
    finishers: tuple[Callable[[Value], Value], ...] = ()  # what its wrappers do to its result
    owner: Class | None = None

    @property
    def positional(self) -> list[str]:
        return [arg.arg for arg in self.code.args.posonlyargs + self.code.args.args]

    @property
    def keyword_only(self) -> list[str]:
        return [arg.arg for arg in self.code.args.kwonlyargs]

    def bind(self, args: list[Value], keywords: Keywords) -> Keywords:
        """The value of each of its arguments in a call."""
        positional, rest, spare_name = self.positional, self.code.args.vararg, self.code.args.kwarg
        names = positional + self.keyword_only
        by_position = dict(zip(positional, args))
        by_name = {name: keywords[name] for name in names if name in keywords}
        spare = {name: keywords[name] for name in keywords.keys() - names}
        values = self.defaults | by_position | by_name
        if not self._takes(len(args), spare) or len(values) < len(names) or by_position.keys() & by_name:
            takes = ", ".join(names) or "none"
            raise Error(f"{self.name} was given the wrong arguments.", f"It takes {takes}.")
        if rest:
            values[rest.arg] = Items(tuple(args[len(positional) :]))
        if spare_name:
            values[spare_name.arg] = spare
        return values

    def _takes(self, count: int, spare: Keywords) -> bool:
        """Whether it has room for so many arguments by position, and for keywords that it does not name."""
        signature = self.code.args
        return bool((count <= len(self.positional) or signature.vararg) and (not spare or signature.kwarg))


@dataclass(eq=False)
class Class:
    """A class that the code defines. The environment holds its members."""

    name: str
    bases: list[Value]
    fields: list[str] = field(default_factory=list)  # annotated, as in a dataclass or a Flax module
    live: Lookup | None = None
    methods: list[str] = field(default_factory=list)  # those that take an argument beside self
    setters: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Members are looked up in `lineage`, in which a shared base comes after all that extend it."""
        inherited = [cls for base in self.bases if isinstance(base, Class) for cls in base.lineage]
        self.lineage: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]

    def imported_bases(self) -> list[str]:
        return [base.name for cls in self.lineage for base in cls.bases if isinstance(base, Dotted)]


@dataclass(eq=False)
class Instance:
    """An object of one of the code's classes. The environment holds its attributes."""

    cls: Class
    live: Lookup | None = None
    is_built: bool = False  # its constructor has finished


class Super(NamedTuple):
    instance: Instance
    after: Class


class Native(NamedTuple):
    """A callable that the reader makes itself: a bound method, a partial, a framework's layer."""

    call: Callable[[list[Value], Keywords], Value]
    attributes: Mapping[str, Value] = MappingProxyType({})


class Indices(NamedTuple):
    """The places at which a condition holds, as np.where(condition) gives them."""

    condition: Term


@dataclass(eq=False)
class Items:
    """A tuple, a list, or an array of different constants."""

    values: tuple[Value, ...]
    names: tuple[str, ...] = ()  # of a named tuple's items
    is_iterator: bool = False  # which a loop uses up


_Callable = Dotted | Closure | Class | Instance | Native
Value = Tensor | Unknown | _Callable | Super | Indices | Items | dict | slice | str | bool | None
Keywords = dict[str, Value]
Invoke = Callable[[Value, list[Value], Keywords], Value]  # calls any value with these arguments


def finished_by(finish: Callable[[Value], Value], function: Value, invoke: Invoke) -> Value:
    """The function, with `finish` applied to its results."""
    if isinstance(function, Closure):  # it stays one, so that its arguments can still be parameters
        return replace(function, finishers=(*function.finishers, finish))
    return Native(lambda args, keywords: finish(invoke(function, args, keywords)))
