"""Read a LaTeX formula: an optional left-hand side, the function, and clauses that define its names."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.formula.tree import Node
from actcli.frontends.formula import builder
from actcli.frontends.formula.limits import check_length
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.softmax import has_reduction
from actcli.frontends.latex import names, softmax
from actcli.frontends.latex.cases import RELATIONS, number
from actcli.frontends.latex.cursor import LONGEST, Scope, is_name, shown
from actcli.frontends.latex.expressions import expression
from actcli.frontends.latex.tokens import has_outside_brackets, split, symbols, trimmed

_NAME = r"[^\W\d]\w*"
_HEAD = re.compile(
    rf"(?P<name>{_NAME}(?: {_NAME}| \d+| -(?=.* \())*)(?: _ (?:\{{ [^{{}}]* \}}|\S+))?"
    r"(?: '| \^ '| \^ \{ (?:'|- 1) \})*"
    rf"(?: [(\[] (?P<arguments>{_NAME}(?: [,;|] {_NAME})*) [)\]](?: _ (?:\w|\{{ \w \}}))?)?"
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

    @property
    def is_derivative(self) -> bool:
        return bool(self.name and self.name.endswith("'"))

    def uses(self, name: str | None) -> bool:
        return any(name in side for side in self.sides)


def read(text: str, name: str | None = None, given: Collection[str] = ()) -> Reading:
    r"""The function that a formula defines. Of a document, only the displayed equations are read.

    >>> from actcli.formula.text import to_text
    >>> to_text(read(r"f(z) = z\sigma(\beta z)").body)
    'x*sigmoid(beta*x)'

    Args:
        name: chooses among several definitions.
        given: the parameters that will have values.
    """
    clauses = _clauses(softmax.without_remarks(trimmed(symbols(_formulas(text)), "{")))
    main = _equation(clauses.pop(_main(clauses, name)))
    scope, notes = Scope(_variable(main), set(main.arguments)), list[str]()
    defaults, remarks = _define(clauses, scope, notes)
    body = _body(main, scope, notes)
    notes += [_left_out(remark, scope) for remark in remarks]
    _check_names(main, scope, defaults, given)
    unused = [defined for defined in scope.definitions if defined not in scope.called]
    if unused and not name:
        raise Error(f"it also defines {excerpt(unused[0])}.", "Keep one function, or name it as FILE:NAME.")
    parameters = {parameter: defaults.get(parameter) for parameter in scope.parameters}
    reading = Reading(body, scope.variable, parameters, main.name, tuple(notes))
    return reading._replace(body=softmax.as_call(body), as_written=body) if has_reduction(body) else reading


def _formulas(text: str) -> str:
    if r"\begin{document}" in text:
        text = " ".join(found[0] for found in _DISPLAYED.finditer(re.sub(r"(?<!\\)%.*", "", text)))
    check_length(text, LONGEST, "Cut it down to the formula.")
    return text


def _check_names(main: _Equation, scope: Scope, defaults: dict[str, Node], given: Collection[str]) -> None:
    if both := scope.called & {*scope.parameters}:
        mend = r"Put \cdot after it where it is a factor."
        raise Error(f"{min(both)} is both a function and a parameter.", mend)
    used = set().union(*main.sides, *(body for _, body in scope.definitions.values()))
    unset = [parameter for parameter in scope.parameters if parameter not in given]
    if unset and scope.variable not in used:
        mend = f"Begin with f({unset[-1]})=, or whichever name is the variable."
        raise Error(f"the variable {scope.variable} is not in the formula.", mend)
    with_own = scope.called - {*names.STANDARD, *scope.definitions}  # which may have parameters of their own
    if with_own and (idle := defaults.keys() - used):
        mend = f"Remove it, or pass it to {min(with_own)} as an argument."
        raise Error(f"{excerpt(min(idle))} has a value, but is not in the formula.", mend)


def _left_out(clause: list[str], scope: Scope) -> str:
    """The note on a remark about parameters, which cannot mislead since the user sets them."""
    is_gloss = r"\is" in clause and clause[0] in scope.parameters
    is_prose = is_gloss or (":" in clause and scope.parameters.keys() & clause)
    is_condition = has_outside_brackets(clause, *RELATIONS, r"\in", r"\ll", r"\gg") and "=" not in clause
    if not (is_prose or is_condition) or {scope.variable, *scope.called} & {*clause}:
        raise Error(f"{shown(clause)} after the formula cannot be read.", "Remove it, or use cases.")
    return f"The remark {shown(clause)} was left out."


def _main(clauses: list[list[str]], name: str | None) -> int:
    """The place of the function of that name, or else of the first that no other clause uses."""
    equations = list(map(_equation, clauses))
    defined = [equation.name for equation in equations]
    if name and name not in defined:
        raise Error(f"it defines no function {excerpt(name)}.", "Give a formula.")
    if not clauses:
        raise Error("it is empty.", "Give a formula.")
    return defined.index(name) if name else _outermost(equations)


def _outermost(equations: list[_Equation]) -> int:
    users = [equations[0], *(user for user in equations if user.name and not user.is_derivative)]
    for place, equation in enumerate(equations):
        is_used = any(user.uses(equation.name) for user in users if user is not equation)
        if not is_used and (equation.arguments or place == 0):
            return place
    return 0


def _clauses(tokens: list[str]) -> list[list[str]]:
    """A gap or a new line only ends a clause if the next one says something of its own."""
    pieces, separators = split(tokens, ",", ";", r"\where", r"\and", r"\quad", "\\\\")
    clauses: list[list[str]] = [[]]
    for before, piece in zip(["", *separators], pieces):
        if before in (r"\quad", "\\\\") and _continues(clauses[-1], piece):
            clauses[-1] += piece
        else:
            clauses.append(piece)
    return list(filter(None, (trimmed(clause, "{") for clause in clauses)))


def _continues(clause: list[str], piece: list[str]) -> bool:
    if not (clause and piece):
        return True
    return clause[-1] in ("=", r"\approx") or piece[0] in ("=", r"\approx", "+", "-", "*", r"\is")


def _equation(tokens: list[str]) -> _Equation:
    if tokens[1:2] == [r"\mapsto"] and is_name(tokens[0]):
        tokens = ["f", "(", tokens[0], ")", "=", *tokens[2:]]
    if has_outside_brackets(tokens, r"\if"):
        raise Error(f"a condition outside cases cannot be read: {shown(tokens)}.", r"Use \begin{cases}.")
    sides, signs = split(tokens, "=", r"\approx")
    heads = _heads(sides, signs)
    sides, signs = sides[len(heads) :], signs[len(heads) :]
    arguments = next((re.split(r" . ", head["arguments"]) for head in heads if head["arguments"]), [])
    exact = [*signs, r"\approx"].index(r"\approx") + 1
    name = heads[0]["name"].replace(" ", "") + "'" * heads[0][0].count("'") if heads else None
    return _Equation(name, arguments, sides[:exact], exact < len(sides))


def _heads(sides: list[list[str]], signs: list[str]) -> list[re.Match[str]]:
    """The sides at the start that only name the function, as the first two of y = f(x) = 2x do."""
    heads: list[re.Match[str]] = []
    for side, sign in zip(sides, signs):
        head = _head(side)
        if not head or (heads and not (head["arguments"] and sign == "=")):
            break
        heads.append(head)
    return heads


def _head(side: list[str]) -> re.Match[str] | None:
    """A left-hand side, such as y, f(x) or Leaky ReLU(x; alpha)."""
    head = _HEAD.fullmatch(" ".join(trimmed(side, "{"))) if len(side) < 40 else None
    first, *more = head["name"].split() if head else [""]
    return None if more and first in ("x", *names.GREEK, *names.STANDARD) else head


def _variable(equation: _Equation) -> str:
    """The argument, or else the letter, that is most like a variable."""
    if element := next(filter(None, map(softmax.variable, equation.sides)), None):
        return element
    if arguments := _first_matches(equation.arguments, "x", r"[xz](_\w+)?", r"[A-Za-z](_\w+)?", ".*"):
        return arguments[0]
    used = list(dict.fromkeys(token for side in equation.sides for token in side))
    letters = _first_matches(used, "x", r"x_\w+", r"[zuvst](_\w+)?", r"[a-df-z](_\w+)?", "[XZ]|net")
    if len(letters) > 1:
        raise Error(f"the variable could be {letters[0]} or {letters[1]}.", f"Begin with f({letters[0]})=.")
    return letters[0] if letters else "x"


def _first_matches(words: list[str], *patterns: str) -> list[str]:
    """The words that match the first pattern that any does."""
    matches = ([word for word in words if re.fullmatch(pattern, word)] for pattern in patterns)
    return next(filter(None, matches), [])


def _define(
    clauses: list[list[str]], scope: Scope, notes: list[str]
) -> tuple[dict[str, Node], list[list[str]]]:
    """Put the definitions in the scope, and give the parameters' defaults and the clauses that are left."""
    defaults: dict[str, Node] = {}
    remarks = []
    for clause in (trimmed(clause, "(") for clause in clauses if not _REMARKS.fullmatch(" ".join(clause))):
        equation = _equation(clause)
        name, body = equation.name, equation.sides[0]
        if name in (scope.variable, *scope.definitions, *defaults):
            raise Error(f"{excerpt(name)} is defined twice, or is the variable.", "Keep one definition.")
        if not name:
            remarks.append(clause)
        elif equation.is_derivative:
            notes.append(f"The derivative {name} was left out.")
        elif equation.arguments or any(map(is_name, body)):
            scope.definitions[name] = (equation.arguments, body)
        else:
            defaults[name] = expression(body, scope)
            scope.declared.add(name)
    return defaults, remarks


