"""Writes the proof of a compiled network's theorem. Nothing here is trusted.

It follows the checker's own way from the formula to the parts, and notes for each step the rule
of `proofs/formal/networks` that justifies it. Coq then computes all ranges and errors again.
"""

from lemmaformer.checker.coq.proving.derivation import Derivation, derivations

__all__ = ["Derivation", "derivations"]
