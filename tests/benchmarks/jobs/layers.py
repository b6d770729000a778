"""Layer-by-layer reports on recorded activations, and the PyTorch script that gives the same columns."""

import sys

JOBS = [
    ("per-layer, 12 bfloat16 tensors of 8×1024×3072", "eval gelu tokens.pt --per-layer",
     {"PyTorch, in float32": "torch_layers tokens.pt gelu -1"}),
    ("per-layer, the same with a tenth of the units dead", "eval gelu dying.pt --per-layer",
     {"PyTorch, in float32": "torch_layers dying.pt gelu -1"}),
    ("per-layer, 4 float32 tensors of 8×1024×3072", "eval gelu wide.pt --per-layer",
     {"PyTorch, in float32": "torch_layers wide.pt gelu -1",
      "PyTorch, in float64": "torch_layers wide.pt gelu -1 float64"}),
    ("per-layer, 8 float32 tensors of 64×64×56×56", "eval relu images.pt --per-layer",
     {"PyTorch, in float32": "torch_layers images.pt relu 1"}),
    ("per-layer, the same in float16", "eval relu half-images.pt --per-layer",
     {"PyTorch, in float32": "torch_layers half-images.pt relu 1"}),
]  # fmt: skip


def write_inputs():
    import torch

    torch.manual_seed(0)
    tokens = {f"h.{i}.mlp": torch.randn(8, 1024, 3072).sub_(0.5).bfloat16() for i in range(12)}
    torch.save(tokens, "tokens.pt")
    for tensor in tokens.values():
        tensor[..., ::10] -= 12
    torch.save(tokens, "dying.pt")
    torch.save({f"h.{i}.mlp": torch.randn(8, 1024, 3072).sub_(0.5) for i in range(4)}, "wide.pt")
    images = {f"layer{i}": torch.randn(64, 64, 56, 56) for i in range(8)}
    torch.save(images, "images.pt")
    torch.save({name: image.half() for name, image in images.items()}, "half-images.pt")


def torch_layers(path, function, axis, dtype="float32"):
    import torch

    for name, stored in torch.load(path).items():
        x = stored.to(getattr(torch, dtype)).requires_grad_()
        y = getattr(torch.nn.functional, function)(x)
        (slope,) = torch.autograd.grad(y.sum(), x)
        x, y = x.detach(), y.detach()
        samples = [other for other in range(x.ndim) if other != int(axis) % x.ndim]
        saturated, active = slope.abs() < 1e-3, x > 0
        figures = (y.min(), y.max(), y.mean(), y.std(), x.mean(), x.std())
        shares = (mask.count_nonzero() / x.numel() for mask in (y == 0, saturated, active))
        peaks = y.abs().amax(samples)
        figures += (peaks.max(), peaks.argmax(), (y - figures[2]).square().square().mean() / figures[3] ** 4)
        counts = saturated.all(samples).sum(), (~active.any(samples)).sum()
        print(name, *(figure.item() for figure in (*figures, *shares, *counts)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
