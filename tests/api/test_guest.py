"""The library leaves its caller's process as it found it."""

import copy
import gc
import os
import pickle
import subprocess
import sys
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from flint import ctx

import actcli
from tests.conftest import ROOT, write

DEEP = "tanh(" * 95 + "+".join(["x"] * 95) + ")" * 95


def ask_everything():
    data = {"layer": np.array([[1.0, -2.0], [np.inf, -1.0]])}
    return [
        actcli.function("log(x)/x")([-1, 0, 1e-320], derivative=1),
        actcli.check_monotonic("mish", figure=True),
        actcli.check_monotonic("exp", dtype="float16"),
        actcli.check_monotonic("x+a*tanh(x)", solve="a"),
        actcli.compare("quick_gelu", against="gelu"),
        actcli.describe("exp(30*x)"),
        actcli.evaluate("softmax", "relu", x=[1, -1e4]).to_dict(),
        actcli.invert("gelu", y=-0.1),
        actcli.summarise("relu", data, per="layer"),
        actcli.sensitivity(ROOT / "sample_configs/network_near_one.yaml").to_dict(),
        actcli.plot("relu", "log", derivative=1),
    ]


def test_no_setting_changes_and_nothing_is_printed(capfd):
    def state():
        return (
            dict(matplotlib.rcParams.copy()),
            np.geterr(),
            list(warnings.filters),
            ctx.prec,
            sys.getrecursionlimit(),
        )

    ask_everything()  # the libraries set up filters of their own when first imported
    with np.errstate(all="raise"):
        before = state()
        ask_everything()
        assert state() == before
    assert capfd.readouterr() == ("", "")


def test_threads_agree_and_leave_the_precision_alone():
    names, before = ["gelu", "mish", "tanhshrink", "silu"] * 2, ctx.prec
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(actcli.describe, names))
    assert ctx.prec == before
    assert list(map(str, together)) == [str(actcli.describe(name)) for name in names]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
@pytest.mark.parametrize("path", ["a.csv", "a.npy", "a.npz", "a.yaml"])
def test_no_descriptor_stays_open(path):
    write("a.csv", "x\n1\n2\n"), write("a.yaml", "data: [{x: [1, 2]}]")
    np.save("a.npy", [1.0, 2.0]), np.savez_compressed("a.npz", x=[1.0, 2.0])
    actcli.evaluate("relu", path).to_dict()
    before = len(os.listdir("/proc/self/fd"))
    kept = [question("relu", path) for question in (actcli.evaluate, actcli.summarise) for _ in range(10)]
    assert len(os.listdir("/proc/self/fd")) == before
    assert kept[0].relu.tolist() == [1, 2]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda found: pickle.loads(pickle.dumps(found))])
def test_functions_results_and_errors_can_be_copied(duplicate):
    assert duplicate(actcli.function("relu(x)*a", a=3))([-1, 2]).tolist() == [0, 6]
    for result in (
        actcli.check_monotonic("gelu", "relu"),
        actcli.evaluate("relu", x=[2]),
        actcli.describe("relu"),
    ):
        assert str(duplicate(result)) == str(result)
    with pytest.raises(actcli.Error) as caught:
        actcli.function("a*x")
    assert duplicate(caught.value).mend == caught.value.mend


def test_trees_are_freed():
    first = weakref.ref(actcli.function("sin(x)*0.123456").definition.tree)
    for number in range(5000):
        actcli.function(f"x+{number}")
    gc.collect()
    assert first() is None


def test_the_deepest_formula_needs_no_more_stack():
    script = (
        "import actcli, sys\n"
        "f = actcli.function(sys.argv[1])\n"
        "print(f([0.0], derivative=1)[0], f([0.0], derivative=2)[0], actcli.check_monotonic(f).verdict)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, DEEP], text=True) == "95.0 0.0 increasing\n"


def test_importing_loads_nothing_heavy():
    script = "import sys, actcli; print({'numpy', 'click', 'typing', 'flint'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-S", "-c", script], text=True) == "set()\n"


FORKING = """
import os, signal, threading, actcli
from actcli.formula.rigorous.balls import working_precision

inside, forked = threading.Event(), threading.Event()

def prove():
    with working_precision():
        inside.set()
        forked.wait()

threading.Thread(target=prove).start()
inside.wait()
if os.fork():
    forked.set()
    os.wait()
else:
    signal.alarm(30)
    print(actcli.check_monotonic("tanh").verdict, flush=True)
    os._exit(0)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_a_fork_while_another_thread_is_proving():
    assert subprocess.check_output([sys.executable, "-c", FORKING], text=True) == "increasing\n"


@pytest.mark.parametrize(
    ("command", "needed"),
    [("--help", []), ("eval relu --x 1", ["numpy"]), ("check-monotonic gelu", ["flint", "numpy"])],
)
def test_a_command_loads_only_the_libraries_that_it_needs(command, needed):
    heavy = ["flint", "matplotlib", "numpy", "pandas", "polars", "scipy", "torch", "yaml"]
    script = (
        f"import sys; from actcli.cli.main import main; main({command.split()}); "
        f"print([name for name in {heavy} if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith(f"\n{needed}\n")
