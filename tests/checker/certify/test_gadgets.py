"""The checker of compiled formulas, on networks and graphs that are written out by hand."""

from dataclasses import replace
from fractions import Fraction as F
from math import log
from pathlib import Path

import numpy as np
import pytest
from flint import ctx, fmpq_poly

from compiled_formulas import sampled_error
from lemmaformer import load
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.compiled import curves
from lemmaformer.checker.certify.compiled.curves import CurveGadget, line_in
from lemmaformer.checker.certify.compiled.folds import FoldedSquare, parabola
from lemmaformer.checker.certify.compiled.neurons import Neurons, input_name
from lemmaformer.checker.certify.compiled.proof import error_bound, on_built_box, prove
from lemmaformer.checker.language.parser import parse
from lemmaformer.checker.rewriting.graph import Graph, Part, Quantity
from lemmaformer.checker.rewriting.witness import Place
from lemmaformer.network import Attention, Embedding, Head, Matrix, Transformer
from lemmaformer.network.forms import CONSTANT
from lemmaformer.network.scalars import rational, to_fmpq
from random_networks import layered

X, HALF = {input_name("own", 0): F(1)}, F(1, 2)
OWN, NOWHERE = Part("own"), Place("")


def network_of(*layers):
    return Transformer(Embedding.identity(len(layers[0][0]) - 1, 1), [layered(*layers)])


def function(text, low, high):
    return parse(text, Domain((1, 1), ((F(low), F(high)),)))


def part(index, low, high, weight=1, slack=0):
    return Quantity({index: F(weight)}, F(slack), (F(low), F(high)))


def folds(width, shift=0):
    """Two folds of x + shift. The output is the chord of their parabola."""
    w = F(width)
    return [[1, shift], [1, shift - w / 2]], [[1, -2, 0], [1, -2, -w / 4]]


def test_inputs_have_names_of_their_own():
    names = [input_name(kind, index) for index in range(3) for kind in ("own", "position")]
    assert names == list(range(CONSTANT - 1, CONSTANT - 7, -1))


def test_a_line_in_an_argument():
    assert line_in({5: F(6), CONSTANT: F(1)}, {CONSTANT: F(1), 5: F(2)}) == (3, -2)
    assert line_in({5: F(2)}, {5: F(1)}) == (2, 0)
    for form, argument in ({4: 1}, {5: 1}), ({4: 1, 5: 1}, {5: 1}), ({5: 1}, {CONSTANT: 1}):
        with pytest.raises(Unanalysable, match="argument"):
            line_in(form, argument)


def test_two_folds_are_a_parabola_with_a_known_error():
    neurons, spans = Neurons(network_of(*folds(8), [[1, 1, 0]]), range(4)), {}
    value = {2: 4 + 2, 3: -4, CONSTANT: HALF}
    assert parabola(neurons, range(4), spans) == FoldedSquare(X, 8, value, HALF, 3)
    assert spans == {2: (0, 4), 3: (0, 2)}
    for names, cause in [
        ((0, 1), "pairs"),
        ((0, 1, 2, 3, 3), "pairs"),
        ((1, 0, 2, 3), "1 and 0"),
        ((0, 0, 2, 3), "0 and 0"),
        ((0, 1, 3, 2), "3 and 2"),
        ((0, 1, 2, 9), "neuron 9"),
    ]:
        with pytest.raises(Unanalysable, match=cause):
            parabola(neurons, names, {})
    with pytest.raises(Unanalysable, match="number 2"):
        neurons.attended(2)


def curve(layers, place, reach, spans=None):
    names = [*place.neurons, *(name for fold in place.folds for name in fold)]
    reach = tuple(map(F, reach))
    return CurveGadget(
        Neurons(network_of(*layers), names), place, X, reach, {} if spans is None else spans
    )


