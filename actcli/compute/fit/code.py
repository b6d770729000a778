"""A fitted tree as a formula, as C and as Python, all three with the same operations in the same order."""

from collections import Counter
from decimal import Context
from fractions import Fraction
from typing import Literal, NamedTuple

from actcli.compute.fit.target import with_constants_in
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import Node, X, absolute, interpret, node, nodes, rebuild
from actcli.results.fits import Code

_CHOICE, _SUM, _PRODUCT, _SIGNED, _ATOM = range(5)
_LONGEST_STEP = 50  # characters; a longer one gets a line of its own
_NOT_IN_C = ("sigmoid", "softplus", "sech", "normal_cdf", "normal_pdf")
_EXACT_IN_C = ("sqrt", "floor", "abs", "min", "max")
_NUMPY_NAMES = {"atan": "arctan", "asinh": "arcsinh", "pow": "power", "min": "minimum", "max": "maximum"}


class Piece(NamedTuple):
    text: str
    binding: int  # how tightly it holds together

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def formula_text(tree: Node) -> str:
    return interpret((tree,), _Writer("formula", FLOAT64).piece)[0].text


def as_it_runs(tree: Node, dtype: Format | None) -> Node:
    """The tree in the functions that C has, with every constant a value of the format."""

    def step(old: Node, *args: Node) -> Node:
        define = PRIMITIVES[old.op].definition if old.op in _NOT_IN_C else None
        if old.op == "softplus":  # its definition overflows
            size = absolute(args[0])
            return (args[0] + size) / 2 + node("log1p", node("exp", -size))
        return define(args[0]) if define else rebuild(old, *args)

    return with_constants_in(interpret((tree,), step)[0], dtype)


def code_of(tree: Node, dtype: Format | None) -> Code:
    """The code of a tree that `as_it_runs` gave."""
    c, python = _Writer("c", dtype or FLOAT64), _Writer("python", dtype or FLOAT64)
    c_lines, python_lines = c.branches(tree), python.statements(tree)
    keeps_nan = interpret((tree,), _keeps_nan)[0]
    return Code(dtype.name if dtype else None, c_lines, python_lines, sorted(c.calls), keeps_nan)


def library_calls(code: Code) -> list[str]:
    """The functions whose rounding is up to the C library."""
    return [name for name in code.calls if name not in _EXACT_IN_C]


def _keeps_nan(tree: Node, *kept: bool) -> bool:
    if tree.op != "select":
        return tree is X or any(kept)
    return not _named_choice(tree) and kept[_tests(tree)[1]]


def _named_choice(tree: Node) -> str | None:
    u, v, below, equal, above = tree.args
    if tree is absolute(u):
        return "abs"
    if equal.op == "tie" and {below, above} == {u, v}:
        return "min" if below is u else "max"
    return None


def _tests(select: Node) -> tuple[list[tuple[str, int]], int]:
    """A select as comparisons, each with the argument that it picks, and the argument for when all fail."""
    below, equal, above = select.args[2:]
    if below is equal:
        return [(">", 4)], 2
    return ([("<", 2)], 4) if equal is above else ([("<", 2), (">", 4)], 3)


