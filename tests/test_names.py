"""A reader who knows one class of ours never meets another of the same name."""

import ast
from collections import Counter
from pathlib import Path

import lemmaformer


def test_no_two_classes_have_one_name():
    names = Counter(
        node.name
        for path in Path(lemmaformer.__file__).parent.rglob("*.py")
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef)
    )
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []
