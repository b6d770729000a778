"""What a file defines outside its functions' bodies. Nothing is read further until it is used."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from actcli.frontends.c.syntax import Part, Syntax, descendants, field

Path = tuple[str, ...]
_CONTAINERS = (
    "translation_unit",
    "declaration_list",
    "field_declaration_list",
    "linkage_specification",
    "enumerator_list",
    "ERROR",
)
_CLASSES = ("struct_specifier", "class_specifier")
_PLAIN_NAMES = ("identifier", "field_identifier", "type_identifier")


class Definition(NamedTuple):
    """A function, a variable or another name for a type."""

    path: Path  # its namespaces and classes, and then its name
    part: Part  # the whole function or declaration
    template: tuple[Part, ...] = ()  # the parameters of the templates around it
    value: Part | None = None  # a variable's initialiser, or the type that is renamed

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
        listed = next((each.named_children for each in inside if each.type == "parameter_list"), [])
        return [each for each in listed if each.text != b"void"]


def split_name(text: str) -> tuple[Path, list[str]]:
    """A::b<T> as its path and its templates' arguments."""
    text = re.sub(r"\b(typename|template) ", "", text)
    arguments = [each for found in re.findall(r"<(.+?)>(?=::|$)", text) for each in found.split(",")]
    return tuple(re.sub(r"<.*?>(?=::|$)", "", text).split("::")), arguments


def declared(declaration: Part) -> Iterator[tuple[Part, Part | None]]:
    """Each declarator of a declaration, with its initialiser."""
    children = [
        (declaration.field_name_for_child(at), each)
        for at, each in enumerate(declaration.children)
        if each.is_named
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


class Definitions:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.by_path: dict[Path, list[Definition]] = defaultdict(list)
        self.classes: set[Path] = set()
        self._opened: dict[Path, list[Path]] = defaultdict(list)  # base classes, and `using namespace`
        waiting: list[tuple[Part, Path, tuple[Part, ...]]] = [(syntax.root, (), ())]
        while waiting:
            waiting += reversed(list(self._visit(*waiting.pop())))

    @property
    def functions(self) -> list[Definition]:
        return [
            each
            for path, group in self.by_path.items()
            for each in group
            if each.is_function and each.path == path
        ]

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
                if heir not in found and base[-1:] in (each[-1:] for each in bases)
            ]
        return found[1:]

    def constructors(self, owner: Path) -> list[Definition]:
        return [each for each in self.by_path.get(owner + owner[-1:], []) if each.is_function]

    def find(self, name: Path, place: Path) -> list[Definition]:
        """What the name means inside the namespace or class `place`."""
        if not name[0]:
            name, place = name[1:], ()
        for outer in (place[:length] for length in range(len(place), -1, -1)):
            opened = [
                outer[:length] + each for each in self._opened[outer] for length in range(len(outer) + 1)
            ]
            for scope in (outer, *opened):
                if found := self.by_path.get(scope + name):
                    return found
        return []

    def _visit(
        self, part: Part, place: Path, template: tuple[Part, ...]
    ) -> Iterator[tuple[Part, Path, tuple[Part, ...]]]:
        """Note what the part defines, and give the parts inside it that may define more."""
        text, inside = self.syntax.text, []
        name, body = part.child_by_field_name("name"), part.child_by_field_name("body")
        if part.type in (*_CONTAINERS, "expression_statement"):
            inside = part.named_children
        elif part.type == "template_declaration":
            template, inside = (*template, *field(part, "parameters").named_children), part.named_children
        elif part.type in ("namespace_definition", *_CLASSES) and body:
            own, inside = split_name(text(name))[0] if name else (), [body]
            self._opened[place] += [own] if part.children[0].type == "inline" else []
            place += own
            self.classes |= {place} if part.type in _CLASSES else set()
            for bases in (each for each in part.children if each.type == "base_class_clause"):
                self._opened[place] += [split_name(text(each))[0] for each in bases.named_children]
        elif part.type == "using_declaration" and part.named_children:
            used = split_name(text(part.named_children[0]))[0]
            if text(part).startswith("using namespace "):
                self._opened[place].append(used)
            elif found := self.find(used, place):
                self.by_path[place + used[-1:]] += found
        elif part.type == "enum_specifier" and body:
            inside = [body]
        elif part.type == "enumerator":
            self._add(Definition((*place, text(name)), part, template, part.child_by_field_name("value")))
        elif part.type == "function_definition" and body:
            called = re.match(r"[*&]*((?:operator\(\)|[^(])*)", text(field(part, "declarator")))
            self._add(Definition(place + split_name(called[1] if called else "")[0], part, template))
        elif part.type == "lambda_expression":
            self._add(Definition((*place, ""), part, template))
        elif part.type == "alias_declaration":
            self._add(Definition((*place, text(name)), part, template, field(part, "type")))
        elif part.type in ("declaration", "field_declaration", "type_definition"):
            self._declaration(part, place, template)
            inside = [each for each in part.named_children if each.type in (*_CLASSES, "enum_specifier")]
        return ((each, place, template) for each in inside)

    def _declaration(self, part: Part, place: Path, template: tuple[Part, ...]) -> None:
        for declarator, value in declared(part):
            path = place + split_name(self.syntax.text(declarator))[0]
            if value and value.type == "lambda_expression":
                self._add(Definition(path, value, template))
            elif part.type == "type_definition":
                self._add(Definition(path, part, template, field(part, "type")))
            else:
                self._add(Definition(path, part, template, value))

    def _add(self, definition: Definition) -> None:
        self.by_path[definition.path].append(definition)
