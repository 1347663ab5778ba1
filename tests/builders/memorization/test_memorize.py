"""`memorize`, from Python and from the command line, with both constructions."""

import csv
import io
import itertools
from dataclasses import replace
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lemmaformer import InputError, LimitError, load, measure, memorize, predict
from lemmaformer.builders import memorization
from lemmaformer.constructions.minimax import memorizer
from lemmaformer.constructions.sequences import contexts
from lemmaformer.evaluate import forward, forward_batch
from lemmaformer.network import block, compose, rational, variables

both = pytest.mark.parametrize("construction", ["compact", "paper"])
orders = pytest.mark.parametrize("positions", [True, False])


def assert_memorized(X, y, **options):
    network = memorize(X, y, **options)
    n = network.tokens
    wanted = [[rational(v) for v in (row if np.ndim(row) else [row] * n)] for row in y]
    assert [[Fraction(v) for v in out] for (out,) in predict(network, X)] == wanted
    if options.get("construction") != "paper":
        rounded = forward_batch(network, np.array(X, dtype=object).astype(float))
        assert rounded[:, 0].tolist() == [[float(v) for v in row] for row in wanted]
    return network


@both
@orders
def test_repeated_tokens_and_their_multiplicities(construction, positions):
    X = [[list(row)] for row in itertools.combinations_with_replacement([-4, 0, 4], 3)]
    y = [[10 * i + token for token in row] for i, (row,) in enumerate(X)]
    assert_memorized(X, y, construction=construction, positions=positions)


@both
def test_positions_tell_equal_tokens_and_permuted_rows_apart(construction):
    X = [[[1, 1, 2]], [[1, 2, 1]], [[0, 0, 0]]]
    assert_memorized(X, [[1, 2, 3], [4, 5, 6], [7, 8, 9]], construction=construction)


@both
@orders
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[[0]]], [3]),
        ([[[0, 0], [0, 0]]], [0]),
        ([[[1, 2]]], [[-1, 5]]),
        ([[[1, 2]], [[1, 2]], [[3, 2]]], [7, 7, 0]),
        ([[[1], [2]], [[2], [1]]], [0.1, -0.25]),
    ],
)
def test_one_row_one_token_and_rows_given_twice(X, y, construction, positions):
    assert_memorized(X, y, construction=construction, positions=positions)


SCALES = {
    "tiny": [[1e-300, 2e-300], [3e-300, 2e-300], [-1e-300, 0]],
    "huge": [[1e300, 2e300], [3e300, 2e300], [-1e300, 0]],
    "columns of different sizes": [[1e-12, 1e12], [2e-12, 1e12], [2e-12, 3e12]],
    "an offset": [[10**15 + k, 5] for k in range(12)],
    "an outlier": [[1e-30, 1], [2e-30, 1], [3e-30, 1], [1e30, 1], [3e-30, 1e40], [3e-30, 2]],
    "neighbouring floats": [[0.3, 1], [0.30000000000000004, 1], [0.29999999999999993, 1]],
}


@both
@orders
@pytest.mark.parametrize("name", SCALES)
def test_inputs_of_any_scale(name, construction, positions):
    X = [[row] for row in SCALES[name]]
    assert_memorized(X, range(1, len(X) + 1), construction=construction, positions=positions)


@both
@pytest.mark.parametrize("size", [Fraction(10**200), Fraction(1, 10**200)])
def test_labels_of_any_scale(size, construction):
    X, y = [[[0, 1]], [[1, 3]], [[2, 2]]], [size, -3 * size, size / 4]
    network = memorize(X, y, construction=construction)
    eps = 3 * size / 10**9 if construction == "compact" else min(1, 3 * size) / Fraction(10**20)
    assert network.claimed_error.eps == eps
    for ((first, second),), label in zip(predict(network, X, digits=260), y, strict=True):
        assert max(abs(Fraction(first) - label), abs(Fraction(second) - label)) <= eps


numbers = st.sampled_from([0, 1, -1, 0.1, 1 + 2**-52, 1e-40, 3e-40, 1e25, -7e9])
tokens = st.tuples(numbers, numbers)


@both
@given(st.lists(st.tuples(tokens, tokens), min_size=1, max_size=6), st.booleans())
def test_any_consistent_labelling(construction, rows, positions):
    X = [[list(feature) for feature in zip(*row, strict=True)] for row in rows]
    y = contexts(X, positions=positions)
    assert_memorized(X, y, construction=construction, positions=positions)


