"""What the cells of a grid share: the neurons of each axis, and one model of the target."""

import random
from fractions import Fraction as F
from itertools import pairwise, product

import pytest
from gmpy2 import mpq

from lemmaformer import certify_network
from lemmaformer.checker.certify import cells
from lemmaformer.checker.certify.cells import Failure, Task, check, divide
from lemmaformer.checker.certify.circuit import Abs, Circuit, Product, Relu, Within
from lemmaformer.checker.language.parser import parse
from lemmaformer.network import Embedding, block, compose, relu, total, variables
from lemmaformer.network.forms import CONSTANT


def spans(count):
    return list(pairwise(mpq(k, count) for k in range(count + 1)))


def value(circuit, point):
    known = {CONSTANT: 1, **dict(enumerate(point))}

    def of(form):
        return sum(w * known[name] for name, w in form.items())

    for name, node in circuit.nodes.items():
        known[name] = abs(of(node.form)) if isinstance(node, Abs) else max(of(node.form), 0)
    return of(circuit.output)


def random_circuit(rng):
    """Most neurons read one name, so that many depend on one axis alone."""
    nodes = {}
    for name in range(3, 30):
        read = [CONSTANT, *rng.sample(range(name), rng.choice([1, 1, 1, 2]))]
        form = {each: mpq(rng.choice([-3, -2, -1, 1, 2, 3]), rng.choice([1, 4])) for each in read}
        nodes[name] = rng.choice([Relu, Relu, Abs])(form)
    return Circuit(nodes, {name: mpq(name) for name in nodes})


@pytest.mark.parametrize("seed", range(10))
def test_every_cell_comes_once_with_the_same_function_on_it(seed):
    rng, grid = random.Random(seed), [spans(5), spans(3), spans(4)[::2]]
    vote, seen = random_circuit(rng), []
    for part in divide(Task(vote, grid, (), F(1)), 7):
        assert part.cells <= 7
        for cell in divide(part, 1):
            seen.append(cell.box)
            assert cell.vote.nodes.keys() <= vote.restricted(cell.box).nodes.keys()
            inside = [low + (high - low) * mpq(rng.randrange(8), 7) for low, high in cell.box]
            for point in inside, *product(*cell.box):
                assert value(cell.vote, point) == value(vote, point)
    assert sorted(seen) == sorted(product(*grid))


def checked(bump, eps, target="x11*x12+sin(x11+x12)/100"):
    """x11 * x12, within 1/100, and a tent on x11 in [1/2, 3/4] that is `bump` high."""
    nodes = {k: Relu({0: mpq(8), CONSTANT: mpq(-k)}) for k in (4, 5, 6)}
    nodes |= {7: Product({0: mpq(1)}, {1: mpq(1)}, mpq(2), mpq(1, 200))}
    nodes |= {8: Within(mpq(-1, 200), mpq(1, 200))}
    vote = Circuit(nodes, {4: mpq(bump), 5: -2 * mpq(bump), 6: mpq(bump), 7: mpq(1), 8: mpq(1)})
    return check(Task(vote, [spans(8), spans(3)], (parse(target, (1, 2)),), F(eps)))


def test_a_shared_model_gives_the_bound_of_the_cells_own(monkeypatch):
    own, distance = [], cells.distance
    monkeypatch.setattr(cells, "distance", lambda *a, **k: own.append(a) or distance(*a, **k))
    shared = checked("-1/10", 1)
    assert len(own) == 1
    monkeypatch.setattr(cells, "PATCH_CELLS", 100)
    assert float(shared) == pytest.approx(float(checked("-1/10", 1)), rel=1e-3)
    assert len(own) == 25 and F(12, 100) <= shared


@pytest.mark.parametrize("target", ["x11*x12+sin(x11+x12)/100", "x11*x12+abs(x11-x12)/1000"])
def test_a_fault_in_a_later_cell_is_found(target):
    assert checked("1/10", "0.111", target) <= F("0.111")
    failure = checked("1/10", "0.1", target)
    assert isinstance(failure, Failure) and F(1, 2) <= failure.point[0] <= F(3, 4)


def ridges():
    """Five kinks at a slant, which no grid follows."""
    x, y = variables(2)
    kinks = total(relu(x - y + F(k, 7)) for k in range(5)) / 100
    network = compose(Embedding.identity(2, 1), block([x, y], [kinks]))
    return network, "(" + "+".join(f"relu(x11-x21+{k}.001/7)" for k in range(5)) + ")/100"


def test_floats_halve_first_where_there_is_no_grid(monkeypatch):
    boxes, enclose = [], cells.enclose
    monkeypatch.setattr(cells, "enclose", lambda *a: boxes.append(a) or enclose(*a))
    assert certify_network(*ridges(), eps="0.002", timeout=0)
    exactly = len(boxes)
    assert certify_network(*ridges(), eps="0.002")
    assert len(boxes) - exactly < exactly / 2


def test_the_exact_argument_is_taken_up_again_where_floats_fail():
    network, target = ridges()
    (y,) = variables(1)
    far = compose(network, block([y], [y * 10**400]))
    assert certify_network(far, f"1e400*{target}", eps="2e397")
