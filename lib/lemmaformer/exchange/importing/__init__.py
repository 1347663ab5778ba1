"""Networks from ONNX, safetensors and PyTorch, with every float as the fraction that it is."""
