"""PyTorch modules come in exactly, or are refused by name."""

import random
from fractions import Fraction

import numpy as np
import pytest

import random_networks as rn
from lacking import pytorch
from lemmaformer import InputError, LimitError, approximate, forward, from_torch, measure, to_torch
from lemmaformer.evaluate import Mp, forward_batch
from lemmaformer.network import Affine, Attention, Embedding, FeedForward, Matrix, compose

torch = pytorch()
nn = torch.nn


class Model(nn.Module):
    """A module whose `forward` is a function of itself and the input."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


def attention(heads=2, **options):
    return nn.MultiheadAttention(6, heads, **{"batch_first": True, **options})


def encoder_layer(**options):
    layer = nn.TransformerEncoderLayer(6, 2, 5, **{"batch_first": True, **options})
    layer.norm1 = layer.norm2 = nn.Identity()
    return layer


def encoder(norm=None):
    whole = nn.TransformerEncoder(nn.TransformerEncoderLayer(6, 2, batch_first=True), 2, norm)
    whole.layers = nn.ModuleList([encoder_layer(), encoder_layer()])
    return whole


def two_attentions(m, x):
    a, _ = m.first(x, x, x)
    b = m.second(query=a, key=a, value=a, need_weights=False)[0]
    return torch.relu(x - a) / 3 + 2 * b - x


def positions(m, x):
    return m.out(m.layer(m.lift(x) + m.places[:, : x.size(1)]).mean(1))


def learned_places(m, x):
    return m.layer(x + m.places(torch.arange(x.shape[1], device=x.device)))


MODULES = {
    "linear": lambda: nn.Linear(6, 2, bias=False),
    "mlp": lambda: nn.Sequential(
        nn.ReLU(), nn.Linear(6, 4), nn.Dropout(), nn.Sequential(nn.ReLU(True), nn.Linear(4, 2))
    ),
    "residual": lambda: Model(lambda m, x: x + m.f(m.f(x).relu()), f=nn.Linear(6, 6)),
    "attention": attention,
    "no bias": lambda: attention(3, bias=False),
    "skip": lambda: Model(lambda m, x: m.a(x, x, x)[0] + x, a=attention()),
    "skip, and read again": lambda: Model(
        lambda m, x: (x + m.a(x, x, x)[0]) - x / 2, a=attention()
    ),
    "carried": lambda: Model(two_attentions, first=attention(), second=attention(1)),
    "encoder layer": encoder_layer,
    "norm first": lambda: encoder_layer(norm_first=True, activation=nn.ReLU()),
    "encoder": encoder,
    "positions and a mean": lambda: Model(
        positions,
        lift=nn.Linear(6, 6),
        places=nn.Parameter(torch.zeros(1, 10, 6)),
        layer=encoder_layer(),
        out=nn.Linear(6, 2),
    ),
    "learned places": lambda: Model(
        learned_places, places=nn.Embedding(9, 6), layer=encoder_layer()
    ),
}


def seeded(build):
    torch.manual_seed(0)
    module = build()
    for weight in module.parameters():  # PyTorch starts attention's biases at zero.
        nn.init.normal_(weight, std=0.5)
    return module


def outputs(module, x):
    """Run a module in float64 without dropout. Training mode keeps it off PyTorch's fused path."""
    for part in module.double().modules():
        if isinstance(part, nn.Dropout):
            part.p = 0
        if isinstance(part, nn.MultiheadAttention):
            part.dropout = 0
    y = module(x, x, x)[0] if isinstance(module, nn.MultiheadAttention) else module(x)
    return y.detach()


@pytest.mark.parametrize("name", MODULES)
def test_the_network_computes_what_the_module_does(name):
    module = seeded(MODULES[name])
    network = from_torch(module, tokens=3)
    assert module.training and next(module.parameters()).dtype == torch.float32
    assert network.meta["imported"]["difference"] < 1e-11
    x = 3 * torch.randn(4, 3, 6, dtype=torch.float64)
    expected = outputs(module, x).reshape(4, -1, network.outputs).expand(4, 3, -1).mT
    np.testing.assert_allclose(forward_batch(network, x.mT), expected, atol=1e-10)
    found = np.array(forward(network, x[0].T.tolist(), Mp(80)), dtype=float)
    np.testing.assert_allclose(found, expected[0], atol=1e-10)


def test_tokens_may_come_first():
    module = seeded(lambda: nn.Sequential(nn.Linear(2, 6), encoder_layer(batch_first=False)))
    network, x = from_torch(module, tokens=3), torch.randn(3, 4, 2, dtype=torch.float64)
    found = forward_batch(network, x.permute(1, 2, 0))
    np.testing.assert_allclose(found, outputs(module, x).permute(1, 2, 0), atol=1e-11)


def test_a_skip_connection_is_the_attention_layers_own():
    network = from_torch(seeded(encoder_layer), tokens=2)
    assert network.attentions[0].dimension == 6 + 1  # and a 1, for the queries' bias
    assert measure(network).size_tuple[1] == (2, 3)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_a_float_becomes_the_binary_fraction_that_it_is(dtype):
    module = nn.Sequential(nn.Flatten(), nn.Linear(1, 1, bias=False, dtype=dtype))
    nn.init.constant_(module[1].weight, 0.1)
    ((weight,),) = forward(from_torch(module), [[1]])
    assert weight == Fraction(module[1].weight.item()) != Fraction(1, 10)


def hooked():
    layer = nn.Linear(6, 6)
    layer.register_forward_hook(lambda layer, x, y: 2 * y)
    return nn.Sequential(layer)


def attending(call):
    return lambda: Model(call, a=attention(), f=nn.Linear(6, 6), p=nn.Parameter(torch.eye(3, 6)))


