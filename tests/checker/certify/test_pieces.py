"""The exact arguments piece by piece, on circuits small enough to work out by hand."""

from fractions import Fraction as F

import pytest
from gmpy2 import mpq
from mpmath import mp

from lemmaformer.checker.certify import (
    cells,
    enclose,
    majority,
    medians,
    structure,
    unroll,
    unrolling,
)
from lemmaformer.checker.certify.cells import Failure, Task, check, divide
from lemmaformer.checker.certify.circuit import (
    Abs,
    Circuit,
    Line,
    Product,
    Relu,
    Share,
    Times,
    Unanalysable,
    Within,
)
from lemmaformer.checker.certify.gadgets import merged, with_lines, with_squares
from lemmaformer.checker.certify.products import with_products
from lemmaformer.checker.certify.strips import _pieces, cells_and_strips, forgiven
from lemmaformer.checker.certify.structure import Votes
from lemmaformer.checker.language.parser import parse
from lemmaformer.network import Attention, Embedding, Head, Matrix, compose
from lemmaformer.network.forms import CONSTANT
from random_networks import layered


def form(c=0, **weights):
    """`form(1, n0=2, n5="1/3")` is 1 + 2 x_0 + node 5 / 3."""
    terms = {int(name[1:]): w for name, w in weights.items()} | {CONSTANT: c}
    return {name: mpq(w) for name, w in terms.items() if w}


def spans(*ends):
    return [(mpq(low), mpq(high)) for low, high in ends]


UNIT, SQUARE = tuple(spans((0, 1))), tuple(spans((0, 1), (0, 1)))
HALF = mpq(1, 2)


def test_a_restriction_keeps_the_range_of_what_still_bends():
    def outer(inner, bias):
        nodes = {1: inner, 2: Relu(form(bias, n1=1))}
        return Circuit(nodes, form(n2=1)).restricted(UNIT).output

    for inner, top in (Relu(form(-3, n0=4)), 1), (Abs(form(-3, n0=4)), 3), (Abs(form(-1, n0=4)), 3):
        assert outer(inner, 0) == form(n1=1) and outer(inner, -top) == {}
        assert outer(inner, mpq(1, 9) - top) == outer(inner, "-1/9") == form(n2=1)
    assert outer(Abs(form(-1, n0=1)), 0) == form(1, n0=-1)
    assert outer(Within(mpq(2), mpq(3)), -2) == form(-2, n1=1)
    assert outer(Times(form(n0=1), form(n0=1)), 0) == form(n2=1)
    assert outer(Times({}, form(n0=1)), 0) == {}


def test_what_reads_only_settled_nodes_is_settled():
    line = Line.of(form(n2=1), [(mpq(1), mpq(3))])
    nodes = {1: Within(mpq(-1), mpq(2)), 2: Relu(form(n1=1)), 3: line}
    assert Circuit(nodes, form(n3=1)).restricted(UNIT).nodes == {3: Within(0, 3)}
    nodes[2] = Relu(form(n0=1, n1=1))
    assert Circuit(nodes, form(n3=1)).restricted(UNIT).nodes == nodes


def test_relus_read_one_input_and_bend_inside():
    forms = [
        (-1, 4, 0, 0),
        (1, 0, -2, 0),
        (-1, 1, 0, 0),
        (1, 1, 0, 0),
        (-1, 2, 2, 0),
        (-1, 0, 0, 2),
    ]
    nodes = {k: Relu(form(c, n0=a, n1=b, n2=n)) for k, (c, a, b, n) in enumerate(forms, 2)}
    nodes |= {8: Abs(form(-1, n1=3)), 9: Relu(form(n0=1, n1=-2))}
    assert Circuit(nodes, {}).relus(2) == {(0, F(1, 4), 4), (1, HALF, -2), (1, F(1, 3), 3)}


def test_a_share_holds_where_its_leads_are_cut_off():
    low, high = Share.between(*spans((700, 900)))
    assert -(2**-319) <= low <= 0 < high <= 2**-319
    low, high = Share.between(*spans((-900, -700)))
    assert 1 - mpq(2) ** -319 <= low < 1 <= high <= 1 + mpq(2) ** -319
    low, high = Share.between(*spans((1, 1)))
    with mp.workprec(500):
        scaled = int(mp.floor(2**320 / (1 + mp.e)))
    assert (low * 2**320, high * 2**320) == (scaled - 1, scaled + 2)


