"""The closing exercises of Lemmas 4, 5 and 21 to 30, Proposition 2, and the pages on rates."""

import re

import pytest


def numbers_after(start, page):
    """The numbers on the rest of the first line that holds `start`."""
    rest = page.text.split(start, 1)[1].splitlines()[0].replace(",", "")
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]\d+)?", rest)]


def test_half_the_radius_takes_sixteen_times_the_centres(exercise):
    page = exercise("minimax/lemma-4", resolution="Fraction(1, 2)")
    assert "20 values for each weight, so 160,000 centres" in page.text
    assert page.verdict == "statement-repaired"


def test_a_lower_floor_breaks_the_block_only(exercise):
    page = exercise("minimax/lemma-5", {"sp.Min(t, B), -B)": "sp.Min(t, B), -2 * B)"})
    assert "✓ distance" in page.text and "✓ target" in page.text
    assert "the block equals the truncation" in page.error


def test_a_fair_coin_keeps_below_the_gaussian_curve(exercise):
    page = exercise("minimax/lemma-21", {"100, Fraction(1, 20)": "100, Fraction(1, 2)"})
    assert page.verdict == "failed" and "the bound with c = 0" in page.error


def test_the_supremum_narrows_and_stays(exercise):
    page = exercise("minimax/lemma-22", m="160")
    assert numbers_after("the supremum has the mean", page) == [0.8, 0.05, 0.08]
    assert page.verdict == "holds"


def test_a_million_times_more_normals(exercise):
    page = exercise("minimax/lemma-23", counts="[2, 10, 1000, 10**6, 10**12]")
    assert numbers_after(" 1,000,000 ", page)[0] == 5.0
    assert numbers_after("1,000,000,000,000 ", page)[0] == 7.2
    assert page.verdict == "statement-repaired"


def test_short_balls_leave_the_length_undecided(exercise):
    page = exercise("minimax/lemma-24", balls="Balls(64)")
    assert page.verdict == "failed" and "at a lead of 100" in page.error


def test_too_few_bits_spoil_the_quotient(exercise):
    page = exercise("minimax/lemma-25", precise="Mp(128)")
    assert page.verdict == "failed" and "with h = 1e-24" in page.error


def test_a_saturating_softmax_has_its_mean_slope_early(exercise):
    page = exercise("minimax/lemma-26", y="(30, -10, 0)")
    assert 0 < numbers_after("\nt = ", page)[0] < 0.2 and page.verdict == "holds"


def test_a_wide_gap_is_no_near_tie(exercise):
    page = exercise("minimax/lemma-27", gap="1")
    assert numbers_after("ratio = ", page)[0] == pytest.approx(0.38, abs=0.005)
    assert "the near-tie exceeds 0.499" in page.error


def test_wide_random_blocks_fall_further_behind(exercise):
    page = exercise("minimax/lemma-28", {"L=3, W=5": "L=3, W=20", "range(1, 8)": "range(1, 3)"})
    worst, least, _ = numbers_after("\nfeedforward   ", page)
    assert worst == pytest.approx(4.9, rel=0.15) and least > 2 * 212
    assert page.verdict == "statement-repaired"


def test_attentions_worst_case_is_free_of_heads_and_bound(exercise):
    page = exercise("minimax/lemma-29", {"H=2, S=2, B=2": "H=3, S=2, B=4"})
    assert numbers_after("\nattention   ", page)[0] == pytest.approx(6 * 2**0.5, abs=0.1)
    assert page.verdict == "statement-repaired"


def test_a_long_nudge_leaves_the_steep_stretch(exercise):
    page = exercise("minimax/lemma-30", nudge="Fraction(1, 1000)")
    assert numbers_after("it grows", page) == [3.0]
    assert numbers_after("by a factor of", page)[0] > 10 * 18 * 3**0.5
    assert page.verdict == "holds"


def test_the_printed_bound_fails_only_past_any_simulation(exercise):
    large, small = (exercise("minimax/proposition-2", samples=f"sp.S(2) ** {k}") for k in (81, 78))
    assert "at m = 2^81" in large.text and large.verdict == "statement-repaired"
    assert small.verdict == "failed" and "at m = 2^78" in small.error


def test_the_slope_at_smoothness_three_halves(exercise):
    one = "[Experiment((1, 1), Fraction(3, 2), grids=(16, 22, 32, 45, 64), first_size=640)]"
    page = exercise("minimax/theorem-3", experiments=one)
    theory, measured = re.findall(r"D = 1, γ = 3/2 +(-0\.\d+) +(-0\.\d+)", page.text)[0]
    assert float(theory) == -0.75 == pytest.approx(float(measured), abs=0.06)
    assert page.verdict == "statement-repaired"


def test_less_noise_changes_only_the_constant(exercise):
    page = exercise("extensions/lower-bound", noise="0.05")
    assert numbers_after("\ninsider   ", page) == pytest.approx([1 / 3] * 4, abs=0.08)
    assert page.verdict == "holds"


@pytest.mark.parametrize(("teeth", "levels"), [(16, 1), (2, 4)])
def test_teeth_and_levels_trade(exercise, teeth, levels):
    changes = {"teeth, levels = 4, 2": f"teeth, levels = {teeth}, {levels}"}
    page = exercise("extensions/sharper-rate", changes, grids="[2, 4, 8]")
    assert f"of {2 * levels + 1} hidden layers, is within 1/1024" in page.text
    assert page.verdict == "holds"


def test_only_the_zeros_outgrow_the_class(exercise):
    page = exercise("extensions/one-layer-rate", experiments="[rough]", steps="range(5)")
    before, after = (numbers_after(f" {m:,} ", page) for m in (32_768, 131_072))
    assert after[2] == 17 and after[-1] == pytest.approx(2 * before[-1], rel=0.05)
    assert page.verdict == "holds"


def test_four_times_the_cells_take_about_four_times_the_trits(exercise):
    page = exercise("extensions/ternary-network", r="12", bases="{(1, 1): [3, 4]}")
    count = int(re.search(r"([\d,]+) weights, \d+ layers", page.text)[1].replace(",", ""))
    assert 3 * 53_188 < count < 5 * 53_188 and f"distance is {1 / 144**2:.4g}" in " ".join(
        page.text.split()
    )
    assert page.verdict == "holds"


def test_less_noise_leaves_the_rounding_of_the_walk(exercise):
    page = exercise("extensions/exact-rate", sigma="0.05")
    assert 0.02 <= numbers_after(" 250,000 ", page)[1] <= 0.05, page.error
    assert page.verdict == "holds", page.error
