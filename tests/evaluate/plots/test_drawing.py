"""What `draw` writes into its figure is what the forward pass computes."""

import re
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from lemmaformer.constructions import flatten, median, soft_maximum
from lemmaformer.errors import InputError, LimitError
from lemmaformer.evaluate.plots import draw, plt
from lemmaformer.network import Attention, Matrix, block, head, variables
from lemmaformer.network.display import pattern

MEDIAN, X = flatten(median(), tokens=3), [[0.5, 0.1, 0.2]]


def words(figure):
    """Return the figure's texts, line by line and from left to right."""
    texts = [(t.get_position()[::-1], t.get_text()) for t in figure.axes[0].texts if t.get_text()]
    return " ".join(text for _, text in sorted(((round(y, 3), x), t) for (y, x), t in texts))


def test_each_layer_is_shown_with_its_named_values():
    text = words(draw(MEDIAN, X, {0: ["x"], 2: ["slot"] * 3 + ["sum"] * 3, -1: ["median"]}))
    assert re.findall(r"\d\. ([A-Z]\w+)", text) == [
        "Input", "Embedding", "FeedForward", "Attention", "FeedForward"
    ]  # fmt: skip
    assert text.count("slot") == text.count("sum") == 2
    assert "3 0 0 0.2 0.5 0.1 0.2 .33 .33 .33" in text
    assert text.split("median")[1].count("0.2") == 3
    assert plt.get_fignums() == []


def test_a_row_of_a_pattern_is_what_one_token_gives():
    x, _, y = stream = variables(3)
    layer = Attention(3, [head(stream, values=[x], into=[y], keys=[x], queries=[x]), head(stream)])
    text = words(draw(layer, [[0, 1], [1, 1], [0, 0]], ["x", "1", "y"]))
    assert "1 0 1 0.5 .5 .5" in text
    assert "2 1 1 0.7311 .27 .73" in text
    assert "head 1" in text and "head 2, idle" in text


def test_values_stay_right_where_floats_cancel_or_overflow():
    (x,) = variables(1)
    parts = [block([x], [x + 10**400]), block([x], [x - 10**400])]
    text = words(draw(parts, [["1/3"]]))
    assert "1e400" in text and text.count("0.3333") == 2


def test_names_by_index_pick_coordinates():
    layer = soft_maximum(2, radius=5, precision=1000)
    text = words(draw(layer, [[3, 7], [1, 1], [0, 0]], {1: {2: "maximum"}}))
    assert "1 of 3 coordinates" in text and "maximum" in text


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ((MEDIAN, X, ["a", "b"]), InputError, r"stage 0 has 1 .*\[1, 4, 6, 6, 1\]"),
        ((MEDIAN, X, {5: ["a"]}), InputError, "stage 5"),
        ((MEDIAN, X, {1: {4: "a"}}), InputError, "stage 1 has 4"),
        ((MEDIAN, [[1, 2]]), InputError, "1x3"),
        ((object(), X), InputError, "not object"),
        ((median(), [[0] * 9] * 3), LimitError, "9 tokens"),
        (([Attention(1, [])] * 33, X), LimitError, "33 layers"),
    ],
)
def test_what_cannot_be_drawn_is_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        draw(*arguments)


def test_a_pattern_is_an_image_that_marks_the_nonzero_weights():
    html = pattern(Matrix.from_rows([[0, 5], [0, 0]]), "W")
    image = Image.open(BytesIO(b64decode(re.search(r'base64,([^"]*)', html)[1])))
    assert [image.getpixel((x, y)) for y in (0, 47) for x in (0, 47)] == [0, 1, 0, 0]


@pytest.mark.filterwarnings("error")
def test_a_drawing_is_saved_in_one_format_after_another_without_a_warning(tmp_path):
    figure = draw(median(), [[1], [2], [3]])
    for name in ("a.png", "a.svg"):
        figure.savefig(tmp_path / name, bbox_inches="tight")
