import csv
import io
from fractions import Fraction as F

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor

from lemmaformer import InputError, LimitError, fit, load, predict
from lemmaformer.evaluate import forward_batch

WIDE = ",".join([*(f"f{k}" for k in range(51)), "y"])


def outputs(result, x):
    return forward_batch(result.network, np.asarray(x, dtype=float)[:, :, None])[:, 0, 0]


def write(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


@pytest.fixture(scope="module")
def wave():
    random = np.random.default_rng(0)
    x = random.random((600, 2))
    y = np.sin(4 * x[:, 0] + 2 * x[:, 1]) + 0.2 * random.normal(size=600)
    return x, y, fit(x, y)


def test_it_beats_tuned_nearest_neighbours_on_a_smooth_target(wave):
    x, y, result = wave
    new = np.random.default_rng(1).random((500, 2))
    truth = np.sin(4 * new[:, 0] + 2 * new[:, 1])
    rival = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [5, 10, 20, 40]}).fit(x, y)
    assert np.mean((outputs(result, new) - truth) ** 2) < np.mean((rival.predict(new) - truth) ** 2)


def test_the_held_out_error_is_near_the_noise(wave):
    _, y, result = wave
    assert (result.rows, result.held_out_rows) == (600, 120)
    assert result.held_out_rmse == pytest.approx(0.2, abs=0.04)
    assert result.baseline_rmse == pytest.approx(y.std(), rel=0.15)


def test_held_out_rows_are_not_fitted():
    random = np.random.default_rng(0)
    x, y = random.random(200), random.normal(size=200)
    before = fit(x, y, smoothness=0.01)
    assert before.intervals == 180 and before.held_out_rmse > 0.98 * before.baseline_rmse


def test_inputs_are_clamped_to_the_training_range(wave):
    x, _, result = wave
    (a, _), (_, b) = result.network.domain
    assert (float(a), float(b)) == (x[:, 0].min(), x[:, 1].max())
    at_corner, far = predict(result.network, [[[a], [b]], [[-(10**40)], [10**40]]], digits=20)
    assert at_corner == far


def test_outputs_are_truncated_to_the_labels_range():
    x = np.random.default_rng(0).random((200, 2))
    x = x[x.sum(axis=1) < 1]
    y = x.sum(axis=1)
    assert outputs(fit(x, y), [[1, 1], [0.3, 0.4]]) == pytest.approx([y.max(), 0.7], abs=1e-5)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e6, -1e9), (1e307, 0)])
def test_any_scale(scale, offset):
    u = np.linspace(-10, 10, 41)
    result = fit(u * scale + offset, u**2 / 10 * scale)
    (((value,),),) = predict(result.network, [[[3.3 * scale + offset]]], digits=250)
    assert float(value) / scale == pytest.approx(1.089, abs=1e-4)


def test_constant_features_and_labels():
    u = np.linspace(0, 1, 30)
    result = fit(np.c_[u, np.full(30, 7)], 2 * u)
    assert result.network.domain == ((0, 1), (7, 7))
    assert outputs(result, [[0.5, 7], [0.5, -100]]) == pytest.approx([1, 1], abs=1e-5)
    assert outputs(fit(u, np.full(30, 0.1)), [[0.3]]) == [0.1]
    for smoothness in (None, 2):
        assert outputs(fit(np.ones(30), u, smoothness=smoothness), [[5]]) == pytest.approx(0.5)


def test_flat_rows_go_token_by_token_and_each_token_may_have_a_label():
    x = np.random.default_rng(0).random((40, 4))
    result = fit(x, np.c_[x[:, 1], x[:, 2] - x[:, 0]], shape="2x2")
    real = forward_batch(result.network, [[[0.3, 0.7], [0.4, 0.5]]])
    assert real[0, 0] == pytest.approx([0.4, 0.4], abs=1e-5)


def test_smoothness_in_any_spelling():
    u = np.linspace(0, 1, 27)
    first, *others = (fit(u, np.sin(u), smoothness=g) for g in (1, 1.0, F(1), "1"))
    assert (first.intervals, first.degree) == (3, 0) and others == [first] * 3


