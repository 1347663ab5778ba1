"""Transformers whose weights are all -1, 0 or 1, with a bounded number of them for each cell."""

from lemmaformer.constructions.ternary.copies import ternary_block
from lemmaformer.constructions.ternary.lookup import run_differences
from lemmaformer.constructions.ternary.network import ternary_approximator

__all__ = ["run_differences", "ternary_approximator", "ternary_block"]
