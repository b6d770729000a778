"""From a function as it was given to its tree.

written      finds the label and the file, and picks a front end: plain, python, c or latex
form         what every front end gives: one expression, with its parameters
parser       reads that into a tree, with the catalogue's rows and the builtins
functions    binds parameters, and gives the functions that a command works on
"""
