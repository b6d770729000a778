"""Read a LaTeX formula: source.py makes the text plain, tokens.py cuts it up, and equations.py reads it."""

from actcli.frontends.latex.equations import read

__all__ = ["read"]
