"""Whole matrices in Arb enclose what the reference pass computes."""

import random

import pytest

import random_networks as rn
from lemmaformer import forward
from lemmaformer.evaluate import Balls, dense


@pytest.mark.parametrize("sparsest", [16, 1.5])
@pytest.mark.parametrize("seed", range(6))
def test_each_point_is_enclosed_at_each_precision(seed, sparsest, monkeypatch):
    monkeypatch.setattr(dense, "_SPARSEST", sparsest)
    rng = random.Random(seed)
    network = rn.ordinary(rng, length=2)
    run = dense.DenseEvaluator(network)
    for bits in 128, 256, 128:
        X = rn.point(rng, 2, 3)
        for found, true in zip(run(X, Balls(bits)), forward(network, X, Balls(1024)), strict=True):
            for ball, value in zip(found, true, strict=True):
                assert ball.overlaps(value) and ball.rad() < 2.0 ** (64 - bits)
