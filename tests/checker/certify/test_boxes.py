"""Steps, tapes, their bounds on boxes, and the search, one piece at a time."""

import random
from dataclasses import replace
from fractions import Fraction as F
from itertools import permutations, product
from math import inf

import numpy as np
import pytest
from gmpy2 import mpq

from lemmaformer import certify_network
from lemmaformer.checker.bounds import arrays
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.certify import affine, branching, steps
from lemmaformer.checker.certify.affine import bound
from lemmaformer.checker.certify.branching import BranchAndBound
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.cover import Boxes
from lemmaformer.checker.certify.question import read_question
from lemmaformer.checker.certify.steps import StepGraph, on_a_basis
from lemmaformer.checker.certify.symmetry import is_symmetric
from lemmaformer.checker.certify.tape import tape_of, tapes_of
from lemmaformer.checker.language.parser import parse
from lemmaformer.network import (
    Activation,
    Embedding,
    Matrix,
    OrdinaryTransformer,
    Readout,
    Residual,
    block,
    compose,
    relu,
    variables,
)
from lemmaformer.network.forms import CONSTANT, combine
from random_networks import ordinary, soft_maximum


def of_text(text, inputs=2, descending=0):
    graph = StepGraph(inputs, descending)
    return tape_of(graph, [graph.of_target(parse(text, (1, inputs)))])


def ask(network, target, domain=None, variables=None):
    return read_question(network, target, variables=variables, shape=None, domain=domain)


def kinds(tape):
    names = {arrays.relu: "relu", arrays.absolute: "abs", None: "*"}
    return [(names.get(s.curve, "g"), len(s.reads)) for s in tape.stages]


@pytest.mark.parametrize(
    ("text", "stages"),
    [
        ("2*x11-x12*3+1", []),
        ("max(x11,x11+1)+min(x12+1/2,x12)", []),
        ("max(x11,x12)+min(x11,x12)", []),
        ("relu(x11-x12)+relu(x12-x11)", [("relu", 1)]),
        ("abs(x11-x12)+abs(x11-1/2)", [("abs", 2)]),
        ("sin(x11)+sin(x12)+cos(x11)", [("g", 2), ("g", 1)]),
        ("sin(x11*x12)+(x11+1)*x12", [("*", 2), ("g", 1)]),
        ("0*sin(x11)+x11^(1/3)+pi", [("g", 1), ("g", 1)]),
    ],
)
def test_a_tape_has_one_stage_for_each_level_and_kind(text, stages):
    tape = of_text(text)
    assert kinds(tape) == stages and tape.rows == 2 + sum(count for _, count in stages)
    points = np.array([[0.25, 0.5], [0.75, 0.125]])
    found, values = bound(tape, points, points), in_floats(parse(text, (1, 2)), points.T)
    assert found.low[:, 0] == pytest.approx(values) == found.high[:, 0]


def test_steps_that_the_network_and_the_target_share_cancel(monkeypatch):
    x, y = variables(2)
    network = compose(Embedding.identity(2, 1), block([x, y], [2 * relu(x - y) + relu(y - x)]))
    question = ask(network, "abs(x11-x21)+relu(x11-x21)")
    (tape,) = tapes_of(question)
    assert tape.stages == () == tape.outputs.blocks and not tape.outputs.bias.any()
    with pytest.raises(Unanalysable, match="time ran out"):
        tapes_of(question, deadline=-inf)
    monkeypatch.setattr(steps, "MAX_STEPS", 0)
    with pytest.raises(Unanalysable, match="more than 0 "):
        tapes_of(question)


def test_entries_share_a_tape_only_if_they_read_the_same_inputs():
    apart = OrdinaryTransformer(Embedding.identity(1, 20), [Activation("gelu")])
    assert len(tapes_of(ask(apart, "x1_t"))) == 20
    assert certify_network(apart, "x1_t", eps="0.18").cells < 400
    (joint,) = tapes_of(ask(soft_maximum(1, 3), ["0", "1", "0"]))
    assert len(joint.outputs.bias) == 2


