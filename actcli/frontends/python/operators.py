"""Python's operators, which for arrays do not always mean what they mean for numbers."""

import ast
import operator
from collections.abc import Callable
from functools import partial

from actcli.errors import Error
from actcli.frontends.formula.builtins import OPERATORS
from actcli.frontends.python import reductions
from actcli.frontends.python.arrays import literal
from actcli.frontends.python.dtypes import BOOL, INT, REAL, common
from actcli.frontends.python.objects import Objects
from actcli.frontends.python.values import (
    Items,
    Reduced,
    Scope,
    Tensor,
    Term,
    Unknown,
    Value,
)

_COMPARISONS: dict[type, Callable] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Eq: operator.eq,
    ast.NotEq: operator.ne, ast.GtE: operator.ge, ast.Gt: operator.gt,
}  # fmt: skip


class Operators(Objects):
    def decided(self, value: Value) -> bool | Term | Unknown:
        """The truth of a value, if it is plain already."""
        if not isinstance(value, Tensor):
            return (
                value
                if isinstance(value, Unknown)
                else bool(value.values if isinstance(value, Items) else value)
            )
        held = self.held(value)
        self.takes_numbers |= isinstance(held, Term) and held.varies
        return held if isinstance(held, Unknown) or literal(held) is None else bool(literal(held))

    def logical(self, op: ast.boolop, left: Value, right: Callable[[], Value]) -> Value:
        if isinstance(truth := self.decided(left), bool):
            return right() if truth == isinstance(op, ast.And) else left
        other = right()
        deciding = isinstance(op, ast.Or)  # `u or True` and `u and False` do not depend on u
        if isinstance(truth, Unknown) and other is deciding:
            return other
        a, b = self.term(left), self.term(other)
        return Tensor(self.join(type(op), ast.BoolOp(op, [a.expr, b.expr]), a, b).one_of(a, b))

    def unary(self, op: ast.unaryop, operand: Value, scope: Scope) -> Value:
        if isinstance(op, ast.Not) and isinstance(truth := self.decided(operand), bool):
            return not truth
        term = self.term(operand)
        if isinstance(op, ast.Invert) and scope.source.is_code and not term.is_truth:
            raise Error("~ is applied to a number.", "Apply it to a comparison in brackets.")
        self.inverts |= isinstance(op, ast.Invert) and scope.source.is_code and term.varies
        if isinstance(op, ast.Not | ast.Invert):
            return Tensor(self.negation(term))
        if isinstance(op, ast.UAdd):
            return self.view(term, operand) if isinstance(operand, Tensor) else Tensor(term)
        return Tensor(self.join(type(op), ast.UnaryOp(op, term.expr), term, at_least=INT))

    def binary(self, op: ast.operator, left: Value, right: Value, scope: Scope) -> Value:
        if isinstance(left, Items) or isinstance(right, Items):
            repeated = left if isinstance(left, Items) else right
            if not isinstance(op, ast.Mult) or self.term(repeated).varies or self.term(right).varies:
                raise Error("a list stands where a number is needed.", "Give one number.")
            return repeated
        has_list = any(isinstance(each, Tensor) and each.is_list for each in (left, right))
        if has_list and isinstance(op, ast.Add | ast.Mult):
            raise Error("+ or * on a list joins or repeats it.", "Put np.array around the list.")
        if isinstance(right, Reduced):
            return self._normalised(op, self.term(left), right)
        a, b = self.term(left), self.term(right)
        are_truths = a.is_truth and b.is_truth
        if are_truths and isinstance(op, ast.Pow) and scope.source.has_carets:
            raise Error(
                "^ is a power in a formula, but stands between two conditions.", "For either-or, write !=."
            )
        if are_truths and isinstance(op, ast.BitXor):
            return self.compare(ast.NotEq(), left, right)
        if isinstance(op, ast.BitXor):
            raise Error("^ is not a power in Python.", "Write **.")
        is_logical = isinstance(op, ast.BitAnd | ast.BitOr)
        if is_logical and scope.source.is_code and not are_truths:
            raise Error("& or | is applied to a number.", "Put each comparison in brackets.")
        if are_truths and isinstance(op, ast.Add) and scope.source.is_code and (a.is_array or b.is_array):
            raise Error(
                "+ of two conditions is a sum in Python, but 'or' for arrays.",
                "Write |, or multiply one by 1.",
            )
        if type(op) not in OPERATORS:
            raise Error(
                f"the operator {type(op).__name__} is not elementwise arithmetic.", "Write it another way."
            )
        if isinstance(op, ast.Mult):
            for ones, other in ((a, b), (b, a)):
                if ones.is_array and literal(ones) == 1:
                    return Tensor(other._replace(is_array=True, dtype=common(a.dtype, b.dtype)))
        at_least = REAL if isinstance(op, ast.Div) else BOOL if isinstance(op, ast.Mult) else INT
        term = self.join(type(op), ast.BinOp(a.expr, op, b.expr), a, b, at_least=at_least)
        return Tensor(term._replace(dtype=BOOL) if is_logical else term)

    def listed(self, value: Value) -> Value:
        """A list with this for each element."""
        return Tensor(self.held(value), is_list=True) if isinstance(value, Tensor) else value

    def _normalised(self, op: ast.operator, left: Term, right: Reduced) -> Value:
        if logits := reductions.logits(op, left, right):
            return self.language("softmax", [Tensor(logits)], {"axis": right.axis})
        if not (isinstance(op, ast.Sub) and right.kind == "max" and right.term == left):
            raise right.refusal
        if right.axis is not None:
            self.check_axis("softmax", right.axis)
        return Tensor(self.function(reductions.SHIFTED, left))

    def compare(self, op: ast.cmpop, left: Value, right: Value) -> Value:
        if unknown := next((each for each in (left, right) if isinstance(each, Unknown)), None):
            return unknown
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, Items | dict):
            found: Value = False
            for each in right.values if isinstance(right, Items) else right:
                found = self.logical(ast.Or(), found, partial(self.compare, ast.Eq(), left, each))
            return found if isinstance(op, ast.In) else self._not(found)
        if isinstance(op, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
            is_positive = isinstance(op, ast.Is | ast.Eq)
            if any(isinstance(each, str | None) for each in (left, right)):
                if any(self._is_unset(each) for each in (left, right)):
                    raise Error(
                        "something that has no value is compared with a word or None.", "Give it a default."
                    )
                return (left == right) == is_positive
            if isinstance(left, bool) and isinstance(right, bool):
                return (left == right) == is_positive
            if isinstance(op, ast.Is | ast.IsNot) and (self.term(left).varies or self.term(right).varies):
                raise Error("'is' compares objects, and not their values.", "Write == or !=.")
            op = ast.Eq() if is_positive else ast.NotEq()
        if type(op) not in _COMPARISONS:
            raise Error("'in' is applied to something that is no list.", "Write the comparisons out.")
        a, b = self.term(left), self.term(right)
        if literal(a) is not None and literal(b) is not None:
            return _COMPARISONS[type(op)](literal(a), literal(b))
        return Tensor(self.join(type(op), ast.Compare(a.expr, [op], [b.expr]), a, b)._replace(dtype=BOOL))

    def _not(self, value: Value) -> Value:
        return not value if isinstance(value, bool) else Tensor(self.negation(self.term(value)))

    def _is_unset(self, value: Value) -> bool:
        """Whether it is a name that may stand for anything, not only for a number."""
        held = value.initial if isinstance(value, Tensor) else None
        name = held.expr.id if isinstance(held, Term) and isinstance(held.expr, ast.Name) else None
        return name is not None and self.parameters[name] is None and name not in self.given
