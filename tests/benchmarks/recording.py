"""What recording adds to a forward pass, beside hooks that compute the same columns in torch.

python -m tests.benchmarks.recording [MODEL...] needs transformers, and downloads the models. It checks
the counts too, and with FIGURES=FOLDER it saves each model's figure there.
"""

import os
import sys
import time
from contextlib import ExitStack, nullcontext
from pathlib import Path

import torch
import transformers

from actcli import record

MODELS = {
    "gpt2": "distilbert/distilgpt2",
    "llama": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "llama, token by token": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "resnet": "microsoft/resnet-50",
}
COUNTS = ("dead", "never_active", "peak_unit", "zero_share", "saturated_share", "active_share")


class Totals:
    """The columns of one layer, as a careful script would keep them."""

    def __init__(self):
        self.sums, self.n, self.peak, self.alive, self.active = 0, 0, 0, False, False
        self.least, self.greatest = torch.inf, -torch.inf

    def add(self, function, x, axis, factors=None):
        with torch.enable_grad():
            x = x.detach().requires_grad_()
            y = function(x) if factors is None else function(x) * factors
            (slope,) = torch.autograd.grad(y.sum(), x)
        x, y, samples = x.detach(), y.detach(), [n for n in range(x.ndim) if n != axis % x.ndim]
        steep, positive = slope.abs() >= 1e-3, x > 0
        self.alive, self.active = steep.any(samples) | self.alive, positive.any(samples) | self.active
        self.peak = y.abs().amax(samples).clamp(min=self.peak)
        self.least, self.greatest = min(self.least, y.min()), max(self.greatest, y.max())
        wide_x, wide_y = x.double(), y.double()
        powers = [wide_x, wide_x**2, wide_y, square := wide_y**2, square * wide_y, square**2]
        masks = [y == 0, ~steep, positive, y.isfinite()]
        sums = [mask.count_nonzero().double() for mask in masks] + [power.sum() for power in powers]
        self.sums, self.n = self.sums + torch.stack(sums), self.n + x.numel()

    def counts(self):
        counts = (~self.alive).sum(), (~self.active).sum(), self.peak.argmax(), *(self.sums[:3] / self.n)
        return [count.item() for count in counts]


def hooks(model, kind, totals):
    stack, gates = ExitStack(), {}

    def hook(name, module):
        def plain(_, inputs, output):
            totals.setdefault(name, Totals()).add(module.forward, inputs[0], 1 if kind == "resnet" else -1)

        def gated(_, inputs, output):
            totals.setdefault(name, Totals()).add(module.act_fn.forward, gates.pop(name), -1, output)

        if kind.startswith("llama") and name.endswith(".mlp"):
            keep = module.gate_proj.register_forward_hook(lambda _, inputs, y: gates.update({name: y}))
            stack.enter_context(keep)
            stack.enter_context(module.up_proj.register_forward_hook(gated))
        elif isinstance(module, torch.nn.ReLU) or name.endswith(".act"):
            stack.enter_context(module.register_forward_hook(plain))

    for name, module in model.named_modules():
        hook(name, module)
    return stack


def inputs(kind):
    if kind == "resnet":
        return [torch.randn(2, 3, side, side) for side in (224, 160)]
    text = (Path(__file__).parents[2] / "docs" / "development.md").read_text()[:6000]
    tokens = transformers.AutoTokenizer.from_pretrained(MODELS[kind])(text, return_tensors="pt").input_ids
    if kind.endswith("token by token"):
        return tokens[:, :20].split(1, dim=1)
    return [tokens[:, :768].reshape(4, -1), tokens[:, 768:1024]]


def seconds(model, batches, context):
    start = time.process_time()
    with torch.no_grad(), context:
        for batch in batches:
            model(batch)
    return time.process_time() - start


def main(kinds):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| model | forward | with hooks | recorded | hooks' cost ÷ recording's | equal counts |")
    print("| --- " * 6 + "|")
    for kind in kinds:
        model = transformers.AutoModel.from_pretrained(MODELS[kind], dtype=torch.float32).eval()
        batches, times = inputs(kind), []
        for _ in range(3):
            totals, recording = {}, record(model)
            contexts = (nullcontext, lambda: hooks(model, kind, totals), lambda: recording)  # noqa: B023
            times.append([seconds(model, batches, context()) for context in contexts])
        plain, hooked, recorded = map(min, zip(*times))
        found = recording.summarise(per="layer", figure=True)
        rows = zip(*(found[name].tolist() for name in COUNTS))
        equal = sum(list(row) == own.counts() for row, own in zip(rows, totals.values(), strict=True))
        ratio = (hooked - plain) / (recorded - plain)
        print(f"| {kind} | {plain:.2f} s | {hooked:.2f} s | {recorded:.2f} s | {ratio:.2f} | ", end="")
        print(f"{equal} of {len(found)} layers |", *found.notes, flush=True)
        if folder := os.environ.get("FIGURES"):
            found.save(f"{folder}/{kind}.png")


if __name__ == "__main__":
    main(sys.argv[1:] or list(MODELS))
