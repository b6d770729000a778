"""From a tree back to a formula that actcli reads. Casts and formats are not shown."""

from fractions import Fraction
from typing import NamedTuple

from actcli.formula.tree import ONE, ZERO, Node, as_function, elementary, interpret, relation

_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(10)
_LONGEST = 2_000  # shared subtrees can make the text exponentially long


class _Text(NamedTuple):
    text: str
    precedence: int = _ATOM

    def within(self, precedence: int) -> str:
        """As an operand that must bind at least so tightly."""
        return self.text if self.precedence >= precedence else f"({self.text})"

    @property
    def is_condition(self) -> bool:
        return _OR <= self.precedence <= _COMPARISON


def to_text(tree: Node) -> str:
    """The tree may come from a front end, or be expanded. A very long text is cut short.

    >>> from actcli.formula.tree import X, node, parameter
    >>> to_text(X * node("tanh", X + parameter("a")))
    'x*tanh(x + a)'
    """
    return interpret((tree,), _shortened)[0].text


def _shortened(tree: Node, *args: _Text) -> _Text:
    text, precedence = _step(tree, *args) if args else _leaf(tree)
    return _Text(text if len(text) <= _LONGEST else text[:_LONGEST] + "...", precedence)


def _leaf(tree: Node) -> _Text:
    if tree.op == "const":
        return _number(tree.value)
    return _Text(tree.value if tree.op == "parameter" else tree.op)


def _number(value: Fraction) -> _Text:
    from decimal import Context

    shown = Context(prec=40).divide(value.numerator, value.denominator)
    if shown != value and max(abs(value.numerator), value.denominator) < 10**20:
        return _Text(str(value), _PRODUCT)
    return _Text(f"{shown:g}", _SIGNED if value < 0 else _ATOM)


def _step(tree: Node, *args: _Text) -> _Text:
    first, last = args[0], args[-1]
    match tree.op:
        case "add":
            return _sum(first, last)
        case "neg":
            return _Text(_negated(first.within(_PRODUCT)), _PRODUCT)
        case "mul":
            return _product(first, last)
        case "fma":
            return _sum(_product(first, args[1]), last)
        case "div":
            return _Text(f"{first.within(_PRODUCT)}/{last.within(_POWER)}", _PRODUCT)
        case "pow":
            return _Text(f"{first.within(_ATOM)}**{last.within(_ATOM)}", _POWER)
        case "tie" | "cast":
            return first
        case "select":
            return _select(tree, *args)
        case "named":
            return _named(tree, args)
        case "x" | "const" | "pi" | "floor":  # of which only floor has an argument
            return _call(tree.op, first)
        case op:
            return _Text("e") if op == "exp" and tree.args[0] is ONE else _call(elementary(op), first)


def _negated(product: str) -> str:
    return product[1:] if product[0] == "-" else "-" + product


def _sum(first: _Text, second: _Text) -> _Text:
    left, right = first.within(_SUM), second.within(_PRODUCT)
    return _Text(f"{left} - {right[1:]}" if right[0] == "-" else f"{left} + {right}", _SUM)


def _product(first: _Text, second: _Text) -> _Text:
    left, right = first.within(_PRODUCT), second.within(_PRODUCT)
    return _Text(f"{_negated(left)}*{right[1:]}" if right[0] == "-" else f"{left}*{right}", _PRODUCT)


def _call(name: str, *args: _Text) -> _Text:
    return _Text(f"{name}({', '.join(arg.text for arg in args)})")


def _named(tree: Node, args: tuple[_Text, ...]) -> _Text:
    name, keywords, _ = tree.value
    if not name.isidentifier():  # it only marks how its first argument is rounded or set
        return args[0]
    count = len(args) - len(keywords)
    named = [_Text(f"{keyword}={arg.text}") for keyword, arg in zip(keywords, args[count:])]
    return _call(name, *args[:count], *named)


def _select(tree: Node, a: _Text, b: _Text, *texts: _Text) -> _Text:
    if function := as_function(tree):
        name, count = function
        return _call(name, *(a, b)[:count])
    _, right, below, equal, above = tree.args
    if right is ZERO and below is above and a.is_condition:
        return _on_condition(tree, a, then=texts[0], otherwise=texts[1])

    def test(sign: str | None) -> _Text:
        return _Text(f"{a.within(_SUM)} {sign} {b.within(_SUM)}", _COMPARISON)

    if {below, equal, above} == {ZERO, ONE}:
        return test(relation(tree, ONE))
    if below is equal:
        return _choice(texts[2], test(">"), texts[0])
    if equal is above:
        return _choice(texts[0], test("<"), texts[2])
    return _choice(
        texts[1], test("=="), texts[2] if below is above else _choice(texts[0], test("<"), texts[2])
    )


def _on_condition(tree: Node, condition: _Text, then: _Text, otherwise: _Text) -> _Text:
    """A choice by whether a condition holds, which is how `not`, `and` and `or` are built too."""
    test, _, if_true, if_false, _ = tree.args
    if (if_true, if_false) == (ZERO, ONE):
        return _Text(f"not {condition.within(_NOT)}", _NOT)
    if if_false is ZERO and then.is_condition:
        return _Text(f"{condition.within(_AND)} and {then.within(_AND)}", _AND)
    if if_true in (test, ONE) and otherwise.is_condition:
        return _Text(f"{condition.within(_OR)} or {otherwise.within(_OR)}", _OR)
    return _choice(then, condition, otherwise)


def _choice(then: _Text, condition: _Text, otherwise: _Text) -> _Text:
    return _Text(f"{then.within(_SUM)} if {condition.text} else {otherwise.text}", _CHOICE)
