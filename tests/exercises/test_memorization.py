"""The closing exercises of Lemmas 7, 14, 16, 18, 19 and 20 do what their pages promise."""

import re

import pytest


def test_another_function_of_two_bits_is_memorized_on_the_same_ids(exercise, notebooks):
    page = exercise("minimax/lemma-7", {"a ^ b": "a | b"})
    assert page.verdict == "proof-repaired"
    rows = re.findall(r"(ids +\S+ +\S+) +output (\d) (\d)", page.text)
    assert [(a, b) for _, a, b in rows] == [("0", "0"), ("1", "0"), ("1", "0"), ("1", "1")]
    stored = notebooks["minimax/lemma-7"].path.read_text(encoding="utf-8")
    assert all(ids in stored for ids, _, _ in rows)


def test_a_new_phrase_gets_an_id_of_its_own_and_changes_the_others(exercise, notebooks):
    page = exercise(
        "minimax/lemma-14", {'"money bank river"]': '"money bank river", "money money bank"]'}
    )
    assert page.verdict == "statement-repaired"
    *old, new = re.findall(r"\bbank +(-?\d{4,})", page.text)
    assert len(old) == 6 and new not in old
    stored = notebooks["minimax/lemma-14"].path.read_text(encoding="utf-8")
    assert not set(old) & set(re.findall(r"\bbank +(-?\d{4,})", stored))


def test_a_larger_grid_has_a_smaller_promise_that_is_still_kept(exercise):
    page = exercise("minimax/lemma-16", SIDE="6")
    assert page.verdict == "holds" and "216 points" in page.text
    promised, found = map(float, re.search(r"promised (\S+), found (\S+)", page.text).groups())
    assert promised == 2e-5 and found >= promised


def test_too_few_bits_stop_the_soft_maximum_at_its_enclosure(exercise):
    page = exercise("minimax/lemma-18", BITS="600")
    assert page.verdict == "failed"
    assert "the shortfall is positive and within the bound" in page.error
    assert exercise("minimax/lemma-18", BITS="1050").verdict == "holds"


def test_a_tenth_of_the_separation_makes_the_weights_ten_times_larger(exercise):
    page = exercise("minimax/lemma-19", SEPARATION="Fraction(1, 10)")
    assert page.verdict == "holds"
    weights = re.search(r"S u +\[≈(\S+) ≈(\S+)\]\nr' +\[≈(\S+)\]", page.text).groups()
    assert list(map(float, weights)) == pytest.approx([363.3, 524.5, 1427], rel=1e-3)


def test_longer_sequences_stay_in_four_printed_clusters(exercise):
    page = exercise("minimax/lemma-20", LENGTH="4")
    assert page.verdict == "statement-repaired"
    assert "printed: 15 multisets in 4 clusters" in page.text
    assert "repaired: 15 multisets in 15 clusters" in page.text
