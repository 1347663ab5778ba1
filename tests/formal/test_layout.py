"""What a reader must trust lies in `statements/`, and nothing else does."""

import re
from collections import Counter
from pathlib import PurePath

from lemmaformer.evidence.coq_index import FILE, CoqName, UseIndex
from lemmaformer.evidence.coq_sources import STATEMENTS, SUFFIX, Development, our_folder
from lemmaformer.evidence.suite.coq import building
from lemmaformer.evidence.suite.indexing import fresh_index
from lemmaformer.processes import cores

DEVELOPMENT = Development(our_folder())
SOURCES = DEVELOPMENT.sources
TRUSTED = [place for place in SOURCES if place.startswith(STATEMENTS)]
RENEW = "run `lemmaformer coq proofs/formal`"

HARMLESS = re.compile(
    r"Definition|Fixpoint|Record|Inductive|From \w+ Require|Import ListNotations"
    r"|(Local )?Open Scope|Section|End|Variables?|Context|Arguments"
)
NUMBERED = re.compile(r"(lemma|proposition|theorem)_\d")


def statements_proved(source):
    """List the statements that are the whole type of one of a file's theorems."""
    return re.findall(rf"Theorem\s+(\w+)(?:{SUFFIX}|_proved)\s*:\s*\1\s*\.", source.code)


def test_the_statements_import_nothing_else_of_ours():
    for place in TRUSTED:
        imported = DEVELOPMENT.imports(place)
        assert len(imported) == len(SOURCES[place].requires), place
        assert set(imported) <= set(TRUSTED), place


def test_the_statements_hold_no_proof_and_no_notation():
    for place in TRUSTED:
        *sentences, _ = re.split(r"\.(?:\s+|$)", SOURCES[place].code.strip())
        assert [text for text in sentences if not HARMLESS.match(text)] == [], place
        assert not re.search(r"\bltac\d?:", SOURCES[place].code), place


def test_every_statement_stands_among_the_statements():
    names = [name for source in SOURCES.values() for name, _ in source.declared("theorem")]
    stated = [name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX)]
    assert len(stated) > 80
    assert [n for n in stated if DEVELOPMENT.locate("definition", n)[0].place not in TRUSTED] == []


def test_a_file_that_proves_no_statement_imports_no_numbered_result():
    helpers = [place for place, source in SOURCES.items() if not statements_proved(source)]
    assert "proposition_1/Locator.v" in helpers and "lemma_06_staircase.v" not in helpers
    wrong = [
        (place, imported)
        for place in helpers
        for imported in DEVELOPMENT.imports(place)
        if NUMBERED.match(PurePath(imported).name)
    ]
    assert wrong == []


def test_no_two_files_have_one_name_since_they_are_loaded_by_it():
    names = Counter(PurePath(place).name.lower() for place in SOURCES)
    assert [name for name, times in names.items() if times > 1] == []


def test_the_index_covers_every_definition_of_the_statements():
    index = UseIndex(DEVELOPMENT)
    definitions = [
        CoqName(p, name) for p in TRUSTED for name, _ in SOURCES[p].declared("definition")
    ]
    assert [each for each in definitions if index.needed(each) is None] == [], RENEW


def test_the_index_is_what_coq_finds(installed_coq):
    with building(DEVELOPMENT, installed_coq, cores()) as build:
        fresh = fresh_index(build).splitlines()
    assert set(fresh) <= set((our_folder() / FILE).read_text().splitlines()), RENEW
