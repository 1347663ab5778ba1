"""A picture of one forward pass, read from top to bottom. All lengths are in inches."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.patches import FancyBboxPatch, Rectangle

from lemmaformer.errors import InputError
from lemmaformer.evaluate.numbers import ball_bounds
from lemmaformer.evaluate.plots.stages import Names, Snapshot, stages
from lemmaformer.evaluate.plots.style import plt
from lemmaformer.network.display import size_text
from lemmaformer.network.layers import Attention, Embedding, FeedForward, Network
from lemmaformer.network.scalars import short_text

_WIDTH, _BOX, _STREAM, _ROOM, _SIDE = 9.0, 1.4, 1.8, 4.4, 6.45
_ROW, _LABEL, _GAP, _LETTER = 0.22, 0.2, 0.14, 0.075
_PATTERNS = 12
_ZERO = 1e-12
_INK, _FAINT, _LINE = "#1b1b1f", "#5b6470", "#c9ced6"
_NOTE: dict[str, Any] = {"size": 7.5, "color": _FAINT, "ha": "left"}
_VALUES = LinearSegmentedColormap.from_list("values", ["#eb9a5c", "white", "#62aede"], N=255)
_SHARES = LinearSegmentedColormap.from_list("shares", ["white", "#3dbf9a"])
_FIRING = LinearSegmentedColormap.from_list("firing", ["#e8eaee", "#5b6470"])
_KINDS = {Embedding: "#f5e9c8", FeedForward: "#e8eaee", Attention: "#c8ecdf"}
_KEY = (
    "Each token is a row here. Blue is positive and orange negative; a frame marks what attention "
    "changed.\nIn a head's pattern, row k holds the shares that token k gives, to two decimals. "
    "A darker neuron fires on more tokens."
)


def draw(
    network: Network | Sequence[Network],
    X: Any,
    names: Sequence[str] | Mapping[int, Names] = (),
    *,
    title: str = "",
    digits: int = 4,
) -> Figure:
    """Draw a small network at the input X: its layers, its coordinates and its heads' attention.

    The picture has a stage for the input, number 0, and one for each layer; an embedding that
    does nothing keeps its number, and is left out. A list of networks or layers is run one after
    another, which shows what lies between them. All values come from `trace`, in ball
    arithmetic, and are written with `digits` digits where there is room.

    `names` names the input's coordinates, or maps the numbers of stages to names; -1 is the last.
    Names carry on for as long as the dimension stays. Equal neighbours share one label. Names
    given by index, such as `{0: "x", 40: "z"}`, show only those coordinates.

    Jupyter shows the figure if the call ends a cell. Elsewhere, use its `savefig`.

    >>> from lemmaformer.constructions import soft_maximum
    >>> layer = soft_maximum(2, radius=5, precision=10)
    >>> figure = draw(layer, [[3, 7], [1, 1], [0, 0]], ["x", "1", "maximum"])
    """
    if digits not in range(1, 31):
        raise InputError(f"`digits` must be a whole number from 1 to 30, not {digits!r}.")
    parts = network if isinstance(network, Sequence) else [network]
    named = names if isinstance(names, Mapping) else {0: names} if names else {}
    shown = stages(parts, X, named, digits)
    sheet = _Sheet()
    top = 0.1
    if title:
        sheet.write(_WIDTH / 2, top + 0.12, title, size=11)
        top += 0.35
    for before, stage in zip([None, *shown], shown, strict=False):
        middle = top + _LABEL + len(stage.values[0]) * _ROW / 2
        sheet.layer(stage, middle)
        bottom = sheet.stream(stage, before, top, digits)
        if stage.step and stage.step.attention:
            bottom = max(bottom, sheet.heads(stage.step.layer, stage.step.attention, top))
        elif stage.step and stage.step.hidden:
            bottom = max(bottom, sheet.neurons(stage.step.hidden, top, bottom))
        top = max(bottom, middle + 0.25) + _GAP
    sheet.write(_WIDTH / 2, top + 0.2, _KEY, size=8, color=_FAINT)
    return sheet.finish(top + 0.45)


class _Sheet:
    """One axes that fills a figure, with y growing downwards."""

    def __init__(self) -> None:
        # After one saving, layout="none" would give way to the style's layout, which then warns.
        self.figure = plt.figure(layout=PlaceHolderLayoutEngine(True, True))
        # Closed, a figure is shown once, as a cell's value, and not again when the cell ends.
        plt.close(self.figure)
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        self.last_box: float | None = None

    def finish(self, height: float) -> Figure:
        self.figure.set_size_inches(_WIDTH, height)
        self.axes.set(xlim=(0, _WIDTH), ylim=(height, 0))
        return self.figure

    def write(self, x: float, y: float, words: str, **style: Any) -> None:
        plain = {"size": 8.5, "color": _INK, "ha": "center", "va": "center"}
        self.axes.text(x, y, words, **{**plain, **style})

    def grid(self, shades: Any, xs: Any, ys: Any, cmap: Any, lines: str = _LINE) -> None:
        """Fill the cells between the edges xs and ys, each by its shade from 0 to 1."""
        fine = min(*np.diff(xs), *np.diff(ys)) < 0.05
        style = {"ec": lines, "lw": 0 if fine else 0.5, "rasterized": fine}
        self.axes.pcolormesh(xs, ys, shades, cmap=cmap, vmin=0, vmax=1, **style)

    def frame(self, x: float, y: float, width: float, height: float, **style: Any) -> None:
        self.axes.add_patch(Rectangle((x, y), width, height, fill=False, **style))

    def layer(self, stage: Snapshot, middle: float) -> None:
        """Draw a layer's box, and the arrow that leads to it."""
        x, layer = 0.08 + _BOX / 2, stage.step and stage.step.layer
        colour = _KINDS[type(layer)] if layer else "white"
        self.axes.add_patch(
            FancyBboxPatch((0.13, middle - 0.16), _BOX - 0.1, 0.32, "round,pad=0.05", fc=colour)
        ).set(edgecolor=_FAINT, linewidth=0.6)
        kind = type(layer).__name__ if layer else "Input"
        size = size_text(layer) if layer else f"dimension {len(stage.values)}"
        self.write(x, middle - 0.08, f"{stage.number}. {kind}", size=9)
        self.write(x, middle + 0.1, size, size=7.5, color=_FAINT)
        if self.last_box is not None:
            arrow = {"arrowstyle": "-|>", "color": _FAINT, "shrinkA": 0, "shrinkB": 0}
            self.axes.annotate("", (x, middle - 0.21), (x, self.last_box + 0.21), arrowprops=arrow)
        self.last_box = middle

    def stream(self, stage: Snapshot, before: Snapshot | None, top: float, digits: int) -> float:
        """Draw the tokens, with their values written out if those fit. Return the lower edge."""
        rows, tokens = [stage.values[i] for i in stage.names], len(stage.values[0])
        widths, texts = _columns(stage, digits)
        lefts, y = _STREAM + np.cumsum([0, *widths]), top + _LABEL
        shades = np.transpose([[_shade(value) for value in row] for row in rows])
        ys = y + _ROW * np.arange(tokens + 1)
        self.grid(shades, lefts, ys, _VALUES)
        for name, group in groupby(enumerate(stage.names.values()), key=lambda item: item[1]):
            columns = [column for column, _ in group]
            left, right = lefts[columns[0]], lefts[columns[-1] + 1]
            self.frame(left, y, right - left, tokens * _ROW, ec=_FAINT, lw=0.5)
            if name:
                self.write((left + right) / 2, y - 0.1, name, size=8.5 if texts else 7)
        if not any(stage.names.values()) or len(rows) < len(stage.values):
            note = f"{len(stage.values):,} coordinate{'s' * (len(stage.values) > 1)}"
            if any(stage.names.values()):
                self.write(_STREAM, ys[-1] + 0.1, f"{len(rows)} of {note}", **_NOTE)
            else:
                self.write(_STREAM, y - 0.1, note, **_NOTE)
        earlier = before.values if before and stage.step and stage.step.attention else stage.values
        for k in range(tokens):
            self.write(_STREAM - 0.09, ys[k] + _ROW / 2, str(k + 1), size=7, color=_FAINT)
            for column, (i, text) in enumerate(zip(stage.names, texts, strict=False)):
                self.write(lefts[column] + widths[column] / 2, ys[k] + _ROW / 2, text[k], size=8)
                if abs(stage.values[i][k] - earlier[i][k]) > _ZERO:
                    self.frame(lefts[column], ys[k], widths[column], _ROW, ec="#00795a", lw=1.3)
        return ys[-1] + 0.12 * (len(rows) < len(stage.values))

    def heads(self, layer: Any, patterns: Sequence[Any], top: float) -> float:
        """Draw each head's pattern; heads that look alike share one. Return the lower edge."""
        alike = defaultdict(list)
        for number, (head, rows) in enumerate(zip(layer.heads, patterns, strict=True), start=1):
            shares = tuple(zip(*([round(float(p), 2) for p in row] for row in rows), strict=True))
            alike[not (head.O @ head.V).entries, shares].append(number)
        tokens = len(patterns[0])
        cell = min(0.32, (_WIDTH - _SIDE - 0.1) / tokens)
        across, down = max(tokens * cell, 0.68) + 0.13, tokens * _ROW + _LABEL
        abreast = max(1, int((_WIDTH - _SIDE + 0.1) / across))
        groups = sorted(alike.items(), key=lambda item: item[0][0])
        for place, ((idle, shares), numbers) in enumerate(groups[:_PATTERNS]):
            x, y = _SIDE + place % abreast * across, top + place // abreast * down + _LABEL
            steps = np.arange(tokens + 1)
            self.grid(shares, x + cell * steps, y + _ROW * steps, _SHARES)
            self.write(x, y - 0.1, _heads_text(numbers, idle), **_NOTE)
            for (k, j), share in np.ndenumerate(shares):
                words = f"{share:g}".replace("0.", ".")
                self.write(x + (j + 0.5) * cell, y + (k + 0.5) * _ROW, words, size=7.5)
        if left_out := sum(len(numbers) for _, numbers in groups[_PATTERNS:]):
            self.write(_SIDE, y + tokens * _ROW + 0.1, f"{left_out} more heads", **_NOTE)
        return y + tokens * _ROW + _LABEL * bool(left_out)

    def neurons(self, hidden: Sequence[Any], top: float, bottom: float) -> float:
        """Draw a block's hidden layers, one below another. Return the lower edge."""
        width = max(1, *map(len, hidden))
        shades = np.full((len(hidden), width), np.nan)
        for depth, rows in enumerate(hidden):
            shades[depth, : len(rows)] = [np.mean([x > _ZERO for x in row]) for row in rows]
        height = min(0.14, max(bottom - top - _LABEL, 0.6) / len(hidden))
        cell = min(0.14, (_WIDTH - _SIDE - 0.1) / width)
        xs, ys = _SIDE + cell * np.arange(width + 1), height * np.arange(len(hidden) + 1)
        self.grid(shades, xs, top + _LABEL + ys, _FIRING, "white")
        self.write(_SIDE, top + _LABEL - 0.1, "hidden neurons, a row a layer", **_NOTE)
        return top + _LABEL + ys[-1]


