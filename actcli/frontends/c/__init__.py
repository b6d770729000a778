"""The front end for C, C++ and CUDA. Nothing is compiled or run.

preprocess     text to tokens, with macros and the headers beside the file
syntax         tokens to tree-sitter's syntax tree
definitions    what the file defines; `choice` picks the function that is meant
calls          writes out that function and those it calls, using `statements` and `expressions`
values         C's types and operators, as steps that name their format; `library` has math.h
"""

from actcli.frontends.c.entry import definition_name, read

__all__ = ["definition_name", "read"]
