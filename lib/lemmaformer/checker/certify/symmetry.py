"""Whether a question is the same for every order of the tokens.

If permuting the input's tokens only permutes the errors, then every error occurs at an input whose
tokens are sorted, and the rest of the box, all but one part in n!, need not be checked.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.certify.question import Question
from lemmaformer.checker.certify.unrolling import MAX_TOKENS
from lemmaformer.checker.rewriting.reading import Reader
from lemmaformer.checker.rewriting.spans import Spans
from lemmaformer.checker.rewriting.terms import Term, rebuilt, scaled, variable
from lemmaformer.errors import LimitError
from lemmaformer.network import Embedding, Readout, Residual, SelfAttention


def is_symmetric(question: Question) -> bool:
    """Say whether the weights, the box and the target are all seen to be symmetric."""
    n, box = question.network.tokens, question.domain.box
    if not 1 < n <= MAX_TOKENS or any(
        side != box[axis - axis % n] for axis, side in enumerate(box)
    ):
        return False
    if not _treats_tokens_alike(question.network.stages):
        return False
    try:
        return _permutes(question.entries, n, question.network.output_tokens)
    except (LimitError, RecursionError):  # The target is too large for a normal form.
        return False


def _permutes(entries: Sequence[Expression], n: int, columns: int) -> bool:
    """Whether permuting the tokens permutes the entries' columns. Equal terms are one object."""
    reader = Reader(Spans(entries[0].domain, 0))
    terms = {f: reader.read(f) for f in set(entries)}
    plain = _moving(range(n))
    # A swap and a rotation generate every permutation.
    for order in [1, 0, *range(2, n)], [*range(1, n), 0]:
        moved = _moving(order)
        for index, f in enumerate(entries):
            other = index - index % n + order[index % n] if columns == n else index
            if moved(terms[f]) is not plain(terms[entries[other]]):
                return False
    return True


def _moving(order: Sequence[int]) -> Callable[[Term], Term]:
    """Puts token `order[j]` in the place of token j. An even function gets one sign of its two."""

    @cache
    def moved(u: Term) -> Term:
        if u.kind == "entry":
            row, token = divmod(int(u.numbers[0]), len(order))
            return variable("entry", row * len(order) + order[token])
        children = list(map(moved, u.children))
        if u.kind in ("abs", "cos"):
            children = [min(children[0], scaled(children[0], -1), key=lambda v: v.order)]
        return u if children == list(u.children) else rebuilt(u, children)

    return moved


def _treats_tokens_alike(layers: Iterable[Any]) -> bool:
    """Only positions, a mask and a readout of one token can tell tokens apart."""
    for layer in layers:
        match layer:
            case Embedding(has_positions=True):
                return False
            case SelfAttention(causal=True) | Readout(token=int()):
                return False
            case Residual(branch, shortcut) if not _treats_tokens_alike([*branch, *shortcut]):
                return False
    return True
