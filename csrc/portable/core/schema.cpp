#include "core/schema.h"

#include <algorithm>

#include "esgen_check.h"

namespace esgen {
namespace {

int Likeness(const Schema &schema, const EsgenOp &op) {
  const Binding binding = Bind(schema, op);
  if (binding.misfit != nullptr || binding.renames_ports) return 0;
  const auto same = [](const std::string &name, const EsgenAttr &attr) { return name == attr.name; };
  // A file that does not list the ports does not list the attributes either.
  const bool has_same_attrs = schema.lists_inputs && std::equal(schema.attr_names.begin(), schema.attr_names.end(),
                                                                op.attrs, op.attrs + op.attr_count, same);
  return 1 + binding.spare_inputs.empty() + has_same_attrs +
         (schema.inputs.size() == op.input_count && schema.outputs.size() == op.output_count);
}

}  // namespace

const EsgenOp *Schema::op() const {
  if (known_op != nullptr) return known_op;
  for (int64_t index = 0; const EsgenOp *candidate = EsgenFindOp(type.c_str(), index); ++index) {
    if (known_op == nullptr || Likeness(*this, *candidate) > Likeness(*this, *known_op)) known_op = candidate;
  }
  return known_op;
}

const Binding &Schema::binding() const {
  if (known_binding.op == nullptr && op() != nullptr) known_binding = Bind(*this, *known_op);
  return known_binding;
}

const Attrs &Schema::defaults() const {
  if (!known_defaults.empty() || op() == nullptr) return known_defaults;
  for (const EsgenAttr *attr = known_op->attrs; attr != known_op->attrs + known_op->attr_count; ++attr) {
    if (attr->default_value == nullptr) continue;
    known_defaults.Reserve(known_op->attr_count);
    known_defaults.Set(attr->name, ToValue(attr->type, *attr->default_value));
  }
  return known_defaults;
}

size_t Hash(const Schema &schema) {
  const std::hash<std::string> of_text;
  size_t hash = of_text(schema.encoded_attrs ? *schema.encoded_attrs : schema.type) ^ of_text(schema.type) << 1;
  for (const auto *ports : {&schema.inputs, &schema.outputs}) {
    for (const Port &port : *ports) hash = hash * 1000003 + port.slot_count;
  }
  return hash;
}

bool CanStandFor(const Schema &known, const Schema &wanted) {
  const auto same = [](const std::vector<Port> &a, const std::vector<Port> &b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Port &x, const Port &y) {
      return x.name == y.name && x.kind == y.kind && x.slot_count == y.slot_count;
    });
  };
  return (wanted.known_op == nullptr || wanted.known_op == known.known_op) && known.type == wanted.type &&
         same(known.inputs, wanted.inputs) && same(known.outputs, wanted.outputs) &&
         known.unnamed_inputs == wanted.unnamed_inputs && known.unnamed_outputs == wanted.unnamed_outputs &&
         known.attr_names == wanted.attr_names && known.encoded_attrs == wanted.encoded_attrs;
}

const EsgenAttr *FindAttr(const EsgenOp &op, std::string_view name) {
  for (int i = 0; i < op.attr_count; ++i) {
    if (name == op.attrs[i].name) return &op.attrs[i];
  }
  return nullptr;
}

std::optional<EsgenAttrType> TypeOf(const Value &value) {
  constexpr EsgenAttrType kTypes[] = {// In the order of Value's alternatives, of which Encoded is the last.
                                      ESGEN_INT,       ESGEN_FLOAT,       ESGEN_BOOL,      ESGEN_STRING,
                                      ESGEN_TYPE,      ESGEN_TENSOR,      ESGEN_LIST_INT,  ESGEN_LIST_FLOAT,
                                      ESGEN_LIST_BOOL, ESGEN_LIST_STRING, ESGEN_LIST_TYPE, ESGEN_LIST_LIST_INT};
  static_assert(std::size(kTypes) + 1 == std::variant_size_v<Value>);
  return std::holds_alternative<Encoded>(value) ? std::nullopt : std::optional(kTypes[value.index()]);
}

Value ToValue(EsgenAttrType type, const EsgenValue &value) {
  Value result;
  Unpack<std::string>(type, value, [&](auto unpacked) {
    if constexpr (std::is_same_v<decltype(unpacked), TensorArg>) {
      result = unpacked.tensor != nullptr ? *static_cast<const Tensor *>(unpacked.tensor) : Tensor{};
    } else {
      result.emplace<decltype(unpacked)>(std::move(unpacked));
    }
  });
  return result;
}

size_t SlotCount(const std::vector<Port> &ports) {
  size_t count = 0;
  for (const Port &port : ports) count += port.slot_count;
  return count;
}

std::string SlotName(std::string_view port, EsgenPortKind kind, size_t element) {
  return kind == ESGEN_DYNAMIC ? Concatenate({port, element}) : std::string(port);
}

std::vector<std::string> SlotNames(const std::vector<Port> &ports) {
  std::vector<std::string> names;
  for (const Port &port : ports) {
    for (size_t i = 0; i < port.slot_count; ++i) names.push_back(SlotName(port.name, port.kind, i));
  }
  return names;
}

const Port *PortOfSlot(const std::vector<Port> &ports, size_t slot) {
  for (const Port &port : ports) {
    if (slot < port.slot_count) return &port;
    slot -= port.slot_count;
  }
  return nullptr;
}

}  // namespace esgen
