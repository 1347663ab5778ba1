"""Bounds on what floating point does to a network, proved from its weights.

`formats` says what is assumed of the arithmetic. `propagation` carries a range and an error through
the layers, by the rules in `sums`, `lines`, `comparators`, `softmax` and `descent`. `search` halves
the domain, `rows` goes through a table, and `guarantee` adds the network's own error. `norms`,
`imitation` and `encoders` serve the Transformers that people train.
"""

from lemmaformer.checker.rounding.formats import Format
from lemmaformer.checker.rounding.guarantee import Judge, Rounding
from lemmaformer.checker.rounding.search import RoundingBound

__all__ = ["Format", "Judge", "Rounding", "RoundingBound"]
