"""The question, the hunt for a bad point, the order of the attempts, and the answer."""

import re
from dataclasses import replace
from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest

from lemmaformer import InputError, LimitError, certify_network
from lemmaformer.checker.certify import (
    branching,
    certificate,
    refutation,
    structure,
)
from lemmaformer.checker.certify.attempts import Attempts
from lemmaformer.checker.certify.cells import Failure
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.question import read_question
from lemmaformer.checker.certify.refutation import Miss, candidates, miss_at, shortened, violation
from lemmaformer.network import Attention, ClaimedError, Embedding, Head, Matrix, compose
from random_networks import layered


def network_of(*layers, tokens=1):
    return compose(Embedding.identity(len(layers[0][0]) - 1, tokens), layered(*layers))


SAME, PAIR = network_of([[1, 0]]), network_of([[1, 0]], tokens=2)
SWAP = network_of([[0, 1, 0], [1, 0, 0]], tokens=2)
UNEVEN = compose(Embedding.identity(1, 2), Attention(1, [Head(*[Matrix.identity(1)] * 4)]))


def ask(network, target, variables=None, shape=None, domain=None):
    return read_question(network, target, variables=variables, shape=shape, domain=domain)


def test_targets_are_counted_against_the_output():
    for targets in ["x2_t", "x1_t"], ["x21", "x22", "x11", "x12"]:
        assert [f.variables for f in ask(SWAP, targets).entries] == [(2,), (3,), (0,), (1,)]
    assert len(ask(PAIR, "x1_t", shape="1x2").targets) == 1
    for network, targets, needed in [
        (SWAP, ["x11", "x12"], "got 2 .* 2x2. Give 4, row"),
        (SWAP, ["x1_t"], "got 1 .* Give 4, row"),
        (SAME, ["x11"] * 2, "Give one;"),
    ]:
        with pytest.raises(InputError, match=needed):
            ask(network, targets)
    with pytest.raises(InputError, match="1x2, not 2x1"):
        certify_network(PAIR, "x11", eps=1, shape="2x1")
    with pytest.raises(LimitError, match="exponent"):
        ask(PAIR, "x11^2000")
    assert ask(SWAP, ["0"] * 4, domain=(1, 5)).matrix((0, F(1, 4), F(1, 2), 1)) == ((1, 2), (3, 5))
    assert certify_network(SAME, "0", eps=9, domain=(1, 5)).bound == 5


def test_the_answer_says_if_the_file_speaks_of_another_box():
    claim, box = ClaimedError(("a",), "inf", F(1)), ((F(1), F(2)),)
    built = replace(SAME, claimed_error=claim, domain=box)
    named = replace(built, columns=("a\tb",))
    assert "for the box [1, 2]:" in ask(built, "0").remark
    assert "a?b in [1, 2]" in ask(named, "0", domain=(1, 2)).remark
    for silent in SAME, replace(built, claimed_error=None), replace(built, domain=None):
        assert ask(silent, "0").remark == ""
    for alike in built, replace(built, columns=("a",)):
        assert ask(alike, "a", variables={"a": (1, 2)}).remark == ""
    with pytest.raises(InputError, match=r"zz.* \[1, 2\]"):
        ask(built, "zz")
    assert re.fullmatch(r"Proved: .*cube\. .*\[1, 2\].*", str(certify_network(built, "0", eps=1)))


def test_a_miss_is_a_lower_bound_at_the_worst_entry():
    point = F(1, 2), F(1)
    assert miss_at(ask(PAIR, ["0", "3"]), point) == Miss(point, 1, 2)
    assert miss_at(ask(PAIR, ["x11+pi-pi", "x12+pi-pi"]), point) == Miss(point, 0, 0)
    for target, error in ("1/3", F(2, 3)), ("4/3", F(5, 6)):
        assert 0 < error - miss_at(ask(PAIR, target), point).error < F(1, 2**1000)
    found = miss_at(ask(UNEVEN, "0"), (F(0), F(1)))
    assert (found.entry, float(found.error)) == (1, pytest.approx(1 + np.e / (1 + np.e)))
    steep = replace(
        UNEVEN, embedding=Embedding(Matrix.from_rows([[F(10**700, 3)]]), Matrix((1, 2)))
    )
    close = F(1), 1 - F(1, 10**1400)
    assert miss_at(ask(steep, "0"), close) == Miss(close, 0, 0)


