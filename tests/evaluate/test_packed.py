"""Many points in one long integer give exactly what the forward pass gives for each."""

from fractions import Fraction as F

import pytest
from hypothesis import given

import random_networks as rn
from lemmaformer import forward, predict
from lemmaformer.evaluate import digits, packed
from lemmaformer.evaluate.packed import Packed, Unpackable
from lemmaformer.network import Embedding, block, compose, relu, variables


@given(rn.generators)
def test_it_is_the_forward_pass(rng):
    network = rn.transformer(rng, n=(n := rng.randint(1, 3)), uniform=n > 1)
    points = [rn.point(rng, 2, n) for _ in range(5)]
    points.append([[x * 10**40 for x in row] for row in points[0]])
    assert Packed(network)(points) == [forward(network, X) for X in points]


def test_values_that_fill_their_bits_stay_apart(monkeypatch):
    (x,) = variables(1)
    network = compose(Embedding.identity(1, 1), block([x], [relu(x), -relu(-x)]))
    points = [[[F(k)]] for k in (7, -7, 7, 0, -7)]
    expected = [forward(network, X) for X in points]
    assert Packed(network)(points) == expected
    monkeypatch.setattr(packed, "_BITS_AT_ONCE", 1)
    assert Packed(network)(points) == expected


def test_real_attention_is_left_to_balls():
    with pytest.raises(Unpackable):
        Packed(rn.soft_maximum(3))


def test_predict_goes_on_in_balls_from_a_point_that_is_too_long(monkeypatch):
    monkeypatch.setattr(digits, "BATCH", 2)
    (x,) = variables(1)
    network = compose(Embedding.identity(1, 1), block([x], [relu(x) / 2]))
    outputs = predict(network, [2, 4, 6, "1e-2000", 8])
    assert outputs == [[[y]] for y in (1, 2, 3, 0, 4)]
