"""The closing exercises of the pages on rounding and on encoders."""

import re


def test_an_exact_formula_leaves_only_rounding(exercise):
    page = exercise("extensions/rounding", {'"x11 * x12"': '"x11 + x12"'})
    assert (page.verdict, page.error) == ("holds", "")


def test_a_smaller_eps_deepens_the_encoder(exercise):
    page = exercise("extensions/encoder", {"24, Fraction(1, 1000)": "24, Fraction(1, 10**5)"})
    assert (page.verdict, page.error) == ("holds", "")
    assert int(re.search(r"layers=(\d+), width=8,", page.text)[1]) > 7
