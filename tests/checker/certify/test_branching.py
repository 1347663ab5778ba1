"""Branch and bound: never a false proof, and close to the truth."""

import random
from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lemmaformer import InputError, certify_network, save
from lemmaformer.checker.bounds import value_at
from lemmaformer.checker.certify import affine, branching, refutation
from lemmaformer.checker.certify.affine import bound
from lemmaformer.checker.certify.steps import StepGraph
from lemmaformer.checker.certify.tape import tape_of
from lemmaformer.checker.language.parser import parse
from lemmaformer.evaluate import Balls, forward, forward_batch
from lemmaformer.evaluate.numbers import ball_bounds
from lemmaformer.network import (
    ClaimedError,
    Embedding,
    OrdinaryTransformer,
    Readout,
    block,
    compose,
    relu,
    variables,
)
from lemmaformer.network.forms import combine
from random_networks import generators, ordinary, soft_maximum, transformer

TARGETS = [
    "0",
    "sin(x11+2*x12)/2 - pi",
    "max(x11,x12)*min(x12,1/3)",
    "abs(x11-x12)^2*exp(-x12)*e",
    "sqrt(x11)/(1+x12) + x11*x11*x12",
]
SOFT_MAXIMUM = "(x11*exp({0}*x11)+x12*exp({0}*x12))/(exp({0}*x11)+exp({0}*x12))"


def bare(inputs, function):
    x = variables(inputs)
    return compose(Embedding.identity(inputs, 1), block(x, [function(*x)]))


def exact_difference(network, f, point, token=0):
    n = network.tokens
    X = [point[i : i + n] for i in range(0, len(point), n)]
    low, high = ball_bounds(forward(network, X, Balls(300))[0][token])
    least, most = value_at(f, point, bits=300)
    return low - most, high - least


def difference(network, f, token=0, descending=0):
    graph = StepGraph(f.dimension, descending)
    y = graph.of_network(network, f.box)[token]
    return tape_of(graph, [combine([(1, y), (-1, graph.of_target(f))])])


def bounds_on(tape, centre, radii):
    centre, radii = np.array([centre], dtype=float), np.array([radii], dtype=float)
    found = bound(tape, centre - radii, centre + radii)
    return found.low.item(), found.high.item()


def check_boxes(rng, network, f, descending=0):
    tape = difference(network, f, -1, descending)
    for depth in (1, 2, 4, 7, 45):
        radii = [F(1, 2 ** (depth + rng.randrange(2) * (not descending))) for _ in f.box]
        centre = [r * (2 * rng.randrange(int(1 / (2 * r))) + 1) for r in radii]
        if descending:
            centre[1] = centre[rng.randrange(2)]
            centre[:descending] = sorted(centre[:descending], reverse=True)
        low, high = bounds_on(tape, centre, radii)
        for _ in range(4):
            t = [rng.choice([-1, 1, F(rng.randint(-9, 9), 9)]) for _ in radii]
            point = [c + r * s for c, r, s in zip(centre, radii, t, strict=True)]
            point[:descending] = sorted(point[:descending], reverse=True)
            least, most = exact_difference(network, f, point, token=-1)
            assert low <= least and most <= high
    assert high - low < 1e-4


@settings(max_examples=40)
@given(generators, st.sampled_from(TARGETS), st.sampled_from([(1, 2), (2, 2), (1, 3), (1, 4)]))
def test_no_exact_error_exceeds_the_bound_of_its_box(rng, target, shape):
    check_boxes(rng, transformer(rng, *shape, outputs=1, length=2), parse(target, shape))


@pytest.mark.parametrize("seed", range(24))
def test_nor_does_it_through_norms_gelus_and_masks(seed):
    rng, shape, symmetric = random.Random(seed), [(1, 3), (2, 2), (1, 4)][seed % 3], seed % 2
    network = ordinary(rng, *shape, 1, rng.choice([2, 4, 6]), rng.choice([1, 2]), symmetric)
    check_boxes(rng, network, parse(rng.choice(TARGETS), shape), shape[1] * symmetric)


