"""The value of an expression, with its C type."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.frontends.c import library, values
from actcli.frontends.c.definitions import Definition, Definitions, split_name
from actcli.frontends.c.dialect import Dialect
from actcli.frontends.c.names import (
    AUTO,
    Frame,
    Parameters,
    find_type,
    parameter_types,
    unreadable_type,
)
from actcli.frontends.c.preprocess import PlacedError
from actcli.frontends.c.syntax import Part, field
from actcli.frontends.c.values import Value, convert
from actcli.frontends.formula.form import too_deep

_MOST_STEPS = 20_000  # with each call written out
_WORDS = {"": "+", "and": "&&", "or": "||", "not": "!", "not_eq": "!="}  # Syntax adds the unwritten +
_LIBRARIES = re.compile(r"(::)?((std|cuda|sycl|metal|precise|c10|hip|compat|Eigen|numext|Kokkos)::)*\w+")
_BIT_CAST = re.compile(r"reinterpret_cast|bit_cast|memcpy|_as_|^as_|(from|to)_bits")
_CONSTRUCTS = {
    **dict.fromkeys(("for_statement", "for_range_loop", "while_statement", "do_statement"), "a loop"),
    "switch_statement": "a switch",
    "goto_statement": "a goto",
    "gnu_asm_expression": "assembly",
    "pointer_expression": "a pointer",
    "subscript_expression": "an array or pointer",
    "field_expression": "a member of an object",
    "union_specifier": "a bit cast through a union",
    "lambda_expression": "a lambda inside a function",
    "assignment_expression": "an assignment inside an expression",
    "update_expression": "++ or -- inside an expression",
}


class Expressions(ABC):
    def __init__(self, definitions: Definitions, dialect: Dialect) -> None:
        self.definitions, self.syntax, self.dialect = definitions, definitions.syntax, dialect
        self.text, self.parameters = self.syntax.text, Parameters()
        self._depth = self._steps = 0

    @abstractmethod
    def outer(self, definition: Definition, frame: Frame) -> Value:
        """The value of a global, or of a member."""

    @abstractmethod
    def call(
        self, overloads: list[Definition], template: list[str], given: list[Value], frame: Frame
    ) -> Value:
        """What a function of the file returns."""

    @contextmanager
    def reading(self, part: Part, levels: int = 1) -> Iterator[None]:
        """Hold the limits, and give an error the line of the innermost part."""
        self._depth, self._steps = self._depth + levels, self._steps + 1
        try:
            if self._depth > caps.FORMULA_DEPTH:
                raise too_deep()
            if self._steps > _MOST_STEPS:
                raise Error(f"it has over {_MOST_STEPS:,} steps once its calls are expanded.", "Shorten it.")
            yield
        except PlacedError:
            raise
        except Error as error:
            raise self.syntax.error(part, error.cause.marked, error.mend) from None
        finally:
            self._depth -= levels

    def refusal(self, part: Part) -> Error:
        return self.syntax.refusal(part, _CONSTRUCTS.get(part.type) or f"this {part.type.replace('_', ' ')}")

    def type_of(self, text: str, frame: Frame) -> str:
        if found := find_type(text, frame, self.definitions):
            return found
        raise unreadable_type(text)

    def converted(self, value: Value, type: str) -> Value:
        return value if type == AUTO else convert(value, type)

    def value(self, part: Part, frame: Frame) -> Value:
        with self.reading(part):
            match part.type:
                case "number_literal" | "user_defined_literal":
                    return values.literal(self.text(part))
                case "identifier" | "type_identifier" | "qualified_identifier" | "true" | "false":
                    return self.named(self.text(part), frame)
                case "field_expression" if self.text(part).startswith("this->"):
                    return self.named(self.text(part).removeprefix("this->"), replace(frame, scopes=[{}]))
                case "parenthesized_expression" | "initializer_list" | "argument_list" if (
                    part.named_child_count == 1
                ):
                    return self.value(part.named_children[0], frame)
                case "initializer_list" | "argument_list" if not part.named_child_count:
                    return values.integer(0)
                case "unary_expression":
                    return values.unary(self._operator(part), self.value(field(part, "argument"), frame))
                case "binary_expression":
                    left = self.value(field(part, "left"), frame)
                    right, sign = self.value(field(part, "right"), frame), self._operator(part)
                    result = values.binary(sign, left, right)
                    if sign == "/" and left.known and right.known and left.known % right.known:
                        self.dialect.notes[
                            f"{excerpt(self.text(part))} is {result.known}: C divides integers."
                        ] = None
                    return result
                case "conditional_expression":
                    condition = self.value(field(part, "condition"), frame)
                    then = self.value(field(part, "consequence"), frame)
                    return values.choose(condition, then, self.value(field(part, "alternative"), frame))
                case "cast_expression" | "compound_literal_expression":
                    type = self.type_of(self.text(field(part, "type")), frame)
                    return self.converted(self.value(field(part, "value"), frame), type)
                case "call_expression":
                    return self._call(part, frame)
            raise self.refusal(part)

    def _operator(self, part: Part) -> str:
        sign = self.text(field(part, "operator"))
        return _WORDS.get(sign, sign)

    def named(self, text: str, frame: Frame) -> Value:
        if scope := frame.scope_of(text):
            if value := scope[text].value:
                return value
            raise Error(f"{excerpt(text)} is read before it has a value.", "Give it one.")
        path, template = split_name(text)
        found = self.definitions.find(path, frame.place)
        if found and not (found[-1].is_function or found[-1].is_type):
            found = [each for each in found if each.template == frame.template] or found  # of specialisations
            valued = [each for each in found if each.value] or found[:1]
            if len(valued) > 1:
                raise Error(f"{excerpt(text)} is defined more than once.", "Keep one definition.")
            with self.reading(valued[0].part, levels=2):
                return self.outer(valued[0], frame)
        is_typed = template and "numbers" in path
        type = self.type_of(template[0], frame) if is_typed else values.DOUBLE
        if constant := library.named_constant("::".join(path), type):
            return constant
        if found or len(path) > 1:
            raise Error(f"{excerpt(text)} is no number that is defined here.", "Write its value.")
        expr = ast.Constant("pi") if text == "pi" else self.parameters.add(text, ())
        return values.constant(expr, values.GENERIC)

    def _call(self, part: Part, frame: Frame) -> Value:
        arguments = field(part, "arguments")
        called = self.text(field(part, "function")).removeprefix("this->")
        text = re.sub(r"(\(\)|\{\})$", "", called)
        is_object = text != called or text in frame.functors
        text = text[1:-1] if re.fullmatch(r"\([\w:]+\)", text) else text
        if _BIT_CAST.search(text):
            raise self.syntax.refusal(part, "a bit cast")
        path, template = split_name(frame.functors.get(text, text))
        if path == ("static_cast",) or find_type(text, frame, self.definitions):
            return self.converted(
                self.value(arguments, frame), self.type_of("".join(template) or text, frame)
            )
        given = []
        for each in arguments.named_children:
            given.append(self.value(each, frame))
        found = self.definitions.find((*path, "operator()") if is_object else path, frame.place)
        overloads = [each for each in found if each.is_function]
        if library.is_overloaded(path[-1]):  # one for tensors leaves scalars to the library
            overloads = [each for each in overloads if all(parameter_types(each, self.definitions))]
        if overloads:
            with self.reading(part):
                return self.call(overloads, template, given, frame)
        if path[-2:-1] == ("numeric_limits",) and template:
            if limit := library.limit(path[-1], self.type_of(template[0], frame)):
                return limit
        elif _LIBRARIES.fullmatch("::".join(path)) and not frame.scope_of(text):
            given = [convert(each, self.type_of(template[0], frame)) for each in given] if template else given
            if value := self.dialect.call(path[-1], given, is_qualified=any(path[:-1])):
                return value
        if re.search(r"\.|->", text):
            raise self.syntax.refusal(part, "a method of an object")
        raise Error(
            f"the function {excerpt(text)} is not defined here, nor known from the math library.",
            "Put its definition beside this one.",
        )
