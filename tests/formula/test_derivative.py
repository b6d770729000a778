import math

import pytest

from actcli.formula.derivative import derivative, slope
from actcli.formula.floats.evaluate import value_at
from actcli.formula.primitives import sigmoid
from actcli.formula.tree import ZERO, X, absolute, const, node, parameter, substitute

A = parameter("a")


def at(tree, x, a):
    return value_at(substitute(tree, {A: const(a)}), x)


def test_by_a_parameter():
    swish, gate = X * sigmoid(A * X), 1 / (1 + math.exp(-6))
    assert at(derivative(swish, A), 2, a=3) == pytest.approx(4 * gate * (1 - gate), rel=1e-12)
    assert derivative(swish, parameter("b")) is ZERO


def test_by_a_parameter_inside_a_named_function():
    assert at(derivative(node("call", 2 * X, value=A * X), A), 5, a=3) == 10


def test_by_an_exponent_where_the_base_is_zero():
    by_exponent = slope(absolute(X) ** A, wrt=A)
    assert [at(by_exponent, x, a=3) for x in (0, -2)] == pytest.approx([0, 8 * math.log(2)], rel=1e-12)