def test_an_enclosure_of_each_kind_of_node(monkeypatch):
    def of(*nodes):
        return enclose(Circuit(dict(enumerate(nodes, 2)), {len(nodes) + 1: mpq(1)}), SQUARE)

    x, y = form(-1, n0=2), form(-1, n1=2)
    assert of(Relu(form(n0=1))) == ({(0, 0): HALF, (1, 0): HALF}, 0, False)
    assert of(Abs(x), Relu(form(1, n2=1))) == ({(0, 0): F(3, 2)}, HALF, True)
    assert of(Relu(x)) == ({(0, 0): F(1, 4), (1, 0): HALF}, F(1, 4), True)
    assert of(Within(mpq(1), mpq(4))) == ({(0, 0): F(5, 2)}, F(3, 2), False)
    product = Product(x, y, mpq(2), mpq(1, 7))
    assert of(product) == ({(1, 1): 1}, F(1, 7), False)
    with pytest.raises(Unanalysable, match="range"):
        of(Product(x, y, mpq(19, 10), mpq(0)))
    with pytest.raises(Unanalysable, match="not constant"):
        of(Times(x, y))
    plain = Product(form(n0=1), form(n0=1, n1=1), mpq(3), mpq(0))
    for limit, needed in ("MAX_DEGREE", 2), ("MAX_TERM_PAIRS", 6):
        monkeypatch.setattr(cells, limit, needed - 1)
        with pytest.raises(Unanalysable, match="too large"):
            of(plain)
        monkeypatch.setattr(cells, limit, needed)
        assert of(plain)[1] == 0


def test_cells_are_dealt_along_the_longest_axis_and_forget_what_is_linear():
    quarters = spans((0, "1/4"), ("1/4", "1/2"), ("1/2", "3/4"), ("3/4", 1))
    vote = Circuit({2: Relu(form(-1, n1=4))}, form(n2=1))
    task = Task(vote, [spans((0, 1)), quarters], ("f",), F(1))
    assert list(divide(task, 4)) == [task]
    first, second = divide(task, 2)
    assert first == Task(vote, [spans((0, 1)), quarters[:2]], ("f",), F(1))
    assert second.spans[1] == quarters[2:] and second.vote == Circuit({}, form(-1, n1=4))


def checked(nodes, output, target, eps, box=UNIT):
    f = parse(target, (1, len(box)))
    return check(Task(Circuit(nodes, output), [[side] for side in box], (f,), F(eps)))


def test_a_cells_bound_adds_the_networks_doubt_to_the_distance():
    doubt = {1: Within(mpq(-1, 4), mpq(1, 4))}, form(n0=1, n1=1)
    assert checked(*doubt, "x11", "1/4") == F(1, 4) and checked(*doubt, "x11/2", "3/4") == F(3, 4)
    assert checked(*doubt, "x11/2", "0.7").point == (1,)
    failure = checked(*doubt, "x11", "0.2", spans(("1/2", 1)))
    assert "too much" in failure.reason and failure.point == (F(3, 4),)
    failure = checked({1: Times(form(n0=1), form(n0=1))}, form(n1=1), "0", 9)
    assert "not constant" in failure.reason and failure.point == (HALF,)
    assert checked({}, {}, "sin(40*x11)", "1.01") <= 1.01


KINK = {2: Relu(form(-1, n0=3))}, form(n2=1)
RIDGE = {2: Abs(form(n0=1, n1=-1))}, form(n2=1)


@pytest.mark.parametrize(
    ("vote", "target", "eps", "limits", "proved"),
    [
        (KINK, "relu(3*x11-1)", "0.1", {}, True),
        (KINK, "relu(3*x11-1)+0.1", "0.15", {}, True),
        (KINK, "relu(3*x11-1)+x11/5", "0.15", {}, False),
        (KINK, "relu(3*x11-1)+0.6", "0.5", {}, False),
        (KINK, "relu(3*x11-1)+2", "0.6", {}, False),
        (KINK, "relu(3*x11-1)", "1e-9", {"NETWORK_SPLITS": 9}, False),
        (KINK, "relu(3*x11-1)", "1e-9", {"NETWORK_WORK": 12}, False),
        (RIDGE, "abs(x11-x12)", "0.3", {}, True),
        (RIDGE, "abs(x11-x12)+relu(0.4-x11-x12)", "0.3", {}, False),
    ],
)
def test_a_cell_is_halved_only_while_that_may_help(monkeypatch, vote, target, eps, limits, proved):
    boxes, tried, distance = [], [], cells.distance
    for name, value in limits.items():
        monkeypatch.setattr(cells, name, value)

    def counted(*arguments, **options):
        tried.append(options["splits"])
        return distance(*arguments, **options)

    monkeypatch.setattr(cells, "distance", counted)
    monkeypatch.setattr(cells, "enclose", lambda v, box: boxes.append(box) or enclose(v, box))
    found = checked(*vote, target, eps, SQUARE)
    assert isinstance(found, Failure) != proved and (not proved or found <= F(eps))
    assert len(tried) <= len(boxes) <= 2 * cells.NETWORK_SPLITS + 1


