"""Live PyTorch objects. Expected values are the objects' own outputs, or derived by hand."""

import math
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import actcli

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
learned = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "data" / "inputs" / "learned.py"))
X = np.linspace(-6, 6, 49)
CALLS = 0


def typed(body):
    """A function without source, as at a prompt."""
    scope = {"torch": torch, "F": F, "np": np, "random": random, "learned": learned}
    scope["w"] = torch.tensor([0.25, 0.75], dtype=torch.float64)
    exec(compile("def f(x):\n " + body.replace("; ", "\n "), "<stdin>", "exec"), scope)
    return scope["f"]


def prelu(*slopes):
    layer = nn.PReLU(len(slopes))
    layer.weight.data = torch.tensor(slopes)
    return layer


def hooked(hook):
    layer = nn.ReLU()
    layer.register_forward_hook(hook)
    return layer


class Snake(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.alpha = nn.Parameter(torch.tensor([0.3, 1.1, 2.7]).reshape(shape))

    def forward(self, x):
        return x + 1 / self.alpha * torch.sin(self.alpha * x) ** 2


class Positive(nn.Module):
    def forward(self, weight):
        return weight.exp()


class Narrow(nn.Module):
    """It works out its slope in bfloat16, which the source does not show."""

    def __init__(self):
        super().__init__()
        self.a = nn.Parameter(torch.tensor([0.2], dtype=torch.bfloat16))

    def forward(self, x):
        return F.softplus(self.a) * x


def assert_same(code):
    expected = code(torch.tensor(X)).detach().numpy()
    assert actcli.function(code)(X) == pytest.approx(expected, rel=1e-12, abs=1e-14)


@pytest.mark.parametrize("name", ["Rational", "Mixture", "Hinges"])
def test_trained_activations(name):
    assert_same(getattr(learned, name)())


@pytest.mark.parametrize(
    "body",
    [
        "return x * x.sigmoid() + F.elu(x, 0.5) - F.selu(x) + F.logsigmoid(x) + F.softplus(x, 2)",
        "return torch.stack([x, x.tanh()], -1) @ w",
        "return (torch.stack([x, -x], -1).softmax(-1) * w).sum(-1)",
        "return torch.stack([x, 2 * x]).max(0).values",
        "return torch.where((x > 0) & ~(x > 1), x, 0.5) + (x > 2).double()",
        "y = torch.empty_like(x); m = x > 0; y[m] = x[m] ** 2; y[~m] = -1; return y",
        "y = torch.full_like(x, 2); y *= x; y.view(-1).add_(1).relu_(); return y",
        "y = torch.ones(*x.shape, 2, dtype=x.dtype); y[..., 1] = x; return (y * w).mean(-1)",
        "return x.new_full((), 2) * x + torch.zeros_like(x)",
        "return x / (1 + abs(x))",
        "return w[(x > 0).long()] * x",
    ],
)
def test_functions_without_source(body):
    assert_same(typed(body))


@pytest.mark.filterwarnings("ignore")
def test_parametrised_and_compiled_modules():
    layer = nn.utils.parametrize.register_parametrization(prelu(-1.0), "weight", Positive())
    assert actcli.function(layer)(-1) == pytest.approx(-1 / math.e)
    assert actcli.function(nn.utils.weight_norm(prelu(0.5)))(-1) == -0.5
    expected = actcli.function(learned.Mixture())
    assert actcli.function(torch.jit.script(learned.Mixture())) == expected
    assert actcli.function(torch.compile(learned.Mixture())) == expected


def test_parameters_keep_their_stored_values():
    assert actcli.evaluate(prelu(0.1, 0.3), x=[-1])["PReLU[channel=0]"] == -float(np.float32(0.1))


def test_a_reading_that_disagrees_gives_way_to_a_trace():
    assert_same(Narrow())
    assert actcli.check_gradient(Narrow()).verdict == "correct"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return x if x.max() > 0 else -x", "into Python"),
        ("return x * torch.max(x).item()", "into Python"),
        ("return torch.tensor(np.tanh(x.detach().numpy()))", "into Python, by numpy"),
        ("return -x if len(torch.nonzero(x > 1e9)) else x", "into Python"),
        ("return -x if torch.equal(x, x.round()) else x", "into Python"),
        ("return x - torch.mean(x)", "takes the mean over the input"),
        ("return x + torch.roll(x, 1)", "combines different elements"),
        ("return torch.flip(x, [0])", "moves values"),
        ("return x * torch.arange(len(x))", "by their place"),
        ("return torch.sin(x) / len(x)", "disagrees"),
        ("return x + torch.rand_like(x)", "random"),
        ("return torch.sin(x) * (random.random() < 0.9)", "random"),
        ("return torch.sin(x) + np.random.rand()", "random"),
        ("return torch.lgamma(x)", "lgamma"),
    ],
)
def test_what_is_no_formula_is_refused_with_its_cause(body, cause):
    with pytest.raises(actcli.Error, match=cause):
        actcli.function(typed(body))


