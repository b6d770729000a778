"""What a file defines outside its functions' bodies. Nothing is read further until it is used."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.frontends.c.syntax import Part, Syntax, descendants, field

Path = tuple[str, ...]
_CONTAINERS = (
    "translation_unit",
    "declaration_list",
    "field_declaration_list",
    "linkage_specification",
    "enumerator_list",
    "expression_statement",
    "ERROR",
)
_WITH_MEMBERS = ("struct_specifier", "class_specifier", "enum_specifier")
_PLAIN_NAMES = ("identifier", "field_identifier", "type_identifier")


class Definition(NamedTuple):
    """A function, a variable or another name for a type."""

    path: Path  # its namespaces and classes, and then its name
    part: Part  # the whole function or declaration
    template: tuple[Part, ...] = ()  # the parameters of the templates around it
    value: Part | None = None  # a variable's initialiser, or the type that is renamed
    array: Part | None = None  # an array's declarator

    @property
    def is_function(self) -> bool:
        return self.part.type in ("function_definition", "lambda_expression")

    @property
    def is_constructor(self) -> bool:
        return self.path[-2:-1] == self.path[-1:] and not self.part.child_by_field_name("type")

    @property
    def is_type(self) -> bool:
        return self.part.type in ("type_definition", "alias_declaration")

    @property
    def parameters(self) -> list[Part]:
        declarator = self.part.child_by_field_name("declarator")
        inside = descendants(declarator) if declarator else ()
        listed = next((part.named_children for part in inside if part.type == "parameter_list"), [])
        return [part for part in listed if part.text != b"void"]

    def takes(self, count: int) -> bool:
        """Whether the function can be called with so many arguments."""
        parameters = self.parameters
        return count <= len(parameters) and all("optional" in part.type for part in parameters[count:])


def split_name(text: str) -> tuple[Path, list[str]]:
    """A::b<T> as its path and its templates' arguments."""
    text = re.sub(r"\b(typename|template) ", "", text)
    arguments = [word for found in re.findall(r"<(.+?)>(?=::|$)", text) for word in found.split(",")]
    return tuple(re.sub(r"<.*?>(?=::|$)", "", text).split("::")), arguments


def declared(declaration: Part) -> Iterator[tuple[Part, Part | None]]:
    """Each declarator of a declaration, with its initialiser."""
    children = [
        (declaration.field_name_for_child(at), child)
        for at, child in enumerate(declaration.children)
        if child.is_named
    ]
    for (role, part), (next_role, following) in zip(children, [*children[1:], (None, declaration)]):
        if part.type == "init_declarator":
            yield field(part, "declarator"), field(part, "value")
        elif role == "declarator":
            yield part, following if next_role == "default_value" else None


def plain_name(syntax: Syntax, declarator: Part) -> str:
    if declarator.type in _PLAIN_NAMES:
        return syntax.text(declarator)
    kinds = {
        "pointer": "a pointer",
        "array": "an array",
        "reference": "a reference",
        "function": "a function",
    }
    raise syntax.refusal(
        declarator, kinds.get(declarator.type.removesuffix("_declarator"), "this declaration")
    )


class _Place(NamedTuple):
    """Where a part of the file stands."""

    path: Path = ()
    template: tuple[Part, ...] = ()


