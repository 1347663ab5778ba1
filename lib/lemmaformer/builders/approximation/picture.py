"""A picture of an approximation beside its formula. It shows samples, and proves nothing."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lemmaformer.checker.bounds import at_token
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.language import parse
from lemmaformer.errors import InputError
from lemmaformer.evaluate import forward_batch
from lemmaformer.evaluate.plots import plt
from lemmaformer.network import Transformer

_ON_A_LINE, _ON_A_SIDE = 800, 80


def draw_error(network: Transformer) -> Figure:
    """Draw the first output of a network that was built for a formula, and its error, in float64.

    The picture runs over the first two variables that the formula uses. Any others are held at
    the middles of their intervals. Jupyter shows the figure if the call ends a cell.

    >>> from lemmaformer import approximate
    >>> figure = draw_error(approximate("sin(x)", variables={"x": (0, 3)}, eps="0.01"))
    >>> [axis.get_title() for axis in figure.axes]
    ["The Transformer's output", 'Its error, in units of ε = 0.01']
    """
    claim = getattr(network, "claimed_error", None)
    if not isinstance(network, Transformer) or not (claim and claim.target and network.domain):
        raise InputError("there is no formula to compare with. Give a network of `approximate`.")
    box = Domain.from_columns((network.inputs, network.tokens), network.domain, network.columns)
    formula = at_token(parse(claim.target[0], box), 0)
    used = sorted(formula.variables) or [0]
    X = _grid(box, used[:2])
    output = forward_batch(network, X.reshape(len(X), -1).T.reshape(-1, *box.shape))[:, 0, 0]
    output = output.reshape(X.shape[1:])
    error = (output - in_floats(formula, X)) / float(claim.eps)

    figure, (left, right) = plt.subplots(1, 2, figsize=(7.6, 3.1))
    plt.close(figure)
    if len(used) == 1:
        left.plot(X[used[0]], output)
        right.plot(X[used[0]], error)
        right.set_ylim(-1, 1)
    else:
        _paint(left, X[used[:2]], output)
        _paint(right, X[used[:2]], error, cmap="RdBu_r", clim=(-1, 1))
    labels = dict(zip(("xlabel", "ylabel"), map(box.name, used), strict=False))
    left.set(title="The Transformer's output", **labels)
    right.set(title=f"Its error, in units of ε = {float(claim.eps):g}", **labels)
    if held := [f"{box.name(i)} = {X[i].flat[0]:g}" for i in used[2:]]:
        figure.suptitle(f"At {', '.join(held[:5])}{', …' * (len(held) > 5)}", size="medium")
    return figure


def _grid(box: Domain, moving: list[int]) -> Any:
    """Return an array for each coordinate: a grid in those that move, and else the middle."""
    sides, count = np.array(box.box, dtype=float), _ON_A_LINE if len(moving) == 1 else _ON_A_SIDE
    X = np.multiply.outer(sides.mean(axis=1), np.ones([count] * len(moving)))
    X[moving] = np.meshgrid(*(np.linspace(low, high, count) for low, high in sides[moving]))
    return X


def _paint(axis: Any, places: Any, values: Any, **style: Any) -> None:
    axis.grid(False)
    axis.figure.colorbar(axis.pcolormesh(*places, values, rasterized=True, **style))