def test_a_violation_is_strict_and_has_few_decimals():
    question, third = ask(SAME, "0"), F(1, 3)
    assert violation(question, [(F(1, 2),)], F(1, 2)) is None
    assert violation(question, [(F(1, 9),), (third,), (F(1),)], F(1, 4)).point == (F("0.3333"),)
    miss = miss_at(question, (third,))
    assert shortened(question, miss, F("0.3333")).point == (F("0.33333333"),)
    assert shortened(question, miss, third - F(1, 10**20)) == miss


def test_candidates_are_the_suspect_the_climbers_and_the_crowded_bends(monkeypatch):
    climbs, tiny, half = [], F(1, 10**12), F(1, 2)
    monkeypatch.setattr(refutation, "_climb", lambda *given: climbs.append(given[1:]) or ["peak"])
    question, bends = ask(PAIR, "0"), {(0, F(1, 4)), (1, 1 - 2 * tiny)}
    crowded = [(half, 1 - k * tiny) for k in (2, 1, 0)]
    assert list(candidates(question, None, bends, F(1, 8))) == [(half, half), "peak", *crowded]
    wide = [(F(k, 8), half) for k in (0, 1, 2, 2, 5, 8)]
    assert climbs[0][0][:10] == [(half, half), *crowded, *wide] and len(climbs[0][0]) == 13
    assert climbs[0][1] == 1 / 8
    assert list(candidates(question, (0, 1), set(), F(0))) == [(0, 1), "peak"]


@pytest.mark.parametrize(("work", "count"), [(1, 8), (3 * 20, 20), (10**9, 50)])
def test_the_climb_closes_in_on_a_peak(monkeypatch, work, count):
    monkeypatch.setattr(refutation, "SAMPLES", (8, 50))
    monkeypatch.setattr(refutation, "ROUND_WORK", work)
    sizes, errors = [], refutation._errors_in_floats
    monkeypatch.setattr(
        refutation, "_errors_in_floats", lambda q, x: sizes.append(len(x)) or errors(q, x)
    )
    question = ask(PAIR, ["x11", "x12+9-(x11-2)^2-(x12-3.5)^2"], domain=(1, 4))
    points = list(refutation._climb(question, [(F(1, 2), F(1, 2)), (F(0), F(0))], 8.0))
    found = [miss_at(question, point).error for point in points]
    assert found == sorted(set(found)) and 8 < found[0] <= found[-1] <= 9
    assert sizes[-1] <= count + refutation.CLIMBERS
    assert not list(refutation._climb(question, [(F(1, 2), F(1, 2))], 9.0))


@pytest.mark.filterwarnings("error")
def test_errors_in_floats_pass_over_what_has_no_value():
    question = ask(network_of([[10**400, 0]]), "1e400*x11")
    assert refutation._errors_in_floats(question, np.array([[1.0]])).tolist() == [0]


@pytest.fixture
def steps(monkeypatch):
    """Attempts on the error x11, with a stand-in for the cells: it proves any eps from `reach`."""
    aims = []

    def start(reach, point=None, timeout=0):
        def run(plan, eps, *workers):
            assert workers == (1, None, print, False)
            aims.append(float(eps))
            return eps if eps >= reach else Failure("no", point)

        monkeypatch.setattr(structure.Votes, "run", run)
        return Attempts(ask(SAME, "0"), 1, None, print, timeout), aims

    return start


