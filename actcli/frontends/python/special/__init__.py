"""Calls that no formula describes, such as zeros_like, detach, partial and range.

`SPECIAL` gives the handler for each full name, and `@handles` enters one. A handler returns None to leave a
call to the rows or to the formula language, as that of `max` does with max(x, 0).
"""

from actcli.frontends.python.special import axes, builtins, casts, choices, creation, wrappers  # noqa: F401
from actcli.frontends.python.special.call import SPECIAL, Call

__all__ = ["SPECIAL", "Call"]
