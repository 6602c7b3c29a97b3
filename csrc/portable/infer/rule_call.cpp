#include "infer/rule_call.h"

#include <algorithm>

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

// The builder's own descriptors for `+ - * /` have no rule, but their generated twins have.
const EsgenOp *WithRule(const EsgenOp *op, const Schema &schema) {
  const std::string_view type = op->type;
  if (op->rule != nullptr || (type != "Add" && type != "Sub" && type != "Mul" && type != "Div")) return op;
  for (int64_t index = 0; const EsgenOp *twin = EsgenFindOp(op->type, index); ++index) {
    if (twin->rule != nullptr && twin->input_count == op->input_count && SamePorts(schema, *twin)) return twin;
  }
  return op;
}

bool Lists(const EsgenPort &port, DataType dtype) {
  return port.types == 0 || (dtype < 64 && (port.types >> dtype & 1));
}
bool ListsOne(const EsgenPort &port) { return __builtin_popcountll(port.types) == 1; }

// Calls `visit` with each slot that both the node and the operator have, and its port.
template <typename Visit>
void ForEachSlot(const std::vector<Port> &recorded, const EsgenPort *ports, size_t port_count, Visit visit) {
  for (size_t port = 0, slot = 0; port < std::min(recorded.size(), port_count); ++port) {
    for (size_t k = 0; k < recorded[port].slot_count; ++k) visit(slot++, ports[port]);
  }
}

}  // namespace

Plan::Plan(const Schema &schema) {
  if (schema.op() == nullptr || !SamePorts(schema, *schema.op())) return;
  op = WithRule(schema.op(), schema);
  if (op->rule == nullptr) return;
  rule = &Program::Shared(op->rule);
  for (const Term &source : rule->entry.operands) {
    if (source.form == Form::kAttribute) members.push_back(FindMember(*op, source.operands[0].constant.AsText()));
  }
  is_newer = schema.inputs.size() > op->input_count || schema.attr_names.size() > op->attr_count;
}

RuleCall::RuleCall(const Node &node, const Plan &plan)
    : inputs(scratch.Allocate<const TensorInfo *>(node.inputs.size())),
      outputs(scratch.Allocate<const TensorInfo *>(node.outputs.size())),
      node_(node),
      plan_(plan) {
  std::fill_n(inputs, node.inputs.size(), nullptr);
  std::fill_n(outputs, node.outputs.size(), &kNothingKnown);
  sees_blocks = node.Is("TransData");
}

void RuleCall::SetInput(size_t slot, const TensorInfo &facts) {
  const DescPtr &desc = node_.inputs[slot].desc;
  const bool may_relabel = desc && desc->format != ge::FORMAT_ND && desc->format != kUnknownFormat;
  inputs[slot] = may_relabel ? &NewInfo(WithDeclaredLayout(facts, desc, scratch)) : &facts;
}

// A file may hold more than the prototype that we have explains.
bool RuleCall::FitsPrototype() const {
  const Schema &schema = *node_.schema;
  if (plan_.op == nullptr) return false;
  if (!schema.encoded_attrs) return true;
  if (SlotCount(schema.inputs) != node_.inputs.size() || SlotCount(schema.outputs) != node_.outputs.size())
    return false;
  for (const Output &output : node_.outputs) {
    if (output.desc && WasConverted(*output.desc)) return false;  // The compiler has rewritten it.
  }
  if (!plan_.is_newer) return true;
  for (size_t slot = 0; slot < node_.inputs.size(); ++slot) {
    if (inputs[slot] != nullptr && PortOfSlot(schema.inputs, slot) - schema.inputs.data() >= plan_.op->input_count)
      return false;
  }
  return std::none_of(schema.attr_names.begin(), schema.attr_names.end(), [&](const std::string &name) {
    return FindAttr(*plan_.op, name) == nullptr && node_.attrs.Find(name) != nullptr;
  });
}

void RuleCall::Apply() {
  if (!FitsPrototype()) return;
  if (plan_.rule == nullptr) return ApplyPrototype();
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
  size_t port = 0, slot = 0;
  for (const Term &source : sources) {
    if (source.form == Form::kInput) {
      *next++ = PortArgument(port++, slot);
    } else if (source.form == Form::kInputs) {
      const size_t count = plan_.op->input_count - std::min<size_t>(port, plan_.op->input_count);
      *next++ = scratch.NewList(count, [&](size_t) { return PortArgument(port++, slot); });
    } else {
      const int number = *member++;
      *next++ = number < 0 ? source.operands[1].constant
                           : MemberArgument(number).From(static_cast<uint16_t>(1 + plan_.op->input_count + number));
    }
  }
  return arguments;
}

RuleValue RuleCall::PortArgument(size_t port, size_t &slot) {
  if (port >= plan_.op->input_count) return kNone;
  const EsgenPortKind kind = plan_.op->ports[port].kind;
  const auto origin = static_cast<uint16_t>(port + 1);
  const std::vector<Port> &recorded = node_.schema->inputs;
  if (port >= recorded.size()) return kind == ESGEN_OPTIONAL ? kNone : kUnknown;
  const auto tensor = [&](size_t) {
    const TensorInfo *facts = inputs[slot++];
    if (facts == nullptr && kind == ESGEN_OPTIONAL) return kNone.From(origin);
    RuleValue item = TensorItem(facts != nullptr ? *facts : kNothingKnown).From(origin);
    item.size = static_cast<uint32_t>(slot);
    return item;
  };
  return kind == ESGEN_DYNAMIC ? scratch.NewList(recorded[port].slot_count, tensor).From(origin) : tensor(0);
}

