"""Check the table of frameworks against those that are installed: python -m tests.benchmarks.frameworks

Every row is called with its defaults and with other arguments, by position and by keyword, as text that both
actcli and the framework read. Values and slopes are compared, also at the kinks. The test suite does
this for PyTorch, numpy, SciPy and math.
"""

import ast
import contextlib
import importlib.util
import os
import pkgutil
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
    **dict.fromkeys(("b", "z", "then_expression", "else_expression"), "T(0.5)"),
    **dict.fromkeys(("min", "a_min", "x_min", "min_val", "min_value", "clip_value_min"), "-0.5"),
    **dict.fromkeys(("max", "a_max", "x_max", "max_val", "max_value", "clip_value_max"), "2.0"),
    **dict.fromkeys(("alpha", "negative_slope", "lambd", "lower", "init", "eps", "loc"), "0.25"),
    **dict.fromkeys(("threshold", "theta", "upper", "scalar", "p"), "0.75"),
    **dict.fromkeys(("beta", "value", "default_value", "exponent", "scale", "base"), "2.0"),
    **dict.fromkeys(("axis", "dim"), "-1"),
    "training": "False",
    "rounding_mode": "'floor'",
    "num_parameters": "1",
    "activation": "'elu'",
    "function": "lambda v: v*v",
    "true_fn": "lambda: x",
    "false_fn": "lambda: -x",
}
HOMES = {
    "tensorflow": ("tensorflow", "tensorflow.math", "tensorflow.nn"),
    "torch": ("torch", "torch.special"),
    "keras.backend": ("tensorflow.keras.backend",),
}


def by_torch(call):
    import torch

    x = torch.tensor(XS, requires_grad=True)
    y = call(x * 1, lambda number: torch.tensor(number, dtype=torch.float64))
    y = y.double().eval()(x * 1) if isinstance(y, torch.nn.Module) else y
    slope = None
    with contextlib.suppress(RuntimeError):  # a step or a comparison has no gradient
        slope = torch.autograd.grad(y.sum(), x)[0].numpy(force=True)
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
    names = [arg.arg for arg in signature.args]
    required = len(names) - len(signature.defaults)
    operand = next((arg for arg in names if arg in ("x", "input")), names[0] if names else "")
    values = VALUES | {"approximate": "'tanh'" if name.startswith("torch") else "False"}
    values |= {} if row.is_layer else {operand: "x", "else_expression": "x"}
    values |= {"b": "2.0"} if "squareplus" in name else {"a": "x" if operand == "a" else "2.0"}
    values |= {"condition": VALUES["condition"]}
    head = [values[arg] for arg in names[:required]]
    yield head
    known = [*map(values.get, names), None]
    yield known[: known.index(None)]
    for arg in names[required:] + [arg.arg for arg in signature.kwonlyargs]:
        if arg in values:
            yield [*head, f"{arg}={values[arg]}"]


def cases(*libraries):
    """The full name and the arguments, as text, of each call to try. Rows that only help others have none."""
    for name, row in frameworks.rows().items():
        if name.partition(".")[0] in libraries and "._" not in name and ".util." not in name:
            for arguments in dict.fromkeys(map(", ".join, calls(name, row))):
                yield name, arguments


def as_text(name, arguments):
    return f"{name}({arguments.replace('T(0.5)', 'torch.tensor(0.5)')})"


def find(name):
    """The framework's own function, wherever it keeps it. None if this release has none."""
    module, _, last = name.rpartition(".")
    for home in HOMES.get(module, (module,)):
        with contextlib.suppress(ImportError, AttributeError):
            return getattr(pkgutil.resolve_name(home), last)
    return None


def differences(ours, library, call, rtol=2e-5, atol=3e-6):
    """Where a function of actcli's has other values or slopes than the library gives for call(x, T)."""
    values, slopes = RUNNERS[library](call)
    is_vector = not hasattr(ours.definition, "tree")
    for order, expected in enumerate((values, None if is_vector else slopes)):
        if expected is not None:
            expected, found = np.array(expected, float), ours(XS, order)
            # An infinity is no value here, and there is no slope where there is no value.
            counts = np.isfinite(values) & np.isfinite(expected) if order else ~np.isinf(expected)
            wrong = counts & ~np.isclose(found, expected, rtol=rtol, atol=atol, equal_nan=True)
            if wrong.any():
                yield f"{('value', 'slope')[order]} at {XS[wrong]}: {found[wrong]}, not {expected[wrong]}"


def calling(function, arguments):
    return lambda x, T: eval(f"f({arguments})", {"f": function, "x": x, "T": T})


def outcome(name, arguments):
    """How one call went, and the lines that say why."""
    if (theirs := find(name)) is None:
        return "not in this release", []
    try:
        ours = actcli.function(as_text(name, arguments))
        found = list(differences(ours, name.partition(".")[0], calling(theirs, arguments)))
    except actcli.Error as error:
        return "refused by actcli", [str(error)]
    except Exception as error:
        return "refused by the framework", [str(error)[:100]]
    return "differ" if found else "agree", found


def main():
    os.environ["KERAS_BACKEND"] = "tensorflow"
    warnings.simplefilter("ignore")
    installed = [name for name in RUNNERS if importlib.util.find_spec(name.replace("keras", "tensorflow"))]
    counts = Counter()
    for name, arguments in cases(*installed):
        verdict, lines = outcome(name, arguments)
        counts[name.partition(".")[0], verdict] += 1
        for line in lines:
            print(f"{name}({arguments}) {verdict}: {' '.join(line.split())}")
    for (library, verdict), count in sorted(counts.items()):
        print(f"{library:12}{verdict:26}{count}")


if __name__ == "__main__":
    main()
