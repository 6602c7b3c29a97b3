"""`ge.graph.operator`."""


class Operator:
    """For type annotations. CANN makes these only for an ONNX plugin's callback, and ESGen runs no such plugins."""

    def __init__(self) -> None:
        raise RuntimeError("only an ONNX plugin's callback gets an Operator; use esgen.onnx.importer instead")
