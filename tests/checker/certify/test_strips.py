"""The guess at the strips is not trusted."""

import pytest
from gmpy2 import mpq

from lemmaformer import approximate
from lemmaformer.checker.certify import majority, strips, unroll
from lemmaformer.checker.certify.structure import Votes
from lemmaformer.checker.language.parser import parse

HALF, THIRD = mpq(1, 2), mpq(1, 3)


def test_gaps_are_what_the_spans_leave_and_hold_an_uncovered_end():
    spans = [[(0, THIRD), (THIRD, 1)], [(HALF, 1), (0, THIRD)], [(THIRD, HALF)], []]
    assert majority.gaps(spans) == [[], [(THIRD, HALF)], [(-1, THIRD), (HALF, 2)], [(-1, 2)]]


@pytest.mark.parametrize("construction", ["compact", "paper"])
def test_a_guess_that_excuses_every_vote_at_one_place_gives_no_proof(construction, monkeypatch):
    target = "sin(5*x11)"
    network = approximate(target, shape="1x1", eps=0.2, smoothness=1, construction=construction)
    question = unroll(network), [parse(target, (1, 1))]
    assert Votes(*question).obstacle is None
    half = [[(mpq(0), HALF)]]
    monkeypatch.setattr(strips, "cells_and_strips", lambda *_, excuse: (half, [[]]))
    monkeypatch.setattr(strips, "forgiven", lambda tree, votes, dimension: [half] * len(votes))
    assert "a point may be in the strips" in Votes(*question).obstacle
