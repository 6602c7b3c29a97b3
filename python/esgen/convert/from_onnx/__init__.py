"""Imports ONNX models. The graph means what ONNX says, and has the nodes of `atc`'s parser wherever that is right."""
