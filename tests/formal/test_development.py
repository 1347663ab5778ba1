"""The whole Coq development, with the files that no notebook needs."""

import os
import re

import pytest

from lemmaformer.evidence.coq_sources import Development
from lemmaformer.evidence.records import Theorem
from lemmaformer.evidence.suite.coq import TESTED, building, installed
from lemmaformer.evidence.suite.formal import faults_of
from lemmaformer.files import bundled
from lemmaformer.processes import cores

DEVELOPMENT = Development(bundled("proofs") / "formal")
PAPERS = [place for place in DEVELOPMENT.sources if not place.startswith("networks/")]
HEADLINES = (
    *("theorem_1", "theorem_2", "one_attention_layer"),
    *("theorem_3", "oracle_inequality", "entropy_bound", "sharper_rate"),
    *("standard_law_exists", "standard_means_agree", "minimax_lower_bound"),
    *("ternary_approximation", "exact_rate"),
    *("lipschitz_lemma_1", "lipschitz_lemma_2", "lipschitz_density"),
    *("measure_lemma_2", "measure_density"),
)


def test_the_project_file_lists_every_source():
    path, *listed = (DEVELOPMENT.folder / "_CoqProject").read_text().splitlines()
    assert path == "-Q . Lemmaformer" and sorted(listed) == sorted(DEVELOPMENT.sources)


def test_nothing_is_left_unproved():
    for source in DEVELOPMENT.sources.values():
        assert source.unproved() is None


def test_the_papers_proofs_do_not_need_interval():
    for place in PAPERS:
        assert not re.search(r"From\s+Interval|\bInterval\.", DEVELOPMENT.sources[place].code), (
            place
        )
        assert set(DEVELOPMENT.imports(place)) <= set(PAPERS), place


def buildable(build):
    """All files, or without Interval, those of the papers."""
    return DEVELOPMENT.sources if build.ask("From Interval Require Xreal.\n").ok else PAPERS


def test_every_file_builds_and_the_kernel_accepts_it(installed_coq):
    with building(DEVELOPMENT, installed_coq, cores()) as build:
        build.compile(buildable(build))
        build.recheck(buildable(build))
    assert build.faults == {}


@pytest.mark.thorough
def test_a_second_coq_accepts_every_file_too(installed_coq, monkeypatch):
    if not (programs := os.environ.get("LEMMAFORMER_OTHER_COQ")):
        pytest.skip("no second Coq: see .ci/unpack-coq")
    monkeypatch.setenv("PATH", programs, prepend=os.pathsep)
    other = installed()
    assert other.version in TESTED and other.version != installed_coq.version
    test_every_file_builds_and_the_kernel_accepts_it(other)
    test_the_headline_results_are_proved_from_the_standard_axioms(other)


def test_the_headline_results_are_proved_from_the_standard_axioms(installed_coq):
    theorems = [Theorem(f"{name}_holds", (), (), str(DEVELOPMENT.folder), {}) for name in HEADLINES]
    assert {DEVELOPMENT.locate("theorem", t.name)[0].place for t in theorems} == {"Main.v"}
    assert faults_of({"all": theorems}, installed_coq, None, None) == {"all": None}