@both
def test_without_positions_the_network_is_equivariant_on_and_off_the_data(construction):
    X = np.array([[[1, 2, 3], [0, 0, 1]], [[2, 2, 5], [1, 1, 0]]])
    network = memorize(X, [[1, 2, 3], [4, 4, 6]], positions=False, construction=construction)
    assert not network.embedding.B.entries
    for point in (*X, X[0] + 0.37):
        ((output,),) = predict(network, [point], digits=20)
        for order in map(list, itertools.permutations(range(3))):
            assert predict(network, [point[:, order]], digits=20) == [[[output[k] for k in order]]]


@both
def test_equal_rows_with_different_labels_are_named(construction):
    with pytest.raises(InputError, match=r"equal inputs have different labels \(rows 1 and 3\)"):
        memorize([[[1, 2]], [[2, 1]], [[1.0, "2"]]], [0, 1, 2], construction=construction)
    with pytest.raises(InputError, match=r"rows 1 and 6; and 3 more\)"):
        memorize([[[1]]] * 9, range(9), construction=construction)


@both
def test_labels_that_need_positions_are_named(construction):
    options = {"construction": construction, "positions": False}
    with pytest.raises(InputError, match=r"without positions.*\(rows 1 and 2\)"):
        memorize([[[1, 2]], [[2, 1]]], [0, 1], **options)
    with pytest.raises(InputError, match=r"without positions.*\(row 2\)"):
        memorize([[[1, 2]], [[3, 3]]], [[0, 1], [2, 3]], **options)


@orders
def test_rows_that_float64_cannot_tell_apart(positions):
    X = [[[5, 5]], [[Fraction(10**20), 1]], [[Fraction(10**20 + 1), 1]]]
    with pytest.raises(InputError, match=r"float64 cannot tell .*\(rows 2 and 3\)"):
        memorize(X, [0, 1, 2], positions=positions)
    assert_memorized(X, [0, 1, 1], positions=positions)
    assert_memorized(X, [0, 1, 2], positions=positions, construction="paper")


@orders
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[[1]], [["1e400"]]], [0, 1], r"too large for float64 \(row 2\)"),
        ([[[1]], [[2]]], ["1e400", 1], r"too large for float64 \(row 1\)"),
        ([[[1]], [[2]]], ["1e-400", 0], "labels are too small"),
        ([[[1e-200]], [[2e-200]], [[1e200]]], [0, 1, 2], "overflow float64"),
        ([[[1e-320]], [[2e-320]]], [0, 1], "overflow float64"),
    ],
)
def test_numbers_past_float64_are_left_to_the_paper(X, y, message, positions):
    with pytest.raises(InputError, match=message):
        memorize(X, y, positions=positions)
    network = memorize(X, y, positions=positions, construction="paper")
    assert len(network.claimed_error.points) == len(X)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([[1, 2]], [0]), {"shape": "2x2"}, r"shape \(1, 2\)"),
        (([[[1, 2]]], [0]), {"shape": (2, 1)}, r"shape \(1, 1, 2\)"),
        (([], []), {}, "one or more rows"),
        (([[[1, 2]], [[1]]], [0, 1]), {}, "one or more rows"),
        (([[[1, 2]]], [0, 1, 2]), {}, "one label, or one for each token"),
        (([[[1, np.nan]]], [0]), {}, "not a number"),
        (([[[1, 2]]], ["setosa"]), {}, "not a number"),
        (([[[1, 2]]],), {}, "Pass its `labels`"),
        (([[[1, 2]]], [0]), {"label": "y"}, "given twice"),
        (("table.csv", [0]), {}, "holds its own labels"),
        (([[[1, 2]]], [0]), {"construction": "small"}, '"compact" or "paper"'),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(InputError, match=message):
        memorize(*arguments, **options)


def test_flat_rows_are_read_token_by_token():
    network = memorize(np.array([[1, 2, 3, 4], [1, 3, 2, 4]]), np.array([True, False]), shape="2x2")
    assert forward(network, [[1, 3], [2, 4]]) == [[1, 1]]
    assert network.claimed_error.points == ((1, 3, 2, 4), (1, 2, 3, 4))


def test_a_long_sequence_is_refused_by_the_paper_and_taken_by_the_compact_network():
    X = np.arange(2 * 120).reshape(2, 1, 120) % 7 * 1e-100 + np.eye(2, 120)[:, None]
    with pytest.raises(LimitError, match="120 attention layers"):
        memorize(X, [1, 2], construction="paper")
    assert measure(memorize(X, [1, 2])).nonzero_parameters < 20 * 120


