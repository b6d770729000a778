import copy
import threading
import tracemalloc
import weakref
from contextlib import nullcontext

import numpy as np
import pytest

import actcli
from actcli import record

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional


class Block(nn.Module):
    """Two layers, whose first three units are far below 0, and any forward."""

    def __init__(self, forward, act=None):
        super().__init__()
        torch.manual_seed(0)
        self.gate, self.up, self.act, self.code = nn.Linear(6, 8), nn.Linear(6, 8), act, forward
        self.gate.bias.data[:3] = -30

    def forward(self, x):
        return self.code(self, x)

    def encode(self, x):
        return F.relu(self.act(self.gate(x)) - 1)


class Wavy(nn.Module):
    def __init__(self):
        super().__init__()
        self.amplitude, self.seen = nn.Parameter(torch.linspace(0.5, 2, 8)), []
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x):
        self.calls += 1
        self.seen.append(x.shape)
        return F.relu(x) + (self.amplitude * torch.sin(x.clamp(min=0))).unsqueeze(-1).sum(-1)


class Rounding(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.round()

    @staticmethod
    def backward(ctx, gradient):
        return gradient


class Quantiser(nn.Module):
    def forward(self, x):
        return Rounding.apply(x)


def batches():
    random = torch.Generator().manual_seed(1)
    return [torch.randn(*shape, 6, generator=random) for shape in [(4, 5), (1, 1), (3, 9)]]


def layers(model, inputs=None, **options):
    with record(model, **options) as recording:
        for batch in inputs or batches():
            model(batch)
    return recording.summarise(per="layer")


def assert_row(found, row, x, function):
    """Against torch, for inputs whose units are the last axis."""
    x = x.detach().flatten(0, -2).requires_grad_()
    y = function(x * 1)
    flat = torch.autograd.grad(y.sum(), x)[0].abs().double() < 1e-3
    x, y = x.detach().double(), y.detach().double()
    expected = {
        "n": y.numel(), "min": y.min(), "max": y.max(), "mean": y.mean(), "std": y.std(correction=0),
        "zero_share": (y == 0).double().mean(), "saturated_share": flat.double().mean(),
        "units": y.shape[1], "samples": len(y), "dead": flat.all(0).sum(),
        "never_active": (x <= 0).all(0).sum(),
        "active_share": (x > 0).double().mean(), "input_mean": x.mean(), "input_std": x.std(correction=0),
        "peak": y.abs().max(), "peak_unit": y.abs().amax(0).argmax(),
        "kurtosis": ((y - y.mean()) ** 4).mean() / y.var(correction=0) ** 2,
    }  # fmt: skip
    for name, value in expected.items():
        assert found[name][row] == pytest.approx(float(value), rel=1e-5, abs=1e-12), name


def outputs_of(layer):
    return torch.cat([layer(batch).flatten(0, -2) for batch in batches()]).detach()


@pytest.mark.parametrize("context", [nullcontext, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(
    "act",
    [
        nn.ReLU(inplace=True), nn.GELU(), nn.LeakyReLU(0.3), nn.PReLU(), Wavy(), Quantiser(),
        F.relu, torch.tanh, lambda x: x.relu_(), lambda x: F.silu(x, inplace=True),
        lambda x: x.clamp(min=0),
        lambda x: x * torch.sigmoid(1.702 * x),
        lambda x: x.mul_(x.sigmoid()) if not x.requires_grad else F.silu(x),
        lambda x: 0.5 * x * (1 + torch.tanh(0.8 * (x + 0.04 * x**3))),
        lambda x: x * torch.tanh(F.softplus(x)),
        lambda x: torch.where(x > 0, x, 0.1 * x), lambda x: x + (torch.round(x) - x).detach(),
    ],
)  # fmt: skip
def test_each_kind_of_activation_gives_one_row_with_torchs_figures(act, context):
    model = Block(lambda self, x: self.act(self.gate(x)).add(1).sum(), act)
    with context():
        found = layers(model)
    assert len(found) == 1 and not found.notes
    assert_row(found, 0, outputs_of(model.gate), act)


def test_the_columns_and_figure_are_those_of_summarise():
    model = Block(lambda self, x: self.act(self.gate(x)), nn.ReLU())
    with record(model) as recording:
        for batch in batches():
            model(batch)
    for per in (None, "unit", "layer"):
        own = recording.summarise(per=per, figure=per == "layer")
        other = actcli.summarise("ReLU=relu", {"act": outputs_of(model.gate)}, per=per, figure=per == "layer")
        assert list(own.to_dict()) == list(other.to_dict())
        for name, column in other.to_dict().items():
            expected = (
                pytest.approx(column, rel=1e-12, nan_ok=True) if column.dtype == float else list(column)
            )
            assert list(own[name]) == expected, name
    assert [panel.texts() for panel in own.drawing.panels] == [p.texts() for p in other.drawing.panels]


def test_a_module_called_twice_has_two_rows():
    model = Block(
        lambda self, x: self.act(self.gate(x)) + self.act(self.up(x)) + self.up(x).tanh(), nn.ReLU()
    )
    found = layers(model)
    assert found.trace.tolist() == ["act", "act#2", "tanh()"]
    assert_row(found, 1, outputs_of(model.up), F.relu)


@pytest.mark.parametrize(
    "forward",
    [
        lambda self, x: self.act(self.gate(x)) * self.up(x),
        lambda self, x: (lambda a, b: F.silu(a) * b)(*torch.cat([self.gate(x), self.up(x)], -1).chunk(2, -1)),
        lambda self, x: self.up(x).mul_(F.silu(self.gate(x)).float()),
        lambda self, x: (lambda g: g * g.sigmoid() * self.up(x))(self.gate(x)),
    ],
)
def test_a_gated_block_gives_the_product(forward):
    model = Block(forward, nn.SiLU())
    found = layers(model)
    assert len(found) == 1 and "product" in found.notes[0]
    assert_row(found, 0, outputs_of(model.gate), lambda x: F.silu(x) * outputs_of(model.up))


def test_outputs_that_the_model_overwrites_are_recorded_as_they_were():
    def forward(self, x):
        y = F.silu(self.gate(x))
        y[..., 4] = 0
        return y * self.up(x)

    model = Block(forward)
    assert_row(layers(model), 0, outputs_of(model.gate), F.silu)


def test_glu():
    model = Block(lambda self, x: self.act(torch.cat([self.up(x), self.gate(x)], -1)), nn.GLU())
    assert_row(layers(model), 0, outputs_of(model.gate), lambda x: x.sigmoid() * outputs_of(model.up))


@pytest.mark.parametrize(
    ("layer", "between", "shape"),
    [
        (nn.Conv1d(6, 5, 1), nn.MaxPool1d(2), (3, 6, 8)),
        (nn.Conv1d(6, 5, 1), lambda x: x.transpose(1, 2).contiguous(), (3, 6, 8)),
        (nn.Conv2d(6, 5, 1), lambda x: x + x.flip(0), (6, 4, 7)),
        (nn.Conv2d(6, 5, 1), nn.BatchNorm2d(5), (2, 6, 200, 190)),
        (nn.Linear(6, 5), lambda x: x.permute(0, 3, 1, 2), (2, 5, 5, 6)),
        (nn.Linear(6, 5), nn.Dropout(), (6,)),
    ],
)
def test_the_units_are_those_of_the_layer(layer, between, shape):
    layer.bias.data[1] = -100
    model = Block(lambda self, x: F.relu(between(self.act(x))), layer)
    with record(model) as recording:
        y = model(torch.randn(shape))
    found = recording.summarise(per="unit")
    assert len(found) == 5 and found.n.sum() == y.numel() and "axis" not in found.notes[0]
    assert found.dead[1] or isinstance(between, nn.BatchNorm2d)
    assert found.mean.mean() == pytest.approx(y.double().mean().item(), rel=1e-12)


@pytest.mark.parametrize("reentrant", [None, False, True])
@pytest.mark.parametrize("act", [nn.RReLU(), nn.ReLU(inplace=True), Wavy(), F.gelu])
def test_training_is_unchanged_and_counted_once(act, reentrant):
    from torch.utils.checkpoint import checkpoint

    def forward(self, x):
        def inner(x):
            return F.dropout(self.act(self.gate(x))) * self.up(x)

        return inner(x) if reentrant is None else checkpoint(inner, x, use_reentrant=reentrant)

    def train(model):
        torch.manual_seed(2)
        loss = model(batches()[0].requires_grad_()).square().sum()
        loss.backward()
        return [loss, torch.rand(1), *(p.grad for p in model.parameters()), *model.buffers()]

    plain, watched = (Block(forward, copy.deepcopy(act)) for _ in range(2))
    with record(watched) as recording:
        results = train(watched)
    assert all(map(torch.equal, results, train(plain)))
    assert getattr(watched.act, "seen", None) == getattr(plain.act, "seen", None)
    found = recording.summarise(per="layer")
    assert found.samples.tolist() == [20] and not found.notes


def test_autocast():
    model = Block(lambda self, x: F.gelu(self.gate(x)))
    with torch.autocast("cpu", torch.bfloat16):
        assert_row(layers(model), 0, outputs_of(model.gate), F.gelu)


@pytest.mark.filterwarnings("ignore:.*nested tensors")
@pytest.mark.parametrize("padding", [None, torch.arange(5) >= torch.tensor([[5], [2], [3], [5]])])
def test_the_fast_path_of_a_transformer(padding):
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(6, 2, 16, batch_first=True), 2).eval()
    with torch.no_grad():
        with record(model) as recording:
            y = model(batches()[0], src_key_padding_mask=padding)
        torch.testing.assert_close(y, model(batches()[0], src_key_padding_mask=padding))
    found = recording.summarise(per="layer")
    assert found.trace.tolist() == ["layers.0.relu()", "layers.1.relu()"] and not found.notes
    assert found.units.tolist() == [16, 16] and found.samples[0] == (20 if padding is None else 15)


def test_a_method_other_than_forward():
    model = Block(None, nn.Tanh())
    with record(model) as recording:
        for batch in batches():
            torch.sigmoid(model.encode(batch))
    found = recording.summarise(per="layer")
    assert found.trace.tolist() == ["act", "relu()"] and found.samples.tolist() == [48, 48]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_nothing_is_left_after_an_error(error):
    def fail(*_):
        raise error

    model = Block(lambda self, x: self.up(self.act(x)), nn.ReLU())
    model.up.forward = fail
    with pytest.raises(error), record(model) as recording:
        model(batches()[0])
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in model.modules())
    assert not torch.overrides.has_torch_function((torch.ones(1),))
    assert recording.summarise().n.tolist() == [120]


def test_values_that_are_not_finite_are_counted_apart():
    found = layers(nn.Tanh(), [torch.tensor([[np.nan, 1.0], [np.inf, 0.0]])])
    assert (found.n[0], found.nonfinite[0], found.dead[0], found.peak_unit[0]) == (2, 2, 0, 1)


@pytest.mark.parametrize(
    ("act", "words"),
    [(nn.Softmax(-1), "Softmax"), (nn.GRU(8, 2), "inside were not"), (Rounding.apply, "backward of its own")],
)
def test_what_is_not_counted_is_named(act, words):
    found = layers(Block(lambda self, x: (self.up(x).relu(), self.act(self.gate(x))), act))
    assert words in found.notes[0] and all(str(dead) in ("None", "nan") for dead in found.dead[1:])


def test_a_guessed_axis_is_named_and_can_be_chosen():
    assert "unit_axis" in layers(nn.ReLU()).notes[0]
    assert layers(nn.ReLU(), batches()[:1], unit_axis=1).units.tolist() == [5]


def test_refusals_name_their_cause():
    with pytest.raises(actcli.Error, match="no activation"):
        layers(nn.Linear(6, 2))
    with pytest.raises(actcli.Error, match="meta"):
        layers(nn.ReLU(), [torch.ones(2, 2, device="meta")])
    with pytest.raises(actcli.Error, match="Module"):
        record(F.relu)
    with record(model := nn.ReLU()) as recording:
        (thread := threading.Thread(target=model, args=batches()[:1])).start()
        thread.join()
    with pytest.raises(actcli.Error, match="another thread"):
        recording.summarise()


def test_memory_does_not_grow():
    model, x, peaks = nn.ReLU(), torch.randn(1100, 64), []
    with record(model):
        for count in (20, 60):
            tracemalloc.start()
            for _ in range(count):
                model(x)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_model_that_was_made_in_inference_mode():
    with torch.inference_mode():
        found = layers(nn.Sequential(nn.Linear(6, 4), nn.PReLU()))
    assert found.trace.tolist() == ["1"] and not found.notes


@pytest.mark.parametrize("shape", [(2, 1), (5, 700, 300)])
def test_a_module_of_ones_own_on_very_few_or_many_values(shape):
    class Squared(nn.Module):
        def forward(self, x):
            return x * (x > 0) * x

    x = torch.rand(shape) - 0.3
    assert_row(layers(Squared().eval(), [x]), 0, x, Squared())


@pytest.mark.parametrize(
    "act",
    [
        lambda x: F.relu(x) ** 2, lambda x: F.relu(x, inplace=True).square(),
        lambda x: x * x, lambda x: x**3, lambda x: x * (x > 0), lambda x: x.masked_fill(x < 0, 0),
        lambda x: x * F.relu6(x + 3) / 6, lambda x: x + torch.sin(x) ** 2, lambda x: torch.exp(-(x**2)),
        lambda x: 1 / (1 + torch.exp(-x)), lambda x: torch.log1p(x.exp()), lambda x: torch.max(x, 0.1 * x),
        lambda x: F.dropout(x, 0.0).clamp(min=0), torch.asinh, torch.ops.aten.relu.default,
    ],
)  # fmt: skip
@pytest.mark.parametrize("use", [lambda y: y, lambda y: F.dropout(y).sum()])
def test_a_formula_in_a_forward_is_recorded_whole(act, use):
    model = Block(lambda self, x: use(act(self.gate(x))))
    found = layers(model)
    assert len(found) == 1 and not found.notes
    assert_row(found, 0, outputs_of(model.gate), act)


def test_a_formula_can_be_a_gate():
    model = Block(lambda self, x: F.relu(self.gate(x)).square() * self.up(x))
    assert_row(layers(model), 0, outputs_of(model.gate), lambda x: F.relu(x) ** 2 * outputs_of(model.up))


@pytest.mark.parametrize("act", [F.relu, lambda x: x * x.sigmoid()])
def test_squares_for_a_norm_are_no_activation(act):
    def norm(x):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1)

    model = Block(lambda self, x: norm(act(self.gate(x))) + norm(self.up(x)))
    found = layers(model)
    assert len(found) == 1
    assert_row(found, 0, outputs_of(model.gate), act)


