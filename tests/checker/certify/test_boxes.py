"""Tapes, their bounds on boxes, and the search: each step by hand, and the rest as recorded."""

import random
from fractions import Fraction as F
from math import inf

import numpy as np
import pytest
from gmpy2 import mpq
from scipy import sparse

from lemmaformer.checker.bounds import arrays
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.certify import branching, first_order, tape, unroll
from lemmaformer.checker.certify.branching import Boxes, Probe, Search
from lemmaformer.checker.certify.circuit import Abs, Circuit, Relu, Times, Unanalysable, Within
from lemmaformer.checker.certify.first_order import bound
from lemmaformer.checker.certify.tape import difference
from lemmaformer.checker.language.parser import parse
from lemmaformer.evaluate import forward_batch
from lemmaformer.network.forms import CONSTANT
from random_networks import transformer
from recorded import recorded

NOTHING = Circuit({}, {})


def tape_of(text, circuit=NOTHING, inputs=2):
    """The tape of the circuit plus the text."""
    return difference(circuit, parse(f"-({text})", (1, inputs)))


def kinds(found):
    names = {arrays.relu: "relu", arrays.absolute: "abs", None: "*"}
    return [(names.get(s.curve, "g"), s.rows.stop - s.rows.start) for s in found.stages]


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
    found = tape_of(text)
    assert kinds(found) == stages and found.rows == 2 + sum(count for _, count in stages)
    assert found.terms == 2 * found.rows
    points = np.array([[0.25, 0.75], [0.5, 0.125]])
    at_points, values = bound(found, points, 0 * points), in_floats(parse(text, (1, 2)), points)
    assert at_points.low == pytest.approx(values) and at_points.high == pytest.approx(values)


def test_steps_that_the_network_and_the_target_share_cancel(monkeypatch):
    gap = {0: mpq(1), 1: mpq(-1)}
    nodes = {2: Abs(gap), 3: Relu(gap), 4: Relu({CONSTANT: mpq(1, 2)}), 5: Relu({})}
    circuit = Circuit(nodes, dict.fromkeys(nodes, mpq(1)))
    monkeypatch.setattr(tape, "MAX_ROWS", 4)
    found = tape_of("-abs(x11-x12)-relu(x11-x12)", circuit)
    assert found.stages == () and found.output.bias == 0.5 and found.output.sizes.sum() == 0
    with pytest.raises(TypeError, match="Within"):
        tape_of("0", Circuit({2: Within(0, 1)}, {2: 1}))
    monkeypatch.setattr(tape, "MAX_ROWS", 3)
    with pytest.raises(Unanalysable, match="more than 3 "):
        tape_of("0", circuit)


def test_forms_are_stored_in_the_cheapest_way():
    def forms(*names):
        return tape._forms([{name: mpq(-2)} for name in names], {k: k for k in range(99)})

    assert forms(CONSTANT).reads == slice(0, 1) and forms(3, 6).reads == slice(3, 7)
    assert forms(3, 7).reads.tolist() == [3, 7]
    assert forms(3, 5).sizes.tolist() == [[2, 0, 0], [0, 0, 2]]
    assert [sparse.issparse(forms(*range(count)).matrix) for count in (33, 34)] == [False, True]


CENTRES = np.array([[0.5, 0.25, 0.875, 0.375], [0.5, 0.625, 0.125, 0.3125]])
RADII = np.array([[0.5, 0.25, 0.125, 2**-6], [0.5, 0.125, 0.125, 2**-5]])
TEXTS = [
    "3*x11-7*x12+5",
    "abs(3*x11-x12-1/2)-relu(1-4*x12)",
    "relu(relu(2*x11-1)-relu(3*x12-1)+1/9)",
    "sin(9*x11)-2*cos(sin(3*x11-x12))",
    "(x11-2*x12)*(3*x11+x12-1)-x11*x12/3",
    "sin(3*x11)*(cos(4*x12)-x11)*(abs(x11-x12)-2)",
    "exp(-x11*x12*3)*tanh(5*x11*x12-1)",
]


