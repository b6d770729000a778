"""An array that is split in two. The only use that is read is a gated unit written out."""

import ast
from fractions import Fraction

from actcli.errors import Error

NAMES = ("first_half", "second_half")  # which must end up in a gated unit
_UNITS = {"sigmoid": "glu", "silu": "swiglu", "gelu": "geglu", "relu": "reglu"}


def refusal() -> Error:
    return Error(
        "an array is split, and the result is not one half times a gate of the other.",
        f"Give the gate's function alone, or one of {', '.join(_UNITS.values())}.",
    )


def is_half(expr: ast.expr) -> bool:
    return isinstance(expr, ast.Call) and getattr(expr.func, "id", None) in NAMES


def as_gated_unit(expr: ast.expr) -> ast.expr:
    """The catalogue's unit if this is gate(one half)*(the other half), and else the same expression."""
    is_product = isinstance(expr, ast.BinOp) and isinstance(expr.op, ast.Mult)
    factors = [each for each in ast.iter_child_nodes(expr) if is_product and isinstance(each, ast.expr)]
    match sorted(factors, key=is_half):
        case [
            ast.Call(func=ast.Name(id=gate), args=[ast.Call(func=ast.Name(id=half), args=[whole])]),
            ast.Call(func=ast.Name(id=other), args=[same]),
        ] if gate in _UNITS and {half, other} == set(NAMES) and whole is same:
            gate_first = ast.Constant(Fraction(half == NAMES[0]))  # type: ignore[arg-type]
            return ast.Call(ast.Name(_UNITS[gate]), [whole], [ast.keyword("gate_first", gate_first)])
    return expr
