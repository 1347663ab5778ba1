"""PyTorch modules come in exactly, or are refused by name."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import random_networks as rn
from lacking import pytorch
from lemmaformer import InputError, LimitError, approximate, forward, from_torch, measure, to_torch
from lemmaformer.evaluate import Mp, forward_batch
from lemmaformer.network import (
    Affine,
    Attention,
    Embedding,
    FeedForward,
    Matrix,
    OrdinaryTransformer,
    Transformer,
    compose,
)
from lemmaformer.network.ordinary import in_words

torch = pytorch()
nn, F = torch.nn, torch.nn.functional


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


def relu_in_place(m, x):
    h = m.f(x)
    return m.f(h + nn.ReLU(inplace=True)(h))


def statement(m, x):
    h = m.f(x)
    h.relu_()
    return h


def alias(m, x):
    skip = h = m.f(x)
    h += m.f(h).relu()
    return h + skip


def through_a_view(m, x):
    h = m.f(x)
    h.mT[:, 1:4].relu_().mul_(3)
    h[..., 0] = 2
    h.mT.reshape(len(h), -1).zero_()  # That is a copy.
    return h


class Overridden(nn.TransformerEncoderLayer):
    def _ff_block(self, x):
        return super()._ff_block(x) + (x - 30).relu()


def overridden():
    layer = Overridden(6, 2, 5, batch_first=True)
    layer.norm1 = layer.norm2 = nn.Identity()
    return layer


def hooked():
    layer = nn.Linear(6, 6)
    layer.register_forward_hook(lambda layer, x, y: 2 * y)
    return nn.Sequential(layer)


MODULES = {
    "in place": lambda: Model(relu_in_place, f=nn.Linear(6, 6)),
    "a statement": lambda: Model(statement, f=nn.Linear(6, 6)),
    "an alias": lambda: Model(alias, f=nn.Linear(6, 6)),
    "through a view": lambda: Model(through_a_view, f=nn.Linear(6, 6)),
    "is_tensor": lambda: attending(lambda m, x: m.f(x.relu() if torch.is_tensor(x) else x))(),
    "overridden": overridden,
    "hooked": hooked,
    "sum": lambda: attending(lambda m, x: m.f(x).relu().sum(dim=1))(),
    "centred": lambda: attending(lambda m, x: m.f(x - x.mean(1, keepdim=True)))(),
    "keywords": lambda: attending(lambda m, x: F.linear(input=x, weight=m.p, bias=m.p[:, 0]))(),
    "joined": lambda: attending(lambda m, x: torch.cat([x, m.p.expand_as(x), m.f(x)], -1))(),
    "another query": lambda: attending(lambda m, x: m.a(m.f(x), x, 1 - x)[0])(),
    "keys first": lambda: attending(lambda m, x: (x.mT @ (m.f(x) @ x.mT).softmax(1)).mT)(),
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


def stock(call=lambda m, x: m.e(x), last=None, **options):
    layer = nn.TransformerEncoderLayer(6, 2, 5, **{"batch_first": True, **options})
    return Model(call, e=nn.TransformerEncoder(layer, 2, last, False), f=nn.Linear(6, 6))


def causal(m, x):
    mask = nn.Transformer.generate_square_subsequent_mask(x.size(1), dtype=x.dtype)
    return m.f(m.e(m.f(x) * 2 + m.f.weight[:3], mask)[:, -1])


def layer_norm(m, x):
    mean, variance = x.mean(-1, keepdim=True), x.var(-1, keepdim=True, unbiased=False)
    return m.gain * (x - mean) / torch.sqrt(variance + 1e-5) + m.gain.flip(0)


def rms_norm(m, x):
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * m.gain


def tanh_gelu(x):
    return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * torch.pow(x, 3))))


def erf_gelu(x):
    return x * 0.5 * (1 + torch.erf(x / math.sqrt(2)))


def written_out(fill):
    def attend(q, k, v):
        logits = q @ k.transpose(-2, -1) / math.sqrt(k.size(-1))
        return F.softmax(logits.masked_fill(torch.ones(3, 3).tril() == 0, fill), dim=-1) @ v

    return attend


def fused(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def gpt(norm, attend, gelu):
    def call(m, x):
        B, T, C = x.size()
        q, k, v = (z.view(B, T, 2, 3).transpose(1, 2) for z in m.qkv(norm(m, x)).split(C, dim=2))
        x = x + m.out(attend(q, k, v).transpose(1, 2).contiguous().view(B, T, C))
        return x + m.down(gelu(m.up(norm(m, x))))

    sizes = {"qkv": (6, 18), "out": (6, 6), "up": (6, 5), "down": (5, 6)}
    parts = {name: nn.Linear(*size) for name, size in sizes.items()}
    return Model(call, gain=nn.Parameter(torch.ones(6)), **parts)


ORDINARY = {
    "post-norm": stock,
    "pre-norm": lambda: stock(norm_first=True, activation="gelu", last=nn.LayerNorm(6)),
    "no biases": lambda: stock(bias=False, activation=nn.GELU("tanh"), last=nn.RMSNorm(6, 1e-3)),
    "causal, the last token": lambda: stock(causal),
    "the mean": lambda: stock(lambda m, x: m.f(m.e(x).mean(dim=1))),
    "transposed": lambda: stock(
        lambda m, x: m.e(x.transpose(0, 1), MASK).transpose(0, 1), batch_first=False
    ),
    "by hand": lambda: gpt(layer_norm, written_out(-math.inf), tanh_gelu),
    "a finite mask": lambda: gpt(rms_norm, written_out(-1e9), erf_gelu),
    "fused": lambda: gpt(rms_norm, fused, F.gelu),
    "one head": lambda: attending(lambda m, x: fused(m.f(x), x, x))(),
    "crossing skips": lambda: Model(
        lambda m, x: two_attentions(m, F.gelu(x)), first=attention(), second=attention(1)
    ),
    "late positions": lambda: attending(lambda m, x: m.a(x, x, x)[0] + m.p)(),
    "two readouts": lambda: attending(lambda m, x: m.f(x)[:, :1] - x[:, 2:].relu() + x)(),
}


def seeded(build):
    torch.manual_seed(0)
    module = build()
    for weight in module.parameters():  # PyTorch starts attention's biases at zero.
        nn.init.normal_(weight, std=0.5)
    return module


def outputs(module, x):
    """Run a module in float64. PyTorch's fused path would look for norms, and ignore overrides."""
    module.double().eval()
    torch.backends.mha.set_fastpath_enabled(False)
    y = module(x, x, x)[0] if isinstance(module, nn.MultiheadAttention) else module(x)
    torch.backends.mha.set_fastpath_enabled(True)
    return y.detach()