def _columns(stage: Snapshot, digits: int) -> tuple[list[float], list[list[str]]]:
    """Return the width of each coordinate's column, and its values as text if there is room."""
    count, names = len(stage.names), list(stage.names.values())
    if count * 0.2 <= _ROOM:
        texts = [[_number(value, digits) for value in stage.values[i]] for i in stage.names]
        needs = [
            0.1 + _LETTER * max(len(name) / names.count(name), *map(len, column))
            for name, column in zip(names, texts, strict=True)
        ]
        # Columns of one width line up from stage to stage.
        for least in (0.85, 0.54, 0.4, 0):
            if sum(widths := [max(least, need) for need in needs]) <= _ROOM:
                return widths, texts
    return [_ROOM / count] * count, []


def _number(ball: Any, digits: int) -> str:
    if abs(ball) < _ZERO:
        return "0" if ball.contains(0) else "≈0"
    value = sum(ball_bounds(ball)) / 2
    return short_text(value, digits).replace("e+0", "e").replace("e+", "e").replace("-", "−")


def _shade(ball: Any) -> float:
    """Map the reals to (0, 1), slowly enough that 0.1 and 10⁶ both show."""
    value = float(ball.mid())
    return 0.5 + math.copysign(math.atan(math.log1p(3 * abs(value)) / 2), value) / math.pi


def _heads_text(numbers: Sequence[int], idle: bool) -> str:
    if len(numbers) > 2:
        return f"{len(numbers)} {'idle' if idle else 'heads'}"
    return f"head{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}{', idle' * idle}"
