"""Expressions, tables and anchors, as users write them."""

from lemmaformer.checker.language.parser import parse
from lemmaformer.checker.language.variables import read_domain

__all__ = ["parse", "read_domain"]
