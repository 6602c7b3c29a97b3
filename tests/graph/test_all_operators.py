"""Every operator of a whole CANN release, compiled, called from Python, and checked in the saved file."""

import inspect
import json

import pytest

from esgen import DataType, GraphBuilder, Tensor, TensorHolder, find_prototype
from gen_esb.readers import read_operators
from gen_esb.schema.model import ELEMENT_TYPES, AttrType, PortKind
from gen_esb.selection import select
from support import air, torch_npu
from support.python_package import branch, build_package, imported

LIST_SIZE = 2
SAMPLES = {
    AttrType.INT: LIST_SIZE,  # Right for the attributes that count a dynamic port, too.
    AttrType.FLOAT: 0.375,
    AttrType.BOOL: True,
    AttrType.STRING: "sample",
    AttrType.TYPE: DataType.DT_QINT16,
    AttrType.TENSOR: Tensor([1.5]),
}
# How to read each from GE's AttrDef.
READERS = {
    AttrType.INT: lambda attr: attr.i,
    AttrType.FLOAT: lambda attr: attr.f,
    AttrType.BOOL: lambda attr: attr.b,
    AttrType.STRING: lambda attr: attr.s.decode(),
    AttrType.TYPE: lambda attr: attr.dt,
    AttrType.TENSOR: lambda attr: Tensor(attr.t.data, shape=attr.t.desc.shape.dim[:]),
    AttrType.LIST_INT: lambda attr: attr.list.i[:],
    AttrType.LIST_FLOAT: lambda attr: attr.list.f[:],
    AttrType.LIST_BOOL: lambda attr: attr.list.b[:],
    AttrType.LIST_STRING: lambda attr: [text.decode() for text in attr.list.s],
    AttrType.LIST_TYPE: lambda attr: attr.list.dt[:],
    AttrType.LIST_LIST_INT: lambda attr: [row.list_i[:] for row in attr.list_list_int.list_list_i],
}


@pytest.fixture(scope="module", params=[("es_cann81", 1631), ("es_torch_npu", 1725)], ids=lambda param: param[0])
def corpus(request, tmp_path_factory):
    name, count = request.param
    if name == "es_cann81":
        source = request.getfixturevalue("reference_dir") / "registry-8.1"
    else:
        source = torch_npu.prototypes_header()
    operators, _ = select(read_operators([source]), strict=False, warn=lambda *_: None)
    with imported(build_package(tmp_path_factory, name, source), name) as package:
        assert len(operators) == len(package.__all__) == count
        yield operators


def sample(attr_type):
    return [sample(ELEMENT_TYPES[attr_type])] * 3 if attr_type in ELEMENT_TYPES else SAMPLES[attr_type]


def as_python(attr_type, value):
    if attr_type in ELEMENT_TYPES:
        return [as_python(ELEMENT_TYPES[attr_type], element) for element in value]
    return DataType[value] if attr_type is AttrType.TYPE else value


def slots(ports):
    return [f"{port.name}{i}" if is_list(port) else port.name for port in ports for i in range(size(port))]


def is_list(port):
    return port.kind is PortKind.DYNAMIC


def size(port):
    return LIST_SIZE if is_list(port) else 1


