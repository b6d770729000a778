"""Live callables: the only front end that calls anything. `frontends/callables.py` joins its parts.

    probe        does a formula give what the callable gives?
    trace        a formula from the steps that PyTorch takes; `operations` says what each step means
    calls        which inputs a callable takes, and where its channels are
    state        undoes what a call changed

Only `trace` imports torch.
"""
