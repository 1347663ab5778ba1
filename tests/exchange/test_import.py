"""`lemmaformer import`: our own files, also after fine-tuning, and others' ReLU networks."""

import json
import pickle
import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import random_networks as rn
from lacking import pytorch
from lemmaformer import (
    InputError,
    approximate,
    export_network,
    forward,
    from_torch,
    import_network,
    lipschitz,
    load,
    predict,
    to_torch,
)
from lemmaformer.evaluate import forward_batch
from lemmaformer.network import Affine, Matrix

torch = pytorch()
nn = torch.nn
tensor_files = import_module("safetensors.torch")
RELEASED = Path(__file__).parents[1] / "released/files"
SUFFIXES = [".onnx", ".safetensors"]
X = np.random.default_rng(0).random((5, 1, 2))


@pytest.fixture(scope="module")
def built():
    return approximate("sin(x11+2*x12)/2", shape="1x2", eps=0.02, construction="compact")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_an_export_comes_back_with_its_rounded_weights(cli, tmp_path, suffix, dtype):
    network = rn.transformer(random.Random(5), d=1, n=2, length=2)
    network = replace(network, columns=("a", "b"), domain=((Fraction(-1, 3), 2), (0.5, 1)))
    export_network(network, tmp_path / f"n{suffix}", dtype=dtype)
    run = cli("import", tmp_path / f"n{suffix}", "-o", tmp_path / "n.json")
    assert run.status == 0 and "1x2 to 2x2" in run.out
    again = load(tmp_path / "n.json")
    assert (again.columns, again.domain) == (network.columns, network.domain)
    rounded = {
        p: Fraction(float(np.dtype(dtype).type(w))) for p, w in network.embedding.B.entries.items()
    }
    assert again.embedding.B.entries == rounded != network.embedding.B.entries
    np.testing.assert_allclose(forward_batch(again, X), forward_batch(network, X), atol=1e-5)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["attention", "approximation", "lipschitz"])
def test_the_released_exports_come_in(name, suffix):
    network, point = import_network(RELEASED / f"{name}{suffix}"), [[0.25, 0.75]]
    point = ([[0.25], [0.75]], [0.5]) if name == "lipschitz" else point
    found, expected = (predict(n, [point]) for n in (network, load(RELEASED / f"{name}.json")))
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), atol=1e-6)
    assert network.claimed_error is None


def nudged(module):
    torch.manual_seed(0)
    with torch.no_grad():
        for name, weight in module.named_parameters():
            weight += 1e-3 * torch.randn_like(weight) * bool(weight.any() or name[-1] not in "KQ")
    return module


@pytest.mark.parametrize("trainable", [False, True])
@pytest.mark.parametrize("metadata", ["none", "the module's", "the export's"])
def test_a_fine_tuned_state_dictionary_comes_in(tmp_path, built, trainable, metadata):
    module = nudged(to_torch(built, trainable=trainable))
    kept = {"the module's": module.metadata(), "the export's": to_torch(built).metadata()}
    tensor_files.save_file(module.state_dict(), tmp_path / "n.safetensors", kept.get(metadata))
    network = import_network(tmp_path / "n.safetensors")
    np.testing.assert_allclose(forward_batch(network, X), module(X).detach(), atol=1e-10)
    assert abs(forward_batch(network, X) - forward_batch(built, X)).max() > 1e-5


