"""The checker never gives a false bound, whatever is done to the weights or to the witness."""

import copy
import random
import re
from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest

from compiled_formulas import compiled, read, sampled_error
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.compiled.proof import prove
from lemmaformer.network import Matrix

PLANE = {"variables": {"x": (-1, 2), "y": (1, 3)}}
CASES = {
    "product": ("x*y", "0.05", PLANE),
    "lines": ("exp(x)+log(y)", "0.05", PLANE),
    "chain": ("sin(abs(x)-sqrt(y))", "0.1", PLANE),
    "polynomial": ("exp(x/3)", "1e-5", PLANE),
    "maximum": ("max(x11,x12,x13/2)", "0.1", {"shape": "1x3", "domain": (-1, 1)}),
    "heads": ("softmean(x1_t*x1_k,x2_k^2)+max(x1_k)-mean(x2_k)", "0.1", {"shape": "2x3"}),
}


@cache
def case(name):
    text, eps, options = CASES[name]
    result, targets = compiled(text, eps, **options)
    return result.network, targets, result.bound


def sound_bound(network, targets):
    """The checker's bound, if it has one, which no sample may exceed."""
    try:
        bound = prove(network, targets)
    except Unanalysable:
        return None
    assert sampled_error(network, targets) <= bound + 1e-12
    return bound


def with_a_matrix_changed(thing, change):
    """Each copy of a network in which `change` has altered one matrix."""
    if isinstance(thing, Matrix):
        yield from change(thing)
    elif isinstance(thing, tuple):
        for i, item in enumerate(thing):
            for other in with_a_matrix_changed(item, change):
                yield (*thing[:i], other, *thing[i + 1 :])
    else:
        for name in ("embedding", "layers", "affine", "heads", *"WBbOVKQ"):
            if hasattr(thing, name):
                for other in with_a_matrix_changed(getattr(thing, name), change):
                    yield replace(thing, **{name: other})


@pytest.mark.parametrize("name", CASES)
def test_changed_weights_get_no_false_bound(name):
    network, targets, bound = case(name)
    generator = random.Random(0)

    def change(matrix):
        for place in generator.sample(list(matrix.entries), min(len(matrix.entries), 8)):
            factor = generator.choice([0, -1, 2, Fraction(9, 10), Fraction(1001, 1000)])
            yield matrix.replace(place, matrix[place] * factor)
        for step in Fraction(1, 2), Fraction(-1, 3):
            place = tuple(map(generator.randrange, matrix.shape))
            yield matrix.replace(place, matrix[place] + step)

    bounds = [sound_bound(other, targets) for other in with_a_matrix_changed(network, change)]
    assert None in bounds and any(other and other > bound for other in bounds)


def with_a_leaf_changed(document, change):
    """Each copy of JSON data in which `change` has altered one value, or one item is gone."""
    yield from change(document)
    if isinstance(document, dict | list):
        for key in list(document) if isinstance(document, dict) else range(min(len(document), 7)):
            shorter = copy.copy(document)
            del shorter[key]
            yield shorter
            for value in with_a_leaf_changed(document[key], change):
                other = copy.copy(document)
                other[key] = value
                yield other


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value - 1]
    if isinstance(value, str) and re.fullmatch(r"-?[0-9/]+", value):
        return [str(Fraction(value) * factor) for factor in (-1, Fraction(1, 100), 100)]
    return [value[::-1], value + value[:1]] if isinstance(value, list) else []


@pytest.mark.parametrize("name", CASES)
def test_a_changed_witness_gets_no_false_bound(name):
    network, targets, _ = case(name)
    witnesses = list(with_a_leaf_changed(network.witness, other_values))
    witnesses = random.Random(0).sample(witnesses, min(len(witnesses), 90))
    bounds = [sound_bound(replace(network, witness=w), targets) for w in witnesses]
    assert None in bounds


