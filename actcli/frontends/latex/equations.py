"""Read a LaTeX formula: an optional left-hand side, the function, and clauses that define its names."""

import ast
import math
import re
from typing import NamedTuple

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.formula.tree import Node
from actcli.frontends.formula.form import Lowered, Made
from actcli.frontends.latex import names
from actcli.frontends.latex.cases import RELATIONS, number
from actcli.frontends.latex.cursor import Scope, is_name, shown
from actcli.frontends.latex.expressions import expression
from actcli.frontends.latex.tokens import split, symbols, trimmed

_NAME = r"[^\W\d]\w*"
_HEAD = re.compile(
    rf"(?P<name>{_NAME}(?: {_NAME}| \d+| -(?=.* \())*)(?: _ (?:\{{ [^{{}}]* \}}|\S+))?"
    r"(?: '| \^ '| \^ \{ (?:'|- 1) \})*"
    rf"(?: [(\[] (?P<arguments>{_NAME}(?: [,;|] {_NAME})*) [)\]](?: _ \w)?)?"
)
_REMARKS = re.compile(  # that only say what is assumed anyway
    r"sigma( \( \S+ \))? \\is .*(sigmoid|logistic).*|Phi( \( \S+ \))? \\is .*(normal|gaussian).*"
    r"|e \\is .*(Euler|natural).*|\w+ \\is (the[ _])?input|[XZ] \\sim N \( 0 , 1 \)"
    rf"|(\\forall )?{_NAME} \\in R|\( [\d.]+ \)",
    re.IGNORECASE,
)
_DISPLAYED = re.compile(
    r"\$\$[^$]*\$\$|(?<!\\)\\\[.*?(\\\]|\Z)|\\begin\{(equation|align)\*?\}.*?(\\end\{\2\*?\}|\Z)",
    re.DOTALL,
)
_SAMPLES = (-7.3, -2.6, -0.9, -0.2, 0.3, 0.8, 2.4, 6.7)


class _Equation(NamedTuple):
    name: str | None
    arguments: list[str]
    sides: list[list[str]]  # that are said to be equal
    is_cut: bool  # before an approximation


def read(text: str, name: str | None = None) -> Lowered:
    """`name` chooses among several definitions. Of a document, only the displayed equations are read."""
    if r"\begin{document}" in text:
        text = " ".join(found[0] for found in _DISPLAYED.finditer(re.sub(r"(?<!\\)%.*", "", text)))
    if len(text) > caps.FORMULA_LENGTH:
        raise Error(f"it is longer than {caps.FORMULA_LENGTH:,} characters.", "Cut it down to the formula.")
    clauses = _clauses(trimmed(symbols(text), "{"))
    main = _equation(clauses.pop(_main(clauses, name)))
    scope, notes = Scope(_variable(main), set(main.arguments)), list[str]()
    defaults, remarks = _define(clauses, scope, notes)
    body = _body(main, scope, notes)
    notes += [_left_out(each, scope) for each in remarks]
    _check_names(main, scope, defaults)
    if unused := [each for each in scope.definitions if each not in scope.called and not name]:
        raise Error(f"it also defines {excerpt(unused[0])}.", "Keep one function, or name it as FILE:NAME.")
    parameters = {each: defaults.get(each) for each in scope.parameters}
    return Lowered(body, scope.variable, parameters, main.name, tuple(notes))


def _check_names(main: _Equation, scope: Scope, defaults: dict[str, ast.expr]) -> None:
    if both := scope.called & {*scope.parameters}:
        mend = r"Put \cdot after it where it is a factor."
        raise Error(f"{min(both)} is both a function and a parameter.", mend)
    bodies = [*main.sides, *(body for _, body in scope.definitions.values())]
    if scope.parameters and not any(scope.variable in each for each in bodies):
        mend = f"Begin with f({list(scope.parameters)[-1]})=, or whichever name is the variable."
        raise Error(f"the variable {scope.variable} is not in the formula.", mend)
    with_own = scope.called - {*names.STANDARD, *scope.definitions}  # which may have parameters of their own
    if with_own and (idle := [each for each in defaults if not any(each in body for body in bodies)]):
        mend = f"Remove it, or pass it to {min(with_own)} as an argument."
        raise Error(f"{excerpt(idle[0])} has a value, but is not in the formula.", mend)


def _left_out(clause: list[str], scope: Scope) -> str:
    """The note on a remark about parameters, which cannot mislead since the user sets them."""
    is_prose = (r"\is" in clause and clause[0] in scope.parameters) or (
        ":" in clause and scope.parameters.keys() & clause
    )
    is_condition = split(clause, *RELATIONS, r"\in", r"\ll", r"\gg")[1] and "=" not in clause
    if not (is_prose or is_condition) or {scope.variable, *scope.called} & {*clause}:
        raise Error(f"{shown(clause)} after the formula cannot be read.", "Remove it, or use cases.")
    return f"The remark {shown(clause)} was left out."


def _main(clauses: list[list[str]], name: str | None) -> int:
    """The place of the function of that name, or else of the first that no other clause uses."""
    equations = list(map(_equation, clauses))
    defined = [each.name for each in equations]
    if name in defined and name:
        return defined.index(name)
    if name or not clauses:
        raise Error(f"it defines no function {excerpt(name)}." if name else "it is empty.", "Give a formula.")
    users = [each for each in equations if each.name and not each.name.endswith("'")] + equations[:1]
    for place, each in enumerate(equations):
        is_used = any(each.name in side for user in users if user is not each for side in user.sides)
        if not is_used and (each.arguments or place == 0):
            return place
    return 0


