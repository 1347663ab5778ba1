import itertools
import random
from decimal import Decimal, localcontext
from fractions import Fraction

import flint
import pytest
import sympy

from lemmaformer import InputError, Transformer, forward, measure
from lemmaformer.capacity import capacity_of
from lemmaformer.capacity.covering import chain, entropy_bound, envelope, printed_constant
from lemmaformer.capacity.layers import AttentionClass, EmbeddingClass, FeedForwardClass
from lemmaformer.capacity.members import frobenius, member
from lemmaformer.capacity.oracle import risk_bound
from lemmaformer.evaluate import Balls
from lemmaformer.evidence import at_most
from lemmaformer.network import Affine, Attention, Embedding, FeedForward, Matrix

BALLS = Balls(128)
EMBEDDING = EmbeddingClass(d_in=4, d_out=9, n=25, B=2)
BLOCK = FeedForwardClass(d_in=9, d_out=4, n=25, L=3, W=49, B=2)
ATTENTION = AttentionClass(d=4, n=25, H=3, S=7, B=2)
SMALL = [
    EmbeddingClass(d_in=2, d_out=3, n=2, B=2),
    FeedForwardClass(d_in=3, d_out=2, n=2, L=2, W=3, B=2),
    AttentionClass(d=2, n=2, H=2, S=1, B=2),
    FeedForwardClass(d_in=2, d_out=1, n=2, L=1, W=1, B=2),
]


def build(classes, weights, **options):
    embedding, *layers = (member(kind, weights) for kind in classes)
    return Transformer(embedding, layers, **options)


def scalar_network(weight, depth=1, **options):
    affine = Affine(Matrix.from_rows([[weight]]), Matrix((1, 1)))
    return Transformer(Embedding.identity(1, 1), [FeedForward([affine] * depth)], **options)


@pytest.mark.parametrize(
    ("kind", "growth", "parameters", "inputs"),
    [
        (EMBEDDING, 2 * 30 * 2 * 11, 2 * 30 * 11, 12),
        (BLOCK, 2 * 30 * 3 * 49**2 * 8 * 11, 4 * 9 * 8 * 25 * 9 * 7**9 * 32 * 11, 6 * 49**2 * 8),
        (ATTENTION, 2 * 4 * 5 * 21 * 4 * 11, 3 * 80 * 147 * 8 * 11**3, 6 * 80 * 147 * 16 * 11**2),
    ],
)
def test_the_constants_are_the_papers(kind, growth, parameters, inputs):
    assert kind.growth(11) == growth
    assert kind.parameter_change(11) == parameters
    assert kind.input_change(11) == inputs


def test_the_chain_gives_each_layer_the_radius_before_it():
    embedding = EmbeddingClass(d_in=1, d_out=1, n=1, B=2)
    attention = AttentionClass(d=1, n=1, H=1, S=1, B=1)
    assert chain([embedding, attention], 3) == (24, 6 * 12**2 * 6 + 3 * 12**3)


def test_the_printed_constant_has_the_papers_exponents():
    d_in, d_0, d_1, d_2, d_out, n, L, W, H, S, a, b, c = sympy.symbols("x:13", positive=True)
    found = printed_constant(
        [d_in, d_0, d_1, d_2, d_out], n=n, L=L, W=W, H=H, S=S, B_EB=a, B_FF=b, B_SA=c
    )
    dimensions = n**12 * sympy.sqrt(d_in**5 * d_out) * d_0**5 * d_1**10 * d_2**6
    rest = H**5 * S**9 * L**11 * W ** (13 * (L - 1)) * a**5 * b ** (13 * L) * c**18
    assert sympy.simplify(found / (6 * 36 * 4**10 * dimensions * rest)) == 1


def test_the_closed_forms():
    sizes = {"n": 3, "L": 2, "W": 5, "H": 7, "S": 11, "B_EB": 13, "B_FF": 17, "B_SA": 19}
    base = 6 * 8 * 3 * 4 * 7 * 121 * 13 * 19**4 * 85**4
    assert envelope(K=1, dimension=2, **sizes) == base**36
    entropy = entropy_bound([(3, 2), (5, 1)], 6, Fraction(1, 2))
    assert entropy == 3 * sympy.log(25) + 5 * sympy.log(13)
    risk = risk_bound(
        B=3, sigma=2, m=Fraction(4), epsilon=2, entropy=8, approximation=5, integral=6
    )
    assert risk == 2688 * 6 + (2**19 + 20) * 4 + 146 * 25 + 18