def _body(equation: _Equation, scope: Scope, notes: list[str]) -> Node:
    """Of a chain a = b = c, the first side that can be read. The others must not contradict it."""
    trees: list[Node] = []
    parameters: list[dict[str, None]] = []
    errors: list[Error] = []
    for side in equation.sides:
        scope.parameters, scope.bound = {}, {}
        try:
            trees.append(expression(side, scope))
            parameters.append(scope.parameters)
        except Error as error:
            errors.append(error)
    if errors and not (trees and equation.name):
        raise errors[0]
    scope.parameters = _shared(parameters, may_drop_some=bool(equation.name))
    if errors:
        notes.append(f"A side of the equation was left out, since {errors[0].cause}")
    if equation.is_cut:
        notes.append("The formula was read up to the sign of approximation.")
    return _first_side(trees)


def _shared(parameters: list[dict[str, None]], may_drop_some: bool) -> dict[str, None]:
    """The first side's parameters. No other side may add to them."""
    first = parameters[0].keys()
    if not all(side.keys() <= first if may_drop_some else side.keys() == first for side in parameters):
        raise Error("the sides of the equation have different parameters.", "Keep the one that you mean.")
    return parameters[0]


def _first_side(trees: list[Node]) -> Node:
    if not any(map(has_reduction, trees)):
        return builder.defined_call("agreed", _agreed, *trees) if trees[1:] else trees[0]
    if len({softmax.as_call(tree) if has_reduction(tree) else tree for tree in trees}) > 1:
        raise Error("the sides of the equation differ.", "Keep the one that you mean.")
    return trees[0]


def _agreed(first: Node, *others: Node) -> Node:
    for x in _SAMPLES:
        for a, b in ((number(first, x), number(other, x)) for other in others):
            if math.isfinite(a - b) and not math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12):
                raise Error(f"the sides of the equation differ at {x}.", "Keep the one that you mean.")
    return first
