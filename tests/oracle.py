"""An evaluator of the formula language that shares nothing with actcli.

A value is a Fraction while it is rational, else one of mpmath's intervals. It never guesses: where a
comparison, a floor or the domain is in doubt, it raises Unsure.
"""

import ast
import math
import operator
from fractions import Fraction
from functools import cache, reduce

import mpmath as mp
from mpmath.ctx_iv import MPIntervalContext

iv = MPIntervalContext()
iv.prec = 320
FAR = 10**5  # beyond this, exp is only bounded

DEFINITIONS = {
    "abs": "x if x >= 0 else -x",
    "sign": "(x > 0) - (x < 0)",
    "ceil": "floor(x) + (x > floor(x))",
    "round": "floor(x) + (x % 1 > 0.5 or (x % 1 == 0.5 and floor(x) % 2 == 1))",
    "square": "x**2",
    "sqrt": "x**0.5",
    "rsqrt": "x**-0.5",
    "expm1": "exp(x) - 1",
    "log1p": "log(1 + x)",
    "log2": "log(x)/log(2)",
    "log10": "log(x)/log(10)",
    "tan": "sin(x)/cos(x)",
    "sinh": "(exp(x) - exp(-x))/2",
    "cosh": "(exp(x) + exp(-x))/2",
    "sech": "1/cosh(x)",
    "tanh": "2*sigmoid(2*x) - 1",
    "atanh": "log((1 + x)/(1 - x))/2",
    "erf": "1 - erfc(x)",
    "sigmoid": "1/(1 + exp(-x))",
    "normal_cdf": "erfc(-x/sqrt(2))/2",
    "normal_pdf": "exp(-x**2/2)/sqrt(2*pi)",
    "step": "x > 0",
    "relu": "max(x, 0)",
    "relu6": "clip(x, 0, 6)",
    "leaky_relu": "max(x, 0.01*x)",
    "elu": "relu(x) + expm1(min(x, 0))",
    "gelu": "x*normal_cdf(x)",
    "silu": "x/(1 + exp(-x))",
    "mish": "x*tanh(softplus(x))",
    "log_sigmoid": "-softplus(-x)",
    "softsign": "x/(1 + abs(x))",
    "squareplus": "(x + sqrt(x**2 + 4))/2",
    "tanhshrink": "x - tanh(x)",
    "hardtanh": "clip(x, -1, 1)",
    "hardsigmoid": "relu6(x + 3)/6",
    "hardswish": "x*hardsigmoid(x)",
    "hardshrink": "x*(abs(x) > 0.5)",
    "softshrink": "x - clip(x, -0.5, 0.5)",
    "snake": "x + sin(x)**2",
    "gaussian": "exp(-x**2)",
}
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_HOLDS = {ast.Lt: {-1}, ast.LtE: {-1, 0}, ast.Eq: {0}, ast.NotEq: {-1, 1}, ast.GtE: {0, 1}, ast.Gt: {1}}


class Undefined(Exception):
    pass


class Unsure(Exception):
    pass


def interval(value):
    return iv.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def ends(value):
    return tuple(map(mp.make_mpf, interval(value)._mpi_))


def difference(a, b):
    return _combined(operator.sub, a, b)


def sign(value):
    """None if it is in doubt."""
    lo, hi = (value, value) if isinstance(value, Fraction) else ends(value)
    return 1 if lo > 0 else -1 if hi < 0 else 0 if lo == hi else None


def _combined(operation, a, b):
    is_rational = isinstance(a, Fraction) and isinstance(b, Fraction)
    return operation(a, b) if is_rational else _tidy(operation(interval(a), interval(b)))


def _tidy(value):
    """exp(0) and sqrt(4) are rational again."""
    lo, hi = ends(value)
    if mp.isnan(lo) or mp.isnan(hi):
        raise Unsure
    if lo == hi and mp.isfinite(lo) and abs(lo.exp) < 2000:
        return int(mp.sign(lo)) * int(lo.man) * Fraction(2) ** lo.exp
    return value


def _monotonic(function, u):
    with mp.workprec(iv.prec + 20):
        margin = 1 + iv.mpf([-1, 1]) * 2.0**-iv.prec
        return iv.mpf(sorted(map(function, ends(u)))) * margin


def _exp(u):
    lo, hi = ends(u)
    inner = ends(iv.exp(iv.mpf([max(min(lo, FAR), -FAR), max(min(hi, FAR), -FAR)])))
    return iv.mpf([inner[0] if lo > -FAR else 0, inner[1] if hi < FAR else mp.inf])


def _erfc(u):
    lo, hi = ends(u)
    inner = ends(_monotonic(mp.erfc, iv.mpf([max(min(lo, 300), -300), max(min(hi, 300), -300)])))
    return iv.mpf([inner[0] if hi < 300 else 0, inner[1] if lo > -300 else 2]) if sign(u) != 0 else iv.mpf(1)


