"""Networks rewritten as stock encoders."""

import random
from dataclasses import replace
from fractions import Fraction
from importlib import import_module

import numpy as np
import pytest

import random_networks as rn
from lacking import pytorch
from lemmaformer import InputError, LimitError, approximate, forward, save, to_encoder
from lemmaformer.checker.rounding import Format
from lemmaformer.checker.rounding.encoders import EncoderBound
from lemmaformer.checker.rounding.formats import NORM_ROUNDINGS
from lemmaformer.checker.rounding.imitation import NoImitation, imitation
from lemmaformer.evaluate import Mp, forward_batch
from lemmaformer.exchange.encoder import encoder_of, large_in
from lemmaformer.network import Embedding, Matrix, block, compose, relu, total, variables
from lemmaformer.network.layers import matrices_of

torch = pytorch()
KERNEL = "softmean(-(x1_t-x1_k)^2/0.1, x2_k)"


def change_of(run, network, dtype, count=50):
    """The largest distance from the network, whose own rounding in float64 is far smaller."""
    low, high = np.array(network.domain or [(0, 1)] * network.inputs * network.tokens, float).T
    shares = np.random.default_rng(0).random((count, len(low)))
    shares[::2] = shares[::2].round()
    X = (low + shares * (high - low)).reshape(count, network.inputs, -1)
    Y = run(torch.tensor(X, dtype=getattr(torch, dtype)).mT).mT.detach().numpy()
    return abs(Y - forward_batch(network, X)).max()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("seed", range(10))
def test_random_networks_stay_within_the_bound(seed, dtype):
    network = rn.transformer(random.Random(seed))
    module = to_encoder(network, dtype, force=True)
    assert module.rounding.change < 1e7 * np.finfo(dtype).eps
    for gradients in (True, False):  # Without them, PyTorch takes its fused path.
        with torch.set_grad_enabled(gradients):
            assert change_of(module, network, dtype) <= module.rounding.change


@pytest.mark.parametrize(
    ("target", "shape", "dtype"),
    [
        (KERNEL, "2x64", "float64"),
        ("max(x1_k)", "1x64", "float64"),
        ("sin(x11+2*x12)/2", "1x2", "float64"),
        ("sin(x11)", "1x1", "float32"),
    ],
)
def test_the_guarantee_is_kept_by_stock_layers(target, shape, dtype):
    network, state = approximate(target, shape=shape, eps=1e-3), torch.get_rng_state()
    module = to_encoder(network, getattr(torch, dtype))
    assert torch.equal(state, torch.get_rng_state())
    assert module.rounding.total <= Fraction(1, 1000)
    assert change_of(module, network, dtype) <= module.rounding.change
    assert hasattr(module, "positions") == (shape == "1x2")
    assert all(type(m).__module__.startswith("torch.nn") for m in module.encoder.modules())
    assert type(module.encoder.layers[0].norm1) is torch.nn.LayerNorm


@pytest.mark.parametrize("norm_first", [True, False])
@pytest.mark.parametrize("large", [2**6, 2**12])
def test_the_bound_covers_what_layernorm_does_in_exact_arithmetic(norm_first, large):
    network = approximate("x11*x12", shape="1x2", eps=0.05)
    encoder, _ = encoder_of(network, Format(113), large=large, norm_first=norm_first)
    X = [[Fraction(9, 10), Fraction(1)]]
    change = abs(forward(encoder, X, Mp(100))[0][0] - forward(network, X, Mp(100))[0][0])
    assert 0 < change <= EncoderBound(network, encoder, Format(113)).on_domain() < 1e4 / large**2


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("d", [4, 8, 13, 40, 200])
def test_pytorchs_layernorm_is_as_good_as_assumed(d, dtype):
    """Some mean and some scale, each within its allowance, must explain all of a token."""
    format = Format.named(dtype)
    large, rng = large_in(format), np.random.default_rng(d)
    X = np.hstack([rng.uniform(-1, 1, (200, d - 3)), np.tile([0, large, -large], (200, 1))])
    X, gain = X.astype(dtype), np.array(large * (2 / d) ** 0.5, dtype)
    weight = torch.tensor(np.full(d, gain))
    Y = torch.nn.functional.layer_norm(torch.tensor(X), [d], weight, 0 * weight).numpy()
    for x, y in zip(*([[*map(Fraction, row)] for row in Z.tolist()] for Z in (X, Y)), strict=True):
        scale, summing = (y[-2] - y[-1]) / (2 * large), (2 * d + 8) * format.unit
        assert abs(scale - 1) <= summing / 2 + NORM_ROUNDINGS * format.unit
        mean = -y[-3] / scale
        assert abs(mean - sum(x) / d) <= summing * large
        for a, b in zip(x, y, strict=True):
            assert abs(b - scale * (a - mean)) <= NORM_ROUNDINGS * format.unit * (
                abs(a) + abs(mean)
            )


