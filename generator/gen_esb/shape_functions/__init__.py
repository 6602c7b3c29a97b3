"""Compiles a vendor's own InferShape and InferDataType against the headers in `csrc/shape_functions`."""
