"""The grammar of a formula: sums, products with and without a sign, powers, fractions and brackets."""

import re
from fractions import Fraction

from actcli.errors import Error
from actcli.formula.tree import ONE, ZERO, Node
from actcli.frontends.formula import builder
from actcli.frontends.formula.builder import binary, call, unary
from actcli.frontends.latex import softmax
from actcli.frontends.latex.calls import Calls
from actcli.frontends.latex.conditions import cases, indicator, is_condition
from actcli.frontends.latex.cursor import BRACKETS, Scope, is_name, is_number, shown
from actcli.frontends.latex.tokens import PAIRS, has_outside_brackets, partner, split, trimmed

_AROUND = {r"\lvert": "abs", r"\lfloor": "floor", r"\lceil": "ceil"}
_MARK = re.compile(r"T|[(\[] \w+ [)\]]")  # a transpose, or a layer's number
_POSITIVE_PART = (["_", "+"], ["_", "{", "+", "}"], ["^", "+"], ["^", "{", "+", "}"])


def expression(tokens: list[str], scope: Scope) -> Node:
    with scope.nested():
        parts = split(trimmed(tokens), r"\over")[0]
        if len(parts) == 2:
            return binary("/", expression(parts[0], scope), expression(parts[1], scope))
        return _Reader(trimmed(tokens), scope).whole()


