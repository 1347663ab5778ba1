"""How rich the class of all networks of one architecture is: Lemmas 28-30 and 4 of Lai & Sun."""

from lemmaformer.capacity.covering import chain, entropy_bound, envelope, printed_constant
from lemmaformer.capacity.layers import AttentionClass, EmbeddingClass, FeedForwardClass
from lemmaformer.capacity.measured import Capacity, capacity_of
from lemmaformer.capacity.members import frobenius, member
from lemmaformer.capacity.oracle import risk_bound

__all__ = [
    "AttentionClass",
    "Capacity",
    "EmbeddingClass",
    "FeedForwardClass",
    "capacity_of",
    "chain",
    "entropy_bound",
    "envelope",
    "frobenius",
    "member",
    "printed_constant",
    "risk_bound",
]
