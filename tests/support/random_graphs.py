"""Seeded graphs that use everything a builder can do, with awkward names and values. They are not meant to run."""

import functools
import math
import random
import struct

import numpy as np

from esgen import DataType, Format, GraphBuilder, InputType, Placement, Tensor, TensorDesc
from esgen.convert.source.values import ATTR_TYPES
from esgen.prototypes import declare_operator
from gen_esb.readers import read_operators
from gen_esb.schema.model import AttrType, PortKind
from gen_esb.signatures.layout import Role
from gen_esb.signatures.python import signature
from support import ROOT

PROTOS = [ROOT / "tests/air/protos.h", ROOT / "ops"]
TYPES = ["Add", "Case", "Cast", "ConcatV2", "Conv2D", "If", "MatMul", "Shape", "Split", "TopKV2", "While"]
TYPES += ["AllAttrs", "Awkward", "NoInputs", "NoOutputs", "OnlyOptional", "Required", "log"]
TEXTS = ["plain", "a/b.c:1", "层 one", 'say "hi"\\', "line\nbreak", "'''\"\"\"", "*/ ??/", "{0} %s", "\u202e", "9"]
TEXTS += ["builder", "for", "log", "Add_1", "__import__('os')", "x" * 300, "stdin", "build_a", "desc", "Shape"]
_FLOATS = [0.0, -0.0, 1.5, 1e-45, 0.1, -3.4e38, math.inf, -math.inf, math.nan]
_INTS = [0, 1, -1, 7, 2**63 - 1, -(2**63)]
_DTYPES = ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"]
_FORMATS = [Format.FORMAT_ND, Format.FORMAT_NCHW, Format.FORMAT_FRACTAL_NZ, Format.FORMAT_FRACTAL_Z | 32 << 8]
_VALUE_TYPES = {attr_type: value_type for value_type, attr_type in ATTR_TYPES.items()}


@functools.cache
def operators():
    return read_operators(PROTOS, only=TYPES).operators


def random_graph(seed, size=12):
    return _Maker(random.Random(seed)).graph(size, inputs=3, outputs=None, depth=0)