def test_a_loss_is_no_part_of_the_activation():
    model = Block(lambda self, x: -(self.up(x) * torch.sigmoid(self.gate(x)).log()).mean())
    assert_row(layers(model), 0, outputs_of(model.gate), torch.sigmoid)


def test_a_small_layer_of_ones_own_under_autocast():
    class Dense(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.eye(6) + 0.1)

        def forward(self, x):
            return F.relu(F.linear(x, self.weight))

    model = nn.Sequential(Dense())
    with record(model) as recording, torch.autocast("cpu", torch.bfloat16):
        model(batches()[0]).sum().backward()
    found = recording.summarise()
    assert found.trace.tolist() == ["0.relu()"] and not found.notes and model[0].weight.grad.any()


def test_a_learned_activation_that_starts_as_the_identity():
    class Bend(nn.Module):
        def __init__(self):
            super().__init__()
            self.amount = nn.Parameter(torch.zeros(()))

        def forward(self, x):
            return x + self.amount * torch.sin(x)

    model = Block(lambda self, x: self.act(self.gate(x)), Bend())
    found = layers(model)
    assert found.function.tolist() == ["Bend"] and model.act.amount == 0
    assert_row(found, 0, outputs_of(model.gate), lambda x: x)


class RMSNorm(nn.Module):
    def forward(self, x):
        return x * torch.rsqrt(x.square().mean(1, keepdim=True))


@pytest.mark.parametrize(
    ("inputs", "units"),
    [
        (lambda self, x: torch.einsum("btd,hd->bht", x, self.gate.weight), 8),
        (lambda self, x: torch.stack([self.gate(x), self.up(x)]), 8),
        (lambda self, x: self.gate(x)[..., ::2], 4),
        (lambda self, x: self.act(self.gate(x).mT), 8),
    ],
)
def test_the_units_are_followed_through_other_calls(inputs, units):
    found = layers(Block(lambda self, x: F.relu(inputs(self, x)), RMSNorm()), batches()[:1])
    assert found.units.tolist() == [units] and not found.notes


def test_a_pass_does_not_keep_the_models_tensors_alive():
    def forward(self, x):
        first = self.gate(x).relu_()
        reference, x = weakref.ref(first), F.linear(first, self.up.weight.T)
        del first
        return reference() is None

    model = Block(forward)
    with torch.no_grad(), record(model):
        assert model(batches()[0])
