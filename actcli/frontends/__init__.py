"""From a function as it was given to its tree.

functions    `bind` reads a command's arguments, and gives the functions that it works on
written      finds a text's label and file, and picks its front end: formula/plain, python, c or latex
callables    the way in for a Python object, which python/ reads and live/ checks or traces
frameworks   the table of what each framework's functions mean
formula/     what all front ends share: the builder of trees, the catalogue, and the binding of parameters
"""
