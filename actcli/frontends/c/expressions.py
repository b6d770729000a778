"""The value of an expression, with its C type."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.frontends.c import library, values
from actcli.frontends.c.definitions import Definition, Definitions, Path, split_name
from actcli.frontends.c.dialect import Dialect
from actcli.frontends.c.names import Frame, Variable, converted, find_type, parameter_types, type_of
from actcli.frontends.c.syntax import Part, field
from actcli.frontends.c.tokens import PlacedError
from actcli.frontends.c.values import Value
from actcli.frontends.formula.limits import too_deep

_MOST_STEPS = 20_000  # with each call and loop written out
_WORDS = {"": "+", "and": "&&", "or": "||", "not": "!", "not_eq": "!="}  # Syntax adds the unwritten +
_LIBRARIES = re.compile(r"(::)?((std|cuda|sycl|metal|precise|c10|hip|compat|Eigen|numext|Kokkos)::)*\w+")
_BIT_CAST = re.compile(r"reinterpret_cast|bit_cast|memcpy|_as_|^as_|(from|to)_bits")
_LENGTH = re.compile(r"sizeof[ (](\w+)\)?/sizeof[ (]?(?:\1\[0\]|\*\1)\)?")
_NAMES = ("identifier", "type_identifier", "qualified_identifier", "true", "false")
_BRACKETS = ("parenthesized_expression", "initializer_list", "argument_list")


class Outside(Protocol):
    """What an expression may use beyond its own function."""

    def variable(self, definition: Definition, template: list[str], frame: Frame) -> Variable:
        """A global, or a member."""

    def undeclared(self, name: str) -> Value:
        """A name that nothing defines."""

    def call(
        self, candidates: list[Definition], template: list[str], given: list[Value], frame: Frame
    ) -> Value:
        """What a function of the file returns."""


class Expressions:
    def __init__(self, definitions: Definitions, dialect: Dialect, outside: Outside) -> None:
        self.definitions, self.dialect, self.outside = definitions, dialect, outside
        self.syntax, self.text = definitions.syntax, definitions.syntax.text
        self._depth = self._steps = 0

    @contextmanager
    def reading(self, part: Part, levels: int = 1) -> Iterator[None]:
        """Hold the limits, and give an error the line of the innermost part."""
        self._depth, self._steps = self._depth + levels, self._steps + 1
        try:
            if self._depth > caps.FORMULA_DEPTH:
                raise too_deep()
            if self._steps > _MOST_STEPS:
                cause = f"it has over {_MOST_STEPS:,} steps once its calls and loops are written out."
                raise Error(cause, "Shorten it.")
            yield
        except PlacedError:
            raise
        except Error as error:
            raise self.syntax.error(part, error.cause.marked, error.mend) from None
        finally:
            self._depth -= levels

    def value(self, part: Part, frame: Frame) -> Value:
        with self.reading(part):
            match part.type:
                case "number_literal" | "user_defined_literal":
                    return values.literal(self.text(part))
                case kind if kind in _BRACKETS:
                    return self._bracketed(part, frame)
                case "unary_expression":
                    return values.unary(self._operator(part), self.value(field(part, "argument"), frame))
                case "binary_expression":
                    return self._binary(part, frame)
                case "conditional_expression":
                    return self._conditional(part, frame)
                case "cast_expression" | "compound_literal_expression":
                    type = type_of(self.text(field(part, "type")), frame, self.definitions)
                    return converted(self.value(field(part, "value"), frame), type)
                case "call_expression":
                    return self._call(part, frame)
                case "subscript_expression":
                    return self._element(part, frame)
            return self.named(self._name(part), frame)

    def _bracketed(self, part: Part, frame: Frame) -> Value:
        if part.named_child_count > 1:
            raise self.syntax.refusal(part)
        return self.value(part.named_children[0], frame) if part.named_children else values.integer(0)

    def _operator(self, part: Part) -> str:
        sign = self.text(field(part, "operator"))
        return _WORDS.get(sign, sign)

    def _binary(self, part: Part, frame: Frame) -> Value:
        """A long sum nests to the left, so that side is followed in a loop."""
        steps = []
        while part.type == "binary_expression" and field(part, "left").type != "sizeof_expression":
            steps.append(part)
            part = field(part, "left")
        left = self._length(part, frame) if part.type == "binary_expression" else self.value(part, frame)
        for step in reversed(steps):
            sign, right = self._operator(step), self.value(field(step, "right"), frame)
            result = values.binary(sign, left, right)
            if sign == "/" and left.known and right.known and left.known % right.known:
                self.dialect.notes[f"{excerpt(self.text(step))} is {result.known}: C divides integers."] = (
                    None
                )
            left = result
        return left

    def _conditional(self, part: Part, frame: Frame) -> Value:
        """A chain of ?: nests to the right, so that side is followed in a loop."""
        cases = []
        while part.type == "conditional_expression":
            cases.append([self.value(field(part, role), frame) for role in ("condition", "consequence")])
            part = field(part, "alternative")
        result = self.value(part, frame)
        for condition, then in reversed(cases):
            result = values.choose(condition, then, result)
        return result

    def _name(self, part: Part) -> str:
        if part.type in _NAMES or (part.type == "field_expression" and self.text(part).startswith("this->")):
            return self.text(part)
        raise self.syntax.refusal(part)

    def named(self, text: str, frame: Frame) -> Value:
        variable = self._variable(text, frame)
        if not variable:
            return self._constant(text.removeprefix("this->"), frame)
        if variable.items:
            raise Error(f"the array {excerpt(text)} can only be read by its elements.", "Give it an index.")
        if not variable.value:
            raise Error(f"{excerpt(text)} is read before it has a value.", "Give it one.")
        return variable.value

    def _variable(self, text: str, frame: Frame) -> Variable | None:
        if text.startswith("this->"):
            text, frame = text.removeprefix("this->"), replace(frame, scopes=[{}])
        if scope := frame.scope_of(text):
            return scope[text]
        path, template = split_name(text)
        definition = self.definitions.variable(path, frame.place, frame.template)
        if not definition:
            return None
        with self.reading(definition.part, levels=2):
            return self.outside.variable(definition, template, frame)

    def _constant(self, text: str, frame: Frame) -> Value:
        """A name that is no variable."""
        path, template = split_name(text)
        is_typed = template and "numbers" in path
        type = type_of(template[0], frame, self.definitions) if is_typed else values.DOUBLE
        if constant := library.named_constant("::".join(path), type):
            return constant
        if len(path) > 1 or self.definitions.find(path, frame.place):
            raise Error(f"{excerpt(text)} is no number that is defined here.", "Write its value.")
        return self.outside.undeclared(text)

    def array(self, declarator: Part, given: Part | None, type: str, frame: Frame) -> tuple[Value, ...]:
        """The elements of an array that is declared with its values. Those left out are 0."""
        is_flat = field(declarator, "declarator").type != "array_declarator"
        if not (given and given.type == "initializer_list" and is_flat):
            raise self.syntax.refusal(declarator, "an array that is not one list of values")
        items = [converted(self.value(item, frame), type) for item in given.named_children]
        size = declarator.child_by_field_name("size")
        length = self.value(size, frame).known if size else len(items)
        if not length or not len(items) <= length <= _MOST_STEPS:
            raise self.syntax.refusal(declarator, "an array of this length")
        return (*items, *[converted(values.integer(0), type)] * (length - len(items)))

    def items(self, part: Part, frame: Frame) -> tuple[Value, ...]:
        """The elements of the array that the part names."""
        return self._items(self._name(part), frame)

    def _items(self, name: str, frame: Frame) -> tuple[Value, ...]:
        variable = self._variable(name, frame)
        if not (variable and variable.items):
            raise Error(f"{excerpt(name)} is no array whose values are given here.", "Write them out.")
        return variable.items

    def _element(self, part: Part, frame: Frame) -> Value:
        items = self.items(field(part, "argument"), frame)
        index = self._bracketed(field(part, "indices"), frame).known
        if index is None:
            raise self.syntax.refusal(part, "an index that is not constant")
        if index not in range(len(items)):
            raise Error(f"the index of {excerpt(self.text(part))} is {index}, beyond the array.", "")
        return items[index]

    def _length(self, part: Part, frame: Frame) -> Value:
        """sizeof(a)/sizeof(a[0]), which is the only use of sizeof that is read."""
        if not (found := _LENGTH.fullmatch(self.text(part))):
            raise self.syntax.refusal(field(part, "left"))
        return values.integer(len(self._items(found[1], frame)), values.UNSIGNED)

    def _call(self, part: Part, frame: Frame) -> Value:
        """A cast, or a call of one of the file's functions or the library's."""
        arguments = field(part, "arguments")
        called = self.text(field(part, "function")).removeprefix("this->")
        text = re.sub(r"(\(\)|\{\})$", "", called)
        is_object = text != called or text in frame.functors
        text = re.sub(r"^\(([\w:]+)\)$", r"\1", text)
        if _BIT_CAST.search(text):
            raise self.syntax.refusal(part, "a bit cast")
        path, template = split_name(frame.functors.get(text, text))
        if path == ("static_cast",) or find_type(text, frame, self.definitions):
            value = self.value(arguments, frame)
            return converted(value, type_of("".join(template) or text, frame, self.definitions))
        given = [self.value(argument, frame) for argument in arguments.named_children]
        if overloads := self._overloads((*path, "operator()") if is_object else path, frame):
            with self.reading(part):
                return self.outside.call(overloads, template, given, frame)
        if not frame.scope_of(text) and (found := self._library_call(part, path, template, given, frame)):
            return found
        raise self._unknown_function(part, text)

    def _overloads(self, path: Path, frame: Frame) -> list[Definition]:
        found = [
            definition for definition in self.definitions.find(path, frame.place) if definition.is_function
        ]
        if library.is_overloaded(path[-1]):  # one for tensors leaves scalars to the library
            return [function for function in found if all(parameter_types(function, self.definitions))]
        return found

    def _library_call(
        self, part: Part, path: Path, template: list[str], given: list[Value], frame: Frame
    ) -> Value | None:
        if path[-2:-1] == ("numeric_limits",) and template:
            return library.limit(path[-1], type_of(template[0], frame, self.definitions))
        if not _LIBRARIES.fullmatch("::".join(path)):
            return None
        if template:
            type = type_of(template[0], frame, self.definitions)
            given = [values.convert(value, type) for value in given]
        return self.dialect.call(path, given, self.syntax.usings(part))

    def _unknown_function(self, part: Part, name: str) -> Error:
        if re.search(r"\.|->", name):
            return self.syntax.refusal(part, "a method of an object")
        return Error(
            f"the function {excerpt(name)} is not defined here, nor known from the math library.",
            "Put its definition beside this one.",
        )
