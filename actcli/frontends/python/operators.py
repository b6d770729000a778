"""Python's operators, which for arrays do not always mean what they mean for numbers."""

import ast
import operator
from collections.abc import Callable
from functools import partial

from actcli.errors import Error
from actcli.formula.tree import nodes
from actcli.frontends.formula import builder, nans
from actcli.frontends.formula.syntax import SIGNS, Source
from actcli.frontends.python import terms
from actcli.frontends.python.dtypes import BOOL, INT, REAL, common
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Items, Tensor, Unknown, Value

_COMPARISONS: dict[str, Callable] = {
    "<": operator.lt, "<=": operator.le, "==": operator.eq,
    "!=": operator.ne, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip
_NARROWEST_RESULT = {"/": REAL, "*": BOOL}  # that of any other operator is an integer


def decided(env: Environment, value: Value) -> bool | Term | Unknown:
    """The truth of a value, if it is plain already. Else the condition that is left open."""
    held = env.held(value)
    if isinstance(held, Term):
        env.findings.takes_numbers |= held.varies
        return held if held.literal is None else bool(held.literal)
    if isinstance(held, Unknown):
        return held
    return bool(held.values if isinstance(held, Items) else held)


def logical(env: Environment, sign: str, left: Value, right: Callable[[], Value]) -> Value:
    """`and` or `or`. The right side is read only if it may be needed."""
    truth = decided(env, left)
    if isinstance(truth, bool):
        return right() if truth == (sign == "and") else left
    other = right()
    if isinstance(truth, Unknown) and other is (sign == "or"):
        return other  # `u or True` and `u and False` do not depend on u
    a, b = env.term(left), env.term(other)
    return Tensor(terms.binary(sign, a, b).one_of(a, b))


def logical_not(env: Environment, value: Value) -> Value:
    truth = decided(env, value)
    return not truth if isinstance(truth, bool) else Tensor(terms.logical_not(env.term(value)))


def unary(env: Environment, op: ast.unaryop, operand: Value, source: Source) -> Value:
    if isinstance(op, ast.Not):
        return logical_not(env, operand)
    term = env.term(operand)
    if isinstance(op, ast.USub):
        return Tensor(terms.negative(term))
    if isinstance(op, ast.UAdd):
        return env.view(term, operand) if isinstance(operand, Tensor) else Tensor(term)
    if source.is_code and not term.is_truth:
        raise Error("~ is applied to a number.", "Apply it to a comparison in brackets.")
    env.findings.inverts |= source.is_code and term.varies
    return Tensor(terms.logical_not(term))


def binary(env: Environment, op: ast.operator, left: Value, right: Value, source: Source) -> Value:
    if isinstance(left, Items) or isinstance(right, Items):
        return _repeated(env, op, left, right)
    has_list = any(isinstance(side, Tensor) and side.is_list for side in (left, right))
    if has_list and isinstance(op, ast.Add | ast.Mult):
        raise Error("+ or * on a list joins or repeats it.", "Put np.array around the list.")
    a, b = env.term(left), env.term(right)
    if a.is_truth and b.is_truth:
        if isinstance(op, ast.BitXor):
            return compare(env, ast.NotEq(), left, right)
        _check_on_conditions(op, a.is_array or b.is_array, source)
    else:
        _check_on_numbers(op, source)
    return Tensor(_arithmetic(env, _sign(op), a, b, source))


def _repeated(env: Environment, op: ast.operator, left: Value, right: Value) -> Tensor:
    """[0.25]*channels, whose length no longer matters."""
    item, count = map(env.term, (left, right) if isinstance(left, Items) else (right, left))
    if not isinstance(op, ast.Mult) or item.varies or count.varies:
        raise Error("a list stands where a number is needed.", "Give one number.")
    return Tensor(item, is_list=True)


def _check_on_conditions(op: ast.operator, has_array: bool, source: Source) -> None:
    if isinstance(op, ast.Pow) and source.has_carets:
        raise Error(
            "^ is a power in a formula, but stands between two conditions.", "For either-or, write !=."
        )
    if isinstance(op, ast.Add) and source.is_code and has_array:
        cause = "+ of two conditions is a sum in Python, but 'or' for arrays."
        raise Error(cause, "Write |, or multiply one by 1.")


def _check_on_numbers(op: ast.operator, source: Source) -> None:
    if isinstance(op, ast.BitXor):
        raise Error("^ is not a power in Python.", "Write **.")
    if isinstance(op, ast.BitAnd | ast.BitOr) and source.is_code:
        raise Error("& or | is applied to a number.", "Put each comparison in brackets.")


def _sign(op: ast.operator) -> str:
    if type(op) not in SIGNS:
        raise Error(
            f"the operator {type(op).__name__} is not elementwise arithmetic.", "Write it another way."
        )
    return SIGNS[type(op)]


def _arithmetic(env: Environment, sign: str, a: Term, b: Term, source: Source) -> Term:
    if sign in ("&", "|"):
        return terms.binary(sign, a, b).as_condition()
    if env.is_numpy and (a.is_float or b.is_float):
        a, b = _promoted(a, b), _promoted(b, a)
    if sign == "*" and (filled := _filled_with(a, b) or _filled_with(b, a)):
        return filled
    if source.is_code and a.varies != b.varies:
        a, b = terms.worked_out(a), terms.worked_out(b)
    return terms.binary(sign, a, b, at_least=_NARROWEST_RESULT.get(sign, INT))


def _filled_with(ones: Term, factor: Term) -> Term | None:
    """0.25*torch.ones(1) is an array of plain 0.25, which can be a parameter's default."""
    if not ones.is_array or ones.literal != 1 or factor.varies:
        return None
    return factor._replace(is_array=True, dtype=common(ones.dtype, factor.dtype))


def _promoted(term: Term, other: Term) -> Term:
    """Beside a float, numpy takes an array of integers or of Python's floats as float64."""
    is_widened = term.dtype in (INT, REAL) or (term.is_truth and other.dtype == REAL)
    return term._replace(dtype="float64") if term.is_array and is_widened else term


def compare(env: Environment, op: ast.cmpop, left: Value, right: Value) -> Value:
    for side in (left, right):
        if isinstance(side, Unknown):
            return side
    if isinstance(op, ast.In | ast.NotIn):
        found = _contains(env, right, left)
        return found if isinstance(op, ast.In) else logical_not(env, found)
    if isinstance(op, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
        return _equality(env, op, left, right)
    return _order(env, SIGNS[type(op)], env.term(left), env.term(right))


def _contains(env: Environment, whole: Value, wanted: Value) -> Value:
    if not isinstance(whole, Items | dict):
        raise Error("'in' is applied to something that is no list.", "Write the comparisons out.")
    found: Value = False
    for item in whole.values if isinstance(whole, Items) else whole:
        found = logical(env, "or", found, partial(compare, env, ast.Eq(), wanted, item))
    return found


def _equality(env: Environment, op: ast.cmpop, left: Value, right: Value) -> Value:
    wants_equal = isinstance(op, ast.Is | ast.Eq)
    if isinstance(left, str | None) or isinstance(right, str | None):
        if _may_be_anything(env, left) or _may_be_anything(env, right):
            raise Error("something that has no value is compared with a word or None.", "Give it a default.")
        return (left == right) == wants_equal
    if isinstance(left, Items) or isinstance(right, Items):
        raise Error("a whole list is compared.", "Compare its items.")
    a, b = env.term(left), env.term(right)
    if isinstance(op, ast.Is | ast.IsNot) and (a.varies or b.varies):
        raise Error("'is' compares objects, and not their values.", "Write == or !=.")
    return _order(env, "==" if wants_equal else "!=", a, b)


def _order(env: Environment, sign: str, a: Term, b: Term) -> Value:
    if a.literal is not None and b.literal is not None:
        return bool(_COMPARISONS[sign](a.literal, b.literal))
    comparison = terms.binary(sign, a, b).as_condition()
    # Where an array library gives NaN, math raises, and a bare name has no value.
    if any("." in call and not call.startswith("math.") for call in comparison.library_calls):
        env.spend(len(nodes(comparison.node)) // 10)
        if_nan = builder.number(sign == "!=")
        comparison = comparison._replace(node=nans.unless_nan(comparison.node, (a.node, b.node), if_nan))
    return Tensor(comparison)


def _may_be_anything(env: Environment, value: Value) -> bool:
    """A name without a value need not stand for a number."""
    held = env.held(value)
    return isinstance(held, Term) and env.parameters.is_unset(held.node)
