"""What the frameworks' functions and layers mean, where that is not just what their name means here.

A row is `names(signature)` and a formula. An argument named `inplace` or `out` overwrites, and one that the
formula does not use changes no value. A layer's formula is in x.
tests/benchmarks/frameworks.py checks the rows against the frameworks.
"""

from functools import cache
from typing import NamedTuple

# These take one argument and mean the same in every framework that has them.
PLAIN = """exp expm1 exp2 log log1p log2 log10 sqrt rsqrt square sin cos tan asin acos atan sinh cosh tanh
asinh acosh atanh erf erfc logit abs sign floor ceil round trunc relu relu6 relu2 selu silu mish
sigmoid log_sigmoid softplus softsign tanhshrink hardtanh hardsigmoid hardswish sparse_plus sparse_sigmoid
log1mexp"""

_ARITHMETIC = {
    "add(x, y)": "x + y",
    "subtract(x, y)": "x - y",
    "multiply(x, y)": "x*y",
    "divide true_divide(x, y)": "x/y",
    "pow power(x, y)": "x**y",
    "negative neg(x)": "-x",
    "reciprocal(x)": "1/x",
    "floor_divide(x, y)": "x//y",
    "mod remainder(x, y)": "x % y",
    "greater gt(x, y)": "x > y",
    "greater_equal ge(x, y)": "x >= y",
    "less lt(x, y)": "x < y",
    "less_equal le(x, y)": "x <= y",
    "equal eq(x, y)": "x == y",
    "not_equal ne(x, y)": "x != y",
    "logical_and(x, y)": "(x != 0) & (y != 0)",
    "logical_or(x, y)": "(x != 0) | (y != 0)",
    "logical_not(x)": "not x",
    "logaddexp(x1, x2)": "logaddexp(x1, x2)",
    "where(condition, x, y)": "where(condition, x, y)",
    "maximum(x, y)": "max(x, y)",
    "minimum(x, y)": "min(x, y)",
    "stop_gradient(x)": "x.detach()",
}
_NUMPY = _ARITHMETIC | {
    "maximum fmax(x1, x2, out=None)": "max(x1, x2)",
    "minimum fmin(x1, x2, out=None)": "min(x1, x2)",
    "clip(a, a_min=None, a_max=None, out=None, *, min=None, max=None)": (
        "clip(a, min if a_min is None else a_min, max if a_max is None else a_max)"
    ),
    "heaviside(x1, x2)": "heaviside(x1, x2)",
    "rint around(x)": "round(x)",
    "fix(x)": "trunc(x)",
    "signbit(x)": "x < 0",
    "fmod(x, y)": "x - y*trunc(x/y)",
    "copysign(x, y)": "-abs(x) if y < 0 else abs(x)",
    "hypot(x, y)": "sqrt(x**2 + y**2)",
    "cbrt(x)": "sign(x)*abs(x)**(1/3)",
    "sinc(x)": "1 if x == 0 else sin(pi*x)/(pi*x)",
}
_SPECIAL = {"ndtr(x)": "normal_cdf(x)", "log_ndtr(x)": "log(normal_cdf(x))", "log_expit(x)": "log_sigmoid(x)"}
_TORCH_GELU = "{{'none': gelu, 'tanh': gelu_tanh}}[approximate]({})"
_GELU = "gelu_tanh({0}) if approximate else gelu({0})"
_KERAS_RELU = (
    "(relu(x) if max_value is None else clip(relu(x), 0, max_value)) if threshold == 0 and slope == 0 else "
    "(x if max_value is None else clip(x, None, max_value)) if x > threshold else "
    "slope*(x - threshold) if x < threshold or threshold == 0 and max_value is None else 0"
)
_TF_SELU = {"selu(x)": "1.0507009873554804934*(x if x >= 0 else 1.6732632423543772848*expm1(x))"}
_KERAS = _TF_SELU | {
    "sparse_sigmoid(x)": "0 if x <= -1 else (x + 1)/2 if x < 1 else 1",
    "leaky_relu(x, negative_slope=0.2)": "leaky_relu(x, negative_slope)",
    "elu(x, alpha=1.0)": "elu(x, alpha)",
    "celu(x, alpha=1.0)": "celu(x, alpha)",
    "hard_tanh(x)": "clip(x, -1, 1)",
    "hard_shrink(x, threshold=0.5)": "hardshrink(x, threshold)",
    "soft_shrink(x, threshold=0.5)": "softshrink(x, threshold)",
    "squareplus(x, b=4)": "squareplus(x, b)",
    "threshold(x, threshold, default_value)": "x if x > threshold else default_value",
    "softmax(x, axis=-1)": "softmax(x, axis=axis)",
    "log_softmax(x, axis=-1)": "log_softmax(x, axis=axis)",
    "sparsemax(x, axis=-1)": "sparsemax(x, axis=axis)",
    "glu(x, axis=-1)": "glu(x, axis=axis)",
}
_FIRST_ON_A_TIE = {
    "maximum(x, y, name=None)": "x if x >= y else y",
    "minimum(x, y, name=None)": "x if x <= y else y",
}

