"""Each step of the checker's argument holds by itself, so that no other's slack hides a fault."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from flint import ctx
from scipy.special import softmax

from compiled_formulas import compiled, points, read, true_values
from lemmaformer.checker.certify.compiled.neurons import input_name
from lemmaformer.checker.certify.compiled.proof import WitnessProof
from lemmaformer.checker.rewriting.identities import Strategy
from lemmaformer.checker.rewriting.lowering import Formulas
from lemmaformer.checker.rewriting.witness import read_witness
from lemmaformer.network.forms import CONSTANT

LINE, PLANE = {"variables": {"x": (-1, 2)}}, {"variables": {"x": (-1, 2), "y": (1, 3)}}
TOKENS = {"shape": "2x2", "domain": (-1, 1)}
CASES = [
    ("x^2", "0.01", LINE),
    ("exp(x)", "0.05", LINE),
    ("exp(-x)", "1e-5", LINE),
    ("sqrt(x+1.1)", "1e-4", LINE),
    ("-3*sin(2*x)", "1e-4", LINE),
    ("x*y", "0.05", PLANE),
    ("max(x,2-y)-2*abs(x-y)", "0.1", PLANE),
    ("max(x1_k)", "0.1", TOKENS),
    ("mean(x1_k)+x21", "0.1", TOKENS),
    ("softmean(x1_t*x1_k,x2_k)", "0.1", TOKENS),
    ("softmean((x1_t+4)*x1_k/4,x2_k)", "0.1", TOKENS),
    ("softmean(x1_t*(4*x1_k),x2_k)", "0.1", TOKENS),
]
ROUNDING = 1e-9


def neurons_at(proof, X):
    """A function for a form's values, with the axes (point, token), if no carrier clips."""
    n = X.shape[2]
    known = {input_name("own", i): X[:, i] for i in range(X.shape[1])} | {CONSTANT: 1}
    known |= {input_name("position", j): np.arange(n) == j for j in range(n)}

    @cache
    def neuron(name):
        if name in known:
            return known[name]
        if name not in proof.neurons._heads:
            return np.maximum(of(proof.neurons.incoming(name).form), 0)
        head = proof.neurons.attended(name)
        logits = sum(
            (of(q)[..., None] * of(k)[:, None] for q, k in head.scores), np.zeros((1, 1, n))
        )
        return (softmax(logits, axis=2) * of(head.value)[:, None]).sum(axis=2)

    def of(form):
        return sum((float(w) * neuron(name) for name, w in form.items()), 0 * X[:, 0])

    return of


@pytest.mark.parametrize(("text", "eps", "options"), CASES, ids=[case[0] for case in CASES])
def test_neurons_keep_their_ranges_and_pass_on_no_more_than_is_counted(text, eps, options):
    """The inputs are given an error, as if earlier parts had computed them."""
    result, targets = compiled(text, eps, **options)
    graph, witness = result.graph, read_witness(result.network.witness)
    X = points(graph.domain, 2000)
    truth, X = true_values(targets, X)[:, 0], X.reshape(len(X), *graph.domain.shape)
    for error in Fraction(0), Fraction(1, 50):
        with ctx.workprec(128):
            proof = WitnessProof(result.network, graph, witness.places)
            for part, place in zip(graph.parts, witness.places, strict=True):
                proof.add(part, replace(place, error=place.error + 100 * error))
                if part.kind == "own":
                    proof.errors[-1] = error
        of = neurons_at(proof, X + float(error) * np.random.default_rng(1).choice([-1, 1], X.shape))
        for name, (low, high) in proof.spans.items():
            if name >= 0:
                assert (
                    low - ROUNDING <= of({name: 1}).min() <= of({name: 1}).max() <= high + ROUNDING
                )
        [output] = graph.outputs
        missed = abs(of(output.computed(proof.values)) - truth).max()
        assert missed <= output.error(proof.errors) + ROUNDING


@pytest.mark.parametrize("bits", [1, 3, 6])
@pytest.mark.parametrize("text", ["pi", "x-3*e", "pi*y", "-sqrt(2)*x", "e*(y+pi)", "max(e,x/9,pi)"])
def test_the_slack_covers_constants_that_are_rounded_coarsely(text, bits):
    targets = read(text, **PLANE)
    graph, X = Formulas(targets, 0, bits).graph(Strategy()), points(targets[0].domain, 40)
    [output] = graph.outputs
    assert all(part.kind == "own" for part in graph.parts)
    value = sum(float(w) * X[:, graph.parts[i].index] for i, w in output.weights)
    missed = abs(value + float(output.form.get(CONSTANT, 0)) - true_values(targets, X)[:, 0, 0])
    assert 0 < missed.max() <= output.error([0] * len(graph.parts)) + ROUNDING
