"""Exchange with ONNX, safetensors and PyTorch. The way in is the subpackage `importing`."""

from lemmaformer.exchange.files import export_network, to_encoder, to_torch

__all__ = ["export_network", "to_encoder", "to_torch"]
