"""Each step of affine arithmetic holds its value. Tapes are short, lest slack hide a fault."""

import random
from itertools import product

import numpy as np
import pytest
from gmpy2 import mpq
from scipy.special import expit, ndtr

from lemmaformer.checker.bounds import arrays, smooth
from lemmaformer.checker.certify import affine
from lemmaformer.checker.certify.steps import StepGraph
from lemmaformer.checker.certify.tape import tape_of
from lemmaformer.network.forms import combine

CURVES = {
    arrays.relu: lambda u: np.maximum(u, 0),
    arrays.absolute: abs,
    arrays.softplus: lambda u: np.logaddexp(u, 0),
    arrays.logistic: expit,
    smooth.gelu: lambda u: u * ndtr(u),
}
INPUTS, BOXES, ROUNDING = 3, 24, 1e-11


def random_tape(rng, descending):
    graph, values = StepGraph(INPUTS, descending), [{axis: mpq(1)} for axis in range(INPUTS)]

    def form():
        read = rng.sample(values, rng.choice([1, 1, 2]))
        weights = (mpq(rng.choice([-5, -3, -1, 1, 2, 4]), 2) for _ in read)
        return combine(zip(weights, read, strict=True), mpq(rng.randint(-2, 2), 2))

    for _ in range(3):
        u = form()
        values += [graph.apply(rng.choice([*CURVES]), form()) for _ in range(4)]
        factors = (u, u), (form(), form()), (form(), form(), form(), form())
        values += [graph.apply(None, *each) for each in factors]
        share = graph.apply(arrays.logistic, form())
        rest = combine([(-1, share)], mpq(1))
        values.append(graph.apply(None, share, form(), rest, form(), mean=True))
    return tape_of(graph, [*values, *(form() for _ in range(10))])


def values_of(tape, X):
    """Each stage's rows and then the outputs, with the axes (box, point, value)."""
    rows = {0: X}

    def at(forms):
        return sum((rows[block.source] @ block.matrix.T for block in forms.blocks), forms.bias)

    for index, stage in enumerate(tape.stages, 1):
        rows[-index] = at(stage.operands)
        u = rows[-index][..., stage.reads]
        products = (u[..., :-1:2] * u[..., 1::2]).sum(axis=-1)
        rows[index] = CURVES[stage.curve](u[..., 0]) if stage.curve else products
    return [rows[k + 1] for k in range(len(tape.stages))], at(tape.outputs)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("descending", [0, 2, 3])
@pytest.mark.parametrize("without", [None, "_MOST_SYMBOLS", "_MOST_QUADRATIC"])
def test_every_step_is_within_its_form_and_its_interval(monkeypatch, without, descending, seed):
    if without:
        monkeypatch.setattr(affine, without, 0)
    tape = random_tape(random.Random(f"{without} {descending} {seed}"), descending)
    rng = np.random.default_rng(seed)
    radius = 2.0 ** -rng.integers(1, 5, (BOXES, INPUTS))
    centre = radius * (2 * rng.integers(0, 1 / (2 * radius)) + 1)
    order = np.argsort(-centre, axis=1)
    centre, radius = (np.take_along_axis(each, order, 1) for each in (centre, radius))
    t = np.array([*product([-1, -0.5, 0, 0.5, 1], repeat=INPUTS)])
    X = centre[:, None] + radius[:, None] * t
    counts = (np.diff(X[..., :descending]) <= 0).all(axis=2)

    def hold(low, values, high):
        excess = np.maximum(low - values, values - high) / (1 + abs(values))
        assert excess[counts].max() <= ROUNDING

    finished, finish = [], affine._Run.finish
    monkeypatch.setattr(
        affine._Run, "finish", lambda *a: finished.append(finish(*a)) or finished[-1]
    )
    found = affine.bound(tape, centre - radius, centre + radius)
    stages, outputs = values_of(tape, X)
    hold(found.low[:, None], outputs, found.high[:, None])
    symbols = np.insert(t, 0, 1, axis=1)
    if without != "_MOST_QUADRATIC":
        i, j = np.triu_indices(INPUTS + 1)
        symbols = symbols[:, i] * symbols[:, j]
        symbols = np.where((i == j) & (i > 0), 2 * symbols - 1, symbols)
    for rows, values in zip(finished, stages, strict=True):
        known, unknown = np.split(rows.form, [symbols.shape[1]], axis=2)
        middle, doubt = symbols @ known.mT, (abs(unknown).sum(axis=2) + rows.remainder)[:, None]
        hold(middle - doubt, values, middle + doubt)
        hold(rows.low[:, None], values, rows.high[:, None])
        hold(-rows.size[:, None], values, rows.size[:, None])
