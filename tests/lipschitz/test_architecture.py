"""The layers, the forward pass, the step-size checks and the weight file."""

import json
import pickle
from dataclasses import replace
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
import sympy

import lemmaformer
from lemmaformer import InputError, LimitError
from lemmaformer.evaluate import Balls, Floats, Mp, Symbolic
from lemmaformer.lipschitz import (
    InContextAttention,
    LipschitzTransformer,
    Mlp,
    apply,
    forward,
    measure,
    predict,
)
from lemmaformer.network import Affine, ClaimedError, Matrix
from lemmaformer.network.enclosed import coordinates
from lemmaformer.network.lipschitz import enclosure, spectral

TINY = F(1, 10**40)


def affine(W, b=None):
    return Affine(Matrix.from_rows(W), Matrix.column(b or [0] * len(W)))


def mlp(W, tau, b=None):
    return Mlp(Matrix.from_rows(W), Matrix.column(b or [0] * len(W)), tau)


def attention(A, eta):
    return InContextAttention(Matrix.from_rows(A), eta)


def bare(*layers, domain=None):
    same = affine(np.eye(layers[0].width).tolist())
    return LipschitzTransformer(same, layers, same, domain=domain)


def random_network(seed):
    rng = np.random.default_rng(seed)

    def draw(*shape):
        return (rng.integers(-8, 9, shape) / 8).tolist()

    layers = [mlp(draw(4, 3), "1/8", draw(4)), attention(draw(3, 3), "1/32")]
    layers += [attention(draw(3, 3), "1/32"), mlp(draw(2, 3), "1/4", draw(2))]
    ends = affine(draw(3, 2), draw(3)), affine(draw(2, 3), draw(2))
    return LipschitzTransformer(ends[0], layers, ends[1], domain=[(-1, 1), (0, 1)])


def by_numpy(network, context, query):
    def dense(M):
        return np.array(M.to_rows(), dtype=float)

    X = np.array([*context, query]) @ dense(network.lift.W).T + dense(network.lift.b).T
    for layer in network.layers:
        if isinstance(layer, Mlp):
            W = dense(layer.W)
            X = X - float(layer.tau) * np.maximum(X @ W.T + dense(layer.b).T, 0) @ W
        else:
            keys = X[:-1] @ dense(layer.A).T
            powers = np.exp(X @ keys.T)
            X = X - float(layer.eta) * powers / powers.sum(axis=1, keepdims=True) @ keys
    return dense(network.readout.W) @ X[-1] + dense(network.readout.b)[:, 0]


@pytest.mark.parametrize("tokens", [1, 2, 7])
@pytest.mark.parametrize("numbers", [Floats(), Mp(80), Balls(80)])
def test_the_forward_pass_agrees_with_numpy(tokens, numbers):
    network, rng = random_network(tokens), np.random.default_rng(0)
    context, query = rng.random((tokens, 2)), rng.random(2)
    outputs = [float(y) for y in forward(network, context, query, numbers)]
    assert outputs == pytest.approx(by_numpy(network, context, query), abs=1e-13)


def test_predict_gives_the_digits_asked_for_whatever_the_callers_precision():
    network = bare(attention([[1]], 1))
    with mpmath.workprec(10):
        [[y]] = predict(network, [{"context": [[0], [1]], "query": [1]}], digits=60)
    with mpmath.workdps(80):
        assert abs(mpmath.mpf(str(y)) - 1 / (1 + mpmath.e)) < mpmath.mpf(10) ** -60


def test_huge_scores_do_not_overflow():
    assert predict(bare(attention([[1]], 1)), [([[0], [1]], [10**9])]) == [[10**9 - 1]]


def test_bare_layers_take_symbols_and_networks_do_not():
    x, tau = sympy.symbols("x tau", positive=True)
    assert apply(mlp([[2]], tau), [x], Symbolic()) == [x - 4 * tau * x]
    with pytest.raises(InputError, match="not symbols"):
        bare(mlp([[2]], tau))