def holds(found, values_at):
    for t in np.random.default_rng(0).uniform(-1.5, 1.5, (12, 2, 1)).clip(-1, 1):
        values = values_at(CENTRES + t * RADII)
        assert (found.low <= values).all() and (values <= found.high).all()


@pytest.mark.parametrize("text", TEXTS)
def test_the_bound_of_a_formula_and_its_blame(text):
    found = bound(tape_of(text), CENTRES, RADII)
    holds(found, lambda X: in_floats(parse(text, (1, 2)), X))
    recorded(found, noise=1e-9)


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_the_bound_of_a_network_and_its_blame(seed):
    network = transformer(random.Random(seed), 1, 2, outputs=1, length=2)
    found = bound(tape_of("0", unroll(network)[0]), CENTRES, RADII)
    holds(found, lambda X: forward_batch(network, X.T[:, None])[:, 0, 0])
    recorded(found, noise=1e-9)


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize(("name", "value"), [("_SPARE_ROUNDINGS", 2**44), ("TINY", 2.0**-6)])
def test_every_step_allows_for_rounding_and_underflow(monkeypatch, text, name, value):
    """Both allowances are far below six digits, so here they are magnified."""
    plain = bound(tape_of(text), CENTRES, RADII)
    monkeypatch.setattr(first_order, name, value)
    found = bound(tape_of(text), CENTRES, RADII)
    assert (found.low < plain.low).all() and (plain.high < found.high).all()
    recorded(found.low, found.high, noise=1e-9)


def test_the_allowance_for_a_sum_follows_its_length():
    found = bound(tape_of("1"), CENTRES, RADII)
    gamma = (2 * 2 + 2 + 256) * 2.0**-50
    assert found.high - 1 == pytest.approx([gamma] * 4, rel=1e-3, abs=0)


@pytest.mark.parametrize("x", [0.1, 0.3, 0.7, 0.999])
def test_the_allowance_does_not_compound_through_products(x):
    """Ten steps of u -> 2u² - 1 stay in [-1, 1], and multiply an error by at most 4 each."""
    nodes, form, exact = {}, {0: mpq(1)}, F(x)
    for name in range(2, 12):
        nodes[name] = Times(form, form)
        form, exact = {name: mpq(2), CONSTANT: mpq(-1)}, 2 * exact**2 - 1
    found = bound(tape_of("0", Circuit(nodes, form)), np.full((2, 1), x), np.zeros((2, 1)))
    assert F(found.low[0]) <= exact <= F(found.high[0])
    assert found.high[0] - found.low[0] < 4**10 * 1e-11


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["2^301*x11", "abs(2^301*x11)/2^301", "1/(x11-x12)", "1e400*x11"])
def test_what_may_overflow_has_no_bound(text):
    found = bound(tape_of(text), CENTRES[:, :1], RADII[:, :1])
    assert np.isnan(found.low) and np.isnan(found.high)
    assert bound(tape_of("2^299*x11"), CENTRES, RADII).high[0] == pytest.approx(2.0**299)


@pytest.mark.parametrize(("room", "sizes"), [(1, [16, 4]), (14 * 18, [18, 2]), (2**20, [4096, 4])])
def test_boxes_are_bounded_in_runs_that_fit_the_cache(monkeypatch, room, sizes):
    runs, run = [], first_order._Pass.run
    monkeypatch.setattr(first_order._Pass, "run", lambda p: runs.append(len(p.error)) or run(p))
    monkeypatch.setattr(first_order, "_VALUES_AT_ONCE", room)
    centres = np.tile(np.linspace(0, 1, sum(sizes)), (2, 1))
    assert bound(tape_of("x11"), centres, 0 * centres).high == pytest.approx(centres[0])
    assert runs == sizes