def test_rows_of_a_low_rank_take_few_steps():
    rng, calls = random.Random(0), []
    u, v = ([{0: mpq(k), CONSTANT: mpq(1)}, {1: mpq(k * k, 3)}] for k in (2, 5))
    rows = [
        [combine([(a, x), (b, y)]) for x, y in zip(u, v, strict=True)]
        for a, b in ((rng.randint(-5, 5), rng.randint(-5, 5)) for _ in range(6))
    ]

    def function(row):
        calls.append(row)
        return combine([(3, row[0]), (-7, row[1])])

    found = on_a_basis(function, rows)
    assert len(calls) == 2 and found == list(map(function, rows))


CENTRES = np.array([[0.5, 0.5], [0.25, 0.625], [0.875, 0.125], [0.375, 0.3125]])
RADII = np.array([[0.5, 0.5], [0.25, 0.125], [0.125, 0.125], [2**-6, 2**-5]])
ENDS = CENTRES - RADII, CENTRES + RADII
TEXTS = [
    "3*x11-7*x12+5",
    "abs(3*x11-x12-1/2)-relu(1-4*x12)",
    "relu(relu(2*x11-1)-relu(3*x12-1)+1/9)",
    "sin(9*x11)-2*cos(sin(3*x11-x12))",
    "(x11-2*x12)*(3*x11+x12-1)-x11*x12/3",
    "sin(3*x11)*(cos(4*x12)-x11)*(abs(x11-x12)-2)",
    "exp(-x11*x12*3)*tanh(5*x11*x12-1)",
    "(abs(2*x11-1)-1/2)^2 - abs(2*x11-1)",
    "(abs(2*x11-1)-1/2)*(abs(2*x12-1)-1/2) + x11",
    "(abs(2*x11-1)-1/2)*(2*x12-1) + x11",
]


@pytest.mark.parametrize("text", TEXTS)
def test_the_bound_of_a_formula_holds_and_is_close_on_a_small_box(text):
    found = bound(of_text(text), *ENDS)
    grid = np.array([*product(np.linspace(-1, 1, 9), repeat=2)])
    for centre, radii, (low,), (high,) in zip(CENTRES, RADII, *found[:2], strict=True):
        values = in_floats(parse(text, (1, 2)), (centre + grid * radii).T)
        assert low <= values.min() and values.max() <= high
    assert high - low <= 1.5 * np.ptp(values) + 1e-9


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize(("name", "value"), [("_SPARE_ROUNDINGS", 2**40), ("TINY", 2.0**-10)])
def test_every_step_allows_for_rounding_and_underflow(monkeypatch, text, name, value):
    """Both allowances are far below six digits, so here they are magnified."""
    monkeypatch.setattr(affine, name, value)
    made, finish = [], affine._Run.finish
    monkeypatch.setattr(affine._Run, "finish", lambda *a: made.append(finish(*a)) or made[-1])
    found = bound(of_text(text), CENTRES, CENTRES)
    assert (found.high - found.low >= 2.0**-10 * np.minimum(abs(found.high), 1)).all()
    for rows in made:
        least = 2.0**-10 * (1 if name == "TINY" else abs(rows.form).sum(axis=2))
        assert (rows.remainder >= least).all() and (rows.high - rows.low >= least).all()


def test_the_allowance_for_a_sum_follows_its_length():
    found = bound(of_text("1"), *ENDS)
    gamma = (2 * 2 + 2 * 2 + 256) * 2.0**-50
    assert found.high[:, 0] - 1 == pytest.approx([gamma] * 4, rel=1e-3, abs=0)


@pytest.mark.parametrize("x", [0.1, 0.3, 0.7, 0.999])
def test_the_allowance_does_not_compound_through_products(x):
    """Ten steps of u -> 2u² - 1 stay in [-1, 1], and multiply an error by at most 4 each."""
    graph, form, exact = StepGraph(1), {0: mpq(1)}, F(x)
    for _ in range(10):
        form, exact = combine([(2, graph.dot([form], [form]))], mpq(-1)), 2 * exact**2 - 1
    low, high = (end.item() for end in bound(tape_of(graph, [form]), *[np.array([[x]])] * 2)[:2])
    assert F(low) <= exact <= F(high) and high - low < 4**10 * 1e-11


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["2^301*x11", "abs(2^301*x11)/2^301", "1/(x11-x12)", "1e400*x11"])
def test_what_may_overflow_has_no_bound(text):
    found = bound(of_text(text), *ENDS)
    assert np.isnan(found.low[0]) and np.isnan(found.high[0])
    assert bound(of_text("2^298*x11"), *ENDS).high[0] == pytest.approx(2.0**298)


