"""Saves Relu(AddCustom(x, y)) as from_python.air."""

from es_custom import AddCustom

from esgen import DataType, GraphBuilder
from esgen.ops import Relu

builder = GraphBuilder("custom_op")
x = builder.create_input(0, name="x", data_type=DataType.DT_FLOAT, shape=[8, 2048])
y = builder.create_input(1, name="y", data_type=DataType.DT_FLOAT, shape=[8, 2048])
total = AddCustom(x, y, alpha=0.5)

builder.build_and_reset([Relu(total)]).save_to_air("from_python.air")