class _Reader(Calls):
    """Of one sum. What stands in brackets is read by another."""

    def read(self, tokens: list[str]) -> Node:
        return expression(tokens, self.scope)

    def whole(self) -> Node:
        value = self._sum()
        if self.peek():
            raise self.unexpected()
        return value

    def _sum(self) -> Node:
        value = self._term()
        while sign := self.take("+", "-"):
            value = binary(sign, value, self._term())
        return value

    def _term(self) -> Node:
        start, value = self.at, self._signed()
        while True:
            if self.take("/"):
                value = binary("/", value, self._signed())
                if self.factor_follows():
                    raise self.ambiguous(start, r"Write the fraction with \frac.")
            elif self.take("*", "."):
                value = binary("*", value, self._signed())
            elif self.factor_follows():
                if mend := self._doubt_of_number() or self._doubt_of_product(start):
                    raise self.ambiguous(start, mend)
                value = binary("*", value, self.factor())
            else:
                return value

    def _doubt_of_number(self) -> str | None:
        """The mend, if what looks like a product may be one number: x^10, 2\\frac12 or 1e-3."""
        before = self.peek(-1)
        if is_number(self.peek()) and self.peek(1) != "_" and (is_name(before) or is_number(before)):
            return r"Put braces around an exponent, or \cdot before a number."
        is_whole = before.isdigit() and self.peek(-2) != "^"
        if is_whole and re.match(r"\\frac (\{ \d+ \} \{ \d+ \}|\d\d)", self.ahead()):
            return r"Put + or \cdot before the fraction."
        if is_number(before) and re.match(r"e [-+] \d", self.ahead()):
            return r"Write \cdot 10^{-3}, or \cdot e."
        return None

    def _doubt_of_product(self, start: int) -> str | None:
        """The mend, if what follows may be no factor of the term that began at `start`."""
        if self.scope.depth == 1 and re.fullmatch(r"\( [\d.]+ \)", self.ahead()):
            return r"Remove the equation's number, or put \cdot before the factor."
        if self.peek() == "(" and is_condition(self.tokens[self.at + 1 : partner(self.tokens, self.at)]):
            return r"Remove a domain, or put \cdot before an indicator."
        if self.tokens[self.at - 3 : self.at - 1] == ["e", "^"] and self.peek() == self.scope.variable:
            return "Put braces around the exponent."
        if re.match(r"\| [-+]", self.ahead()) and "|" in self.tokens[start : self.at]:
            return r"Write \left| and \right|."
        return None

    def _signed(self) -> Node:
        sign, value = self.take("+", "-"), self.factor()
        return unary("-", value) if sign == "-" else value

    def factor(self) -> Node:
        value = self._positive_part(self._atom())
        if not self.take("^"):
            return value
        start, raised = self.at - 2, self.argument()
        if value is builder.E:
            return call("exp", self.read(raised))
        if is_name(self.tokens[start]) and _MARK.fullmatch(" ".join(raised)):
            raise self.ambiguous(start, "Remove an index or a transpose, or write the power plainly.")
        return binary("**", value, self.read(raised))

    def _positive_part(self, value: Node) -> Node:
        for mark in _POSITIVE_PART:
            if self.tokens[self.at : self.at + len(mark)] == mark:
                if value.op == "parameter":
                    raise self.ambiguous(self.at - 1, r"Rename the parameter, or write \max(0, a).")
                self.at += len(mark)
                value = call("max", value, ZERO)
        return value

    def _atom(self) -> Node:
        token = self.peek()
        if token in PAIRS:
            return self._group()
        if token == r"\indicator" or (token in ("1", "I", "chi") and self._condition_follows()):
            return self._indicator()
        commands = {
            r"\frac": self._fraction,
            r"\sqrt": self._root,
            r"\sum": self._sum_of_elements,
            r"\infty": lambda: builder.INFINITY,
            "|": self._between_bars,
        }
        if token in commands:
            return commands[self.take()]()
        if is_number(token):
            return _number(self.take())
        if is_name(token):
            return self.name(self.take())
        raise self.unexpected()

    def _fraction(self) -> Node:
        above, below = self.argument(), self.argument()
        if above[:1] == below[:1] == ["d"] and below[1:2] == [self.scope.variable]:
            raise Error("a derivative cannot be read.", "Give the function itself.")
        return binary("/", self.read(above), self.read(below))

    def _root(self) -> Node:
        """One of odd degree is real below 0 too."""
        degree = self.bracketed() if self.peek() == "[" else ["2"]
        value = self.read(self.argument())
        if degree == ["2"]:
            return call("sqrt", value)
        exponent = binary("/", ONE, self.read(degree))
        root = binary("**", value, exponent)
        if not re.fullmatch(r"\d*[13579]", "".join(degree)):
            return root
        mirrored = unary("-", binary("**", unary("-", value), exponent))
        return builder.where(binary("<", value, ZERO), mirrored, root)

    def _sum_of_elements(self) -> Node:
        outer, self.scope.variable = self.scope.variable, softmax.summed_element(self)
        try:
            with self.scope.nested():
                return builder.along_row("sum", self.factor())
        finally:
            self.scope.variable = outer

    def _between_bars(self) -> Node:
        self.bars += 1
        with self.scope.nested():
            value = self._sum()
        if not self.take("|"):
            raise self.unexpected()
        self.bars -= 1
        return call("abs", value)

    def _group(self) -> Node:
        start, opener = self.at, self.peek()
        inside = self.bracketed()
        if opener == r"\begin":
            return cases(split(inside, "\\\\")[0], self.read)
        if opener in ("(", "[") and is_condition(inside):
            return indicator(inside, self.read)
        value = self.read(inside)
        if opener == "{":
            self._check_braces(start, inside, value)
        return call(_AROUND[opener], value) if opener in _AROUND else value

    def _check_braces(self, start: int, inside: list[str], value: Node) -> None:
        """Braces do not show, so they must not change the meaning."""
        is_sum = has_outside_brackets(inside, "+", "-") and not has_outside_brackets(inside, r"\over")
        is_alone = self.peek(start - 1 - self.at) in ("", "+") and self.peek() in ("", "+", "-")
        if (is_sum and not is_alone) or (value.op == "mul" and self.peek() == "^"):
            raise self.ambiguous(max(start - 1, 0), "Write brackets in place of the braces.")

    def _condition_follows(self) -> bool:
        start = self.at + 1 + (self.peek(1) == "_")
        if self.peek(start - self.at) not in BRACKETS:
            return False
        return is_condition(trimmed(self.tokens[start : partner(self.tokens, start) + 1], *BRACKETS))

    def _indicator(self) -> Node:
        self.take()
        is_subscript = self.take("_")
        if self.peek() not in BRACKETS:
            raise self.unexpected()
        test = self.bracketed()
        if is_subscript and self.tokens[self.at : self.at + 3] == ["(", self.scope.variable, ")"]:
            self.at += 3
            if not is_condition(trimmed(test, *BRACKETS)):  # then it is a set
                test = [self.scope.variable, r"\in", *test]
        return indicator(test, self.read)


def _number(token: str) -> Node:
    if len(token) > 300 or re.match(r"0\d", token):
        raise Error(f"cannot read the number {shown([token])}.", "Write a short one, with a decimal point.")
    return builder.number(Fraction(token))