@pytest.mark.parametrize("seed", range(6))
def test_a_line_is_bounded_exactly_where_the_inputs_descend(seed):
    rng = np.random.default_rng(seed)
    weights, low = rng.integers(-9, 9, 5), -np.sort(-rng.integers(0, 4, 5)) / 8
    high = np.maximum(-np.sort(-rng.integers(2, 6, 5)) / 8, low + 1 / 8)
    text = "+".join(f"({w})*x1{k}" for k, w in enumerate(weights, 1))
    found = bound(of_text(text, 5, descending=4), low[None], high[None])
    X = np.array([*product(np.arange(6) / 8, repeat=5)])
    X = X[((low <= X) & (high >= X)).all(axis=1) & (np.diff(X[:, :4]) <= 0).all(axis=1)]
    least, most = (X @ weights).min(), (X @ weights).max()
    assert least - 1e-9 < found.low.item() < least and most < found.high.item() < most + 1e-9


def test_where_the_inputs_descend_their_maximum_is_the_first():
    assert kinds(of_text("max(x11,x12,x13)-min(x13,x12)+relu(x11-1/2)", 3, 3)) == [("relu", 1)]


MEAN = OrdinaryTransformer(Embedding.identity(1, 3), [Readout()])


@pytest.mark.parametrize(
    ("target", "alike"),
    [
        ("max(x1_k)", True),
        ("softmean(x1_k, sin(x1_k))", True),
        ("min(x13,x11,x12)*(x12+x13+x11)", True),
        ("abs(x11-x12)+abs(x11-x13)+abs(x12-x13)", True),
        ("x11*x12*x13+(x11-x12)^2+(x12-x13)^2+(x11-x13)^2", True),
        ("max(x11,x12)", False),
        ("x11*x12^2+x12*x13^2+x13*x11^2", False),
        ("(x11-x12)^3+(x11-x13)^3+(x12-x13)^3", False),
        ("max(x11,min(x12,x13))", False),
        ("x11*x11*x12*x13", False),
        ("x11+x12+x13+1e-30*x13", False),
    ],
)
def test_symmetry_of_a_target_is_seen_only_where_it_holds(target, alike):
    assert is_symmetric(ask(MEAN, target)) == alike


def test_symmetry_needs_the_box_the_weights_and_each_entry():
    assert is_symmetric(ask(soft_maximum(1, 3), "x1_t - mean(x1_k)", domain=(-1, 2)))
    assert not is_symmetric(ask(soft_maximum(1, 3), ["x11", "x13", "x12"]))
    assert not is_symmetric(ask(MEAN, "0", variables={"a": (0, 1), "b": (0, 1), "c": (0, 2)}))
    placed = Embedding(Matrix.identity(1), Matrix.from_rows([[0, 0, F(1, 10**30)]]))
    attention = next(
        part
        for layer in ordinary(random.Random(0), symmetric=True).layers[:1]
        for part in layer.branch[-1:]
    )
    wide = Embedding(Matrix.column([1] * 4), Matrix((4, 3)))
    for layers, alike in [
        ([Residual([placed])], False),
        ([Residual([], [Readout(0)])], False),
        ([wide, attention], True),
        ([wide, replace(attention, causal=True)], False),
    ]:
        network = replace(MEAN, layers=[*layers, Readout()])
        assert is_symmetric(ask(network, ["0"] * network.outputs)) == alike


