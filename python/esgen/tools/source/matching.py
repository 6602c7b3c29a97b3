"""The steps that give a node's twin what the call that made it did not."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import partial
from operator import attrgetter

from esgen.graph.attributes import HasAttrs
from esgen.graph.enums import DataType, Placement
from esgen.graph.graph import Endpoint, InputSlot, Node, OutputSlot
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_desc import TensorDesc
from esgen.tools.source import steps, values
from esgen.tools.source.recorder import Recorder
from esgen.tools.source.steps import Descriptor, Holder, NodeRef, Slot

_origins = attrgetter("has_origin_format", "has_origin_shape")


def match_node(
    recorder: Recorder,
    node: Node,
    ref: NodeRef,
    inputs: Sequence[int | None],
    outputs: Sequence[int | None],
    settled_attrs: Container[str] = (),
) -> None:
    """`inputs` and `outputs` give the node's slot for each of the twin's."""
    match_slots(recorder, node, ref, True, inputs)
    match_slots(recorder, node, ref, False, outputs)
    match_attrs(recorder, node, recorder.twins[node], ref, settled_attrs)
    sources = node.control_inputs
    if not sources:
        return
    if isinstance(ref, Holder) and all(source in recorder.handles for source in sources):
        recorder.emit(steps.WaitFor(recorder.use(ref), [recorder.use(recorder.handles[each]) for each in sources]))
    elif isinstance(ref, Holder):
        recorder.once_built.append((node, partial(_add_control_edges, recorder, node)))
    else:
        _add_control_edges(recorder, node)


def match_attrs(
    recorder: Recorder, original: HasAttrs, twin: HasAttrs, owner: NodeRef | Slot | None, settled: Container[str] = ()
) -> None:
    twin_types = twin.attr_types
    for name, value_type in original.attr_types.items():
        if name in settled:
            continue
        value = original.get_attr(name)
        if twin_types.get(name) is value_type and _same(twin.get_attr(name), value):
            continue
        try:
            step = steps.SetAttr(owner, values.name(name), recorder.value(name, value, value_type, "attribute"))
        except values.InexpressibleError as error:
            recorder.lose(str(error))
            continue
        _use(recorder, owner)
        recorder.emit(step)
        if isinstance(owner, Slot) and isinstance(twin, TensorDesc):
            twin.set_attr(name, value, value_type)


def match_slots(
    recorder: Recorder,
    node: Node,
    ref: NodeRef,
    is_input: bool,
    numbers: Sequence[int | None],
    postponed: Container[str] = (),
) -> None:
    twin = recorder.twins[node]
    desc_of = Node.get_input_desc if is_input else Node.get_output_desc
    twin_slots: Sequence[InputSlot | OutputSlot] = ()
    for twin_number, number in enumerate(numbers):
        if number is None:
            continue
        wanted, current = desc_of(node, number), desc_of(twin, twin_number)
        if is_input and wanted.data_type is current.data_type is DataType.DT_UNDEFINED:
            continue  # An absent optional input.
        if wanted.name and not twin_slots:
            twin_slots = twin.inputs if is_input else twin.outputs
        if twin_slots and wanted.name == twin_slots[twin_number].name:
            wanted.set_name("")  # The slot has that name anyway.
        if wanted == current and _origins(wanted) == _origins(current) and not wanted.attr_types:
            continue  # As the call left it.
        slot = Slot(ref, is_input, twin_number)
        has_holder = isinstance(ref, Holder) and not is_input
        holder = recorder.tensors[Endpoint(node, number)][0] if has_holder else None
        current = _match_descriptor(recorder, slot, holder, wanted, current)
        match_attrs(recorder, wanted, current, slot, postponed)
        if not is_input:  # Building may copy it to an input.
            twin.update_output_desc(twin_number, current)


def _match_descriptor(
    recorder: Recorder, slot: Slot, holder: Holder | None, wanted: TensorDesc, current: TensorDesc
) -> TensorDesc:
    goal, start = values.descriptor(wanted), values.descriptor(current)
    can_keep = current.attr_types.keys() <= wanted.attr_types.keys() and (
        wanted.origin_symbol_shape or not current.origin_symbol_shape
    )
    if goal != start or not can_keep:
        current = _tensor_desc(goal)
        if holder and (step := _setters(holder, start, goal)):
            recorder.use(holder)
            recorder.emit(step)
        else:
            _use(recorder, slot)
            recorder.emit(steps.UpdateDescriptor(slot, goal))
    if (symbols := wanted.origin_symbol_shape) != current.origin_symbol_shape:
        if holder:
            recorder.emit(
                steps.Describe(recorder.use(holder), {"origin_symbol_shape": tuple(map(values.name, symbols))})
            )
            current.set_origin_symbol_shape(symbols)
        else:
            recorder.lose(f"the symbolic shape of {'input' if slot.is_input else 'output'} {slot.number}")
    return current


def _setters(holder: Holder, start: Descriptor, goal: Descriptor) -> steps.Describe | None:
    """None if a holder's setters, which change a value together with its origin, cannot reach the goal."""
    step, reached = steps.Describe(holder, {}), start._replace(data_type=goal.data_type)
    if goal.data_type != start.data_type:
        step.settings["data_type"] = goal.data_type
    if (goal.format, goal.origin_format) != (start.format, start.origin_format):
        step.settings["format"] = goal.format
        reached = reached._replace(format=goal.format, origin_format=goal.format)
    if (goal.shape, goal.origin_shape) != (start.shape, start.origin_shape):
        step.settings["shape"] = goal.shape
        reached = reached._replace(shape=goal.shape, origin_shape=goal.shape)
    return step if reached == goal else None


def _tensor_desc(descriptor: Descriptor) -> TensorDesc:
    desc = TensorDesc(descriptor.shape, descriptor.format, descriptor.data_type)
    if descriptor.origin_format is not None:
        desc.set_origin_format(descriptor.origin_format)
    if descriptor.origin_shape is not None:
        desc.set_origin_shape(descriptor.origin_shape)
    if descriptor.on_device:
        desc.set_placement(Placement.PLACEMENT_DEVICE)
    return desc.set_shape_range(descriptor.shape_range).set_name(descriptor.name)


def _add_control_edges(recorder: Recorder, node: Node) -> None:
    for source in node.control_inputs:
        recorder.emit(steps.ControlEdge(recorder.twins[source].name, recorder.twins[node].name))


def _use(recorder: Recorder, owner: NodeRef | Slot | None) -> None:
    node = owner.node if isinstance(owner, Slot) else owner
    if isinstance(node, Holder):
        recorder.use(node)


def _same(left: object, right: object) -> bool:
    return left == right if isinstance(left, Tensor) else repr(left) == repr(right)  # -0.0 is not 0.0.
