"""A stored name binds in every command, and a guarantee's box is not left unnoticed."""

import numpy as np
import pandas as pd
import pytest

from lemmaformer import InputError, approximate, fit, forward, lipschitz, memorize, predict, save


@pytest.fixture(scope="module")
def energy(tmp_path_factory):
    network = approximate("m*v^2/2", variables={"m": (1, 5), "v": (0, 3)}, eps=0.01)
    save(network, path := tmp_path_factory.mktemp("energy") / "energy.json")
    return network, path


@pytest.mark.parametrize(
    ("formula", "names", "status"),
    [
        ("a-2*b", "ab", 0),
        ("a-2*b", "ba", 0),
        ("b-2*a", "ba", 1),
        ("A-2*B", "BA", 0),
        ("a-2*c", "ac", 2),
        ("p-2*q", "pq", 2),
    ],
)
def test_certify_binds_by_name(cli, tmp_path, formula, names, status):
    save(approximate("a-2*b", variables={"a": (0, 1), "b": (0, 1)}, eps=0.01), tmp_path / "n.json")
    options = [word for name in names for word in ("--var", f"{name}=0:1")]
    assert cli("certify", tmp_path / "n.json", formula, *options, "--eps", 0.01).status == status


def test_eval_refuses_a_row_outside_the_box(cli, tmp_path, energy):
    (points := tmp_path / "p.csv").write_text("v,m\n3,5\n\n3,70\n")
    run = cli("eval", energy[1], points)
    assert (run.status, run.out) == (2, "")
    assert "row 4: 'm' is 70, above 5" in run.err and "--outside" in run.err
    assert len(cli("eval", energy[1], points, "--outside").out.splitlines()) == 3


def test_predict_refuses_a_point_outside_the_box(energy):
    network, X = energy[0], [[2], [-0.5]]
    with pytest.raises(InputError, match=r"point 1: 'v' is -0.5, below 0.*outside=True"):
        predict(network, [X])
    assert float(predict(network, [X], outside=True)[0][0][0]) == pytest.approx(
        forward(network, X)[0][0]
    )


def test_a_lipschitz_guarantee_has_a_box_too():
    network = lipschitz.approximate(lambda context, x: x[0], domain=[(0, 1)], eps=0.4)
    with pytest.raises(InputError, match="coordinate 1 of the query is 2, above 1"):
        predict(network, [([[0.5]], [2])])


def test_eval_counts_the_rows_that_a_fit_clamps(cli, tmp_path):
    x = np.linspace(0, 10, 50)
    save(fit(x, 3 * x).network, tmp_path / "f.json")
    (points := tmp_path / "p.csv").write_text("x\n5\n11\n-1\n")
    run = cli("eval", tmp_path / "f.json", points, "--digits", 1)
    assert run.out.split() == ["y11", "15", "30", "0"] and "Clamped 2 of 3 rows" in run.err


@pytest.mark.parametrize("features", [1, 11, 50])
def test_predict_takes_what_fit_took(features):
    X = np.random.default_rng(0).normal(size=(300, features))
    y = X @ np.arange(1, features + 1)
    frame = pd.DataFrame(X, columns=[f"f{k}" for k in range(features)])
    flat = X[:, 0] if features == 1 else X
    for network, points in (
        (fit(flat, y).network, flat[:3]),
        (fit(frame.assign(price=y), label="price").network, frame.iloc[:3, ::-1]),
    ):
        found = np.array(predict(network, points), float).ravel()
        assert found == pytest.approx(y[:3], abs=1e-4 * np.ptp(y))


def test_a_frame_keeps_its_names():
    frame = pd.DataFrame({"a": [0, 1], "b": [0.1, 0.3]})
    network = memorize(frame, pd.Series([5, 7]))
    assert predict(network, frame[["b", "a"]]) == [[[5]], [[7]]]
    with pytest.raises(InputError, match="lacks 'b'"):
        predict(network, frame.rename(columns={"b": "c"}))
