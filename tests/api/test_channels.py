"""Questions about a layer that has a parameter for each channel."""

import pytest

import actcli

torch = pytest.importorskip("torch")


def prelu(*slopes):
    layer = torch.nn.PReLU(len(slopes))
    layer.weight.data = torch.tensor(slopes)
    return layer


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, scale):
        ctx.save_for_backward(x)
        return x * scale

    @staticmethod
    def backward(ctx, g):
        return g, g * ctx.saved_tensors[0]  # the first is only right for a scale of 1


class Scaled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.tensor([1.0, 3.0]).reshape(2, 1, 1))

    def forward(self, x):
        return Scale.apply(x, self.scale)


def test_equal_channels_each_have_a_record_and_share_a_proof(monkeypatch):
    from actcli.proof import verdict

    proofs, prove = [], verdict.prove
    monkeypatch.setattr(verdict, "prove", lambda *args: proofs.append(args) or prove(*args))
    found = actcli.check_monotonic(torch.nn.PReLU(1500))
    assert (len(found), found[1499].function, len(proofs)) == (1500, "PReLU[channel=1499]", 1)
    assert len(str(found).splitlines()) < 5
    assert actcli.function(torch.nn.PReLU(16))(-4) == -1


def test_different_channels_are_not_one_function():
    with pytest.raises(actcli.Error, match="2 channels are different"):
        actcli.function(prelu(0.5, 0.25))


def test_describe_and_plot():
    layer = prelu(0.5, 0.25)
    assert [found.min_slope for found in actcli.describe(layer)] == [0.5, 0.25]
    labels = {line.get_label() for line in actcli.plot(layer).axes[0].lines}
    assert {"PReLU[channel=0]", "PReLU[channel=1]"} <= labels


@pytest.mark.parametrize("dtype", [None, "bfloat16"])
def test_a_gate_covers_every_channel(dtype):
    found = actcli.compare(prelu(0.0, 0.0, 0.5), against="relu", range=(-2, 2), dtype=dtype)
    assert [channel.max_abs_error for channel in found] == [0, 0, 1]
    with pytest.raises(AssertionError, match="channel=2"):
        found.require(tolerance=0.1)


def test_each_channel_has_its_gradient_checked():
    assert [found.verdict for found in actcli.check_gradient(Scaled())] == ["correct", "wrong"]
    assert [found.verdict for found in actcli.check_gradient(Scaled(), wrt="scale")] == ["correct"] * 2


def test_a_function_that_cannot_be_cut_down_is_run_on_all_its_channels():
    slopes = torch.tensor([1.0, -2.0])
    found = actcli.check_monotonic(lambda x: x * slopes, dtype="bfloat16", range=(-1, 1))
    assert [channel.verdict for channel in found] == ["increasing", "decreasing"]
