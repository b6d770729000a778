"""Calls that take a function, or its name, and give a function."""

from actcli.errors import Error
from actcli.frontends.python import arrays
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.special.call import Call, handles
from actcli.frontends.python.values import Dotted, Invoke, Items, Keywords, Native, Tensor, Value, finished_by


@handles("functools", "partial")
def _partial(call: Call) -> Value:
    function, first = call.operand, call.args[1:]
    return Native(lambda args, keywords: call.invoke(function, [*first, *args], call.keywords | keywords))


@handles("torch jax mlx.core", "compile jit vmap")
@handles("torch.jit", "script")
@handles("tensorflow", "function")
@handles("jax.numpy", "vectorize")
def _same_function(call: Call) -> Value:
    """It only compiles or maps the function."""
    return call.operand


@handles("jax", "custom_jvp custom_vjp custom_gradient")
@handles("tensorflow keras.ops", "custom_gradient")
def _custom_gradient(call: Call) -> Value:
    return with_own_backward(call.env, call.invoke, call.operand, call.word)


def with_own_backward(env: Environment, invoke: Invoke, function: Value, wrapper: str) -> Value:
    """A function whose gradient is not that of its steps, such as one under custom_vjp or no_grad."""

    def finish(result: Value) -> Value:
        env.findings.unseen_backward.append(wrapper)
        if wrapper == "custom_gradient" and isinstance(result, Items) and result.values:
            return result.values[0]  # the other is the gradient
        return result

    return finished_by(finish, function, invoke)


@handles("torch.nn keras keras.models flax.linen flax.nnx mlx.nn", "Sequential")
def _sequential(call: Call) -> Value:
    layers = call.operand.values if isinstance(call.operand, Items) else call.args

    def forward(inputs: list[Value], _: Keywords) -> Value:
        for layer in layers:
            inputs = [call.invoke(layer, inputs, {})]
        return inputs[0] if inputs else None

    return Native(forward)


@handles("numpy", "vectorize")
def _vectorize(call: Call) -> Value:
    """numpy calls the function on each element, and gives every result the type of the first."""
    if not call.args:
        return Native(lambda args, _: _vectorize(call._replace(args=args)))
    env, types = call.env, call.argument(1, "otypes")

    def finish(result: Value) -> Value:
        term, env.findings.takes_numbers = env.term(result), True
        if term.may_be_int and not types:
            cause = "np.vectorize cuts every result to an integer if the first is one, as it may be here."
            raise Error(cause, "Give it otypes=[float].")
        first_type = next(iter(types.values), None) if isinstance(types, Items) else types
        # The function is given Python's floats, whatever the array's type.
        return Tensor(arrays.cast(env, term, first_type).computed_by("np.vectorize"))

    return finished_by(finish, call.operand, call.invoke)


@handles("keras.activations", "get")
def _keras_activation(call: Call) -> Value:
    return Dotted(f"keras.activations.{call.operand}") if isinstance(call.operand, str) else call.operand


def initial_value(invoke: Invoke, initializer: Value) -> Value:
    """What a Keras weight starts at. The initializer may be a name, a class or an instance."""
    if isinstance(initializer, str):
        initializer = Dotted(f"keras.initializers.{initializer}")
    return invoke(initializer, [], {}) if isinstance(initializer, Dotted) else initializer


@handles("keras.initializers", "get")
def _keras_initializer(call: Call) -> Value:
    return initial_value(call.invoke, call.operand)


@handles("tensorflow", "get_variable")
def _get_variable(call: Call) -> Value:
    return initial_value(call.invoke, call.keywords.get("initializer", "random"))
