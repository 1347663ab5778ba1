"""A compiled network as a theorem: what it says, and that Coq checks all of it."""

import re
from fractions import Fraction
from functools import cache

import pytest

from lacking import lacking
from lemmaformer import approximate, certify_network
from lemmaformer.checker.certify.compiled.proof import prove
from lemmaformer.checker.certify.question import read_question
from lemmaformer.checker.coq.checking import CoqMissing, theorems
from lemmaformer.checker.coq.statement import claim_text
from lemmaformer.checker.coq.verbatim import NotInCoq
from lemmaformer.checker.language import parser
from lemmaformer.errors import InputError
from lemmaformer.evidence.coq_sources import Development, our_folder
from lemmaformer.evidence.suite.coq import building

RATIO, BOX, EPS = "m/r^2", {"m": (1, 5), "r": (1, 2)}, Fraction(1, 20)
SQUARE = {"variables": {"x": (-1, 1), "y": (-1, 1)}}
KINDS = {
    "functions": (
        "tan(x) + asin(x) + acos(y)*atan(y) + sinh(x)*cosh(y) + tanh(x + y) + sigmoid(x - y)"
        " + softplus(2*x - y) + relu(x) + min(x, y) + e*log(2 + y) + 2^x + (y + 1)^1.5 + cos(x)"
        " + erf(9*y) + sqrt(x + 1) + sin(9*x)",
        0.5,
        SQUARE,
    ),
    "chebyshev": ("exp(x)*y + pi*abs(y - 0.3)", 1e-6, SQUARE),
    "many knots": ("exp(x) + y", 2e-4, SQUARE),
    "a constant apart": ("max(x*y + pi, x*y + 3) + abs(y + 2)*y", 0.05, SQUARE),
    "kernel regression": ("softmean(-(x1_t - x1_k)^2/0.5, x2_k)", 0.01, {"shape": (2, 64)}),
    "positions": (["x11*x12", "max(x1_k) - mean(x1_k^2)"], 0.05, {"shape": (1, 2)}),
    "rows, and reductions written out": (
        [
            "sum(x1_k*x2_t) + min(x2_k) + softmean(-abs(x1_t - x1_k), x1_k)",
            "mean(abs(x1_k - x1_t)) + max(x1_k*x2_t)",
        ],
        0.3,
        {"shape": (2, 2)},
    ),
    "little room": (RATIO, EPS, {"variables": BOX, "tightness": 1.001}),
}


@pytest.fixture(scope="module")
def ask(installed_coq):
    with building(Development(our_folder()), installed_coq, jobs=1) as build:
        if not build.ask("From Interval Require Xreal.\n").ok:
            lacking("Coq's Interval library: sudo apt-get install libcoq-interval")
        yield build.ask


def compiled(target, eps, **options):
    return approximate(target, eps=eps, construction="formula", **options)


def theorem(target, eps, tightness=None, variables=None, shape=None):
    """The first file to try. With a tightness, its ε is that many times the checker's bound."""
    network = compiled(target, eps, variables=variables, shape=shape)
    question = read_question(
        network, target, variables=variables, shape=shape, domain=None, max_tokens=None
    )
    if tightness:
        eps = f"{float(prove(network, question.targets)) * tightness:.6g}"
    return next(theorems(question, Fraction(str(eps))))


@cache
def ratio_source():
    return theorem(RATIO, EPS, variables=BOX).source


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


def test_a_removable_singularity_is_left_out_in_so_many_words():
    found = theorem("sin(x)/x", 0.1, variables={"x": (-3, 3)})
    assert found.assumes == ("x <> 0",)
    assert "x <> 0 ->\n  Rabs (run T X 0%nat 0%nat - sin x / x) <= 0.1." in found.statement


def test_a_limit_without_a_rule_is_said_to_have_none():
    with pytest.raises(NotInCoq, match="no rule for this limit of sin"):
        theorem("sin(x)/(x - pi)", 0.1, variables={"x": (2, 4)})


def test_the_kinds_below_use_the_whole_language():
    words = set(re.findall(r"[a-z]+", str([target for target, _, _ in KINDS.values()])))
    assert {*parser._FUNCTIONS, "e", "pi"} <= words


@pytest.mark.thorough
def test_a_checked_certificate_saves_its_theorem_and_counts_as_a_coq_proof(ask, tmp_path):
    target = "sin(x)/x + y*log(y) + (y^2 - 1)/(y - 1)"
    options = {"eps": 0.1, "variables": {"x": (-2, 2), "y": (0, 2)}}
    path, counts = tmp_path / "Limits.v", []
    certificate = certify_network(
        compiled(target, **options),
        target,
        coq=path,
        progress=lambda *c: counts.append(c),
        **options,
    )
    assert certificate and certificate.as_outcome().by_coq
    assert certificate.conditions == ("x <> 0", "0 < y", "y - 1 <> 0")
    assert certificate.coq.statement in path.read_text(encoding="utf-8")
    assert len(set(counts)) > 10 and all(done <= total for done, total in counts)


@pytest.mark.thorough
def test_coq_does_not_take_a_denominator_to_be_nonzero_unless_the_claim_assumes_it(ask):
    source = theorem("(x^2 - 1)/(x - 1)", 0.1, variables={"x": (0, 2)}).source
    assert ask(source).ok and "x - 1 <> 0 ->" in source
    source = re.sub(r"(assumed : list condition :=).*", r"\1 [].", source)
    assert "true = true" in ask(source.replace("x - 1 <> 0 ->", "")).output


@pytest.mark.thorough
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
@pytest.mark.parametrize("kind", KINDS)
def test_coq_checks_each_kind_of_part(ask, kind):
    target, eps, options = KINDS[kind]
    found = theorem(target, eps, **options)
    assert ask(found.source).ok and not found.assumes
    assert "Proxy" in found.source or kind != "many knots"


def test_another_kind_of_network_is_said_to_be_unchecked(installed_coq, tmp_path):
    network = approximate("x11^2", eps=0.2, shape=(1, 1), construction="compact")
    certificate = certify_network(network, "x11^2", eps=0.2, coq=tmp_path / "Grid.v")
    assert certificate.outcome == "undecided" and "Coq did not check it" in certificate.reason
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "eps", "message", "missing"),
    [
        ("my net.v", EPS, "like Gravity.v", False),
        ("my-ratio.v", EPS, "like Gravity.v", False),
        ("Net.v", None, "a bound", False),
        ("Net.v", EPS, "apt-get", True),
    ],
)
def test_what_coq_cannot_do_is_refused_at_once(tmp_path, monkeypatch, name, eps, message, missing):
    monkeypatch.setenv("PATH", str(tmp_path))
    network = compiled(RATIO, EPS, variables=BOX)
    with pytest.raises(InputError, match=message) as refusal:
        certify_network(network, RATIO, eps=eps, variables=BOX, coq=tmp_path / name)
    assert isinstance(refusal.value, CoqMissing) == missing
