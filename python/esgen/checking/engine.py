"""The operators that GE deals with itself, and that no kernel table therefore needs to list."""

from esgen.graph.enums import InputType

# These have an input port that stays unconnected.
FED_FROM_OUTSIDE = frozenset(
    {"QueueData", "PlaceHolder", "Variable", "VariableV2"} | {each.value for each in InputType}
)

# Its local engine removes these, or makes them views of memory.
_LOCAL = """
    Bitcast Case ConditionCalc Const Constant ConstPlaceHolder ControlTrigger DestroyTemporaryVariable Empty End
    ExpandDims FileConstant Flatten FlattenV2 For GatherShapes GuaranteeConst Identity IdentityN If
    IsVariableInitialized Merge NoOp OpTiling PartitionedCall PhonyConcat PhonySplit Placeholder PlaceholderV2
    PlaceholderWithDefault PreventGradient Rank ReadVariableOp ReFormat RefIdentity RefMerge RefSwitch Reshape Shape
    ShapeN Size Snapshot Squeeze SqueezeV2 SqueezeV3 Stack StackClose StackPop StackPush StatefulPartitionedCall
    StatelessCase StatelessIf StatelessWhile StopGradient Switch TemporaryVariable TransShape UnfedData Unsqueeze
    UnsqueezeV2 UnsqueezeV3 VarHandleOp VarIsInitializedOp While _If _Retval _While
"""
# Its runtime engine turns these into copies, jumps and events.
_RUNTIME = """
    Cmo Enter Exit LabelGoto LabelGotoEx LabelSet LabelSwitch LabelSwitchByIndex LoopCond MemcpyAddrAsync MemcpyAsync
    ModelExit NetOutput NextIteration NPUClearFloatStatusV2 NPUGetFloatStatusV2 Recv RecvNotify RefEnter RefExit
    RefNextIteration Send SendNotify StreamActive StreamMerge StreamSwitch StreamSwitchN
"""
HANDLED_BY_GE = FED_FROM_OUTSIDE.union(_LOCAL.split(), _RUNTIME.split())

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
