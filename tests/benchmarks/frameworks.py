"""Check the table of frameworks against those that are installed: python -m tests.benchmarks.frameworks

Every row is called with its defaults and with other arguments, by position and by keyword, as text that both
actcli and the framework read. Values and slopes are compared, also at the kinks.
"""

import ast
import contextlib
import importlib
import importlib.util
import os
import warnings
from collections import Counter

import numpy as np

import actcli
from actcli.frontends import frameworks

XS = np.array([-21, -7, -3, -2.5, -1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 6, 7, 21.0])
# What to pass for an argument, by its name. T makes an array of the framework's.
VALUES = {
    **dict.fromkeys(("condition", "mask", "pred"), "(x > 0.5)"),
    **dict.fromkeys(("y", "x2", "other", "values", "end", "weight", "tensor1", "tensor2"), "T(0.5)"),
    **dict.fromkeys(("b", "then_expression", "else_expression"), "T(0.5)"),
    **dict.fromkeys(("min", "a_min", "x_min", "min_val", "min_value", "clip_value_min"), "-0.5"),
    **dict.fromkeys(("max", "a_max", "x_max", "max_val", "max_value", "clip_value_max"), "2.0"),
    **dict.fromkeys(("alpha", "negative_slope", "lambd", "lower", "init", "eps", "loc"), "0.25"),
    **dict.fromkeys(("threshold", "theta", "upper", "scalar"), "0.75"),
    **dict.fromkeys(("beta", "value", "default_value", "exponent", "scale", "base"), "2.0"),
    **dict.fromkeys(("axis", "dim"), "-1"),
    "rounding_mode": "'floor'",
    "num_parameters": "1",
    "activation": "'elu'",
    "function": "lambda v: v*v",
    "true_fn": "lambda: x",
    "false_fn": "lambda: -x",
}
ALSO_PLAIN = ("torch.special", "tensorflow.math", "tensorflow.nn")
SPELLINGS = (
    "hard_sigmoid hard_silu hard_swish swish soft_sign tanh_shrink logsigmoid expit arctan exponential"
)


def by_torch(call):
    import torch

    x = torch.tensor(XS, requires_grad=True)
    torch.set_default_dtype(torch.float64)
    y = call(x * 1, torch.tensor)
    y = y.eval()(x * 1) if isinstance(y, torch.nn.Module) else y
    slope = torch.autograd.grad(y.sum(), x)[0].numpy() if y.requires_grad else None
    return y.detach().numpy(), slope


def by_jax(call):
    import jax

    jax.config.update("jax_enable_x64", True)
    x = jax.numpy.array(XS)

    def apply(x):
        return call(x, lambda number: jax.numpy.full_like(x, number)) * 1.0

    return apply(x), jax.grad(lambda x: apply(x).sum())(x)


def by_tensorflow(call):
    import tensorflow as tf

    x = tf.Variable(XS.astype(np.float32))
    with tf.GradientTape() as tape:
        y = call(x * 1, lambda number: tf.fill(x.shape, number))
        y = tf.cast(y(x * 1) if callable(y) else y, tf.float32)
    slope = tape.gradient(y, x)
    return y.numpy(), None if slope is None else slope.numpy()


def by_mlx(call):
    import mlx.core as mx

    x = mx.array(XS.astype(np.float32))
    return call(x, mx.array), mx.grad(lambda x: (call(x, mx.array) * 1.0).sum())(x)


def by_numpy(call):
    return call(XS.copy(), float), None


def by_math(call):
    def one(x):
        with contextlib.suppress(ValueError, ZeroDivisionError):
            return call(float(x), float)
        return np.nan

    return list(map(one, XS)), None


RUNNERS = {"torch": by_torch, "jax": by_jax, "tensorflow": by_tensorflow, "keras": by_tensorflow}
RUNNERS |= {"mlx": by_mlx, "numpy": by_numpy, "scipy": by_numpy, "math": by_math}