@pytest.mark.parametrize(
    ("W", "tau"),
    [
        ([[1, -1]], F(1)),
        ([[3, 4], [4, -3]], F(2, 25)),
        ([[2, 1], [1, 2], [0, 0]], F(2, 9)),
        ([[1, 2, 2, 0], [2, 1, -2, 0], [0, 0, 0, 1]], F(2, 9)),
        ([[3, 4, 0], [4, -3, 0], [0, 0, 6]], F(2, 36)),
    ],
)
def test_tau_is_decided_by_the_true_spectral_norm(W, tau):
    bare(mlp(W, tau))
    with pytest.raises(InputError, match=r"layer 0: .*tau"):
        bare(mlp(W, tau + TINY))


@pytest.mark.parametrize("shape", [(12, 5), (5, 12)])
def test_a_dense_norm_is_decided_without_exact_algebra_away_from_the_bound(shape, monkeypatch):
    monkeypatch.setattr(spectral, "MAX_EXACT_SIDE", 1)
    W = np.random.default_rng(0).normal(size=shape)
    M, square = Matrix.from_rows(W), np.linalg.norm(W, 2) ** 2
    assert spectral.norm_at_most(M, F(square * (1 + 1e-9)))
    assert not spectral.norm_at_most(M, F(square * (1 - 1e-9)))
    with pytest.raises(LimitError, match="within rounding"):
        spectral.norm_at_most(Matrix.from_rows([[3, 4], [4, -3]]), F(25))


@pytest.mark.parametrize("layer", [mlp([[1]], -1), attention([[1]], "-1/2")])
def test_a_negative_step_is_refused(layer):
    with pytest.raises(InputError, match="is negative"):
        bare(layer)


def test_zero_steps_and_zero_weights_are_admissible():
    layers = mlp([[9]], 0), mlp([[0]], 9), attention([[9]], 0), attention([[0]], 9)
    assert forward(bare(*layers, domain=[(0, 1)]), [[1]], [5]) == [5]


def test_the_diameter_rule_certifies_a_deep_stack_up_to_its_bound():
    # The box has the diameter 5 and A the norm 5.
    block = [mlp([[1, 2]], "2/5", [-1]), attention([[3, 4], [4, -3]], F(8, 625))]
    bare(*block * 20, domain=[(10, 13), (-2, 2)])
    with pytest.raises(InputError, match=r"layer 0: .*eta.* 0\.0128"):
        bare(replace(block[1], eta=block[1].eta + TINY), domain=[(10, 13), (-2, 2)])


def test_the_enclosure_certifies_what_the_diameter_rule_cannot():
    # The first layer shrinks [1, 2] tenfold.
    bare(mlp([[1]], "9/10"), attention([[1]], 800), domain=[(1, 2)])
    with pytest.raises(InputError, match=r"layer 1: .*eta"):
        bare(mlp([[1]], "9/10"), attention([[1]], 800 + TINY), domain=[(1, 2)])


@pytest.mark.parametrize("mixing", [mlp([[1, -1]], 1), attention([[0, 1], [0, 1]], "1/4")])
def test_coordinates_that_reach_the_keys_count_towards_the_diameter(mixing):
    reader, domain = attention([[1, 0], [0, 0]], 8), [(0, 1), (-2, 2)]
    bare(mlp([[0, 1]], 1), reader, domain=domain)
    with pytest.raises(InputError, match="layer 1"):
        bare(mixing, reader, domain=domain)


@pytest.mark.parametrize("seed", range(4))
def test_enclosures_contain_the_tokens(seed):
    network, rng = random_network(seed), np.random.default_rng(seed)
    forms = enclosure.Enclosure().layer(network.lift, coordinates(network.domain))
    for layer in network.layers:
        forms = enclosure.Enclosure().layer(layer, forms, forms)
    inner = replace(network, readout=affine(np.eye(3).tolist()))
    for s in rng.choice([-1, -0.5, 0, 1], (20, 3, 2)):
        *context, query = s * [1, 0.5] + [0, 0.5]
        for y, form in zip(by_numpy(inner, context, query), forms, strict=True):
            middle = sum(c * np.prod(s[-1] ** powers) for powers, c in form.terms.items())
            assert abs(y - middle) <= float(form.error) + 1e-12


