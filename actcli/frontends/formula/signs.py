"""The comparisons by their signs, with whether each holds below, at and above its bound."""

import ast

from actcli.formula.tree import ONE
from actcli.frontends.formula.builtins import COMPARISONS

_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
TRUTHS = {sign: tuple(each is ONE for each in COMPARISONS[kind]) for kind, sign in _SIGNS.items()}
