"""Text to vectors, by a local ONNX model, an OpenAI-compatible endpoint or the caller's own object."""
