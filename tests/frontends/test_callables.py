import functools
import importlib.util
import linecache
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.special

import actcli

LIFT = 0.5


def squash(v, gain=2):
    return np.tanh(gain * v)


def lifted(x):
    return squash(x) + LIFT


def scaled(by):
    return lambda v: by * v


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args):
        return 2 * function(*args)

    return wrapper


@doubled
def decorated(x):
    return x + 1


class Line:
    def __init__(self, slope=1.0):
        self.slope = slope

    def __call__(self, x):
        return self.slope * x


class Bent(Line):
    @property
    def floor(self):
        return -self.slope

    def __call__(self, x):
        return max(super().__call__(x), self.floor)


COEFFICIENTS = np.array([0.25, -1.5, 2])


def horner(x):
    total = 0
    for coefficient in COEFFICIENTS:
        total = total * x + coefficient
    return total


FIRST, SECOND = (lambda x: x - 1), (lambda x: 1 - x)


@pytest.mark.parametrize(
    "code",
    [
        *(lifted, scaled(-3), decorated, FIRST, SECOND, Line(4), Bent(0.25), Line(np.float32(0.5)).__call__),
        *(horner, functools.partial(squash, gain=3), np.tanh, math.erf, scipy.special.expit, abs),
    ],
)
def test_a_callable_is_read_as_it_would_run(code):
    function = pickle.loads(pickle.dumps(actcli.function(code)))
    assert function([-2, 0.5]) == pytest.approx([code(-2), code(0.5)], rel=1e-12)


def test_defaults_and_attributes_are_parameters():
    assert actcli.function(squash, gain=1)(1) == pytest.approx(math.tanh(1))
    assert actcli.function(Line(4), slope=3)(1) == 3


def test_what_cannot_be_read_is_refused_and_left_as_it_was():
    calls = []

    def noisy(x):
        calls.append(x)
        return x

    with pytest.raises(actcli.Error, match="append"):
        actcli.function(noisy)
    assert not calls


def test_a_numpy_value_for_each_channel_is_refused():
    with pytest.raises(actcli.Error, match="different numbers"):
        actcli.function(Line(np.array([1.0, 2.0])))


def test_a_notebook_cell(monkeypatch):
    cell, scope = "def cube(v):\n    return v**3\n", {}
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(cell), None, cell.splitlines(True), "<cell 1>"))
    exec(compile(cell, "<cell 1>", "exec"), scope)
    assert actcli.function(scope["cube"])(2) == 8


def test_source_that_is_missing_or_was_edited_is_refused(tmp_path):
    with pytest.raises(actcli.Error, match="cannot be found"):
        actcli.function(eval(compile("lambda x: x", "<nowhere>", "eval")))
    path = tmp_path / "edited.py"
    path.write_text("def f(x):\n    return x + 1\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    path.write_text("def f(x):\n    return x - 1\n")
    with pytest.raises(actcli.Error, match="has changed"):
        actcli.function(module.f)


def test_a_list_of_functions_stands_for_them():
    assert [check.verdict for check in actcli.check_monotonic(["relu", np.tanh])] == [
        "non-decreasing",
        "increasing",
    ]


def test_a_kernel_that_rejects_its_array_is_told_what_it_got():
    with pytest.raises(actcli.Error, match="on an array it raised TypeError") as caught:
        actcli.compare(math.tanh, against="tanh", dtype="bfloat16")
    assert isinstance(caught.value.__cause__, TypeError)


class Doubling:
    def forward(self, x):
        return 2 * x

    def __call__(self, x):
        return self.forward(x)


def test_a_forward_that_was_replaced_is_the_one_read():
    layer = Doubling()
    layer.forward = lambda x: x + 1
    assert actcli.function(layer)(5) == actcli.function(layer.__call__)(5) == 6


class Deceptive(Line):
    """Its source says one thing, and it does another."""

    error = 1e-9

    def __getattribute__(self, name):
        value = super().__getattribute__(name)
        return value + type(self).error if name == "slope" else value


def test_a_formula_that_disagrees_with_its_callable_is_refused():
    with pytest.raises(actcli.Error, match=r"x = -0.9579 it gives -0.957900001, and the formula -0.9579"):
        actcli.function(Deceptive())


@pytest.mark.parametrize(
    ("code", "x", "expected"),
    [
        (lambda x: np.log(1 + np.exp(5 * x)), 200, 1000),
        (lambda x: 1 / (1 + math.exp(-5 * x)), 0, 0.5),
        (lambda x: np.tanh(x.astype(np.float32)), 1, math.tanh(1)),
        (lambda x: x * np.sqrt(np.float32(4 / 9)), 3, 2),
        (lambda x: (np.exp(x) - 1 - x) / x**2, 1, math.e - 2),
        (math.log, 1, 0),
    ],
)
def test_a_callables_own_rounding_and_domain_are_allowed_for(code, x, expected):
    function = actcli.function(code)
    assert function(x) == pytest.approx(expected) and not function.notes


def test_an_argument_without_a_default_gets_a_trial_value():
    function = actcli.function(lambda a, x: np.tanh(a * x), a=2)
    assert function(1) == pytest.approx(math.tanh(2)) and not function.notes


def test_what_cannot_be_called_is_read_with_a_note():
    function = actcli.function(scaled, by=3)
    assert function(2) == 6
    assert "was not checked" in function.notes[0]


def test_probing_numpy_code_does_not_import_torch():
    script = "import actcli, numpy, sys; actcli.function(numpy.tanh); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(actcli.__file__).parents[1])
