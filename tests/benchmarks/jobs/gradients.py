"""check-gradient, beside torch.autograd.gradcheck at 200 points and a comparison with autograd on a grid."""

import sys
from pathlib import Path

LEARNED = Path(__file__).parents[2] / "data" / "inputs" / "learned.py"
GRADIENTS = {
    "silu": "sigmoid(x)*(1+x*(1-sigmoid(x)))",
    "gelu": "0.5*(1+erf(0.7071068*x))+0.3989423*x*exp(-x*x/2)",
    "mish": "tanh(softplus(x))+x*sigmoid(x)*(1-tanh(softplus(x)))",  # wrong: it lacks a square
}
JOBS = [
    *(
        (
            f"a written gradient: {name}",
            f"check-gradient {name} --gradient {gradient}",
            {"autograd on a grid": f"grid {name}"},
        )
        for name, gradient in GRADIENTS.items()
    ),
    ("a custom backward", f"check-gradient {LEARNED}:WrongSilu --run", {"gradcheck": "gradcheck WrongSilu"}),
]


def write_inputs():
    """There are none."""


def grid(name):
    import torch
    from torch.nn import functional

    x = torch.linspace(-20, 20, 30_001, dtype=torch.float64, requires_grad=True)
    (slope,) = torch.autograd.grad(getattr(functional, name)(x).sum(), x)
    written = eval(GRADIENTS[name], {**vars(torch), "softplus": functional.softplus, "x": x.detach()})
    print((written - slope).abs().max())


def gradcheck(name):
    import runpy

    import torch

    x = torch.linspace(-20, 20, 200, dtype=torch.float64, requires_grad=True)
    print(torch.autograd.gradcheck(runpy.run_path(LEARNED)[name].apply, x, raise_exception=False))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