def test_a_broken_line_has_its_exact_error_and_its_steepest_slope():
    layers, spans = ([[2, -2], [-3, 6], [1, -9]], [[0, 0, 0, 0]]), {}
    place = Place("", (0, 1, 2), (), (F(3), F(1, 3), F(50)), F(1), F(1))
    gadget, exact = curve(layers, place, (0, 3), spans), "6*relu(x11-1)+relu(2-x11)+1"
    assert spans == {0: (0, 4), 1: (0, 6), 2: (0, 0)}
    found = gadget.bound(function(f"{exact}+x11/4", 0, 3))
    assert (found.error, found.slope) == (pytest.approx(3 / 4), 6)
    assert found.value == {0: 3, 1: F(1, 3), 2: 50, CONSTANT: 1}
    assert gadget.bound(function(f"{exact}+x11/4", 0, 1)).error == pytest.approx(1 / 4)
    assert gadget.bound(function(f"{exact}+(3-x11)/4", 0, 3)).error == pytest.approx(3 / 4)
    assert curve(layers, place, (1, 2)).bound(function(exact, 1, 2)).slope == 5
    with pytest.raises(Unanalysable, match="near u = 3"):
        gadget.bound(function(f"{exact}+x11*0.34", 0, 3))
    for wrong, cause in [
        (replace(place, weights=place.weights[:2]), "number of weights"),
        (replace(place, neurons=(0, 1, 1)), "twice"),
        (replace(place, error=F(0)), "err by more"),
    ]:
        with pytest.raises(Unanalysable, match=cause):
            curve(layers, wrong, (0, 3)).bound(function(exact, 0, 3))


def nested(scale=1, inner=1):
    """a = scale * (relu(x - 1) - relu(x - 3)); then q(a), and q of a multiple of that."""
    scale, inner = F(scale), F(inner)
    value = [3 * inner / 2, -inner, inner / 32]  # Of two folds of width 2.
    return (
        [[1, -1], [1, -3]],
        [[scale, -scale, 0], [scale, -scale, -1]],
        folds(2)[1],
        [value, [*value[:2], value[2] - 1]],
        folds(2)[1],
        [[0, 0, 0]],
    )


NESTED = Place("", (0, 1), ((2, 3, 4, 5), (6, 7, 8, 9)), (F(1), F(-1), F(-2), F(3)), F(5), F(9))


def nested_function(scale, inner):
    a = f"({scale}*(relu(x11-1)-relu(x11-3)))"
    q = f"({inner}*{a}*(2-{a}))"
    return f"5+{a}/{scale}-2*{a}*(2-{a})+3*{q}*(2-{q})"


def test_nested_squares_add_their_noise_at_the_slope_of_the_outer_one():
    with ctx.workprec(128):
        gadget = curve(nested(), NESTED, (1, 3))
        found = gadget.bound(function("5+(x11-1)-2*(1-(x11-2)^2)+3*(1-(x11-2)^4)", 1, 3))
    # With t = x - 2 the slope is 1 + 4t - 12t^3, which is 9 at t = -1.
    assert float(found.error) == pytest.approx(2 / 32 + 3 * (1 / 32 + 2 / 32))
    assert 9 <= found.slope <= 9.03
    assert found.value == {0: 1, 1: -1, 4: -3, 5: 2, 8: 4.5, 9: -3, CONSTANT: 5 + F(1, 32)}


@pytest.mark.parametrize(
    ("scale", "inner", "reach", "stretches"),
    [
        (1, 1, (0, 4), [(0, 1), (1, 3), (3, 4)]),
        (1, 1, (2, 3), [(1, 3)]),
        (1, 1, (3, 5), [(3, 5)]),
        (1, 1, (0, 1), [(0, 1)]),
        ("9/8", 1, (1, 3), [(1, 3)]),
        (1, "9/4", (1, 3), [(1, 3)]),
        ("1/2", "-1/4", (1, 4), [(1, 3), (3, 4)]),
    ],
)
def test_squares_outside_their_range_are_charged_for_it(scale, inner, reach, stretches):
    with ctx.workprec(128):
        gadget = curve(nested(scale, inner), replace(NESTED, error=F(99)), reach)
        found = gadget.bound(f := function(nested_function(f"({scale})", f"({inner})"), *reach))
    assert gadget._stretches() == stretches
    assert (found.error > F(11, 32) + 1e-9) == ((scale, inner) != (1, 1))
    u = np.linspace(*reach, 2001)
    steepest = abs(np.diff(in_floats(f, u[None])) / np.diff(u)).max()
    assert steepest - 1e-9 <= found.slope <= 1.3 * steepest + 1e-9


