"""Applying a function, a class or a layer to x, and making a Reading of the result."""

from collections.abc import Callable, Collection

from actcli.errors import Error
from actcli.formula.tree import Node, nodes
from actcli.frontends import frameworks
from actcli.frontends.formula.limits import too_deep
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import Source
from actcli.frontends.origin import Origin
from actcli.frontends.python import rounding, vectors
from actcli.frontends.python.definitions import is_factory
from actcli.frontends.python.dtypes import INPUT
from actcli.frontends.python.environment import Environment, PastLimit, Raised
from actcli.frontends.python.statements import Interpreter
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Class, Closure, Dotted, Instance, Items, Keywords, Native, Value

USUAL_VARIABLES = ("z", "Z", "X", "u", "v", "t", "h", "input", "inputs", "features", "hidden_states")
_RECEIVERS = ("self", "cls", "ctx")


class Reader:
    """One pass over some code. It joins the environment, the interpreter and their parts.

    Args:
        source: the text, or an empty one for a live object.
        given: the names of the parameters that the user will set.
        variable: the name that stands for x in loose statements.
    """

    def __init__(
        self, source: Source, given: Collection[str], variable: str = "x", is_numpy: bool = False
    ) -> None:
        self.env = Environment(source, given, is_numpy)
        self.interpreter = Interpreter(self.env)
        self.evaluator = self.interpreter.evaluator
        self.objects = self.evaluator.objects
        self.name: str | None = None  # of the definition that is read
        self.variable = self.evaluator.variable = variable
        self._in_numpy = lambda: Reader(source, given, variable, is_numpy=True)

    def read(self, follow: Callable[["Reader"], Value]) -> Reading:
        """`follow` finds the function with a reader, and gives its result for x.

        Only at the end is it known whether x is a numpy array. If so, a second pass uses numpy's types.
        """
        reading = self._reading(follow)
        if not self.env.has_used_numpy or reading.origin.autograd or "triton" in self.env.findings.libraries:
            return reading
        in_numpy = self._in_numpy()._reading(follow)
        if (in_numpy.body, in_numpy.as_written) == (reading.body, reading.as_written):
            return reading
        calls = (*in_numpy.origin.library_calls, "numpy's type promotion")
        return in_numpy._replace(origin=in_numpy.origin._replace(library_calls=calls))

    # From a value to its result for x.

    def apply(self, value: Value) -> Value:
        """Anything that can be called is applied to x. Anything else is a result already."""
        match value:
            case Items((Closure() as first, _, *_)):
                self.env.findings.notes.append("it gives several functions, of which the first is taken.")
                return self.apply(first)
            case Class():
                return self.apply_class(value)
            case Instance():
                return self.apply_method(value, self.objects.forward_name(value))
            case Closure() if value.positional and value.positional[0] in _RECEIVERS:
                self.objects.subject = Instance(Class("the class", []), is_built=True)
                return self._apply_function(value, [self.objects.subject])
            case Closure() if is_factory(value.code):
                return self.apply(self.evaluator.call(value, [], self._arguments(value, 0)))
            case Closure():
                return self._apply_function(value, [])
            case Dotted() | Native():
                return self.evaluator.call(value, [self.env.read_x()], {})
        return value

    def apply_class(self, cls: Class, method: str | None = None) -> Value:
        """Its constructor's arguments and its attributes become parameters."""
        objects = self.objects
        forward = None if method else objects.find(cls, "forward")
        if isinstance(forward, Closure) and _is_autograd_function(cls, forward):
            return self._apply_function(forward, objects.autograd_context(cls))
        objects.subject = instance = Instance(cls)
        constructor = objects.find(cls, "__init__")
        if not isinstance(constructor, Closure):
            objects.build(instance, [], {})
        elif isinstance(forward, Closure) and _takes_only_self(forward) and constructor.positional[1:]:
            objects.build(instance, [], self._arguments(constructor, 1, variable=constructor.positional[1]))
            return self.evaluator.call(forward, [instance], {})
        else:
            objects.build(instance, [], self._arguments(constructor, 1))
        return self.apply_method(instance, method or objects.forward_name(instance))

    def apply_method(self, instance: Instance, name: str | None) -> Value:
        """With no name, the instance itself is called."""
        is_of_class = name and (instance, name) not in self.env.variables
        method = self.objects.attribute(instance.cls, name) if name and is_of_class else None
        if isinstance(method, Closure):
            return self._apply_function(method, [] if _is_static(method) else [instance])
        callee = self.objects.attribute(instance, name) if name else instance
        return self.evaluator.call(callee, [self.env.read_x()], {})

    def _apply_function(self, function: Closure, receivers: list[Value]) -> Value:
        """The variable is the argument x, if it has no default, and else the first."""
        names = function.positional[len(receivers) :]
        if not names:
            return self.evaluator.call(function, [*receivers, self.env.read_x()], {})
        variable = "x" if "x" in names and "x" not in function.defaults else names[0]
        return self.evaluator.call(function, receivers, self._arguments(function, len(receivers), variable))

    def _arguments(self, function: Closure, skipped: int, variable: str | None = None) -> Keywords:
        """x for the variable, and a parameter for each other argument after the first `skipped`."""
        arguments: Keywords = {}
        for name in function.positional[skipped:] + function.keyword_only:
            if name == variable:
                arguments[name], self.variable = self.env.read_x(), name
            elif name in function.defaults:
                arguments[name] = self.env.parameter(name, function.defaults[name])
            else:
                arguments[name] = self.env.free_parameter(name)
        return arguments

    # From that result to a Reading.

    def _reading(self, follow: Callable[["Reader"], Value]) -> Reading:
        try:
            result = self._result(follow(self))
        except PastLimit as limit:
            raise limit.args[0] from None
        except RecursionError:
            raise too_deep() from None
        findings, parameters = self.env.findings, self.env.parameters
        # The result is rounded to the input's type in any case.
        is_last_cast = result.node.op == "cast" and result.dtype == INPUT
        body, as_written = vectors.recognised(result.node.args[0] if is_last_cast else result.node)
        self._check(body)
        if vectors.needs_vector(result, body):
            findings.axes.add(0)
        origin = self._origin(result)
        return Reading(
            parameters.named(body),
            self.variable,
            parameters.defaults(),
            self.name,
            tuple(dict.fromkeys([*findings.notes, *parameters.notes, *_notes_on(origin)])),
            self._needs(),
            frozenset(findings.axes),
            origin,
            as_written and parameters.named(as_written),
        )

    def _result(self, returned: Value) -> Term:
        env = self.env
        if returned is None and (self.objects.subject, "output") in env.variables:
            env.findings.notes.append("it returns nothing, and its attribute output is taken.")
            returned = env.variables[self.objects.subject, "output"]
        if returned is None:
            raise Error("it returns nothing.", "End it with the value, or with a return.")
        if isinstance(returned, Items) and len(returned.values) > 1:
            env.findings.notes.append(
                f"it returns {len(returned.values)} things, of which the first is taken."
            )
            returned = returned.values[0]
        result = env.term(returned)
        if isinstance(result.layout, Node):
            raise Error("it returns only the elements that a mask picks.", "Write it with where.")
        return result

    def _check(self, body: Node) -> None:
        findings = self.env.findings
        if findings.inverts and findings.takes_numbers:
            raise Error("~ of a condition is -1 or -2 in code that takes one number at a time.", "Write not.")
        for part in nodes(body):
            if part.op == "floor" and "triton" in findings.libraries:
                raise Error("Triton's // and % round towards 0, and Python's do not.", "Write it with floor.")
            if part in findings.stateful:
                raise findings.stateful[part]
        if findings.likely_slip and not self.env.has_read_x:
            raise findings.likely_slip

    def _needs(self) -> tuple[tuple[Node, Error], ...]:
        """The code's own check of something without a value, such as a number of channels, is left out."""
        parameters = self.env.parameters
        return tuple(
            (parameters.named(condition), refusal)
            for condition, refusal in self.env.findings.needs
            if not (isinstance(refusal, Raised) and parameters.has_unset(condition))
        )

    def _origin(self, result: Term) -> Origin:
        findings = self.env.findings
        autograd = frameworks.autograd(findings.libraries)
        # math's functions take a tensor as a plain number.
        as_numbers = [call for call in result.library_calls if autograd and call.startswith("math.")]
        unseen = [*findings.unseen_backward, *sorted(result.detached_by), *sorted(as_numbers)]
        return Origin(
            library_calls=rounding.library_calls(result, findings.libraries, self.env.is_formula),
            autograd=autograd,
            unseen_backward=tuple(dict.fromkeys(unseen)),
            skips_branches=findings.skips_branches,
        )


def _notes_on(origin: Origin) -> list[str]:
    if not origin.unseen_backward:
        return []
    unseen = ", ".join(origin.unseen_backward)
    return [f"the slopes are those of its values. Autograd's may differ, because of {unseen}."]


def _is_autograd_function(cls: Class, forward: Closure) -> bool:
    return forward.positional[:1] == ["ctx"] or any(
        base.endswith("Function") for base in cls.imported_bases()
    )


def _takes_only_self(method: Closure) -> bool:
    """Then the input is the constructor's first argument."""
    return method.positional == ["self"] and not method.code.args.vararg


def _is_static(method: Closure) -> bool:
    """A class may only group functions, which then have the input in place of self."""
    return method.kind == "staticmethod" or any(
        name in ("x", *USUAL_VARIABLES) for name in method.positional[:1]
    )