@pytest.mark.parametrize(
    ("body", "unseen"),
    [
        ("return x * torch.sigmoid(x)", ()),
        ("return x * (x.detach() > 0) * w.detach()[0]", ()),
        ("return x * torch.sigmoid(x).detach()", ("detach",)),
        ("with torch.no_grad(): s = x.sigmoid(); return x * s", ("no_grad",)),
        ("return learned.WrongSilu.apply(x)", ("WrongSilu.backward",)),
    ],
)
def test_a_trace_knows_what_autograd_does_not_see(body, unseen):
    origin = actcli.function(typed(body)).definition.origin
    assert (origin.autograd, origin.unseen_backward) == ("PyTorch", unseen)
    assert ("torch.sigmoid" in origin.library_calls) == ("detach()[0]" not in body)


def test_a_hook_that_changes_the_output_is_followed_or_refused():
    assert actcli.function(hooked(lambda layer, x, y: 2 * y))(3) == 6
    with pytest.raises(actcli.Error, match="into Python"):
        actcli.function(hooked(lambda layer, x, y: y / 2 if y.max() > 1e6 else None))
    with nn.modules.module.register_module_forward_hook(lambda layer, x, y: y + 1):
        assert actcli.function(nn.ReLU())(3) == 4
        with pytest.raises(actcli.Error, match="disagrees"):
            actcli.function(nn.Softmax(-1))


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.slope, self.calls = nn.Parameter(torch.tensor(2.0)), 0
        self.register_buffer("total", torch.zeros(()))

    def forward(self, x):
        self.calls += 1
        self.total += x.detach().sum()
        self.last = x
        torch.rand(1), np.random.rand(), random.random()
        return self.slope * x


def random_states():
    return torch.get_rng_state().tolist(), np.random.get_state()[1:3][1], random.getstate()


@pytest.mark.parametrize("ask", [actcli.check_monotonic, actcli.check_gradient])
def test_a_probe_leaves_everything_as_it_was(ask, capsys):
    layer, means, recorder = Counting(), [], SimpleNamespace(outputs={}, counts=np.zeros(1))

    def record(module, inputs, output):
        global CALLS
        CALLS += 1
        means.append(output.mean().item())
        recorder.outputs[len(means)] = output
        recorder.counts += 1
        print("called")

    layer.register_forward_hook(record)
    pending = layer.slope**2
    before = random_states()
    ask(layer).require()
    assert (layer.calls, layer.total, layer.training, layer.slope.grad) == (0, 0, True, None)
    assert (CALLS, means, recorder.outputs, recorder.counts[0]) == (0, [], {}, 0)
    assert not hasattr(layer, "last") and list(layer._forward_hooks.values()) == [record]
    assert random_states() == before and not capsys.readouterr().out
    pending.backward()
    assert layer.slope.grad == 4


def test_a_probe_is_not_recorded():
    model = nn.Sequential(nn.Linear(2, 3), learned.Mixture())
    with actcli.record(model) as recording:
        model(torch.ones(5, 2))
        actcli.function(model[1])
    assert recording.summarise().n.tolist() == [15]


def test_a_lazy_module_is_not_made_to_create_its_parameters():
    layer = nn.LazyLinear(3)
    with pytest.raises(actcli.Error):
        actcli.function(layer)
    assert layer.has_uninitialized_params()


# A parameter for each channel.


def test_each_channel_has_a_verdict():
    found = actcli.check_monotonic(learned.Wavy())
    assert [check.verdict for check in found] == ["increasing", "non-monotonic"] * 2
    assert "2 of 4 channels are non-monotonic" in str(found)


@pytest.mark.parametrize("shape", [(3,), (1, 3, 1), (3, 1, 1), (1, 3, 1, 1)])
def test_the_channels_axis_is_found(shape):
    values = actcli.evaluate(Snake(shape), x=[1.0])
    for channel, alpha in enumerate([0.3, 1.1, 2.7]):
        assert values[f"Snake[channel={channel}]"] == pytest.approx(1 + math.sin(alpha) ** 2 / alpha)


def test_a_reciprocal_of_a_parameter_is_exact():
    """Rounded, it would take the slope 1 + sin(2*alpha*x) just below 0."""
    actcli.check_monotonic(Snake((3,)), range=(-4, 4)).require("increasing")


def test_batch_norm_outside_training_scales_each_channel():
    norm = nn.BatchNorm2d(2, eps=0.25).eval()
    norm.running_mean, norm.running_var = torch.tensor([0.0, 1.0]), torch.tensor([0.75, 3.75])
    assert actcli.evaluate(norm, x=[5])["BatchNorm2d[channel=1]"] == 2
