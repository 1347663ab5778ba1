import json
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
import sympy
from mpmath import mp

from lemmaformer import InputError, approximate, certify_network, load, save
from lemmaformer.constructions.compact.approximator import compact_network, median_of
from lemmaformer.constructions.compact.grids import shifted_grids
from lemmaformer.constructions.compact.horner import multiply
from lemmaformer.constructions.polynomials import PiecewisePolynomial
from lemmaformer.evaluate import forward, forward_batch
from lemmaformer.network import (
    Attention,
    ClaimedError,
    Embedding,
    Matrix,
    block,
    compose,
    head,
    parallel,
    rational,
    relu,
    variables,
)

# Written by version 0.1.0, with no meta and no claimed error. Never regenerate it.
FROZEN = Path(__file__).with_name("frozen_network.json")
TARGET, EPS = "sin(x11+2*x12)/2", F(1, 10)


@pytest.fixture(scope="module")
def frozen():
    return load(FROZEN)


def true_error(network, point):
    """The error against TARGET at a point, from the exact forward pass."""
    ((x11, x12),) = point
    with mp.workprec(200):
        wanted = mp.sin(mp.mpf(1) * (x11 + 2 * x12)) / 2
        return max(abs(rational(wanted) - y) for y in forward(network, point)[0])


def sampled_error(network):
    """The largest error on a grid that holds the edges and the middles of all strips."""
    x11, x12 = (x.ravel() for x in np.meshgrid(np.linspace(0, 1, 33), np.linspace(0, 1, 33)))
    Y = forward_batch(network, np.stack([x11, x12], axis=1)[:, None, :])
    return abs(Y - np.sin(x11 + 2 * x12)[:, None, None] / 2).max()


def bare(d, n, formula):
    X = variables(d)
    return compose(Embedding.identity(d, n), block(X, [formula(*X)]))


def test_the_frozen_network_is_still_certified(frozen):
    certificate = certify_network(frozen, TARGET, eps=EPS)
    assert certificate and certificate.outcome == "proved"
    assert sampled_error(frozen) <= certificate.bound <= EPS


def test_one_copy_is_decided_close_to_its_true_error():
    network = approximate(TARGET, shape="1x2", eps="1e-2", construction="compact")
    seen = F(sampled_error(network))
    assert certify_network(network, TARGET, eps=seen * F(5, 4))
    assert certify_network(network, TARGET, eps=seen * F(19, 20)).outcome == "refuted"


def test_a_refutation_gives_a_point_and_its_error(frozen):
    refuted = certify_network(frozen, TARGET, eps=F(sampled_error(frozen)) * F(9, 10))
    assert not refuted and refuted.outcome == "refuted" and refuted.bound is None
    assert refuted.eps < refuted.error
    assert float(true_error(frozen, refuted.point)) == pytest.approx(float(refuted.error))


def test_claims_in_the_file_count_for_nothing(frozen):
    claim = ClaimedError(("x11",), "inf", EPS)
    boastful = replace(frozen, claimed_error=claim, domain=((F(0), F(0)),) * 2, meta={"ok": True})
    assert certify_network(boastful, "x11", eps=EPS).outcome == "refuted"
    assert certify_network(boastful, TARGET, eps=EPS) == certify_network(frozen, TARGET, eps=EPS)


@pytest.mark.parametrize("width", [F(1, 10**12), F(1, 10**40)])
@pytest.mark.parametrize("place", [F(3141592653589, 10**13), F(13, 32), F(1, 2)])
def test_a_narrow_spike_is_found(frozen, width, place):
    def spike(x):
        u = 2 * (x - place) / width
        return relu(u + 1) - 2 * relu(u) + relu(u - 1)

    both = parallel(frozen, bare(1, 2, spike), shared_input=True)
    good, extra = variables(2)
    spiked = compose(both, block([good, extra], [good + 1000 * extra]))
    certificate = certify_network(spiked, TARGET, eps=EPS)
    assert certificate.outcome == "refuted"
    assert place in certificate.point[0] and true_error(spiked, certificate.point) > 999


