"""Layers written as formulas: linear expressions and ReLUs, with the indices placed here.

>>> x, y = variables(2)
>>> larger = block([x, y], [y + relu(x - y)])
>>> larger.depth, larger.width
(2, 3)
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from lemmaformer.errors import InputError
from lemmaformer.network.forms import Form, collect
from lemmaformer.network.layers import Affine, FeedForward, Head
from lemmaformer.network.matrix import ZERO, Matrix
from lemmaformer.network.scalars import Scalar, as_weight

ONE, _MINUS_ONE = Fraction(1), Fraction(-1)


class _Node:
    """An input (level 0), or the neuron relu(argument) in the hidden layer `level`."""

    __slots__ = ("argument", "level")

    def __init__(self, argument: "Linear", level: int) -> None:
        self.argument = argument
        self.level = level


class Linear:
    """A constant plus a weighted sum of inputs and neurons. It has +, -, and * and / by numbers."""

    __slots__ = ("_constant", "_terms")

    def __init__(self, constant: Any = ZERO) -> None:
        self._terms: Form = {}
        self._constant: Scalar = as_weight(constant)

    def __add__(self, other: Any) -> "Linear":
        return total((self, other))

    __radd__ = __add__

    def __neg__(self) -> "Linear":
        terms = {node: _MINUS_ONE if w is ONE else -w for node, w in self._terms.items()}
        return _linear(terms, ZERO if self._constant is ZERO else -self._constant)

    def __sub__(self, other: Any) -> "Linear":
        return total((self, -_lift(other)))

    def __rsub__(self, other: Any) -> "Linear":
        return total((other, -self))

    def __mul__(self, factor: Any) -> "Linear":
        if isinstance(factor, Linear):
            raise InputError("a layer cannot multiply two expressions. Use the product network.")
        c = as_weight(factor)
        if c == 0:
            return Linear()
        terms = {node: c if w is ONE else c * w for node, w in self._terms.items()}
        return _linear(terms, c * self._constant if self._constant is not ZERO else ZERO)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> "Linear":
        return self * (1 / as_weight(divisor))


def _linear(terms: Form, constant: Scalar = ZERO) -> Linear:
    result = Linear.__new__(Linear)
    result._terms, result._constant = terms, constant
    return result


def _lift(value: Any) -> Linear:
    return value if isinstance(value, Linear) else Linear(value)


def _level(expression: Linear) -> int:
    return max((node.level for node in expression._terms), default=0)


def variables(count: int) -> list[Linear]:
    """Return `count` new inputs."""
    return [_linear({_Node(Linear(), 0): ONE}) for _ in range(count)]


def total(expressions: Iterable[Any]) -> Linear:
    """Add expressions and numbers, in time linear in their length (the built-in `sum` is not)."""
    addends = list(map(_lift, expressions))
    first, *rest = [e._constant for e in addends if e._constant is not ZERO] or [ZERO]
    return _linear(collect(term for e in addends for term in e._terms.items()), sum(rest, first))


def relu(expression: Any) -> Linear:
    """Return a new neuron, max(0, expression), in the first layer that can hold it."""
    argument = _lift(expression)
    if not argument._terms and isinstance(argument._constant, Fraction):
        return Linear(max(argument._constant, ZERO))
    return _linear({_Node(argument, _level(argument) + 1): ONE})


def keep(expression: Any) -> Linear:
    """Pass a value of either sign through one layer unchanged, with two neurons."""
    return relu(expression) - relu(-_lift(expression))


def multiplied(W: Matrix, x: Sequence[Linear], b: Matrix | None = None) -> list[Linear]:
    """Return Wx + b."""
    return [
        total([b[i, 0] if b else ZERO, *(x[j] * w for j, w in W.by_row.get(i, ()))])
        for i in range(W.shape[0])
    ]


def wire(network: FeedForward, inputs: Sequence[Any]) -> list[Linear]:
    """Use an existing block on expressions. Its outputs are expressions too."""
    if len(inputs) != network.inputs:
        raise InputError(f"the block takes {network.inputs} inputs, not {len(inputs)}.")
    values = [_lift(value) for value in inputs]
    for index, layer in enumerate(network.affine):
        if index:
            values = [relu(value) for value in values]
        values = multiplied(layer.W, values, layer.b)
    return values


def block(inputs: Sequence[Linear], outputs: Sequence[Any], *, depth: int = 1) -> FeedForward:
    """Build the block that computes `outputs` from `inputs`, with at least `depth` affine maps.

    Neurons that no output needs are dropped. What an expression takes from before the previous
    layer is carried as one value: by one neuron if it cannot be negative, else by two. So write
    `relu(x)` for an input that you know to be nonnegative.
    """
    expressions = [_lift(output) for output in outputs]
    maps = []
    for level in range(max(depth - 1, *map(_level, expressions), 0), 0, -1):
        carriers: dict[Any, _Node] = {}
        expressions = [_within(level, expression, carriers) for expression in expressions]
        neurons = list(dict.fromkeys(node for e in expressions for node in e._terms))
        maps.append(_affine(expressions, neurons))
        expressions = [neuron.argument for neuron in neurons]
    maps.append(_affine(expressions, _nodes(inputs)))
    return FeedForward(maps[::-1])


def _within(level: int, expression: Linear, carriers: dict[Any, _Node]) -> Linear:
    """Rewrite an expression in neurons of one layer, adding carriers for its older part."""
    older = {node: w for node, w in expression._terms.items() if node.level < level}
    if not older:
        return expression
    terms = {node: w for node, w in expression._terms.items() if node.level == level}
    scale = ONE
    if len(older) == 1:
        ((node, scale),) = older.items()
        older = {node: ONE}
    for sign, part in ((scale, older), (-scale, {node: -w for node, w in older.items()})):
        if not all(node.level and isinstance(w, Fraction) and w < 0 for node, w in part.items()):
            key = frozenset(part.items())
            if key not in carriers:
                carriers[key] = _Node(_linear(part), level)
            terms[carriers[key]] = sign
    return _linear(terms, expression._constant)


def _nodes(inputs: Sequence[Linear]) -> list[_Node]:
    nodes = [node for variable in inputs for node in variable._terms]
    plain = all(list(v._terms.values()) == [1] and v._constant == 0 for v in inputs)
    if not plain or len(set(nodes)) != len(nodes) or any(node.level for node in nodes):
        raise InputError("the inputs of a layer must be distinct results of `variables`.")
    return nodes


def _affine(expressions: Sequence[Linear], nodes: Sequence[_Node]) -> Affine:
    place = {node: j for j, node in enumerate(nodes)}
    try:
        W = {(i, place[n]): w for i, e in enumerate(expressions) for n, w in e._terms.items()}
    except KeyError:
        raise InputError("an expression uses a value that is not among the inputs.") from None
    bias = Matrix.column(expression._constant for expression in expressions)
    return Affine(Matrix((len(expressions), len(nodes)), W), bias)


def head(
    stream: Sequence[Linear],
    *,
    values: Sequence[Any] = (),
    into: Sequence[Any] = (),
    keys: Sequence[Any] = (),
    queries: Sequence[Any] = (),
    size: int = 1,
) -> Head:
    """Build an attention head on tokens whose coordinates are `stream`.

    Token k scores token j by `Σ keys[s](j) · queries[s](k)`. With no keys it attends uniformly.
    The softmax average of `values[s]` is added along `into[s]`: `into=[3 * z]` adds three times
    the average to z. The matrices are padded with zeros to one head size, at least `size`.
    """
    if len(values) != len(into) or len(keys) != len(queries):
        raise InputError("a head needs as many `values` as `into`, and `keys` as `queries`.")
    size = max(size, len(values), len(keys))
    nodes = _nodes(stream)
    maps = [_affine([_lift(e) for e in rows], nodes) for rows in (into, values, keys, queries)]
    if any(affine.b.entries for affine in maps):
        raise InputError("attention has no bias. Keep a coordinate equal to 1 in the stream.")
    target, V, K, Q = (affine.W.placed((size, len(nodes))) for affine in maps)
    return Head(target.transposed(), V, K, Q)
