"""Soundness: seeded changes of one weight, in every matrix of a network in turn."""

import json
import random
from collections import Counter
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from mpmath import mp

from lemmaformer import approximate, certify_network, load
from lemmaformer.evaluate import Mp, forward, forward_batch
from lemmaformer.network import rational
from lemmaformer.network.storage import from_document, to_document

TARGET = "sin(x11+2*x12)/2"
KINDS = {"embedding W", "embedding B", *(f"layer {k} {m}" for k in (0, 2) for m in "Wb")}
KINDS |= {f"layer 1 {m}" for m in "OVKQ"}


def error_at(network, point):
    ((x11, x12),) = point
    with mp.workprec(200):
        wanted = rational(mp.sin(mp.mpf(1) * (x11 + 2 * x12)) / 2)
    return max(abs(wanted - rational(y)) for y in forward(network, point, Mp(200))[0])


def sampled_error(network):
    """The largest error on a grid that holds the edges and the middles of all strips."""
    x11, x12 = (x.ravel() for x in np.meshgrid(np.linspace(0, 1, 33), np.linspace(0, 1, 33)))
    Y = forward_batch(network, np.stack([x11, x12], axis=1)[:, None, :])
    return abs(Y - np.sin(x11 + 2 * x12)[:, None, None] / 2).max()


def matrices(document):
    """Each matrix of a weight file, with the kind of its place."""
    for key, matrix in document["embedding"].items():
        yield f"embedding {key}", matrix
    for index, layer in enumerate(document["layers"]):
        for part in layer.get("affine") or layer["heads"]:
            for key, matrix in part.items():
                yield f"layer {index} {key}", matrix


def changed_networks(network, rounds):
    """Each has one weight moved, negated, removed or added."""
    rng, document = random.Random(0), json.loads(json.dumps(to_document(network)))
    for kind, matrix in list(matrices(document)) * rounds:
        original = matrix["entries"]
        entries = {(i, j): F(w) for i, j, w in original}
        at = tuple(map(rng.randrange, matrix["shape"]))
        if entries and rng.random() < 0.8:
            at = rng.choice(sorted(entries))
        old, step = entries.get(at, 0), rng.choice([-1, 1]) * F(1, 4 ** rng.randrange(6))
        entries[at] = rng.choice([old + step] * 3 + [-old or step, 0 if old else step])
        matrix["entries"] = [[i, j, str(w)] for (i, j), w in entries.items() if w]
        yield kind, from_document(document)
        matrix["entries"] = original


def outcomes_of(network, eps, rounds):
    """Check every proof and refutation; count the outcomes, by whether the bound is seen broken."""
    outcomes, kinds = Counter(), set()
    for kind, changed in changed_networks(network, rounds):
        certificate = certify_network(changed, TARGET, eps=eps, timeout=0)
        seen = sampled_error(changed)
        if certificate.outcome == "proved":
            assert seen <= certificate.bound <= eps, kind
        elif certificate.outcome == "refuted":
            assert error_at(changed, certificate.point) > eps, kind
        outcomes[certificate.outcome, bool(seen > eps)] += 1
        kinds.add(kind)
    assert kinds == KINDS
    assert outcomes["undecided", True] <= outcomes["refuted", True] / 10, outcomes
    return outcomes


def with_rounds(most):
    """One round changes a weight of every matrix. `make test-all` goes on with more."""
    return pytest.mark.parametrize("rounds", [1, pytest.param(most, marks=pytest.mark.thorough)])


@with_rounds(3)
def test_five_copies_and_their_median(rounds):
    frozen = load(Path(__file__).with_name("frozen_network.json"))
    outcomes = outcomes_of(frozen, F(1, 10), rounds)
    assert outcomes.total() >= 34 * rounds
    assert min(outcomes["proved", False], outcomes["refuted", True]) >= 5 * rounds, outcomes


@with_rounds(4)
def test_one_copy_whose_faults_nothing_outvotes(rounds):
    network = approximate(TARGET, shape="1x2", eps="0.02", smoothness=5)
    assert certify_network(network, TARGET, eps="0.02").cells == 1
    outcomes = outcomes_of(network, F(1, 50), rounds)
    assert outcomes.total() >= 38 * rounds
    assert outcomes["proved", False] >= 5 * rounds, outcomes
    assert outcomes["refuted", True] >= 15 * rounds, outcomes