@pytest.mark.parametrize("name", MODULES | ORDINARY)
def test_the_network_computes_what_the_module_does(name):
    module = seeded((MODULES | ORDINARY)[name])
    network = from_torch(module, tokens=3)
    assert module.training and next(module.parameters()).dtype == torch.float32
    assert type(network) is (Transformer if name in MODULES else OrdinaryTransformer)
    x = torch.randn(4, 3, 6, dtype=torch.float64) * torch.tensor([1, 3, 10, 50]).view(4, 1, 1)
    y = outputs(module, x).reshape(4, -1, network.outputs)
    expected = y.expand(4, network.output_tokens, -1).mT
    np.testing.assert_allclose(forward_batch(network, x.mT), expected, rtol=1e-9, atol=1e-9)
    found = np.array(forward(network, x[0].T.tolist(), Mp(80)), dtype=float)
    np.testing.assert_allclose(found, expected[0], atol=1e-10)


def test_an_ordinary_model_keeps_its_layers():
    heads, neurons = "causal attention (H=2, S=3)", "linear 6 -> 5, {}, linear 5 -> 6"
    layer = [f"x + [{heads}]", "LayerNorm", f"x + [{neurons.format('ReLU')}]", "LayerNorm"]
    network = from_torch(seeded(ORDINARY["causal, the last token"]), tokens=3)
    expected = ["linear 6 -> 6 with positions", *layer, *layer, "token 3", "linear 6 -> 6"]
    assert list(map(in_words, network.stages)) == expected
    network = from_torch(seeded(ORDINARY["by hand"]), tokens=3)
    expected = [f"x + [LayerNorm, {part}]" for part in (heads, neurons.format("GELU (tanh)"))]
    assert list(map(in_words, network.layers)) == expected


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


