"""From the lowered form to a formula, in which functions and parameters keep their names."""

import ast
from fractions import Fraction
from typing import cast

from actcli.formula.text import to_text
from actcli.formula.tree import const
from actcli.frontends.formula.form import in_order, operands

_CHOICE, _OR, _AND, _NOT, _TEST, _EITHER, _BOTH, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(12)
_SIGNS: dict[type, tuple[str, int]] = {
    ast.Or: (" or ", _OR), ast.And: (" and ", _AND), ast.BitOr: (" | ", _EITHER), ast.BitAnd: (" & ", _BOTH),
    ast.Lt: (" < ", _TEST), ast.LtE: (" <= ", _TEST), ast.Eq: (" == ", _TEST), ast.NotEq: (" != ", _TEST),
    ast.GtE: (" >= ", _TEST), ast.Gt: (" > ", _TEST), ast.Add: (" + ", _SUM), ast.Sub: (" - ", _SUM),
    ast.Mult: ("*", _PRODUCT), ast.Div: ("/", _PRODUCT), ast.FloorDiv: ("//", _PRODUCT),
    ast.Mod: (" % ", _PRODUCT), ast.Pow: ("**", _POWER),
}  # fmt: skip
_LONGEST = 2_000  # shared parts can make the text exponentially long
Text = tuple[str, int]  # with how tightly it binds


def unparse(root: ast.expr, variable: str = "x") -> str:
    texts: dict[ast.expr, Text] = {}
    for part in in_order([root]):
        text, level = _step(part, variable, *map(texts.__getitem__, operands(part)))
        texts[part] = text if len(text) <= _LONGEST else text[:_LONGEST] + "...", level
    return texts[root][0]


def _within(part: Text, level: int) -> str:
    return part[0] if part[1] >= level else f"({part[0]})"


def _step(part: ast.expr, variable: str, *args: Text) -> Text:
    match part:
        case ast.Constant(value=str(name)):
            return name, _ATOM
        case ast.Constant():
            text = to_text(const(cast(Fraction, part.value)))
            return text, _PRODUCT if "/" in text else _SIGNED if text[0] == "-" else _ATOM
        case ast.Name(id=name):
            return "x" if name == variable else name, _ATOM
        case ast.UnaryOp(op=ast.USub()):
            return "-" + _within(args[0], _POWER), _SIGNED
        case ast.UnaryOp(op=ast.Not()):
            return "not " + _within(args[0], _NOT), _NOT
        case ast.BinOp(op=op) | ast.BoolOp(op=op):
            sign, level = _SIGNS[type(op)]
            rest = (_within(each, level + 1) for each in args[1:])
            return sign.join([_within(args[0], level + (level == _POWER)), *rest]), level
        case ast.Compare(ops=ops):
            signs = ["", *(_SIGNS[type(op)][0] for op in ops)]
            return "".join(sign + _within(side, _TEST + 1) for sign, side in zip(signs, args)), _TEST
        case ast.IfExp():
            return f"{_within(args[1], _OR)} if {_within(args[0], _OR)} else {args[2][0]}", _CHOICE
        case ast.Call(func=ast.Name(id=name), keywords=keywords):
            names = [""] * len(part.args) + [f"{each.arg}=" for each in keywords]
            return f"{name}({', '.join(key + text for key, (text, _) in zip(names, args))})", _ATOM
    return args[0] if len(args) == 1 else ("...", _ATOM)  # only a Made step has no spelling