def test_equal_nodes_of_one_kind_are_merged():
    x = form(-1, n0=2)
    nodes = {1: Relu(x), 2: Relu(x), 3: Abs(x), 4: Abs(form(-1, n1=2)), 5: Abs(form(-1, n2=2))}
    found = merged(Circuit(nodes, form(n3=1, n4=1, n5=1)))
    assert found == Circuit({n: nodes[n] for n in (1, 3, 4)}, form(n3=1, n4=2))


def test_a_fold_is_a_square_only_of_what_cannot_be_negative():
    def folded(node, u):
        nodes = {1: node, 2: Relu(u | form("-1/2"))}
        output = {name: 3 * w / 2 for name, w in u.items()} | form(n2=3)
        return with_squares(Circuit(nodes, output))

    x = form(-1, n0=2)
    for node, u, z in [
        (Abs(x), form(n1="1/2"), form("-1/2", n0=1)),
        (Relu(x), form(n1=1), form(n1=1)),
        (Abs(x), form(n0=1, n1=1), form(n0=1, n1=1)),
    ]:
        found = folded(node, u)
        assert found.output == form("3/32", n3=3)
        assert found.nodes[3] == Product(z, z, 2, F(1, 32))
    for node, u in (Times(x, x), form(n1=1)), (Abs(x), form(n0=-1, n1=1)), (Abs(x), {}):
        assert 3 not in folded(node, u).nodes


def test_eight_relus_of_an_inner_value_are_a_line():
    def lined(count, name):
        nodes = {1: Abs(form(-1, n0=2))}
        nodes |= {k + 2: Relu(form(-k) | {name: mpq(9)}) for k in range(count)}
        return with_lines(Circuit(nodes, {k + 2: mpq(k + 1) for k in range(count)} | form(5)), 1)

    assert lined(8, 1).output == form(5, n10=1)
    assert lined(8, 1).nodes[10] == Line.of(form(n1=9), [(k, k + 1) for k in range(8)])
    assert (len(lined(7, 1).nodes), len(lined(8, 0).nodes)) == (8, 8)


def chain(root, z, sign, steps, weights):
    nodes = {root: Abs(z)}
    nodes |= {root + k + 1: Abs({root + k: mpq(a)} | form(b)) for k, (a, b) in enumerate(steps)}
    return nodes, {root + k: sign * mpq(w) for k, w in enumerate(weights) if w}


@pytest.mark.parametrize(
    ("steps", "weights"),
    [
        ([(1, "-1/2")], [1, "1/2"]),
        ([(1, "-1/2")], [1, -1]),
        ([(1, "-1/2")], [1, 5]),
        ([(2, -3), (3, -4)], [2, 1, "1/9"]),
        ([(2, -3), (-3, 1)], [2, -1, "1/9"]),
        ([(-2, 3), (3, 2), (1, -2)], [-2, 0, "1/4", "-1/20"]),
    ],
)
def test_any_two_chains_make_a_product_with_a_true_error(steps, weights):
    first = chain(2, form(n0=1), 1, steps, weights)
    second = chain(7, form(n1=1), -1, [(1, "-1/4"), (1, "-1/8")], [0, "1/3", "1/7"])
    factor = -mpq(weights[0]) * steps[0][0] / (2 * mpq(steps[0][1]))
    output = first[1] | second[1] | {7: -factor / 2}
    nodes = first[0] | second[0]
    found = with_products(Circuit(nodes, output))
    ((name, node),) = found.nodes.items()
    assert (node.left, node.right, node.reach) == (form(n0=1, n1=1), form(n0=1, n1=-1), 1)
    for x, y in [(mpq(i, 16), mpq(j, 16)) for i in range(9) for j in range(9)]:
        box = ((x, x), (y, y))
        true = sum(enclose(Circuit(nodes, output), box)[0].values())
        middle, error, _ = enclose(found, box)
        assert abs(true - sum(middle.values())) <= error
    assert name in found.output


