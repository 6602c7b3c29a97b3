#include "infer/rule_call.h"

#include <algorithm>

#include "infer/shape_function.h"
#include "infer/stated.h"

namespace esgen::infer {
namespace {

const EsgenPort *SubgraphPorts(const EsgenOp &op) { return op.ports + op.input_count + op.output_count; }

// Attributes are numbered from 0, and subgraph ports after them. -1 if the operator has neither of this name.
int FindMember(const EsgenOp &op, std::string_view name) {
  if (const EsgenAttr *attr = FindAttr(op, name)) return static_cast<int>(attr - op.attrs);
  for (int i = 0; i < op.subgraph_count; ++i) {
    if (name == SubgraphPorts(op)[i].name) return op.attr_count + i;
  }
  return -1;
}

// The builder's own descriptors for `+ - * /` have no rule, but the generated ones have.
const EsgenOp *WithRule(const EsgenOp *op, const Schema &schema) {
  const std::string_view type = op->type;
  if (op->rule != nullptr || (type != "Add" && type != "Sub" && type != "Mul" && type != "Div")) return op;
  for (int64_t index = 0; const EsgenOp *generated = EsgenFindOp(op->type, index); ++index) {
    if (generated->rule != nullptr && generated->input_count == op->input_count &&
        generated->output_count == op->output_count && !Bind(schema, *generated).renames_ports)
      return generated;
  }
  return op;
}

bool Lists(const EsgenPort &port, DataType dtype) {
  return port.types == 0 || (dtype < 64 && (port.types >> dtype & 1));
}
bool ListsOne(const EsgenPort &port) { return __builtin_popcountll(port.types) == 1; }

// Lists often lack the wide types that frameworks use. GE narrows those if no kernel takes them, so nobody has to act.
bool IsUsualWidth(const EsgenPort &port, DataType dtype, bool is_exported) {
  if (dtype == ge::DT_INT64) return Lists(port, ge::DT_INT32);
  return (dtype == ge::DT_FLOAT || (dtype == ge::DT_BF16 && is_exported)) && Lists(port, ge::DT_FLOAT16);
}

// GE's compiler does not always mark the origin format as set.
bool IsStoredInBlocks(const TensorDesc &desc) {
  return !IsPlain(desc.format) && desc.origin_shape && !desc.shape.empty() && *desc.origin_shape != desc.shape;
}

// Calls `visit` with each input or output slot that belongs to a port, and that port.
template <typename Visit>
void ForEachSlot(const Binding &binding, const EsgenOp &op, bool inputs, Visit visit) {
  for (size_t port = inputs ? 0 : op.input_count; port < (inputs ? op.input_count : binding.ports.size()); ++port) {
    for (size_t k = 0; k < binding.ports[port].count; ++k) visit(binding.ports[port].first + k, op.ports[port]);
  }
}

}  // namespace

Plan::Plan(const Schema &schema) {
  if (schema.op() == nullptr) return;
  op = WithRule(schema.op(), schema);
  if (op->find_shape_function != nullptr) shape_function = op->find_shape_function(op->type);
  const auto add = [&](const AddedAttr &attr) {
    if (FindMember(*op, attr.name) >= 0) return;
    const auto is_same = [&](const AddedAttr &other) { return other.name == attr.name; };
    if (std::none_of(added_attrs.begin(), added_attrs.end(), is_same)) added_attrs.push_back(attr);
  };
  if (op->rule != nullptr) {
    rule = &Program::Shared(op->rule);
    for (const Term &source : rule->entry.operands) {
      if (source.form != Form::kAttribute) continue;
      const std::string_view name = source.operands[0].constant.AsText();
      members.push_back(FindMember(*op, name));
      if (members.back() < 0) add({name, source.operands[1].constant, true});
    }
  }
  for (const AddedAttr &attr : AddedByLaterReleases(schema.type)) add(attr);
  constexpr size_t kMostListed = 256;  // Keeps a damaged file from taking quadratic time.
  for (size_t i = 0; i < std::min(schema.attr_names.size(), kMostListed); ++i) {
    if (i >= op->attr_count || schema.attr_names[i] != op->attrs[i].name) add({schema.attr_names[i], kUnknown});
  }
}

RuleCall::RuleCall(const Node &node, const Plan &plan)
    : inputs(scratch.Allocate<const TensorInfo *>(node.inputs.size())),
      outputs(scratch.Allocate<const TensorInfo *>(node.outputs.size())),
      node_(node),
      plan_(plan),
      binding_(node.schema->binding()) {
  std::fill_n(inputs, node.inputs.size(), nullptr);
  std::fill_n(outputs, node.outputs.size(), &kNothingKnown);
  sees_blocks = node.Is("TransData");
}

void RuleCall::SetInput(size_t slot, const TensorInfo &info) {
  const DescPtr &desc = node_.inputs[slot].desc;
  const bool may_relabel = desc && desc->format != ge::FORMAT_ND && desc->format != kUnknownFormat;
  inputs[slot] = may_relabel ? &scratch.Copy(WithDeclaredLayout(info, desc, scratch)) : &info;
}

bool RuleCall::Changes(const AddedAttr &attr) {
  const Value *stored = node_.attrs.Find(attr.name);
  if (stored == nullptr) return false;
  RuleValue value = RuleValueOf(*stored), neutral = attr.neutral;
  for (RuleValue *item : {&value, &neutral}) {  // Writers store a data type as such, or as its number.
    if (item->kind == Kind::kType) *item = Int(item->number);
  }
  const RuleValue equal = Equal(*this, value, neutral);
  return !equal.known() || !equal.number;
}

std::string RuleCall::Obstacle() {
  if (std::string reason = WhyOpaque(node_); !reason.empty()) return reason;
  if (plan_.op == nullptr) return "no prototype of its operator is known";
  if (binding_.renames_ports) return "it was made from another prototype";
  if (IsCompiled(node_)) return "GE has compiled it";
  for (const Output &output : node_.outputs) {
    if (!node_.schema->encoded_attrs || !output.desc) continue;
    if (WasConverted(*output.desc) || (!sees_blocks && IsStoredInBlocks(*output.desc)))
      return "GE's compiler has changed its formats";
  }
  for (const AddedAttr &attr : plan_.added_attrs) {
    if (!attr.is_read && Changes(attr)) return Concatenate({"its prototype lacks the attribute '", attr.name, "'"});
  }
  return {};
}

void RuleCall::Apply() {
  if (!Obstacle().empty()) return;
  if (plan_.shape_function == nullptr || ties != nullptr) return plan_.rule != nullptr ? ApplyRule() : ApplyPrototype();
  ApplyPrototype();
  const std::vector<const TensorInfo *> from_prototype(outputs, outputs + node_.outputs.size());
  std::fill_n(outputs, node_.outputs.size(), &kNothingKnown);
  if (plan_.rule != nullptr) ApplyRule();
  ApplyShapeFunction(node_, plan_, from_prototype.data(), *this);
}

void RuleCall::ApplyRule() {
  try {
    size_t slot = 0;
    return Collect(Evaluate(*plan_.rule, Arguments(), *this), slot);
  } catch (const Refusal &refusal) {
    error = *refusal.what() != '\0' ? refusal.what() : "the call is refused";
  } catch (const Fault &fault) {
    Warn(Concatenate({"the operator's rule does not cover this call: ", fault.what()}));
  }
  std::fill_n(outputs, node_.outputs.size(), &kNothingKnown);
  layouts = nullptr;
}

RuleValue *RuleCall::Arguments() {
  const std::vector<Term> &sources = plan_.rule->entry.operands;
  RuleValue *const arguments = scratch.Allocate<RuleValue>(sources.size()), *next = arguments;
  const int *member = plan_.members.data();
  size_t port = 0;
  for (const Term &source : sources) {
    if (source.form == Form::kInput) {
      *next++ = PortArgument(port++);
    } else if (source.form == Form::kInputs) {
      const size_t count = plan_.op->input_count - std::min<size_t>(port, plan_.op->input_count);
      *next++ = scratch.NewList(count, [&](size_t) { return PortArgument(port++); });
    } else if (*member < 0) {  // GE's importers, and later releases, set attributes that the prototype lacks.
      const Value *stored = node_.attrs.Find(source.operands[0].constant.AsText());
      *next++ = stored != nullptr ? RuleValueOf(*stored) : source.operands[1].constant;
      ++member;
    } else {
      const int number = *member++;
      *next++ = MemberArgument(number).From(static_cast<uint16_t>(1 + plan_.op->input_count + number));
    }
  }
  return arguments;
}

RuleValue RuleCall::PortArgument(size_t port) {
  if (port >= plan_.op->input_count) return kNone;
  const EsgenPortKind kind = plan_.op->ports[port].kind;
  const auto origin = static_cast<uint16_t>(port + 1);
  const SlotRange slots = binding_.ports[port];
  if (slots.count == 0 && kind != ESGEN_DYNAMIC) return kind == ESGEN_OPTIONAL ? kNone.From(origin) : kUnknown;
  const auto tensor = [&](size_t i) {
    const TensorInfo *info = inputs[slots.first + i];
    if (info == nullptr && kind == ESGEN_OPTIONAL) return kNone.From(origin);
    RuleValue item = TensorValue(info != nullptr ? *info : kNothingKnown).From(origin);
    item.size = static_cast<uint32_t>(slots.first + i + 1);
    return item;
  };
  return kind == ESGEN_DYNAMIC ? scratch.NewList(slots.count, tensor).From(origin) : tensor(0);
}

RuleValue RuleCall::MemberArgument(int member) {
  const EsgenOp &op = *plan_.op;
  if (member < op.attr_count) {
    const Value *value = node_.AttrOrDefault(op.attrs[member].name);
    return value != nullptr ? RuleValueOf(*value) : kUnknown;
  }
  const size_t port = member - op.attr_count, count = node_.extras().subgraphs.size();
  const auto graph = [&](size_t i) { return RuleValue{Kind::kGraph, 0, 0, {static_cast<int64_t>(port + i)}}; };
  if (count + 1 < op.subgraph_count) return kUnknown;
  if (SubgraphPorts(op)[port].kind == ESGEN_DYNAMIC) return scratch.NewList(count + 1 - op.subgraph_count, graph);
  return count == op.subgraph_count ? graph(0) : kUnknown;
}

RuleValue RuleCall::RuleValueOf(const Value &value) {
  struct Convert {
    Scratch &scratch;
    RuleValue operator()(int64_t number) const { return Int(number); }
    RuleValue operator()(float real) const { return Real(real); }
    RuleValue operator()(bool truth) const { return Bool(truth); }
    RuleValue operator()(const std::string &text) const { return Text(text); }
    RuleValue operator()(DataType type) const { return Type(type); }
    RuleValue operator()(const Encoded &) const { return kUnknown; }
    RuleValue operator()(const Tensor &tensor) const {
      return TensorValue(scratch.Copy(InfoOfTensor(tensor, scratch)));
    }
    RuleValue operator()(const Dims &numbers) const {
      return scratch.NewList(numbers.size(), [&](size_t i) { return Int(numbers[i]); });
    }
  } convert{scratch};
  return std::visit(
      [&](const auto &held) {
        if constexpr (std::is_invocable_v<Convert, decltype(held)>) {
          return convert(held);
        } else {
          return scratch.NewList(held.size(), [&](size_t i) { return convert(held[i]); });
        }
      },
      value);
}

void RuleCall::Collect(RuleValue result, size_t &slot) {
  if (result.kind == Kind::kList) {
    for (const RuleValue item : result) Collect(item, slot);
  } else if (result.kind != Kind::kTensor && result.known() && !result.none()) {
    FailExpecting("a tensor as a result");
  } else if (slot++ < node_.outputs.size() && result.kind == Kind::kTensor) {
    outputs[slot - 1] = result.info;
  }
}

// Type lists are often out of date. They are believed only where every input is known to be on its list.
void RuleCall::ApplyPrototype() {
  const EsgenOp &op = *plan_.op;
  bool as_listed = true;
  ForEachSlot(binding_, op, true, [&](size_t slot, const EsgenPort &port) {
    if (inputs[slot] != nullptr)
      as_listed &= inputs[slot]->has_dtype() ? Lists(port, inputs[slot]->dtype) : !ListsOne(port);
  });
  ForEachSlot(binding_, op, false, [&](size_t output, const EsgenPort &result) {
    TensorInfo &info = scratch.Copy(kNothingKnown);
    outputs[output] = &info;
    if (as_listed && ListsOne(result)) info.dtype = static_cast<DataType>(__builtin_ctzll(result.types));
    if (result.symbol == 0) return;
    bool agree = true;
    ForEachSlot(binding_, op, true, [&](size_t slot, const EsgenPort &port) {
      if (port.symbol != result.symbol || inputs[slot] == nullptr || !inputs[slot]->has_dtype()) return;
      agree &= !info.has_dtype() || info.dtype == inputs[slot]->dtype;
      info.dtype = inputs[slot]->dtype;
    });
    if (!agree) info.dtype = ge::DT_UNDEFINED;
  });
}

void RuleCall::CheckListedTypes() {
  if (!Obstacle().empty()) return;
  const EsgenPort *reported = nullptr;
  ForEachSlot(binding_, *plan_.op, true, [&](size_t slot, const EsgenPort &port) {
    const TensorInfo *info = inputs[slot];
    if (info == nullptr || !info->has_dtype() || Lists(port, info->dtype) || reported == &port) return;
    if (IsUsualWidth(port, info->dtype, !node_.schema->lists_inputs)) return;
    Warn(Concatenate({"the prototype does not list ", TypeName(info->dtype), " for '", port.name, "'"}));
    reported = &port;
  });
}

std::string RuleCall::Describe(std::string_view cause) const {
  constexpr size_t kShown = 12;
  const std::vector<std::string> names = BoundSlotNames(*node_.schema, true);
  std::string operands;
  for (size_t slot = 0, shown = 0; slot < std::min(names.size(), node_.inputs.size()) && shown <= kShown; ++slot) {
    if (inputs[slot] == nullptr) continue;
    operands += shown > 0 ? ", " : " (";
    operands += shown++ < kShown ? names[slot] + ": " + ToString(*inputs[slot]) : "...";
  }
  return Concatenate({cause, operands, operands.empty() ? "" : ")"});
}

std::string RuleCall::NameOf(RuleValue item) const {
  if (item.kind == Kind::kTensor && item.size > 0)
    return "'" + BoundSlotNames(*node_.schema, true)[item.size - 1] + "'";
  const EsgenOp &op = *plan_.op;
  const int member = item.origin - 1 - op.input_count;
  if (member >= op.attr_count) return Concatenate({"'", SubgraphPorts(op)[member - op.attr_count].name, "'"});
  return Concatenate({"'", member < 0 ? op.ports[item.origin - 1].name : op.attrs[member].name, "'"});
}

Format RuleCall::LayoutOfRank(size_t rank) const {
  for (size_t slot = 0; slot < node_.inputs.size(); ++slot) {
    const TensorInfo *info = inputs[slot];
    if (info != nullptr && info->has_layout() && info->sizes.known() && info->sizes.size == rank &&
        IsPlain(info->format))
      return info->format;
  }
  return ge::FORMAT_ND;
}

void RuleCall::Tie(uint16_t origin, DataType type) {
  if (ties != nullptr && origin > 0 && origin <= plan_.op->input_count && ties[origin - 1] == ge::DT_UNDEFINED)
    ties[origin - 1] = type;
}

void RuleCall::BindLayout(size_t slot, Format format) {
  if (layouts == nullptr) {
    layouts = scratch.Allocate<Format>(node_.inputs.size());
    std::fill_n(layouts, node_.inputs.size(), kUnknownFormat);
  }
  if (format != ge::FORMAT_ND) layouts[slot] = format;
}

}  // namespace esgen::infer
