"""A network's exact weights, as the tables of `statements/Written.v`. This is trusted."""

from collections.abc import Iterable
from fractions import Fraction

from lemmaformer.checker.coq.verbatim import NotInCoq
from lemmaformer.network import Attention, FeedForward, Matrix, Transformer


def fraction(x: Fraction | int) -> str:
    """A number of Coq's type Q."""
    if not isinstance(x, Fraction | int):
        raise NotInCoq("some of its weights are irrational")
    return f"({x.numerator} # {x.denominator})"


def coq_list(items: Iterable[str], separator: str = " ") -> str:
    """A list in Coq's notation."""
    return f"[{f';{separator}'.join(items)}]"


def weights_text(network: Transformer) -> str:
    """Definitions that end in `weights`, the whole network. Each affine map has its own."""
    definitions: list[str] = []

    def block(layer: object) -> str:
        if not isinstance(layer, FeedForward):
            raise NotInCoq("its blocks and attention layers do not alternate")
        names = []
        for affine in layer.affine:
            names.append(name := f"affine_{len(definitions)}")
            biases = coq_list(fraction(affine.b[i, 0]) for i in range(affine.W.shape[0]))
            definitions.append(
                f"Definition {name} := WrittenAffine\n  {_table(affine.W)}\n  {biases}."
            )
        return f"(WrittenBlock {coq_list(names[:-1])} {names[-1]})"

    def stage(layer: object, following: object) -> str:
        if not isinstance(layer, Attention):
            raise NotInCoq("its blocks and attention layers do not alternate")
        heads = (f"WrittenHead {' '.join(map(_table, (h.O, h.V, h.K, h.Q)))}" for h in layer.heads)
        return f"WrittenStage {layer.head_size} {coq_list(heads)}\n  {block(following)}"

    first, *later = network.layers
    blocks = block(first), coq_list(map(stage, later[::2], [*later[1::2], None]))
    embedding = network.embedding
    sizes = f"{network.tokens} {network.inputs} {embedding.outputs}"
    parts = f"WrittenNetwork {sizes}", _table(embedding.W), _table(embedding.B), *blocks
    return "\n".join([*definitions, "Definition weights := " + "\n  ".join(parts) + "."])


def _table(matrix: Matrix) -> str:
    rows = (sorted(matrix.by_row.get(i, ())) for i in range(matrix.shape[0]))
    return coq_list((coq_list(f"Cell {j} {fraction(w)}" for j, w in row) for row in rows), "\n   ")
