"""Exchange with ONNX, safetensors and PyTorch. The way in is the subpackage `importing`."""

from lemmaformer.exchange.files import export_network, to_torch
from lemmaformer.exchange.rounding import Rounding

__all__ = ["Rounding", "export_network", "to_torch"]
