"""The tour takes any number of variables, and never shows a network for another formula."""

import re

import numpy as np
import onnxruntime
import pytest

from lemmaformer import InputError
from lemmaformer.evidence.suite.catalogue import read


@pytest.mark.parametrize(
    ("formula", "variables", "eps", "function"),
    [
        ("sin(x)", {"x": (0, 6)}, "1/100", np.sin),
        (
            "x*y + sin(z)",
            {"x": (-1, 1), "y": (0, 2), "z": (0, 3)},
            "1e-4",
            lambda x, y, z: x * y + np.sin(z),
        ),
        ("abs(t)", {"s": (0, 1), "t": (-2, "pi")}, "'1/20'", lambda s, t: abs(t)),
    ],
)
def test_it_leaves_a_file_that_computes_the_readers_function(
    exercise, tmp_path, formula, variables, eps, function
):
    page = exercise("start_here", FORMULA=repr(formula), VARIABLES=repr(variables), EPS=eps)
    assert page.error == "" and "'proved'" in page.text
    in_the_file, exact = re.findall(r"(?:onnx|exact weights) +(\S+)", page.text)
    assert in_the_file == exact

    point = [low + 0.7 for low, _ in variables.values()]
    session = onnxruntime.InferenceSession(tmp_path / "my_transformer.onnx")
    (output,) = session.run(None, {"X": np.array([[point]])})
    assert output[0, 0, 0] == pytest.approx(function(*point), abs=0.01)


def test_after_a_refused_formula_no_cell_uses_the_network_before_it(
    notebooks, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    tour = read(notebooks["start_here"].path)
    sources = [cell.source for cell in tour.cells if cell.cell_type == "code"]
    choice = next(i for i, source in enumerate(sources) if source.startswith("FORMULA"))
    reader = {}
    exec("\n".join(sources[choice:]), reader)
    reader["FORMULA"] = "s + nobody"
    for source in sources[choice + 1 :]:
        with pytest.raises(InputError, match="nobody"):
            exec(source, reader)
