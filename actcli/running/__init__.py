"""Turn the user's code into something to call. This is the only package that executes any of it.

named       code that an argument names, under `--run`
compiled    C, C++ and shared libraries, in processes of their own
imported    Python files and text
calling     a Python callable as a kernel, on arrays or on tensors
"""
