"""The steps that give a node's twin what the call that made it did not."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from esgen.convert.source import steps, values
from esgen.convert.source.recorder import Recorder
from esgen.convert.source.steps import Descriptor, Holder, NodeRef, Slot
from esgen.graph.attributes import HasAttrs
from esgen.graph.bookkeeping import BOOKKEEPING_ATTRS, needless_attrs
from esgen.graph.enums import AttrValueType, DataType, Format, Placement
from esgen.graph.files import formats_to_save, has_descs_of
from esgen.graph.graph import Endpoint, Node
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_desc import TensorDesc

_origins = attrgetter("has_origin_format", "has_origin_shape")


class Matcher(NamedTuple):
    """`inputs` and `outputs` give the node's slot for each of the twin's. The call sets the `settled` attributes."""

    recorder: Recorder
    node: Node
    inputs: Sequence[int | None]
    outputs: Sequence[int | None]
    settled: Container[str] = ()

    def match(self, ref: NodeRef) -> None:
        recorder, node = self.recorder, self.node
        twin = recorder.twin(node.name)
        match_attrs(recorder, node, twin, ref, self.settled)  # First, since they can change what is inferred.
        in_order = all(list(order) == list(range(len(order))) for order in (self.inputs, self.outputs))
        if not (in_order and (has_descs_of(twin, node) or has_descs_of(twin, node, once_saved=True))):
            if isinstance(ref, Holder) and recorder.shared.is_python and not recorder.shared.exact:
                _match_node_format(recorder, node, ref)
            match_slots(recorder, node, ref, True, self.inputs)
            match_slots(recorder, node, ref, False, self.outputs)
        if node.control_inputs:
            _match_control_inputs(recorder, node.name, ref)

    def match_once_built(self, twin: Node) -> None:
        """For a node that gives no tensor, which the program can reach only by its name in the built graph."""
        self.recorder.unreachable[self.node.name] = twin
        self.recorder.once_built.append((self.node.name, partial(self.match, twin.name)))


def match_attrs(
    recorder: Recorder, original: HasAttrs, twin: HasAttrs, owner: NodeRef | Slot | None, settled: Container[str] = ()
) -> None:
    needless = needless_attrs(original) if isinstance(original, Node) else BOOKKEEPING_ATTRS
    for name, value_type in original.attr_types.items():
        if name not in settled and (recorder.shared.exact or name not in needless):
            _match_attr(recorder, owner, name, original.get_attr(name), value_type, twin)


def _match_attr(
    recorder: Recorder,
    owner: NodeRef | Slot | None,
    name: str,
    value: Any,
    value_type: AttrValueType,
    twin: HasAttrs,
) -> None:
    if twin.attr_types.get(name) is value_type and _same(twin.get_attr(name), value):
        return
    try:
        step = steps.SetAttr(owner, values.name(name), recorder.value(name, value, value_type, "attribute"))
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


def _match_node_format(recorder: Recorder, node: Node, holder: Holder) -> None:
    """Exporters often declare one format on all slots of a node. One call does that too."""

    def connected(each: Node, formats: list[Format]) -> set[Format]:
        count = each.get_inputs_size()
        return {format for slot, format in enumerate(formats) if slot >= count or each.input(slot) is not None}

    descs = [*map(node.get_input_desc, range(len(node.inputs))), *map(node.get_output_desc, range(len(node.outputs)))]
    wanted, twin = connected(node, [desc.format for desc in descs]), recorder.twin(node.name)
    if (
        len(descs) > 1
        and len(wanted) == 1
        and wanted not in ({Format.FORMAT_ND}, connected(twin, formats_to_save(twin)))
    ):
        [format] = wanted
        recorder.made[node.name][0][1].set_node_format(format)
        recorder.describe(holder, {"node_format": format})


def match_slots(
    recorder: Recorder,
    node: Node,
    ref: NodeRef,
    is_input: bool,
    numbers: Sequence[int | None],
    postponed: Container[str] = (),
) -> None:
    twin = recorder.twin(node.name)
    desc_of = Node.get_input_desc if is_input else Node.get_output_desc
    slot_names: list[str] = []
    saved_formats = formats_to_save(twin)[0 if is_input else twin.get_inputs_size() :]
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
        is_stated = recorder.shared.exact or not _is_redundant(wanted, saved_formats[twin_number])
        if not (is_stated or is_input):
            is_stated = Endpoint(node, number).facts != Endpoint(twin, twin_number).facts
        if is_stated:
            current = _match_descriptor(recorder, slot, holder, wanted, current)
        match_attrs(recorder, wanted, current, slot, postponed)
        (twin.update_input_desc if is_input else twin.update_output_desc)(twin_number, current)


def _is_redundant(wanted: TensorDesc, saved_format: Format) -> bool:
    """Whether the descriptor states no more than the format that saving adds, and a type and a shape."""
    stated = values.descriptor(wanted)
    return (
        stated.format in (Format.FORMAT_ND, saved_format)
        and stated.origin_format in (None, Format.FORMAT_ND, stated.format)
        and stated.origin_shape in (None, (), stated.shape)
        and not (stated.shape_range or stated.on_device or wanted.origin_symbol_shape)
    )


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
            recorder.describe(holder, step.settings)
        else:
            current = _tensor_desc(goal)
            _use(recorder, slot)
            recorder.emit(steps.UpdateDescriptor(slot, goal))
    if (symbols := wanted.origin_symbol_shape) != current.origin_symbol_shape:
        if holder:
            recorder.describe(holder, {"origin_symbol_shape": tuple(map(values.name, symbols))})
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