class _Maker:
    def __init__(self, rng):
        self.rng = rng
        self.graphs = 0

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, make, most=3):
        return [make() for _ in range(self.rng.randint(0, most))]

    def shape(self):
        return self.some(lambda: self.rng.choice([-1, 0, 1, 224]))

    def tensor(self):
        rng = self.rng
        shape = rng.choice([[], [1], [3], [2, 2], [0, 2], [5, 7]])
        if self.chance(0.1):
            return Tensor(rng.randbytes(2 * math.prod(shape)), data_type=DataType.DT_BF16, shape=shape)
        if self.chance(0.1):
            return Tensor(np.full(shape, -np.inf, rng.choice(_DTYPES[-3:])))
        dtype = np.dtype(rng.choice(_DTYPES))
        array = np.frombuffer(rng.randbytes(dtype.itemsize * math.prod(shape)), np.uint8)
        array = (array & 1 if dtype.kind == "b" else array).view(dtype).reshape(shape)
        return Tensor(array, format=rng.choice(_FORMATS))

    def value(self, attr_type):
        scalars = {
            AttrType.INT: lambda: self.rng.choice(_INTS),
            AttrType.FLOAT: lambda: struct.unpack("f", struct.pack("f", self.rng.choice(_FLOATS)))[0],
            AttrType.BOOL: lambda: self.chance(0.5),
            AttrType.STRING: lambda: self.rng.choice([*TEXTS, "", "not UTF-8: \udcff"]),
            AttrType.TYPE: lambda: self.rng.choice(list(DataType)[:12]),
            AttrType.TENSOR: self.tensor,
        }
        if attr_type in scalars:
            return scalars[attr_type]()
        return self.some(lambda: self.value(AttrType(attr_type.value.removeprefix("List"))))

    def private_attr(self):
        attr_type = self.rng.choice(list(AttrType))
        return "_" + self.rng.choice(TEXTS), self.value(attr_type), _VALUE_TYPES[attr_type]

    def desc(self):
        desc = TensorDesc(self.shape(), self.rng.choice(_FORMATS), self.value(AttrType.TYPE))
        changes = [
            lambda: desc.set_origin_format(self.rng.choice(_FORMATS)),
            lambda: desc.set_origin_shape(self.shape()),
            lambda: desc.set_shape_range([(1, self.rng.choice([8, -1])) for _ in desc.shape]),
            lambda: desc.set_name(self.rng.choice(TEXTS)),
            lambda: desc.set_placement(Placement.PLACEMENT_DEVICE),
        ]
        for change in self.rng.sample(changes, 2):
            change()
        return desc

    def graph(self, size, inputs, outputs, depth):
        rng = self.rng
        self.graphs += 1
        builder = GraphBuilder(f"{rng.choice(TEXTS)}{self.graphs}", check=False)
        names = rng.sample([text for text in TEXTS if text != "Add_1"], len(TEXTS) - 1)
        tensors = [builder.create_const(self.tensor())]
        for index in rng.sample(range(inputs), inputs):
            described = {"shape": self.shape(), "format": rng.choice(_FORMATS), "data_type": self.value(AttrType.TYPE)}
            kind = InputType.REF_DATA if self.chance(0.1) else InputType.DATA
            name = names.pop() if self.chance(0.5) else None
            tensors.append(
                builder.create_input(index, name=name, type_str=kind, **described if self.chance(0.7) else {})
            )
        handles = list(tensors)
        for _ in range(size):
            if self.chance(0.2):
                made = [
                    builder.create_const(self.tensor()) if self.chance(0.7) else builder.create_variable(4, names.pop())
                ]
            else:
                made = self.call(builder, tensors, depth)
            if names and self.chance(0.3):
                made[0].set_name(names.pop())
            if self.chance(0.15):
                builder.add_control_dependency(made[0], rng.sample(handles, min(2, len(handles))))
            handles.append(made[0])
            tensors += [tensor for tensor in made if tensor.output >= 0]
        for tensor in rng.sample(tensors, len(tensors) // 3):
            self.describe(tensor)
        graph = builder.build_and_reset(rng.choices(tensors, k=rng.randint(0, 3) if outputs is None else outputs))
        self.edit(graph)
        return graph

    def call(self, builder, tensors, depth):
        rng = self.rng
        operator = rng.choice([each for each in operators().values() if depth < 2 or not each.subgraphs])
        count, arguments = rng.randint(1, 3), {}
        for parameter in (*signature(operator).positional, *signature(operator).keyword):
            source = parameter.source
            if parameter.role is Role.BUILDER:
                value = builder
            elif parameter.role is Role.INPUT and source.kind is PortKind.DYNAMIC:
                value = rng.choices(tensors, k=count)
            elif parameter.role is Role.INPUT:
                value = None if source.kind is PortKind.OPTIONAL and self.chance(0.5) else rng.choice(tensors)
            elif parameter.role is Role.OUTPUT_COUNT or source.name in ("N", "num_split"):
                value = count
            elif parameter.role is Role.SUBGRAPH:
                graphs = [self.graph(2, count, count, depth + 1) for _ in range(rng.randint(1, 2))]
                value = graphs if source.dynamic else graphs[0]
            elif source.required or self.chance(0.4):
                value = self.value(source.type)
            else:
                continue
            arguments[parameter.name] = value
        result = declare_operator(operator).function(**arguments)
        groups = result if isinstance(result, tuple) else [result]
        return [tensor for group in groups for tensor in (group if isinstance(group, list) else [group])]

    def describe(self, tensor):
        changes = [
            lambda: tensor.set_shape(self.shape()),
            lambda: tensor.set_format(self.rng.choice(_FORMATS)),
            lambda: tensor.set_data_type(self.value(AttrType.TYPE)),
            lambda: tensor.set_origin_symbol_shape(["s0", "s1 * 2"]),
            lambda: tensor.node.update_output_desc(tensor.output, self.desc()),
        ]
        for change in self.rng.sample(changes, 2):
            change()

    def edit(self, graph):
        """Also the NetOutput and the inputs' own input slots, which only a built graph has in their final form."""
        rng, nodes = self.rng, graph.nodes
        for node in rng.sample(nodes, len(nodes) // 3):
            node.set_attr(*self.private_attr())
            connected = [i for i, slot in enumerate(node.inputs) if slot.source or node.type == "Data"]
            if connected and self.chance(0.5):
                node.update_input_desc(rng.choice(connected), self.desc())
            name, *value = self.private_attr()
            if connected and self.chance(0.5):
                node.set_input_attr(name, rng.choice(connected), *value)
            elif node.outputs:
                node.set_output_attr(name, len(node.outputs) - 1, *value)
        if self.chance(0.5):
            graph.set_attr(*self.private_attr())
            graph.add_control_edge(*sorted(rng.sample(nodes, 2), key=graph.sorted_nodes().index))
