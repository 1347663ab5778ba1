"""A piecewise polynomial as a Transformer (Proposition 1 and Theorem 1 of Lai & Sun).

The cube is cut into K^(dn) cells, each with a polynomial Σ c_α (X - G)^α about its lowest corner G.

    step 1     `locator`      Lemma 6 rounds each entry of X down, which gives G and X - G
    step 2     `lookup`       Lemma 7 has memorized G ↦ c_α, once for each α and output row
    step 3     `monomials`    Lemma 8 shows X - G to every token, and Lemma 9 forms its powers
    step 4     `stages`       Lemma 3 runs those two side by side
    step 5     `combination`  Lemma 10 multiplies them in pairs, and the products are added
    steps 6, 7                the error and the magnitude are bounded in `budget`

Rounding is continuous, so it fails on a strip of width δ/K below each of 1/K, ..., (K - 1)/K.

Every memorizer holds the same contextual map, and every monomial the same copy of Lemma 8. The
paper repeats them, which gives its sizes for C = C(s + dn, dn) monomials. With `shared=True`
each is built once. Then no size before the last block depends on s, and all are within the
printed ones, although the paper counts too few monomials.
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from math import comb
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from lemmaformer.constructions.minimax.budget import (
    Budget,
    budget,
    largest_coefficient,
    layout,
    require_buildable,
    token_radius,
)
from lemmaformer.constructions.minimax.contextual_map import context_ids, contextual_map
from lemmaformer.constructions.minimax.flatten import flatten, position_codes
from lemmaformer.constructions.minimax.identities import identity_block
from lemmaformer.constructions.minimax.interpolation import interpolation
from lemmaformer.constructions.minimax.monomial import monomial
from lemmaformer.constructions.minimax.product import product
from lemmaformer.constructions.minimax.staircase import Variant, staircase
from lemmaformer.constructions.polynomials import Exponent, PiecewisePolynomial
from lemmaformer.network import (
    Attention,
    Embedding,
    FeedForward,
    Matrix,
    Transformer,
    block,
    compose,
    deepen,
    parallel,
    rational,
    relu,
    total,
    variables,
    wire,
)
from lemmaformer.network.arguments import one_of

Printed: TypeAlias = Literal["count", "last-strip", "staircase"]
"""The places where the printed construction can be had in place of its repair."""


class Stages(NamedTuple):
    """Proposition 1's network after its embedding, in the parts that the proof names."""

    locator: FeedForward
    monomials: Transformer
    lookup: Transformer
    combination: FeedForward

    def joined(self) -> Transformer:
        """Put the parts together. The result reads the embedding's d + n + 1 rows."""
        return compose(self.locator, parallel(self.monomials, self.lookup), self.combination)


def approximator(
    shape: str | Sequence[int],
    table: PiecewisePolynomial,
    *,
    delta: Any,
    accuracy: Any,
    shared: bool = False,
    printed: Printed | Collection[Printed] = (),
) -> Transformer:
    """Build a Transformer within `accuracy` of a table's polynomials, outside thin strips.

    `shape` is (d, n), and the table lies on `Grid.at_corners(d * n, K)`. One polynomial a cell
    gives a 1×n output, and d·n of them a d×n output. The strips are [(k - δ)/K, k/K) for
    0 < k < K, in any entry, where 0 < δ ≤ 1 is `delta`.

    `shared` builds the repeated parts once: the same function, from a smaller network.
    `printed` names repairs to leave out. With `"count"` only the first C(s + dn - 1, dn - 1)
    monomials are kept; with `"last-strip"` there is a strip below 1 too, and an entry equal to 1
    is in no cell; with `"staircase"` Lemma 6 has its printed weights, which reach K/δ.

    >>> from lemmaformer.constructions import taylor_table
    >>> from lemmaformer.evaluate import predict
    >>> table = taylor_table((1, 2), lambda x, y: x * y, cells=2, degree=2)
    >>> network = approximator((1, 2), table, delta=0.01, accuracy=1e-6)
    >>> print(*predict(network, [[[0.3, 0.9]]], digits=4)[0][0])
    0.27 0.27
    """
    parts = stages(shape, table, delta=delta, accuracy=accuracy, shared=shared, printed=printed)
    d, n, _ = layout(shape, table)
    return compose(embedding(d, n), parts.joined())


