"""From a tree to LaTeX that needs no package."""

from fractions import Fraction
from typing import NamedTuple

from actcli.formula.tree import ONE, Elementary, Node, as_function, elementary, interpret, relation

_SUM, _PRODUCT, _FRACTION, _ATOM = range(4)
_LONGEST = 4_000  # shared subtrees can make the text exponentially long
_NAMES = {
    "sigmoid": r"\sigma",
    "normal_cdf": r"\Phi",
    "normal_pdf": r"\varphi",
    "log": r"\ln",
    "atan": r"\arctan",
}
_BUILT_IN = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_RELATIONS: dict[str | None, str] = {"<=": r"\le", "==": "=", "!=": r"\ne", ">=": r"\ge", "<": "<", ">": ">"}
_PIECEWISE = {"sign": r"\mathrm{sign}", "min": r"\min", "max": r"\max"}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi psi omega"


class _Latex(NamedTuple):
    text: str
    precedence: int = _ATOM
    cases: tuple[tuple[str, str], ...] = ()  # values and conditions, so that nested choices are one list

    def within(self, precedence: int) -> str:
        """As an operand that must bind at least so tightly."""
        return self.text if self.precedence >= precedence else rf"\left({self.text}\right)"


def typeset(tree: Node) -> str:
    r"""The tree must be expanded. A part that is very long becomes dots.

    >>> from actcli.formula.tree import X, node, parameter
    >>> print(typeset(X * node("sigmoid", parameter("beta") * X)))
    x\,\sigma\left(\beta\,x\right)
    """
    return interpret((tree,), _shortened)[0].text


def _shortened(tree: Node, *args: _Latex) -> _Latex:
    found = _step(tree, *args) if args else _leaf(tree)
    return found if len(found.text) <= _LONGEST else _Latex(r"\ldots")


def _leaf(tree: Node) -> _Latex:
    if tree.op == "const":
        size = _number(abs(tree.value))
        return _Latex("-" + size.text, _SUM) if tree.value < 0 else size
    if tree.op == "parameter":
        stem, _, subscript = tree.value.partition("_")
        return _Latex(f"{_word(stem)}_{{{_word(subscript)}}}" if subscript else _word(stem))
    return _Latex(r"\pi" if tree.op == "pi" else tree.op)


def _word(word: str) -> str:
    if word in _GREEK.split():
        return "\\" + word
    return word if len(word) == 1 or word.isdigit() else r"\mathrm{" + word.replace("_", r"\_") + "}"


def _number(value: Fraction) -> _Latex:
    from decimal import Context

    shown = Context(prec=20).divide(value.numerator, value.denominator)
    if shown != value and value.denominator < 10**6:
        return _Latex(rf"\frac{{{value.numerator}}}{{{value.denominator}}}", _FRACTION)
    mantissa, _, exponent = f"{shown:g}".partition("e")
    return _Latex(rf"{mantissa} \cdot 10^{{{int(exponent)}}}", _PRODUCT) if exponent else _Latex(mantissa)


def _step(tree: Node, *args: _Latex) -> _Latex:
    a, b = args[0], args[-1]
    match tree.op:
        case "add":
            return _Latex(f"{a.text} - {b.text[1:]}" if b.text[0] == "-" else f"{a.text} + {b.text}", _SUM)
        case "neg":
            return _Latex("-" + a.within(_PRODUCT), _SUM)
        case "mul":
            return _product(tree, a, b)
        case "div":
            return _Latex(rf"\frac{{{a.text}}}{{{b.text}}}", _FRACTION)
        case "pow":
            return _Latex(f"{a.within(_ATOM)}^{{{b.text}}}", _FRACTION)
        case "floor":
            return _Latex(rf"\left\lfloor {a.text} \right\rfloor")
        case "tie" | "x" | "const" | "pi":  # of which only a tie has arguments
            return a
        case "select":
            return _select(tree, *args)
        case op:
            return _Latex("e") if (op, tree.args[0]) == ("exp", ONE) else _applied(elementary(op), a)


def _product(tree: Node, a: _Latex, b: _Latex) -> _Latex:
    right = b.within(_PRODUCT)
    between = r" \cdot " if right[0].isdigit() or right.startswith(r"\frac") else r"\,"
    if a.text[0] == "-" and tree.args[0].op != "add":
        return _Latex(a.text + between + right, _SUM)
    return _Latex(a.within(_PRODUCT) + between + right, _PRODUCT)


def _applied(op: Elementary, a: _Latex) -> _Latex:
    match op:
        case "exp":
            return _Latex(f"e^{{{a.text}}}", _FRACTION)
        case "expm1":
            return _Latex(f"e^{{{a.text}}} - 1", _SUM)
        case "log1p":
            return _Latex(rf"\ln\left(1 + {a.within(_PRODUCT)}\right)", _FRACTION)
        case "sqrt":
            return _Latex(rf"\sqrt{{{a.text}}}")
    name = _NAMES.get(op) or (f"\\{op}" if op in _BUILT_IN else rf"\mathrm{{{op}}}")
    return _Latex(f"{name}({a.text})" if "\\" not in a.text else rf"{name}\left({a.text}\right)", _FRACTION)


def _select(tree: Node, a: _Latex, b: _Latex, *branches: _Latex) -> _Latex:
    if function := as_function(tree, same_slopes=False):
        name, count = function
        inside = ", ".join((a.text, b.text)[:count])
        if name == "abs":
            return _Latex(rf"\left|{inside}\right|")
        return _Latex(rf"{_PIECEWISE[name]}\left({inside}\right)", _FRACTION)
    distinct = dict(zip(tree.args[:1:-1], branches[::-1]))
    if len(distinct) == 1:
        return branches[0]
    rows = []
    for branch, latex in distinct.items():
        condition = f"{a.text} {_RELATIONS[relation(tree, branch)]} {b.text}"
        nested = [(value, rf"{condition},\; {more}") for value, more in latex.cases]
        rows += nested or [(latex.text, condition)]
    lines = r" \\ ".join(map(" & ".join, rows))
    return _Latex(r"\left\{\begin{array}{ll}" + lines + r"\end{array}\right.", _SUM, tuple(rows))