def test_heads_are_never_guessed(tmp_path):
    rng, file = random.Random(0), tmp_path / "n.safetensors"
    network = rn.transformer(rng, d=1, n=2, length=0)
    layers = [*network.layers, rn.attention(rng, 2, heads=2), rn.feedforward(rng, 2, 1, [])]
    network = replace(network, layers=layers)
    tensor_files.save_file(to_torch(network).state_dict(), file)
    with pytest.raises(InputError, match=r"heads layers\.1.*metadata"):
        import_network(file)
    tensor_files.save_file(to_torch(network, trainable=True).half().state_dict(), file)
    assert len(import_network(file).attentions[0].heads) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda state: state.update({"layers.0.norm.weight": torch.ones(2)}), "norm.weight"),
        (lambda state: state.pop("layers.1.O"), r"layers\.1\.O"),
        (lambda state: state["embedding.B"].fill_(torch.nan), "embedding.B.*nan"),
        (lambda state: state.update({"embedding.W": torch.ones(1, 1)}), "shape"),
        (lambda state: state.update({"embedding.W": state["embedding.W"].bfloat16()}), "BF16"),
    ],
)
def test_a_changed_file_is_refused_by_name(tmp_path, change, cause):
    module = to_torch(RELEASED / "attention.json")
    change(state := tensor_files.load_file(RELEASED / "attention.safetensors"))
    tensor_files.save_file(state, tmp_path / "n.safetensors", module.metadata())
    with pytest.raises(InputError, match=cause):
        import_network(tmp_path / "n.safetensors")


@pytest.mark.parametrize(("operator", "cause"), [("Sigmoid", "Sigmoid"), ("Identity", "differ")])
def test_our_onnx_graph_is_not_taken_on_trust(tmp_path, operator, cause):
    model = onnx.load(RELEASED / "approximation.onnx")
    for node in model.graph.node:
        node.op_type = node.op_type.replace("Relu", operator)
    onnx.save(model, tmp_path / "n.onnx")
    with pytest.raises(InputError, match=cause):
        import_network(tmp_path / "n.onnx")


@pytest.mark.parametrize("name", ["attention", "lipschitz"])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damaged_metadata_give_the_network_or_a_clear_error(tmp_path, name, suffix):
    source, file = RELEASED / f"{name}{suffix}", tmp_path / f"n{suffix}"
    model = onnx.load(RELEASED / f"{name}.onnx")
    plan, whole = json.loads(model.metadata_props[0].value), import_network(source)
    plans = [{k: v for k, v in plan.items() if k != key} for key in plan]
    plans += [{**plan, key: junk} for key in plan for junk in (None, "x", -1, [], [{}], {"a": 1})]
    for text in [*map(json.dumps, [*plans, [], 3]), "{"]:
        if suffix == ".onnx":
            model.metadata_props[0].value = text
            onnx.save(model, file)
        else:
            tensor_files.save_file(tensor_files.load_file(source), file, {"lemmaformer": text})
        with suppress(InputError):
            assert import_network(file).layers == whole.layers


def test_a_step_size_is_certified_again(tmp_path):
    one, W = Affine(Matrix.identity(1), Matrix((1, 1))), Matrix.from_rows([["1/10"]])
    network = lipschitz.LipschitzTransformer(one, [lipschitz.Mlp(W, one.b, 200)], one)
    module = to_torch(network)
    again = from_torch(module)  # The float 0.1 is above 1/10.
    assert again.meta["lowered_tau"] == [0] and 200 - 1e-12 < again.layers[0].tau < 200
    tensor_files.save_file(module.state_dict(), tmp_path / "n.safetensors")
    assert import_network(tmp_path / "n.safetensors") == again
    nn.init.constant_(module.get_parameter("layers.0.tau"), 201)
    with pytest.raises(InputError, match="tau"):
        from_torch(module)


def test_a_domain_on_which_eta_is_not_certified_is_dropped_aloud(cli, tmp_path):
    one = Affine(Matrix.identity(1), Matrix((1, 1)))
    layers = [lipschitz.InContextAttention(one.W, 8)]
    module = to_torch(lipschitz.LipschitzTransformer(one, layers, one, domain=[(0, 1)]))
    assert from_torch(module).domain == ((0, 1),)
    nn.init.constant_(module.get_parameter("layers.0.eta"), 9)
    tensor_files.save_file(module.state_dict(), tmp_path / "n.safetensors", module.metadata())
    assert "eta" in cli("import", tmp_path / "n.safetensors", "-o", tmp_path / "n.json").out
    assert load(tmp_path / "n.json").domain is None


