"""The closing exercises of the lemmas on small blocks do what their pages promise."""

import re

import pytest


def test_float64_loses_the_median_to_a_wild_first_vote(exercise):
    page = exercise("minimax/lemma-1", votes="[10**20, 2, 1]")
    assert "float64 gives 1.0" in page.text
    assert page.verdict == "statement-repaired"


def test_too_long_a_shift_brings_the_spikes_back(exercise):
    page = exercise("minimax/lemma-2", {"3, Fraction(1, 10)": "3, Fraction(1, 3)"})
    assert int(re.search(r"k ≤ 2: the bad value 1 wins at (\d+)", page.text)[1]) > 0
    assert page.verdict == "statement-repaired"


def test_the_size_of_a_wider_pair_can_be_predicted(exercise):
    changes = {"(3, 5, 2, 2, 1)": "(3, 7, 4, 2, 1)", "4 + 5": "4 + 7", "1 + 2, 3": "1 + 4, 3"}
    page = exercise("minimax/lemma-3", changes)
    assert "heads 5, size 3" in page.text
    assert page.verdict == "holds"


def test_a_hundred_bits_miss_the_two_thinnest_strips(exercise):
    page = exercise("minimax/lemma-6", BITS="100")
    rows = dict(re.findall(r"^ *1e-(\d+) +\S+ +\S+ +(\S+)$", page.text, re.MULTILINE))
    assert len(rows) == 6
    assert [power for power, value in rows.items() if value != "0.5000"] == ["50", "100"]
    assert page.verdict == "proof-repaired"


def test_an_entry_above_one_leaks_into_the_next_slot(exercise):
    page = exercise("minimax/lemma-8", {'"0.2"': '"1.5"'})
    assert "each token receives 1.5 1.4 0.4 0.7" in page.text
    assert page.verdict == "holds"


def test_a_monomial_is_accurate_up_to_two(exercise):
    page = exercise("minimax/lemma-9", REACH="2")
    assert "control" in page.error
    assert "on [0, 2]" in page.error
    assert page.verdict == "failed"


def test_the_product_is_exact_at_a_dyadic_point(exercise):
    page = exercise("minimax/lemma-10", point="[Fraction(1, 2), Fraction(1, 4)]")
    assert "at (1/2, 1/4), 18 of these 18 networks are exactly right" in page.text
    assert "5/7" not in page.text
    assert page.verdict == "holds"


def test_one_neuron_carries_numbers_that_are_bounded_below(exercise):
    changes = {
        "[relu(entry)]": "[relu(entry + 10) - 10]",
        "half, [x], Solver())[0] == x": "half, [x], Solver())[0] == x, given=[x >= -10]",
    }
    page = exercise("minimax/lemma-11", changes)
    assert "control" in page.error
    assert page.verdict == "failed"


def test_large_keys_choose_one_token_in_all_but_the_middle_column(exercise):
    page = exercise("minimax/lemma-12", KEY_WEIGHT="20")
    assert "1.000 0.333 0.000\n0.000 0.333 0.000\n0.000 0.333 1.000" in page.text
    assert page.verdict == "holds"


def test_twice_the_digits_take_twice_the_depth(exercise):
    page = exercise("minimax/lemma-13", accuracy="Fraction(1, 10**40)")
    assert re.search(r"^16 +285 ", page.text, re.MULTILINE)
    assert page.verdict == "proof-repaired"


def test_cancellation_costs_as_many_bits_as_the_knots_span(exercise):
    page = exercise("minimax/lemma-15", BITS="64")
    error = float(re.search(r"64 bits: the worst label is off by about (\S+)", page.text)[1])
    assert 2.0 ** (39 - 64 - 6) < error < 2.0 ** (39 - 64 + 6)
    assert page.verdict == "holds"


@pytest.mark.parametrize("number", [1, 2, 3, 8, 10, 15])
def test_too_few_bits_earn_no_tick(exercise, number):
    page = exercise(f"minimax/lemma-{number}", BITS="24")
    assert page.verdict == "failed" and "more bits" in page.error


def test_a_lower_height_leaves_a_harmless_residue(exercise):
    page = exercise("minimax/lemma-17", HEIGHT="Fraction(10**8, 7)")
    assert 0 < float(re.search(r"float64: .* should be 0 is (\S+)", page.text)[1]) < 1 / 2
    assert page.verdict == "holds"
