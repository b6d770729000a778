"""The front end for Python and for plain formulas. It follows the code on symbols, and runs none of it.

One reader does so. Each module's class extends that of the one before:

    memory       variables and arrays, on either side of a condition
    arrays       making, casting, masking and overwriting arrays
    library      calls of the frameworks and the built-ins
    objects      the code's own functions, classes and instances
    operators    arithmetic, logic and comparisons
    expressions  `read`, from an expression to its value
    statements   `run`, from statements to what they return
    entry        which function is meant, and its variable and parameters
    live         the caller's own objects, in place of text

Only `read`, `call`, `arguments` and `run` are called from a module above the one that defines them.
"""

from actcli.frontends.python.entry import read

__all__ = ["read"]
