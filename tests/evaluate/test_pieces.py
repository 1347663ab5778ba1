"""The pieces of `evaluate`, each against a value worked out by hand."""

import random
from fractions import Fraction as F

import flint
import mpmath
import numpy as np
import pytest
import sympy
import z3

import random_networks as rn
from lemmaformer import InputError, LimitError, forward, lipschitz, predict, trace
from lemmaformer.evaluate import (
    Balls,
    Evaluator,
    Floats,
    Mp,
    Solver,
    Symbolic,
    apply,
    batch,
    breakpoints,
    digits,
    forward_batch,
)
from lemmaformer.evaluate.numbers import Numbers, ball_bounds
from lemmaformer.evaluate.program import Combination, Given, Lookup, Mix, Softmax, compile_network
from lemmaformer.evaluate.symbolic import to_z3
from lemmaformer.network import (
    Affine,
    Attention,
    Embedding,
    Matrix,
    block,
    compose,
    head,
    relu,
    total,
    variables,
)
from lemmaformer.network.broken_lines import BrokenLine
from lemmaformer.network.scalars import to_float
from random_networks import layered

(X,) = variables(1)
SAME, RECTIFIER = block([X], [X]), block([X], [relu(X)])
ONE, ZERO = Matrix.identity(1), Matrix((1, 1))


def test_each_number_type_rounds_as_it_says():
    assert apply(SAME, ["1/3"], Mp(4)) == Evaluator(SAME)([["1/3"]], Mp(4))[0] == [11 / 32]
    assert apply(SAME, ["1/3"], Mp(2)) == [3 / 8]
    (single,) = apply(SAME, ["1/3"], Floats("float32"))
    assert type(single) is np.float32 and single == np.float32(1 / 3)
    assert [to_float(F(sign * 10**400)) for sign in (1, -1)] == [np.inf, -np.inf]
    assert ball_bounds(flint.arb(3, 0.25)) == pytest.approx((2.75, 3.25))
    for numbers in Mp(9), Floats():
        assert forward(RECTIFIER, [[-2, 0, "1/2"]], numbers) == [[0, 0, 0.5]]
    for bad in lambda: Mp(1), lambda: Balls(2.0):
        with pytest.raises(InputError, match=r"bits.* not [12]"):
            bad()
    with pytest.raises(InputError, match="float16"):
        Floats("float16")
    with pytest.raises(InputError, match=r"^Numbers .*no exponential"):
        Numbers().exp(1)


@pytest.mark.filterwarnings("error")
def test_floats_overflow_quietly():
    huge = block([X], [X * 10**300])
    assert apply(huge, [10**300], Floats()) == [np.inf]
    assert forward_batch(huge, [[[1]]], "float32") == np.inf
    twice = block([X], [X * 10**308 + 10**308])
    assert forward_batch(twice, [[[1]]]) == np.inf


def test_a_softmax_of_balls_stays_narrow_and_equal_logits_need_no_exponential():
    with Balls(64).active():
        low, high = Balls(64).softmax([flint.arb(10**30), flint.arb(10**30 + 1)])
    assert float(high) == pytest.approx(np.e / (1 + np.e)) and low.rad() < 1e-15
    x = sympy.Symbol("x")
    assert Symbolic().softmax([x, x]) == [sympy.S.Half] * 2
    assert Symbolic().softmax([x, 0 * x])[1] == 1 / (sympy.exp(x) + 1)
    assert Symbolic().softmax([x, x, 0 * x])[2] == 1 / (2 * sympy.exp(x) + 1)
    assert Symbolic().softmax([x, 0 * x, x])[1] == 1 / (2 * sympy.exp(x) + 1)


def test_a_symbolic_relu_settles_the_signs_that_it_can():
    p, x = sympy.Symbol("p", positive=True), sympy.Symbol("x", real=True)
    relu_of = Symbolic().relu
    assert [relu_of(u) for u in (p, -p, x)] == [p, 0, sympy.Max(0, x)]
    assert relu_of((x + 1) ** 2 - 2 * x) == x**2 + 1 and relu_of(2 * x - (x + 1) ** 2) == 0
    values = [z3.simplify(Solver().relu(z3.RealVal(u))).as_fraction() for u in (-1, "1/2")]
    assert values == [0, F(1, 2)]