def boxes(bounds, axes):
    return Boxes(np.zeros(4, int), CENTRES, RADII, np.array(bounds, float), np.array(axes))


def test_halves_tile_their_box():
    found = boxes([1, 2, 3, 4], [0, 1, 0, 0])[:2].halves()
    assert found.centres.tolist() == [[0.25, 0.25, 0.75, 0.25], [0.5, 0.5625, 0.5, 0.6875]]
    assert found.radii.tolist() == [[0.25] * 4, [0.5, 0.0625] * 2]
    assert (found.bounds.tolist(), found.axes.tolist()) == ([1, 2, 1, 2], [0, 1, 0, 1])


def test_an_examined_box_keeps_its_parents_bound_and_offers_its_worst_corner(monkeypatch):
    monkeypatch.setattr(branching, "PROBES", 1)
    for text in "x11-3*x12", "3*x12-x11":
        found, probe = branching._examine((tape_of(text), boxes([1, inf, inf, inf], [0] * 4)))
        assert found.bounds == pytest.approx([1, 2.25, 1, 0.671875])
        assert found.axes.tolist() == [1] * 4
        assert probe.point == (0, 0.75) and probe.error == pytest.approx(2.25)
        assert probe.error < 2.25 < probe.error + probe.blur < 2.25 + 1e-10
    for text in "1e400*x11", "0":
        found, _ = branching._examine((tape_of(text), boxes([7] * 4, [1] * 4)))
        assert found.axes.tolist() == [0, 0, 0, 1] and (found.bounds <= 7).all()


@pytest.mark.parametrize(
    ("texts", "goal", "limits"),
    [
        (["sin(7*x11)*x12*(1-x12)"], 0.26, {}),
        (["sin(7*x11)*x12*(1-x12)"], 0.249, {}),
        (["x11*(1-x11)*x12^2", "cos(5*x12)*x11/4"], 0.26, {}),
        (["sin(7*x11)*x12*(1-x12)"], 0.26, {"TASK_WORK": 10, "ROUND_TASKS": 3}),
        (["sin(7*x11)*x12*(1-x12)"], 0.26, {"TASK_WORK": 10, "ROUND_TASKS": 2, "MOST_BOXES": 3}),
        (["sin(7*x11)*x12*(1-x12)"], 0.2501, {"SMALLEST_RADIUS": 2**-4}),
        (["sin(x11)*sin(x11)+cos(x11)*cos(x11)-1+x12/1e30"], 1e-20, {"FEW_BOXES": 4}),
        (["1e400*x11"], 1, {"FEW_BOXES": 4}),
    ],
)
def test_the_rounds_of_a_search(monkeypatch, texts, goal, limits):
    for name, value in limits.items():
        monkeypatch.setattr(branching, name, value)
    search, rounds = Search([*map(tape_of, texts)]), []
    assert search.upper == inf and search.worst == Probe(-inf, 0, (0.5, 0.5))

    def report(share):
        rounds.append((share, search.count, len(search.open)))

    search.run(lambda: goal, inf, 1, None, report)
    assert (search.upper <= goal) == (goal == 0.26) == (rounds[-1][0] == 1)
    assert search.worst.error <= search.upper
    cause = search.obstacle and [word in search.obstacle[0] for word in ("coarse", "overflow")]
    recorded(rounds, search.upper, search.worst.error, cause, noise=1e-9)


def test_a_search_that_is_out_of_time_keeps_the_bounds_of_the_rest():
    search = Search([tape_of("sin(7*x11)"), tape_of("x12")])
    search.run(lambda: 2, -inf, 1, None, lambda share: None)
    assert (search.count, search.upper, search.settled) == (1, inf, pytest.approx(1))
    search.open = boxes([1, 5, 2, 3], [0] * 4)
    reason, place = search._obstacle(-inf)
    assert "time" in reason and place == (F(1, 4), F(5, 8))