def test_a_square_pairs_with_the_partner_that_gives_a_short_factor():
    nodes, output = {}, {}
    factors = [form(n0=1, n1=1), form(n2=1, n3=-1), form(n0=1, n1=-1), form(n2=1, n3=1)]
    for k, (z, sign) in enumerate(zip(factors, (1, -1, -1, 1), strict=True)):
        more, terms = chain(4 + 2 * k, z, sign, [(1, "-1/2")], [1, "1/2"])
        nodes, output = nodes | more, output | terms
    nodes[12] = Relu({name: 3 * w for name, w in output.items()})
    found = with_products(Circuit(nodes, output | form(n12=1)))
    assert found.output == form(n12=1, n13=1, n14=-1) and found.nodes[12] == Relu(
        form(n13=3, n14=-3)
    )
    assert found.nodes[13] == Product(form(n0=2), form(n1=2), 2, F(1, 16))
    assert found.nodes[14] == Product(form(n2=2), form(n3=-2), 2, F(1, 16))
    for lone in form(n4=1, n5=1), form(n4=1, n6=-1), form(n5=1, n7=-1):
        assert with_products(Circuit(nodes, lone)).output == lone


def voting(first, second, third):
    """The median of three neurons by three comparisons, as the compact network takes it."""
    nodes = {2: Relu(first), 3: Relu(second), 4: Relu(third), 5: Relu(form(n2=1, n3=-1))}
    nodes |= {6: Relu(form(n3=1, n5=1, n4=-1)), 7: Relu(form(n2=1, n3=-1, n5=-2, n6=1))}
    return Circuit(nodes, form(n3=1, n5=1, n6=-1, n7=1))


def test_votes_are_counted_and_each_comparison_is_checked(monkeypatch):
    three = voting(*(form(k, n0=1) for k in (1, 2, 3)))
    monkeypatch.setattr(majority, "MAX_VOTES", 3)
    assert [vote.output for vote in majority.votes(three)] == [
        {k: 1, CONSTANT: 0} for k in (2, 3, 4)
    ]
    for nodes, output, cause in [
        ({7: Abs(form(n2=1))}, three.output, "made of comparisons"),
        ({5: Relu(form(n2=1, n3=-2))}, three.output, "not a comparison"),
        ({}, form(n5=1), "odd number"),
        ({}, three.output | form(n0=1), "median"),
    ]:
        with pytest.raises(Unanalysable, match=cause):
            majority.votes(Circuit(three.nodes | nodes, output))
    monkeypatch.setattr(majority, "MAX_VOTES", 2)
    with pytest.raises(Unanalysable, match="up to 2"):
        majority.votes(three)


def test_no_strip_starts_at_an_end_and_each_axis_has_its_own():
    nodes = {2: Relu(form(1, n1=-4)), 3: Relu(form(1, n1=-2)), 4: Relu(form("-1/4", n0="1/2"))}
    nodes[5] = Relu(form("-3/8", n0="1/2"))
    found, strips = cells_and_strips(Circuit(nodes, {}), 2, excuse=True)
    assert found == [spans((0, "1/2"), ("1/2", "3/4"), ("3/4", 1)), spans((0, "1/4"), ("1/2", 1))]
    assert strips == [[], spans(("1/4", "1/2"))]
    assert majority.most_excused([[[]], [[]]]) == 0


def notch(low, high, name=1):
    """A vote that bends at two places."""
    nodes = {name: Relu(form(-mpq(low), n0=1)), name + 1: Relu(form(-mpq(high), n0=1))}
    return Circuit(nodes, {name: mpq(1), name + 1: mpq(1)})


def test_as_many_narrow_pieces_are_forgiven_as_the_tree_can_bear(monkeypatch):
    votes = notch("0.2", "0.25"), notch("0.5", "0.6"), notch("0.55", "0.7")
    assert forgiven(votes, votes, 1) == [
        [spans((0, "0.2"), ("0.25", 1))],
        [spans((0, "0.5"), ("0.6", 1))],
        [spans((0, "0.55"), ("0.55", "0.7"), ("0.7", 1))],
    ]
    same = (votes[0],) * 3
    assert forgiven(same, same, 1)[0] == [spans((0, "0.2"), ("0.2", "0.25"), ("0.25", 1))]
    cut = [[spans((0, "0.2"), ("0.25", 1))], [list(UNIT)], [list(UNIT)]]
    for most in 1, 2:
        monkeypatch.setattr(medians, "MAX_CASES", most)
        assert medians.covers(votes, cut) == (most == 2)


