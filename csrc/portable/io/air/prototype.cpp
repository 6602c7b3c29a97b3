#include "io/air/prototype.h"

#include <algorithm>
#include <set>

#include "io/air/messages.h"
#include "io/air/names.h"

namespace esgen::air {
namespace {

// Where inputs and outputs are recorded.
struct Side {
  std::string_view slot_names, slot_numbers, port_names, port_kinds, count_prefix;
  int64_t dynamic_kind;
};
constexpr Side kInputSide = {"_input_name_key",  "_input_name_value", "_ir_inputs_key",
                             "_ir_inputs_value", "__dynamic_input_",  2};
constexpr Side kOutputSide = {"_output_name_key",  "_output_name_value", "_ir_outputs_key",
                              "_ir_outputs_value", "__dynamic_output_",  1};
constexpr std::string_view kAttrNames = "_ir_attr_names", kOptionalNames = "_opt_input", kCountSuffix = "_cnt";
constexpr int64_t kRequiredKind = 0, kOptionalKind = 1;

std::string CountName(const Side &side, const std::string &port) {
  return std::string(side.count_prefix).append(port).append(kCountSuffix);
}

// GE writes these lists without a val_type, and reads them whatever it is.
void SetBareStrings(Attrs &attrs, std::string_view name, const std::vector<std::string> &values) {
  if (values.empty()) return;
  wire::Writer out;
  out.Message(attr_def::kList, [&] {
    for (const std::string &value : values) out.Bytes(list_def::kStrings, value);
  });
  attrs.Set(name, Encoded{out.Take()});
}

void SetBareInts(Attrs &attrs, std::string_view name, const std::vector<int64_t> &values) {
  if (!values.empty()) attrs.Set(name, BareInts(values));
}

void RecordSide(Attrs &attrs, const Side &side, const std::vector<Port> &ports) {
  std::vector<std::string> names;
  std::vector<int64_t> kinds;
  for (const Port &port : ports) {
    names.push_back(port.name);
    const bool dynamic = port.kind == ESGEN_DYNAMIC;
    kinds.push_back(dynamic ? side.dynamic_kind : port.kind == ESGEN_OPTIONAL ? kOptionalKind : kRequiredKind);
    if (dynamic) attrs.Set(CountName(side, port.name), static_cast<int64_t>(port.slot_count));
  }
  SetBareStrings(attrs, side.port_names, names);
  SetBareInts(attrs, side.port_kinds, kinds);

  std::vector<std::string> slots = SlotNames(ports);
  std::vector<int64_t> order(slots.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = static_cast<int64_t>(i);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    const int difference = slots[a].compare(slots[b]);
    return difference != 0 ? difference < 0 : a < b;
  });
  names.clear();
  for (const int64_t slot : order) names.push_back(std::move(slots[slot]));
  SetBareStrings(attrs, side.slot_names, names);
  SetBareInts(attrs, side.slot_numbers, order);
}

// As in a graph that torchair dumps before it hands it to GE. Empty unless each descriptor has a name of its own.
std::vector<std::string> NamesIn(const std::vector<std::string_view> &descs) {
  std::vector<std::string> names;
  for (const std::string_view desc : descs) names.emplace_back(CheckText(wire::Find(desc, desc_def::kName).payload));
  const std::set<std::string_view> distinct(names.begin(), names.end());
  return distinct.size() == names.size() && distinct.count("") == 0 ? names : std::vector<std::string>();
}

class PrototypeReader {
 public:
  explicit PrototypeReader(const std::vector<MapEntry> &entries) : entries_(entries) {}

  std::vector<std::string> Strings(std::string_view name) const {
    std::vector<std::string> values;
    for (wire::Reader item(Member(name, attr_def::kList).payload); item.Next();) {
      if (item.number == list_def::kStrings) values.emplace_back(CheckText(item.Bytes()));
    }
    return values;
  }

  // Null unless the node lists its ports, and those account for its slots.
  std::optional<std::vector<Port>> ListedPorts(const Side &side, size_t slot_count) const {
    const std::vector<std::string> slots = NamesBySlot(side, slot_count);
    // A pass that adds a slot does not always update the count, so the names are the second witness.
    for (const bool by_count : {true, false}) {
      std::vector<Port> ports = DeclaredPorts(side, slots, slot_count, by_count);
      if (SlotCount(ports) == slot_count && (slots.empty() || SlotNames(ports) == slots)) return ports;
    }
    return std::nullopt;
  }

  std::vector<Port> PortPerSlot(const Side &side, const std::vector<std::string_view> &descs) const {
    const std::vector<std::string> slots = LacksSlotNames(entries_) ? NamesIn(descs) : NamesBySlot(side, descs.size());
    std::vector<std::string> optional = Strings(kOptionalNames);
    std::sort(optional.begin(), optional.end());
    std::vector<Port> ports;
    for (const std::string &slot : slots) {
      const bool is_optional = &side == &kInputSide && std::binary_search(optional.begin(), optional.end(), slot);
      ports.push_back({slot, is_optional ? ESGEN_OPTIONAL : ESGEN_REQUIRED});
    }
    return ports;
  }

