"""Follow a function's statements along every branch, to the one expression that it returns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.frontends.c import values
from actcli.frontends.c.definitions import declared, plain_name, split_name
from actcli.frontends.c.expressions import Expressions
from actcli.frontends.c.names import Frame, Variable, converted, type_of
from actcli.frontends.c.syntax import Part, descendants, field
from actcli.frontends.c.values import Value, binary, choose, convert

_NO_EFFECT = ("static_assert_declaration", "attribute_declaration")
_BLOCKS = ("compound_statement", "if_statement", "for_statement", "while_statement", "for_range_loop")
_MARKS_UNUSED = re.compile(r"(\(?\(void\)\(?\w+\)*[,;])+")
_COUNTER = re.compile(r"(std::)?(size_t|uint32_t)|unsigned( int)?")


class Branch(NamedTuple):
    condition: Value
    then: "Returns"
    otherwise: "Returns"


class Returns(NamedTuple):
    """What some statements return: the branches that may, in order, and then a value if all others do."""

    branches: tuple[Branch, ...] = ()
    last: Value | None = None
    always: bool = False  # every way through the statements returns

    def result(self, rest: Value | None = None) -> Value | None:
        """`rest` is returned by what follows the statements, if there is a return in it."""
        rest = self.last or rest
        for condition, then, otherwise in reversed(self.branches):
            rest = _either(condition, then.result(rest), otherwise.result(rest))
        return rest


def _either(condition: Value, then: Value | None, otherwise: Value | None) -> Value | None:
    if not (some := then or otherwise):
        return None
    return choose(condition, then or values.no_value(some.type), otherwise or values.no_value(some.type))


def _in_turn(outcomes: Iterator[Returns]) -> Returns:
    """Of statements that follow one another. Those after a sure return are never asked for."""
    branches: list[Branch] = []
    for outcome in outcomes:
        branches += outcome.branches
        if outcome.always:
            return outcome._replace(branches=tuple(branches))
    return Returns(tuple(branches))


def _joined(condition: Value, then: Returns, taken: Frame, otherwise: Returns, frame: Frame) -> Returns:
    """The two sides of an if. `frame` is as the else side left it, and becomes what either may leave."""
    if then.always:
        return otherwise._replace(branches=(Branch(condition, then, Returns()), *otherwise.branches))
    for scope, taken_scope in zip(frame.scopes, taken.scopes):
        for name in scope.keys() & taken_scope.keys():
            value = taken_scope[name].value
            value = value if otherwise.always else _either(condition, value, scope[name].value)
            scope[name] = scope[name]._replace(value=value)
    return Returns() if then == otherwise == Returns() else Returns((Branch(condition, then, otherwise),))


class Statements:
    def __init__(self, expressions: Expressions) -> None:
        self.expressions, self.definitions = expressions, expressions.definitions
        self.syntax, self.text = expressions.syntax, expressions.text

    def run(self, statements: Sequence[Part], frame: Frame) -> Returns:
        """What they return. Their assignments change the frame."""
        return _in_turn(self._statement(statement, frame) for statement in statements)

    def _statement(self, part: Part, frame: Frame) -> Returns:
        with self.expressions.reading(part), frame.block() if part.type in _BLOCKS else nullcontext():
            match part.type:
                case "compound_statement" | "attributed_statement" | "init_statement":
                    return self.run(part.named_children, frame)
                case "if_statement":
                    return self._if(part, frame)
                case "for_statement" | "while_statement":
                    return _in_turn(self._loop(part, frame))
                case "for_range_loop":
                    return _in_turn(self._range_loop(part, frame))
                case "return_statement" if part.named_children:
                    value = converted(self._full(part.named_children[0], frame), frame.returns)
                    return Returns(last=value, always=True)
            self._simple_statement(part, frame)
        return Returns()

    def _simple_statement(self, part: Part, frame: Frame) -> None:
        match part.type:
            case "declaration":
                self._declaration(part, frame)
            case "alias_declaration" | "type_definition":
                name = part.child_by_field_name("name") or field(part, "declarator")
                frame.types[plain_name(self.syntax, name)] = self._type(part, frame)
            case "expression_statement":
                if part.named_children and not self._is_idle(part):
                    self._full(part.named_children[0], frame)
            case "using_declaration":
                self._check_using(part)
            case kind if kind not in _NO_EFFECT:
                raise self.syntax.refusal(part)

    def _type(self, part: Part, frame: Frame) -> str:
        return type_of(self.text(field(part, "type")), frame, self.definitions)

    def _check_using(self, part: Part) -> None:
        name = split_name(self.text(part.named_children[0]))[0][-1]
        if self.definitions.has(name) and not self.text(part).startswith("using std::"):
            raise self.syntax.refusal(part, "a using inside a function", "Write the names in full.")

    def _is_idle(self, statement: Part) -> bool:
        """(void)name, or an assert that changes nothing."""
        text = self.text(statement)
        changes = any(part.type.startswith(("assignment", "update")) for part in descendants(statement))
        return bool(_MARKS_UNUSED.fullmatch(text)) or (text.startswith("assert(") and not changes)

    def _condition(self, part: Part, frame: Frame) -> Value:
        if part.type == "condition_clause":
            self.run(part.children_by_field_name("initializer"), frame)
            part = field(part, "value")
        return convert(self._full(part, frame), values.BOOL)

    def _if(self, part: Part, frame: Frame) -> Returns:
        """A chain of else-ifs nests to the right, so that side is followed in a loop."""
        sides, rest = [], [part]
        while len(rest) == 1 and rest[0].type == "if_statement":
            frame.scopes.append({})
            condition = self._condition(field(rest[0], "condition"), frame)
            then, alternative = [field(rest[0], "consequence")], rest[0].child_by_field_name("alternative")
            rest = alternative.named_children if alternative else []
            if condition.known is None:
                taken = frame.copy()
                sides.append((condition, self.run(then, taken), taken))
            elif condition.known:
                rest = then
        outcome = self.run(rest, frame)
        for condition, returns, taken in reversed(sides):
            outcome = _joined(condition, returns, taken, outcome, frame)
        return outcome

    def _loop(self, part: Part, frame: Frame) -> Iterator[Returns]:
        """The outcome of each pass through a loop whose condition is known every time."""
        for start in part.children_by_field_name("initializer"):
            if start.type == "declaration":
                self._declaration(start, frame, is_counter=True)
            else:
                self._full(start, frame)
        test = part.child_by_field_name("condition")
        while test and (goes_on := self._condition(test, frame).known) is not None:
            if not goes_on:
                return
            yield self._statement(field(part, "body"), frame)
            for update in part.children_by_field_name("update"):
                self._full(update, frame)
        raise self.syntax.refusal(part, "a loop whose length is not fixed")

    def _range_loop(self, part: Part, frame: Frame) -> Iterator[Returns]:
        name = self.text(field(part, "declarator"))
        self.run(part.children_by_field_name("initializer"), frame)
        for item in self.expressions.items(field(part, "right"), frame):
            value = converted(item, self._type(part, frame))
            frame.scopes[-1][name.lstrip("&")] = Variable(value.type, value, is_own="&" not in name)
            yield self._statement(field(part, "body"), frame)

    def _declaration(self, part: Part, frame: Frame, is_counter: bool = False) -> None:
        """A loop's counter may be unsigned, since its values are all known."""
        if field(part, "type").type == "union_specifier":
            raise self.syntax.refusal(field(part, "type"))
        if self._declares_functors(part, frame):
            return
        is_unsigned = is_counter and _COUNTER.fullmatch(self.text(field(part, "type")))
        type = values.UNSIGNED if is_unsigned else self._type(part, frame)
        is_static = "static" in map(self.text, part.children)
        for declarator, given in declared(part):
            name, variable = self._declared(declarator, given, type, frame)
            if is_static and variable.varies:
                raise self.syntax.refusal(part, "a static variable that keeps the first call's value")
            frame.scopes[-1][name] = variable._replace(is_own=not is_static)

    def _declares_functors(self, part: Part, frame: Frame) -> bool:
        """Note objects that are made only to be called, as in `Gate<T> gate;`."""
        kind, declarators = self.text(field(part, "type")), part.children_by_field_name("declarator")
        names = [self.text(declarator) for declarator in declarators]
        is_functor = self.definitions.find((*split_name(kind)[0], "operator()"), frame.place)
        if not is_functor or not all(name.isidentifier() and name not in frame.functors for name in names):
            return False
        frame.functors |= dict.fromkeys(names, kind)
        return True

    def _declared(
        self, declarator: Part, given: Part | None, type: str, frame: Frame
    ) -> tuple[str, Variable]:
        if declarator.type == "array_declarator":
            items = self.expressions.array(declarator, given, type, frame)
            return plain_name(self.syntax, field(declarator, "declarator")), Variable(type, None, items=items)
        if declarator.type == "function_declarator":  # T y(x) has that form too
            if not re.fullmatch(r"\w+\(\w+\)", self.text(declarator)):
                raise self.syntax.refusal(declarator, "this declaration", "Give the value with =.")
            declarator, given = field(declarator, "declarator"), list(descendants(declarator))[-1]
        name = plain_name(self.syntax, declarator)
        frame.scopes[-1][name] = Variable(type, None)  # its own initialiser already sees it
        if not given:
            return name, Variable(type, None)
        value = converted(self._full(given, frame), type)
        return name, Variable(value.type, value)

    def _full(self, part: Part, frame: Frame) -> Value:
        """An expression that is inside no other, so that the order of its assignments is certain."""
        with self.expressions.reading(part):
            match part.type:
                case "parenthesized_expression" if part.named_child_count == 1:
                    return self._full(part.named_children[0], frame)
                case "comma_expression":
                    self._full(field(part, "left"), frame)
                    return self._full(field(part, "right"), frame)
                case "assignment_expression":
                    sign, value = (
                        self.text(field(part, "operator"))[:-1],
                        self._full(field(part, "right"), frame),
                    )
                    return self._assign(field(part, "left"), sign, value, frame)
                case "update_expression":
                    target, sign = field(part, "argument"), self.text(field(part, "operator"))[0]
                    before = self.expressions.value(target, frame)
                    after = self._assign(target, sign, values.integer(1), frame)
                    return after if self.text(part)[0] == sign else before
        return self.expressions.value(part, frame)

    def _assign(self, target: Part, sign: str, value: Value, frame: Frame) -> Value:
        """`sign` is that of an assignment such as +=, or else empty."""
        if target.type != "identifier":
            raise self.syntax.refusal(target)
        name = self.text(target)
        scope = frame.scope_of(name)
        if not scope or not scope[name].is_own:
            raise Error(
                f"an assignment to {excerpt(name)}, which outlives the call, cannot be read.",
                "Declare a local variable for it.",
            )
        if sign:
            value = binary(sign, self.expressions.value(target, frame), value)
        value = converted(value, scope[name].type)
        scope[name] = scope[name]._replace(value=value)
        return value