FUNCTIONS: dict[str, dict[str, str]] = {
    "": {
        "gelu(x, approximate='none', inplace=False)": (
            "{'none': gelu, 'tanh': gelu_tanh, False: gelu, True: gelu_tanh}[approximate](x)"
        ),
    },
    "math": {
        "log(x, base=None)": "log(x) if base is None else log(x)/log(base)",
        "pow(x, y)": "x**y",
        **{row: _NUMPY[row] for row in ("fmod(x, y)", "copysign(x, y)", "hypot(x, y)", "cbrt(x)")},
    },
    "numpy": _NUMPY,
    "scipy.special": _SPECIAL | {
        "softmax(x, axis=None)": "softmax(x, axis=axis)",
        "log_softmax(x, axis=None)": "log_softmax(x, axis=axis)",
    },
    "scipy.stats.norm": {
        "cdf(x, loc=0, scale=1)": "normal_cdf((x - loc)/scale)",
        "pdf(x, loc=0, scale=1)": "normal_pdf((x - loc)/scale)/scale",
    },
    "torch": _ARITHMETIC | _SPECIAL | {
        "equal": "",  # torch's compares whole arrays
        "add(input, other, *, alpha=None, out=None)": "input + (other if alpha is None else alpha*other)",
        "sub subtract(input, other, *, alpha=None, out=None)": (
            "input - (other if alpha is None else alpha*other)"
        ),
        "mul multiply(input, other, *, out=None)": "input*other",
        "div divide(input, other, *, rounding_mode=None, out=None)": (
            "input/other if rounding_mode is None else "
            "{'floor': floor, 'trunc': trunc}[rounding_mode](input/other)"
        ),
        "pow(input, exponent, *, out=None)": "input**exponent",
        "max maximum(input, other, *, out=None)": "max(input, other)",
        "min minimum(input, other, *, out=None)": "min(input, other)",
        "clamp clip(input, min=None, max=None, *, out=None)": "clip(input, min, max)",
        "clamp_min(input, min)": "clip(input, min, None)",
        "clamp_max(input, max)": "clip(input, None, max)",
        "where(condition, input, other)": "where(condition, input, other)",
        "masked_fill(input, mask, value)": "where(mask, value, input)",
        "heaviside(input, values)": "heaviside(input, values)",
        "lerp(input, end, weight)": "input + weight*(end - input)",
        "addcmul(input, tensor1, tensor2, *, value=1)": "input + value*tensor1*tensor2",
        "logit(input, eps=None)": "logit(input if eps is None else clip(input, eps, 1 - eps))",
        "frac(input)": "input - trunc(input)",
        "sgn(input)": "sign(input)",
        "celu(input, alpha=1.0)": "celu(input, alpha)",
        "prelu(input, weight)": "input if input > 0 else weight*input",
        "threshold(input, threshold, value)": "input if input > threshold else value",
        "hardshrink(input, lambd=0.5)": "hardshrink(input, lambd)",
        "softmax(input, dim=None)": "softmax(input, axis=1 if dim is None else dim)",
        "log_softmax(input, dim=None)": "log_softmax(input, axis=1 if dim is None else dim)",
        **{row: _NUMPY[row] for row in ("fmod(x, y)", "copysign(x, y)", "hypot(x, y)", "sinc(x)")},
        "signbit(input)": "input < 0",
    },
    "torch.nn.functional": {
        **{
            f"{name}(input, inplace=False)": f"{name}(input)"
            for name in ("relu", "relu6", "selu", "silu", "mish", "hardsigmoid", "hardswish")
        },
        "leaky_relu(input, negative_slope=0.01, inplace=False)": "leaky_relu(input, negative_slope)",
        "prelu(input, weight)": "input if input > 0 else weight*input",
        "rrelu(input, lower=1/8, upper=1/3, training=False, inplace=False)": (
            "torch.rand(1) if training else rrelu(input, lower, upper)"  # what is random is refused
        ),
        "dropout(input, p=0.5, training=True, inplace=False)": "torch.rand(1) if training else input",
        "elu(input, alpha=1.0, inplace=False)": "elu(input, alpha)",
        "celu(input, alpha=1.0, inplace=False)": "celu(input, alpha)",
        "gelu(input, approximate='none')": _TORCH_GELU.format("input"),
        "softplus(input, beta=1.0, threshold=20.0)": "softplus(input, beta, threshold)",
        "threshold(input, threshold, value, inplace=False)": "input if input > threshold else value",
        "hardtanh(input, min_val=-1.0, max_val=1.0, inplace=False)": "hardtanh(input, min_val, max_val)",
        "hardshrink(input, lambd=0.5)": "hardshrink(input, lambd)",
        "softshrink(input, lambd=0.5)": "softshrink(input, lambd)",
        "softmax(input, dim=None, dtype=None)": "softmax(input, axis=1 if dim is None else dim)",
        "log_softmax(input, dim=None, dtype=None)": "log_softmax(input, axis=1 if dim is None else dim)",
        "softmin(input, dim=None, dtype=None)": "softmin(input, axis=1 if dim is None else dim)",
        "glu(input, dim=-1)": "glu(input, axis=dim)",
    },
    "jax.numpy": _NUMPY | {
        "abs absolute fabs(x)": "x if x >= 0 else -x",
        "fmax(x1, x2)": "x1 if x1 > x2 else x2",
        "fmin(x1, x2)": "x1 if x1 < x2 else x2",
        "copysign(x, y)": "(-1 if y < 0 else 1)*jax.numpy.abs(x)",
        "clip(arr, min=None, max=None, *, a_min=None, a_max=None)": (
            "jax.numpy._clip(arr, a_min if min is None else min, a_max if max is None else max)"
        ),
        "_clip(x, lo, hi)": "(lambda y: y if hi is None else min(y, hi))(x if lo is None else max(x, lo))",
    },
    "jax.lax": _ARITHMETIC | {
        "abs(x)": "x if x >= 0 else -x",
        "max(x, y)": "max(x, y)",
        "min(x, y)": "min(x, y)",
        "select(pred, x, y)": "where(pred, x, y)",
        "mul(x, y)": "x*y",
        "sub(x, y)": "x - y",
        "div(x, y)": "x/y",
        "integer_pow(x, y)": "x**y",
        "clamp(min, x, max)": "min if x <= min else x if x < max else max",
        "round(x)": "trunc(x + sign(x)/2)",
    },
    "jax.scipy.special": _SPECIAL,
    "jax.numpy.util": {"ensure_arraylike(name, x)": "x", "promote_args_inexact(name, x)": "[x]"},
    "jax.nn": {
        "identity(x)": "x",
        "leaky_relu(x, negative_slope=0.01)": "x if x >= 0 else negative_slope*x",
        "elu(x, alpha=1.0)": "elu(x, alpha)",
        "celu(x, alpha=1.0)": "celu(x, alpha)",
        "gelu(x, approximate=True)": _GELU.format("x"),
        "hard_tanh(x)": "clip(x, -1, 1)",
        "squareplus(x, b=4)": "squareplus(x, b)",
        "softmax(x, axis=-1)": "softmax(x, axis=axis)",
        "log_softmax(x, axis=-1)": "log_softmax(x, axis=axis)",
        "glu(x, axis=-1)": "glu(x, axis=axis)",
    },
    "tensorflow": _ARITHMETIC | _FIRST_ON_A_TIE | _TF_SELU | {
        "identity(input)": "input",
        "clip_by_value(t, clip_value_min, clip_value_max)": "clip(t, clip_value_min, clip_value_max)",
        "scalar_mul(scalar, x)": "scalar*x",
        "truediv(x, y)": "x/y",
        "rint(x)": "round(x)",
        "cond(pred, true_fn, false_fn)": "true_fn() if pred else false_fn()",
        "leaky_relu(features, alpha=0.2)": "leaky_relu(features, alpha)",
        "elu(features)": "elu(features, 1)",
        "gelu(features, approximate=False)": _GELU.format("features"),
        "silu swish(features, beta=None)": (
            "silu(features) if beta is None else features*sigmoid(beta*features)"
        ),
        "softmax(logits, axis=-1)": "softmax(logits, axis=axis)",
        "log_softmax(logits, axis=-1)": "log_softmax(logits, axis=axis)",
    },
    "keras.activations": _KERAS | {
        "linear(x)": "x",
        "relu(x, negative_slope=0.0, max_value=None, threshold=0.0, *, alpha=None)": (
            "keras._relu(x, negative_slope if alpha is None else alpha, max_value, threshold)"
        ),
        "gelu(x, approximate=False)": _GELU.format("x"),
    },
    "keras": {"_relu(x, slope, max_value, threshold)": _KERAS_RELU},
    "keras.ops": _ARITHMETIC | _KERAS | _FIRST_ON_A_TIE | {
        "gelu(x, approximate=True)": _GELU.format("x"),
        "clip(x, x_min, x_max)": "clip(x, x_min, x_max)",
        "heaviside(x1, x2)": "heaviside(x1, x2)",
    },
    "keras.backend": _ARITHMETIC | _FIRST_ON_A_TIE | {
        "relu(x, alpha=0.0, max_value=None, threshold=0.0)": "keras._relu(x, alpha, max_value, threshold)",
        "elu(x, alpha=1.0)": "elu(x, alpha)",
        "hard_sigmoid(x)": "clip(0.2*x + 0.5, 0, 1)",
        "clip(x, min_value, max_value)": "clip(x, min_value, max_value)",
        "switch(condition, then_expression, else_expression)": (
            "where(condition, then_expression, else_expression)"
        ),
        "pow(x, a)": "x**a",
        "sqrt(x)": "sqrt(clip(x, 0, None))",
        "epsilon()": "1e-7",
        "floatx()": "'float32'",
        "softmax(x, axis=-1)": "softmax(x, axis=axis)",
    },
    "mlx.core": _ARITHMETIC | {
        "maximum(a, b)": "a if a > b else b",
        "minimum(a, b)": "a if a < b else b",
        "clip(a, a_min, a_max)": "(lambda y: y if a_max is None else mlx.core.minimum(y, a_max))"
        "(a if a_min is None else mlx.core.maximum(a, a_min))",
        "softmax(a, axis=None, precise=False)": "softmax(a, axis=axis)",
    },
    "mlx.nn": {
        "leaky_relu(x, negative_slope=0.01)": "x if x >= negative_slope*x else negative_slope*x",
        "elu(x, alpha=1.0)": "elu(x, alpha)",
        "celu(x, alpha=1.0)": "celu(x, alpha)",
        "selu(x)": "1.0507*elu(x, 1.67326)",
        "gelu(x)": "gelu(x)",
        "gelu_approx(x)": "gelu_tanh(x)",
        "gelu_fast_approx(x)": "quick_gelu(x)",
        "prelu(x, alpha)": "mlx.core.maximum(0, x) + alpha*mlx.core.minimum(0, x)",
        "step(x, threshold=0.0)": "1 if x >= threshold else 0",
        "hard_tanh(x, min_val=-1.0, max_val=1.0)": "hardtanh(x, min_val, max_val)",
        "hard_shrink(x, lambd=0.5)": "hardshrink(x, lambd)",
        "softshrink(x, lambd=0.5)": "softshrink(x, lambd)",
        "softmax(x, axis=-1)": "softmax(x, axis=axis)",
        "log_softmax(x, axis=-1)": "log_softmax(x, axis=axis)",
        "glu(x, axis=-1)": "glu(x, axis=axis)",
    },
}  # fmt: skip

