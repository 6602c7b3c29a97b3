"""Which ONNX operators `atc --framework=5` can parse, by the published plugins of CANN 9."""

from __future__ import annotations

from functools import lru_cache

# A plugin is found by its exact domain, opset and type.
_PLUGINS = {
    ("", "8-18"): """
        Abs Acos Acosh AdaCast Add And ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BasicGRUInplaceFillWindowCache
        BasicLSTMInplaceFillWindowCache BatchNormalization BoundingBoxDecode Cast Ceil Celu Clip Col2im Concat
        ConstantOfShape Conv ConvTranspose Cos Cosh CumSum DepthToSpace Det Div Dropout Einsum Elu Equal Erf Exp Expand
        EyeLike Flatten Floor GRU Gather GatherElements GatherND Gemm GlobalAveragePool GlobalLpPool GlobalMaxPool
        Greater Hardmax Identity If InstanceNormalization LRN LSTM LeakyRelu Less LessOrEqual Log LogSoftmax LpPool
        MatMul Max MaxPool Mean Min Mul Multinomial NPUGroupQuant Neg Not Or PRelu Pad PhonyConcat PhonySplit Pow
        RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range Reciprocal ReduceLogSum ReduceLogSumExp
        ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum Relu RepeatWithPad Reshape RoiAlign Round ScatterND Selu
        Shape Sigmoid Sign Sin Sinh Size Slice Softmax Softplus Softsign SpaceToDepth SparseToDense Split Sqrt Squeeze
        Sub Sum Tan Tanh Tile TopK TransArgb Transpose Unsqueeze Where Xor
    """,
    ("", "11-18"): """
        BitShift ConcatFromSequence NMSRotated NPUAddRmsNorm NPUAnchorResponseFlags NPUAntiQuant NPUAscendQuantV2
        NPUBatchNms NPUBoundingBoxDecode NPUBoundingBoxEncode NPUCiou NPUDiou NPUDropoutWithAddSoftmax NPUDtypeCast
        NPUDynamicQuant NPUDynamicQuantV2 NPUFastGelu NPUFormatCast NPUFusedAddRmsNorm NPUGeglu NPUGiou
        NPUGridAssignPositive NPUGroupNormSilu NPUGru NPUIndexing NPUIou NPULstm NPULstmCell NPUMish NPUNmsV4
        NPUNmsWithMask NPUOneHot NPUPsRoiPooling NPUQuantize NPURmsNorm NPURoiAlign NPURotaryMul NPURotatedIou
        NPURotatedOverlaps NPUScatter NPUSignBitsPack NPUSignBitsUnpack NPUSlice NPUSoftmaxCrossEntropyWithLogits
        NPUYoloBoxesEncode RoiAlignRotated ScatterElements SequenceAt SequenceConstruct SequenceEmpty SequenceErase
        SequenceInsert SequenceLength SplitToSequence Unique
    """,
    ("", "8-16"): """
        AdaptiveAvgPool2d AdaptiveMaxPool2d AffineGrid BatchMatMul BatchMultiClassNMS Bucketize Corr DynSeqOuter
        GroupNormRelu Int8Conv Int8ConvRelu Int8Dequantize Int8FC Int8GivenIntTensorFill Int8Quantize Int8Transpose
        MovingSumWithSigmoid PSROIPooling QuantBatchMatMul RoiExtractor Yolo YoloPreDetection YoloV3DetectionOutputV2
        YoloV5DetectionOutput YoloxBoundingBoxDecode
    """,
    ("", "10-18"): "IsInf Mod NonMaxSuppression Resize ReverseSequence ThresholdedRelu",
    ("", "18"): "BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Col2Im Mish",
    ("", "8-22"): "AscendAntiQuant AscendDequant AscendDequantS16 AscendQuant AscendRequant AscendRequantS16",
    ("", "9-18"): "Compress IsNaN MeanVarianceNormalization NonZero OneHot Shrink",
    ("", "17"): "ResizeBicubic SwinAttentionFFN SwinAttentionScore SwinTransformerLnQKV",
    ("", "1, 8-18"): "LpNormalization MaxRoiPool ReduceSumSquare",
    ("", "11, 16-18"): "GridSample GridSample3D GridSampleV2",
    ("", "9-16"): "DeformableConv2D DeformableOffsets NPUDeformableConv2d",
    ("", "14-18"): "HardSwish Trilu",
    ("", "15-18"): "Bernoulli CastLike",
    ("", "8-17"): "ReduceL1 ReduceL2",
    ("", "1, 6, 8-18"): "HardSigmoid",
    ("", "11"): "BlendFaceBgPartTwo",
    ("", "11-19"): "NPUWeightQuantBatchMatmulV2",
    ("", "12-18"): "SoftmaxCrossEntropyLoss",
    ("", "13-16"): "Triu",
    ("", "17-18"): "LayerNormalization",
    ("", "8, 12-18"): "GreaterOrEqual",
    ("", "8-16, 18"): "LSTMP",
    ("", "8-9, 11-16"): "Upsample",
    ("", "9, 11-18"): "MaxUnpool",
    ("", "9-11"): "Scatter",
    ("", "1-999"): "Constant",  # The parser itself reads it, at any opset.
    ("mmdeploy", "1"): "NMSRotated RoiAlignRotated",
    ("npu", "1"): """
        NPUAddRmsNorm NPUAnchorResponseFlags NPUAntiQuant NPUAscendQuantV2 NPUBatchNms NPUBoundingBoxDecode
        NPUBoundingBoxEncode NPUCiou NPUDeformableConv2d NPUDiou NPUDropoutWithAddSoftmax NPUDtypeCast NPUDynamicQuant
        NPUDynamicQuantV2 NPUFastGelu NPUFormatCast NPUFusedAddRmsNorm NPUGeglu NPUGeluV2 NPUGiou NPUGridAssignPositive
        NPUGroupNormSilu NPUGroupQuant NPUGru NPUIndexing NPUIou NPULstm NPULstmCell NPUMish NPUNmsV4 NPUNmsWithMask
        NPUOneHot NPUPsRoiPooling NPUQuantize NPURmsNorm NPURoiAlign NPURotaryMul NPURotatedIou NPURotatedOverlaps
        NPUScatter NPUSignBitsPack NPUSignBitsUnpack NPUSlice NPUSoftmaxCrossEntropyWithLogits NPUYoloBoxesEncode
        WeightQuantBatchMatmulV2
    """,
}
_NEWEST_OPSET = 18  # Of any standard operator's plugin.
PLUGIN_OPSETS = {(domain, name): opsets for (domain, opsets), names in _PLUGINS.items() for name in names.split()}


def has_plugin(domain: str, op_type: str) -> bool:
    """At any opset."""
    return (domain, op_type) in PLUGIN_OPSETS


@lru_cache(4096)
def missing_parser(domain: str, op_type: str, opset: int) -> str | None:
    """The finding for an operator that has no plugin at this opset, and otherwise None."""
    message = f"atc has no published parser for {f'{domain}::' if domain else ''}{op_type}"
    if (opsets := PLUGIN_OPSETS.get((domain, op_type))) is None:
        return f"{message} at any opset"
    spans = [[int(end) for end in span.split("-")] for span in opsets.split(",")]
    if any(span[0] <= opset <= span[-1] for span in spans):
        return None
    if spans[-1][-1] == _NEWEST_OPSET < opset:  # This holds for most nodes, so they get one message.
        return f"atc's published parsers end at opset {_NEWEST_OPSET}, and the model has opset {opset}"
    return f"{message} at opset {opset}, only at {opsets.replace('-', ' to ')}"