@pytest.mark.parametrize(
    "limits", [{"_MOST_SYMBOLS": 0}, {"_MOST_SYMBOLS": 9}, {"_MOST_QUADRATIC": 0}], ids=str
)
@pytest.mark.parametrize("symmetric", [False, True])
def test_nor_with_fewer_symbols(monkeypatch, limits, symmetric):
    for name, value in limits.items():
        monkeypatch.setattr(affine, name, value)
    rng = random.Random(1)
    network = ordinary(rng, 1, 3, 1, symmetric=symmetric)
    check_boxes(rng, network, parse(TARGETS[2], (1, 3)), 3 * symmetric)


@pytest.mark.parametrize("seed", range(4))
def test_an_ordinary_networks_largest_error_is_enclosed(seed):
    network = ordinary(random.Random(seed), 1, 2, 1, symmetric=seed % 2)
    found = certify_network(network, "x11*x12")
    X = np.random.default_rng(0).uniform(-0.1, 1.1, (2000, 1, 2)).clip(0, 1)
    sampled = abs(forward_batch(network, X) - X.prod(axis=2, keepdims=True)).max()
    assert found and sampled <= found.bound <= F(101, 100) * found.error
    assert certify_network(network, "x11*x12", eps=found.error * F(9, 10)).outcome == "refuted"


def test_a_readout_has_one_target_for_each_row():
    last = OrdinaryTransformer(Embedding.identity(2, 3), [Readout(2)])
    assert certify_network(last, ["x13", "x23"], eps=1e-9)
    assert "y21 errs" in certify_network(last, ["x13", "mean(x2_k)"], eps=0.1).reason
    with pytest.raises(InputError, match="no token t"):
        certify_network(last, ["x1_t", "x2_t"], eps=1)


@pytest.mark.parametrize("tokens", [2, 3])
def test_the_bound_holds_and_closes_quadratically_where_attention_is_all(tokens):
    network, f = soft_maximum(3, tokens), parse("x11*x12", (1, tokens))
    tape, centre = difference(network, f), [F(5, 8), F(3, 8), F(1, 2)][:tokens]
    for radius in F(1, 4), F(1, 16), F(1, 256):
        grid = np.array(np.meshgrid(*[[-1, 0, 1]] * tokens)).reshape(tokens, -1).T.tolist()
        points = [[c + radius * t for c, t in zip(centre, row, strict=True)] for row in grid]
        values = [exact_difference(network, f, point)[0] for point in points]
        low, high = bounds_on(tape, centre, [radius] * tokens)
        assert 0 <= min(values) - F(low) <= 8 * radius**2
        assert 0 <= F(high) - max(values) <= 8 * radius**2


def test_errors_that_cancel_are_not_counted():
    def twice(x):
        kink = relu(2 * x - 1)
        return relu(kink + 5) - relu(kink + 3)

    tape = difference(bare(1, twice), parse("0", (1, 1)))
    assert bounds_on(tape, [0.5], [0.5]) == pytest.approx((2, 2), abs=1e-9)


@pytest.mark.parametrize(
    ("target", "least", "most"),
    [
        ("(x11-1/2)*(2*x11-1)", 0, 1 / 2),
        ("(x11-1/2)*(1-2*x11)", -1 / 2, 0),
        ("(x11-1/2)*(x21-1/2) + 1", 3 / 4, 5 / 4),
        ("(x11-1/2)*(x21-1/2) - (x21-1/2)*(x11-1/2+x11-x11)", 0, 0),
        ("x11*x21", 0, 1),
        ("(x11-2)*(x21+1)", -4, -1),
    ],
)
def test_products_are_bounded_exactly_where_they_can_be(target, least, most):
    tape = difference(bare(2, lambda x, y: 0 * x), parse(target, (2, 1)))
    low, high = bounds_on(tape, [0.5, 0.5], [0.5, 0.5])
    assert -most - 1e-9 < low < -most and -least < high < -least + 1e-9


@pytest.mark.parametrize("scale", [10**3, 10**8, 10**16, 10**30])
def test_rounding_hides_no_error(scale):
    """In floats the two neurons are equal, or nearly. Exactly, they differ by 1/7."""
    network = bare(
        1, lambda x: relu(x * F(scale, 3) + scale + F(1, 7)) - relu(x * F(scale, 3) + scale)
    )
    tape = difference(network, parse("0", (1, 1)))
    for centre in np.linspace(0.1, 0.9, 9):
        low, high = bounds_on(tape, [centre], [0])
        assert low < F(1, 7) < high < low + scale * 1e-10


