"""Error bounds on the whole cube, proved from a network's weights alone."""

from lemmaformer.checker.certify.cells import enclose
from lemmaformer.checker.certify.certificate import Certificate, certify_network
from lemmaformer.checker.certify.circuit import Product
from lemmaformer.checker.certify.majority import cells_and_strips, most_excused, votes
from lemmaformer.checker.certify.products import with_products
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
