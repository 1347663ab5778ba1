"""Each strategy's graph is the user's formula, and each quantity stays in its range."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from compiled_formulas import points, random_formula, read, true_values
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.rewriting.identities import Strategy
from lemmaformer.checker.rewriting.lowering import Formulas
from lemmaformer.checker.rewriting.spans import NoSpan
from lemmaformer.network.forms import CONSTANT

STRATEGIES = [
    Strategy(),
    Strategy(divide_once=True, reflect=True),
    Strategy(logarithms=3),
    Strategy(logarithms=2, softplus=True, reflect=True),
    Strategy(logarithms=2, softplus=True, divide_once=True, fuse=False),
]


def evaluate(graph, X):
    """The graph's outputs, by the definitions of its parts. Each value is (point, token)."""
    d, n = graph.domain.shape
    X, values = X.reshape(len(X), d, n), []

    def of(quantity):
        value = np.full((len(X), n), float(quantity.form.get(CONSTANT, 0)))
        value += sum(float(w) * values[i] for i, w in quantity.weights)
        low, high = map(float, quantity.span)
        room = 1e-7 * (1 + abs(low) + abs(high))
        assert low - room <= value.min() and value.max() <= high + room
        return value

    def average(value, *scores):
        pairs = zip(scores[::2], scores[1::2], strict=True)
        logits = sum((q[:, :, None] * k[:, None, :] for q, k in pairs), np.zeros((len(X), n, n)))
        return (softmax(logits, axis=2) * value[:, None, :]).sum(axis=2)

    for part in graph.parts:
        meanings = {
            "own": lambda part=part: X[:, part.index],
            "position": lambda part=part: np.tile(np.arange(n) == part.index, (len(X), 1)),
            "same": lambda a: a,
            "square": np.square,
            "curve": lambda a, part=part: in_floats(part.function, [a]),
            "max": np.maximum,
            "average": average,
            "peak": lambda a: a.max(axis=1, keepdims=True) + 0 * a,
        }
        values.append(meanings[part.kind](*map(of, part.arguments)))
    return np.stack([of(output) for output in graph.outputs], axis=1)


def check(targets, effort=0):
    X = points(targets[0].domain, 200)
    formulas, truth = Formulas(targets, effort, 80), true_values(targets, X)
    for strategy in STRATEGIES:
        assert np.allclose(evaluate(formulas.graph(strategy), X), truth, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(("seed", "tokens"), list(product(range(20), [False, True])))
def test_random_formulas_keep_their_values(seed, tokens):
    text, options = random_formula(seed, tokens)
    check(read(text, **options))


@pytest.mark.parametrize(
    "text",
    [
        "a*c/(b-2)",  # Negative factors have logarithms of their sizes.
        "a*b*c",  # A factor of both signs has none.
        "sqrt(b^2)*a",
        "sqrt(a*c*(b-2))*a",
        "log(c*(b-2))*a",
        "(c^2)^(3/2)/a",
        "1/(1+a/c^2+a*exp(b))*a",
        "sin(40*a)+cos(9*b)*sin(5*c)",
        "(2*a+4*b)^2/(a+2*b+2)",
        "max(a,3)+min(c,b,1)+abs(c)",
        "e*pi*a*b+sqrt(2)*c+log(3)",
    ],
)
def test_identities_are_used_only_where_they_hold(text):
    check(read(text, variables={"a": (1, 2), "b": (-1, 1.5), "c": (-3, -0.5)}))


@pytest.mark.parametrize(
    "texts",
    [
        "mean(sin(x1_t-x1_k))+mean(cos(x2_t+x1_k))",
        "mean(exp(x1_t-2*x2_k))",
        "mean((x1_t-x1_k)^3)",
        "mean(abs(x1_t-x1_k))",
        "softmean(-abs(x1_t-x1_k), x2_k)",
        "softmean(x1_t*x1_k+x2_t*x2_k+x1_t, x2_k*x1_t+x2_t)",
        "mean(x2_k*softmean(x1_t*x1_k, x2_k))",
        "max(x1_k-x2_t)-min(x1_t*x2_k)",
        "mean((x1_k-mean(x1_k))^2)+x12",
        ["x11", "x12*x23", "1", "x1_t", "mean(x2_k)", "-x1_t*x2_t"],
    ],
)
def test_tokens_keep_their_meaning(texts):
    check(read(texts, shape="2x3", domain=(-1, 2)))


def test_more_effort_removes_a_false_pole():
    targets = read("1/(x^2-2*x*y+y^2+0.1)", variables={"x": (0, 2), "y": (0, 2)})
    with pytest.raises(NoSpan):
        Formulas(targets, 0, 80).graph(Strategy())
    assert Formulas(targets, 1, 80).graph(Strategy()).outputs[0].span[1] < 11


def test_the_order_of_terms_and_of_requests_does_not_matter():
    box = {"a": (1, 2), "b": (1, 3), "c": (Fraction(1, 2), 4)}
    first, second = (
        Formulas(read(text, variables=box), 0, 80)
        for text in ("a*b/(c+a*c+b)+sin(a)", "sin(a)+b/(b+c*a+c)*a")
    )
    forwards = [first.graph(strategy) for strategy in STRATEGIES]
    assert forwards[::-1] == [second.graph(strategy) for strategy in STRATEGIES[::-1]]
