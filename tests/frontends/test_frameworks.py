"""The frameworks' table against the libraries themselves: values and slopes, also at the kinks."""

import contextlib
import re

import numpy as np
import pytest

import actcli
from actcli.frontends import frameworks
from tests.benchmarks.frameworks import XS, as_text, calling, cases, differences, find, outcome

# Libraries warn of arguments outside a function's domain, and of a softmax without `dim`.
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def uncompared_rows(library):
    """Asserts that no call differs. Gives the rows of which the library or actcli refused every call."""
    outcomes = {case: outcome(*case) for case in cases(library)}
    assert {case: lines for case, (verdict, lines) in outcomes.items() if verdict == "differ"} == {}
    compared = {name for (name, _), (verdict, _) in outcomes.items() if verdict == "agree"}
    return {name.rpartition(".")[2] for name, _ in outcomes if find(name) and name not in compared}


@pytest.mark.parametrize("library", ["numpy", "scipy", "math"])
def test_rows_of_libraries_without_slopes(library):
    assert uncompared_rows(library) == set()


def test_pytorchs_rows(torch):
    assert uncompared_rows("torch") == {"Dropout1d"}  # which takes no vector


def test_pytorchs_methods_and_their_forms_in_place(torch):
    checked = 0
    for name, arguments in cases("torch"):
        first, _, rest = arguments.partition(", ")
        for method in (name.removeprefix("torch."), name.removeprefix("torch.") + "_"):
            # Autograd does not see the changes of logical_and_ and its kin.
            has_method = hasattr(torch.Tensor, method) and not re.fullmatch(r"logical_\w+_", method)
            if first == "x" and has_method and outcome(name, arguments)[0] == "agree":
                ours = actcli.function(as_text(f"x.{method}", rest))
                theirs = calling(getattr(torch.Tensor, method), arguments)
                assert list(differences(ours, "torch", theirs)) == [], method
                checked += 1
    assert checked > 100


def test_pytorchs_live_layers(torch):
    layers = [case for case in cases("torch") if frameworks.is_layer(case[0])]
    for name, arguments in layers:
        if name == "torch.nn.Dropout1d":
            continue
        layer = calling(find(name), arguments)(None, None).double().eval()
        found = differences(actcli.function(layer), "torch", lambda x, _, layer=layer: layer, 1e-7, 1e-14)
        assert list(found) == [], (name, arguments)
    missing = set(torch.nn.modules.activation.__all__) - {name.rpartition(".")[2] for name, _ in layers}
    assert missing == {"MultiheadAttention", "Softmax2d"}


def test_a_live_dropout_is_read_only_outside_training(torch):
    layers = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Dropout(0.1))
    with pytest.raises(actcli.Error, match="random in training"):
        actcli.function(layers)
    assert actcli.function(layers.eval())([-1, 3]).tolist() == [0, 3]


def test_a_backward_hook_is_a_backward_that_was_not_seen(torch):
    layer = torch.nn.Tanh()
    layer.register_full_backward_hook(lambda *_: None)
    assert actcli.function(layer).definition.origin.unseen_backward == ("a backward hook",)


def test_every_row_rounds_once():
    """With x for its only array, and constants that float16 holds."""
    inputs = np.concatenate([XS, [-300, -11, 1e-4, 11, 300, 60000]]).astype(np.float16).astype(float)
    libraries = {name.partition(".")[0] for name in frameworks.rows()} - {"gelu"}
    checked = set()
    for name, arguments in cases(*libraries):
        if name not in checked and "lambda" not in arguments:
            with contextlib.suppress(actcli.Error):
                function = actcli.function(as_text(name, arguments))
                exact = function(inputs)
                checked.add(name)
                if hasattr(function.definition, "tree"):
                    is_defined = np.isfinite(exact)
                    found = function(inputs, dtype="float16")[is_defined]
                    assert found.tolist() == exact.astype(np.float16)[is_defined].tolist(), name
    assert len(checked) > 600


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_rows_that_list_no_library_call_give_pytorchs_bits(torch, dtype):
    kind, checked = getattr(torch, dtype), 0
    x = torch.linspace(-9, 9, 301).to(kind)
    for name, arguments in cases("torch"):
        # The calls that either side refuses are counted elsewhere.
        with contextlib.suppress(actcli.Error, RuntimeError, TypeError):
            ours = actcli.function(as_text(name, arguments))
            if not ours.definition.origin.library_calls and not frameworks.is_layer(name):
                theirs = calling(find(name), arguments)(
                    x.clone(), lambda number: torch.tensor(number).to(kind)
                )
                np.testing.assert_array_equal(ours(x.double().numpy(), dtype=dtype), theirs.double(), name)
                checked += 1
    assert checked > 50
