"""The exceptions of the graph API."""


class GraphError(ValueError, RuntimeError):
    """A call or a file that the graph refuses, and that has changed nothing.

    CANN's `ge` package raises ValueError for some such faults and RuntimeError for others; a handler for either works.
    """


class AttrTypeError(TypeError, ValueError):
    """A value that no attribute can hold. CANN's `ge` package raises ValueError for it."""