RuleValue RuleCall::MemberArgument(int member) {
  const EsgenOp &op = *plan_.op;
  if (member < op.attr_count) {
    const Value *value = node_.AttrOrDefault(op.attrs[member].name);
    return value != nullptr ? ItemOf(*value) : kUnknown;
  }
  const size_t port = member - op.attr_count, count = node_.extras().subgraphs.size();
  const auto graph = [&](size_t i) { return RuleValue{Kind::kGraph, 0, 0, {static_cast<int64_t>(port + i)}}; };
  if (count + 1 < op.subgraph_count) return kUnknown;
  if (SubgraphPorts(op)[port].kind == ESGEN_DYNAMIC) return scratch.NewList(count + 1 - op.subgraph_count, graph);
  return count == op.subgraph_count ? graph(0) : kUnknown;
}

RuleValue RuleCall::ItemOf(const Value &value) {
  struct Convert {
    Scratch &scratch;
    RuleValue operator()(int64_t number) const { return Int(number); }
    RuleValue operator()(float real) const { return Real(real); }
    RuleValue operator()(bool truth) const { return Bool(truth); }
    RuleValue operator()(const std::string &text) const { return Text(text); }
    RuleValue operator()(DataType type) const { return Type(type); }
    RuleValue operator()(const Encoded &) const { return kUnknown; }
    RuleValue operator()(const Tensor &tensor) const {
      return TensorItem(*new (scratch.Allocate<TensorInfo>(1)) TensorInfo(InfoOfTensor(tensor, scratch)));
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
    Misfit("a tensor as a result");
  } else if (slot++ < node_.outputs.size() && result.kind == Kind::kTensor) {
    outputs[slot - 1] = result.facts;
  }
}

// Type lists are often out of date. They are believed only where every input is known to be on its list.
void RuleCall::ApplyPrototype() {
  const EsgenOp &op = *plan_.op;
  const Schema &schema = *node_.schema;
  bool as_listed = true;
  ForEachSlot(schema.inputs, op.ports, op.input_count, [&](size_t slot, const EsgenPort &port) {
    if (inputs[slot] != nullptr)
      as_listed &= inputs[slot]->has_dtype() ? Lists(port, inputs[slot]->dtype) : !ListsOne(port);
  });
  ForEachSlot(schema.outputs, op.ports + op.input_count, op.output_count, [&](size_t output, const EsgenPort &result) {
    TensorInfo &facts = NewInfo({});
    outputs[output] = &facts;
    if (as_listed && ListsOne(result)) facts.dtype = static_cast<DataType>(__builtin_ctzll(result.types));
    if (result.symbol == 0) return;
    bool agree = true;
    ForEachSlot(schema.inputs, op.ports, op.input_count, [&](size_t slot, const EsgenPort &port) {
      if (port.symbol != result.symbol || inputs[slot] == nullptr || !inputs[slot]->has_dtype()) return;
      agree &= !facts.has_dtype() || facts.dtype == inputs[slot]->dtype;
      facts.dtype = inputs[slot]->dtype;
    });
    if (!agree) facts.dtype = ge::DT_UNDEFINED;
  });
}

void RuleCall::CheckListedTypes() {
  if (!FitsPrototype()) return;
  const EsgenPort *reported = nullptr;
  ForEachSlot(node_.schema->inputs, plan_.op->ports, plan_.op->input_count, [&](size_t slot, const EsgenPort &port) {
    const TensorInfo *facts = inputs[slot];
    if (facts == nullptr || !facts->has_dtype() || Lists(port, facts->dtype) || reported == &port) return;
    Warn(Concatenate({"the prototype does not list ", TypeName(facts->dtype), " for '", port.name, "'"}));
    reported = &port;
  });
}

std::string RuleCall::Describe(std::string_view cause) const {
  constexpr size_t kShown = 12;
  const std::vector<std::string> names = SlotNames(node_.schema->inputs);
  std::string operands;
  for (size_t slot = 0, shown = 0; slot < std::min(names.size(), node_.inputs.size()) && shown <= kShown; ++slot) {
    if (inputs[slot] == nullptr) continue;
    operands += shown > 0 ? ", " : " (";
    operands += shown++ < kShown ? names[slot] + ": " + ToString(*inputs[slot]) : "...";
  }
  return Concatenate({cause, operands, operands.empty() ? "" : ")"});
}

std::string RuleCall::NameOf(RuleValue item) const {
  if (item.kind == Kind::kTensor && item.size > 0) return "'" + SlotNames(node_.schema->inputs)[item.size - 1] + "'";
  const EsgenOp &op = *plan_.op;
  const int member = item.origin - 1 - op.input_count;
  if (member >= op.attr_count) return Concatenate({"'", SubgraphPorts(op)[member - op.attr_count].name, "'"});
  return Concatenate({"'", member < 0 ? op.ports[item.origin - 1].name : op.attrs[member].name, "'"});
}

Format RuleCall::LayoutOfRank(size_t rank) const {
  for (size_t slot = 0; slot < node_.inputs.size(); ++slot) {
    const TensorInfo *facts = inputs[slot];
    if (facts != nullptr && facts->has_layout() && facts->sizes.known() && facts->sizes.size == rank &&
        IsPlain(facts->format))
      return facts->format;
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
