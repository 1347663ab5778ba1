"""The witnesses of the Coq proofs have the very weights that our builders give."""

import json
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

from coq_terms import IMPORTS, listed, matrix, real, term, vector
from lemmaformer.constructions import (
    elimination,
    flatten,
    identity_attention,
    identity_block,
    interpolation,
    many_factors,
    median,
    monomial,
    product,
    product_levels,
    soft_maximum,
    staircase,
)
from lemmaformer.files import bundled
from lemmaformer.network import Attention, Embedding, FeedForward, compose, parallel

PROOFS = bundled("proofs")
TOOLS = Path(__file__).with_name("Comparing.v").read_text() + IMPORTS


def tie(witness, network):
    kinds = {FeedForward: "of_block", Attention: "of_attention"}
    read = kinds.get(type(network), "of_transformer")
    return f"Goal {read} ({witness}) = {read} {term(network)}. Proof. same_weights. Qed.\n"


def lemma_3():
    one = flatten(identity_block(2), tokens=2)
    idle, maximum = identity_block(3), soft_maximum(2, radius=2, precision=2)
    other = compose(Embedding.identity(3, 2), idle, maximum, idle)
    return tie(f"beside_transformer {term(one)} {term(other)}", parallel(one, other))


def lemma_6():
    return "".join(
        tie(f"{name} {ramps} 3 (1/7)", staircase(3, "1/7", variant=variant, last_step=ramps == 3))
        for name, variant in [("deep_staircase", "repaired"), ("shallow_staircase", "shallow")]
        for ramps in (2, 3)
    )


def lemma_8():
    f = compose(parallel(median(), median()), elimination(5))
    return tie(f"flattened 2 3 {term(f)}", flatten(f, tokens=3, embed_positions=False))


def lemma_10():
    goals = ""
    for eps in map(Fraction, ("3", "9/16", "1/20")):
        m = product_levels(eps, bound=3)
        goals += tie(f"folded_product {m} 3", product(eps, bound=3))
        goals += f"Goal least_folds 3 {real(eps)} {m}. Proof. split; [|auto; right]; lra. Qed.\n"
    return goals


def lemma_15():
    x, y = [2, -1, "1/3", 5], [3, "-2/7", 0, 1]
    order = f"(fun i => nth i {listed([1, 2, 0, 3])} 0)%nat"
    return tie(f"interpolation 4 1 {order} {vector(x)} {matrix([y])}", interpolation(x, y))


FOLDS = product_levels("1/4", bound=2)  # for three factors and ε = 1, in each product
TIES = {
    "lemma_01_median": lambda: tie("median_block", median()),
    "lemma_03_parallel": lemma_3,
    "lemma_06_staircase": lemma_6,
    "lemma_08_flatten": lemma_8,
    "lemma_09_monomial": lambda: "".join(
        tie(f"monomial_block 2 (factors_of 2 (fun i => nth i {listed(a)} 0)%nat) {FOLDS}", f)
        for a in [(0, 0), (0, 1), (2, 1)]
        for f in [monomial(a, 1)]
    ),
    "lemma_10_product": lemma_10,
    "lemma_11_identity_block": lambda: tie("identity_block", identity_block()),
    "lemma_12_identity_attention": lambda: tie("identity_attention 2", identity_attention(2)),
    "lemma_13_many_factors": lambda: tie(f"many_factors 3 {FOLDS}", many_factors(3, 1)),
    "lemma_15_interpolation": lemma_15,
    "lemma_17_elimination": lambda: tie("elimination (-7/3)", elimination("-7/3")),
}
CHANGES = {
    "lemma_01_median": ("[[1; -1; 1; -1]]", "[[1; -1; 1; -1/2]]"),
    "lemma_06_staircase": ("(Affine m 1 (fun _ _ => 1)", "(Affine m 1 (fun _ _ => 1/2)"),
    "lemma_08_flatten": ("INR n * eye i", "(INR n - 1) * eye i"),
    "lemma_10_product": ("[0; 0; -1/2; 0; 0; -1/2]", "[0; 0; -1/3; 0; 0; -1/2]"),
    "lemma_15_interpolation": ("(fun _ _ => 1) (fun i => - x i)", "(fun _ _ => 1) (fun i => x i)"),
}


def statement_of(file):
    return f"formal/statements/minimax/Lemma{file.split('_')[1]}.v"


def changed(file):
    old, new = CHANGES[file]
    text = (PROOFS / statement_of(file)).read_text(encoding="utf-8")
    assert text.count(old) == 1
    return text.replace(old, new)


@pytest.mark.parametrize("file", TIES)
def test_the_witness_is_what_the_builder_gives(coq, file):
    answer = coq(f"{TOOLS}From Lemmaformer Require Import {file}.\n{TIES[file]()}")
    assert answer.ok, answer.output


@pytest.mark.parametrize("file", CHANGES)
def test_a_changed_weight_breaks_the_tie(coq, file):
    answer = coq(f"{TOOLS}{changed(file)}{TIES[file]()}")
    assert not answer.ok
    assert "the weights differ" in answer.output


@pytest.mark.thorough
@pytest.mark.parametrize("file", CHANGES)
def test_a_changed_weight_fails_the_verdict(installed_coq, cli, tmp_path, file):
    shutil.copytree(PROOFS / "formal", tmp_path / "formal", ignore=shutil.ignore_patterns("*.vo*"))
    shutil.copytree(PROOFS / "minimax", tmp_path / "minimax")
    (tmp_path / statement_of(file)).write_text(changed(file), encoding="utf-8")
    id, found = f"minimax/lemma-{int(file.split('_')[1])}", tmp_path / "verdicts.json"
    run = cli(
        "check", id, "--proofs", tmp_path, "--formal", "require", "--jobs", 1, "--json", found
    )
    (statement,) = json.loads(found.read_text(encoding="utf-8"))["statements"]
    assert (run.status, statement["verdict"]) == (1, "failed")
    assert statement["formal"]["status"] == "failed"
    assert "Coq rejects" in statement["reason"]
