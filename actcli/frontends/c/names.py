"""What a name means at a place in the code: a type, a local variable or a parameter."""

import ast
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import AT_LEAST_FLOAT32
from actcli.frontends.c.definitions import Definition, Definitions, Path, split_name
from actcli.frontends.c.syntax import Part
from actcli.frontends.c.values import FLOAT, GENERIC, TYPES, Value, common

AUTO = "auto"
_ENABLED = re.compile(r"(?:std::)?enable_if(?:_t)?<.*,(\w+)>(?:::type)?")
_ACCUMULATOR = re.compile(r"(?:\w*::)*(?:opmath_type<(\w+)>|acc_type<(\w+),true>|MPTypeTrait<(\w+)>::Type)")


class Variable(NamedTuple):
    type: str
    value: Value | None  # until it is assigned
    is_own: bool = True  # so that assigning to it changes nothing outside the call


@dataclass
class Frame:
    """One call of a function."""

    place: Path = ()
    types: dict[str, str] = field(default_factory=dict)
    scopes: list[dict[str, Variable]] = field(default_factory=lambda: [{}])
    returns: str = AUTO
    template: tuple[Part, ...] = ()
    functors: dict[str, str] = field(
        default_factory=dict
    )  # local objects that are called, with their classes

    def scope_of(self, name: str) -> dict[str, Variable] | None:
        return next((scope for scope in reversed(self.scopes) if name in scope), None)


def find_type(text: str, frame: Frame, definitions: Definitions) -> str | None:
    """None if the text names no scalar type that can be read."""
    place, seen = frame.place, set()
    while (text := re.sub(r"\b(const|volatile|typename) | const\b", "", text)) not in seen:
        seen.add(text)
        if text == AUTO or text in frame.types:
            return frame.types.get(text, AUTO)
        if match := _ENABLED.fullmatch(text):
            text = match[1]
            continue
        if match := _ACCUMULATOR.fullmatch(text):
            type = frame.types.get(stored := match[match.lastindex or 0]) or TYPES.get(stored)
            return type and (AT_LEAST_FLOAT32 if type == GENERIC else common(type, FLOAT))
        scope = frame.scope_of(variable := text.removeprefix("decltype(").removesuffix(")"))
        if scope:
            return scope[variable].type if variable != text else None
        path, arguments = split_name(text)
        found = definitions.find(path, place)
        if not found or arguments:
            return None if arguments or re.search(r"[^\w:]", text) else TYPES.get(path[-1])
        if not found[0].is_type:
            return None
        text, place = definitions.syntax.text(found[0].value), found[0].path[:-1]
    return None


def parameter_types(function: Definition, definitions: Definitions) -> list[str | None]:
    """None where a parameter is no scalar."""
    text = definitions.syntax.text
    generic = [part for each in function.template for part in each.named_children[:1] if "type_" in each.type]
    frame = Frame(function.path[:-1], dict.fromkeys(map(text, generic), GENERIC))
    return [
        None
        if re.search(r"[*\[]", text(each.child_by_field_name("declarator")))
        else find_type(text(each.child_by_field_name("type")), frame, definitions)
        for each in function.parameters
    ]


def unreadable_type(text: str) -> Error:
    if re.search(r"[*\[]", text):
        return Error(f"a pointer cannot be read: {excerpt(text)}.", "Take and return scalars.")
    if re.fullmatch(r"\w+", text) and not re.search(r"int|long|short|char|signed|size_t|void|\d", text):
        return Error(
            f"the type {excerpt(text)} is not defined here.",
            f"If it is a float, add 'typedef float {text};'.",
        )
    return Error(f"the type {excerpt(text)} cannot be read.", "Use float, double, half, int or bool.")


class Parameters:
    """The names that the user sets, with their defaults."""

    def __init__(self) -> None:
        self.defaults: dict[str, ast.expr | None] = {}
        self._owners: dict[str, Path] = {}

    def add(self, name: str, owner: Path, default: Value | None = None) -> ast.expr:
        if self._owners.setdefault(name, owner) != owner:
            raise Error(f"two parameters are called {excerpt(name)}.", "Rename one.")
        self.defaults.setdefault(name, default and default.expr)
        return ast.Name(name)
