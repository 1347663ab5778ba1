"""Pictures: `plt` is pyplot in the notebooks' style, and `draw` shows a network at work."""

from lemmaformer.evaluate.plots.drawing import draw
from lemmaformer.evaluate.plots.style import plt

__all__ = ["draw", "plt"]