def test_the_commands_end_to_end(cli, tmp_path):
    random = np.random.default_rng(0)
    size, age = random.uniform(40, 200, 60), random.uniform(0, 90, 60)
    table = write(tmp_path / "t.csv", "size,price,age", np.c_[size, 3000 * size - 500 * age, age])
    weights = tmp_path / "f.json"
    run = cli("fit", table, "--shape", "1x2", "--label", "Price", "-o", weights)
    assert (run.status, run.err) == (0, "")
    assert "held-out error" in run.out and "degree 1 on one cell" in run.out
    assert load(weights).columns == ("size", "age")
    run = cli("eval", weights, write(tmp_path / "p.csv", "Age,id,Size", [[20, "a", 100]]))
    (row,) = csv.DictReader(io.StringIO(run.out))
    assert float(row["y11"]) == float(row["y12"]) == pytest.approx(290_000, abs=1)
    assert cli("info", weights).status == 0
    assert cli("export", weights, "-o", tmp_path / "f.onnx").status == 0


@pytest.mark.parametrize(
    ("header", "rows", "options", "message"),
    [
        ("x11,y", [[k, k] for k in range(9)], [], "too few rows: there are 9"),
        (WIDE, [range(52)] * 200, [], "too many features"),
        ("x11,y", [[1, 2], [3, ""]], [], "row 3, column 'y': the cell is empty"),
        ("x11,y", [[1, 2], ["many", 4]], [], "row 3, column 'x11': 'many' is not a number"),
        ("x11,y", [[1, 2]] * 20, ["--smoothness", "0"], "must be above 0, not 0. Try 1"),
        ("x11,y", [[1, 2]] * 20, ["--smoothness", "high"], "is not a number"),
        ("x11,y", [[1, 2]] * 20, ["--shape", "2"], "cannot read the shape"),
    ],
)
def test_a_refusal_leaves_the_old_file(cli, tmp_path, header, rows, options, message):
    weights = tmp_path / "f.json"
    weights.write_text("old")
    run = cli("fit", write(tmp_path / "t.csv", header, rows), *options, "-o", weights)
    assert (run.status, run.out, weights.read_text()) == (2, "", "old")
    assert message in run.err


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([[1, 2], [3, np.nan]], [1, 2], {}, r"row 1 of the samples.* missing"),
        ([[1, 2], [3]], [1, 2], {}, "one or more rows"),
        (np.ones(20), np.ones(20) * 1j, {}, "array of real numbers"),
        (np.ones((20, 2)), np.ones(19), {}, "do not match"),
        (np.ones((20, 2)), np.ones((20, 2)), {}, "do not match"),
        (np.ones((20, 3)), np.ones(20), {"shape": (2, 2)}, "with `shape="),
        (np.ones((20, 3)), None, {}, "Pass its `labels`"),
        (np.ones((20, 0)), np.ones(20), {}, "one or more rows"),
        ("table.csv", [1], {}, "holds its own labels"),
    ],
)
def test_bad_arrays(x, y, options, message):
    with pytest.raises(InputError, match=message):
        fit(x, y, **options)


def test_too_many_features_is_a_limit(tmp_path):
    unread = write(tmp_path / "t.csv", WIDE, [["not a row"]])
    with pytest.raises(LimitError, match="there are 51"):
        fit(unread)
    with pytest.raises(LimitError, match="there are 64, and the limit is 50"):
        fit(np.ones((200, 8, 8)), np.ones(200))


def test_one_far_outlier_in_a_feature_does_not_spoil_the_fit():
    random = np.random.default_rng(0)
    x = np.r_[random.random(600), 10**5]
    network = fit(x, np.sin(6 * x) + 0.05 * random.normal(size=len(x))).network
    queries = np.linspace(0.05, 0.8, 50)
    assert (
        abs(forward_batch(network, queries[:, None, None])[:, 0, 0] - np.sin(6 * queries)).max()
        < 0.05
    )
