"""Live callables: the only front end that calls anything.

    readings     joins the parts below: read, probe, or else trace and probe
    probe        does a formula give what the callable gives?
    trace        a formula from the steps that PyTorch takes
      steps        the formulas of one step's result; `operations` finds an elementwise step's row
      symbols      the formulas of every tensor
    calls        which inputs a callable takes, and where its channels are
    state        undoes what a call changed

Only `trace` and its parts import torch.
"""
