"""Follow a function's statements along every branch, to the one expression that it returns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.frontends.c import values
from actcli.frontends.c.definitions import declared, plain_name, split_name
from actcli.frontends.c.expressions import Expressions
from actcli.frontends.c.names import Frame, Variable
from actcli.frontends.c.syntax import Part, descendants, field
from actcli.frontends.c.values import Value, binary, choose, convert

_NO_EFFECT = ("static_assert_declaration", "using_declaration", "attribute_declaration")
_MARKS_UNUSED = re.compile(r"(\(?\(void\)\(?\w+\)*[,;])+")


class Branch(NamedTuple):
    condition: Value
    then: "Returns"
    otherwise: "Returns"


class Returns(NamedTuple):
    """What some statements return: the branches that may, in order, and then a value if all others do."""

    branches: tuple[Branch, ...] = ()
    last: Value | None = None

    def result(self, rest: Value | None) -> Value | None:
        """`rest` is returned by what follows the statements, if there is a return in it."""
        rest = self.last or rest
        for condition, then, otherwise in reversed(self.branches):
            rest = _either(condition, then.result(rest), otherwise.result(rest))
        return rest


def _either(condition: Value, then: Value | None, otherwise: Value | None) -> Value | None:
    if not (some := then or otherwise):
        return None
    return choose(condition, then or values.no_value(some.type), otherwise or values.no_value(some.type))


class Statements(Expressions):
    def run(self, statements: Sequence[Part], frame: Frame) -> tuple[Returns, bool]:
        """What they return, and whether every way through them does."""
        branches: list[Branch] = []
        for statement in statements:
            with self.reading(statement):
                returns, has_ended = self._statement(statement, frame)
            branches += returns.branches
            if has_ended:
                return Returns(tuple(branches), returns.last), True
        return Returns(tuple(branches)), False

    def _statement(self, part: Part, frame: Frame) -> tuple[Returns, bool]:
        match part.type:
            case "compound_statement" | "if_statement":
                types, functors = dict(frame.types), dict(frame.functors)
                frame.scopes.append({})
                outcome = (
                    self._if(part, frame)
                    if part.type == "if_statement"
                    else self.run(part.named_children, frame)
                )
                frame.scopes.pop()
                frame.types, frame.functors = types, functors
                return outcome
            case "else_clause" | "attributed_statement" | "init_statement":
                return self.run(part.named_children, frame)
            case "return_statement" if part.named_children:
                value = self.converted(self._full(part.named_children[0], frame), frame.returns)
                return Returns(last=value), True
            case "declaration":
                self._declare(part, frame)
            case "alias_declaration" | "type_definition":
                name = part.child_by_field_name("name") or field(part, "declarator")
                frame.types[plain_name(self.syntax, name)] = self.type_of(
                    self.text(field(part, "type")), frame
                )
            case "expression_statement":
                if part.named_children and not self._is_idle(part):
                    self._full(part.named_children[0], frame)
            case "using_declaration" if self.definitions.has(
                split_name(self.text(part.named_children[0]))[0][-1]
            ) and not self.text(part).startswith("using std::"):
                raise self.syntax.refusal(part, "a using inside a function", "Write the names in full.")
            case kind if kind not in _NO_EFFECT:
                raise self.refusal(part)
        return Returns(), False

    def _is_idle(self, statement: Part) -> bool:
        """(void)name, or an assert that changes nothing."""
        text = self.text(statement)
        changes = any(each.type.startswith(("assignment", "update")) for each in descendants(statement))
        return bool(_MARKS_UNUSED.fullmatch(text)) or (text.startswith("assert(") and not changes)

    def _if(self, part: Part, frame: Frame) -> tuple[Returns, bool]:
        clause = field(part, "condition")
        self.run(clause.children_by_field_name("initializer"), frame)
        condition = convert(self._full(field(clause, "value"), frame), values.BOOL)
        sides = [part.children_by_field_name(side) for side in ("consequence", "alternative")]
        if condition.known is not None:
            return self.run(sides[0] if condition.known else sides[1], frame)
        other = replace(frame, types=dict(frame.types), scopes=[dict(scope) for scope in frame.scopes])
        (then, then_ends), (otherwise, otherwise_ends) = self.run(sides[0], frame), self.run(sides[1], other)
        if then_ends:
            frame.scopes = other.scopes
        elif not otherwise_ends:
            _merge(condition, frame, other)
        return Returns((Branch(condition, then, otherwise),)), then_ends and otherwise_ends

    def _declare(self, part: Part, frame: Frame) -> None:
        if field(part, "type").type == "union_specifier":
            raise self.refusal(field(part, "type"))
        written, names = self.text(field(part, "type")), part.children_by_field_name("declarator")
        is_functor = self.definitions.find((*split_name(written)[0], "operator()"), frame.place)
        if is_functor and all(
            each.type == "identifier" and self.text(each) not in frame.functors for each in names
        ):
            frame.functors |= dict.fromkeys(map(self.text, names), written)
            return
        type = self.type_of(written, frame)
        is_own = "static" not in map(self.text, part.children)
        for declarator, given in declared(part):
            if declarator.type == "function_declarator":  # T y(x) has that form too
                if not re.fullmatch(r"\w+\(\w+\)", self.text(declarator)):
                    raise self.syntax.refusal(part, "this declaration", "Give the value with =.")
                declarator, given = field(declarator, "declarator"), list(descendants(declarator))[-1]
            name = plain_name(self.syntax, declarator)
            frame.scopes[-1][name] = Variable(type, None)
            value = self.converted(self._full(given, frame), type) if given else None
            if value and not is_own and values.varies(value):
                raise self.syntax.refusal(part, "a static variable that keeps the first call's value")
            frame.scopes[-1][name] = Variable(value.type if value else type, value, is_own)

    def _full(self, part: Part, frame: Frame) -> Value:
        """An expression that is inside no other, so that the order of its assignments is certain."""
        with self.reading(part):
            match part.type:
                case "parenthesized_expression" if part.named_child_count == 1:
                    return self._full(part.named_children[0], frame)
                case "comma_expression":
                    self._full(field(part, "left"), frame)
                    return self._full(field(part, "right"), frame)
                case "assignment_expression":
                    value = self._full(field(part, "right"), frame)
                    return self._assign(
                        field(part, "left"), self.text(field(part, "operator"))[:-1], value, frame
                    )
                case "update_expression":
                    target, sign = field(part, "argument"), self.text(field(part, "operator"))[0]
                    before, after = (
                        self.value(target, frame),
                        self._assign(target, sign, values.integer(1), frame),
                    )
                    return after if self.text(part)[0] == sign else before
        return self.value(part, frame)

    def _assign(self, target: Part, sign: str, value: Value, frame: Frame) -> Value:
        if target.type != "identifier":
            raise self.refusal(target)
        name = self.text(target)
        scope = frame.scope_of(name)
        if not scope or not scope[name].is_own:
            raise Error(
                f"an assignment to {excerpt(name)}, which outlives the call, cannot be read.",
                "Declare a local variable for it.",
            )
        value = binary(sign, self.value(target, frame), value) if sign else value
        value = self.converted(value, scope[name].type)
        scope[name] = scope[name]._replace(value=value)
        return value


def _merge(condition: Value, frame: Frame, other: Frame) -> None:
    """After an if, a variable holds what the branch taken left in it."""
    for scope, other_scope in zip(frame.scopes, other.scopes):
        for name in scope.keys() & other_scope.keys():
            scope[name] = scope[name]._replace(
                value=_either(condition, scope[name].value, other_scope[name].value)
            )
