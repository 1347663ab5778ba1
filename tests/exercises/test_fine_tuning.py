import sys

from lacking import pytorch
from lemmaformer.evidence.suite.catalogue import read
from lemmaformer.evidence.suite.running import run


def test_five_steps_do_not_reach_the_goal(exercise):
    pytorch()
    page = exercise("fine_tuning", STEPS="5")
    assert not page.error
    assert page.text.count("at most 0.01: refuted") == 3 and "0.05: proved" in page.text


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
