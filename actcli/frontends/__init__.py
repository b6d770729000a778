"""From a function as it was given to its tree.

written      finds the label and the file, and picks a front end: formula/plain, python, c or latex
formula/     the builder that they all make their trees with, the catalogue, and the binding of parameters
functions    `bind` reads a command's arguments, and gives the functions that it works on
"""
