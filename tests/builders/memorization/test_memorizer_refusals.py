"""What the memorizers and their lemmas say when they refuse."""

import pytest

from lemmaformer import InputError, LimitError
from lemmaformer.constructions import (
    context_ids,
    contextual_map,
    direction,
    memorizer,
    sequence_ids,
    soft_maximum,
    token_ids,
)
from lemmaformer.constructions.compact.memorizer import compact_memorizer
from lemmaformer.constructions.sequences import exact_matrices

PAIR, TWINS = [[[1, 2]]], [[[4, 4, 2]], [[4, 2, 2]]]


def compact(rows, labels, **options):
    """Memorize rows of one feature, which a file has on the lines 11, 12, and so on."""
    X, Y = (exact_matrices([row] for row in table) for table in (rows, labels))
    return compact_memorizer(X, Y, lines=range(11, 11 + len(X)), **options)


REFUSALS = [
    (
        lambda: direction([]),
        InputError,
        "the points must be one or more lists of numbers, all of one length.",
    ),
    (
        lambda: token_ids([[[]]], radius=2, separation=1),
        InputError,
        "the sequences must be one or more matrices of one shape, each given row by row with "
        "one column a token.",
    ),
    (
        lambda: memorizer(PAIR, [1]),
        InputError,
        "the labels must be one or more matrices of one shape, each given row by row with one "
        "column a token.",
    ),
    (
        lambda: soft_maximum(2, radius=1, precision=2),
        InputError,
        "the soft maximum needs a token, and a radius and a precision above 1.",
    ),
    (
        lambda: soft_maximum(2, radius=0, precision=2),
        InputError,
        "the radius must be a positive number, not 0.",
    ),
    (
        lambda: soft_maximum(2, radius=2, precision=-1),
        InputError,
        "the precision must be a positive number, not -1.",
    ),
    (
        lambda: token_ids(PAIR, radius=0, separation=1),
        InputError,
        "the radius must be a positive number, not 0.",
    ),
    (
        lambda: token_ids(PAIR, radius=2, separation=0),
        InputError,
        "the separation must be a positive number, not 0.",
    ),
    (
        lambda: token_ids(PAIR, radius=1.9, separation=1),
        InputError,
        "a token is longer than the radius 1.9. Give a larger radius.",
    ),
    (
        lambda: token_ids(PAIR, radius=2, separation=9),
        InputError,
        "two tokens are closer than the separation 9. Give less.",
    ),
    (
        lambda: sequence_ids([[]], radius=2),
        InputError,
        "the ids must be one or more lists of numbers, all of one length.",
    ),
    (
        lambda: sequence_ids([[0, 2]], radius=0),
        InputError,
        "the radius must be a positive number, not 0.",
    ),
    (
        lambda: sequence_ids([[0, 1]], radius=2),
        InputError,
        "token ids must lie between 0 and twice the radius, any two equal or at least 2 apart.",
    ),
    (
        lambda: sequence_ids([[0, 2]], radius=2, variant="new"),
        InputError,
        'the variant must be "repaired" or "printed", not \'new\'.',
    ),
    (
        lambda: contextual_map(PAIR, radius=0, separation=1),
        InputError,
        "the radius must be a positive number, not 0.",
    ),
    (
        lambda: contextual_map(PAIR, radius=2, separation=0),
        InputError,
        "the separation must be a positive number, not 0.",
    ),
    (
        lambda: context_ids(contextual_map(PAIR, radius=2, separation=1), PAIR, tolerance=0),
        InputError,
        "the tolerance must be positive, not 0.",
    ),
    (
        lambda: memorizer(PAIR, PAIR, radius=0),
        InputError,
        "the radius must be a positive number, not 0.",
    ),
    (
        lambda: memorizer(PAIR, PAIR, separation=0),
        InputError,
        "the separation must be a positive number, not 0.",
    ),
    (
        lambda: memorizer(PAIR, PAIR, radius=2, separation=2),
        InputError,
        "the radius must exceed the separation. Give a larger radius.",
    ),
    (
        lambda: memorizer(PAIR, [[[1, 2, 3]]] * 2),
        InputError,
        "the sequences by their tokens are 1x2, but the labels are 2x3. Give each token a label.",
    ),
    (
        lambda: memorizer(TWINS, TWINS, positions=False, variant="printed"),
        InputError,
        "the printed contextual map confuses two of these sequences. Use the repaired variant.",
    ),
    (
        lambda: memorizer([[[1]]] * 6, [[[k]] for k in range(6)]),
        InputError,
        "equal inputs have different labels (rows 1 and 2; rows 1 and 3; rows 1 and 4; rows 1 "
        "and 5; rows 1 and 6). No function returns both: correct a label, or remove one row of "
        "each pair.",
    ),
    (
        lambda: compact([[1]] * 7, [[k] for k in range(7)]),
        InputError,
        "equal inputs have different labels (rows 11 and 12; rows 11 and 13; rows 11 and 14; "
        "rows 11 and 15; rows 11 and 16; and 1 more). No function returns both: correct a "
        "label, or remove one row of each pair.",
    ),
    (
        lambda: compact([[1, 2], [3, 3]], [[0, 1], [2, 3]], positions=False),
        InputError,
        "without positions, equal tokens of rows that differ at most in their order need equal "
        "labels, and some have not (row 12). Keep the positions, or correct the labels.",
    ),
    (
        lambda: compact([[1, 10**20], [10**20 + 1, 1]], [[0, 0], [1, 1]], positions=False),
        InputError,
        "float64 cannot tell some inputs with different labels apart (rows 11 and 12). Subtract"
        " a common offset from them, or use the paper's construction, which is exact.",
    ),
    (
        lambda: compact([[1], ["1e400"]], [[0], [1]]),
        InputError,
        "a number is too large for float64 (row 12). Rescale its column, or use the paper's "
        "construction, which is exact.",
    ),
    (
        lambda: compact([[1], [2]], [["1e400"], [1]]),
        InputError,
        "a number is too large for float64 (row 11). Rescale its column, or use the paper's "
        "construction, which is exact.",
    ),
    (
        lambda: compact([[1e-320], [2e-320]], [[0], [1]]),
        LimitError,
        "telling these rows apart would overflow float64: a feature's values are too small, or "
        "its largest value is over 1e300 times a gap between two. Rescale it, or use the "
        "paper's construction, which is exact.",
    ),
]


@pytest.mark.parametrize(("build", "kind", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_its_cause_and_remedy(build, kind, message):
    with pytest.raises(kind) as refusal:
        build()
    assert str(refusal.value) == message
