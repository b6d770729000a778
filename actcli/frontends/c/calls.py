"""Calls of a file's functions, written out in place, and the globals and members that they read."""

import re

from actcli.errors import Error, excerpt
from actcli.frontends.c import overloads, values
from actcli.frontends.c.definitions import Definition, Definitions, Path, plain_name
from actcli.frontends.c.dialect import Dialect
from actcli.frontends.c.expressions import Expressions
from actcli.frontends.c.names import (
    AUTO,
    Frame,
    Parameters,
    Variable,
    converted,
    find_type,
    parameter_types,
    type_of,
)
from actcli.frontends.c.statements import Statements
from actcli.frontends.c.syntax import Part, descendants, field
from actcli.frontends.c.values import GENERIC, Value
from actcli.frontends.formula import builder

_SETTINGS = re.compile(r"_?(alpha|beta|gamma|lambda?|\w*slope|scale|threshold|eps)_?", re.IGNORECASE)


def _unlike_variable(name: str, type: str | None) -> tuple[bool, ...]:
    """A key by which the likeliest input sorts first."""
    return type in (values.BOOL, values.INT), name != "x", bool(_SETTINGS.fullmatch(name))


class Calls:
    """Reads one function with `whole`. Its expressions come back here for whatever lies outside it."""

    def __init__(self, definitions: Definitions, dialect: Dialect) -> None:
        self.definitions, self.dialect = definitions, dialect
        self.syntax, self.text = definitions.syntax, definitions.syntax.text
        self.expressions = Expressions(definitions, dialect, self)
        self.statements = Statements(self.expressions)
        self.parameters = Parameters()
        self.read: set[Definition] = set()  # all that the result rests on
        self._callers: list[Definition] = []
        self._arrays: dict[Definition, Variable] = {}

    def whole(self, function: Definition) -> tuple[Value, str]:
        """The function's value and the name of its variable. Its other arguments become parameters."""
        self.syntax.check(function.part)
        with self.expressions.reading(function.part):
            types = self._needed(function)
            if not types or self._return_type(function) == "void":
                cause = "returns void, so its result cannot be read" if types else "takes no number"
                raise Error(f"{excerpt(function.path[-1])} {cause}.", "Take a number, and return one.")
            variable = min(types, key=lambda part: _unlike_variable(self._name(part), types[part]))
            own_type = self.text(field(variable, "type"))
            frame = self._frame(function, {own_type: GENERIC} if own_type in self._template(function) else {})
            given = {variable: Value(builder.X, GENERIC)}
            given |= {part: self._parameter(part, function.path, frame) for part in types if part != variable}
            return self._result(function, given, frame), self._name(variable)

    def _needed(self, function: Definition) -> dict[Part, str | None]:
        """The parameters with their types, less those that are no scalars and are never read."""
        body = re.sub(r"\(void\)\(?\w+", "", self.text(field(function.part, "body")))
        words, needed = set(re.findall(r"\w+", body)), {}
        for part, type in zip(function.parameters, parameter_types(function, self.definitions)):
            if type or words & set(re.findall(r"\w+", self.text(part.child_by_field_name("declarator")))):
                self._name(part)  # which refuses a pointer
                needed[part] = type
        return needed

    def _name(self, parameter: Part) -> str:
        """Of a parameter of a function or of a template."""
        declarator = parameter.child_by_field_name("declarator") or parameter.child_by_field_name("name")
        if "type_parameter" in parameter.type:
            return self.text(declarator or next(iter(parameter.named_children), None))
        if declarator and declarator.type == "reference_declarator":
            declarator = declarator.named_children[0]
        return plain_name(self.syntax, declarator) if declarator else ""

    def _type(self, part: Part, frame: Frame) -> str:
        return type_of(self.text(field(part, "type")), frame, self.definitions)

    def _template(self, definition: Definition) -> list[str]:
        return [self._name(part) for part in definition.template]

    def _parameter(self, part: Part, owner: Path, frame: Frame) -> Value:
        """An argument that the user sets."""
        if not self._name(part):
            return values.integer(0)
        type, given = self._type(part, frame), part.child_by_field_name("default_value")
        default = self.expressions.value(given, frame) if given else None
        return self.parameters.add(self._name(part), owner, GENERIC if type == AUTO else type, default)

    def undeclared(self, name: str) -> Value:
        if name == "pi":
            return values.constant(builder.CONSTANTS[name], GENERIC)
        return self.parameters.add(name, (), GENERIC)

    def _frame(
        self, definition: Definition, types: dict[str, str], numbers: dict[str, Value] | None = None
    ) -> Frame:
        """With its template's parameters, of which some `types` and `numbers` are known."""
        frame = Frame(definition.path[:-1], types, template=definition.template)
        for name, part in zip(self._template(definition), definition.template):
            if "type_parameter" in part.type:
                default = self.text(part.child_by_field_name("default_type"))
                types.setdefault(name, find_type(default, frame, self.definitions) or GENERIC)
            elif name:
                value = (numbers or {}).get(name) or self._parameter(part, (), frame)
                frame.scopes[0][name] = Variable(value.type, value, is_own=False)
        return frame

    def _shared(self, definition: Definition, frame: Frame) -> tuple[dict[str, str], dict[str, Value]]:
        """The template's types and numbers that a member has in common with the one that uses it."""
        names = [self._name(part) for part in definition.template if part in frame.template]
        known = frame.scopes[0].items()
        numbers = {name: variable.value for name, variable in known if name in names and variable.value}
        return {name: frame.types[name] for name in names if name in frame.types}, numbers

    def _template_arguments(
        self, definition: Definition, written: list[str], frame: Frame
    ) -> tuple[dict[str, str], dict[str, Value]]:
        """Its template's types and numbers: those that are shared, and then those written between < and >."""
        types, numbers = self._shared(definition, frame)
        open_names = [name for name in self._template(definition) if name not in types | numbers]
        for name, text in zip(open_names, written):
            if type := find_type(text, frame, self.definitions):
                types[name] = type
            elif text[:1].isdigit():
                numbers[name] = values.literal(text)
            else:
                numbers[name] = self.expressions.named(text, frame)
        return types, numbers

    def call(
        self, candidates: list[Definition], template: list[str], given: list[Value], frame: Frame
    ) -> Value:
        """`template` holds the call's arguments between < and >."""
        site = overloads.CallSite(self.definitions, self._callers, self.dialect.is_c)
        function = site.resolve(candidates, [value.type for value in given], has_template=bool(template))
        self.syntax.check(function.part)
        names = self._template(function)
        types, numbers = self._template_arguments(function, template, frame)
        for parameter, value in zip(function.parameters, given):
            if (text := self.text(field(parameter, "type"))) in names:
                types.setdefault(text, value.type)
        inner = self._frame(function, types, numbers)
        left_out = function.parameters[len(given) :]
        defaults = [self.expressions.value(field(part, "default_value"), inner) for part in left_out]
        return self._result(function, dict(zip(function.parameters, given + defaults)), inner)

    def _result(self, function: Definition, given: dict[Part, Value], frame: Frame) -> Value:
        name = excerpt(function.path[-1])
        if function in self._callers:
            raise Error(f"recursion cannot be read: {name} calls itself.", "Write it out.")
        for parameter, value in given.items():
            value = converted(value, self._type(parameter, frame))
            is_own = not self._callers or "&" not in self.text(parameter.child_by_field_name("declarator"))
            frame.scopes[0][self._name(parameter)] = Variable(value.type, value, is_own)
        frame.returns = type_of(self._return_type(function), frame, self.definitions)
        self.read.add(function)
        self._callers.append(function)
        result = self.statements.run([field(function.part, "body")], frame).result()
        self._callers.pop()
        if not result:
            raise Error(f"{name} returns nothing.", "Return its value.")
        return result

    def _return_type(self, function: Definition) -> str:
        declarator = function.part.child_by_field_name("declarator")
        if declarator and declarator.type == "pointer_declarator":
            raise self.syntax.refusal(declarator, "a pointer")
        trailing = [part for part in (declarator.children if declarator else ()) if "trailing" in part.type]
        written = trailing[0] if trailing else function.part.child_by_field_name("type")
        return self.text(written).removeprefix("->") or AUTO

    def variable(self, definition: Definition, template: list[str], frame: Frame) -> Variable:
        """A global, a member or an enumerator."""
        self.syntax.check(definition.part)
        self.read.add(definition)
        overloads.CallSite(self.definitions, self._callers, self.dialect.is_c).check_visible(definition)
        inner = self._frame(definition, *self._template_arguments(definition, template, frame))
        if definition.array:
            return self._array(definition, definition.array, inner)
        is_enumerator = definition.part.type == "enumerator"
        value = self._enumerator(definition.part, inner) if is_enumerator else self._scalar(definition, inner)
        return Variable(value.type, value)

    def _array(self, definition: Definition, declarator: Part, frame: Frame) -> Variable:
        """Its elements are no parameters, so it must be const, or else never be changed in the file."""
        if definition not in self._arrays or definition.template:
            if not self._is_const(definition) and not self.syntax.only_reads(declarator):
                raise self.syntax.refusal(declarator, "an array that may change", "Declare it const.")
            type = self._type(definition.part, frame)
            items = self.expressions.array(declarator, definition.value, type, frame)
            self._arrays[definition] = Variable(type, None, items=items)
        return self._arrays[definition]

    def _is_const(self, definition: Definition) -> bool:
        return not {"const", "constexpr"}.isdisjoint(map(self.text, definition.part.children))

    def _scalar(self, definition: Definition, frame: Frame) -> Value:
        """One that is not const may be changed by other code, so it is a parameter."""
        name, type = definition.path[-1], self._type(definition.part, frame)
        if constructors := self._setters(definition):
            value = self._constructed(constructors, name, frame)
            return converted(value, type) if value else self.parameters.add(name, definition.path, type)
        if not definition.value:
            return self.parameters.add(name, definition.path, type)
        value = converted(self.expressions.value(definition.value, frame), type)
        return (
            value
            if self._is_const(definition)
            else self.parameters.add(name, definition.path, value.type, value)
        )

    def _enumerator(self, part: Part, frame: Frame) -> Value:
        """It counts on from the last one that was given a value."""
        count = 0
        while not (given := part.child_by_field_name("value")) and part.prev_named_sibling:
            part, count = part.prev_named_sibling, count + 1
        start = self.expressions.value(given, frame) if given else values.integer(0)
        return values.binary("+", start, values.integer(count))

    def _setters(self, member: Definition) -> list[Definition]:
        """The constructors that may give the member a value, its class's and its heirs'."""
        if "static" in map(self.text, member.part.children):
            return []
        owner, found = member.path[:-1], []
        for heir in (owner, *self.definitions.heirs(owner)):
            names = {member.path[-1]} if heir == owner else {member.path[-1], owner[-1]}
            found += [made for made in self.definitions.constructors(heir) if self._mentions(made, names)]
        return found

    def _mentions(self, function: Definition, names: set[str]) -> bool:
        return any(
            self.text(part) in names for part in descendants(function.part) if "identifier" in part.type
        )

    def _constructed(self, constructors: list[Definition], name: str, frame: Frame) -> Value | None:
        """A member that its one constructor sets in its list of initialisers, from parameters."""
        constructor = constructors[0]
        takes_scalars = all(parameter_types(constructor, self.definitions))
        if len(constructors) > 1 or field(constructor.part, "body").named_children or not takes_scalars:
            return None
        for part in descendants(constructor.part):
            if part.type == "field_initializer" and self.text(part.named_children[0]) == name:
                for parameter in constructor.parameters:
                    value = self._parameter(parameter, constructor.path, frame)
                    frame.scopes[0][self._name(parameter)] = Variable(value.type, value)
                return self.expressions.value(part.named_children[-1], frame)
        return None
