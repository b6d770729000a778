"""Sums and maxima along an axis. The only use that is read is a softmax written out."""

import ast

from actcli.errors import Error
from actcli.frontends.python.values import Reduced, Term

KINDS = {"sum": "sum", "reduce_sum": "sum", "max": "max", "amax": "max", "reduce_max": "max", "min": "min"}
SHIFTED = "shifted"  # u - max(u), which must end up in a softmax


def refusal(name: str) -> Error:
    kind = name[-3:]
    mend = (
        "For a softmax, write softmax(x)."
        if kind == "sum"
        else f"For the elementwise one, write {kind}(x, 0)."
    )
    return Error(f"{name} works along an axis here.", mend)


def _argument(expr: ast.expr, name: str) -> ast.expr | None:
    match expr:
        case ast.Call(func=ast.Name(id=called), args=[only]) if called == name:
            return only
    return None


def is_shifted(expr: ast.expr) -> bool:
    return _argument(expr, SHIFTED) is not None


def logits(op: ast.operator, left: Term, right: Reduced) -> Term | None:
    """u, if this is exp(u)/sum(exp(u)), with or without the maximum taken off u."""
    power = _argument(left.expr, "exp")
    if power and isinstance(op, ast.Div) and right.kind == "sum" and right.term == left:
        return left._replace(expr=_argument(power, SHIFTED) or power)
    return None
