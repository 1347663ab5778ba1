"""How a network looks in a terminal and in Jupyter."""

from base64 import b64encode
from html import escape
from io import BytesIO
from typing import Any

from PIL import Image

from lemmaformer.network.layers import (
    Embedding,
    FeedForward,
    Layer,
    layers_of,
    matrices_of,
    takes_any_length,
)
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.scalars import short_text
from lemmaformer.network.sizes import measure

_CELLS = 24
_PICTURES = 6


def size_text(layer: Layer) -> str:
    """Give a layer's size in a few words."""
    if isinstance(layer, Embedding):
        return f"{layer.B.shape[1]} token{'s' * (layer.B.shape[1] > 1)}"
    if isinstance(layer, FeedForward):
        return f"depth {layer.depth}, width {layer.width:,}"
    return f"heads {len(layer.heads)}, size {layer.head_size}"


def _facts(layer: Layer, network: Any) -> list[str]:
    sizes, shared = measure(layer), takes_any_length(network) and layer is network.embedding
    return [
        type(layer).__name__,
        f"{layer.inputs} → {layer.outputs}",
        "any length" if shared else size_text(layer),
        f"{sizes.nonzero_parameters:,}",
        short_text(sizes.weight_bound),
    ]


def as_text(network: Any) -> str:
    """Describe a network, a line for each layer."""
    return "\n".join(
        "{} {}: {}; {} nonzero, largest {}".format(*_facts(layer, network))
        for layer in layers_of(network)
    )


def as_html(network: Any) -> str:
    """Describe a network as a table, with the pattern of each layer's nonzero weights."""
    titles = ("layer", "dimension", "size", "nonzeros", "largest weight", "pattern")
    rows = ["".join(f"<th>{title}</th>" for title in titles)]
    for layer in layers_of(network):
        weights = [(k, m) for k, m in matrices_of(layer).items() if k[-1] != "b" and m.entries]
        pictures = [pattern(matrix, name) for name, matrix in weights[:_PICTURES]]
        more = " …" if len(weights) > _PICTURES else ""
        cells = [*map(escape, _facts(layer, network)), " ".join(pictures) + more]
        rows.append("".join(f'<td style="white-space:nowrap">{cell}</td>' for cell in cells))
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def pattern(matrix: Matrix, name: str) -> str:
    """Draw where a matrix is nonzero, as an HTML image. A large one is drawn in coarse blocks.

    It is a GIF: Jupyter hides SVG until a notebook is trusted, and a PNG's bytes vary with the
    machine's zlib, which stored outputs must not.
    """
    height, width = (max(side, 1) for side in matrix.shape)
    down, across = min(height, _CELLS), min(width, _CELLS)
    image = Image.new("P", (across, down))
    image.putpalette(bytes.fromhex("eef1f6 2a5db0"))
    for mark in {(j * across // width, i * down // height) for i, j in matrix.entries}:
        image.putpixel(mark, 1)
    file = BytesIO()
    image.resize((2 * _CELLS, 2 * _CELLS)).save(file, "GIF", optimize=False, interlace=False)
    words = f"{escape(name)}: {height}x{width}"
    return (
        f'<img src="data:image/gif;base64,{b64encode(file.getvalue()).decode()}" '
        f'alt="{words}" title="{words}" style="display:inline;max-width:none;margin:0">'
    )