class Definitions:
    """All that a file defines, by full name."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.by_path: dict[Path, list[Definition]] = defaultdict(list)
        self.classes: set[Path] = set()
        self._opened: dict[Path, list[Path]] = defaultdict(list)  # base classes, and `using namespace`
        waiting = [(syntax.root, _Place())]
        while waiting:
            inside, place = self._visit(*waiting.pop())
            waiting += [(part, place) for part in reversed(inside)]

    @property
    def functions(self) -> list[Definition]:
        own = (found for path, group in self.by_path.items() for found in group if found.path == path)
        return [definition for definition in own if definition.is_function]

    def has(self, word: str) -> bool:
        """Whether anything has that name, or is inside a namespace that has."""
        return any(word in path for path in self.by_path)

    def heirs(self, owner: Path) -> list[Path]:
        """The classes that derive from one, at any remove."""
        found = [owner]
        for base in found:
            found += [
                heir
                for heir, bases in self._opened.items()
                if heir not in found and base[-1:] in (path[-1:] for path in bases)
            ]
        return found[1:]

    def constructors(self, owner: Path) -> list[Definition]:
        return [found for found in self.by_path.get(owner + owner[-1:], []) if found.is_function]

    def find(self, name: Path, place: Path) -> list[Definition]:
        """What the name means inside the namespace or class `place`."""
        if not name[0]:
            name, place = name[1:], ()
        for outer in (place[:length] for length in range(len(place), -1, -1)):
            opened = [
                outer[:length] + path for path in self._opened[outer] for length in range(len(outer) + 1)
            ]
            for scope in (outer, *opened):
                if found := self.by_path.get(scope + name):
                    return found
        return []

    def variable(self, name: Path, place: Path, template: tuple[Part, ...]) -> Definition | None:
        """As `find`, if that is a variable. Of specialisations, it is the one in the same template."""
        found = self.find(name, place)
        if not found or found[-1].is_function or found[-1].is_type:
            return None
        found = [definition for definition in found if definition.template == template] or found
        valued = [definition for definition in found if definition.value]
        if len(valued) > 1:
            raise Error(f"{excerpt('::'.join(name))} is defined more than once.", "Keep one definition.")
        return (valued + found)[0]

    def _visit(self, part: Part, place: _Place) -> tuple[list[Part], _Place]:
        """Note what the part defines. Give the parts inside it that may define more, and their place."""
        body = part.child_by_field_name("body")
        match part.type:
            case kind if kind in _CONTAINERS:
                return part.named_children, place
            case "template_declaration":
                template = (*place.template, *field(part, "parameters").named_children)
                return part.named_children, place._replace(template=template)
            case "namespace_definition" | "struct_specifier" | "class_specifier" if body:
                return [body], place._replace(path=self._enter(part, place.path))
            case "enum_specifier" if body:
                return [body], place
            case "declaration" | "field_declaration" | "type_definition":
                self._declaration(part, place)
                return [child for child in part.named_children if child.type in _WITH_MEMBERS], place
            case "using_declaration" if part.named_children:
                self._using(part, place.path)
            case _:
                self._single(part, place)
        return [], place

    def _enter(self, part: Part, outer: Path) -> Path:
        """The path of a namespace or class."""
        name = part.child_by_field_name("name")
        own = split_name(self.syntax.text(name))[0] if name else ()
        if part.children[0].type == "inline":
            self._opened[outer].append(own)
        if part.type != "namespace_definition":
            self.classes.add(outer + own)
        for bases in (child for child in part.children if child.type == "base_class_clause"):
            self._opened[outer + own] += [
                split_name(self.syntax.text(base))[0] for base in bases.named_children
            ]
        return outer + own

    def _using(self, part: Part, place: Path) -> None:
        used = split_name(self.syntax.text(part.named_children[0]))[0]
        if self.syntax.text(part).startswith("using namespace "):
            self._opened[place].append(used)
        elif found := self.find(used, place):
            self.by_path[place + used[-1:]] += found

    def _single(self, part: Part, place: _Place) -> None:
        """A part that defines one name at most."""
        name = (self.syntax.text(part.child_by_field_name("name")),)
        match part.type:
            case "enumerator":
                self._add(name, part, place, part.child_by_field_name("value"))
            case "alias_declaration":
                self._add(name, part, place, field(part, "type"))
            case "lambda_expression":
                self._add(("",), part, place)
            case "function_definition" if part.child_by_field_name("body"):
                head = re.match(r"[*&]*((?:operator\(\)|[^(])*)", self.syntax.text(field(part, "declarator")))
                self._add(split_name(head[1] if head else "")[0], part, place)

    def _declaration(self, part: Part, place: _Place) -> None:
        for declarator, value in declared(part):
            name = split_name(self.syntax.text(declarator))[0]
            if value and value.type == "lambda_expression":
                self._add(name, value, place)
            elif part.type == "type_definition":
                self._add(name, part, place, field(part, "type"))
            elif declarator.type == "array_declarator":
                name = split_name(self.syntax.text(declarator).partition("[")[0])[0]
                self._add(name, part, place, value, array=declarator)
            else:
                self._add(name, part, place, value)

    def _add(
        self, name: Path, part: Part, place: _Place, value: Part | None = None, array: Part | None = None
    ) -> None:
        path = place.path + name
        self.by_path[path].append(Definition(path, part, place.template, value, array))
