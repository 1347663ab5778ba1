"""Weights that reproduce every label of a table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from os import PathLike
from typing import Any, Literal

from lemmaformer.builders.tables.arrays import arranged
from lemmaformer.builders.tables.table import Table, read_samples
from lemmaformer.constructions.compact.memorizer import admit_rows, compact_memorizer
from lemmaformer.constructions.sequences import (
    Rows,
    consistent_contexts,
    exact_matrices,
    name_rows,
)
from lemmaformer.errors import InputError, LimitError
from lemmaformer.evaluate import Evaluator, forward_batch
from lemmaformer.network import ClaimedError, Transformer, measure
from lemmaformer.network.arguments import one_of
from lemmaformer.network.scalars import to_float
from lemmaformer.network.shape import parse_shape

__all__ = ["memorize"]

MAX_PAPER_TOKENS = 200_000
MAX_PAPER_BITS = 32_768
MAX_PAPER_WORK = 5_000_000_000
# Costs are counted in float64 products.
_EXACT_PRODUCT = 300
_CHECK_BUDGET = 500_000_000


def memorize(
    data: Any,
    labels: Any = None,
    *,
    shape: str | tuple[int, int] | None = None,
    label: str | None = None,
    ignore: Iterable[str] = (),
    positions: bool = True,
    construction: Literal["compact", "paper"] = "compact",
    progress: Callable[[int, int], None] | None = None,
) -> Transformer:
    """Build a Transformer that returns the label of every row, and check it at the rows.

    `data` is a DataFrame or the path of a table, whose label column `label` names, and whose
    columns in `ignore` are left out. Or it is an array of shape (rows, d, n), or of shape (rows,
    d·n) read token by token with `shape=(d, n)`; then `labels` holds one label a row, or one for
    each token.

    The compact network is exact at the rows, and within 1e-9 of the largest label in float64.
    The paper's (Lemma 7) is within 1e-20, and needs far more than float64. With
    `positions=False` the network is permutation-equivariant. `progress(done, total)` is called as
    the work goes on.

    >>> from lemmaformer import predict
    >>> network = memorize([[[0, 0]], [[0, 1]], [[1, 0]], [[1, 1]]], [0, 1, 1, 0])
    >>> predict(network, [[[1, 0]]])
    [[[Decimal('1'), Decimal('1')]]]
    """
    one_of("the construction", construction, "compact", "paper")
    size = None if shape is None else parse_shape(shape)

    def admit(rows: int, tokens: int, varied: bool) -> None:
        if construction == "compact":
            admit_rows(rows, tokens, varied or not positions)
        elif rows * tokens > MAX_PAPER_TOKENS:
            raise LimitError(
                f"the paper's construction has a limit of {MAX_PAPER_TOKENS:,} tokens in all. "
                "Use the compact construction, or fewer rows."
            )

    if isinstance(data, str | PathLike):
        if labels is not None:
            raise InputError("a table holds its own labels. Name their column with `label=`.")
        table = read_samples(data, shape=size, label=label, ignore=ignore, admit=admit)
    else:
        X, Y, columns = arranged(data, labels, size, label, ignore)
        admit(len(X), X.shape[2], False)
        (exact,) = exact_matrices([Y], "labels")
        table = Table(X.shape[1:], exact_matrices(X), exact, list(range(1, len(X) + 1)), columns)

    def done(steps: int) -> None:
        """The steps are reading, building, and checking, of which a compact network has three."""
        if progress:
            progress(steps, 3 if construction == "paper" else 5)

    done(1)
    targets = [[row * (table.shape[1] // len(row))] for row in table.labels]
    largest = max(abs(y) for row in table.labels for y in row) or Fraction(1)
    if construction == "paper":
        eps = min(Fraction(1), largest) / 10**20
        network = _as_in_the_paper(table, targets, positions, eps, done)
    else:
        eps = largest / 10**9
        network = _compact(table, targets, positions, eps, done)
    points = tuple(tuple(x for row in X for x in row) for X in table.points)
    return replace(
        network,
        columns=table.columns,
        claimed_error=ClaimedError((), "points", eps, points=points),
        meta={"command": "memorize", "construction": construction, "positions": positions},
    )


def _as_in_the_paper(
    table: Table, targets: list[Rows], positions: bool, eps: Fraction, done: Callable[[int], None]
) -> Transformer:
    # Imported here, since only the paper's constructions need sympy, which is slow to load.
    from lemmaformer.constructions.minimax.contextual_map import context_ids
    from lemmaformer.constructions.minimax.memorizer import memorizer, separatedness
    from lemmaformer.constructions.minimax.rounding import round_up
    from lemmaformer.constructions.minimax.token_ids import id_radius

    (d, n), N = table.shape, len(table.points)
    r, phi = separatedness(table.points)
    # Each of the n rounds subtracts numbers as large as r', and takes n exponentials a row.
    bits = (n + 2) * int(round_up(id_radius(d, n, N, (3 * n + 1) * r, phi))).bit_length()
    if bits > MAX_PAPER_BITS or N * n * n * bits > MAX_PAPER_WORK:
        raise LimitError(
            f"the paper's construction would run {N:,} rows of {n:,} tokens through {n:,} "
            f"attention layers at about {bits:,} bits, which is past its limits. "
            "Use the compact construction, fewer rows, or fewer and longer tokens."
        )
    consistent_contexts(table.points, targets, positions=positions, lines=table.lines)
    # Twelve digits to spare, so that the 30 digits of an evaluation show the label itself.
    network = memorizer(
        table.points, targets, positions=positions, radius=r, separation=phi, tolerance=eps / 10**12
    )
    done(2)
    outputs = context_ids(network, table.points, tolerance=eps / 2)
    _require_labels(outputs, targets, eps / 2, table.lines)
    done(3)
    return network


def _compact(
    table: Table, targets: list[Rows], positions: bool, eps: Fraction, done: Callable[[int], None]
) -> Transformer:
    if eps < Fraction(1, 10**316):
        raise InputError(
            "the labels are too small for float64. Rescale them, or use the paper's construction."
        )
    network = compact_memorizer(table.points, targets, positions=positions, lines=table.lines)
    done(2)

    # The builder's margins cover every row, exactly and in float64, and two runs confirm it. The
    # float64 run is quadratic in the rows, and the exact one in the tokens. So the cheaper run
    # takes every row, and the other as many evenly spaced rows as its budget allows.
    (d, n), N = table.shape, len(targets)
    exact_cost = _EXACT_PRODUCT * N * n * (d + 4) * (n if positions else 1)
    float_cost = N * n * measure(network).nonzero_parameters

    def rows_at(cost: int) -> slice:
        return slice(0, N, 1 if cost == min(exact_cost, float_cost) else 1 + cost // _CHECK_BUDGET)

    some, run = rows_at(exact_cost), Evaluator(network)
    done(3)
    outputs = [run(X)[0] for X in table.points[some]]
    _require_labels(outputs, targets[some], Fraction(0), table.lines[some])
    done(4)
    some = rows_at(float_cost)
    X = [[[to_float(x) for x in row] for row in point] for point in table.points[some]]
    _require_labels(forward_batch(network, X)[:, 0].tolist(), targets[some], eps, table.lines[some])
    done(5)
    return network


def _require_labels(
    outputs: Sequence[Sequence[Any]], targets: list[Rows], eps: Fraction, lines: Sequence[int]
) -> None:
    missed = [
        (index, index)
        for index, (row, (wanted,)) in enumerate(zip(outputs, targets, strict=True))
        if not all(y - eps <= value <= y + eps for value, y in zip(row, wanted, strict=True))
    ]
    if missed:
        raise RuntimeError(
            f"the built weights miss a label ({name_rows(missed, lines)}). "
            "This is a fault in lemmaformer; please report it with the table."
        )