def _wave(function):
    return lambda u: function(u) if max(map(abs, ends(u))) < 1e80 else iv.mpf([-1, 1])


def _softplus(u):
    bounds = [iv.mpf(max(t, 0)) + iv.log(1 + _exp(-abs(iv.mpf(t)))) for t in ends(u)]
    return iv.mpf([ends(bounds[0])[0], ends(bounds[1])[1]])


BASIS = {
    "exp": _exp,
    "log": iv.log,
    "sin": _wave(iv.sin),
    "cos": _wave(iv.cos),
    "atan": lambda u: _monotonic(mp.atan, u),
    "asinh": lambda u: _monotonic(mp.asinh, u),
    "erfc": _erfc,
    "softplus": _softplus,
}


@cache
def _parsed(text):
    return ast.parse(text, mode="eval").body


class Oracle:
    """Typed numbers mean their decimal value if `exact`, else the nearest float."""

    def __init__(self, formula, exact):
        self.formula, self.exact = formula, exact
        self.path = []  # the decisions that the last call took

    def __call__(self, x):
        self.path = []
        return self._value(_parsed(self.formula), x)

    def _sign(self, value):
        self.path.append(sign(value))
        if self.path[-1] is None:
            raise Unsure
        return self.path[-1]

    def _floor(self, u):
        if not isinstance(u, Fraction):
            lo, hi = ends(u)
            if not -1e90 < lo <= hi < 1e90 or mp.floor(lo, prec=400) != mp.floor(hi, prec=400):
                raise Unsure
            u = int(mp.floor(lo, prec=400))
        self.path.append(math.floor(u))
        return Fraction(self.path[-1])

    def _divided(self, a, b):
        if not self._sign(b):
            raise Undefined
        return _combined(operator.truediv, a, b)

    def _power(self, a, b):
        if isinstance(b, Fraction) and b.denominator == 1:
            if abs(b) > 64:
                raise Unsure
            size = a ** abs(int(b))
            return size if b >= 0 else self._divided(Fraction(1), size)
        side = self._sign(a)
        if side == 0 and (growth := self._sign(b)) >= 0:
            return Fraction(growth == 0)
        if side < 0:
            self._floor(b)  # unsure if b may be whole
        if side <= 0:
            raise Undefined
        if b == Fraction(1, 2):
            return _tidy(iv.sqrt(interval(a)))
        return _tidy(_exp(interval(b) * iv.log(interval(a))))

    def _value(self, part, x):
        def value(inner):
            return self._value(inner, x)

        match part:
            case ast.Constant(value=number):
                return Fraction(repr(number)) if self.exact else Fraction(number)
            case ast.Name(id=name):
                return x if name == "x" else +iv.pi if name == "pi" else +iv.e
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Fraction(not self._sign(value(operand)))
            case ast.BinOp(left=left, op=ast.BitAnd(), right=right):
                return Fraction(bool(self._sign(value(left)) and self._sign(value(right))))
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return Fraction(bool(self._sign(value(left)) or self._sign(value(right))))
            case ast.BinOp(left=left, op=op, right=right):
                return self._binary(type(op), value(left), value(right))
            case ast.BoolOp(op=op, values=[left, right]):
                first = value(left)
                return value(right) if bool(self._sign(first)) == isinstance(op, ast.And) else first
            case ast.Compare(left=left, ops=ops, comparators=others):
                tests = zip(ops, [left, *others], others)
                return Fraction(
                    all(self._sign(difference(value(a), value(b))) in _HOLDS[type(op)] for op, a, b in tests)
                )
            case (
                ast.IfExp(test=test, body=then, orelse=otherwise)
                | ast.Call(func=ast.Name(id="where"), args=[test, then, otherwise])
            ):
                return value(then if self._sign(value(test)) else otherwise)
        return self._call(part.func.id, *map(value, part.args))

    def _binary(self, op, a, b):
        if op in _ARITHMETIC:
            return _combined(_ARITHMETIC[op], a, b)
        if op is ast.Pow:
            return self._power(a, b)
        quotient = self._divided(a, b)
        if op is ast.Div:
            return quotient
        whole = self._floor(quotient)
        return whole if op is ast.FloorDiv else difference(a, _combined(operator.mul, b, whole))

    def _call(self, name, u, *more):
        if name in DEFINITIONS:
            return self._value(_parsed(DEFINITIONS[name]), u)
        if name in ("min", "max"):
            side = 1 if name == "max" else -1
            return reduce(lambda a, b: a if self._sign(difference(a, b)) == side else b, more, u)
        if name == "clip":
            return self._call("min", self._call("max", u, more[0]), more[1])
        if name == "floor":
            return self._floor(u)
        if name == "log" and self._sign(u) <= 0:
            raise Undefined
        return _tidy(BASIS[name](interval(u)))