@both
def test_wrong_weights_are_never_returned(construction, monkeypatch):
    name = "memorizer" if construction == "paper" else "compact_memorizer"
    home = memorizer if construction == "paper" else memorization
    build, (y,) = getattr(home, name), variables(1)
    spoil = block([y], [y * (1 + Fraction(1, 10**19))])
    monkeypatch.setattr(home, name, lambda *a, **k: compose(build(*a, **k), spoil))
    with pytest.raises(RuntimeError, match=r"miss a label \(row 2\)"):
        memorize([[[1, 2]], [[3, 4]]], [0, 1], construction=construction)


@pytest.mark.parametrize("exact_product", [0, 10**6])
def test_one_run_takes_every_row_whatever_the_budget(exact_product, monkeypatch):
    build = memorization.compact_memorizer
    monkeypatch.setattr(memorization, "_CHECK_BUDGET", 1)
    monkeypatch.setattr(memorization, "_EXACT_PRODUCT", exact_product)
    monkeypatch.setattr(
        memorization, "compact_memorizer", lambda X, Y, **k: build(X, [*Y[:2], Y[0]], **k)
    )
    with pytest.raises(RuntimeError, match=r"miss a label \(row 3\)"):
        memorize([[[1, 2]], [[3, 4]], [[5, 6]]], [0, 1, 2])


@both
def test_the_callers_precision_is_neither_used_nor_changed(construction):
    X, y = [[[0.5, 1]], [[1, 3]]], [1, 2]
    expected = memorize(X, y, construction=construction)
    with mpmath.workprec(10), flint.ctx.workprec(11):
        assert memorize(X, y, construction=construction) == expected
        assert (mpmath.mp.prec, flint.ctx.prec) == (10, 11)


@both
@pytest.mark.parametrize(("name", "shape", "rows"), [("iris", "2x2", 150), ("digits", "8x8", 20)])
def test_real_tables_come_back_through_eval(name, shape, rows, construction, cli, tmp_path):
    from sklearn import datasets

    data = getattr(datasets, f"load_{name}")()
    table, file = tmp_path / "table.csv", tmp_path / "weights.json"
    lines = [[*data.feature_names, "kind"], *np.column_stack([data.data, data.target])[:rows]]
    table.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    options = ["--shape", shape, "--label", "kind", "--construction", construction]
    built = cli("memorize", table, *options, "-o", file)
    assert (built.status, built.err) == (0, "")
    assert f"{rows} of shape {shape}" in built.out
    assert f"{measure(load(file)).nonzero_parameters:,}" in built.out
    assert load(file).columns == tuple(data.feature_names)
    _, *outputs = csv.reader(io.StringIO(cli("eval", file, table).out))
    assert [set(map(Fraction, row)) for row in outputs] == [{y} for y in data.target[:rows]]


@both
def test_the_command_names_lines_of_the_file_and_keeps_an_old_output(construction, cli, tmp_path):
    table, file = tmp_path / "table.csv", tmp_path / "weights.json"
    table.write_text("x11,x12,y\n1,2,0\n\n2,1,5\n1.0,2,1\n")
    file.write_text("old")
    run = cli("memorize", table, "--construction", construction, "-o", file)
    assert (run.status, run.out, file.read_text()) == (2, "", "old")
    assert "rows 2 and 5" in run.err


def test_the_command_builds_the_compact_network_by_default(cli, tmp_path):
    table, file = tmp_path / "table.csv", tmp_path / "weights.json"
    table.write_text("x11,x12,y11,y12\n1,2,3,4\n2,2,5,5\n")
    assert cli("memorize", table, "--no-positions", "-o", file).status == 0
    network = load(file)
    assert forward(network, [[2, 1]]) == [[4, 3]]
    expected = memorize([[[1, 2]], [[2, 2]]], [[3, 4], [5, 5]], positions=False)
    assert replace(network, columns=None) == expected
    assert network.claimed_error.norm == "points"


@pytest.mark.parametrize("construction", ["compact", "paper"])
def test_progress_rises_to_its_total(construction):
    seen = []
    memorize([[[0]], [[1]]], [3, 4], construction=construction, progress=lambda *n: seen.append(n))
    assert len(seen) > 2 and seen == [(k + 1, len(seen)) for k in range(len(seen))]