def call(builder, op, *, fully):
    """Calls with every parameter, or with only the required ones. Returns the node's name and what it should hold."""
    prototype = find_prototype(op.name)
    arguments, sources = [], []
    for port in op.inputs:
        absent = port.kind is PortKind.OPTIONAL and not fully
        tensors = [None if absent else builder.create_scalar_int64(0) for _ in range(size(port))]
        sources += ["" if tensor is None else f"{tensor.name}:0" for tensor in tensors]
        arguments.append(tensors if is_list(port) else tensors[0])
    if all(port.kind is PortKind.OPTIONAL for port in op.inputs):
        arguments.append(builder)
    arguments += [LIST_SIZE for port in op.outputs if is_list(port)]
    subgraphs = [f"{op.name}/{fully}/{graph.name}" for graph in op.subgraphs]
    for graph, name in zip(op.subgraphs, subgraphs, strict=True):
        arguments.append([branch(name, LIST_SIZE)] if graph.dynamic else branch(name, LIST_SIZE))
    given = {attr.name: sample(attr.type) for attr in op.attrs if fully or attr.required}

    result = prototype.function(*arguments, **{prototype.attr_parameters[name]: given[name] for name in given})
    parts = result if len(op.outputs) > 1 else [result]
    assert [isinstance(part, list) for part in parts] == ([is_list(port) for port in op.outputs] or [False])
    tensors = [tensor for part in parts for tensor in ([part] if isinstance(part, TensorHolder) else part)]
    assert [tensor.output for tensor in tensors] == (list(range(len(slots(op.outputs)))) or [-1])
    return tensors[0].name, sources, subgraphs, given


def check(stored, op, sources, subgraphs, given):
    def names(key):
        return [name.decode() for name in stored.attr[key].list.s]

    def slot_names(side):
        return [
            name
            for _, name in sorted(
                zip(stored.attr[f"_{side}_name_value"].list.i, names(f"_{side}_name_key"), strict=True)
            )
        ]

    assert (stored.type, stored.input, stored.subgraph_name) == (op.name, sources, subgraphs)
    assert (slot_names("input"), slot_names("output")) == (slots(op.inputs), slots(op.outputs))
    assert names("_ir_inputs_key") == [port.name for port in op.inputs]
    assert stored.attr["_ir_inputs_value"].list.i == [list(PortKind).index(port.kind) for port in op.inputs]
    assert names("_ir_outputs_key") == [port.name for port in op.outputs]
    assert stored.attr["_ir_outputs_value"].list.i == [is_list(port) for port in op.outputs]
    assert names("_ir_attr_names") == [attr.name for attr in op.attrs]
    for attr in op.attrs:
        default = None if attr.default is None else as_python(attr.type, attr.default)
        if attr.name in given and given[attr.name] != default:
            assert attr.name in stored.attr
            assert READERS[attr.type](stored.attr[attr.name]) == given[attr.name]
        elif attr.name in stored.attr and attr.type is not AttrType.TENSOR:
            assert attr.name not in given
            assert (attr.name in ("N", "num", "num_split"), stored.attr[attr.name].i) == (True, LIST_SIZE)


@pytest.mark.parametrize("fully", [True, False], ids=["every argument", "required arguments"])
def test_each_node_matches_its_prototype(corpus, fully):
    builder = GraphBuilder(check=False)  # The operands are no fit for any operator.
    calls = [(op, *call(builder, op, fully=fully)) for op in corpus]
    stored = air.ops_by_name(builder.build_and_reset())
    for op, name, *expected in calls:
        check(stored[name], op, *expected)


def test_each_default_is_the_prototypes(corpus):
    for op in corpus:
        defaults = {
            attr.name: Tensor() if attr.default is None else as_python(attr.type, attr.default)
            for attr in op.attrs
            if not attr.required
        }
        assert repr(find_prototype(op.name).defaults) == repr(defaults)


def test_signatures_equal_the_originals(reference_dir, tmp_path_factory):
    def listed(function, kind):
        parameters = [each for each in inspect.signature(function).parameters.values() if each.kind is kind]
        return [[each.name] if each.default is each.empty else [each.name, "default"] for each in parameters]

    expected = json.loads((reference_dir / "signatures-8.1.json").read_text())
    with imported(build_package(tmp_path_factory, "es_cann81", reference_dir / "registry-8.1"), "es_cann81") as package:
        assert package.__all__ == sorted(expected)
        for name, signatures in expected.items():
            function, original = getattr(package, name), signatures["python"]
            assert listed(function, inspect.Parameter.POSITIONAL_OR_KEYWORD) == original["positional"], name
            assert listed(function, inspect.Parameter.KEYWORD_ONLY) == original["keyword"], name
