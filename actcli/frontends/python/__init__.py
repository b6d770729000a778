"""The front end for Python. It follows the code on symbols, and runs none of it.

Each part uses only those below it. Where one must call back up, it is handed a function to do so.

    text, live           the way in for a text, and for the caller's own object
    reader               `Reader` applies the function to x, and makes the Reading
    definitions          which of a text's definitions is meant
    statements           `Interpreter` runs statements, with the help of `loops` and `decorators`
    expressions          `Evaluator` gives an expression's value, and calls functions
    objects              `Objects` makes instances and finds attributes
    library              `Library` looks up a function that the code does not define, by its full name:
      rows                 in the frameworks' table of formulas; `rounding` says which of them are exact
      special              in the table of all other calls, such as zeros_like, detach and partial
      language             in the formula language
    operators, arrays    arithmetic and comparisons; masks, casts and changes in place
    environment          `Environment` holds the variables and arrays; `branches` forks it at a condition
    parameters, vectors  the names that can be set; softmax and gated units that are written out
    values, terms        what a name can stand for; a number, as a tree with its type
"""

from actcli.frontends.python.text import definition_name, read

__all__ = ["definition_name", "read"]
