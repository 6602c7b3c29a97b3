"""Small graphs for the tests of the file format: built here, or written with GE's protobuf module."""

import numpy as np
from google.protobuf import text_format

from esgen import DataType, Format, GraphBuilder, ops
from support.torch_npu import ge_ir


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def model(text):
    return text_format.Parse(text, ge_ir().ModelDef())


def convolution():
    builder = GraphBuilder("net")
    image = builder.create_input(0, name="image", format=Format.FORMAT_NCHW, shape=[-1, 3, 8, 8])
    kernel = builder.create_const(np.arange(108, dtype=np.float32).reshape(4, 3, 3, 3)).set_name("kernel")
    convolved = ops.Conv2D(image, kernel, None, None, strides=[1, 1, 2, 2], pads=[0, 0, 0, 0], data_format="NCHW")
    return builder.build_and_reset([ops.Relu(convolved)])


def loop(cond_name="test", body_name="step"):
    cond, body, builder = GraphBuilder(cond_name), GraphBuilder(body_name), GraphBuilder("loop")
    test = cond.build_and_reset([ops.Less(*cond.create_inputs(2))])
    counter, limit = body.create_inputs(2)
    step = body.build_and_reset([counter + 1, limit])
    inputs = [builder.create_input(index, data_type=DataType.DT_INT64) for index in range(2)]
    return builder.build_and_reset(ops.While(inputs, 2, test, step))


def nested_model(depth):
    """Graph `g<n>` holds `g<n + 1>`."""
    nested = ge_ir().ModelDef()
    for level in range(depth + 1):
        op = nested.graph.add(name=f"g{level}").op.add(name="call", type="PartitionedCall")
        op.subgraph_name.extend([f"g{level + 1}"] * (level < depth))
    return nested


def foreign_model():
    """As PyTorch's converter writes one: no prototypes, named descriptors, every default stored, any order."""

    def desc(side, name, more=""):
        return f'{side}_desc {{ name: "{name}" dtype: DT_FLOAT16 layout: "ND" {more} }}'

    def attr(name, value):
        return f'attr {{ key: "{name}" value {{ {value} }} }}'

    ranged = "shape { dim: -1 } " + attr("shape_range", "list_list_int { list_list_i { list_i: [1, 64] } }")
    return model(f"""graph {{
        name: "graph_1"
        op {{ name: "NetOutput" type: "NetOutput" input: "model/cast:0" {desc("input", "input0")} }}
        op {{ name: "model/cast" type: "Cast" input: "model/join:0" {attr("dst_type", "i: 0")}
              {desc("input", "x")} {desc("output", "y")} }}
        op {{ name: "model/join" type: "ConcatV2" input: ["axis:0", "arg0_1:0", "arg0_1:0"] {attr("N", "i: 2")}
              {desc("input", "concat_dim")} {desc("input", "x0")} {desc("input", "x1")} {desc("output", "y")} }}
        op {{ name: "arg0_1" type: "Data" {attr("index", "i: 0")}
              {desc("input", "x", ranged)} {desc("output", "y", ranged)} }}
        op {{ name: "axis" type: "Const" output_desc {{ dtype: DT_INT8 layout: "ND" }}
              {attr("value", 't { desc { dtype: DT_INT8 layout: "ND" } data: "a" }')} }}
    }}""")
