"""Replays a case of CANN's system tests on the CPU, and compares the results with those of its script."""

import inspect
import re
import signal
import sys
import warnings
import zlib
from collections import Counter
from contextlib import contextmanager
from itertools import zip_longest

import ml_dtypes
import numpy as np

from esgen import Format, GraphBuilder, GraphError, Session, TensorHolder, ops
from esgen.cpu.values import FLOATS
from esgen.graph.arrays import data_type_of
from esgen.graph.enums import AttrValueType, PortKind
from esgen.onnx import NodeError
from support.golden_cases import TYPES, Skipped, drawn, is_nested, largest, leaves, mapped, nth

SMALL = 1 << 16  # A case with larger tensors is replayed with shorter axes,
LARGE = 1 << 23  # or whole up to this size, if that makes it invalid.

_SCRIPT_SECONDS = 8
_RELATIVE_ERROR = {"float64": 1e-7, "float32": 1e-4, "float16": 2**-9, "bfloat16": 2**-6}
_CANCELLING = 1000  # One element in so many may be a difference of nearly equal terms, and 100 times less exact.
_CONSTANT_INTEGERS = 16  # Inputs of at most so many hold axes and sizes.


def replay_all(suite, operator):
    """How many cases were "replayed" or skipped for each reason, and what differed."""
    counts, differences = Counter(), []
    for row in suite.rows():
        try:
            differences += [f"{row.name}: {each}" for each in replay(suite, operator, row)]
            counts["replayed"] += 1
        except Skipped as reason:
            counts[str(reason)] += 1
    return counts, differences


def replay(suite, operator, row):
    """The differences, or Skipped."""
    if not set(leaves([row["input_dtypes"], row["output_dtypes"]])) <= {None, *TYPES}:
        raise Skipped("a data type that the CPU lacks")
    size = max(largest(row["input_shapes"]), largest(row["output_shapes"]))
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if size > SMALL and (shapes := _shortened(row)):
            try:
                return _Case(suite, operator, row, shapes).differences()
            except (Skipped, GraphError) as error:
                if "needs" in str(error) and isinstance(error, Skipped):
                    raise
        if size > LARGE:
            raise Skipped("too large")
        try:
            return _Case(suite, operator, row, row["input_shapes"]).differences()
        except GraphError as error:
            return [f"the call is refused: {error}"]


def _shortened(row):
    """Shapes whose sizes keep their order and parity, unless the attributes seem to count along them."""
    shapes, attrs = row["input_shapes"], dict(row["attributes"])
    counted = max((abs(number) for number in leaves(list(attrs.values())) if type(number) is int), default=0)
    for longest in (32, 16, 8, 4, 2):
        long = sorted({size for size in leaves(shapes) if size and size > longest})
        sizes = {size: min(size, longest + 2 * rank + 2 + size % 2) for rank, size in enumerate(long)}
        short = mapped(lambda size, sizes=sizes: sizes.get(size, size), shapes)
        if long and largest(short) <= SMALL:
            return short if counted <= max(longest, 8) or attrs.keys() & {"dst_type"} else None
    return None


