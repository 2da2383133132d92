"""The bundle format, and inference through onnxruntime."""