def test_any_wrong_weight_of_an_encoder_is_noticed():
    network = approximate("softmean(x1_k, x2_k)^2", shape="2x2", eps=0.1)
    encoder, _ = encoder_of(network, Format(53))
    imitation(encoder, network)

    def altered(part, old, new):
        if part is old:
            return new
        if isinstance(part, tuple):
            return tuple(altered(each, old, new) for each in part)
        if not hasattr(part, "kind") and part is not encoder:
            return part
        fields = {key: vars(part)[key] for key in part.__dataclass_fields__ if key != "kind"}
        return replace(part, **{key: altered(each, old, new) for key, each in fields.items()})

    rng = random.Random(0)
    for matrix in matrices_of(encoder).values():
        for place in rng.sample(list(matrix.entries), min(len(matrix.entries), 3)):
            wrong = matrix.replace(place, matrix[place] + Fraction(1, 2**40))
            with pytest.raises(NoImitation):
                imitation(altered(encoder, matrix, wrong), network)


def test_what_cannot_be_proved_or_would_swell_is_refused():
    with pytest.raises(InputError, match="float64"):
        to_encoder(approximate("x11*x11", shape="1x1", eps=1e-6), "float32")
    x = variables(60)
    wide = total(relu(relu(a + k * b) - 1) for a in x for b in x[:9] for k in (2, 3, 4))
    with pytest.raises(LimitError, match="10,000,000"):
        to_encoder(compose(Embedding(Matrix.identity(60), Matrix((60, 1))), block(x, [wide])))
    with pytest.raises(InputError, match="standard"):
        to_encoder(rn.ordinary(random.Random(0)))


@pytest.mark.parametrize(
    ("target", "shape", "dtype"),
    [(KERNEL, "2x8", "float64"), ("x11*x12", "1x2", "float64"), ("sin(x11)", "1x1", "float32")],
)
def test_hugging_face_opens_the_folder(cli, tmp_path, target, shape, dtype):
    network, folder = approximate(target, shape=shape, eps=1e-3), tmp_path / "bert"
    save(network, tmp_path / "n.json")
    done = cli(
        "export", tmp_path / "n.json", "--architecture", "bert", "-o", folder, "--dtype", dtype
    )
    assert done.status == 0 and done.out.splitlines()[1].startswith("Proved")
    bert, notes = pytest.importorskip("transformers").BertModel.from_pretrained(
        folder, output_loading_info=True
    )
    assert not any(notes.values())
    outer = import_module("safetensors.torch").load_file(folder / "outer.safetensors")

    def run(X):
        tokens = X @ outer["input.weight"].T + outer["input.bias"]
        found = bert(inputs_embeds=tokens, output_attentions=True)
        assert found.attentions[0].shape[-2:] == (network.tokens, network.tokens)
        return found.last_hidden_state @ outer["output.weight"].T + outer["output.bias"]

    bound = float(done.out.split("rounding adds at most ")[1].rstrip(".\n"))
    assert change_of(run, network, dtype) <= bound
