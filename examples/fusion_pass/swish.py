"""x * Sigmoid(x) becomes Swish(x). CANN loads this file from ASCEND_GE_PY_PASS_PATH, and ESGen with `esgen passes`."""

from ge.es.all import Sigmoid, Swish
from ge.passes import PassStage, PatternFusionPass, pattern, register_fusion_pass


@register_fusion_pass(name="FuseSwish", stage=PassStage.BEFORE_INFER_SHAPE)
class FuseSwish(PatternFusionPass):
    @pattern
    def sigmoid_second(self, inputs):
        return inputs[0] * Sigmoid(inputs[0])

    @pattern
    def sigmoid_first(self, inputs):  # The matcher never swaps operands.
        return Sigmoid(inputs[0]) * inputs[0]

    def replacement(self, inputs):
        return Swish(inputs[0])
