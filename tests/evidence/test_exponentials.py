"""`smt` with exp and log: it proves what is true of them, and refutes only at a real point."""

import pytest
import sympy
import z3
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Eq, Max, Rational, exp, log

from lemmaformer import InputError
from lemmaformer.constructions.minimax import maximum_head
from lemmaformer.evaluate import Solver, Symbolic, forward
from lemmaformer.evidence import ALL, smt
from lemmaformer.network import Attention, variables

x, y, z = xs = sympy.symbols("x y z", real=True)
p, q = sympy.symbols("p q", positive=True)
WEIGHTS = Symbolic().softmax(xs)
MEAN = sum(w * v for w, v in zip(WEIGHTS, xs, strict=True))


def decide(goal, hypotheses=(), seconds=60):
    return smt(goal, given=hypotheses, sizes=ALL, seconds=seconds)


def point(outcome):
    named = dict(entry.split(" = ") for entry in outcome.refutation.split(", "))
    return {s: Rational(named.get(s.name, 0)) for s in (*xs, p, q)}


@pytest.mark.parametrize(
    ("goal", "hypotheses"),
    [
        (Max(*xs) >= MEAN, []),
        ((x + y + z) / 3 <= MEAN, []),
        (WEIGHTS[0] < WEIGHTS[1], [x < y]),
        (Eq(WEIGHTS[0], Symbolic().softmax([x + p, y + p, z + p])[0]), []),
        (exp(x) >= 1 + x, []),
        (exp(x) + exp(-x) >= 2, []),
        (2 * exp((x + y) / 2) <= exp(x) + exp(y), []),
        (exp(x) <= 1 + 2 * x, [x >= 0, x <= 1]),
        (exp(x) < Rational(272, 100), [x <= 1]),
        (log(p) <= p - 1, []),
        (Eq(log(p * q), log(p) + log(q), evaluate=False), []),
        (log(exp(x) + exp(y)) >= Max(x, y), []),
        (log(exp(x) + exp(y)) <= Max(x, y) + 1, []),
        (q < 1, [Eq(q, exp(-2 * p))]),
    ],
)
def test_it_proves(goal, hypotheses):
    found = decide(goal, hypotheses)
    assert found and found.assumes == ()


@pytest.mark.parametrize(
    ("goal", "hypotheses"),
    [
        (Max(*xs) > MEAN, []),
        (Max(*xs) - Rational(1, 10) <= MEAN, []),
        (exp(x) > 1 + x, []),
        (exp(x) <= 1 + 2 * x, [x >= 0]),
        (exp(x) < Rational(2718, 1000), [x <= 1]),
        (exp(x) < 1000, []),
        (log(p + q) <= log(p) + log(q), []),
        (log(x) >= 0, []),
        (exp(exp(x)) < 20, [x < 2]),
    ],
)
def test_it_refutes_at_a_point_where_the_claim_is_false(goal, hypotheses):
    found = decide(goal, hypotheses)
    assert found.status == "refuted"
    assert not goal.subs(point(found)) and all(h.subs(point(found)) for h in hypotheses)


def test_a_model_of_the_unknowns_alone_refutes_nothing_and_meets_no_hypothesis():
    assert decide(exp(x) >= 1 + x + x**2 / 2 + x**3 / 6, seconds=0.5).status != "refuted"
    assert "contradict" in decide(x > 5, [exp(x) < x]).detail
    assert not decide(x > -9, [x >= 0, exp(x) < 1 + x + x**2 / 2], seconds=0.5)


def test_a_name_for_an_exponential_keeps_what_it_was_declared():
    n = sympy.Symbol("n", integer=True)
    assert decide(q < Rational(1, 2), [Eq(q, exp(-2 * p))]).status == "refuted"
    assert decide(x > 5, [Eq(n, exp(x)), x > 0, 2 * x < 1], seconds=0.5).status == "undecided"
    assert not decide(x > -5, [Eq(p, log(x)), x > 0, x < 1])


def test_a_logarithm_needs_a_positive_argument():
    assert "assume x > 0" in decide(log(x) <= x - 1).detail
    assert not decide(log(x) < log(x) + y**2 + 1, [x < 0])
    assert decide(log(x) < log(x) + y**2 + 1).assumes == ("x > 0",)


@settings(max_examples=6)
@given(st.fractions(-5, 5, max_denominator=9), st.sampled_from([-1, 1]))
def test_it_tells_the_true_value_from_its_neighbours(at, side):
    bound = Rational(str(exp(at).evalf(12))) * (1 + side * Rational(1, 10**6))
    assert decide(exp(x) <= bound, [x <= at]).status == ("holds" if side > 0 else "refuted")


def test_solver_numbers_run_real_attention():
    tokens = z3.Reals("a b c")
    layer = Attention(3, [maximum_head(variables(3), 2)])
    output = forward(layer, [tokens, [1] * 3, [0] * 3], Solver())[2][0]
    assert decide(z3.Or([output <= token for token in tokens]))
    assert decide(output >= tokens[0]).status == "refuted"
    with pytest.raises(InputError, match="quantified"):
        decide(z3.ForAll(tokens[:1], Solver().exp(tokens[0]) > 0))
