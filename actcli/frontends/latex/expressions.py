"""The grammar of a formula: sums, products with and without a sign, powers, fractions and brackets."""

import ast
import re
from fractions import Fraction

from actcli.errors import Error
from actcli.frontends.latex.calls import Calls
from actcli.frontends.latex.cases import RELATIONS
from actcli.frontends.latex.conditions import cases, indicator
from actcli.frontends.latex.cursor import BRACKETS, Scope, call, is_name, is_number, literal, shown
from actcli.frontends.latex.tokens import PAIRS, partner, split, trimmed

_AROUND = {r"\lvert": "abs", r"\lfloor": "floor", r"\lceil": "ceil"}
_MARK = re.compile(r"T|[(\[] \w+ [)\]]")  # a transpose, or a layer's number


def expression(tokens: list[str], scope: Scope) -> ast.expr:
    with scope.nested():
        parts = split(trimmed(tokens), r"\over")[0]
        if len(parts) == 2:
            return ast.BinOp(expression(parts[0], scope), ast.Div(), expression(parts[1], scope))
        return _Reader(trimmed(tokens), scope).whole()


class _Reader(Calls):
    """Of one sum. What stands in brackets is read by another."""

    def read(self, tokens: list[str]) -> ast.expr:
        return expression(tokens, self.scope)

    def whole(self) -> ast.expr:
        value = self._sum()
        if self.peek():
            raise self.unexpected()
        return value

    def _sum(self) -> ast.expr:
        value = self._term()
        while sign := self.take("+", "-"):
            value = ast.BinOp(value, ast.Add() if sign == "+" else ast.Sub(), self._term())
        return value

    def _term(self) -> ast.expr:
        start, value = self.at, self._signed()
        while True:
            if self.take("/"):
                value = ast.BinOp(value, ast.Div(), self._signed())
                if self.factor_follows():
                    raise self.ambiguous(start, r"Write the fraction with \frac.")
            elif self.take("*", "."):
                value = ast.BinOp(value, ast.Mult(), self._signed())
            elif self.factor_follows():
                self._check_product(start)
                value = ast.BinOp(value, ast.Mult(), self.factor())
            else:
                return value

    def _check_product(self, start: int) -> None:
        """Of two factors that stand side by side."""
        before, ahead = self.peek(-1), " ".join(self.tokens[self.at : self.at + 7])
        if is_number(self.peek()) and self.peek(1) != "_" and (is_name(before) or is_number(before)):
            raise self.ambiguous(start, r"Put braces around an exponent, or \cdot before a number.")
        is_whole = before.isdigit() and self.peek(-2) != "^"
        if is_whole and re.match(r"\\frac (\{ \d+ \} \{ \d+ \}|\d\d)", ahead):
            raise self.ambiguous(start, r"Put + or \cdot before the fraction.")
        if is_number(before) and re.match(r"e [-+] \d", ahead):
            raise self.ambiguous(start, r"Write \cdot 10^{-3}, or \cdot e.")
        if self.scope.depth == 1 and re.fullmatch(r"\( [\d.]+ \)", ahead):
            raise self.ambiguous(start, r"Remove the equation's number, or put \cdot before the factor.")
        if (
            self.peek() == "("
            and split(self.tokens[self.at + 1 : partner(self.tokens, self.at)], *RELATIONS)[1]
        ):
            raise self.ambiguous(start, r"Remove a domain, or put \cdot before an indicator.")
        if self.tokens[self.at - 3 : self.at - 1] == ["e", "^"] and self.peek() == self.scope.variable:
            raise self.ambiguous(start, "Put braces around the exponent.")
        if re.match(r"\| [-+]", ahead) and "|" in self.tokens[start : self.at]:
            raise self.ambiguous(start, r"Write \left| and \right|.")

    def _signed(self) -> ast.expr:
        sign, value = self.take("+", "-"), self.factor()
        return ast.UnaryOp(ast.USub(), value) if sign == "-" else value

    def factor(self) -> ast.expr:
        value = self._atom()
        for mark in "_^":
            for plus in ([mark, "+"], [mark, "{", "+", "}"]):
                if self.tokens[self.at : self.at + len(plus)] == plus:
                    if isinstance(value, ast.Name):
                        raise self.ambiguous(self.at - 1, r"Rename the parameter, or write \max(0, a).")
                    self.at, value = self.at + len(plus), call("max", value, literal(0))
        if not self.take("^"):
            return value
        start, raised = self.at - 2, self.argument()
        is_e = isinstance(value, ast.Constant) and value.value == "e"
        if is_name(self.tokens[start]) and not is_e and _MARK.fullmatch(" ".join(raised)):
            raise self.ambiguous(start, "Remove an index or a transpose, or write the power plainly.")
        exponent = self.read(raised)
        return call("exp", exponent) if is_e else ast.BinOp(value, ast.Pow(), exponent)

    def _atom(self) -> ast.expr:
        token = self.peek()
        if token in PAIRS:
            return self._group()
        if token == r"\indicator" or (token in ("1", "I", "chi") and self._condition_follows()):
            return self._indicator()
        if not (self.factor_follows() or token in ("|", r"\infty")):
            raise self.unexpected()
        self.at += 1
        if token == r"\frac":
            above, below = self.argument(), self.argument()
            if above[:1] == below[:1] == ["d"] and below[1:2] == [self.scope.variable]:
                raise Error("a derivative cannot be read.", "Give the function itself.")
            return ast.BinOp(self.read(above), ast.Div(), self.read(below))
        if token == r"\sqrt":
            return self._root()
        if token == "|":
            return self._between_bars()
        if token == r"\infty":
            return ast.Constant("inf")
        if is_number(token) and (len(token) > 300 or re.match(r"0\d", token)):
            raise Error(
                f"cannot read the number {shown([token])}.", "Write a short one, with a decimal point."
            )
        return literal(Fraction(token)) if is_number(token) else self.name(token)

    def _between_bars(self) -> ast.expr:
        self.bars += 1
        with self.scope.nested():
            value = self._sum()
        if not self.take("|"):
            raise self.unexpected()
        self.bars -= 1
        return call("abs", value)

    def _group(self) -> ast.expr:
        start, opener, before = self.at, self.peek(), self.peek(-1)
        inside = self.bracketed()
        if opener == r"\begin":
            return cases(split(inside, "\\\\")[0], self.read)
        if opener in ("(", "[") and split(inside, *RELATIONS)[1]:
            return indicator(inside, self.read)
        value = self.read(inside)
        if opener == "{":  # braces do not show, so they must not change the meaning
            is_sum = bool(split(inside, "+", "-")[1]) and not split(inside, r"\over")[1]
            is_alone = before in ("", "+") and self.peek() in ("", "+", "-")
            is_product = isinstance(value, ast.BinOp) and isinstance(value.op, ast.Mult)
            if (is_sum and not is_alone) or (is_product and self.peek() == "^"):
                raise self.ambiguous(max(start - 1, 0), "Write brackets in place of the braces.")
        return call(_AROUND[opener], value) if opener in _AROUND else value

    def _condition_follows(self) -> bool:
        start = self.at + 1 + (self.peek(1) == "_")
        if self.peek(start - self.at) not in BRACKETS:
            return False
        return bool(
            split(trimmed(self.tokens[start : partner(self.tokens, start) + 1], *BRACKETS), *RELATIONS)[1]
        )

    def _indicator(self) -> ast.expr:
        self.take()
        is_subscript = self.take("_")
        if self.peek() not in BRACKETS:
            raise self.unexpected()
        test = self.bracketed()
        if is_subscript and self.tokens[self.at : self.at + 3] == ["(", self.scope.variable, ")"]:
            self.at += 3
            test = (
                test
                if split(trimmed(test, *BRACKETS), *RELATIONS)[1]
                else [self.scope.variable, r"\in", *test]
            )
        return indicator(test, self.read)

    def _root(self) -> ast.expr:
        degree = self.bracketed() if self.peek() == "[" else ["2"]
        value = self.read(self.argument())
        if degree == ["2"]:
            return call("sqrt", value)
        exponent = ast.BinOp(literal(1), ast.Div(), self.read(degree))
        if not re.fullmatch(r"\d*[13579]", "".join(degree)):
            return ast.BinOp(value, ast.Pow(), exponent)
        mirrored = ast.UnaryOp(ast.USub(), ast.BinOp(ast.UnaryOp(ast.USub(), value), ast.Pow(), exponent))
        return ast.IfExp(
            ast.Compare(value, [ast.Lt()], [literal(0)]), mirrored, ast.BinOp(value, ast.Pow(), exponent)
        )