def test_cells_aim_just_above_the_worst_point_and_then_bisect(steps, monkeypatch):
    goal = 1.01 * 0.9995**2
    found, aims = steps(1)
    found._look_at((F(1),))
    found._tighten_cells(np.inf)
    assert aims == pytest.approx([2e6, goal]) and found.is_close and found.cells == 1
    aims.clear()
    found, _ = steps(10**6, (F(1),))
    found._look_at((F(1, 2),))
    found._tighten_cells(np.inf)
    assert aims[:4] == pytest.approx([1.5e6, goal / 2, goal, (goal + 1.5e6) / 2])
    assert found.least == 1 and 10**6 <= found.bound < 1.01e6 and len(aims) == 11
    for reach, deadline in (10**7, np.inf), (1, -np.inf):
        aims.clear()
        steps(reach)[0]._tighten_cells(deadline)
        assert aims == [1e6]


def test_the_first_of_equal_results_is_kept(steps):
    found, _ = steps(1)
    for bound, cells in (3, 1), (2, 5), (2, 6), (4, 7):
        found._shown(F(bound), cells)
    assert (found.bound, found.cells) == (2, 5)
    found = Attempts(ask(SAME, "1/2"), 1, None, None, 0)
    for x in F(1, 4), F(0), F(1), F(1, 2):
        found._look_at((x,))
    assert found.miss.point == (0,)


def test_a_witness_goes_first_and_is_named_if_it_fails(monkeypatch):
    def prove(network, targets):
        assert network is witnessed
        if targets[0].text != "0":
            raise Unanalysable("of this cause")
        return F(3)

    witnessed = replace(SAME, witness={"version": 1})
    monkeypatch.setattr("lemmaformer.checker.certify.compiled.proof.prove", prove)
    results = [certify_network(witnessed, "0", eps=eps) for eps in (3, 2)]
    assert [(found.bound, found.cells) for found in results] == [(3, 0), (1, 1)]
    monkeypatch.setattr(structure.Votes, "run", lambda *_: Failure("of no cells", None))
    assert certify_network(witnessed, "0", timeout=0).bound == 3
    reason = certify_network(witnessed, "x11", eps=1, timeout=0).reason
    assert re.search("because of no cells.*violates.*because of this cause", reason)
    assert "bound shown is 3." in certify_network(witnessed, "0", eps=2, timeout=0).reason


def test_the_point_at_which_the_cells_failed_is_looked_at(steps):
    found, _ = steps(9, (F(7, 8),))
    found.decide(F(3, 4))
    assert found.miss.point == (F(7, 8),)


@pytest.fixture
def search(monkeypatch):
    """A stand-in for branch and bound, which notes what it is asked."""
    found = SimpleNamespace(cover=SimpleNamespace(upper=1.5), count=7, obstacle=None)
    found.worst = branching.Probe(0.5, 0, (0.25, 0.5))

    def run(goal, deadline, jobs, scheduler, report):
        found.goal, found.given = goal, (deadline, jobs, scheduler)
        report(0.25)

    found.run = run
    monkeypatch.setattr(
        branching, "BranchAndBound", lambda tapes: vars(found).update(tapes=tapes) or found
    )
    monkeypatch.setattr("time.monotonic", lambda: 100)
    return found


