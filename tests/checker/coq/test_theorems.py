"""A compiled network as a theorem: what it says, and that Coq checks all of it."""

from fractions import Fraction
from functools import cache

import pytest

from lacking import lacking
from lemmaformer import approximate, certify_network
from lemmaformer.checker.certify.question import read_question
from lemmaformer.checker.coq.checking import theorems
from lemmaformer.checker.coq.statement import claim_text
from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_sources import Development, our_folder
from lemmaformer.evidence.suite.coq import building

RATIO, BOX, EPS = "m/r^2", {"m": (1, 5), "r": (1, 2)}, Fraction(1, 20)


@pytest.fixture(scope="module")
def ask(installed_coq):
    with building(Development(our_folder()), installed_coq, jobs=1) as build:
        if not build.ask("From Interval Require Xreal.\n").ok:
            lacking("Coq's Interval library: sudo apt-get install libcoq-interval")
        yield build.ask


def compiled(target, eps, **options):
    return approximate(target, eps=eps, construction="formula", **options)


@cache
def ratio_source():
    network = compiled(RATIO, EPS, variables=BOX)
    question = read_question(
        network, RATIO, variables=BOX, shape=None, domain=None, max_tokens=None
    )
    return next(theorems(question, EPS)).source


def stated(text, **options):
    return claim_text(text, eps=EPS, **options)


def test_the_statement_has_the_users_words_and_says_where_they_have_a_value():
    text = stated("-2*sqrt(T)/(x - 0.25)^2 + x^1.5", variables={"T": (0, 0.5), "x": (1, 2)})
    assert "0 <= T' <= 0.5 -> 1 <= x <= 2 ->" in text
    assert "0 <= T' /\\\n  (x - 0.25) ^ 2 <> 0 /\\\n  0 <= x /\\" in text
    assert "- (- (2) * sqrt T' / (x - 0.25) ^ 2 + power x 1.5)) <= 0.05." in text


def test_a_statement_about_tokens_does_not_grow_with_their_number():
    text = stated("softmean(x1_t*x1_k, x2_k)", shape=(2, 64))
    assert "softmean 64 (fun k => x1 t * x1 k) (fun k => x2 k)" in text
    assert len(text.splitlines()) < 7


def test_a_checked_certificate_saves_its_theorem_and_counts_as_a_coq_proof(ask, tmp_path):
    path, network = tmp_path / "Ratio.v", compiled(RATIO, EPS, variables=BOX)
    certificate = certify_network(network, RATIO, eps=EPS, variables=BOX, coq=path)
    assert certificate and certificate.as_outcome().by_coq
    assert certificate.coq.statement in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "changes",
    [
        {"Cell 0 (1 # 1)": "Cell 0 (9 # 8)"},
        {"<= 0.05.": "<= 0.01.", "(Qmake 5 100)": "(Qmake 1 100)"},
        {"m <= 5": "m <= 6", "(Qmake 5 1)": "(Qmake 6 1)"},
        {"r ^ 2": "r ^ 3", "(Pow 2)": "(Pow 3)"},
        {"- m / r ^ 2": "- m * r ^ 2"},
    ],
    ids=["weight", "eps", "box", "formula", "statement alone"],
)
def test_coq_itself_rejects_a_change(ask, changes):
    source = ratio_source()
    assert ask(source).ok
    for old, new in changes.items():
        assert old in source
        source = source.replace(old, new)
    answer = ask(source)
    assert not answer.ok
    assert ("true = true" in answer.output) == ("- m / r ^ 2" not in changes)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("target", "eps", "options"),
    [
        ("exp(x)*y + pi*abs(y - 0.3)", 1e-6, {"variables": {"x": (0, 1), "y": (-1, 1)}}),
        (
            "sin(9*x) + asin(y) + sqrt(T) + tanh(-x)",
            0.02,
            {"variables": {"x": (0, 3), "y": (-1, 1), "T": (0, 0.5)}},
        ),
        ("softmean(-(x1_t - x1_k)^2/0.5, x2_k)", 0.01, {"shape": (2, 64)}),
        (["x11*x12", "max(x1_k) - mean(x1_k^2)"], 0.05, {"shape": (1, 2)}),
    ],
    ids=["chebyshev", "reflections and roots", "kernel regression", "positions and heads"],
)
def test_coq_checks_each_kind_of_part(ask, tmp_path, target, eps, options):
    network = compiled(target, eps, **options)
    certificate = certify_network(network, target, eps=eps, coq=tmp_path / "Net.v", **options)
    assert certificate.coq, certificate


def test_another_kind_of_network_is_said_to_be_unchecked(installed_coq, tmp_path):
    network = approximate("x11^2", eps=0.2, shape=(1, 1), construction="compact")
    certificate = certify_network(network, "x11^2", eps=0.2, coq=tmp_path / "Grid.v")
    assert certificate.outcome == "undecided" and "Coq did not check it" in certificate.reason
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "eps", "message"),
    [("my net.v", EPS, "like Gravity.v"), ("Net.v", None, "a bound"), ("Net.v", EPS, "apt-get")],
)
def test_what_coq_cannot_do_is_refused_at_once(tmp_path, monkeypatch, name, eps, message):
    monkeypatch.setenv("PATH", str(tmp_path))
    network = compiled(RATIO, EPS, variables=BOX)
    with pytest.raises(InputError, match=message):
        certify_network(network, RATIO, eps=eps, variables=BOX, coq=tmp_path / name)
