"""Error bounds on the whole box, proved from a network's weights alone.

`attempts` tries the arguments in turn:

    compiled/           a compiled formula, gadget by gadget, guided by its witness
    unrolling, circuit  any other network of ours, as exact linear forms and ReLU units
    majority, medians   its output is a median of votes, and most of them are good everywhere
    products, gadgets   chains of folds are squares, and two squares make a product
    dividing, cells     on each cell a good vote is a polynomial, which is close to the target
    refutation, strips  guesses, which only propose bad points and where to excuse a vote
    affine, cover       the bounds of branch and bound; `branching` only chooses what to halve

An exact argument gives up past 31 votes in a median, past the degree 255, past 5,000 halvings of a
cell, and where a vote has more cells than both 1,024 and its number of ReLU units.
"""

from lemmaformer.checker.certify.cells import enclose
from lemmaformer.checker.certify.certificate import Certificate, certify_network
from lemmaformer.checker.certify.circuit import Product
from lemmaformer.checker.certify.majority import most_excused, votes
from lemmaformer.checker.certify.products import with_products
from lemmaformer.checker.certify.strips import cells_and_strips
from lemmaformer.checker.certify.unrolling import unroll

__all__ = [
    "Certificate",
    "Product",
    "cells_and_strips",
    "certify_network",
    "enclose",
    "most_excused",
    "unroll",
    "votes",
    "with_products",
]