def test_branch_and_bound_gets_a_goal_that_is_not_rounded_up(search):
    calls = []
    found = Attempts(ask(PAIR, "0"), 3, "there", lambda *c: calls.append(c), 9)
    assert found._by_boxes(F(3, 2), 0) == [] and found.bound is None
    assert found._by_boxes(F(3, 2), 0.5) == [] and search.goal() == 1.5
    assert (found.bound, found.cells, calls) == (1.5, 7, [(250, 1000)])
    assert search.given == (100.5, 3, "there") and len(search.tapes) == 2
    assert found._by_boxes(F(1, 10), 1) == [(0.25, 0.5)] * 2 and "coarse" in found.failure.reason
    assert search.goal() == np.nextafter(0.1, 0)
    search.obstacle = "stuck", (1.0, 0.0)
    assert found._by_boxes(None, 1) == [(0.25, 0.5), (1, 0)]
    assert found.failure == Failure("stuck", (1, 0))
    assert search.goal() == pytest.approx(0.5 * 1.01 * 0.9995**2)
    found._look_at((F(1), F(1)))
    found._by_boxes(None, 1)
    assert search.goal() == pytest.approx(1.01 * 0.9995**2)
    search.worst = replace(search.worst, blur=0.01)
    assert search.goal() == 10


def test_branch_and_bound_has_the_time_that_is_left(search, monkeypatch):
    monkeypatch.setattr(structure.Votes, "run", lambda *_: Failure("no", None))
    constant = network_of([[0, 1]], tokens=2)
    for eps in None, 2:
        assert certify_network(constant, "0", eps=eps).bound == 1.5
        assert search.given == (220, 1, None) and len(search.tapes) == 1
    monkeypatch.setattr("lemmaformer.checker.certify.steps.MAX_STEPS", -1)
    assert certify_network(constant, "x11^2", eps=2).outcome == "undecided"


def test_an_enclosure_names_a_short_point_that_loses_little():
    found = certify_network(SAME, "x11+1-9*(x11-1/3)^2/4", timeout=0)
    assert found.point[0][0].denominator <= 10**4 and F("0.9995") < found.error <= 1 <= found.bound


def answer(eps=None, conditions=(), **state):
    question = replace(ask(SWAP, ["0"] * 4, domain=(1, 2)), conditions=conditions)
    found = Attempts(question, 1, None, None, 0, **state)
    return certificate._enclosure(found) if eps is None else certificate._decision(found, eps)


def test_every_figure_in_an_answer_is_rounded_to_its_safe_side():
    point, matrix = (F(0), F(1, 3), F(1, 2), F(1)), ((1, F(4, 3)), (F(3, 2), 2))
    miss, failure = Miss(point, 2, F(2, 3)), Failure("of this", point)
    at = r"y21 errs by at least 0.6666 at x11 = 1, x12 = 4/3, x21 = 1.5, x22 = 2\."
    near = r"because of this near x11 = 1, x12 = 1.33333, x21 = 1.5, x22 = 2\."

    def check(found, pattern, *fields):
        assert re.fullmatch(pattern, str(found))
        assert (found.eps, found.bound, found.cells, found.point, found.error) == fields

    half, most, worst = F(1, 2), F(4, 3), (matrix, F(2, 3))
    check(answer(half, miss=miss), f"Refuted: {at}", half, None, 0, *worst)
    proof = answer(F(2), ("u >= 0",), bound=most, cells=5)
    check(proof, r"Proved: .* 1.334 .* \[1, 2\]\^4 .*u >= 0.*\.", 2, most, 5, None, None)
    assert proof.conditions == ("u >= 0",)
    found = answer(half, bound=most, failure=failure, note=" Note.")
    check(found, f"Undecided: .*{near} .* 1.334\\. .* Note.", half, None, 0, None, None)
    found = answer(miss=miss, failure=failure)
    check(found, f"Undecided: .*{near} .*{at}", None, None, 0, *worst)
    found = answer(miss=miss, bound=most, cells=5, failure=failure)
    check(found, f"Proved: .* 0.6666 and 1.334 .*{at} .*1% .*{near}", None, most, 5, *worst)
    assert "0.66666666 at" in answer(F("0.6666"), miss=miss).reason
    assert "at most 4/3 at" in answer(most, bound=most).reason
    assert "at most 0.5 at" in answer(half, bound=half).reason
    assert certify_network(SAME, "a", eps=0, variables={"a": (0, 1)}).reason.endswith("[0, 1].")
