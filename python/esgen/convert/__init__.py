"""Conversions of a graph: from ONNX, and to ONNX, source code and pictures."""
