"""Evaluate, plot and check neural-network activation functions."""

TYPE_CHECKING = False  # importing typing would take longer than all the rest
__version__ = "0.3.0"

# Each name is imported when it is first used, so that `import actcli` loads nothing heavy.
_HOMES = {
    "errors": ["Error"],
    "api.check": ["Check", "check_monotonic"],
    "api.compare": ["Comparison", "compare"],
    "api.describe": ["Description", "catalogue", "describe"],
    "api.evaluate": ["evaluate"],
    "api.gradient": ["GradientCheck", "check_gradient"],
    "api.fit": ["Fit", "fit"],
    "api.invert": ["invert"],
    "api.function": ["Function", "function"],
    "api.plot": ["plot"],
    "api.record": ["Recording", "record"],
    "api.results": ["Columns", "Results"],
    "api.sensitivity": ["sensitivity"],
    "api.solve": ["Solution"],
    "api.summarise": ["summarise"],
    "api.table": ["LookupTable", "table"],
}
__all__ = [
    "Check",
    "Columns",
    "Comparison",
    "Description",
    "Error",
    "Fit",
    "Function",
    "GradientCheck",
    "LookupTable",
    "Recording",
    "Results",
    "Solution",
    "catalogue",
    "check_gradient",
    "check_monotonic",
    "compare",
    "describe",
    "evaluate",
    "fit",
    "function",
    "invert",
    "plot",
    "record",
    "sensitivity",
    "summarise",
    "table",
]

if TYPE_CHECKING:
    from actcli.api.check import Check, check_monotonic
    from actcli.api.compare import Comparison, compare
    from actcli.api.describe import Description, catalogue, describe
    from actcli.api.evaluate import evaluate
    from actcli.api.fit import Fit, fit
    from actcli.api.function import Function, function
    from actcli.api.gradient import GradientCheck, check_gradient
    from actcli.api.invert import invert
    from actcli.api.plot import plot
    from actcli.api.record import Recording, record
    from actcli.api.results import Columns, Results
    from actcli.api.sensitivity import sensitivity
    from actcli.api.solve import Solution
    from actcli.api.summarise import summarise
    from actcli.api.table import LookupTable, table
    from actcli.errors import Error
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"actcli.{home}"), name))
        raise AttributeError(f"module 'actcli' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
