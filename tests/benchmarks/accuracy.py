"""Digits of value and slope, in actcli and in PyTorch's float64: python -m tests.benchmarks.accuracy"""

import mpmath as mp
import numpy as np
import torch

from actcli.compute.values import Evaluator
from actcli.frontends.formula.catalogue import ROWS
from actcli.frontends.functions import bind
from tests import reference

SIZES = np.concatenate([np.linspace(0.013, 45, 150), np.geomspace(1.1e-30, 1.1e3, 100)])
POINTS = np.concatenate([SIZES, -SIZES])
TORCH = {row.name: getattr(torch.nn.functional, row.name, None) for row in ROWS if not row.vector} | {
    "gelu_tanh": lambda x: torch.nn.functional.gelu(x, approximate="tanh"),
    "log_sigmoid": torch.nn.functional.logsigmoid,
    "prelu": lambda x: torch.nn.functional.prelu(x, torch.tensor([0.25], dtype=torch.float64)),
    "threshold": None,
}


def misses(found, truths):
    return ", ".join(
        str(sum(not reference.is_right(float(value), truth) for value, truth in zip(*pair)))
        for pair in zip(found, truths)
    )


def main():
    mp.mp.prec = 4000
    print(f"| function | actcli | PyTorch {torch.__version__} |\n| --- | --- | --- |")
    for name, function in TORCH.items():
        if function:
            exact = reference.CATALOGUE[name]
            truths = [[reference.slope(exact, mp.mpf(x), order) for x in POINTS] for order in (0, 1)]
            x = torch.tensor(POINTS, requires_grad=True)
            y = function(x)
            theirs = y.detach().numpy(), torch.autograd.grad(y.sum(), x)[0].numpy()
            ours = Evaluator(bind([[name]], {}, {})[0], 1)(POINTS)[0]
            print(f"| {name} | {misses(ours, truths)} | {misses(theirs, truths)} |", flush=True)


if __name__ == "__main__":
    main()