LAYERS: dict[str, dict[str, str]] = {
    "torch.nn": {
        **{
            f"{name}(inplace=False)": f"{name}(x)"
            for name in ("ReLU", "ReLU6", "SELU", "SiLU", "Mish", "Hardsigmoid", "Hardswish")
        },
        **{
            f"{name}()": f"{name}(x)"
            for name in ("Sigmoid", "LogSigmoid", "Tanh", "Softsign", "Tanhshrink")
        },
        "Identity()": "x",
        "LeakyReLU(negative_slope=0.01, inplace=False)": "leaky_relu(x, negative_slope)",
        "PReLU(num_parameters=1, init=0.25, device=None, dtype=None)": "prelu(x, init)",
        "RReLU(lower=1/8, upper=1/3, inplace=False)": "rrelu(x, lower, upper)",
        "ELU(alpha=1.0, inplace=False)": "elu(x, alpha)",
        "CELU(alpha=1.0, inplace=False)": "celu(x, alpha)",
        "GELU(approximate='none')": _TORCH_GELU.format("x"),
        "Softplus(beta=1.0, threshold=20.0)": "softplus(x, beta, threshold)",
        "Threshold(threshold, value, inplace=False)": "x if x > threshold else value",
        "Hardtanh(min_val=-1.0, max_val=1.0, inplace=False)": "hardtanh(x, min_val, max_val)",
        "Hardshrink(lambd=0.5)": "hardshrink(x, lambd)",
        "Softshrink(lambd=0.5)": "softshrink(x, lambd)",
        "Softmax(dim=None)": "softmax(x, axis=1 if dim is None else dim)",
        "LogSoftmax(dim=None)": "log_softmax(x, axis=1 if dim is None else dim)",
        "Softmin(dim=None)": "softmin(x, axis=1 if dim is None else dim)",
        "GLU(dim=-1)": "glu(x, axis=dim)",
    },
    "keras.layers": {
        "ReLU(max_value=None, negative_slope=0.0, threshold=0.0)": (
            "keras._relu(x, negative_slope, max_value, threshold)"
        ),
        "LeakyReLU(negative_slope=0.3, *, alpha=None)": (
            "leaky_relu(x, negative_slope if alpha is None else alpha)"
        ),
        "ELU(alpha=1.0)": "elu(x, alpha)",
        "PReLU(alpha_initializer='zeros', *, shared_axes=None)": (
            "prelu(x, keras.initializers.get(alpha_initializer))"
        ),
        "ThresholdedReLU(theta=1.0)": "x if x > theta else 0",
        "Activation(activation)": "keras.activations.get(activation)(x)",
        "Lambda(function)": "function(x)",
        "Softmax(axis=-1)": "softmax(x, axis=axis)",
    },
}  # fmt: skip

