"""The attempts at a question about every number of tokens.

Only the argument from a witness covers them all. A miss at any one length refutes.
"""

from collections.abc import Iterator
from fractions import Fraction

from lemmaformer.checker.certify.attempts import Attempts
from lemmaformer.checker.certify.cells import Failure
from lemmaformer.checker.certify.question import Question
from lemmaformer.checker.certify.refutation import candidates, miss_at, shortened, violation

SEARCHED = (1, 2, 3, 8, 24)
"""The lengths at which a miss is looked for."""


class AnyLengthAttempts(Attempts):
    """`missed` is the question at the length of the miss."""

    def decide(self, eps: Fraction) -> None:
        if self._by_witness(eps):
            return
        for fixed in self._lengths():
            if miss := violation(fixed, candidates(fixed, None, set(), eps), eps):
                self.miss, self.missed = miss, fixed
                return

    def enclose(self) -> None:
        self._by_witness(Fraction(0))
        for fixed in self._lengths():
            for point in candidates(fixed, None, set(), self.least):
                miss = miss_at(fixed, point)
                if self.miss is None or miss.error > self.miss.error:
                    self.miss, self.missed = miss, fixed
        assert self.miss and self.missed
        self.miss = shortened(self.missed, self.miss, self.miss.error * Fraction(9995, 10000))

    def _lengths(self) -> Iterator[Question]:
        domain = self.question.domain
        self.failure = Failure(
            "only a compiled formula's witness gives a bound for all lengths at once "
            f"(--shape {domain.shape[0]}x2 asks about one length)",
            None,
        )
        for tokens in dict.fromkeys(min(n, domain.max_tokens or n) for n in SEARCHED):
            yield self.question.at_length(tokens)