def test_symmetry_saves_most_boxes_and_hides_no_error():
    network, target = soft_maximum(4, 4), "max(x1_k)"
    few, many = (certify_network(network, f, eps="0.2") for f in (target, target + "+x11/1e9"))
    assert few and many and 5 * few.cells < many.cells
    for places in permutations(["0.2", "0.5", "0.7"]):
        spike = "max(0, 1 - 1e4*(abs(x11-{})+abs(x12-{})+abs(x13-{})))".format(*places)
        assert certify_network(MEAN, f"mean(x1_k) + {spike}", eps="0.5").outcome == "refuted"


@pytest.mark.parametrize("descending", [0, 2, 3])
def test_halves_cover_every_point_that_descends(descending):
    rng, boxes = np.random.default_rng(0), Boxes.cubes(1, 3)
    for _ in range(7):
        boxes = replace(boxes, axes=rng.integers(0, 3, len(boxes))).halves(descending)
    X = np.array([*product(np.arange(17) / 16, repeat=3)])[:, None]
    covered = ((boxes.low <= X) & (boxes.high >= X)).all(axis=2).any(axis=1)
    assert covered[(np.diff(X[:, 0, :descending]) <= 0).all(axis=1)].all()
    volume = (boxes.high - boxes.low).prod(axis=1).sum()
    assert volume < 0.8 if descending else volume == 1


def four(bounds):
    return Boxes(np.zeros(4, int), *ENDS, np.array(bounds, float), np.zeros(4, int))


def test_an_examined_box_keeps_its_parents_bound_and_offers_its_worst_corner(monkeypatch):
    monkeypatch.setattr(branching, "PROBES", 1)
    for text in "x11-7*x12", "7*x12-x11":
        found, probe = branching._examine((of_text(text), four([1, inf, inf, inf])))
        assert found.bounds == pytest.approx([1, 5.25, 1, 2.046875])
        assert found.axes.tolist() == [1] * 4 and probe.point == (0, 0.75)
        assert probe.error < 5.25 < probe.error + probe.blur < 5.25 + 1e-10
    found, _ = branching._examine((of_text("1e400*x11"), four([7] * 4)))
    assert found.axes.tolist() == [0, 0, 0, 1] and (found.bounds == 7).all()


HILL = "sin(7*x11)*x12*(1-x12)"


@pytest.mark.parametrize(
    ("texts", "goal", "limits", "cause"),
    [
        ([HILL], 0.26, {}, None),
        ([HILL], 0.249, {}, None),
        (["x11*(1-x11)*x12^2", "cos(5*x12)*x11/4"], 0.26, {}, None),
        ([HILL], 0.26, {"boxes_at_once": lambda tape: 1, "ROUND_TASKS": 2, "MOST_BOXES": 3}, None),
        ([HILL], 0.2501, {"SMALLEST_SIDE": 2**-3}, "coarse"),
        (["sin(x11)^2+cos(x11)^2-1+x12/1e30"], 1e-20, {"FEW_BOXES": 4}, "coarse"),
        (["1e400*x11"], 1, {"FEW_BOXES": 4}, "overflow"),
    ],
)
def test_a_search_ends_soon_with_a_proof_a_point_or_a_cause(
    monkeypatch, texts, goal, limits, cause
):
    for name, value in limits.items():
        monkeypatch.setattr(branching, name, value)
    search, shares = BranchAndBound([*map(of_text, texts)]), []
    search.run(lambda: goal, inf, 1, None, shares.append)
    assert (search.cover.upper <= goal) == (goal == 0.26) == (shares[-1] == 1)
    assert search.worst.error <= search.cover.upper and search.count < 200
    assert (search.worst.error > goal) == (goal == 0.249)
    assert cause in search.obstacle[0] if cause else search.obstacle is None


def test_a_search_that_is_out_of_time_keeps_the_bounds_of_the_rest():
    search = BranchAndBound([of_text("sin(7*x11)"), of_text("x12")])
    search.run(lambda: 2, -inf, 1, None, lambda share: None)
    assert (search.count, search.cover.upper, search.cover.settled) == (1, inf, pytest.approx(1))
    reason, place = search._obstacle(four([1, 5, 2, 3]), -inf)
    assert "time" in reason and place == (F(1, 4), F(5, 8))