class Viewed(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(6, 6), nn.Linear(6, 2, bias=False)

    def forward(self, x):
        x = ((x - 0.5) / 0.25).view(x.size(0), -1)
        return self.second(x + self.first(x).relu())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("batch", [1, 4, "any"])
@pytest.mark.parametrize(
    "build",
    [Viewed, lambda: nn.Sequential(nn.Flatten(), nn.Linear(6, 5), nn.ReLU(), nn.Linear(5, 2))],
)
def test_what_pytorch_writes_comes_in(tmp_path, build, batch):
    torch.manual_seed(0)
    module, x = build(), torch.randn(1 if batch == 1 else 4, 2, 3)
    axes = {"x": {0: "batch"}} if batch == "any" else None
    torch.onnx.export(
        module, x, tmp_path / "n.onnx", input_names=["x"], dynamic_axes=axes, dynamo=False
    )
    network = import_network(tmp_path / "n.onnx")
    assert (network.inputs, network.tokens, network.outputs) == (6, 1, 2)
    found = forward_batch(network, x.reshape(-1, 6, 1))[..., 0]
    np.testing.assert_allclose(found, module.double()(x.double()).detach(), atol=1e-12)


WEIGHTS = {"W": [[1, -2], [0.1, 4]], "b": [0.5, -1], "mean": [[[[1, 0]]]]}


def written(path, nodes, shape=(1, 2), opset=13, **saving):
    """Write a graph from x to y. As in old benchmarks, its weights are listed as inputs too."""
    arrays = {name: np.array(value, np.float32) for name, value in WEIGHTS.items()}
    inputs = {"x": shape, **{name: array.shape for name, array in arrays.items()}}
    graph = helper.make_graph(
        [helper.make_node(op, ins.split(), [out], **dict(*more)) for op, ins, out, *more in nodes],
        "test",
        [helper.make_tensor_value_info(k, onnx.TensorProto.FLOAT, s) for k, s in inputs.items()],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None] * min(len(shape), 2))],
        [numpy_helper.from_array(array, name) for name, array in arrays.items()],
    )
    opsets = [helper.make_opsetid("", opset)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), path, **saving)
    return path


TENTH = Fraction(float(np.float32(0.1)))
FIRST = ("Constant", "", "first", {"value_ints": [0]})
GEMM = [("Gemm", "x W b", "y")]
ACAS = [
    ("Sub", "x mean", "centred"),
    ("Flatten", "centred", "flat"),
    ("MatMul", "flat W", "product"),
    ("Add", "product b", "sum"),
    ("Relu", "sum", "y"),
]


@pytest.mark.parametrize(
    ("nodes", "options", "expected"),
    [
        (GEMM, {"shape": ("batch", 2)}, [Fraction(7, 2) + TENTH, -3]),
        (
            [("Gemm", "x W b", "y", {"alpha": 2.0, "beta": 4.0, "transB": 1})],
            {},
            [4, 4 + 6 * TENTH],
        ),
        ([("Cast", "x", "z", {"to": 1}), ("Dropout", "z", "y")], {}, [3, 1]),
        (
            [("Mul", "b b", "v"), ("BatchNormalization", "x b b b v", "y", {"epsilon": 0.0})],
            {},
            [3, -3],
        ),
        ([("Unsqueeze", "x", "y", {"axes": [3, 1]})], {"shape": ("batch", 2), "opset": 11}, [3, 1]),
        (ACAS, {"shape": (1, 1, 1, 2), "opset": 8}, [Fraction(5, 2) + TENTH, 0]),
        ([("MatMul", "W x", "z"), ("Sub", "b z", "y")], {"shape": (2,)}, [-0.5, -5 - 3 * TENTH]),
    ],
)
def test_the_operators_mean_what_onnx_says(tmp_path, nodes, options, expected):
    network = import_network(written(tmp_path / "n.onnx", nodes, **options))
    assert [y for (y,) in forward(network, [[3], [1]])] == expected


