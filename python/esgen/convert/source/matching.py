"""The steps that give a node's twin what the call that made it did not."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from esgen.convert.source import steps, values
from esgen.convert.source.recorder import Recorder
from esgen.convert.source.steps import Descriptor, Holder, NodeRef, Slot
from esgen.graph.attributes import HasAttrs
from esgen.graph.enums import AttrValueType, DataType, Placement
from esgen.graph.files import has_descs_of, lacks_value
from esgen.graph.graph import Node
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_desc import TensorDesc

_origins = attrgetter("has_origin_format", "has_origin_shape")


class Matcher:
    """Matches the twins of the nodes of one form. Their slots are compared just once.

    `inputs` and `outputs` give the node's slot for each of the twin's. `settled` are the attributes that the call sets.
    """

    def __init__(
        self, node: Node, inputs: Sequence[int | None], outputs: Sequence[int | None], settled: Container[str] = ()
    ) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.has_subgraphs = bool(node.subgraphs)
        self.lacks_value = lacks_value(node)
        self._awaits = bool(node.control_inputs)
        types = enumerate(node.attr_types.items())
        self._attrs = [(number, name, value_type) for number, (name, value_type) in types if name not in settled]
        self._in_order = all(list(order) == list(range(len(order))) for order in (inputs, outputs))
        # These are learnt from the first twin.
        self._slot_steps: list[steps.Step] | None = None
        self._descs: list[tuple[bool, int, TensorDesc]] = []
        self._known_to_twin: set[str] | None = None

    def match(self, recorder: Recorder, name: str, ref: NodeRef, attr_values: Sequence[Any]) -> None:
        if self._slot_steps != [] and (self.inputs or self.outputs):
            self._match_slots(recorder, name, ref)
        if self._attrs:
            if self._known_to_twin is None:
                twin = recorder.twin(name)
                self._known_to_twin = {*twin.attr_types, *twin.ir_attr_names}
            for number, attr_name, value_type in self._attrs:
                known_to = recorder.twin(name) if attr_name in self._known_to_twin else None
                _match_attr(recorder, ref, attr_name, attr_values[number], value_type, known_to)
        if self._awaits:
            _match_control_inputs(recorder, name, ref)

    def _match_slots(self, recorder: Recorder, name: str, ref: NodeRef) -> None:
        node, twin = recorder.node(name), recorder.twin(name)
        if self._slot_steps is None and self._in_order and has_descs_of(twin, node):
            self._slot_steps = []
        if self._slot_steps == [] or (self._in_order and has_descs_of(twin, node, once_saved=True)):
            return
        if self._slot_steps is not None and isinstance(ref, Holder):
            for step in self._slot_steps:
                _repeat(recorder, step, ref.variable)
            for is_input, number, desc in self._descs:
                (twin.update_input_desc if is_input else twin.update_output_desc)(number, desc)
            return
        start = len(recorder.function.steps)
        self._descs = match_slots(recorder, node, ref, True, self.inputs)
        self._descs += match_slots(recorder, node, ref, False, self.outputs)
        self._slot_steps = recorder.function.steps[start:]


def match_attrs(
    recorder: Recorder, original: HasAttrs, twin: HasAttrs, owner: Slot | None, settled: Container[str] = ()
) -> None:
    """For a graph or a descriptor."""
    for name, value_type in original.attr_types.items():
        if name not in settled:
            _match_attr(recorder, owner, name, original.get_attr(name), value_type, twin)


def _match_attr(
    recorder: Recorder,
    owner: NodeRef | Slot | None,
    name: str,
    value: Any,
    value_type: AttrValueType,
    twin: HasAttrs | None,
) -> None:
    """Without `twin`, the attribute is one that the call neither sets nor minds."""
    if twin is not None and twin.attr_types.get(name) is value_type and _same(twin.get_attr(name), value):
        return
    try:
        step = steps.SetAttr(owner, values.name(name), recorder.value(name, value, value_type, "attribute"))
        if twin is not None:
            twin.set_attr(name, value, value_type)
    except (values.InexpressibleError, TypeError) as error:
        recorder.lose(str(error))
        return
    _use(recorder, owner)
    recorder.emit(step)


def _match_control_inputs(recorder: Recorder, name: str, ref: NodeRef) -> None:
    sources = [source.name for source in recorder.node(name).control_inputs]
    if not isinstance(ref, Holder):
        _add_control_edges(recorder, sources, name)
    elif all(source in recorder.made for source in sources):
        recorder.emit(steps.WaitFor(recorder.use(ref), [recorder.tensor(source, 0)[0] for source in sources]))
    else:
        recorder.once_built.append((name, partial(_add_control_edges, recorder, sources, name)))


def _repeat(recorder: Recorder, step: steps.Step, variable: str) -> None:
    """Emits for another node a step that was about a slot."""

    def moved(slot: object) -> Slot:
        assert isinstance(slot, Slot)
        assert isinstance(slot.node, Holder)
        return Slot(recorder.use(slot.node._replace(variable=variable)), slot.is_input, slot.number)

    if isinstance(step, steps.Describe):
        recorder.emit(steps.Describe(recorder.use(step.holder._replace(variable=variable)), step.settings))
    elif isinstance(step, steps.UpdateDescriptor):
        recorder.emit(steps.UpdateDescriptor(moved(step.slot), step.descriptor))
    elif isinstance(step, steps.SetAttr):
        recorder.emit(steps.SetAttr(moved(step.owner), step.name, step.value))
    elif isinstance(step, steps.LeftOut):
        recorder.lose(step.what)


def match_slots(
    recorder: Recorder,
    node: Node,
    ref: NodeRef,
    is_input: bool,
    numbers: Sequence[int | None],
    postponed: Container[str] = (),
) -> list[tuple[bool, int, TensorDesc]]:
    """Returns the descriptors that the twin got."""
    twin = recorder.twin(node.name)
    desc_of = Node.get_input_desc if is_input else Node.get_output_desc
    slot_names: list[str] = []
    changed = []
    for twin_number, number in enumerate(numbers):
        if number is None:
            continue
        wanted, current = desc_of(node, number), desc_of(twin, twin_number)
        if is_input and wanted.data_type is current.data_type is DataType.DT_UNDEFINED:
            continue  # An absent optional input.
        if wanted.name and not slot_names:
            slot_names = [each.name for each in (twin.inputs if is_input else twin.outputs)]
        if slot_names and wanted.name == slot_names[twin_number]:
            wanted.set_name("")  # The slot has that name anyway.
        if wanted == current and _origins(wanted) == _origins(current) and not wanted.attr_types:
            continue  # As the call left it.
        slot = Slot(ref, is_input, twin_number)
        has_holder = isinstance(ref, Holder) and not is_input
        holder = recorder.made[node.name][number][0] if has_holder else None
        current = _match_descriptor(recorder, slot, holder, wanted, current)
        match_attrs(recorder, wanted, current, slot, postponed)
        (twin.update_input_desc if is_input else twin.update_output_desc)(twin_number, current)
        changed.append((is_input, twin_number, current))
    return changed


def _match_descriptor(
    recorder: Recorder, slot: Slot, holder: Holder | None, wanted: TensorDesc, current: TensorDesc
) -> TensorDesc:
    goal, start = values.descriptor(wanted), values.descriptor(current)
    can_keep = current.attr_types.keys() <= wanted.attr_types.keys() and (
        wanted.origin_symbol_shape or not current.origin_symbol_shape
    )
    if goal != start or not can_keep:
        if holder and can_keep and (step := _setters(holder, start, goal)):
            _apply(step, current)
            recorder.use(holder)
            recorder.emit(step)
        else:
            current = _tensor_desc(goal)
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


def _apply(step: steps.Describe, desc: TensorDesc) -> None:
    """As a holder's setters do."""
    for name, value in step.settings.items():
        getattr(desc, f"set_{name}")(value)
        if name != "data_type":
            getattr(desc, f"set_origin_{name}")(value)


def _tensor_desc(descriptor: Descriptor) -> TensorDesc:
    desc = TensorDesc(descriptor.shape, descriptor.format, descriptor.data_type)
    if descriptor.origin_format is not None:
        desc.set_origin_format(descriptor.origin_format)
    if descriptor.origin_shape is not None:
        desc.set_origin_shape(descriptor.origin_shape)
    if descriptor.on_device:
        desc.set_placement(Placement.PLACEMENT_DEVICE)
    return desc.set_shape_range(descriptor.shape_range).set_name(descriptor.name)


def _add_control_edges(recorder: Recorder, sources: list[str], target: str) -> None:
    for source in sources:
        recorder.emit(steps.ControlEdge(recorder.twin(source).name, recorder.twin(target).name))


def _use(recorder: Recorder, owner: NodeRef | Slot | None) -> None:
    node = owner.node if isinstance(owner, Slot) else owner
    if isinstance(node, Holder):
        recorder.use(node)


def _same(left: object, right: object) -> bool:
    return left == right if isinstance(left, Tensor) else repr(left) == repr(right)  # -0.0 is not 0.0.