def test_a_spike_in_one_copy_is_outvoted_and_in_two_is_found():
    def vote(x, place):
        """1 + x and a spike, which ends at a falling ReLU unit and so is excused as a strip."""
        u = 10**12 * (x - place)
        rising, falling = relu(u), relu(1 - u)
        return 1 + x + 1000 * relu(rising - relu(rising - falling))

    def certified(*places):
        network = bare(1, 1, lambda x: median_of([vote(x, place) for place in places]))
        return certify_network(network, "1+x11", eps="1e-9")

    assert certified(F(1, 3), F(1, 5), F(1, 7))
    assert certified(F(1, 3), F(1, 3), F(1, 7)).outcome == "refuted"


def test_a_point_is_given_with_few_decimals():
    def peak(x):
        return relu(1 - relu(3000 * x - 1000) - relu(1000 - 3000 * x))

    assert certify_network(bare(1, 1, peak), "0", eps="0.999").point == ((F("0.33333333"),),)


def test_a_narrow_spike_of_the_target_is_not_missed(frozen):
    spiked = f"{TARGET} + max(0, 1 - 1e12*abs(x11-0.3141592653589))"
    assert certify_network(frozen, spiked, eps=EPS).outcome != "proved"


def test_copies_that_share_their_strips_are_not_excused():
    def network(grids):
        ramps = [
            PiecewisePolynomial(
                g,
                ((0,), (1,)),
                {(k,): [[s.centre, s.scale]] for k, s in enumerate(g.axes[0])},
            )
            for g in grids
        ]
        return compact_network((1, 1), ramps, tolerance=F(1, 10**6))

    a, b, c = shifted_grids([2])
    assert certify_network(network([a, b, c]), "x11", eps="1e-5")
    assert certify_network(network([a, b, b]), "x11", eps="1e-5").outcome == "refuted"
    loose = certify_network(network([a, b, b]), "x11", eps=1, timeout=0)
    assert loose.outcome == "undecided" and "strips of half" in loose.reason


def test_a_product_used_outside_its_range_is_not_taken_for_one():
    def network(reach):
        return bare(2, 1, lambda x, y: multiply(2 * x - 1, reach * (2 * y - 1), F(1), 8))

    assert certify_network(network(1), "(2*x11-1)*(2*x21-1)", eps=F(1, 4**9)).bound == F(1, 4**9)
    assert not certify_network(network(1), "(2*x11-1)*(2*x21-1)", eps=F(99, 100 * 4**9))
    assert certify_network(network(3), "3*(2*x11-1)*(2*x21-1)", eps="1e-3").outcome == "refuted"


def test_small_handmade_networks_are_proved_by_subdivision():
    kink = bare(1, 2, lambda x: relu(3 * x - 1) + relu(1 - 3 * x))
    assert certify_network(kink, ["abs(3*x11-1)", "abs(3*x12-1)"], eps="1e-20")
    assert certify_network(kink, "abs(3*x11-1)", eps="0.5").outcome == "refuted"
    larger = bare(2, 1, lambda x, y: y + relu(x - y))
    assert certify_network(larger, "max(x11,x21)", eps="0.1")
    assert certify_network(larger, "max(x11,x21)", eps="1e-6", timeout=0).outcome == "undecided"
    assert certify_network(larger, "max(x11,x21)", eps="1e-12")
    assert certify_network(bare(1, 1, lambda x: x / 2), "x11/2", eps=0).bound == 0


def test_attention_that_is_not_uniform_is_proved_or_refuted():
    (x,) = stream = variables(1)
    attention = Attention(1, [head(stream, values=[x], into=[x / 100], keys=[x], queries=[x])])
    network = compose(Embedding(Matrix.identity(1), Matrix((1, 2))), attention)
    undecided = certify_network(network, ["x11", "x12"], eps="0.1", timeout=0)
    assert undecided.outcome == "undecided" and "attention is not uniform" in undecided.reason
    assert F("0.01") <= certify_network(network, ["x11", "x12"], eps="0.0101").bound
    refuted = certify_network(network, ["x11", "x12"], eps="0.005")
    assert refuted.outcome == "refuted" and F("0.005") < refuted.error <= F("0.01")


