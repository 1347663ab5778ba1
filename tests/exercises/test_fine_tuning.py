import sys

from lacking import pytorch
from lemmaformer.evidence.suite.catalogue import read
from lemmaformer.evidence.suite.running import run


def test_a_finer_build_takes_five_more_layers_and_five_steps_prove_nothing(exercise):
    pytorch()
    page = exercise("fine_tuning", EPS='"1e-6"', STEPS="5")
    assert not page.error
    assert "of depth 11," in page.text and "in float64, the error is at most" in page.text
    assert "to within 0.001: True" in page.text and "at most 0.3: refuted" in page.text


def test_without_pytorch_the_guide_shows_what_is_stored_and_says_so(notebooks, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    guide = notebooks["fine_tuning"]
    done = run(guide, ("png",))
    title, note, *rest = done.document.cells
    assert not done.problems and "stored outputs" in note.source
    assert [title, *rest] == read(guide.path).cells
    assert [name for name, notebook in notebooks.items() if notebook.lacks_pytorch] == [
        "fine_tuning"
    ]