@pytest.mark.parametrize(
    ("nodes", "options", "cause"),
    [
        (
            [("LayerNormalization", "x b", "z"), ("Gelu", "z", "y")],
            {"opset": 20},
            "LayerNorm.*Gelu",
        ),
        ([("Softmax", "x", "y")], {}, "Softmax"),
        ([("Relu", "x", "y", {"domain": "mine"})], {}, r"mine\.Relu"),
        ([("Mul", "x x", "y")], {}, "Mul.*multiplies"),
        ([("Div", "b x", "y")], {}, "Div.*depends on the input"),
        ([("Transpose", "x", "t"), ("MatMul", "x t", "y")], {}, "MatMul.*depend on the input"),
        ([("Relu", "x", "y", {"alpha": 0.1})], {}, "alpha"),
        (GEMM, {"shape": (1, 3)}, r"Gemm.*\(1, 3\)"),
        (GEMM, {"shape": (1, "d")}, "not fixed"),
        ([("Gather", "x index", "y")], {}, "index"),
        ([FIRST, ("Gather", "x first", "y")], {"shape": ("batch", 2)}, "inputs of a batch"),
        ([FIRST, ("Gather", "x first", "z"), ("Sub", "x z", "y")], {"shape": (4, 2)}, "a batch"),
        ([("Transpose", "x", "y"), ("MatMul", "y W", "y")], {"shape": (2, 2)}, "a batch"),
        ([("Cast", "x", "y", {"to": onnx.TensorProto.INT64})], {}, "INT64"),
        ([("BatchNormalization", "x b b b b", "y", {"training_mode": 1})], {}, "not fixed"),
    ],
)
def test_another_operator_is_refused_by_name(tmp_path, nodes, options, cause):
    with pytest.raises(InputError, match=cause):
        import_network(written(tmp_path / "n.onnx", nodes, **options))


def external(folder):
    folder.mkdir()
    saving = {"save_as_external_data": True, "location": "n.data", "size_threshold": 0}
    return written(folder / "n.onnx", GEMM, **saving)


def test_external_data_beside_the_model_is_read_and_never_overwritten(cli, tmp_path):
    model = external(tmp_path / "model")
    assert import_network(model) == import_network(written(tmp_path / "whole.onnx", GEMM))
    for file in (model, model.with_name("n.data")):
        before = file.read_bytes()
        assert cli("import", model, "-o", file).status == 2 and file.read_bytes() == before


@pytest.mark.parametrize("way", ["parent", "absolute", "link", "missing"])
def test_external_data_elsewhere_is_refused(tmp_path, way):
    path = external(tmp_path / "model")
    moved = path.with_name("n.data").rename(tmp_path / "n.data")
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        places = {"parent": "../n.data", "absolute": str(moved)}
        tensor.external_data[0].value = places.get(way, "n.data")
    path.write_bytes(model.SerializeToString())
    if way == "link":
        path.with_name("n.data").symlink_to(moved)
    with pytest.raises(InputError, match="beside it"):
        import_network(path)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("suffix", [".pt", *SUFFIXES])
def test_a_pickle_is_never_opened(cli, tmp_path, suffix):
    (file := tmp_path / f"n{suffix}").write_bytes(pickle.dumps(Trap(tmp_path / "opened")))
    run = cli("import", file, "-o", tmp_path / "n.json")
    assert run.status == 2 and file.name in run.err
    assert list(tmp_path.iterdir()) == [file]


def test_files_that_hold_no_network_name_the_cause(tmp_path):
    tensor_files.save_file(nn.Linear(2, 2).state_dict(), tmp_path / "theirs.safetensors")
    (tmp_path / "empty.onnx").touch()
    causes = {
        "theirs.safetensors": "from_torch",
        "empty.onnx": "cut off",
        "no.onnx": "no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            import_network(tmp_path / name)