class _Case:
    def __init__(self, suite, operator, row, shapes):
        self.function, self.row = getattr(ops, operator), row
        self.prototype = self.function.prototype
        seed = zlib.crc32(row.name.encode())
        rng, dtypes, ranges = np.random.default_rng(seed), row["input_dtypes"], row["input_data_ranges"]
        self.inputs = [drawn(rng, shape, nth(dtypes, i), nth(ranges, i)) for i, shape in enumerate(shapes)]
        self.attrs = dict(row["attributes"]) | dict(row["other_compilation_params"])
        with _in_script():
            self.golden, prepare = suite.function("golden"), suite.function("input")
            self._take_constants()
            self._keep_known_attributes()
            np.random.seed(seed)  # The scripts draw from it.
            if prepare:
                prepared = zip_longest(self._call(prepare, self.inputs) or self.inputs, self.inputs)
                self.inputs = [
                    np.asarray(new, old.dtype) if isinstance(old, np.ndarray) and new is not None else new
                    for new, old in prepared
                ]
            self.expected = leaves(self._call(self.golden, self.inputs))

    def _take_constants(self):
        """The elements of an input that must be constant stand among the attributes, under the input's name."""
        parameters = list(inspect.signature(self.golden).parameters)
        for index, port in enumerate(self.prototype.inputs):
            for name in {port.name, *parameters[index : index + 1]} & self.attrs.keys():
                self.inputs += [None] * (index + 1 - len(self.inputs))
                value, dtype = np.array(self.attrs.pop(name)), TYPES[nth(nth(self.row["input_dtypes"], index), 0)]
                allowed = self.prototype.data_types[port.name] or {data_type_of(dtype)}
                value = value.astype("i4" if value.dtype.kind == "i" and data_type_of(dtype) not in allowed else dtype)
                fits = self.inputs[index] is not None and self.inputs[index].size == value.size
                self.inputs[index] = value.reshape(self.inputs[index].shape) if fits else value

    def _keep_known_attributes(self):
        """Without those that CANN 8.1 lacks, a script gives what the operator meant before they came."""
        known = self.prototype.attr_parameters
        self.attrs = {name: value for name, value in self.attrs.items() if name.removesuffix("_in__") in known}
        for spec in self.prototype.attrs:
            if spec.type is AttrValueType.VT_DATA_TYPE:  # A kernel learns it from its output.
                self.attrs.setdefault(spec.name, data_type_of(TYPES[leaves(self.row["output_dtypes"])[0]]))

    def _call(self, script, inputs, **overrides):
        """On copies. Scripts were written for a NumPy that took an array of one element as a number."""
        keywords = self.attrs | self.row.context(len(inputs)) | overrides
        try:
            return script(*mapped(np.array, inputs), **keywords)
        except TypeError:
            return script(*mapped(lambda x: np.array(x[0] if np.shape(x) == (1,) else x), inputs), **keywords)

    def _graph(self):
        builder, feeds, ports = GraphBuilder("replay"), [], self.prototype.inputs

        def operand(array, layout):
            array = np.asarray(array)
            format = Format[f"FORMAT_{layout if layout.isalpha() and len(layout) == array.ndim else 'ND'}"]
            if array.dtype.kind in "iu" and array.size <= _CONSTANT_INTEGERS:
                return builder.create_const(array, format=format)
            feeds.append(array)
            return builder.create_input(
                len(feeds) - 1, data_type=data_type_of(array.dtype), format=format, shape=array.shape
            )

        inputs = list(self.inputs)
        if ports and ports[0].kind is PortKind.DYNAMIC and not is_nested(inputs[0]):
            count = len(inputs) - len(ports) + 1
            inputs[:count] = [inputs[:count]]
        if any(each is not None for each in inputs[len(ports) :]):
            raise Skipped("an input that CANN 8.1 lacks")
        inputs += [None] * len(ports)
        layouts = [nth(nth(self.row["input_formats"], index), 0) or "ND" for index in range(len(ports))]
        arguments = [mapped(lambda x, layout=layout: operand(x, layout), inputs[i]) for i, layout in enumerate(layouts)]
        if self.prototype.type.startswith("Assign"):
            arguments[0] = ops.Assign(builder.create_variable(0, "variable"), arguments[0])
        counts = [len(self.expected) for port in self.prototype.outputs if port.kind is PortKind.DYNAMIC]
        keywords = self.prototype.attr_parameters
        attrs = {keywords[name.removesuffix("_in__")]: value for name, value in self.attrs.items()}
        results = self.function(*arguments or [builder], *counts, **attrs)
        results = [results] if isinstance(results, TensorHolder) else leaves(list(results))
        if self.prototype.type == "TransData" and self.attrs["src_format"] == "FRACTAL_NZ":
            results[0].set_shape(self.row["output_shapes"][0])
        return builder.build_and_reset(results[: len(self.expected)]), feeds

    def differences(self):
        actual = _covered_outputs(*self._graph())
        dtypes = leaves(self.row["output_dtypes"])
        found = list(_differences(actual, self.expected, dtypes))
        if found and any(x is not None and x.dtype.name.endswith("float16") for x in leaves(self.inputs)):
            # Some scripts add up in half precision, and lose more than the CPU does.
            with _in_script():
                wide = mapped(lambda x: x.astype("f4") if x.dtype in FLOATS else x, self.inputs)
                expected = leaves(self._call(self.golden, wide, output_dtypes=["float32"] * len(dtypes)))
            found = found if any(_differences(actual, expected, dtypes)) else []
        return found


@contextmanager
def _in_script():
    def stop(*_):
        raise TimeoutError

    if tensorflow := sys.modules.get("tensorflow"):  # Some scripts leave it in graph mode.
        tensorflow.compat.v1.reset_default_graph()
        tensorflow.compat.v1.enable_eager_execution()
    earlier = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SCRIPT_SECONDS if tensorflow else 4 * _SCRIPT_SECONDS)
    try:
        yield
    except Skipped:
        raise
    except ImportError as error:
        raise Skipped(f"its script needs {(error.name or '').partition('.')[0]}") from error
    except Exception as error:
        raise Skipped("its script fails") from error
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def _covered_outputs(graph, feeds):
    """None stands for an output that is not covered."""
    names = [f"{node.name}:{index}" for node, index in graph.outputs]
    covered = list(names)
    while True:
        try:
            results = dict(zip(covered, Session(device="cpu").run(graph, feeds, outputs=covered), strict=True))
            return [results.get(name) for name in names]
        except NodeError as error:
            if not (found := re.search(r"its output (\d+) is not covered", str(error))) or len(covered) == 1:
                raise Skipped("the CPU refuses it") from error
            covered.remove(f"{error.node}:{found[1]}")


def _differences(results, expectations, dtypes):
    """As in CANN's own comparison, shapes count only by their size."""
    for index, (result, expectation) in enumerate(zip(results, expectations, strict=False)):
        if result is None or expectation is None:
            continue
        dtype = TYPES[nth(dtypes, index) or result.dtype.name]
        actual, expected = result.ravel(), np.asarray(expectation).astype(dtype).ravel()
        if (actual.dtype, actual.size) != (dtype, expected.size):
            yield f"output {index} is {actual.dtype}{result.shape}, not {dtype}{np.shape(expectation)}"
        elif (wrong := _far(actual, expected) if dtype in FLOATS else actual != expected).any():
            yield f"{wrong.sum()} of output {index} differ, such as {actual[wrong][:3]} for {expected[wrong][:3]}"


def _far(actual, expected):
    """A result near zero is held to the precision of the typical one."""
    error, tiny = _RELATIVE_ERROR[actual.dtype.name], float(ml_dtypes.finfo(actual.dtype).tiny)
    actual, expected = actual.astype("f8"), expected.astype("f8")
    finite = abs(expected[np.isfinite(expected)])
    least = max(error * np.median(finite) if finite.size else 0, tiny)
    far = ~np.isclose(actual, expected, error, least, equal_nan=True)
    if far.sum() <= far.size // _CANCELLING and error <= _RELATIVE_ERROR["float32"]:
        return ~np.isclose(actual, expected, 100 * error, 100 * least, equal_nan=True)
    return far
