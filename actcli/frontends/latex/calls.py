"""A name in a formula: the variable, a constant, a parameter, or a function with its arguments."""

import re
from abc import ABC, abstractmethod

from actcli.errors import Error, excerpt
from actcli.formula.tree import Node
from actcli.frontends.formula import builder
from actcli.frontends.formula.builder import binary, call
from actcli.frontends.latex import names
from actcli.frontends.latex.cursor import BRACKETS, LONGEST, Cursor
from actcli.frontends.latex.tokens import split, trimmed

_USUALLY_FUNCTIONS = re.compile(r"[fgA-Z](_\w+)?|(var)?phi|psi|zeta|Gamma|Theta|Psi|(sigma|Phi)_\w+")


class Calls(Cursor, ABC):
    """The half of the grammar that reads names. `expressions.py` has the other."""

    @abstractmethod
    def read(self, tokens: list[str]) -> Node:
        """A whole expression inside this one."""

    @abstractmethod
    def factor(self) -> Node:
        """The next factor, with its power."""

    def name(self, name: str) -> Node:
        """What the name that was just taken stands for, with its arguments if it is a function."""
        scope = self.scope
        if name in scope.bound:
            return scope.bound[name]
        if name == scope.variable:
            return builder.X
        if name in scope.declared:
            return self._parameter(name)
        arguments, body = scope.definitions.get(name, ([], []))
        if body and not arguments:
            scope.called.add(name)
            return self._defined({}, body)
        if body or name in names.STANDARD or (self._bracket_follows() and names.function(name)):
            return self._applied(name)
        if name in ("e", "pi"):
            return builder.CONSTANTS[name]
        self._check_is_no_function(name)
        return self._parameter(name)

    def _bracket_follows(self) -> bool:
        """Perhaps after a power."""
        start = self.at
        if self.take("^"):
            self.argument()
        self.take("{")  # which does not show: \sigma{\sqrt 2} is a product
        follows, self.at = self.peek() in ("(", "[", r"\{"), start
        return follows

    def _check_is_no_function(self, name: str) -> None:
        stem = name.partition("_")[0]
        is_word = len(stem) > 1 and stem not in (*names.GREEK, "scale")
        # A product would not need brackets around one term.
        of_one_term = re.match(rf"\( (- )?([\w.]+ )?{re.escape(self.scope.variable)} \)", self.ahead())
        if self.peek() in ("(", "[") and (is_word or of_one_term or _USUALLY_FUNCTIONS.fullmatch(name)):
            mend = r"Define it, or if it is a factor, add \cdot."
            raise Error(f"{excerpt(name)} is not a known function.", mend)

    def _parameter(self, name: str) -> Node:
        self.scope.parameters[name] = None
        return builder.parameter(name)

    def _defined(self, arguments: dict[str, Node], body: list[str]) -> Node:
        self.scope.written_out += len(body)
        if self.scope.written_out > LONGEST:
            raise Error("it is too long once its definitions are written out.", "Shorten it.")
        outer, self.scope.bound = self.scope.bound, arguments
        value = self.read(body)
        self.scope.bound = outer
        return value

    def _applied(self, name: str) -> Node:
        start = self.at - 1
        base = self.read(self.argument()) if name == "log" and self.take("_") else None
        function, power = self._raised(name, start)
        self.scope.called.add(name)
        arguments = self._arguments(start, function)
        if (function == "log" or power) and self.peek() == "^":
            raise self.ambiguous(start, "Put brackets around the base of the power.")
        value = self._own(name, arguments) if name in self.scope.definitions else call(function, *arguments)
        value = binary("/", value, call("log", base)) if base else value
        return binary("**", value, self.read(power)) if power else value

    def _raised(self, name: str, start: int) -> tuple[str, list[str]]:
        """The function and its power, which stands before the argument. A power of -1 means the inverse."""
        function = names.function(name) or name
        power = self.argument() if self.take("^") else []
        if power[:1] == ["("]:
            raise self.ambiguous(start, "Write a derivative out, and a power without brackets.")
        if power != ["-", "1"]:
            return function, power
        if function not in names.INVERSES or name in self.scope.definitions:
            raise self.ambiguous(start, r"Write the inverse out, or use \frac.")
        return names.INVERSES[function], []

    def _own(self, name: str, arguments: list[Node]) -> Node:
        """A call of a function that the text defines."""
        parameters, body = self.scope.definitions[name]
        if len(parameters) != len(arguments):
            raise Error(f"{excerpt(name)} is given the wrong number of arguments.", "Correct them.")
        return self._defined(dict(zip(parameters, arguments)), body)

    def _arguments(self, start: int, function: str) -> list[Node]:
        if self.peek() not in BRACKETS:
            return [self._bare_argument(start, function)]
        is_unseen, inside = self.peek() == "{", self.bracketed()
        if is_unseen and function != "sqrt" and inside == trimmed(inside, *BRACKETS):
            self._check_end(start, "^")
        arguments = split(trimmed(inside, *BRACKETS), ",", ";")[0]
        if function in ("min", "max") and arguments[2:] and re.search(r"\d,\d", "".join(inside)):
            raise self.ambiguous(start, "Write numbers with a decimal point, and two arguments.")
        return list(map(self.read, arguments))

    def _bare_argument(self, start: int, function: str) -> Node:
        """One factor, or a coefficient and the variable, as in \\sin 2x."""
        variable = self.scope.variable
        has_coefficient = function != "log" and self.peek() != variable and self.peek(1) == variable
        with self.scope.nested():
            value = self.factor()
            if has_coefficient and self.peek() == variable:
                value = binary("*", value, self.factor())
        self._check_end(start, "/")
        return value

    def _check_end(self, start: int, sign: str) -> None:
        """Nothing shows where an argument without brackets ends, if the sign or a factor follows."""
        if self.peek() == sign or (self.factor_follows() and self.peek() not in names.STANDARD):
            raise self.ambiguous(start, "Put brackets around the function's argument.")
