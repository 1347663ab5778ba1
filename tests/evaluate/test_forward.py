from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy
import z3
from hypothesis import given, settings

import random_networks as rn
from lemmaformer import InputError, forward, trace
from lemmaformer.evaluate import Balls, Exact, Floats, Mp, Solver, Symbolic, apply, forward_batch
from lemmaformer.evaluate.numbers import ball_bounds
from lemmaformer.network import Attention, block, head, rational, relu, variables


def flat(rows):
    return [x for row in rows for x in row]


def by_the_book(network, X):
    """Equation (1), with dense matrices."""

    def dense(matrix):
        return np.array(matrix.to_rows(), dtype=float).reshape(matrix.shape)

    Z = dense(network.embedding.W) @ np.array(X, dtype=float) + dense(network.embedding.B)
    for layer in network.layers:
        if isinstance(layer, Attention):
            update = 0
            for h in layer.heads:
                scores = np.exp((dense(h.K) @ Z).T @ (dense(h.Q) @ Z))
                update = update + dense(h.O) @ dense(h.V) @ Z @ (scores / scores.sum(axis=0))
            Z = Z + update
        else:
            for index, affine in enumerate(layer.affine):
                Z = dense(affine.W) @ (np.maximum(Z, 0) if index else Z) + dense(affine.b)
    return Z


@given(rn.generators)
def test_rounded_types_agree_with_equation_1(rng):
    network, X = rn.transformer(rng, length=1), rn.point(rng, 2, 3)
    expected = by_the_book(network, X)
    for found in (
        forward(network, X, Mp(90)),
        forward(network, X, Floats()),
        forward_batch(network, [X, X])[1],
    ):
        np.testing.assert_allclose(np.array(found, dtype=float), expected, atol=1e-11)
    precise = flat(forward(network, X, Mp(400)))
    for ball, value in zip(flat(forward(network, X, Balls(100))), precise, strict=True):
        low, high = ball_bounds(ball)
        assert low - Fraction(1, 2**350) <= rational(value) <= high + Fraction(1, 2**350)
        assert high - low < 1e-20


@settings(max_examples=15)
@given(rn.generators)
def test_exact_and_symbolic_types_agree(rng):
    network, X = rn.transformer(rng, uniform=True), rn.point(rng, 2, 3)
    exact = flat(forward(network, X, Exact()))
    assert flat(forward(network, X, Symbolic())) == exact
    assert [z3.simplify(y).as_fraction() for y in flat(forward(network, X, Solver()))] == exact


def soft_maximum(t):
    stream = x, one, y = variables(3)
    return Attention(3, [head(stream, values=[x], into=[y], keys=[t * x], queries=[one])])


def test_softmax_is_real_and_survives_huge_logits():
    X = [[0, 1], [1, 1], [0, 0]]
    assert forward(soft_maximum(1), X, Symbolic())[2][0] == sympy.E / (1 + sympy.E)
    assert forward(soft_maximum(10**30), X, Mp(200))[2] == [1, 1]
    assert forward(soft_maximum(10**30), X, Floats("float32"))[2] == [1, 1]
    with pytest.raises(InputError, match="no exponential"):
        forward(soft_maximum(1), X, Exact())


def test_a_trace_shows_activations_and_attention():
    (step,) = trace(soft_maximum(1), [[0, 1], [1, 0], [0, 0]], Symbolic())
    share = 1 / (1 + sympy.E)
    assert step.attention == [[[share, sympy.S.Half], [sympy.E * share, sympy.S.Half]]]
    (x,) = variables(1)
    (step,) = trace(block([x], [relu(x) + 2 * relu(-x)]), [[-3, 4]])
    assert (step.hidden, step.output) == ([[[0, 4], [3, 0]]], [[6, 4]])


def test_a_ball_around_zero_keeps_its_positive_part():
    (x,) = variables(1)
    (y,) = apply(block([x], [relu(x)]), [flint.arb(0, 1)], Balls())
    assert y.contains(0) and y.contains(1)


def test_the_callers_precision_is_neither_used_nor_changed():
    X = [["1/3", 1], [1, 1], [0, 0]]
    results = []
    for bits in (10, 999):
        with mpmath.workprec(bits), flint.ctx.workprec(bits):
            ball = forward(soft_maximum(1), X, Balls(80))[2][0]
            results.append((forward(soft_maximum(1), X, Mp(80)), ball_bounds(ball)))
            assert mpmath.mp.prec == flint.ctx.prec == bits
    assert results[0] == results[1]


@pytest.mark.parametrize("X", [[[1, 2]], [1, 2, 3], [[1], [1, 2], [1]], [[], [], []], 5])
def test_a_misshapen_input_is_refused(X):
    with pytest.raises(InputError, match="3xn matrix"):
        forward(soft_maximum(1), X)