MASK = torch.ones(3, 3, dtype=torch.bool).triu(1)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: nn.TransformerEncoderLayer(6, 2, 5), r"norm1 \(LayerNorm\)"),
        (lambda: encoder(nn.LayerNorm(6)), "LayerNorm"),
        (lambda: encoder_layer(activation="gelu"), "gelu"),
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.GELU()), r"1 \(GELU\)"),
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.LeakyReLU()), "LeakyReLU"),
        (lambda: nn.Conv1d(6, 6, 1), "Conv1d"),
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.Flatten()), "Flatten.*mixes tokens"),
        (lambda: nn.Sequential(nn.Linear(6, 5), nn.Linear(6, 6)), "6 features, but gets 5"),
        (lambda: attention(add_bias_kv=True), "add_bias_kv"),
        (lambda: attention(add_zero_attn=True), "add_zero_attn"),
        (lambda: Model(lambda m, x: m.e(x, MASK), e=encoder_layer()), "src_mask"),
        (attending(lambda m, x: m.a(x, x, x, attn_mask=MASK)[0]), "attn_mask"),
        (attending(lambda m, x: m.a(x, x, x, MASK[:1])[0]), "key_padding_mask"),
        (attending(lambda m, x: m.a(m.f(x), x, x)[0]), "not self-attention"),
        (attending(lambda m, x: m.a(x, x, x)[1]), "attention weights"),
        (attending(lambda m, x: m.a(x, x, x)), "one tensor"),
        (attending(lambda m, x: m.a(x, x, x)[0] + m.p), "before attention"),
        (attending(lambda m, x: m.f(x) + m.p[:2]), "2 tokens, not 3"),
        (attending(lambda m, x: m.f(x) * x), "mul.*constant"),
        (attending(lambda m, x: m.f(x) / 0), "div.*constant"),
        (attending(lambda m, x: m.f(x).mean(2)), "over the tokens"),
        (attending(lambda m, x: m.f(x)[:, 0]), "getitem"),
        (attending(lambda m, x: torch.add(x, m.f(x), alpha=2)), "alpha"),
        (attending(lambda m, x: m.f(x) + float("nan")), "nan"),
        (attending(lambda m, x: m.f(x) if x.sum() > 0 else x), "cannot follow"),
        (hooked, "0 has a forward hook"),
        (lambda: {"weight": torch.eye(2)}, "torch.nn.Module"),
    ],
)
def test_anything_else_is_refused_by_name(build, cause):
    with pytest.raises(InputError, match=cause):
        from_torch(build(), tokens=3)


def test_the_comparison_catches_what_the_graph_does_not_show():
    def overwritten(m, x):
        y = m.f(x)
        return m.relu(y) + y

    with pytest.raises(InputError, match="differ"):
        from_torch(seeded(lambda: Model(overwritten, f=nn.Linear(2, 2), relu=nn.ReLU(True))))


def test_tokens_and_sizes_are_checked():
    for tokens, cause in ((None, "tokens=2"), (0, "not 0"), (2.5, "not 2.5")):
        with pytest.raises(InputError, match=cause):
            from_torch(attention(), tokens=tokens)
    with pytest.raises(InputError, match="3 tokens, not 2"):
        from_torch(to_torch(rn.transformer(random.Random(0))), tokens=2)
    with pytest.raises(LimitError, match="5,000,000"):
        from_torch(nn.Linear(3000, 2000))


def test_a_bare_layer_of_ours_is_given_its_tokens():
    layer = rn.attention(random.Random(0), 2, heads=2)
    X = np.random.default_rng(0).random((2, 2, 5))
    found = forward_batch(from_torch(to_torch(layer), tokens=5), X)
    np.testing.assert_allclose(found, forward_batch(layer, X), atol=1e-13)


def test_trainable_attention_starts_the_same_and_learns():
    network = approximate("x11*x12", shape="1x2", eps=0.1, construction="compact")
    X = torch.rand(32, 1, 2, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    module = to_torch(network, trainable=True)
    torch.testing.assert_close(module(X), to_torch(network)(X), rtol=0, atol=1e-12)
    assert not from_torch(module).attentions[0].heads[0].K.entries
    weights = dict(module.named_parameters())
    assert sum(w.numel() for w in weights.values()) >= measure(network).parameters
    (module(X) - X.square()).square().mean().backward()
    assert all(weights[f"layers.1.{key}"].grad.abs().max() > 1e-6 for key in "OVKQ")
    torch.optim.SGD(module.parameters(), lr=1e-3).step()
    tuned = from_torch(module)
    (head,) = tuned.attentions[0].heads
    assert (head.K.transposed() @ head.Q).entries and tuned.claimed_error is None
    np.testing.assert_allclose(forward_batch(tuned, X), module(X).detach(), atol=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_trainable_keeps_any_networks_function(seed):
    rng = random.Random(seed)
    network = rn.transformer(rng, uniform=seed % 2, length=2)
    X = np.array([rn.point(rng, 2, 3) for _ in range(3)], dtype=float)
    found = to_torch(network, trainable=True)(X).detach()
    np.testing.assert_allclose(found, forward_batch(network, X), rtol=1e-11, atol=1e-11)


def test_a_layer_without_heads_can_learn_one():
    module = to_torch(Attention(2, []), trainable=True)
    module(torch.eye(2)).square().sum().backward()
    assert module.get_parameter("layers.0.O").grad.abs().max() > 0


def test_dense_layers_past_the_limit_are_refused():
    wide = [Affine(Matrix(shape), Matrix((shape[0], 1))) for shape in [(20000, 1), (20000, 20000)]]
    with pytest.raises(LimitError, match="100,000,000"):
        to_torch(compose(Embedding.identity(1, 1), FeedForward(wide)), trainable=True)
