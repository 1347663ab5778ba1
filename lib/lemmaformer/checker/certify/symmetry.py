"""Whether a question is the same for every order of the tokens.

If permuting the input's tokens only permutes the errors, then every error occurs at an input whose
tokens are sorted, and the rest of the box, all but one part in n!, need not be checked.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.certify.question import Question
from lemmaformer.checker.certify.unrolling import MAX_TOKENS
from lemmaformer.evaluate.passes import stages_of
from lemmaformer.network import Embedding, Readout, Residual, SelfAttention
from lemmaformer.network.forms import Form, combine


def is_symmetric(question: Question) -> bool:
    """Say whether the weights, the box and the target are all seen to be symmetric."""
    n, box = question.network.tokens, question.domain.box
    if not 1 < n <= MAX_TOKENS or any(
        side != box[axis - axis % n] for axis, side in enumerate(box)
    ):
        return False
    if not _treats_tokens_alike(stages_of(question.network)):
        return False
    names, columns = _Names(), question.network.output_tokens
    plain = {f: names.of(f, range(n)) for f in set(question.entries)}
    # A swap and a rotation generate every permutation.
    for moved in [1, 0, *range(2, n)], [*range(1, n), 0]:
        permuted = {f: names.of(f, moved) for f in plain}
        for index, f in enumerate(question.entries):
            other = index - index % n + moved[index % n] if columns == n else index
            if permuted[f] != plain[question.entries[other]]:
                return False
    return True


def _treats_tokens_alike(layers: Iterable[Any]) -> bool:
    """Only positions, a mask and a readout of one token can tell tokens apart."""
    for layer in layers:
        match layer:
            case Embedding(_, B) if any(len(set(row)) > 1 for row in B.to_rows()):
                return False
            case SelfAttention(causal=True) | Readout(token=int()):
                return False
            case Residual(branch, shortcut) if not _treats_tokens_alike([*branch, *shortcut]):
                return False
    return True


class _Names:
    """Writes expressions so that the order within a sum, a product, `max` or `min` does not show.
    Expressions that come out equal are equal."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = {}
        self.parts: dict[tuple[str, Any], Counter[Any]] = {}

    def of(self, f: Expression, moved: Sequence[int]) -> Form:
        """The expression, with token j of the input replaced by token `moved[j]`."""
        values: list[Form] = []
        for step in f.steps:
            operands = [values[a] for a in step.arguments]
            match step.operation, operands:
                case "number", _:
                    value = combine([], step.value)
                case "variable", _:
                    row, token = divmod(step.value.numerator, len(moved))
                    value = self.named("variable", row, moved[token])
                case "+" | "-", [u, v]:
                    value = combine([(1, u), (1 if step.operation == "+" else -1, v)])
                case "*" | "max" | "min", _:
                    value = self.unordered(step.operation, operands)
                case name, [u] if name in ("abs", "cos") or (
                    name == "power" and step.value % 2 == 0
                ):
                    signs = frozenset([_frozen(u), _frozen(combine([(-1, u)]))])
                    value = self.named(name, step.value, signs)
                case _:
                    value = self.named(step.operation, step.value, *map(_frozen, operands))
            values.append(value)
        return values[-1]

    def named(self, *key: Any) -> Form:
        return {self.numbers.setdefault(key, len(self.numbers)): Fraction(1)}

    def unordered(self, operation: str, operands: list[Form]) -> Form:
        parts: Counter[Any] = Counter()
        for key in map(_frozen, operands):
            parts.update(self.parts.get((operation, key), [key]))
        value = self.named(operation, _frozen(parts))
        self.parts[operation, _frozen(value)] = parts
        return value


def _frozen(form: Form) -> Any:
    return frozenset(form.items())