@pytest.mark.parametrize("seed", range(6))
def test_real_networks_keep_to_the_bounds(seed):
    generator = random.Random(seed)
    weights = [2 if seed == 0 else generator.choice([-2, 0, 1, 2]) for _ in range(60)]
    step = Fraction(1, 1000)
    moved = [w - step if w > 0 else w + step for w in weights]
    first, second = (build(SMALL, iter(ws)) for ws in (weights, moved))
    X = [[1, 1], [1, seed % 2]]
    bounds = capacity_of(build(SMALL, itertools.repeat(2)))
    Y, Z = (forward(network, X, BALLS) for network in (first, second))
    assert at_most(frobenius(Y, BALLS), bounds.output_norm)
    assert at_most(frobenius(Y, BALLS, minus=Z), Fraction(bounds.parameter_lipschitz) * step)


def test_the_numbers_are_the_formulas_rounded_up():
    network = build(SMALL, itertools.repeat(-2))
    found, sizes = capacity_of(network, resolution="1/8"), measure(network)
    assert (sizes.M_EB, sizes.M_FF, sizes.M_SA) == (12, 23, 16)
    output, lipschitz = chain(SMALL, 2)
    printed = printed_constant([2, 3, 2, 1], n=2, L=2, W=3, H=2, S=1, B_EB=2, B_FF=2, B_SA=2)
    exact = [2, output, lipschitz, printed, 51 * sympy.log(1 + 16 * lipschitz)]
    names = ["input_norm", "output_norm", "parameter_lipschitz", "printed_lipschitz", "entropy"]
    for name, value in zip(names, exact, strict=True):
        assert at_most(value, getattr(found, name))
        assert at_most(getattr(found, name), value * sympy.Rational(1001, 1000))


def test_weights_below_one_count_as_one():
    assert capacity_of(scalar_network("1/1000")) == capacity_of(scalar_network(1))
    assert capacity_of(scalar_network(0)).parameter_lipschitz == 10


def test_the_domain_sets_the_input_norm():
    assert capacity_of(scalar_network(1, domain=((-7, 3),))).parameter_lipschitz == 70
    assert capacity_of(scalar_network(1, domain=((0, Fraction(1, 9)),))).input_norm == 1


def test_astronomical_constants_whatever_the_callers_precision():
    network = scalar_network(3 * 10**20_000, depth=500)
    with flint.ctx.workprec(8), localcontext(prec=2):
        found = capacity_of(network)
        assert flint.ctx.prec == 8
    # 2 · 2 · 500 · 3^500 = 7.27206e241
    assert found.output_norm == Decimal("7.273e10000241")


def test_layers_without_neurons_or_heads():
    empty = FeedForward(
        [Affine(Matrix((0, 1)), Matrix((0, 1))), Affine(Matrix((1, 0)), Matrix.column([1]))]
    )
    network = Transformer(Embedding.identity(1, 1), [empty, Attention(1, []), empty])
    assert capacity_of(network).output_norm == 2 * 4 * 2 * 4


def test_the_norm_of_a_ball_around_zero_is_finite():
    norm = frobenius([[flint.arb(0, 1)]], BALLS)
    assert norm.is_finite() and norm.contains(0) and norm.contains(1)
    assert frobenius([[4, 1], [0, 5]], minus=[[1, 1], [0, 1]]) == 5


@pytest.mark.parametrize("resolution", [0, "-1", "nan", "fine"])
def test_a_resolution_must_be_a_positive_number(resolution):
    with pytest.raises(InputError, match=r"must be above 0|not a number"):
        capacity_of(scalar_network(1), resolution=resolution)


def test_a_bare_layer_is_refused():
    with pytest.raises(InputError, match="standard Transformer"):
        capacity_of(Embedding.identity(1, 1))