def test_an_undecided_place_has_every_coordinate_whatever_the_target_mentions():
    ridge = bare(2, 1, lambda x, y: relu(x - y) - relu(2 * x - 2 * y) / 2)
    undecided = certify_network(ridge, "0", eps="1e-9", timeout=0)
    assert re.search(r"near x11 = \S+, x21 = \d", undecided.reason)


def test_targets_may_come_in_rows_as_for_approximate(frozen):
    expected = certify_network(frozen, TARGET, eps=EPS)
    for target in [[TARGET, TARGET]], sympy.Matrix([[TARGET, TARGET]]):
        assert certify_network(frozen, target, eps=EPS) == expected


def test_progress_counts_every_cell(frozen):
    calls = []
    certificate = certify_network(frozen, TARGET, eps=EPS, progress=lambda *c: calls.append(c))
    assert calls == sorted(calls) and calls[-1] == (certificate.cells,) * 2


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (["x11"] * 3, {"eps": 1}, "got 3 expressions for an output of shape 1x2. Give one, or 2"),
        ([], {"eps": 1}, "got 0 expressions"),
        ("x21", {"eps": 1}, "x21"),
        (abs, {"eps": 1}, "Write the target as an expression"),
        ("1/x11", {"eps": 1}, "unbounded"),
        ("x11", {"eps": -1}, "negative"),
        ("x11", {"eps": "small"}, "not a number"),
        ("x11", {"timeout": -1}, "timeout is -1"),
        ("x11", {"eps": 1, "jobs": 0}, "1 or more"),
    ],
)
def test_bad_input(frozen, target, options, message):
    with pytest.raises(InputError, match=message):
        certify_network(frozen, target, **options)


def test_a_bare_block_is_refused():
    (x,) = variables(1)
    with pytest.raises(InputError, match="only a standard or an ordinary Transformer"):
        certify_network(block([x], [x]), "x11", eps=1)


def test_the_command_tells_the_outcomes_apart(cli, tmp_path):
    def run(network, target, eps):
        save(network, tmp_path / "net.json")
        result = cli("certify", tmp_path / "net.json", target, "--eps", eps, "--jobs", 1)
        return result.status, result.out + result.err

    falling = bare(1, 1, lambda x: F(1, 3) - x)
    assert run(falling, "-x11", "0.34") == (
        0,
        "Proved: the error is at most 0.3334 at every point of the cube.\n",
    )
    assert "at most 0.33333334 at" in run(falling, "-x11", "0.33334")[1]
    assert run(falling, "1/3", "0.9") == (1, "Refuted: y11 errs by at least 0.9999 at x11 = 1.\n")
    status, text = run(
        bare(2, 1, lambda x, y: relu(x - y)), "relu(x11-x21)*exp(x11)*exp(-x11)", "1e-30"
    )
    assert status == 1 and text.startswith("Undecided: no proof, because")
    status, text = run(falling, "x11", "1e-3x")
    assert status == 2 and text.startswith("Error:")


def test_the_checker_imports_no_builder():
    script = (
        "import json, sys, lemmaformer as lf\n"
        "for eps in '0.1', '0.001': print(lf.certify_network(lf.load(sys.argv[1]), sys.argv[2], "
        "eps=eps).outcome)\n"
        "print(json.dumps(list(sys.modules)))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, FROZEN, TARGET], capture_output=True, text=True, check=True
    )
    *outcomes, modules = ran.stdout.splitlines()
    assert outcomes == ["proved", "refuted"]
    packages = {m.split(".")[1] for m in json.loads(modules) if m.startswith("lemmaformer.")}
    assert "checker" in packages and not packages & {"constructions", "builders"}
