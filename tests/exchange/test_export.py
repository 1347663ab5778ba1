import random
import sys
from fractions import Fraction
from importlib import import_module

import numpy as np
import onnx
import onnxruntime
import pytest

import random_networks as rn
from lacking import pytorch
from lemmaformer import (
    InputError,
    export_network,
    forward,
    import_network,
    lipschitz,
    save,
    to_torch,
)
from lemmaformer.evaluate import Mp
from lemmaformer.network import (
    Affine,
    Attention,
    Embedding,
    Head,
    Matrix,
    Transformer,
    block,
    compose,
    measure,
    relu,
    total,
    variables,
)

torch = pytorch()
tensor_files = import_module("safetensors.torch")
LEVELS = onnxruntime.GraphOptimizationLevel


def sessions(path):
    for level in (LEVELS.ORT_DISABLE_ALL, LEVELS.ORT_ENABLE_ALL):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = level
        yield onnxruntime.InferenceSession(path, options)


def wide(rng):
    """Sparse layers with empty, short and long rows, and three non-uniform heads."""
    return Transformer(
        Embedding(rn.matrix(rng, 4, 2), rn.matrix(rng, 4, 3)),
        [
            rn.feedforward(rng, 4, 5, [90, 70], density=0.15),
            rn.attention(rng, 5, heads=3),
            rn.feedforward(rng, 5, 2, [200], density=0.2),
        ],
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-4)])
def test_every_runtime_matches_the_forward_pass(tmp_path, seed, dtype, tolerance):
    rng = random.Random(seed)
    network = wide(rng) if seed < 2 else rn.transformer(rng, length=2)
    points = [rn.point(rng, 2, 3) for _ in range(4)]
    truth = np.array([forward(network, X, Mp(100)) for X in points], dtype=float)
    X = np.array(points, dtype=dtype)
    files = [tmp_path / "n.onnx", tmp_path / "n.safetensors"]
    for file in files:
        assert export_network(network, file, dtype=dtype).total is None
    onnx.checker.check_model(files[0], full_check=True)
    outputs = [session.run(None, {"X": X})[0] for session in sessions(files[0])]
    modules = [*map(to_torch, files), to_torch(network).to(getattr(torch, dtype))]
    outputs += [module(torch.from_numpy(X)).detach().numpy() for module in modules]
    for output in outputs:
        assert output.dtype == dtype
        np.testing.assert_allclose(output, truth, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("suffix", [".onnx", ".safetensors"])
def test_an_ordinary_transformer_goes_out_and_comes_back(tmp_path, seed, suffix):
    network, path = rn.ordinary(rng := random.Random(seed), length=2), tmp_path / f"n{suffix}"
    export_network(network, path)
    X, back = rn.point(rng, 2, 3), import_network(path)
    assert repr(back) == repr(network)
    outputs = [forward(back, X, Mp(60)), to_torch(path)(np.array(X, float)).detach()]
    for Y in (*outputs, to_torch(network, trainable=True)(np.array(X, float)).detach()):
        truth = np.array(forward(network, X, Mp(60)), float)
        np.testing.assert_allclose(
            np.array(Y.tolist() if hasattr(Y, "shape") else Y, float), truth, atol=1e-11
        )


def test_attention_matches_pytorch_multihead_attention():
    torch.manual_seed(0)
    theirs = torch.nn.MultiheadAttention(8, 2, bias=False, batch_first=True, dtype=torch.float64)
    Q, K, V = theirs.in_proj_weight.detach().chunk(3)
    O = theirs.out_proj.weight.detach()
    heads = [
        Head(*(Matrix.from_rows(m.tolist()) for m in (O[:, h], V[h], K[h], Q[h] / 2)))
        for h in (slice(0, 4), slice(4, 8))
    ]
    x = 3 * torch.randn(5, 6, 8, dtype=torch.float64)
    expected = (x + theirs(x, x, x)[0]).mT
    torch.testing.assert_close(to_torch(Attention(8, heads))(x.mT), expected, rtol=0, atol=1e-12)
    exact = np.array(forward(Attention(8, heads), x[0].T.tolist(), Mp(80)), dtype=float)
    np.testing.assert_allclose(exact, expected[0].detach(), atol=1e-12)


def test_weights_are_parameters_with_gradients_and_batching_is_free(tmp_path):
    network = wide(random.Random(0))
    module = to_torch(network)
    X = torch.rand(2, 5, 2, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(module(X)[1, 2], module(X[1, 2]))
    assert torch.autograd.gradcheck(module, X[0, 0].requires_grad_())
    module(X).square().sum().backward()
    assert all(p.grad is not None and p.grad.abs().sum() > 0 for p in module.parameters())
    export_network(network, tmp_path / "n.safetensors")
    module.load_state_dict(tensor_files.load_file(tmp_path / "n.safetensors"), strict=True)
    with pytest.raises(InputError, match=r"\(batch, 2, 3\)"):
        module(torch.zeros(4, 3, 2))


def test_a_bare_block_takes_any_number_of_tokens():
    x, y = variables(2)
    larger = to_torch(block([x, y], [y + relu(x - y)]))
    assert larger([[1, 5, 2], [3, 4, 2]]).tolist() == [[3, 5, 2]]


@pytest.mark.parametrize("kind", ["standard", "ordinary", "lipschitz"])
@pytest.mark.parametrize(
    "way", ["trace", "export", pytest.param("onnx", marks=pytest.mark.thorough), "onnx by a trace"]
)
@pytest.mark.filterwarnings("error::torch.jit.TracerWarning")
def test_a_module_traced_at_one_batch_runs_at_another(tmp_path, kind, way):
    rng = random.Random(0)
    draw = {"standard": wide, "ordinary": rn.ordinary, "lipschitz": lambda rng: stepping(rng, 40)}
    module = to_torch(draw[kind](rng)).float().eval()

    def inputs(batch):
        shapes = [(batch + 1, 2), (2,)] if kind == "lipschitz" else [(2, 3)]
        return tuple(torch.rand(batch, *shape) for shape in shapes)

    names = ["context", "query"] if kind == "lipschitz" else ["X"]
    axes = {name: {0: "batch", **({1: "tokens"} if name == "context" else {})} for name in names}
    shapes = [dict.fromkeys(each, torch.export.Dim.DYNAMIC) for each in axes.values()]
    if way == "trace":
        run = torch.jit.trace(module, inputs(2))
    elif way == "export":
        run = torch.export.export(module, inputs(2), dynamic_shapes=shapes).module()
    else:
        if way == "onnx":
            pytest.importorskip("onnxscript")
        options = {"dynamic_shapes": shapes} if way == "onnx" else {"dynamic_axes": axes}
        path = tmp_path / "n.onnx"
        torch.onnx.export(
            module, inputs(2), path, input_names=names, dynamo=way == "onnx", **options
        )

        def run(*X):
            feed = {name: x.numpy() for name, x in zip(names, X, strict=True)}
            return torch.tensor(next(sessions(path)).run(None, feed)[0])

    for X in map(inputs, (7, 1)):
        torch.testing.assert_close(run(*X), module(*X), rtol=1e-4, atol=1e-4)


def test_wide_sparse_layers_stay_small(tmp_path):
    (x,) = variables(1)
    bumps = total(relu(1 - relu(x - k) - relu(k - x)) * k for k in range(2000))
    network = compose(Embedding.identity(1, 1), block([x], [bumps]))
    nonzeros = measure(network).nonzero_parameters
    for name in ("n.onnx", "n.safetensors"):
        export_network(network, tmp_path / name)
        assert (tmp_path / name).stat().st_size < 30 * nonzeros
    assert sum(p.numel() for p in to_torch(network).parameters()) < 2 * nonzeros
    assert next(sessions(tmp_path / "n.onnx")).run(None, {"X": [[[1234.0]]]})[0] == 1234


def stepping(rng, width):
    square = [rn.matrix(rng, width, width, 2 / width) for _ in range(3)]
    return lipschitz.LipschitzTransformer(
        Affine(rn.matrix(rng, width, 2), rn.matrix(rng, width, 1)),
        [
            lipschitz.Mlp(square[0], rn.matrix(rng, width, 1), Fraction(1, 31)),
            lipschitz.InContextAttention(square[1], Fraction(1, 30)),
            lipschitz.InContextAttention(square[2], Fraction(1, 70)),
        ],
        Affine(rn.matrix(rng, 1, width, 1), rn.matrix(rng, 1, 1)),
    )


@pytest.mark.parametrize("width", [3, 40])
def test_lipschitz_models_take_any_number_of_tokens(tmp_path, width):
    network = stepping(rng := random.Random(width), width)
    files = [tmp_path / "n.onnx", tmp_path / "n.safetensors"]
    assert all(export_network(network, file).change < 1e-9 for file in files)
    for tokens in (1, 7):
        contexts, queries = [rn.point(rng, tokens, 2) for _ in range(3)], rn.point(rng, 3, 2)
        pairs = zip(contexts, queries, strict=True)
        truth = np.array([lipschitz.forward(network, *p, Mp(100)) for p in pairs], dtype=float)
        feed = {"context": np.array(contexts, dtype=float), "query": np.array(queries, dtype=float)}
        outputs = [session.run(None, feed)[0] for session in sessions(files[0])]
        outputs += [to_torch(source)(**feed).detach().numpy() for source in (network, *files)]
        for output in outputs:
            np.testing.assert_allclose(output, truth, rtol=0, atol=1e-13)
    for session in sessions(files[0]):
        assert session.run(None, {key: X[:0] for key, X in feed.items()})[0].shape == (0, 1)


def cancelling(size):
    """The identity, by way of a large number."""
    (x,) = variables(1)
    return compose(Embedding.identity(1, 2), block([x], [relu(x + size) - size]))


def test_files_get_the_mode_of_any_new_file(tmp_path):
    (tmp_path / "plain").touch()
    for name in ("n.onnx", "n.safetensors"):
        export_network(cancelling(1), tmp_path / name)
        assert (tmp_path / name).stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_an_empty_batch_gives_an_empty_batch(tmp_path):
    export_network(wide(random.Random(0)), tmp_path / "n.onnx")
    X = np.empty((0, 2, 3))
    for session in sessions(tmp_path / "n.onnx"):
        assert session.run(None, {"X": X})[0].shape == (0, 2, 3)
    assert to_torch(tmp_path / "n.onnx")(X).shape == (0, 2, 3)


def test_bad_requests_name_their_cause(cli, tmp_path):
    source = tmp_path / "n.json"
    save(cancelling(1), source)
    assert ".onnx or .safetensors" in cli("export", source, "-o", tmp_path / "n.pt").err
    assert "float32" in cli("export", source, "-o", tmp_path / "n.onnx", "--dtype", "half").err
    for name in ("cut.onnx", "cut.safetensors"):
        export_network(cancelling(1), tmp_path / name)
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:300])
        with pytest.raises(InputError, match="cut off"):
            to_torch(tmp_path / name)


@pytest.mark.parametrize(
    ("package", "module"),
    [("onnx", "onnx_file"), ("safetensors", "safetensors_file"), ("torch", "torch_module")],
)
def test_a_missing_extra_is_named(monkeypatch, tmp_path, package, module):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"lemmaformer.exchange.{module}", raising=False)
    with pytest.raises(InputError, match=rf"lemmaformer\[{package}\]"):
        if package == "torch":
            to_torch(cancelling(1))
        else:
            export_network(cancelling(1), tmp_path / f"n.{package}")
