"""The CPU reference: what each operator computes, and how a graph is planned, lowered to ONNX and run."""