def test_a_malformed_witness_is_no_proof_and_no_crash():
    network, targets, bound = case("lines")
    junk = [None, "x", "1/0", -1, 10**30, 1.5, [], [[]], {"a": 1}]
    for witness in with_a_leaf_changed(network.witness, lambda value: junk):
        found = sound_bound(replace(network, witness=witness), targets)
        assert found is None or found >= bound / 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("product", "x*(y+0.1)"),
        ("product", "x*y+0.1"),
        ("product", "-x*y"),
        ("lines", "exp(x)+log(y+0.5)"),
        ("lines", "exp(y)+log(x+2)"),
        ("lines", "sinh(x)+log(y)"),
        ("chain", "cos(abs(x)-sqrt(y))"),
        ("chain", "sin(relu(x)-sqrt(y))"),
        ("polynomial", "exp(x/3.001)"),
        ("polynomial", "exp(x/3)+exp(-1e4*(x-0.5)^2)/100"),
        ("maximum", "min(x11,x12,x13/2)"),
        ("maximum", "max(x11/2,x12,x13)"),
        ("heads", "softmean(-3*x1_t*x1_k,x2_k^2)+max(x1_k)-mean(x2_k)"),
        ("heads", "softmean(x1_t*x1_k,x2_k^2)+min(x1_k)-mean(x2_k)"),
        ("heads", "softmean(x1_t*x1_k,x2_k^2)+max(x1_k)-sum(x2_k)"),
    ],
)
def test_another_formula_is_not_proved_by_either_witness(name, text):
    network, _, bound = case(name)
    other, targets = compiled(text, CASES[name][1], **CASES[name][2])
    assert sampled_error(network, targets) > bound
    for witness in network.witness, other.network.witness:
        sound_bound(replace(network, witness=witness), targets)


def test_a_narrow_spike_in_the_target_is_not_proved_away():
    network, _, _ = case("polynomial")
    with pytest.raises(Unanalysable):
        prove(network, read("exp(x/3)+exp(-1e24*(x-1/3)^2)", **PLANE))


def test_a_larger_box_is_not_covered_by_the_claimed_one():
    for name in "product", "lines", "polynomial":
        network, _, bound = case(name)
        targets = read(CASES[name][0], variables={"x": (-3, 2), "y": (1, 4)})
        assert sampled_error(network, targets) > bound
        for domain in network.domain, targets[0].box, None:
            sound_bound(replace(network, domain=domain), targets)


def test_a_smaller_box_and_another_spelling_are_proved():
    network, _, bound = case("chain")
    targets = read("sin(-y^0.5+abs(x))", variables={"x": (0, 1), "y": (2, 3)})
    assert prove(network, targets) == bound


def test_a_carrier_that_may_clip_is_found():
    network, targets, _ = case("product")
    [block] = network.layers
    named = {n for part in network.witness["parts"] for fold in part.get("folds", ()) for n in fold}
    first, second, *rest = block.affine
    carrier = min(set(range(first.W.shape[0])) - named)
    # Lower the carrier and raise what reads it, which changes nothing unless it clips.
    drop = Matrix(first.b.shape, {(carrier, 0): -100})
    first, second = replace(first, b=first.b + drop), replace(second, b=second.b + -second.W @ drop)
    clipped = replace(network, layers=[replace(block, affine=[first, second, *rest])])
    with pytest.raises(Unanalysable, match=f"neuron {carrier} .* negative"):
        prove(clipped, targets)


def test_a_steep_gadget_magnifies_the_error_that_comes_in():
    """Near x = y the root's gadget is steep, and the squares' errors are all that it sees."""
    result, targets = compiled("sqrt(abs(x*y-x^2))", "0.1", variables={"x": (0, 1), "y": (0, 1)})
    own = Fraction(result.network.witness["parts"][-1]["error"])
    assert sound_bound(result.network, targets) > Fraction(5, 4) * own


def test_folds_do_not_serve_past_their_interval():
    network = compiled("x^2", "0.01", variables={"x": (-1, 1)})[0].network
    with pytest.raises(Unanalysable, match="do not cover"):
        prove(network, read("x^2", variables={"x": (-2, 2)}))
