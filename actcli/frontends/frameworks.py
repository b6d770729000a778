"""What the frameworks' functions and layers mean, by their full names. Any other name is refused.

To add a spelling, add one row under its module, in FUNCTIONS or LAYERS:

    "leaky_relu(features, alpha=0.2)": "leaky_relu(features, alpha)"

On the left are the framework's names for it, with its signature. On the right is its meaning in the formula
language, which may also call another row by its full name. A layer's formula is in x.

- An argument named `inplace` or `out` overwrites. One that the formula does not use changes no value.
- A function under "torch" is also a method, and has a form in place: x.relu() and x.relu_().
- A formula refuses a call by giving `random`. `never_nan(u)` is u, and refuses one that may be NaN.
- Under --dtype a row rounds once, however many steps its formula has.

tests/frontends/test_frameworks.py checks PyTorch's rows against PyTorch, and tests/benchmarks/frameworks.py
checks those of every framework that is installed.
"""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple


def _same(names: str, operand: str = "x") -> dict[str, str]:
    """Rows for functions of one argument, which mean what their names mean in the formula language."""
    return {f"{name}({operand}, *, out=None)": f"{name}({operand})" for name in names.split()}


_ELEMENTARY = "exp expm1 log log1p sqrt sin cos tan sinh cosh tanh floor ceil"
_INVERSES = "asin acos atan asinh acosh atanh"
_ARC_INVERSES = "arcsin arccos arctan arcsinh arccosh arctanh"
_MORE_ELEMENTARY = "exp2 log2 log10 trunc"
_SIGNS_AND_SQUARE = "abs sign round square"
_ACTIVATIONS = "relu relu6 selu sigmoid silu swish softplus tanh"
_AS_IN_NUMPY = f"{_ELEMENTARY} {_MORE_ELEMENTARY} {_INVERSES} {_ARC_INVERSES} {_SIGNS_AND_SQUARE} absolute"
_AS_IN_JAX = f"{_ACTIVATIONS} hard_sigmoid hard_silu hard_swish log_sigmoid mish sparse_plus"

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
}
_AS_IN_C = {
    "fmod(x, y)": "x - y*trunc(x/y)",
    "copysign(x, y)": "-abs(x) if y < 0 else abs(x)",
    "hypot(x, y)": "sqrt(x**2 + y**2)",
}
_CBRT = {"cbrt(x)": "sign(x)*abs(x)**(1/3)"}
_SINC = {"sinc(x)": "1 if x == 0 else sin(pi*x)/(pi*x)"}
_NUMPY = _ARITHMETIC | _AS_IN_C | _CBRT | _SINC | _same(f"{_AS_IN_NUMPY} fabs") | {
    "maximum(x1, x2, out=None)": "max(x1, x2)",
    "minimum(x1, x2, out=None)": "min(x1, x2)",
    # These drop a NaN, which no formula does.
    "fmax(x1, x2, out=None)": "max(never_nan(x1), never_nan(x2))",
    "fmin(x1, x2, out=None)": "min(never_nan(x1), never_nan(x2))",
    "clip(a, a_min=None, a_max=None, out=None, *, min=None, max=None)": (
        "clip(a, min if a_min is None else a_min, max if a_max is None else a_max)"
    ),
    "heaviside(x1, x2)": "heaviside(x1, x2)",
    "rint around(x)": "round(x)",
    "fix(x)": "trunc(x)",
    "signbit(x)": "x < 0",
}  # fmt: skip
_SPECIAL = _same("erf erfc expit logit") | {"ndtr(x)": "normal_cdf(x)", "log_ndtr(x)": "log(normal_cdf(x))"}
_TORCH_GELU = "{{'none': gelu, 'tanh': gelu_tanh}}[approximate]({})"
_GELU = "gelu_tanh({0}) if approximate else gelu({0})"
_KERAS_RELU = (
    "(relu(x) if max_value is None else clip(relu(x), 0, max_value)) if threshold == 0 and slope == 0 else "
    "(x if max_value is None else clip(x, 0, max_value)) if x > threshold else "
    "slope*(x - threshold) if x < threshold or threshold == 0 and max_value is None else 0"
)
_TF_SELU = {"selu(x)": "1.0507009873554804934*(x if x >= 0 else 1.6732632423543772848*expm1(x))"}
_KERAS = _same(f"{_AS_IN_JAX} softsign tanh_shrink") | _TF_SELU | {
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
}  # fmt: skip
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
    "math": _AS_IN_C | _CBRT | _same(f"{_ELEMENTARY} {_MORE_ELEMENTARY} {_INVERSES} erf erfc fabs") | {
        "log(x, base=None)": "log(x) if base is None else log(x)/log(base)",
        "pow(x, y)": "x**y",
    },
    "numpy": _NUMPY,
    "scipy.special": _SPECIAL | _same("exp2 expm1 log1p round softplus") | {
        "log_expit(x)": "log_sigmoid(x)",
        "softmax(x, axis=None)": "softmax(x, axis=axis)",
        "log_softmax(x, axis=None)": "log_softmax(x, axis=axis)",
    },
    "scipy.stats.norm": {
        "cdf(x, loc=0, scale=1)": "normal_cdf((x - loc)/scale)",
        "pdf(x, loc=0, scale=1)": "normal_pdf((x - loc)/scale)/scale",
    },
    "torch": _ARITHMETIC | _SPECIAL | _AS_IN_C | _SINC | {
        **_same(f"{_AS_IN_NUMPY} rsqrt erf erfc expit relu selu sigmoid", "input"),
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
        "signbit(input)": "input < 0",
    },
    "torch.Tensor": {"where(self, condition, other)": "where(condition, self, other)"},
    "torch.nn.functional": {
        **_same("sigmoid logsigmoid softsign tanh tanhshrink", "input"),
        **{
            f"{name}(input, inplace=False)": f"{name}(input)"
            for name in ("relu", "relu6", "selu", "silu", "mish", "hardsigmoid", "hardswish")
        },
        "leaky_relu(input, negative_slope=0.01, inplace=False)": "leaky_relu(input, negative_slope)",
        "prelu(input, weight)": "input if input > 0 else weight*input",
        "rrelu(input, lower=1/8, upper=1/3, training=False, inplace=False)": (
            "random if training else rrelu(input, lower, upper)"
        ),
        "dropout(input, p=0.5, training=True, inplace=False)": "random if training else input",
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
        "fmax(x1, x2)": "x1 if never_nan(x1) > never_nan(x2) else x2",
        "fmin(x1, x2)": "x1 if never_nan(x1) < never_nan(x2) else x2",
        "copysign(x, y)": "(-1 if y < 0 else 1)*jax.numpy.abs(x)",
        "clip(arr, min=None, max=None, *, a_min=None, a_max=None)": (
            "jax.numpy._clip(arr, a_min if min is None else min, a_max if max is None else max)"
        ),
        "_clip(x, lo, hi)": "(lambda y: y if hi is None else min(y, hi))(x if lo is None else max(x, lo))",
    },
    "jax.lax": _ARITHMETIC | _same(f"{_ELEMENTARY} {_INVERSES} exp2 erf erfc logistic rsqrt sign square") | {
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
    "jax.nn": _same(f"{_AS_IN_JAX} log1mexp soft_sign sparse_sigmoid") | {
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
        **_same(f"{_ELEMENTARY} {_INVERSES} {_SIGNS_AND_SQUARE} erf erfc rsqrt sigmoid log_sigmoid"),
        **_same("relu relu6 softplus softsign", "features"),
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
        "exponential(x)": "exp(x)",
        "relu(x, negative_slope=0.0, max_value=None, threshold=0.0, *, alpha=None)": (
            "keras._relu(x, negative_slope if alpha is None else alpha, max_value, threshold)"
        ),
        "gelu(x, approximate=False)": _GELU.format("x"),
    },
    "keras": {"_relu(x, slope, max_value, threshold)": _KERAS_RELU},
    "keras.ops": _ARITHMETIC | _same(f"{_AS_IN_NUMPY} erf erfc fabs rsqrt") | _KERAS | _FIRST_ON_A_TIE | {
        "gelu(x, approximate=True)": _GELU.format("x"),
        "clip(x, x_min, x_max)": "clip(x, x_min, x_max)",
        "heaviside(x1, x2)": "heaviside(x1, x2)",
    },
    "keras.backend": _ARITHMETIC | _FIRST_ON_A_TIE | {
        **_same(f"{_SIGNS_AND_SQUARE} exp log sin cos tanh sigmoid softplus softsign"),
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
        **_same(f"{_ELEMENTARY} {_ARC_INVERSES} {_INVERSES} {_SIGNS_AND_SQUARE}"),
        **_same("erf log2 log10 rsqrt sigmoid trunc"),
        "maximum(a, b)": "a if a > b else b",
        "minimum(a, b)": "a if a < b else b",
        "clip(a, a_min, a_max)": "(lambda y: y if a_max is None else mlx.core.minimum(y, a_max))"
        "(a if a_min is None else mlx.core.maximum(a, a_min))",
        "softmax(a, axis=None, precise=False)": "softmax(a, axis=axis)",
    },
    "mlx.nn": _same("relu relu2 relu6 sigmoid silu softplus softsign tanh hardswish log_sigmoid mish") | {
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
    "triton.language": _same("abs ceil cos erf exp exp2 floor log log2 rsqrt sigmoid sin sqrt") | {
        "add(x, y)": "x + y",
        "sub(x, y)": "x - y",
        "mul(x, y)": "x*y",
        "fdiv div_rn(x, y, ieee_rounding=False)": "x/y",
        "fma(x, y, z)": "x*y + z",
        "sqrt_rn(x)": "sqrt(x)",
        "maximum(x, y)": "max(never_nan(x), never_nan(y))",
        "minimum(x, y)": "min(never_nan(x), never_nan(y))",
        "clamp(x, min, max)": "clip(never_nan(x), min, max)",
        "where(condition, x, y)": "where(condition, x, y)",
        "softmax(x, dim=0)": "softmax(x, axis=0 if dim is None else dim)",
        "constexpr(value)": "value",
    },
    "triton.language.extra.libdevice": _AS_IN_C | _CBRT | {
        **_same(f"{_ELEMENTARY} {_MORE_ELEMENTARY} {_INVERSES} abs erf erfc rsqrt"),
        "pow fast_powf(x, y)": "x**y",
        "div_rn fast_dividef(x, y)": "x/y",
        "fma(x, y, z)": "x*y + z",
        "fast_expf(x)": "exp(x)",
        "fast_logf(x)": "log(x)",
        "fast_tanhf(x)": "tanh(x)",
        "normcdf(x)": "normal_cdf(x)",
        "rint nearbyint(x)": "round(x)",
        "round(x)": "trunc(x + sign(x)/2)",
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
        "Dropout Dropout1d Dropout2d Dropout3d AlphaDropout(p=0.5, inplace=False)": "x",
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
    (r"keras\.(ops|backend)(\.(ops|nn|numpy|math|core|jax|torch|tensorflow))+(?=\.\w+$)", "keras.ops"),
    (r"keras\.activations\.activations\b", "keras.activations"),
    (r"keras\.layers\.(advanced_activations|core|activations?\.\w+)(?=\.\w+$)", "keras.layers"),
    (r"torch\.(special|Tensor)(?=\.\w+$)", "torch"),
    (r"torch\._C\._nn\b", "torch.nn.functional"),
    (r"torch\.nn\.(modules(\.\w+)?|parameter)(?=\.[A-Z]\w+$)", "torch.nn"),
    (r"(flax\.(linen|nnx)(\.activation)?|jax\._src\.nn\.functions)(?=\.[a-z])", "jax.nn"),
    (r"jax\._src(?=\.(numpy|lax)\.)", "jax"),
    (r"jax\.scipy\.stats\.norm\b", "scipy.stats.norm"),
    (r"(autograd\.numpy|cupy|pylab)\b", "numpy"),
    (r"numpy\.math\b", "math"),
    (r"triton\.language\.(extra\.(cuda\.|hip\.)?)?libdevice\b", "triton.language.extra.libdevice"),
    # Before Triton 3, tl.math held all of libdevice.
    (r"triton\.language\.math(?=\.sqrt_rn$|\.fdiv$)", "triton.language"),
    (r"triton\.language\.math\b", "triton.language.extra.libdevice"),
    # PyTorch has no nn.relu. So this nn, whose import was not pasted, is Flax's or MLX's. These agree.
    (r"torch\.nn(?=\.(relu6?|(log_)?sigmoid|silu|swish|softplus|soft_?sign|tanh|mish)$)", "jax.nn"),
)
_AUTOGRAD = {
    "torch": "PyTorch",
    "jax": "JAX",
    "flax": "JAX",
    "tensorflow": "TensorFlow",
    "keras": "Keras",
    "mlx": "MLX",
}
_LIBRARIES = {*_AUTOGRAD, "triton", "numpy", "scipy", "math", "functools", "copy"}
_ALIASES = {  # a module comes before those that hold it
    "np": "numpy",
    "F": "torch.nn.functional",
    "nn": "torch.nn",
    "jnp": "jax.numpy",
    "tf": "tensorflow",
    "K": "keras.backend",
    "mx": "mlx.core",
    "libdevice": "triton.language.extra.libdevice",
    "tl": "triton.language",
}
# What a prefix stands for where the import was not pasted.
PREFIXES = {
    **{name: name for name in _LIBRARIES - {"copy"}},
    **_ALIASES,
    "lax": "jax.lax",
    "ops": "keras.ops",
    "layers": "keras.layers",
    "special": "scipy.special",
    "functional": "torch.nn.functional",
    "init": "torch.nn.init",
    "backend": "keras.backend",
    "activations": "keras.activations",
    "initializers": "keras.initializers",
    "stats": "scipy.stats",
    "norm": "scipy.stats.norm",
}
NOTES = {
    "torch.nn.functional.softplus torch.nn.Softplus": (
        "PyTorch's softplus becomes x where beta*x passes its threshold, 20 by default, and drops a little "
        "there. The bare name softplus is the smooth one."
    ),
    "torch.nn.RReLU": "RReLU is read as in evaluation, with its mean slope.",
    "torch.nn.Dropout torch.nn.Dropout1d torch.nn.Dropout2d torch.nn.Dropout3d torch.nn.AlphaDropout": (
        "Dropout is read as in evaluation, where it does nothing."
    ),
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


@lru_cache(maxsize=1024)
def full_name(name: str) -> str:
    """The name by which the tables know a function: tf.keras.ops.nn.relu is keras.ops.relu."""
    if name in rows() or "." not in name:
        return name
    for path, usual in SAME_AS:
        if found := re.match(path, name):
            name = usual + name[found.end() :]
    return name


def root(name: str) -> str:
    """The library that a name belongs to, such as torch."""
    return full_name(name).partition(".")[0]


def is_known(name: str) -> bool:
    """Whether the name belongs to one of the libraries that are read."""
    return root(name) in _LIBRARIES


def is_layer(name: str) -> bool:
    """Whether the full name is that of a layer whose meaning is known."""
    return rows()[name].is_layer if name in rows() else name.endswith(".Sequential") and is_known(name)


def short_name(name: str) -> str:
    """A full name as people write it, such as F.gelu."""
    for alias, module in _ALIASES.items():
        if name.startswith(f"{module}."):
            return alias + name.removeprefix(module)
    return name


def autograd(libraries: Collection[str]) -> str | None:
    """The framework that would differentiate code that uses these libraries. A Triton kernel has none."""
    names = [_AUTOGRAD[library] for library in libraries if library in _AUTOGRAD]
    return names[0] if names and "triton" not in libraries else None