def test_z3_terms_have_sympys_values():
    x, y = sympy.symbols("x y", real=True)
    steps = sympy.Piecewise((1, x < -1), (y, x < 0), (x * y, x < 1), (7, True))
    terms = [steps, x**3 / y**2 + abs(x), 1 / y, sympy.Max(x, y) - sympy.Min(x, 0), sympy.S(2) / 3]
    for a in F(-2), F(-1, 2), F(1, 2), F(3):
        pairs = (z3.Real("x"), z3.RealVal(a)), (z3.Real("y"), z3.RealVal(2))
        for term in terms:
            found = z3.simplify(z3.substitute(to_z3(term), *pairs)).as_fraction()
            assert found == term.subs({x: a, y: 2})
        claim = sympy.Not(sympy.And(x > 0, x < y))
        assert z3.is_true(z3.simplify(z3.substitute(to_z3(claim), *pairs))) == (a != F(1, 2))
    assert z3.is_true(to_z3(True)) and z3.is_false(to_z3(sympy.false))
    assert not to_z3(sympy.Dummy("x")).eq(to_z3(sympy.Dummy("x")))
    for term in sympy.sqrt(x), sympy.Piecewise((1, x < 0), (2, x > 1)), sympy.sin(x):
        with pytest.raises(InputError, match=r"cannot express .*x"):
            to_z3(term)


def test_a_batch_has_its_type_and_its_shape_however_it_is_cut(monkeypatch):
    rng = random.Random(3)
    network, inputs = rn.transformer(rng, length=2), [rn.point(rng, 2, 3) for _ in range(9)]
    expected = np.array([forward(network, x, Floats()) for x in inputs])
    monkeypatch.setattr(batch, "_VALUES_AT_ONCE", 1)
    for dtype, error in ("float64", 1e-12), ("float32", 1e-4):
        found = forward_batch(network, inputs, dtype)
        assert found.dtype == dtype and abs(found - expected).max() < error
    assert forward_batch(block([X], [X + 1 - F(1, 2**30)]), [[[-1]]], "float32") == 0
    assert forward_batch(block([X], [X - 1]), [[[1 + 2**-30]]], "float32") == 0
    assert forward_batch(block([X], [0]), np.ones((1, 1, 2))).tolist() == [[[0, 0]]]
    for shape in (2, 3), (5, 1, 3), (5, 2, 4):
        with pytest.raises(InputError, match=rf"\(batch, 2, 3\), not \({shape[0]}, {shape[1]}"):
            forward_batch(network, np.ones(shape))
    with pytest.raises(InputError, match=r"\(batch, 1, n\)"):
        forward_batch(SAME, np.ones((1, 2, 1)))


def test_a_batch_is_cut_to_fit_the_cache():
    third = batch.to_sparse(Matrix((2, 8), {(1, 5): F(1, 3)}))
    assert third.shape == (2, 8) and third[1, 5] == 1 / 3
    assert [batch.Arrays({0: third}).at_once(n) for n in (0, 2, 2**20)] == [2**21, 2**17, 4]
    assert batch.Arrays({}).at_once(4) == 2**17  # An attention matrix has 4 x 4 values.


def test_arrays_take_several_heads_and_the_steps_of_a_lipschitz_layer():
    V, K, Q = np.random.default_rng(0).normal(size=(3, 6, 2, 4))
    arrays = batch.Arrays({})
    apart = [arrays.attend(V[rows], K[rows], Q[rows]) for rows in (slice(3), slice(3, 6))]
    assert arrays.multihead(V, K, Q, 2, False) == pytest.approx(np.concatenate(apart))
    W, step = Matrix.from_rows([[1, 2]]), Matrix.from_rows([[F(1, 2)]])
    arrays = batch.Arrays({id(m): batch.to_sparse(m) for m in (W, step)})
    Z, Y = np.full((2, 1, 1), 7.0), np.full((1, 1, 1), 6.0)
    assert arrays.descend(Z, step, Y, W).ravel().tolist() == [4, 1]
    assert arrays.descend(Z, step, Y).ravel().tolist() == [4, 4]