@pytest.mark.parametrize("domain", [None, [(0, 1)]])
def test_off_the_domain_eta_is_held_against_the_tokens_at_hand(domain):
    network = bare(attention([[1]], 2), domain=domain)
    assert predict(network, [([[7], [8], [9]], [0])]) == [[-16]]
    with pytest.raises(InputError, match=r"eta of layer 0 .*point 2"):
        predict(network, [([[0]], [0]), ([[8], [7], [9.001]], [0])])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bare(mlp([[1]], 1), mlp([[1, 0]], 1)), "layer 1 takes tokens of dimension 2"),
        (lambda: attention([[1, 0]], 1), "square"),
        (lambda: mlp([[1]], 1, [0, 0]), "b needs"),
        (lambda: bare(mlp([[1]], 1), domain=[(1, 0)]), "above its upper bound"),
        (lambda: bare(mlp([[1]], 1), domain=[0, 1]), "a pair of bounds"),
        (lambda: bare(mlp([[1]], 1), domain=[(0, 1)] * 2), "the domain has dimension 2"),
        (lambda: forward(bare(mlp([[1]], 1)), [], [0]), "context is empty"),
        (lambda: forward(bare(mlp([[1]], 1)), [[0, 0]], [0]), "dimension 1, not 2"),
    ],
)
def test_ill_formed_networks_and_inputs(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_sizes_are_measured():
    sizes = measure(bare(mlp([[1, 0], [0, 0], [0, -3]], "1/5"), attention([[0, 1], [0, 0]], 9)))
    assert (sizes.width, sizes.mlp_layers, sizes.attention_layers, sizes.neurons) == (2, 1, 1, 3)
    assert (sizes.dense_parameters, sizes.nonzero_parameters, sizes.weight_bound) == (25, 7, 3)
    assert "no domain" in sizes.step_sizes


def test_a_file_and_a_pickle_give_the_network_back(tmp_path):
    claim = ClaimedError((), "inf", F(1, 3), "assumed")
    network = replace(random_network(0), claimed_error=claim, meta={"note": 1})
    lemmaformer.save(network, tmp_path / "net.json")
    loaded = lemmaformer.load(tmp_path / "net.json")
    assert loaded == network == pickle.loads(pickle.dumps(network))
    assert loaded.meta == {"note": 1}


def outside_file(tmp_path, layer, **more):
    one, zero = ({"shape": [1, 1], "entries": entries} for entries in ([[0, 0, "1"]], []))
    layer = {**({"A": one} if "eta" in layer else {"W": one, "b": zero}), **layer}
    ends = {"lift": {"W": one, "b": zero}, "readout": {"W": one, "b": zero}}
    document = {"format": "lemmaformer-lipschitz", "version": 1, "layers": [layer], **ends, **more}
    (tmp_path / "net.json").write_text(json.dumps(document))
    return tmp_path / "net.json"


def test_a_file_without_the_optional_keys_loads_and_evaluates(tmp_path):
    network = lemmaformer.load(outside_file(tmp_path, {"kind": "attention", "eta": "1/8"}))
    assert forward(network, [[1], [3]], [0]) == [F(-1, 4)]


@pytest.mark.parametrize(
    ("layer", "more", "message"),
    [
        ({"kind": "mlp", "tau": "201/100"}, {}, "layer 0: the step size tau"),
        ({"kind": "attention", "eta": "9"}, {"domain": [["0", "1"]]}, "layer 0: the step size eta"),
        ({"kind": "mlp"}, {}, 'layer 0: the key "tau" is missing'),
        ({"kind": "mlp", "tau": "1", "activation": "gelu"}, {}, 'layer 0: .*"activation"'),
        ({"kind": "conv"}, {}, 'must be "mlp" or "attention"'),
        ({"kind": "mlp", "tau": "1"}, {"version": 2}, "Upgrade"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, layer, more, message):
    with pytest.raises(InputError, match=message):
        lemmaformer.load(outside_file(tmp_path, layer, **more))
