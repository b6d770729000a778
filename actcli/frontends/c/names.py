"""What a name means at a place in the code: a type, a local variable or a parameter."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import AT_LEAST_FLOAT32
from actcli.formula.tree import Node
from actcli.frontends.c.definitions import Definition, Definitions, Path, split_name
from actcli.frontends.c.syntax import Part
from actcli.frontends.c.values import FLOAT, GENERIC, TYPES, Value, common, constant, convert
from actcli.frontends.formula import builder

AUTO = "auto"
_ENABLED = re.compile(r"(?:std::)?enable_if(?:_t)?<.*,(\w+)>(?:::type)?")
_ACCUMULATOR = re.compile(r"(?:\w*::)*(?:opmath_type<(\w+)>|acc_type<(\w+),true>|MPTypeTrait<(\w+)>::Type)")


class Variable(NamedTuple):
    type: str
    value: Value | None  # until it is assigned
    is_own: bool = True  # so that assigning to it changes nothing outside the call
    items: tuple[Value, ...] = ()  # if it is an array

    @property
    def varies(self) -> bool:
        return any(value.tree.varies for value in (self.value, *self.items) if value)


@dataclass
class Frame:
    """One call of a function."""

    place: Path = ()  # its namespaces and classes
    types: dict[str, str] = field(default_factory=dict)  # a template's, and local aliases
    scopes: list[dict[str, Variable]] = field(default_factory=lambda: [{}])
    returns: str = AUTO
    template: tuple[Part, ...] = ()
    functors: dict[str, str] = field(default_factory=dict)  # the classes of local objects that are called

    def scope_of(self, name: str) -> dict[str, Variable] | None:
        return next((scope for scope in reversed(self.scopes) if name in scope), None)

    def copy(self) -> "Frame":
        """For one side of an if."""
        scopes = [dict(scope) for scope in self.scopes]
        return replace(self, types=dict(self.types), scopes=scopes, functors=dict(self.functors))

    @contextmanager
    def block(self) -> Iterator[None]:
        """What is declared inside is forgotten afterwards."""
        depth, types, functors = len(self.scopes), dict(self.types), dict(self.functors)
        self.scopes.append({})
        yield
        del self.scopes[depth:]
        self.types, self.functors = types, functors


def converted(value: Value, type: str) -> Value:
    return value if type == AUTO else convert(value, type)


def type_of(text: str, frame: Frame, definitions: Definitions) -> str:
    if found := find_type(text, frame, definitions):
        return found
    if re.search(r"[*\[]", text):
        raise Error(f"a pointer cannot be read: {excerpt(text)}.", "Take and return scalars.")
    if re.fullmatch(r"\w+", text) and not re.search(r"int|long|short|char|signed|size_t|void|\d", text):
        mend = f"If it is a float, add 'typedef float {text};'."
        raise Error(f"the type {excerpt(text)} is not defined here.", mend)
    raise Error(f"the type {excerpt(text)} cannot be read.", "Use float, double, half, int or bool.")


def find_type(text: str, frame: Frame, definitions: Definitions) -> str | None:
    """None if the text names no scalar type that can be read. Aliases are followed."""
    place, seen = frame.place, set()
    while (text := _unqualified(text)) not in seen:
        seen.add(text)
        if text == AUTO or text in frame.types:
            return frame.types.get(text, AUTO)
        if _ACCUMULATOR.fullmatch(text) or text.startswith("decltype(") or frame.scope_of(text):
            return _computed_type(text, frame)
        path, arguments = split_name(text)
        found = definitions.find(path, place)
        if not found:
            return TYPES.get(path[-1]) if re.fullmatch(r"[\w:]+", text) else None
        if arguments or not found[0].is_type:
            return None
        text, place = definitions.syntax.text(found[0].value), found[0].path[:-1]
    return None


def _unqualified(text: str) -> str:
    text = re.sub(r"\b(const|volatile|typename) | const\b", "", text)
    return match[1] if (match := _ENABLED.fullmatch(text)) else text


def _computed_type(text: str, frame: Frame) -> str | None:
    """The type that a framework accumulates another in, or the decltype of a variable."""
    if match := _ACCUMULATOR.fullmatch(text):
        stored = match[match.lastindex or 0]
        type = frame.types.get(stored) or TYPES.get(stored)
        return type and (AT_LEAST_FLOAT32 if type == GENERIC else common(type, FLOAT))
    name = text.removeprefix("decltype(").removesuffix(")")
    scope = frame.scope_of(name)
    return scope[name].type if scope and name != text else None


def parameter_types(function: Definition, definitions: Definitions) -> list[str | None]:
    """None where a parameter is no scalar."""
    text = definitions.syntax.text
    generic = [name for part in function.template if "type_" in part.type for name in part.named_children[:1]]
    frame = Frame(function.path[:-1], dict.fromkeys(map(text, generic), GENERIC))

    def scalar_type(part: Part) -> str | None:
        is_pointer = re.search(r"[*\[]", text(part.child_by_field_name("declarator")))
        return None if is_pointer else find_type(text(part.child_by_field_name("type")), frame, definitions)

    return list(map(scalar_type, function.parameters))


class Parameters:
    """The names that the user sets, with their defaults."""

    def __init__(self) -> None:
        self.defaults: dict[str, Node | None] = {}
        self._owners: dict[str, Path] = {}

    def add(self, name: str, owner: Path, type: str, default: Value | None = None) -> Value:
        if self._owners.setdefault(name, owner) != owner:
            raise Error(f"two parameters are called {excerpt(name)}.", "Rename one.")
        self.defaults.setdefault(name, default.tree if default else None)
        return constant(builder.parameter(name), type)
