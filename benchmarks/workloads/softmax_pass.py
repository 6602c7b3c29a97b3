"""A correct pass that makes one replacement in each layer of a transformer."""

from typing import Any

from esgen import GraphBuilder, passes
from esgen.ops import Exp, LogSoftmaxV2


@passes.register_decompose_pass(
    name="SoftmaxThroughLog", stage=passes.PassStage.BEFORE_INFER_SHAPE, op_types=["SoftmaxV2"]
)
class SoftmaxThroughLog(passes.DecomposePass):
    def replacement(self, node: Any) -> Any:
        builder = GraphBuilder("replacement")
        return builder.build_and_reset([Exp(LogSoftmaxV2(builder.create_input(0), axes=node.get_attr("axes")))])
