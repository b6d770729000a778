"""Turn the user's code into something to call. This is the only package that executes any of it.

named              code that an argument names, under `--run`
c_sources          C, C++ and shared libraries as text to build; `c_functions` writes the call
compiler           builds that, with the user's compiler and flags
compiled           runs it, in processes of its own
imported           Python files and text; `python_functions` gives them their settings
calling            a Python callable as a kernel, on arrays or on tensors
gradients          code that computes a gradient; `autograd` is PyTorch's
"""
