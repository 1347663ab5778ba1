"""The tour runs to its last cell on whatever `lemmaformer approximate` takes."""

import re
from fractions import Fraction

import numpy as np
import onnxruntime
import pytest

CHOICE = '"sin(5*s) * cos(3*t) + s/2", "0.01"'


@pytest.mark.parametrize(
    ("target", "eps", "value"),
    [
        ("x11^2", "1e-20", 0.0625),
        ("e^x11", "1/100", np.exp(0.25)),
        ("abs(x11-x12)", "0.05", 0.25),
        ("x1_t + sum(x1_k)", "0.01", 1),
    ],
)
def test_it_leaves_a_file_that_computes_the_readers_function(
    exercise, tmp_path, target, eps, value
):
    page = exercise("start_here", {CHOICE: f"{target!r}, {eps!r}"})
    assert page.error == "" and re.search(r"\bproved\n", page.text)
    assert float(re.search(r"your function +(\S+)", page.text)[1]) == pytest.approx(value)
    assert ("The file claims nothing" in page.text) == (eps == "1e-20")

    session = onnxruntime.InferenceSession(tmp_path / "my_transformer.onnx")
    (output,) = session.run(None, {"X": np.array([[[0.25, 0.5]]])})
    assert output[0, 0, 0] == pytest.approx(value, abs=max(float(Fraction(eps)), 1e-12))


def test_the_variables_take_any_names_and_intervals(exercise):
    page = exercise(
        "start_here", {CHOICE: '"m * v^2 / 2", "0.01"'}, VARIABLES='{"m": (1, 5), "v": (-3, 1)}'
    )
    assert page.error == "" and re.search(r"\bproved\n", page.text)
    in_the_file = float(re.search(r"my_transformer.onnx +(\S+)", page.text)[1])
    assert in_the_file == pytest.approx(2 * (-1) ** 2 / 2, abs=0.01)