def test_a_curve_has_no_knot_too_many():
    def curve(intercept, slope, *relus):
        return BrokenLine(F(intercept), F(slope), tuple((F(k), F(c)) for k, c in relus))

    for same in curve(0.5, 0), curve(0, 0, (1, 2)), curve(1, -1, (1, 2)):
        assert same.relu() == same
    assert curve(-1, 0).relu() == curve(-1, 1, (1, -2)).relu() == curve(0, 0)
    assert curve(-1, 1, (1, 1)).relu() == curve(0, 0, (1, 2))
    assert curve(1, -1, (1, -1)).relu() == curve(1, -1, (1, 1))
    two = block([X], [X, relu(X - 1) + relu(X - 2) + relu(X - 3)])
    assert breakpoints(two, 1, 3, output=1) == [(1, 0), (2, 1), (3, 3)]
    assert breakpoints(two, 4, 4) == [(4, 4), (4, 4)]
    with pytest.raises(InputError, match="from 2 to 1"):
        breakpoints(two, 2, 1)
    with pytest.raises(InputError, match="one input, not 2"):
        breakpoints(block(variables(2), [0]), 0, 1)


def kinds(network):
    return [type(i) for i in compile_network(network).instructions.values()]


def test_the_compiler_drops_what_is_zero_repeated_or_unread():
    def instructions(*layers):
        return list(compile_network(layered(*layers)).instructions.values())

    nothing, given = [Combination((), 0, False)], Given(0)
    assert instructions([[0, 0]]) == instructions([[0, F(-1, 2)]], [[5, 0]]) == nothing
    assert instructions([[1, 1], [1, 1]], [[1, -1, 0]]) == nothing
    assert instructions([[1, 0]]) == [given]
    assert instructions([[0, F(1, 2)]], [[1, 0]]) == [Combination((), F(1, 2), True)]
    assert instructions([[0, -1]]) == [Combination((), -1, False)]
    assert instructions([[1, 0], [3, 4]], [[1, 0, 0]]) == [given, Combination(((0, 1),), 0, True)]
    stream = a, b = variables(2)
    mean = Attention(2, [head(stream, values=[a], into=[b], keys=[a], queries=[b])] * 2)
    assert kinds(mean) == [Given, Given, Softmax, Mix, Combination]


def test_eight_neurons_of_one_scalar_make_a_table():
    def crowd(count):
        return [[k + 1, -((k + 1) ** 2)] for k in range(count)]

    assert kinds(layered(crowd(8), [[1] * 8 + [0]])) == [Given, Lookup]
    for rows in crowd(7), [*crowd(7), crowd(7)[0]]:
        assert Lookup not in kinds(layered(rows, [[1] * len(rows) + [0]]))
    for count, expected in (
        (1, [Given, Lookup]),
        (8, [Given, Lookup]),
        (9, [Given, Lookup, Combination]),
    ):
        row = [1] * count + [0] * (9 - count) + [-2]
        network = layered(crowd(9), [row], [[1, 0]])
        assert kinds(network) == expected
        assert Evaluator(network)([[0, 2, 11]]) == forward(network, [[0, 2, 11]])
    relu_unitd = layered(crowd(9), [[1] * 8 + [0, 0], [0] * 8 + [1, 0]], [[1, 1, -2]], [[1, 0]])
    assert kinds(relu_unitd) == [Given, Lookup, Combination]


def test_an_evaluator_refuses_what_it_cannot_run():
    with pytest.raises(InputError, match="forward"):
        Evaluator(SAME)([[1]], Floats())
    with pytest.raises(InputError, match="weight w is symbolic"):
        Evaluator(block([X], [X * sympy.Symbol("w")]))


def test_an_evaluator_spreads_what_all_tokens_share():
    for columns in [[2, 2, 2]], [[1, 2, 2]], [[1, 2, 3]]:
        network = compose(Embedding(ZERO, Matrix.from_rows(columns)), SAME)
        assert Evaluator(network)([[0, 0, 0]]) == columns
    assert Evaluator(block([X], [5, 0]))([[1, 2]]) == [[5, 5], [0, 0]]
    table = Evaluator(block([X], [total(relu(X - k) for k in range(9))]))
    ((narrow, wide),) = table([[flint.arb(2.5), flint.arb(2, 0.25)]], Balls())
    assert narrow == 4.5 and ball_bounds(wide) == pytest.approx((2.25, 3.75))
    assert type(table([[1]], Mp(30))[0][0]) is mpmath.mpf


@pytest.mark.parametrize(
    ("value", "places", "shown"),
    [
        ("2/3", 1, "0.67"),
        ("-2/3", 2, "-0.667"),
        ("29/3", 2, "9.667"),
        ("31/3", 2, "10.33"),
        ("2000/3", 2, "666.7"),
        ("-20000", 3, "-20000"),
        ("200000", 3, "2E+5"),
        ("20", 3, "20"),
        ("0.0004", 2, "0"),
        ("0.0006", 2, "0.001"),
    ],
)
def test_a_prediction_has_one_digit_to_spare(value, places, shown):
    assert str(predict(SAME, [[[value]]], digits=places)[0][0][0]) == shown


