"""Builders: each returns the exact weights of one construction, ready to compose and to run.

>>> from lemmaformer.evaluate import forward
>>> from lemmaformer.network import compose
>>> rounded_product = compose(product(1e-6), staircase(10, 0.01))
>>> print(*forward(flatten(rounded_product, tokens=2), [[0.9, 0.5]])[0])
2/5 2/5
"""

from lemmaformer.constructions.minimax.approximator import approximator
from lemmaformer.constructions.minimax.budget import budget
from lemmaformer.constructions.minimax.contextual_map import context_ids, contextual_map
from lemmaformer.constructions.minimax.direction import direction
from lemmaformer.constructions.minimax.elimination import elimination
from lemmaformer.constructions.minimax.flatten import flatten
from lemmaformer.constructions.minimax.identities import identity_attention, identity_block
from lemmaformer.constructions.minimax.interpolation import interpolation
from lemmaformer.constructions.minimax.median import median
from lemmaformer.constructions.minimax.memorizer import memorizer
from lemmaformer.constructions.minimax.monomial import many_factors, monomial
from lemmaformer.constructions.minimax.product import (
    product,
    product_error,
    product_levels,
    product_magnitude,
)
from lemmaformer.constructions.minimax.sequence_ids import sequence_ids
from lemmaformer.constructions.minimax.shifts import uniform_approximator
from lemmaformer.constructions.minimax.soft_maximum import soft_maximum
from lemmaformer.constructions.minimax.staircase import staircase
from lemmaformer.constructions.minimax.taylor import taylor_table
from lemmaformer.constructions.minimax.token_ids import token_ids
from lemmaformer.constructions.polynomials import PiecewisePolynomial, multi_indices
from lemmaformer.constructions.ternary import ternary_approximator

__all__ = [
    "PiecewisePolynomial",
    "approximator",
    "budget",
    "context_ids",
    "contextual_map",
    "direction",
    "elimination",
    "flatten",
    "identity_attention",
    "identity_block",
    "interpolation",
    "many_factors",
    "median",
    "memorizer",
    "monomial",
    "multi_indices",
    "product",
    "product_error",
    "product_levels",
    "product_magnitude",
    "sequence_ids",
    "soft_maximum",
    "staircase",
    "taylor_table",
    "ternary_approximator",
    "token_ids",
    "uniform_approximator",
]