def calls(name, row):
    """With the fewest arguments, with all of them by position, and with each optional one by keyword."""
    signature = ast.parse(f"lambda {row.signature}: 0", mode="eval").body.args
    names = [each.arg for each in signature.args]
    required = len(names) - len(signature.defaults)
    operand = next((each for each in names if each in ("x", "input")), names[0] if names else "")
    values = VALUES | {"approximate": "'tanh'" if name.startswith("torch") else "False"}
    values |= {} if row.is_layer else {operand: "x", "else_expression": "x"}
    values |= {"b": "2.0"} if "squareplus" in name else {"a": "x" if operand == "a" else "2.0"}
    values |= {"condition": VALUES["condition"]}
    head = [values[each] for each in names[:required]]
    yield head
    known = [*map(values.get, names), None]
    yield known[: known.index(None)]
    for each in names[required:] + [each.arg for each in signature.kwonlyargs]:
        if each in values:
            yield [*head, f"{each}={values[each]}"]


def cases():
    rows = dict(frameworks.rows())
    for module in (*frameworks.FUNCTIONS, *ALSO_PLAIN):
        for name in f"{frameworks.PLAIN} {SPELLINGS}".split():
            rows.setdefault(f"{module}.{name}", frameworks.Row("x", "", is_layer=False))
    for name, row in rows.items():
        if name.partition(".")[0] in RUNNERS and "._" not in name and ".util." not in name:
            for arguments in dict.fromkeys(map(tuple, calls(name, row))):
                yield name, ", ".join(arguments), bool(row.formula)


def find(name):
    """The framework's own function, wherever it keeps it."""
    module, _, last = name.rpartition(".")
    homes = {
        "tensorflow": ("tensorflow", "tensorflow.math", "tensorflow.nn"),
        "torch": ("torch", "torch.special"),
    }
    homes |= {"keras.backend": ("tensorflow.keras.backend",), "scipy.stats.norm": ("scipy.stats",)}
    for home in homes.get(module, (module,)):
        with contextlib.suppress(ImportError, AttributeError):
            found = importlib.import_module(home)
            return getattr(found.norm if home == "scipy.stats" else found, last)
    return None


def differences(name, arguments, theirs):
    run = RUNNERS[name.partition(".")[0]]
    values, slopes = run(lambda x, T: eval(f"f({arguments})", {"f": theirs, "x": x, "T": T}))
    ours = actcli.function(f"{name}({arguments.replace('T(0.5)', 'torch.tensor(0.5)')})")
    is_vector = not hasattr(ours.definition, "tree")
    for order, expected in enumerate((values, None if is_vector else slopes)):
        if expected is not None:
            expected, found = np.array(expected, float), ours(XS, order)
            is_defined = np.isfinite(expected) & np.isfinite(found)
            wrong = is_defined & ~np.isclose(found, expected, rtol=2e-5, atol=3e-6)
            if wrong.any():
                yield f"{('value', 'slope')[order]} at {XS[wrong]}: {found[wrong]}, not {expected[wrong]}"


def main():
    os.environ["KERAS_BACKEND"] = "tensorflow"
    warnings.simplefilter("ignore")
    counts = Counter()
    for name, arguments, is_row in cases():
        root = name.partition(".")[0]
        if not importlib.util.find_spec("tensorflow" if root == "keras" else root):
            continue
        if (theirs := find(name)) is None:
            counts[root, "not in this release"] += is_row
            continue
        try:
            found = list(differences(name, arguments, theirs))
        except actcli.Error as error:
            outcome, found = "refused by actcli", [str(error)]
        except Exception as error:
            outcome, found = "refused by the framework", [str(error)[:100]]
        else:
            outcome = "differ" if found else "agree"
        counts[root, outcome] += 1
        for line in found:
            print(f"{name}({arguments}) {outcome}: {' '.join(line.split())}")
    for (root, outcome), count in sorted(counts.items()):
        print(f"{root:12}{outcome:26}{count}")


if __name__ == "__main__":
    main()