class _Writer:
    def __init__(self, language: Literal["formula", "c", "python"], dtype: Format) -> None:
        self.language, self.is_narrow = language, not dtype.is_native
        self.suffix = "f" if language == "c" and dtype is not FLOAT64 else ""
        self.declaration = {"c": "const float " if self.suffix else "const double "}.get(language, "")
        self.calls: set[str] = set()
        self.named = 0

    def branches(self, tree: Node) -> list[str]:
        """C in which a clamp or a segment returns early."""
        if tree.op != "select" or tree.args[0] is not X or tree.args[1].varies or _named_choice(tree):
            return self.statements(tree)
        tests, otherwise = _tests(tree)
        lines = []
        for comparison, chosen in tests:
            test, body = (
                f"if (x {comparison} {self.piece(tree.args[1]).text})",
                self.branches(tree.args[chosen]),
            )
            if len(body) == 1:
                lines.append(f"{test} {body[0]}")
            else:
                lines += [f"{test} {{", *(f"    {line}" for line in body), "}"]
        return lines + self.branches(tree.args[otherwise])

    def statements(self, tree: Node) -> list[str]:
        """Straight-line code, with a name for each value that is used again or is long."""
        uses = Counter(arg for part in nodes(tree) if part.op != "select" for arg in part.args)
        end, lines = ";" if self.language == "c" else "", []

        def step(part: Node, *args: Piece) -> Piece:
            piece = self.piece(part, *args)
            is_worth_a_name = uses[part] > 1 or len(piece.text) > _LONGEST_STEP
            if part is tree or not part.args or part.op in ("neg", "tie") or not is_worth_a_name:
                return piece
            self.named += 1
            lines.append(f"{self.declaration}t{self.named} = {piece.text}{end}")
            return Piece(f"t{self.named}", _ATOM)

        result = interpret((tree,), step)[0]
        return [*lines, f"return {result.text}{end}"]

    def piece(self, tree: Node, *args: Piece) -> Piece:
        match tree.op:
            case "const":
                return self._number(tree.value)
            case "x" | "pi":
                return Piece(tree.op, _ATOM)
            case "tie":
                return args[0]
            case "neg":
                return Piece("-" + args[0].within(_ATOM), _SIGNED)
            case "select":
                return self._choice(tree, args)
        exact = self._arithmetic(tree.op, args)
        return Piece(f"narrow({exact.text})", _ATOM) if self.is_narrow else exact

    def _arithmetic(self, op: str, args: tuple[Piece, ...]) -> Piece:
        left, right = args[0], args[-1]
        if op == "add":
            second = right.within(_PRODUCT)
            signed = f"- {second[1:]}" if second[0] == "-" else f"+ {second}"
            return Piece(f"{left.within(_SUM)} {signed}", _SUM)
        if op in ("mul", "div"):
            sign = "*" if op == "mul" else "/"
            spaced = sign if self.language == "formula" else f" {sign} "
            return Piece(left.within(_PRODUCT) + spaced + right.within(_SIGNED), _PRODUCT)
        if op == "pow" and self.language == "formula":
            return Piece(f"{left.within(_ATOM)}**{right.within(_ATOM)}", _SIGNED)
        return self._call(op, args)

    def _call(self, name: str, args: tuple[Piece, ...]) -> Piece:
        self.calls.add(name)
        if self.language == "c":
            name = ("f" + name if name in ("abs", "min", "max") else name) + self.suffix
        elif self.language == "python":
            name = f"special.{name}" if name in ("erf", "erfc") else f"np.{_NUMPY_NAMES.get(name, name)}"
        return Piece(f"{name}({', '.join(arg.text for arg in args)})", _ATOM)

    def _number(self, value: Fraction) -> Piece:
        """Every digit, so that a proof about the text is one about the constant."""
        decimal = Context(prec=1100).divide(value.numerator, value.denominator)
        if decimal != value:
            return Piece(f"{value.numerator}/{value.denominator}", _PRODUCT)
        text = f"{decimal:g}"
        if self.language != "formula" and text.lstrip("-").isdigit():
            text += ".0"
        return Piece(text + self.suffix, _SIGNED if value < 0 else _ATOM)

    def _choice(self, tree: Node, args: tuple[Piece, ...]) -> Piece:
        if name := _named_choice(tree):
            return self._call(name, args[: 1 if name == "abs" else 2])
        tests, otherwise = _tests(tree)
        text = args[otherwise].text
        for comparison, chosen in reversed(tests):
            test, then = (
                f"{args[0].within(_SUM)} {comparison} {args[1].within(_SUM)}",
                args[chosen].within(_SUM),
            )
            text = {
                "formula": f"{then} if {test} else {text}",
                "c": f"{test} ? {then} : {text}",
                "python": f"np.where({test}, {then}, {text})",
            }[self.language]
        return Piece(text, _ATOM if self.language == "python" else _CHOICE)
