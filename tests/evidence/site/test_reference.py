"""The API reference leaves out no public name."""

import re

import lemmaformer
from lemmaformer.evidence.site.api_page import api_pages


def test_every_public_name_is_on_the_page_of_its_package():
    pages = api_pages()
    for name in ("constructions", "evaluate", "evidence", "lipschitz", "network"):
        described = re.findall(r"(?::: |:py:obj:`)(\w+)", pages[f"docs/api/lemmaformer.{name}.rst"])
        assert set(getattr(lemmaformer, name).__all__) <= set(described), name