def stages(
    shape: str | Sequence[int],
    table: PiecewisePolynomial,
    *,
    delta: Any,
    accuracy: Any,
    shared: bool = False,
    printed: Printed | Collection[Printed] = (),
) -> Stages:
    """Build the parts of `approximator`, from the same arguments."""
    d, n, K = layout(shape, table)
    require_buildable(shape, table, accuracy, uniform=False)
    kept = [printed] if isinstance(printed, str) else list(printed)
    for name in kept:
        one_of("the variant", name, *get_args(Printed))
    exponents = table.exponents
    if "count" in kept:
        s = max(map(sum, exponents))
        exponents = exponents[: comb(s + d * n - 1, s)]
    terms, rows = len(exponents), 1 if table.outputs == 1 else d
    shares = budget(terms, largest_coefficient(table), accuracy)
    return Stages(
        locator(d, n, K, rational(delta), kept),
        monomials(n, exponents, shares.monomial, shared=shared),
        lookup(d, n, table, terms, shares, shared=shared),
        combination(terms, rows, shares),
    )


def embedding(d: int, n: int, extra: Sequence[Sequence[Fraction]] = ()) -> Embedding:
    """Build X ↦ (X, Lemma 8's codes, Lemma 7's positions), with any `extra` constant rows below."""
    constants = [*[[0] * n] * d, *position_codes(n), _positions(n), *extra]
    return Embedding(Matrix.identity(d).placed((len(constants), d)), Matrix.from_rows(constants))


def _positions(n: int) -> list[int]:
    return [3 * k for k in range(1, n + 1)]


def locator(d: int, n: int, K: int, delta: Fraction, printed: Collection[str] = ()) -> FeedForward:
    """Build the block (X, codes, positions) ↦ (X - G, codes, G + positions), of depth 3."""
    # The depth-3 staircase has a K×K layer, which for dn = 1 is more than all the rest.
    variant: Variant = "shallow" if d * n == 1 else "repaired"
    if "staircase" in printed:
        variant = "printed"
    floor = staircase(K, delta, variant=variant, last_step="last-strip" in printed)
    x, codes, (position,) = variables(d), variables(n), variables(1)
    corner = [wire(floor, [entry])[0] for entry in x]
    offset = [entry - g for entry, g in zip(x, corner, strict=True)]
    tag = relu(position)
    tagged = [g + tag for g in corner]
    return block([*x, *codes, position], [*offset, *codes, *tagged], depth=3)


def monomials(n: int, exponents: Sequence[Exponent], eps: Fraction, *, shared: bool) -> Transformer:
    """Build (X - G, codes) ↦ the monomials of X - G in every column, with n attention layers."""
    powers = [monomial(alpha, eps) for alpha in exponents]
    groups = [parallel(*powers, shared_input=True)] if shared else powers
    copies = []
    for group in groups:
        flat = flatten(group, tokens=n, embed_positions=False)
        spread, gather, read = flat.layers
        # The memorizers need n rounds of attention. Meanwhile the entries of X - G wait.
        carry = deepen(identity_block(gather.outputs), 3)
        wait: list[FeedForward | Attention] = [carry, Attention(gather.outputs, [])]
        copies.append(Transformer(flat.embedding, [spread, gather, *wait * (n - 1), read]))
    return parallel(*copies, shared_input=True)


def lookup(
    d: int, n: int, table: PiecewisePolynomial, terms: int, shares: Budget, *, shared: bool
) -> Transformer:
    """Build G + positions ↦ the first `terms` coefficients, each for every output row in turn."""
    K = len(table.grid.axes[0])
    cells = list(table.grid.cells())
    corners = [
        [
            [Fraction(k, K) + position for k, position in zip(row, _positions(n), strict=True)]
            for row in _in_rows(cell, n)
        ]
        for cell in cells
    ]
    # Positions keep the tokens of a sequence distinct, and there Lemma 14 is right as printed.
    context = contextual_map(
        corners, radius=token_radius(d, n), separation=Fraction(1, K), variant="printed"
    )
    # Ids are 2 apart, so no slope between two coefficients reaches B.
    ids = context_ids(context, corners, tolerance=shares.coefficient / shares.bound)
    knots = [knot for row in ids for knot in row]
    entries = _in_rows(range(table.outputs), n) if table.outputs > 1 else [[0] * n]
    labels = [
        [table.coefficients[cell][entry][term] for cell in cells for entry in row]
        for term in range(terms)
        for row in entries
    ]
    if shared:
        return compose(context, interpolation(knots, *labels))
    memorizers = [compose(context, interpolation(knots, values)) for values in labels]
    return parallel(*memorizers, shared_input=True)


def combination(terms: int, rows: int, shares: Budget) -> FeedForward:
    """Build the block (monomials, coefficients) ↦ Σ coefficient × monomial, for each row."""
    times = product(shares.product, bound=shares.bound)
    powers, coefficients = variables(terms), variables(terms * rows)
    products = [
        [wire(times, [c, power])[0] for c in of_term]
        for power, of_term in zip(powers, _in_rows(coefficients, rows), strict=True)
    ]
    return block([*powers, *coefficients], [total(row) for row in zip(*products, strict=True)])


def _in_rows(flat: Sequence[Any], length: int) -> list[Sequence[Any]]:
    return [flat[start : start + length] for start in range(0, len(flat), length)]
