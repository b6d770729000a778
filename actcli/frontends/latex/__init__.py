"""The front end for LaTeX.

source, tokens         the text made plain, and cut into the symbols that a reader sees
equations              the left-hand side, and the clauses that define names
expressions, calls     the grammar of one side, read through a `cursor`
conditions, cases      functions that are given by cases
softmax                the one use of a sum that is read
"""

from actcli.frontends.latex.equations import read

__all__ = ["read"]
