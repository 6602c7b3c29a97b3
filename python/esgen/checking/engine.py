"""The operators that need no entry in a kernel table, because GE handles them itself."""

from esgen.graph.op_types import CASES, CONSTANTS, IFS, INPUTS, READS_ONLY_SHAPES, VARIABLES, WHILES

# These have an input port that stays unconnected.
FED_FROM_OUTSIDE = INPUTS | VARIABLES | {"QueueData", "PlaceHolder"}

# Its local engine removes these, or makes them views of memory.
_LOCAL = """
    Bitcast ConditionCalc ConstPlaceHolder ControlTrigger DestroyTemporaryVariable Empty End ExpandDims FileConstant
    Flatten FlattenV2 For GuaranteeConst Identity IdentityN IsVariableInitialized Merge NoOp OpTiling PartitionedCall
    PhonyConcat PhonySplit Placeholder PlaceholderV2 PlaceholderWithDefault PreventGradient ReadVariableOp ReFormat
    RefIdentity RefMerge RefSwitch Reshape Snapshot Squeeze SqueezeV2 SqueezeV3 Stack StackClose StackPop StackPush
    StatefulPartitionedCall StopGradient Switch TemporaryVariable TransShape UnfedData Unsqueeze UnsqueezeV2
    UnsqueezeV3 VarHandleOp VarIsInitializedOp _Retval
"""
# Its runtime engine turns these into copies, jumps and events.
_RUNTIME = """
    Cmo Enter Exit LabelGoto LabelGotoEx LabelSet LabelSwitch LabelSwitchByIndex LoopCond MemcpyAddrAsync MemcpyAsync
    ModelExit NetOutput NextIteration NPUClearFloatStatusV2 NPUGetFloatStatusV2 Recv RecvNotify RefEnter RefExit
    RefNextIteration Send SendNotify StreamActive StreamMerge StreamSwitch StreamSwitchN
"""
HANDLED_BY_GE = FED_FROM_OUTSIDE.union(CONSTANTS, IFS, CASES, WHILES, READS_ONLY_SHAPES, (_LOCAL + _RUNTIME).split())

# Built-in passes put other operators in the place of these, which have no AI Core kernel.
REPLACED_BY_PASSES = {
    "CastLike": "Cast",
    "CommonLSTM": "DynamicRNN",
    "Einsum": "matrix products",
    "GlobalAveragePool": "ReduceMean",
    "Permute": "Transpose",
    "ReduceMeanWithCast": "Cast and ReduceMean",
    "StridedSliceV2": "another form of StridedSlice",
}

COLLECTIVE_PREFIX = "Hcom"
