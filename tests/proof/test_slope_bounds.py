import math

import pytest

import actcli
from actcli.proof.bounds.slopes import gradient_distance, one_sided_slopes
from tests.trees import INF, point, tree


@pytest.mark.parametrize(
    ("function", "against", "order", "error"),
    [
        ("sqrt(x+abs(x))+0.1*min(x,0)", "sqrt(x+abs(x))", 1, 0.1),
        ("(x+abs(x))**1.5+0.1*min(x,0)**2", "(x+abs(x))**1.5", 2, 0.2),
        ("relu(x)**relu(x)+0.1*min(x,0)", "relu(x)**relu(x)", 1, 0.1),
        ("x*sqrt(x**2)", "x*abs(x)", 1, 0),
        ("sqrt(x**4)", "x*x", 2, 0),
        ("sqrt(x*x)", "abs(x)", 1, 0),  # only one has a convention at the kink
        ("relu(x)", "max(x,0)", 1, 0.5),  # both have one, and eval shows it
        ("relu(x)-relu(-x)", "x", 1, 0),
        ("floor(x)+relu(x-floor(x))", "x", 1, 0),
        ("relu(x)+log1p(exp(-abs(x)))", "softplus", 1, 0),
        ("sign(x)*sqrt(abs(x))", "where(x<0,-sqrt(-x),sqrt(x))", 1, 0),
        ("relu(x*x-2)-relu(2-x*x)", "x*x", 1, 0),
        ("x*x/x", "x", 1, INF),  # it has no value at 0
        ("sqrt(x)**2", "x", 1, INF),
    ],
)
def test_the_largest_error_of_a_slope(function, against, order, error):
    found = actcli.compare(function, against=against, derivative=order)
    assert found.max_abs_error == pytest.approx(error, rel=1e-12, abs=0)
    assert "max_abs_error" not in found.unproved


@pytest.mark.parametrize(
    ("function", "written", "error"),
    [
        ("silu(x)", "sigmoid(x)*(1+x*(1-sigmoid(x)))", 0),
        *(("relu(x)", f"where(x==0,{at_kink},x>0)", 0) for at_kink in (0, 0.3, 1)),
        ("relu(x)", "where(x==0,1.25,x>0)", 0.25),
        ("-relu(x)", "where(x==0,0.5,-(x>0))", 0.5),
        ("abs(x)", "x/abs(x)", INF),
        ("relu(x)-relu(-x)", "x!=0", 1),
        ("floor(x)", "0*x", 0),
        ("step(x)", "7*(x==0)", 0),
        ("sqrt(x)", "0.5/sqrt(x)", 0),
        ("log(x)", "1/x", 0),
    ],
)
def test_the_largest_error_of_a_written_gradient(function, written, error):
    found = gradient_distance(tree(written), tree(function), -INF, INF, 1).absolute
    assert (found.value, found.proved) == (error, True)


@pytest.mark.parametrize(
    ("function", "slopes"),
    [("selu(x)/1.0507009873554804934", (1.6732632423543773, 1)), ("sqrt(x)", (math.nan, INF))],
)
def test_one_sided_slopes(function, slopes):
    assert one_sided_slopes(tree(function), point(0)) == pytest.approx(slopes, nan_ok=True)