def test_a_weight_that_underflows_hides_no_error():
    """The huge factor has the weight 2^-1099, which is 0 in floats."""
    f = parse("2^-600*((2^790*abs(2*x11-1))*(2^-499*(x11+100)))", (1, 1))
    low, high = bounds_on(difference(bare(1, lambda x: 0 * x), f), [0.5], [0.5])
    assert not (low > -101 * 2.0**-309 or high < 0)


@pytest.mark.parametrize("seed", range(4))
def test_the_largest_error_is_enclosed_and_decides_eps_on_either_side(seed):
    network = transformer(random.Random(seed), 1, 2, outputs=1, length=2)
    found = certify_network(network, TARGETS[1])
    assert found and found.eps is None and found.error <= found.bound <= F(101, 100) * found.error
    assert "largest error lies between" in found.reason and "apart" not in found.reason
    f, point = parse(TARGETS[1], (1, 2)), list(found.point[0])
    assert (
        max(abs(x) for t in (0, 1) for x in exact_difference(network, f, point, t)) >= found.error
    )
    assert certify_network(network, TARGETS[1], eps=found.bound).bound >= found.error
    refuted = certify_network(network, TARGETS[1], eps=found.error * F(999, 1000))
    assert refuted.outcome == "refuted" and refuted.error <= found.bound


def test_a_known_largest_error_is_found_to_a_percent():
    # With u = |x11 - x12| the error is u / (1 + exp(4u)), whose maximum is W(1/e) / 4.
    found = certify_network(soft_maximum(4), "max(x11,x12)")
    assert found.error <= F("0.0696162") and F("0.0696161") <= found.bound <= F("0.07032")
    assert 0 < found.cells < 2000
    assert certify_network(soft_maximum(4), SOFT_MAXIMUM.format(4), eps="1e-2")


def test_every_entry_has_its_own_target():
    network, mean = soft_maximum(1), SOFT_MAXIMUM.format(1)
    assert certify_network(network, [mean, f"{mean}+x11/10"], eps="0.11")
    refuted = certify_network(network, [mean, f"{mean}+x11/10"], eps="0.09")
    assert refuted.outcome == "refuted" and "y12" in refuted.reason


def test_the_box_may_be_the_users():
    found = certify_network(soft_maximum(4), "max(a,b)", variables={"a": (3, 4), "b": (3.5, 3.5)})
    assert found.error <= F("0.0696162") <= found.bound + F(1, 10**7)
    assert found.point[0][1] == F(7, 2) and "a in [3, 4]" in found.reason


@pytest.mark.parametrize(
    "sharpness", [10**100, 10**400, -(10**400)], ids=["1e100", "1e400", "-1e400"]
)
def test_huge_logits_are_undecided(sharpness):
    target = "max(x11,x12)" if sharpness > 0 else "min(x11,x12)"
    found = certify_network(soft_maximum(sharpness), target, eps="0.1")
    assert found.outcome == "undecided" and "floating point" in found.reason
    assert (certify_network(soft_maximum(sharpness), target).bound or 1e99) > 1e80


def test_a_target_that_overflows_is_not_proved():
    assert not certify_network(soft_maximum(1), "exp(800*x11)-exp(800*x11+1e-400)", eps=2)


@pytest.mark.parametrize("place", [F(1, 3), F(7, 10), F(1, 10**6)])
def test_a_spike_is_never_proved_away(place):
    in_target = f"max(x11,x12) + max(0, 1 - 2e12*abs(x12 - {place}))"
    assert certify_network(soft_maximum(4), in_target, eps="0.1").outcome == "refuted"
    (y,) = variables(1)
    s = (y - place) * (2 * 10**12)
    spiked = compose(soft_maximum(4), block([y], [y + relu(s + 1) - 2 * relu(s) + relu(s - 1)]))
    found = certify_network(spiked, "max(x11,x12)", eps="0.1")
    assert found.outcome == "refuted" or "too coarse" in found.reason


def test_an_error_that_equals_eps_is_undecided_at_once():
    found = certify_network(soft_maximum(1), SOFT_MAXIMUM.format(1), eps=0)
    assert found.outcome == "undecided" and "too coarse" in found.reason