def attending(call):
    return lambda: Model(call, a=attention(), f=nn.Linear(6, 6), p=nn.Parameter(torch.eye(3, 6)))


def by_hand(mask):
    def call(m, x):
        return mask(m.f(x) @ x.mT).softmax(-1) @ x

    return attending(call)


def caught(m, x):
    try:
        return m.f(x).sigmoid()
    except Exception:
        return m.f(x)


def counting(m, x):
    m.p += 1
    return m.f(x) + m.p[0]


MASK = torch.ones(3, 3, dtype=torch.bool).triu(1)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.LeakyReLU()), r"1 \(LeakyReLU\)"),
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.Tanh()), r"tanh in 1 \(Tanh\)"),
        (lambda: nn.Conv1d(6, 6, 1), "convolution"),
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.Flatten()), "mixes tokens"),
        (lambda: nn.Sequential(nn.Linear(6, 5), nn.Linear(6, 6)), "9x5 and 6x6"),
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.LayerNorm([3, 6])), "LayerNorm.*mixes tokens"),
        (lambda: nn.Sequential(nn.Linear(6, 6), nn.LayerNorm(6, eps=0)), "above 0"),
        (lambda: attention(add_bias_kv=True), "tokens"),
        (lambda: attention(add_zero_attn=True), "tokens"),
        (attending(lambda m, x: m.a(x, x, x, attn_mask=MASK.T)[0]), "not the causal one"),
        (attending(lambda m, x: m.a(x, x, x, MASK[0].expand(len(x), 3))[0]), "not the causal"),
        (attending(lambda m, x: m.a(x, x, x, attn_mask=MASK * 2.0)[0]), "only be masked"),
        (attending(lambda m, x: m.a(m.f(x).relu(), x, x)[0]), "not self-attention"),
        (attending(lambda m, x: m.a(x + m.p, x + m.p, x)[0]), "not self-attention"),
        (attending(lambda m, x: m.a(x, x, x)[1]), "attention can only"),
        (attending(lambda m, x: m.a(x, x, x)), "one tensor"),
        (by_hand(lambda s: s.masked_fill(MASK, -1e9)), "-1e.09.*could overcome"),
        (by_hand(lambda s: s.flip(-1)), "softmax of attention"),
        (by_hand(lambda s: s * torch.arange(3)), "one positive number"),
        (attending(lambda m, x: (m.f(x) @ x.mT).softmax(1) @ x), "tokens"),
        (attending(lambda m, x: m.f(x).softmax(-1)), "must be that of attention"),
        (attending(lambda m, x: m.f(x) + m.p[:2]), "does not run"),
        (attending(lambda m, x: m.f(x) * x), "mul in `forward`"),
        (attending(lambda m, x: m.f(x) * m.p), "same for all tokens"),
        (attending(lambda m, x: m.f(x) / 0), "div.*zero"),
        (attending(lambda m, x: m.f(x) + float("nan")), "nan"),
        (attending(lambda m, x: m.f(x).flip(1)), "mixes tokens"),
        (attending(lambda m, x: m.f(x)[:, 1:]), "mixes tokens"),
        (attending(lambda m, x: m.f(x) + x.roll(1, 1)), "mixes tokens"),
        (attending(lambda m, x: m.f(x)[:, :2].mean(1)), "mixes tokens"),
        (attending(lambda m, x: m.f(x) - x.mean(0)), "inputs of a batch"),
        (attending(lambda m, x: m.f(x).flip(0)), "inputs of a batch"),
        (attending(lambda m, x: m.f(x) + x[0]), "inputs of a batch"),
        (attending(lambda m, x: m.f(x) / len(x)), "inputs of a batch"),
        (attending(lambda m, x: m.f(x) if x.sum() > 0 else x), "gt in `forward`"),
        (attending(lambda m, x: m.f(x) * x[0, 0, 0].item()), "looks at the values"),
        (attending(lambda m, x: m.f(x) + torch.tensor([x[0, 0, 0]])), "looks at the values"),
        (attending(lambda m, x: m.f(torch.tensor(x.tolist()))), "looks at the values"),
        (attending(lambda m, x: m.f(x.clamp(-9, 9) if torch.is_tensor(x) else x)), "clamp"),
        (attending(lambda m, x: m.f(x).half().float()), "float16"),
        (attending(lambda m, x: m.f(x).long().float()), "int64"),
        (attending(lambda m, x: torch.zeros_like(x).add_(m.f(x))), "writes into a constant"),
        (attending(lambda m, x: F.dropout(m.f(x), 1e-9)), "random"),
        (attending(lambda m, x: m.f(x) + torch.rand(()).gt(2)), "random"),
        (attending(lambda m, x: x / (x.var(-1, keepdim=True) + 1).sqrt()), "unbiased=False"),
        (attending(lambda m, x: x / (x.square().mean(-1, True).sqrt() + 1)), "not part of"),
        (attending(lambda m, x: x * (1 + torch.erf(x * 0.7071))), "not part of"),
        (attending(caught), "sigmoid"),
        (attending(counting), "from one call to the next"),
        (lambda: nn.BatchNorm1d(3, track_running_stats=False), "statistics from the batch"),
        (lambda: torch.jit.script(nn.Linear(6, 6)), "scripted"),
        (lambda: nn.Linear(6, 6, device="meta"), "meta tensor"),
        (lambda: nn.LazyLinear(6), "lazy"),
        (nn.ReLU, "features="),
        (lambda: {"weight": torch.eye(2)}, "torch.nn.Module"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_anything_else_is_refused_by_name(build, cause):
    with pytest.raises(InputError, match=cause):
        from_torch(build(), tokens=3)


def test_a_module_of_one_token_may_have_no_axis_for_it():
    module = seeded(lambda: nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.ReLU()))
    module(torch.randn(9, 2))  # Moves its statistics.
    x = 9 * torch.randn(5, 2, dtype=torch.float64)
    found = forward_batch(from_torch(module), x[..., None])[..., 0]
    np.testing.assert_allclose(found, outputs(module, x), atol=1e-12)


def test_axes_that_can_be_read_in_two_ways_are_asked_for():
    module = seeded(lambda: Model(lambda m, x: m.f(x).sum(1), f=nn.Linear(2, 3)))
    with pytest.raises(InputError, match="tokens=2"):
        from_torch(module)
    assert (from_torch(module, axes="bf").outputs, from_torch(module, tokens=1).outputs) == (1, 3)
    assert from_torch(nn.ReLU(), tokens=2, features=5, axes="bft").inputs == 5


def test_a_module_of_ours_with_other_code_is_refused():
    module = to_torch(rn.transformer(random.Random(0)))
    hook = module.register_forward_hook(lambda layer, x, y: y.clamp(max=1e6))
    with pytest.raises(InputError, match="hook"):
        from_torch(module)
    hook.remove()
    module.__class__ = type("Clamped", (type(module),), {"forward": lambda self, X: X})
    with pytest.raises(InputError, match="did not give it"):
        from_torch(module)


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