def test_squares_are_refused_past_their_limits_or_on_others_neurons(monkeypatch):
    f = function(nested_function(1, 1), 1, 3)
    for name, needed in ("MAX_DEGREE", 4), ("MAX_HEIGHT_BITS", 1):
        monkeypatch.setattr(curves, name, needed - 1)
        with pytest.raises(Unanalysable, match="too large"):
            curve(nested(), NESTED, (1, 3)).bound(f)
        monkeypatch.setattr(curves, name, needed)
        assert curve(nested(), NESTED, (1, 3)).bound(f).error < 1
    with pytest.raises(Unanalysable, match="not its own"):
        curve(nested(), replace(NESTED, neurons=(0,), weights=NESTED.weights[1:]), (1, 3))


def test_the_swing_of_a_polynomial():
    p = fmpq_poly([5, -3, 0, 4])  # 5 + T_3
    assert curves._middle_and_swing(p) == (5, 1)
    assert curves._middle_and_swing(fmpq_poly([0, 2])) == (0, 2)
    assert curves._tight_middle_and_swing(fmpq_poly([7])) == (7, 0)
    middle, swing = curves._tight_middle_and_swing(p)
    assert middle == pytest.approx(5) and 1 <= swing <= 1.003
    middle, swing = curves._tight_middle_and_swing(q := fmpq_poly([1, 2, 3, 4, 5]))
    values = [rational(q(to_fmpq(F(k, 50)))) for k in range(-50, 51)]
    assert middle - swing <= min(values) and max(values) <= middle + swing
    assert 2 * swing <= F(101, 100) * (max(values) - min(values))


def bound_of(network, parts, places, output, *sides):
    shape = network.inputs, network.tokens
    domain = Domain(shape, tuple((F(low), F(high)) for low, high in sides))
    return error_bound(network, Graph(domain, tuple(parts), (output,)), places, 64)


def test_a_maximum_and_what_is_left_over():
    def bound(first, output=(1, 1, 0), places=(0,), slack=0):
        network = network_of([first, [0, 1, 0]], [output])
        larger = Part("max", (part(0, 0, 5, slack=slack), part(1, 2, 3, slack=2 * slack)))
        parts = OWN, Part("own", index=1), larger, Part("same", (part(2, 2, 5, 1, slack),))
        where = [NOWHERE, NOWHERE, Place("", places), NOWHERE]
        return bound_of(network, parts, where, part(3, 2, 5, 1, slack), (0, 5), (2, 3))

    assert bound([1, -1, 0]) == 0 and bound([1, -1, 0], slack=HALF) == 2
    assert bound([1, -1, 0], (2, 1, 0)) == 3 and bound([1, -1, 0], (2, 1, -4)) == 4
    assert bound([1, -1, 0], (2, 1, 0), slack=HALF) == 2 + 4.5
    with pytest.raises(Unanalysable, match=r"part 2, max, .*neuron 0 .*difference"):
        bound([1, -2, 0])
    with pytest.raises(Unanalysable, match="2 places"):
        bound([1, -1, 0], places=(0, 1))


def test_a_square_covers_its_argument():
    def bound(shift, span, slack=0):
        network = network_of(*folds(8, shift), [[-6, 4, 16 - HALF]])
        parts = OWN, Part("square", (part(0, *span, slack=slack),))
        places = [NOWHERE, Place("", folds=((0, 1, 2, 3),))]
        return bound_of(network, parts, places, part(1, 0, 16), span)

    assert bound(4, (-4, 4)) == HALF and bound(4, (0, 1), F(1, 4)) == HALF + 2
    for shift, span in (3, (0, 1)), (4, (-5, 0)):
        with pytest.raises(Unanalysable, match="do not cover"):
            bound(shift, span)


def test_a_curve_passes_on_the_error_of_its_argument_at_its_slope_beyond_the_span():
    network = network_of([[1, 0], [1, -1]], [[2, 5, 0]])
    parts = OWN, Part("curve", (part(0, 0, 1, slack=F(1, 4)),), function=function("2*x11", 0, 1))
    places = [NOWHERE, Place("", (0, 1), (), (F(2), F(5)), F(0), F(1))]
    assert bound_of(network, parts, places, part(1, 0, 2), (0, 1)) == pytest.approx(7 / 4)


