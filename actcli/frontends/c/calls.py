"""Calls of a file's functions, written out in place, and the globals and members that they read."""

import ast
import re

from actcli.errors import Error, excerpt
from actcli.frontends.c import library, values
from actcli.frontends.c.definitions import Definition, Definitions, Path, plain_name
from actcli.frontends.c.dialect import Dialect
from actcli.frontends.c.names import AUTO, Frame, Variable, find_type, parameter_types
from actcli.frontends.c.statements import Statements
from actcli.frontends.c.syntax import Part, descendants, field
from actcli.frontends.c.values import GENERIC, Value

_SETTINGS = re.compile(r"_?(alpha|beta|gamma|lambda?|\w*slope|scale|threshold|eps)_?", re.IGNORECASE)


def _unlike_variable(name: str, type: str | None) -> tuple[bool, ...]:
    return type in (values.BOOL, values.INT), name != "x", bool(_SETTINGS.fullmatch(name))


class Calls(Statements):
    def __init__(self, definitions: Definitions, dialect: Dialect) -> None:
        super().__init__(definitions, dialect)
        self.read: list[Definition] = []  # all that the result rests on
        self._open: list[Definition] = []

    def whole(self, function: Definition) -> tuple[Value, str]:
        """The function's value and the name of its variable."""
        self.syntax.check(function.part)
        with self.reading(function.part):
            types = self._needed(function)
            if not types or self._return_type(function) == "void":
                cause = "returns void, so its result cannot be read" if types else "takes no number"
                raise Error(f"{excerpt(function.path[-1])} {cause}.", "Take a number, and return one.")
            variable = min(types, key=lambda each: _unlike_variable(self._name(each), types[each]))
            own_type = self.text(field(variable, "type"))
            frame = self._frame(function, {own_type: GENERIC} if own_type in self._template(function) else {})
            given = {
                each: Value(ast.Constant("x"), GENERIC)
                if each == variable
                else self._parameter(each, function.path, frame)
                for each in types
            }
            return self._result(function, given, frame), self._name(variable)

    def _needed(self, function: Definition) -> dict[Part, str | None]:
        """The parameters with their types, less those that are no scalars and are never read."""
        body = re.sub(r"\(void\)\(?\w+", "", self.text(field(function.part, "body")))
        words, needed = set(re.findall(r"\w+", body)), {}
        for each, type in zip(function.parameters, parameter_types(function, self.definitions)):
            if type or words & set(re.findall(r"\w+", self.text(each.child_by_field_name("declarator")))):
                self._name(each)  # which refuses a pointer
                needed[each] = type
        return needed

    def _name(self, parameter: Part) -> str:
        """Of a parameter of a function or of a template."""
        declarator = parameter.child_by_field_name("declarator") or parameter.child_by_field_name("name")
        if "type_parameter" in parameter.type:
            return self.text(declarator or next(iter(parameter.named_children), None))
        if declarator and declarator.type == "reference_declarator":
            declarator = declarator.named_children[0]
        return plain_name(self.syntax, declarator) if declarator else ""

    def _template(self, definition: Definition) -> list[str]:
        return [self._name(each) for each in definition.template]

    def _parameter(self, part: Part, owner: Path, frame: Frame) -> Value:
        """An argument that the user sets."""
        if not self._name(part):
            return values.integer(0)
        type = self.type_of(self.text(field(part, "type")), frame)
        default = part.child_by_field_name("default_value")
        expr = self.parameters.add(self._name(part), owner, self.value(default, frame) if default else None)
        return values.constant(expr, GENERIC if type == AUTO else type)

    def _frame(
        self, definition: Definition, types: dict[str, str], given: dict[str, Value] | None = None
    ) -> Frame:
        """With its template's parameters, of which some types and values are known."""
        frame = Frame(definition.path[:-1], types, template=definition.template)
        for name, part in zip(self._template(definition), definition.template):
            if "type_parameter" in part.type:
                default = find_type(
                    self.text(part.child_by_field_name("default_type")), frame, self.definitions
                )
                types.setdefault(name, default or GENERIC)
            elif name:
                value = (given or {}).get(name) or self._parameter(part, (), frame)
                frame.scopes[0][name] = Variable(value.type, value, is_own=False)
        return frame

    def _shared(self, definition: Definition, frame: Frame) -> tuple[dict[str, str], dict[str, Value]]:
        """The template's types and values that a member has in common with the one that uses it."""
        names = [self._name(each) for each in definition.template if each in frame.template]
        numbers = {name: each.value for name, each in frame.scopes[0].items() if name in names and each.value}
        return {name: frame.types[name] for name in names if name in frame.types}, numbers

    def call(
        self, overloads: list[Definition], template: list[str], given: list[Value], frame: Frame
    ) -> Value:
        function = self._overload(overloads, given, has_template=bool(template))
        self.syntax.check(function.part)
        self._check_override(function)
        names = self._template(function)
        types, numbers = self._shared(function, frame)
        for name, text in zip([name for name in names if name not in types | numbers], template):
            if type := find_type(text, frame, self.definitions):
                types[name] = type
            else:
                numbers[name] = values.literal(text) if text[:1].isdigit() else self.named(text, frame)
        for parameter, value in zip(function.parameters, given):
            if (text := self.text(field(parameter, "type"))) in names:
                types.setdefault(text, value.type)
        inner = self._frame(function, types, numbers)
        defaults = [
            self.value(field(each, "default_value"), inner) for each in function.parameters[len(given) :]
        ]
        return self._result(function, dict(zip(function.parameters, given + defaults)), inner)

    def _check_override(self, function: Definition) -> None:
        """Which class's method a base class calls depends on the object."""
        owner, name = function.path[:-1], function.path[-1]
        callers = [each.path[:-1] for each in self._open]
        for heir in self.definitions.heirs(owner) if callers[-1:] == [owner] else ():
            if heir in callers and (*heir, name) in self.definitions.by_path:
                cause = f"a call of {excerpt(name)}, which a derived class overrides, cannot be read."
                raise Error(cause, "Move the caller into the derived class.")

    def _overload(self, overloads: list[Definition], given: list[Value], has_template: bool) -> Definition:
        """The one whose types are those of the arguments; else the only one that takes as many.

        Template arguments choose among specialisations, which are not told apart.
        """
        name, types = overloads[0].path[-1], [each.type for each in given]
        fitting = [
            each
            for each in overloads
            if len(given) <= len(each.parameters)
            and all("optional" in part.type for part in each.parameters[len(given) :])
        ]
        exact = [each for each in fitting if parameter_types(each, self.definitions)[: len(given)] == types]
        if len(fitting) > 1:
            fitting = [each for each in fitting if all(parameter_types(each, self.definitions))]
        if len(fitting) > 1 and GENERIC not in types and not has_template:
            fitting = exact or [each for each in fitting if each.template]
        is_late = any(map(self._is_later, fitting)) and not self._is_later(overloads[0])
        if (
            len(fitting) != 1
            or is_late
            or (library.is_overloaded(name) and not exact and not self.dialect.is_c)
        ):
            raise Error(
                f"it is not clear which {excerpt(name)} is called.", "Keep one, which takes these types."
            )
        return fitting[0]

    def _is_later(self, definition: Definition) -> bool:
        """Outside a class, a function sees what is defined after it only if it was also declared before."""
        is_member = definition.path[:-1] in self.definitions.classes
        return (
            bool(self._open) and not is_member and self._open[-1].part.start_byte < definition.part.start_byte
        )

    def _result(self, function: Definition, given: dict[Part, Value], frame: Frame) -> Value:
        if function in self._open:
            raise Error(
                f"recursion cannot be read: {excerpt(function.path[-1])} calls itself.", "Write it out."
            )
        for parameter, value in given.items():
            value = self.converted(value, self.type_of(self.text(field(parameter, "type")), frame))
            is_own = not self._open or "&" not in self.text(parameter.child_by_field_name("declarator"))
            frame.scopes[0][self._name(parameter)] = Variable(value.type, value, is_own)
        frame.returns = self.type_of(self._return_type(function), frame)
        self.read.append(function)
        self._open.append(function)
        result = self.run([field(function.part, "body")], frame)[0].result(None)
        self._open.pop()
        if not result:
            raise Error(f"{excerpt(function.path[-1])} returns nothing.", "Return its value.")
        return result

    def _return_type(self, function: Definition) -> str:
        declarator = function.part.child_by_field_name("declarator")
        if declarator and declarator.type == "pointer_declarator":
            raise self.syntax.refusal(declarator, "a pointer")
        trailing = [each for each in (declarator.children if declarator else ()) if "trailing" in each.type]
        written = trailing[0] if trailing else function.part.child_by_field_name("type")
        return self.text(written).removeprefix("->") or AUTO

    def outer(self, definition: Definition, frame: Frame) -> Value:
        """One that is not const may be changed by other code, so it is a parameter."""
        name, part = definition.path[-1], definition.part
        self.syntax.check(part)
        self.read.append(definition)
        inner = self._frame(definition, *self._shared(definition, frame))
        if part.type == "enumerator":
            return self._enumerator(part, inner)
        type, owner = self.type_of(self.text(field(part, "type")), inner), definition.path[:-1]
        if self._is_later(definition) and owner and self.definitions.find((name,), owner[:-1]):
            raise Error(f"it is not clear which {excerpt(name)} is read.", "Define it before it is used.")
        constructors = [
            each
            for heir in (owner, *self.definitions.heirs(owner))
            for each in self.definitions.constructors(heir)
            if self._mentions(each, name) or (heir != owner and self._mentions(each, owner[-1]))
        ]
        if "static" in map(self.text, part.children):
            constructors = []
        if constructors and (value := self._constructed(constructors, name, inner)):
            return self.converted(value, type)
        default = None
        if definition.value and not constructors:
            default = self.converted(self.value(definition.value, inner), type)
        if default and {"const", "constexpr"} & set(map(self.text, part.children)):
            return default
        type = default.type if default else type
        return values.constant(self.parameters.add(name, definition.path, default), type)

    def _enumerator(self, part: Part, frame: Frame) -> Value:
        """It counts on from the last one that was given a value."""
        count = 0
        while not (given := part.child_by_field_name("value")) and part.prev_named_sibling:
            part, count = part.prev_named_sibling, count + 1
        return values.binary(
            "+", self.value(given, frame) if given else values.integer(0), values.integer(count)
        )

    def _mentions(self, constructor: Definition, name: str) -> bool:
        return any(
            self.text(each) == name for each in descendants(constructor.part) if "identifier" in each.type
        )

    def _constructed(self, constructors: list[Definition], name: str, frame: Frame) -> Value | None:
        """A member that its one constructor sets in its list of initialisers, from parameters."""
        constructor = constructors[0]
        takes_scalars = all(parameter_types(constructor, self.definitions))
        if len(constructors) > 1 or field(constructor.part, "body").named_children or not takes_scalars:
            return None
        for part in descendants(constructor.part):
            if part.type == "field_initializer" and self.text(part.named_children[0]) == name:
                for each in constructor.parameters:
                    value = self._parameter(each, constructor.path, frame)
                    frame.scopes[0][self._name(each)] = Variable(value.type, value)
                return self.value(part.named_children[-1], frame)
        return None