def _clauses(tokens: list[str]) -> list[list[str]]:
    """A gap or a new line only ends a clause if the next one says something of its own."""
    pieces, separators = split(tokens, ",", ";", r"\where", r"\and", r"\quad", "\\\\")
    clauses: list[list[str]] = [[]]
    for before, piece in zip(["", *separators], pieces):
        is_gap, last = before in (r"\quad", "\\\\"), clauses[-1]
        is_unfinished = not last or last[-1] in ("=", r"\approx")
        if is_gap and (not piece or is_unfinished or piece[0] in ("=", r"\approx", "+", "-", "*", r"\is")):
            last += piece
        else:
            clauses.append(piece)
    return [each for each in (trimmed(each, "{") for each in clauses) if each]


def _equation(tokens: list[str]) -> _Equation:
    if tokens[1:2] == [r"\mapsto"] and is_name(tokens[0]):
        tokens = ["f", "(", tokens[0], ")", "=", *tokens[2:]]
    if r"\if" in split(tokens, r"\if")[1]:
        raise Error(f"a condition outside cases cannot be read: {shown(tokens)}.", r"Use \begin{cases}.")
    sides, signs = split(tokens, "=", r"\approx")
    heads: list[re.Match[str]] = []
    while (
        len(sides) > 1
        and (head := _head(sides[0]))
        and (not heads or (head["arguments"] and signs[0] == "="))
    ):
        heads.append(head)
        sides, signs = sides[1:], signs[1:]
    arguments = next((re.split(r" . ", each["arguments"]) for each in heads if each["arguments"]), [])
    exact = [*signs, r"\approx"].index(r"\approx") + 1
    name = heads[0]["name"].replace(" ", "") + "'" * heads[0][0].count("'") if heads else None
    return _Equation(name, arguments, sides[:exact], exact < len(sides))


def _head(side: list[str]) -> re.Match[str] | None:
    """A left-hand side, such as y, f(x) or Leaky ReLU(x; alpha)."""
    head = _HEAD.fullmatch(" ".join(trimmed(side, "{"))) if len(side) < 40 else None
    first, *more = head["name"].split() if head else [""]
    return None if more and (first == "x" or first in names.GREEK or first in names.STANDARD) else head


def _variable(equation: _Equation) -> str:
    """The argument, or else the letter, that is most like a variable."""
    for letter in ("x", r"[xz](_\w+)?", r"[A-Za-z](_\w+)?", ".*"):
        if found := [each for each in equation.arguments if re.fullmatch(letter, each)]:
            return found[0]
    used = list(dict.fromkeys(each for side in equation.sides for each in side))
    for letter in ("x", r"x_\w+", r"[zuvst](_\w+)?", r"[a-df-z](_\w+)?", "[XZ]|net"):
        if found := [each for each in used if re.fullmatch(letter, each)]:
            if len(found) > 1:
                raise Error(f"the variable could be {found[0]} or {found[1]}.", f"Begin with f({found[0]})=.")
            return found[0]
    return "x"


def _define(
    clauses: list[list[str]], scope: Scope, notes: list[str]
) -> tuple[dict[str, ast.expr], list[list[str]]]:
    """Put the definitions in the scope, and give the parameters' defaults and the clauses that are left."""
    defaults: dict[str, ast.expr] = {}
    remarks = []
    for clause in (trimmed(each, "(") for each in clauses if not _REMARKS.fullmatch(" ".join(each))):
        name, arguments, (body, *_), _ = _equation(clause)
        if name in (scope.variable, *scope.definitions, *defaults):
            raise Error(f"{excerpt(name)} is defined twice, or is the variable.", "Keep one definition.")
        if name and name.endswith("'"):
            notes.append(f"The derivative {name} was left out.")
        elif name and not arguments and not any(map(is_name, body)):
            defaults[name] = expression(body, scope)
            scope.declared.add(name)
        elif name:
            scope.definitions[name] = (arguments, body)
        else:
            remarks.append(clause)
    return defaults, remarks


def _body(equation: _Equation, scope: Scope, notes: list[str]) -> ast.expr:
    """Of a chain a = b = c, the first side that can be read. The others must not contradict it."""
    read: list[tuple[ast.expr, dict[str, None]]] = []
    errors: list[Error] = []
    for side in equation.sides:
        scope.parameters, scope.bound = {}, {}
        try:
            read.append((expression(side, scope), scope.parameters))
        except Error as error:
            errors.append(error)
    if errors and not (read and equation.name):
        raise errors[0]
    (body, scope.parameters), *others = read
    if any(not parameters.keys() <= scope.parameters.keys() for _, parameters in others) or (
        others and not equation.name and any(parameters != scope.parameters for _, parameters in others)
    ):
        raise Error("the sides of the equation have different parameters.", "Keep the one that you mean.")
    if errors:
        notes.append(f"A side of the equation was left out, since {errors[0].cause}")
    if equation.is_cut:
        notes.append("The formula was read up to the sign of approximation.")
    return Made(_agreed, body, *(each for each, _ in others)) if others else body


def _agreed(first: Node, *others: Node) -> Node:
    for x in _SAMPLES:
        for a, b in ((number(first, x), number(other, x)) for other in others):
            if math.isfinite(a - b) and not math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12):
                raise Error(f"the sides of the equation differ at {x}.", "Keep the one that you mean.")
    return first