# Other paths to the same modules, applied in this order.
SAME_AS = (
    (r"(tensorflow(\.python|\.compat\.v\d)?\.keras|tf_keras|keras\.src|keras_core)\b", "keras"),
    (r"tensorflow(\.compat\.v\d)?(\.math|\.nn)?(?=\.\w+$)", "tensorflow"),
    (r"keras\.ops\.(nn|numpy|math)\b", "keras.ops"),
    (r"keras\.activations\.activations\b", "keras.activations"),
    (r"keras\.layers\.(advanced_activations|core|activations?\.\w+)(?=\.\w+$)", "keras.layers"),
    (r"torch\.(special|Tensor)(?=\.\w+$)", "torch"),
    (r"torch\._C\._nn\b", "torch.nn.functional"),
    (r"torch\.nn\.(modules(\.\w+)?|parameter)(?=\.[A-Z]\w+$)", "torch.nn"),
    (r"(flax\.(linen|nnx)(\.activation)?|jax\._src\.nn\.functions)(?=\.[a-z])", "jax.nn"),
    (r"jax\._src(?=\.(numpy|lax)\.)", "jax"),
    (r"jax\.scipy\.stats\.norm\b", "scipy.stats.norm"),
    (r"(autograd\.numpy|cupy)\b", "numpy"),
)
NOTES = {
    "torch.nn.functional.softplus torch.nn.Softplus": (
        "PyTorch's softplus becomes x where beta*x passes its threshold, 20 by default, and drops a little "
        "there. The bare name softplus is the smooth one."
    ),
    "torch.nn.RReLU": "RReLU is read as in evaluation, with its mean slope.",
    "keras.activations.hard_sigmoid": "hard_sigmoid is read as in Keras 3, with slope 1/6. Keras 2 had 0.2.",
}


class Row(NamedTuple):
    signature: str
    formula: str
    is_layer: bool


@cache
def rows() -> dict[str, Row]:
    """By full name. A later row replaces an earlier one, and an empty formula takes a name out."""
    found = {}
    for table in (FUNCTIONS, LAYERS):
        for module, entries in table.items():
            for head, formula in entries.items():
                names, _, signature = head.partition("(")
                for name in names.split():
                    found[f"{module}.{name}".lstrip(".")] = Row(signature[:-1], formula, table is LAYERS)
    return {name: row for name, row in found.items() if row.formula}
