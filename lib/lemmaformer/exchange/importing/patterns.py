"""Norms and GELUs that are written by hand, recognised by their exact weights.

Each ends in a product of two values, so that is where they are looked for.
"""

import math
from fractions import Fraction
from typing import Any

from flint import fmpq_poly

from lemmaformer.errors import InputError
from lemmaformer.exchange.importing.flow import (
    Addition,
    Flow,
    Fragment,
    affine_chain,
    common_gate,
    gains,
    linear,
    mapped,
    relative,
)
from lemmaformer.network import Activation, Affine, Matrix, Norm
from lemmaformer.network.ordinary import GELU_CUBIC
from lemmaformer.network.scalars import rational, to_fmpq

_SCALE = math.sqrt(2 / math.pi)
_GELUS = {
    "erf": ("gelu", [0, math.sqrt(1 / 2)]),
    "tanh": ("gelu_tanh", [0, _SCALE, 0, _SCALE * float(GELU_CUBIC)]),
}
"""For each sigmoid, the GELU that has it, and the coefficients of its argument."""


def power(node: Flow, exponent: Fraction, origin: str) -> Flow:
    """Raise each entry to a power."""
    if exponent == -1 and node.is_a("power") and node.step.details == Fraction(1, 2):
        node, exponent = node.gate, Fraction(-1, 2)
    return node if exponent == 1 else Flow(Fragment("power", origin, exponent), node.width, node)


def product(a: Flow, b: Flow, origin: str, precision: float) -> Flow:
    """Multiply entry by entry. GELU's irrational constants may be rounded to `precision`."""
    if a is b:
        return power(a, Fraction(2), origin)
    for u, v in (a, b), (b, a):
        if found := _norm(u, v) or _gelu(u, v, precision):
            return found
    return Flow(Fragment("product", origin), a.width, a, b)


def normalized(node: Flow, eps: Fraction, centred: bool) -> Flow:
    """Apply a norm that has no gain or bias."""
    d = node.width
    return Flow(Norm(Matrix.column([1] * d), Matrix((d, 1)), eps, centred), d, node)


def _norm(u: Flow, v: Flow) -> Flow | None:
    """Recognise u · v, where v is a gain over √(mean(w²) + eps), and u is a gain times w."""
    *_, root = affine_chain(v)
    if not root.is_a("power") or root.step.details != Fraction(-1, 2):
        return None
    *_, square = affine_chain(root.gate)
    if not square.is_a("power") or square.step.details != 2 or square.width != u.width:
        return None
    w, d, mean = square.gate, u.width, relative(root.gate, square)
    if not isinstance(mean, Affine) or len(mean.W.entries) != d * root.width:
        return None
    if set(mean.W.entries.values()) != {Fraction(1, d)}:
        raise InputError(
            f"it is like a norm, but does not divide by the {d} entries. "
            "A variance needs `unbiased=False`."
        )
    (eps, *others), outer = {row[0] for row in mean.b.to_rows()}, relative(v, root)
    inner = _ratios(u, w)
    if others or inner is None or not isinstance(outer, Affine) or outer.b.entries:
        return None
    centred = w.step == linear(Matrix.identity(d) + Matrix.from_rows([[Fraction(-1, d)] * d] * d))
    gain = [g * sum(row) for g, row in zip(inner, outer.W.to_rows(), strict=True)]
    return mapped(linear(Matrix.diagonal(gain)), normalized(w.gate if centred else w, eps, centred))


def _ratios(u: Flow, w: Flow) -> list[Fraction] | None:
    """Return u / w, entry by entry, if those are constants."""
    base = common_gate(u, w)
    top, bottom = relative(u, base), relative(w, base)
    if not isinstance(top, Affine) or not isinstance(bottom, Affine):
        return None
    leads = (bottom.W.by_row.get(i, [(0, 1)])[0] for i in range(w.width))
    ratios = [top.W[i, j] / weight for i, (j, weight) in enumerate(leads)]
    G = Matrix.diagonal(ratios)
    return ratios if top == Affine(G @ bottom.W, G @ bottom.b) else None


def _gelu(u: Flow, v: Flow, precision: float) -> Flow | None:
    """Recognise a·x times b·(1 + sigmoid(p(x))), where p is the polynomial of a GELU."""
    *_, sigmoid = affine_chain(v)
    if not any(map(sigmoid.is_a, _GELUS)):
        return None
    name, wanted = _GELUS[sigmoid.step.kind]
    step = _polynomial(v, sigmoid)
    if step is None or step[0] != step[1]:
        return None
    for x in affine_chain(common_gate(u, sigmoid)):
        left, inside = _polynomial(u, x), _polynomial(sigmoid.gate, x)
        if left is None or inside is None or left[0] or left.degree() != 1:
            return None
        found = [float(rational(c)) for c in inside.coeffs()]
        pairs = zip(found, wanted, strict=False)
        if len(found) == len(wanted) and all(math.isclose(*p, rel_tol=precision) for p in pairs):
            factor = Matrix.diagonal([2 * rational(left[1] * step[1])] * x.width)
            return mapped(linear(factor), Flow(Activation(name), x.width, x))
    return None


def _polynomial(node: Flow, x: Flow) -> Any:
    """Return p, if each entry of the node is p of the same entry of x."""
    if node is x:
        return fmpq_poly([0, 1])
    is_power = node.is_a("power") and node.step.details in (2, 3)
    slopes = set(gains(node.step) or ())
    shifts = {row[0] for row in node.step.b.to_rows()} if slopes else ()
    is_line = len(slopes) == len(shifts) == 1
    if not (is_line or is_power or node.is_a("product") or isinstance(node.step, Addition)):
        return None
    parts = [_polynomial(source, x) for source in node.inputs]
    if any(part is None for part in parts):
        return None
    if is_line:
        return parts[0] * to_fmpq(*slopes) + to_fmpq(*shifts)
    if is_power:
        return parts[0] ** int(node.step.details)
    return parts[0] * parts[1] if node.is_a("product") else parts[0] + parts[1]
