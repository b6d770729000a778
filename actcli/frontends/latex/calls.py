"""A name in a formula: the variable, a constant, a parameter, or a function with its arguments."""

import ast
import re
from abc import ABC, abstractmethod

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.frontends.latex import names
from actcli.frontends.latex.cursor import BRACKETS, Cursor, call
from actcli.frontends.latex.tokens import split, trimmed

_USUALLY_FUNCTIONS = re.compile(r"[fgA-Z](_\w+)?|(var)?phi|psi|zeta|Gamma|Theta|Psi|(sigma|Phi)_\w+")


class Calls(Cursor, ABC):
    @abstractmethod
    def read(self, tokens: list[str]) -> ast.expr:
        """A whole expression inside this one."""

    @abstractmethod
    def factor(self) -> ast.expr:
        """The next factor, with its power."""

    def name(self, name: str) -> ast.expr:
        scope = self.scope
        if name in scope.bound:
            return scope.bound[name]
        if name == scope.variable:
            return ast.Constant("x")
        if name in scope.declared:
            return self._parameter(name)
        arguments, body = scope.definitions.get(name, ([], []))
        if body and not arguments:
            scope.called.add(name)
            return self._defined({}, body)
        start = self.at
        if self.take("^"):
            self.argument()
        self.take("{")  # which does not show: \sigma{\sqrt 2} is a product
        is_called = self.peek() in ("(", "[", r"\{")
        self.at = start
        if body or name in names.STANDARD or (is_called and names.function(name)):
            return self._applied(name)
        if name in ("e", "pi"):
            return ast.Constant(name)
        is_word = len(name.partition("_")[0]) > 1 and name.partition("_")[0] not in (*names.GREEK, "scale")
        of_one_term = re.match(
            rf"\( (- )?([\w.]+ )?{re.escape(scope.variable)} \)", " ".join(self.tokens[start : start + 5])
        )  # whose brackets a product would not need
        if self.peek() in ("(", "[") and (is_word or of_one_term or _USUALLY_FUNCTIONS.fullmatch(name)):
            raise Error(
                f"{excerpt(name)} is not a known function.", r"Define it, or if it is a factor, add \cdot."
            )
        return self._parameter(name)

    def _parameter(self, name: str) -> ast.expr:
        self.scope.parameters[name] = None
        return ast.Name(name)

    def _defined(self, arguments: dict[str, ast.expr], body: list[str]) -> ast.expr:
        self.scope.written_out += len(body)
        if self.scope.written_out > caps.FORMULA_LENGTH:
            raise Error("it is too long once its definitions are written out.", "Shorten it.")
        outer, self.scope.bound = self.scope.bound, arguments
        value = self.read(body)
        self.scope.bound = outer
        return value

    def _applied(self, name: str) -> ast.expr:
        start, function = self.at - 1, names.function(name) or name
        base = self.read(self.argument()) if name == "log" and self.take("_") else None
        power = self.argument() if self.take("^") else []
        if power[:1] == ["("]:
            raise self.ambiguous(start, "Write a derivative out, and a power without brackets.")
        if power == ["-", "1"]:
            if function not in names.INVERSES or name in self.scope.definitions:
                raise self.ambiguous(start, r"Write the inverse out, or use \frac.")
            function, power = names.INVERSES[function], []
        self.scope.called.add(name)
        arguments = self._arguments(start, function)
        if (function == "log" or power) and self.peek() == "^":
            raise self.ambiguous(start, "Put brackets around the base of the power.")
        if name in self.scope.definitions:
            own, body = self.scope.definitions[name]
            if len(own) != len(arguments):
                raise Error(f"{excerpt(name)} is given the wrong number of arguments.", "Correct them.")
            value = self._defined(dict(zip(own, arguments)), body)
        else:
            value = call(function, *arguments)
        value = ast.BinOp(value, ast.Div(), call("log", base)) if base else value
        return ast.BinOp(value, ast.Pow(), self.read(power)) if power else value

    def _arguments(self, start: int, function: str) -> list[ast.expr]:
        if self.peek() in BRACKETS:
            is_unseen, inside = self.peek() == "{", self.bracketed()
            if is_unseen and function != "sqrt" and inside == trimmed(inside, *BRACKETS):
                self._check_end(start, "^")
            arguments = split(trimmed(inside, *BRACKETS), ",", ";")[0]
            if function in ("min", "max") and arguments[2:] and re.search(r"\d,\d", "".join(inside)):
                raise self.ambiguous(start, "Write numbers with a decimal point, and two arguments.")
            return [self.read(each) for each in arguments]
        is_coefficient = (
            function != "log" and self.peek() != self.scope.variable and self.peek(1) == self.scope.variable
        )
        with self.scope.nested():
            value = self.factor()
            if is_coefficient and self.peek() == self.scope.variable:  # sin 2x
                value = ast.BinOp(value, ast.Mult(), self.factor())
        self._check_end(start, "/")
        return [value]

    def _check_end(self, start: int, sign: str) -> None:
        """Nothing shows where an argument without brackets ends, if the sign or a factor follows."""
        if self.peek() == sign or (self.factor_follows() and self.peek() not in names.STANDARD):
            raise self.ambiguous(start, "Put brackets around the function's argument.")