def test_carriers_positions_and_shapes():
    embedding = Embedding(Matrix.identity(1), Matrix.from_rows([[0, 3]]))
    network = Transformer(embedding, [layered([[1, 0]], [[1, 0]])])
    parts, places = (OWN, Part("position", index=1)), [NOWHERE] * 2
    whole = Quantity({0: F(1), 1: F(3)}, F(0), (F(0), F(4)))
    assert bound_of(network, parts, places, whole, (0, 1), (0, 1)) == 0
    assert bound_of(network, parts, places, part(0, 0, 1), (0, 1), (0, 1)) == 3
    with pytest.raises(Unanalysable, match=r"neuron 0 .*negative"):
        bound_of(network, parts, places, whole, (0, 1), (-0.5, 1))
    with pytest.raises(Unanalysable, match=r"1 parts.* 2"):
        bound_of(network, parts, places[:1], whole, (0, 1), (0, 1))
    with pytest.raises(Unanalysable, match=r"neuron 0 is read"):
        bound_of(network, parts, [NOWHERE, Place("", (0,))], whole, (0, 1), (0, 1))
    with pytest.raises(Unanalysable, match="shape"):
        error_bound(network, Graph(Domain.cube((1, 1)), parts, (whole,)), places, 64)
    with pytest.raises(Unanalysable, match=r"cannot be read \(.+\)"):
        prove(replace(network, witness={}), [parse("0", (1, 2))])


def attending(key, query, value=1, weight=1):
    """The stream is (x, 1, y). The head writes its mean of x to y, which is the output."""
    rows = [[[0], [0], [1]], [[value, 0, 0]], [[*key, 0]], [[*query, 0]]]
    layers = [layered([[1, 0], [0, 1], [0, 0]]), Attention(3, [Head(*map(Matrix.from_rows, rows))])]
    return Transformer(Embedding.identity(1, 3), [*layers, layered([[0, 0, weight, 0]])])


def test_a_head_reads_exactly_its_arguments():
    x, nothing = part(0, 1, 2), Quantity({}, F(0), (F(0), F(0)))

    def bound(network, kind, *arguments):
        parts, places = (OWN, Part(kind, arguments)), [NOWHERE, Place("", (0,))]
        return bound_of(network, parts, places, part(1, 1, 2), *[(1, 2)] * 3)

    for sharpness in HALF, 8:
        found = bound(attending((1, 0), (0, sharpness)), "peak", x)
        assert float(found) == pytest.approx(log(3) / sharpness, rel=1e-15)
    assert bound(attending((0, 0), (1, 0), weight=3), "average", x, x, nothing) == 4
    assert bound(attending((2, 0), (1, 0)), "average", x, x, part(0, 2, 4, 2)) == 0
    assert bound(attending((0, 0), (0, 0)), "average", part(0, 1, 2, slack=HALF)) == HALF
    for network, kind, arguments, cause in [
        (attending((1, 0), (0, -1)), "peak", [x], "largest"),
        (attending((1, 0), (1, 0)), "peak", [x], "largest"),
        (attending((0, 0), (0, 1)), "peak", [x], "largest"),
        (attending((1, 0), (1, 1)), "peak", [x], "arguments"),
        (attending((1, 0), (0, 1), 2), "peak", [x], "arguments"),
        (attending((2, 0), (1, 0)), "average", [x, x, x], "arguments"),
    ]:
        with pytest.raises(Unanalysable, match=cause):
            bound(network, kind, *arguments)


def test_only_a_box_that_holds_the_users_replaces_it():
    f, network = function("x11", 1, 2), network_of([[1, 0]])
    for side, used in ((1, 3), (1, 3)), ((0, 2), (0, 2)), ((1.5, 9), (1, 2)), ((0, 1.5), (1, 2)):
        (g,) = on_built_box(replace(network, domain=(tuple(map(F, side)),)), [f])
        assert g.box == (used,)


@pytest.mark.parametrize("name", ["chebyshev", "tokens", "waves"])
def test_the_bound_of_a_stored_network(name):
    network = load(Path(__file__).parents[2] / f"builders/compiler/files/{name}.json")
    domain = Domain.from_columns((network.inputs, network.tokens), network.domain, network.columns)
    targets = [parse(text, domain) for text in network.claimed_error.target]
    bound = prove(network, targets)
    assert sampled_error(network, targets) <= bound <= network.claimed_error.eps