@pytest.fixture
def clock(monkeypatch):
    """Each task of the search takes a second, and nothing else takes time."""
    tasks, examine = [], branching._examine
    monkeypatch.setattr(branching, "_examine", lambda task: tasks.append(task) or examine(task))
    monkeypatch.setattr("time.monotonic", lambda: len(tasks))


def test_when_time_runs_out_the_best_enclosure_is_kept(clock):
    found = certify_network(soft_maximum(4), "max(x11,x12)", timeout=4)
    assert found and found.error <= F("0.0696162") and F("0.071") < found.bound < 1
    assert "1% apart, because the time ran out" in found.reason
    decision = certify_network(soft_maximum(4), "max(x11,x12)", eps="0.07", timeout=4)
    assert decision.outcome == "undecided" and decision.bound is None
    assert "time ran out" in decision.reason and "best bound shown" in decision.reason
    nothing = certify_network(soft_maximum(4), "max(x11,x12)", timeout=0)
    assert nothing.outcome == "undecided" and nothing.error > F("0.069")


def test_sampling_minds_the_timeout_too(monkeypatch):
    looks, value_at = [], refutation.value_at
    monkeypatch.setattr(
        refutation, "value_at", lambda *a, **k: looks.append(a) or value_at(*a, **k)
    )
    monkeypatch.setattr("time.monotonic", lambda: len(looks))
    found = certify_network(soft_maximum(1, 20), "x1_t", eps="0.9", timeout=3)
    assert "time ran out" in found.reason and len(looks) == 4


def test_a_network_of_ours_alone_may_take_its_time_to_be_read(monkeypatch):
    seconds = iter(range(10**9))
    monkeypatch.setattr("time.monotonic", lambda: next(seconds))
    theirs = bare(1, lambda x: relu(x))
    ours = replace(theirs, claimed_error=ClaimedError((), "inf", F(1)))
    assert "time ran out" in certify_network(theirs, "x11", eps=0, timeout=2).reason
    assert certify_network(ours, "x11", eps=0, timeout=2)
    assert certify_network(theirs, "x11", eps=0, timeout=0)


def test_a_share_errs_only_as_far_as_its_value_is_from_the_mean():
    """Two tokens near 1 share all the attention. That the first is far below them costs nothing."""
    tape = difference(soft_maximum(40, 3), parse("0", (1, 3)))
    low, high = bounds_on(tape, [0, 0.9, 0.9], [0, 0.025, 0.025])
    assert 0.86 < low < 0.875 and 0.925 < high < 0.94


def test_progress_is_the_share_that_is_settled():
    calls = []
    certify_network(
        soft_maximum(4), "max(x11,x12)", eps="0.07", progress=lambda *c: calls.append(c)
    )
    assert calls == sorted(calls) and calls[0] == (0, 1000) and calls[-1] == (1000, 1000)
    assert len(set(calls)) > 2


@pytest.mark.parametrize("most", [10**6, 50])
def test_the_answer_is_the_same_however_the_boxes_are_dealt(monkeypatch, most):
    network, target = soft_maximum(4, tokens=3), "max(x11,x12,x13)+x11/1e9"
    whole = certify_network(network, target, eps="0.13")
    monkeypatch.setattr(branching, "boxes_at_once", lambda tape: 16)
    monkeypatch.setattr(branching, "ROUND_TASKS", 4)
    monkeypatch.setattr(branching, "MOST_BOXES", most)
    dealt = certify_network(network, target, eps="0.13", jobs=1 if most == 50 else 2)
    assert whole and dealt.cells == whole.cells > 50
    assert float(dealt.bound) == pytest.approx(float(whole.bound))


def test_too_many_tokens_can_only_be_refuted():
    assert "more than 16 tokens" in certify_network(soft_maximum(1, 17), "0", eps=2).reason
    assert certify_network(soft_maximum(1, 17), "0", eps="0.5").outcome == "refuted"


def test_the_command_needs_no_eps(cli, tmp_path):
    save(soft_maximum(4), tmp_path / "net.json")
    done = cli("certify", tmp_path / "net.json", "max(x11,x12)", "--jobs", 1, "--timeout", 60)
    assert done.status == 0 and "between 0.069" in done.out and "x12 = " in done.out