 private:
  // All zero if the attribute is absent or of another kind.
  wire::Field Member(std::string_view name, uint32_t number) const {
    const auto entry = std::lower_bound(entries_.begin(), entries_.end(), name,
                                        [](const MapEntry &each, std::string_view key) { return each.name < key; });
    wire::Reader field(entry != entries_.end() && entry->name == name ? entry->attr_def : "");
    return field.Next() && field.number == number ? field : wire::Field{};
  }

  std::vector<int64_t> Ints(std::string_view name) const {
    std::vector<int64_t> values;
    for (wire::Reader item(Member(name, attr_def::kList).payload); item.Next();) {
      if (item.number == list_def::kInts) item.AppendInts(values);
    }
    return values;
  }

  // Empty unless every slot has a name.
  std::vector<std::string> NamesBySlot(const Side &side, size_t slot_count) const {
    std::vector<std::string> names = Strings(side.slot_names);
    const std::vector<int64_t> numbers = Ints(side.slot_numbers);
    if (names.size() != slot_count || numbers.size() != slot_count) return {};
    std::vector<std::string> slots(slot_count);
    for (size_t i = 0; i < slot_count; ++i) {
      const auto slot = static_cast<size_t>(numbers[i]);
      if (slot >= slot_count || !slots[slot].empty()) return {};
      slots[slot] = std::move(names[i]);
    }
    return slots;
  }

  std::vector<Port> DeclaredPorts(const Side &side, const std::vector<std::string> &slots, size_t slot_count,
                                  bool by_count) const {
    const std::vector<std::string> names = Strings(side.port_names);
    const std::vector<int64_t> kinds = Ints(side.port_kinds);
    if (names.size() != kinds.size()) return {};
    std::vector<Port> ports;
    for (size_t i = 0, slot = 0; i < names.size(); slot += ports[i++].slot_count) {
      if (kinds[i] != side.dynamic_kind) {
        ports.push_back({names[i], kinds[i] == kRequiredKind ? ESGEN_REQUIRED : ESGEN_OPTIONAL});
        continue;
      }
      size_t count = by_count ? Member(CountName(side, names[i]), attr_def::kInt).bits : 0;
      if (count > slot_count) return {};
      while (!by_count && slot + count < slots.size() &&
             slots[slot + count] == SlotName(names[i], ESGEN_DYNAMIC, count))
        ++count;
      ports.push_back({names[i], ESGEN_DYNAMIC, count});
    }
    return ports;
  }

  const std::vector<MapEntry> &entries_;
};

}  // namespace

bool IsPrototypeAttr(std::string_view name) {
  if (name.size() < kOptionalNames.size() || name[0] != '_') return false;
  for (const Side *side : {&kInputSide, &kOutputSide}) {
    if (name == side->slot_names || name == side->slot_numbers || name == side->port_names ||
        name == side->port_kinds ||
        (name.substr(0, side->count_prefix.size()) == side->count_prefix &&
         name.substr(name.size() - kCountSuffix.size()) == kCountSuffix)) {
      return true;
    }
  }
  return name == kAttrNames || name == kOptionalNames;
}

std::string WritePrototype(const Schema &schema) {
  if (schema.encoded_attrs) return *schema.encoded_attrs;
  Attrs attrs;
  RecordSide(attrs, kInputSide, schema.inputs);
  RecordSide(attrs, kOutputSide, schema.outputs);
  SetBareStrings(attrs, kAttrNames, schema.attr_names);
  std::vector<std::string> optional;
  for (const Port &port : schema.inputs) {
    if (port.kind == ESGEN_OPTIONAL) optional.push_back(port.name);
  }
  std::sort(optional.begin(), optional.end());
  SetBareStrings(attrs, kOptionalNames, optional);

  wire::Writer out;
  for (const Attr &attr : attrs) WriteAttr(out, op_def::kAttr, attr.name, attr.value, kOpDepth);
  return out.Take();
}

bool LacksSlotNames(const std::vector<MapEntry> &entries) {
  return std::none_of(entries.begin(), entries.end(), [](const MapEntry &entry) {
    return entry.name == kInputSide.slot_names || entry.name == kOutputSide.slot_names;
  });
}

Schema ReadPrototype(std::string_view type, const std::vector<MapEntry> &entries,
                     const std::vector<std::string_view> &input_descs,
                     const std::vector<std::string_view> &output_descs) {
  std::string encoded;
  for (const MapEntry &entry : entries) encoded += entry.whole;
  CheckMessage(kOpDef, encoded, kOpDepth);
  const PrototypeReader reader(entries);
  const auto inputs = reader.ListedPorts(kInputSide, input_descs.size());
  const auto outputs = reader.ListedPorts(kOutputSide, output_descs.size());
  Schema schema{std::string(CheckText(type)),
                inputs ? *inputs : reader.PortPerSlot(kInputSide, input_descs),
                outputs ? *outputs : reader.PortPerSlot(kOutputSide, output_descs),
                reader.Strings(kAttrNames),
                std::move(encoded),
                inputs.has_value()};
  schema.unnamed_inputs = input_descs.size() - SlotCount(schema.inputs);
  schema.unnamed_outputs = output_descs.size() - SlotCount(schema.outputs);
  return schema;
}

}  // namespace esgen::air