def test_precision_doubles_until_the_ball_is_narrow(monkeypatch):
    def bits_taken(places, middle, radius):
        taken = []

        def run(point, balls):
            taken.append(balls.bits)
            return [[flint.arb(middle, radius if len(taken) < 3 else 0)]]

        list(digits.to_digits(run, [None], places))
        return taken

    assert [bits_taken(places, 1, 0) for places in (1, 31, 32)] == [[256], [256], [512]]
    assert bits_taken(3, 0, 0.9e-5) == bits_taken(3, -1000, 0.9e-2) == [256]
    assert bits_taken(3, 0, 1.1e-5) == bits_taken(3, -1000, 1.1e-2) == [256, 512, 1024]
    assert len(predict(SAME, [[[1]]], digits=10_000)) == 1
    assert len(str(predict(SAME, [[["1/3"]]])[0][0][0])) == len("0.") + 31
    with pytest.raises(LimitError, match="10,001 digits"):
        predict(SAME, [[[1]]], digits=10_001)
    with pytest.raises(InputError, match=r"not 2\.5"):
        predict(SAME, [[[1]]], digits=2.5)
    monkeypatch.setattr(digits, "MAX_BITS", 1024)
    assert bits_taken(3, 0, 1) == [256, 512, 1024]
    monkeypatch.setattr(digits, "MAX_BITS", 512)
    with pytest.raises(LimitError, match=r"point 1 .* 512 bits for 3"):
        bits_taken(3, 0, 1)


def attending(eta, domain=None):
    idle = lipschitz.Mlp(ZERO, ZERO, 0)
    layers = [idle, lipschitz.InContextAttention(ONE + ONE, eta), idle]
    return lipschitz.LipschitzTransformer(
        Affine(ONE, ZERO), layers, Affine(ONE, ZERO), domain=domain
    )


@pytest.mark.parametrize("domain", [None, [(0, 1)]])
def test_a_step_size_is_held_against_the_diameter_of_the_keys(domain):
    network = attending(F(1, 2), domain)  # The keys are 2y, so tokens may be 2 apart.
    for context in [1], [1, 3], [2, 1, 3]:
        point = [[y] for y in context], [0]
        expected = -sum(context) / len(context)
        assert float(predict(network, [point], digits=9)[0][0]) == pytest.approx(expected)
    for context in [1, "3.1"], [2, "0.9", "3.1"], [0, "-1.1", 1]:
        with pytest.raises(InputError, match=r"layer 1 .* point 2:"):
            predict(network, [([[0]], [0]), ([[y] for y in context], [0])])


@pytest.mark.parametrize(
    ("point", "cause"),
    [
        (([], [0]), "(?i)empty"),
        (([5], [0]), "coordinates, not 5"),
        (([[1, 2]], [0]), "dimension 1, not 2"),
        ({"query": [0]}, "(?i)pair"),
    ],
)
def test_a_misshapen_point_is_refused(point, cause):
    with pytest.raises(InputError, match=cause):
        forward(attending(1), point)


def test_inputs_and_traces_are_in_the_callers_terms():
    assert forward(SAME, sympy.Matrix([[1, 2]])) == [[1, 2]]
    with pytest.raises(InputError, match="1x2 matrix"):
        forward(compose(Embedding.identity(1, 2), SAME), [[1, 2, 3]])
    for run, network in (apply, SAME), (apply, lipschitz.Mlp(ONE, ZERO, 0)):
        assert run(network, ["1/3"], Mp(4)) == [11 / 32]
    steps = trace(attending(1), ([[1], [3]], [0]))
    assert [step.context for step in steps] == [[], [], [[1, 3]], [], []]
    assert (steps[2].output, steps[2].attention) == ([[-4]], [[[F(1, 2)], [F(1, 2)]]])
    fields = steps[2].output, steps[2].attention[0], steps[2].context, steps[1].hidden[0]
    assert all(type(rows[0][0]) is F for rows in fields)
    layer = lipschitz.Mlp(Matrix.from_rows([["3/5", "4/5"], [0, 0]]), Matrix.column([1, 0]), 2)
    assert apply(layer, [5, 0]) == [5 - F(24, 5), -F(32, 5)]