def test_an_axis_is_cut_where_later_neurons_bend_too(monkeypatch):
    nodes = {2: Abs(form(-1, n1=2)), 3: Abs(form(-1, n2=2)), 4: Abs(form(-1, n3=2))}
    vote = Circuit(nodes | {5: Relu(form(-1, n0=3)), 6: Relu(form(-1, n0=1, n1=1))}, {})
    assert _pieces(vote, 0, 2) == spans((0, "1/3"), ("1/3", 1))
    monkeypatch.setattr("lemmaformer.checker.certify.strips.PIECES_A_NEURON", F(8, 5))
    assert _pieces(vote, 1, 2) == [(F(k, 8), F(k + 1, 8)) for k in range(8)]
    monkeypatch.setattr("lemmaformer.checker.certify.strips.PIECES_A_NEURON", F(7, 5))
    with pytest.raises(Unanalysable, match="too many pieces"):
        _pieces(vote, 1, 2)


def test_a_plan_holds_each_function_against_all_of_its_targets(monkeypatch):
    f, g, h = (parse(text, (1, 1)) for text in ("relu(x11-0.25)+relu(x11-0.5)", "x11", "x11/2"))
    bent, plain = notch("1/4", "1/2"), Circuit({}, form(n0=1))
    plan, calls = Votes([bent, plain, plain, bent], [f, g, h, f]), []
    assert [task.targets for task in plan.tasks] == [(f,), (g, h)] and plan.obstacle is None
    assert plan.bends == {(0, F(1, 4)), (0, F(1, 2))}
    assert plan.run(F(1), 1, None, lambda *c: calls.append(c)) == HALF
    assert calls == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert Votes([plain], [g]).run(F(0), 1, None, None) == 0
    for tasks, most, done in (2, 9, [1, 3, 4]), (1, 2, [1, 3, 4]), (1, 9, [3, 4]):
        monkeypatch.setattr(structure, "TASKS", tasks)
        monkeypatch.setattr(structure, "TASK_CELLS", most)
        calls.clear()
        plan.run(F(1), 1, None, lambda count, _: calls.append(count))
        assert calls == done
    monkeypatch.setattr(structure, "SPARE_CELLS", 3)
    assert Votes([bent], [f]).obstacle is None
    monkeypatch.setattr(structure, "SPARE_CELLS", 2)
    failure = Votes([bent], [f]).run(F(1), 1, None, None)
    assert "(3)" in failure.reason and failure.point is None
    uneven = Votes([Circuit(bent.nodes | {3: Share((form(n1=1),))}, form(n2=1, n3=1))], [f])
    assert "not uniform" in uneven.obstacle and uneven.bends == plan.bends


def test_unrolling_passes_values_along_and_pairs_mirrored_neurons():
    def unrolled(*layers, box=None):
        return unroll(compose(Embedding.identity(1, 1), layered(*layers)), box)[0]

    x = form(-1, n0=2)
    assert unrolled([[F(1, 2), 0], [F(-1, 2), 0], [0, 0]], [[1, 1, 1, 0]]) == Circuit({}, {0: HALF})
    assert unrolled([[1, 0]], box=[(F(2), F(5))]).output == form(2, n0=3)
    mirrored = [[2, -1], [-2, 1], [2, -1]]
    assert unrolled(mirrored, [[1, 3, 2, 0]]) == Circuit({3: Abs(x)}, form(n3=3))
    assert unrolled(mirrored, [[1, -3, 2, 0]]) == Circuit({}, form(-3, n0=6))
    assert unrolled(mirrored, [[1, 2, 0, 0]]).nodes == {1: Relu(x), 2: Relu(form(1, n0=-2))}
    assert unrolled([[2, -1], [3, -1]], [[1, 1, 0]]).nodes == {1: Relu(x), 2: Relu(form(-1, n0=3))}


def test_attention_is_a_running_mean_unless_it_is_even(monkeypatch):
    one, zero = Matrix.identity(1), Matrix((1, 1))

    def unrolled(K, Q, n):
        layers = Attention(1, [Head(one, one, K, Q)]), layered([[1, 0]], [[1, 0]])
        return unroll(compose(Embedding.identity(1, n), *layers))[0]

    monkeypatch.setattr(unrolling, "MAX_TOKENS", 2)
    mean = Circuit({}, form(n0="4/3", n1="1/3", n2="1/3"))
    assert unrolled(zero, one, 3) == unrolled(one, zero, 3) == mean
    assert unrolled(one, one, 1) == Circuit({}, form(n0=2))
    gap = form(n0=-1, n1=1)
    assert list(unrolled(one, one, 2).nodes.values()) == [
        Times(gap, form(n0=1)),
        Share((form(n2=-1),)),
        Times(form(n3=1), gap),
        Relu(form(n0=2, n4=1)),
    ]
    with pytest.raises(Unanalysable, match="more than 2 tokens"):
        unrolled(one, one, 3)
