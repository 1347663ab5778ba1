"""What `lemmaformer notebooks` copies out needs nothing from outside its folder."""

import re

from lemmaformer.files import bundled


def test_every_link_in_the_copies_leads_to_another_copy(cli, tmp_path):
    assert cli("notebooks", tmp_path).status == 0
    targets = {
        (page.parent / link).resolve()
        for page in [*tmp_path.rglob("*.ipynb"), *tmp_path.rglob("*.md")]
        for link in re.findall(r"\]\(([\w./-]+\.[a-z]+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    }
    assert tmp_path / "docs/glossary.md" in targets
    assert targets - set(tmp_path.rglob("*")) == set()


def test_the_coq_sources_come_along(cli, tmp_path):
    def sources(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.v")}

    cli("notebooks", tmp_path)
    assert sources(tmp_path) == sources(bundled("proofs")) != {}
    assert (tmp_path / "formal/_CoqProject").is_file()
