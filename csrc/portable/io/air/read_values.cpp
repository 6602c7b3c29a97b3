#include <algorithm>

#include "io/air/enums.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/values.h"

namespace esgen::air {
namespace {

constexpr bool FitsEnum(int64_t number) { return number >= INT32_MIN && number <= INT32_MAX; }

// The readers below give nothing where their result would lose a part of the message.

std::optional<Dims> ReadInts(std::string_view message) {
  Dims values;
  for (wire::Reader field(message); field.Next();) {
    if (field.number != kItems) return {};
    field.AppendInts(values);
  }
  return values;
}

std::optional<Value> ReadRows(std::string_view message) {
  std::vector<Dims> rows;
  for (wire::Reader field(message); field.Next();) {
    std::optional<Dims> row = field.number == kItems ? ReadInts(field.Bytes()) : std::nullopt;
    if (!row) return {};
    rows.push_back(std::move(*row));
  }
  return rows;
}

std::optional<Value> ReadList(std::string_view message) {
  int64_t type = 0;
  uint32_t items = 0;  // the number of the field that holds them
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
  for (wire::Reader field(message); field.Next();) {
    if (field.number == list_def::kValType) {
      type = field.Int();
      continue;
    }
    if (items != 0 && items != field.number) return {};
    items = field.number;
    if (items == list_def::kStrings) {
      strings.emplace_back(field.Bytes());
    } else if (items == list_def::kFloats) {
      field.AppendFloats(floats);
    } else if (items == list_def::kInts || items == list_def::kBools || items == list_def::kDataTypes) {
      field.AppendInts(ints);
    }
  }
  const auto holds = [&](list_def::ValType wanted, uint32_t field) {
    return type == wanted && (items == 0 || items == field);
  };
  if (holds(list_def::kOfStrings, list_def::kStrings)) return strings;
  if (holds(list_def::kOfFloats, list_def::kFloats)) return floats;
  if (holds(list_def::kOfInts, list_def::kInts)) return ints;
  if (holds(list_def::kOfBools, list_def::kBools)) return std::vector<bool>(ints.begin(), ints.end());
  if (!holds(list_def::kOfDataTypes, list_def::kDataTypes)) return {};
  std::vector<DataType> types;
  for (const int64_t number : ints) {
    if (!FitsEnum(number)) return {};
    types.push_back(static_cast<DataType>(number));
  }
  return types;
}

std::optional<Value> ReadTensorDef(std::string_view message, int depth) {
  std::optional<std::string_view> desc;
  std::string_view data;
  for (wire::Reader field(message); field.Next();) {
    if (field.number == tensor_def::kDesc && !desc) {
      desc = field.Bytes();
    } else if (field.number == tensor_def::kData) {
      data = field.Bytes();
    } else {
      return {};
    }
  }
  return Tensor{std::make_shared<const TensorDesc>(ReadDesc(desc.value_or(""), depth + 1)),
                Blob::Copy(data.data(), data.size())};
}

std::optional<Value> ReadKnownValue(std::string_view message, int depth) {
  wire::Reader field(message);
  if (!field.Next() || field.whole.size() != message.size()) return {};
  switch (field.number) {
    case attr_def::kString:
      return std::string(field.Bytes());
    case attr_def::kInt:
      return field.Int();
    case attr_def::kFloat:
      return field.Float();
    case attr_def::kBool:
      return field.Int() != 0;
    case attr_def::kDataType:
      if (!FitsEnum(field.Int())) return {};
      return static_cast<DataType>(field.Int());
    case attr_def::kList:
      return ReadList(field.Bytes());
    case attr_def::kListListInt:
      return ReadRows(field.Bytes());
    case attr_def::kTensor:
      return ReadTensorDef(field.Bytes(), depth + 1);
    default:
      return {};
  }
}

// Empty unless SymbolShapeGroups gives `groups` back from the result.
std::vector<std::string> ReadSymbolShape(std::string_view groups) {
  const std::string_view group = wire::Find(groups, groups_def::kGroup).payload;
  std::vector<std::string> symbols;
  for (wire::Reader field(wire::Find(group, groups_def::kTensorGroup).payload); field.Next();) {
    if (field.number == groups_def::kOriginSymbolShape) symbols.emplace_back(field.Bytes());
  }
  if (SymbolShapeGroups(symbols) != groups) symbols.clear();
  return symbols;
}

template <typename T>
std::optional<T> TakeAttr(Attrs &attrs, std::string_view name) {
  const T *found = attrs.Get<T>(name);
  if (found == nullptr) return {};
  std::optional<T> value = *found;
  attrs.Erase(name);
  return value;
}

bool TakeIfTrue(Attrs &attrs, std::string_view name) {
  const bool *flag = attrs.Get<bool>(name);
  return flag != nullptr && *flag && TakeAttr<bool>(attrs, name);
}

Format ChooseFormat(std::optional<int64_t> number, std::string_view layout) {
  if (!number) return ParseLayout(layout);
  if (!FitsEnum(*number)) wire::Damaged("a format is out of range");
  return static_cast<Format>(*number);
}

// Moves the attributes that stand for members into those, by GE's rules of precedence.
void TakeMembers(TensorDesc &desc, std::string_view layout) {
  Attrs &attrs = desc.attrs;
  desc.format = ChooseFormat(TakeAttr<int64_t>(attrs, desc_attr::kFormat), layout);
  const std::string origin_layout = TakeAttr<std::string>(attrs, desc_attr::kOriginLayout).value_or("ND");
  desc.origin_format = ChooseFormat(TakeAttr<int64_t>(attrs, desc_attr::kOriginFormat), origin_layout);
  desc.origin_format_is_set = TakeIfTrue(attrs, desc_attr::kOriginFormatIsSet);
  if (TakeAttr<bool>(attrs, desc_attr::kHasOriginShape).value_or(false)) {
    desc.origin_shape = TakeAttr<Dims>(attrs, desc_attr::kOriginShape).value_or(Dims());
  }
  desc.placement = TakeAttr<int64_t>(attrs, desc_attr::kPlacement);
  desc.shape_range = TakeAttr<std::vector<Dims>>(attrs, desc_attr::kShapeRange);

  // Old releases stored the rarer types here: by ge::DataType's number, except for DT_DUAL.
  if (const auto number = TakeAttr<int64_t>(attrs, "__tensor_desc_data_type__")) {
    const bool known = (*number >= ge::DT_DUAL_SUB_INT8 && *number <= ge::DT_QUINT16) || *number == ge::DT_COMPLEX32;
    desc.dtype = known ? static_cast<DataType>(*number) : *number == 13 ? ge::DT_DUAL : ge::DT_UNDEFINED;
  }
}

}  // namespace

MapEntry ReadEntry(const wire::Field &field) {
  MapEntry entry{{}, {}, field.whole};
  for (wire::Reader part(field.Bytes()); part.Next();) {
    if (part.number == map_entry::kKey) entry.name = CheckText(part.Bytes());
    if (part.number == map_entry::kValue) entry.attr_def = part.Bytes();
  }
  return entry;
}

void SortEntries(std::vector<MapEntry> &entries) {
  const auto out_of_order = [](const MapEntry &a, const MapEntry &b) { return a.name >= b.name; };
  if (std::adjacent_find(entries.begin(), entries.end(), out_of_order) == entries.end()) return;
  std::sort(entries.begin(), entries.end(), [](const MapEntry &a, const MapEntry &b) {
    const int order = a.name.compare(b.name);
    return order != 0 ? order < 0 : a.whole.data() > b.whole.data();
  });
  entries.erase(std::unique(entries.begin(), entries.end(), out_of_order), entries.end());
}

Value ReadValue(std::string_view attr_def, int depth) {
  if (std::optional<Value> value = ReadKnownValue(attr_def, depth)) return std::move(*value);
  CheckMessage(kAttrDef, attr_def, depth);
  return Encoded{std::string(attr_def)};
}

Attrs ReadAttrs(const std::vector<MapEntry> &entries, int depth) {
  Attrs attrs;
  attrs.Reserve(entries.size());
  for (const MapEntry &entry : entries) attrs.Set(entry.name, ReadValue(entry.attr_def, depth + 2));
  return attrs;
}

TensorDesc ReadDesc(std::string_view bytes, int depth) {
  CheckDepth(depth + kDescHeight);
  TensorDesc desc;
  desc.dtype = ge::DT_UNDEFINED;
  std::string_view layout;
  std::vector<MapEntry> entries;
  entries.reserve(8);
  for (wire::Reader field(bytes); field.Next();) {
    if (field.number == desc_def::kName) {
      desc.name = CheckText(field.Bytes());
    } else if (field.number == desc_def::kDtype) {
      desc.dtype = FromProtoDataType(field.Int());
    } else if (field.number == desc_def::kShape) {
      for (wire::Reader dim(field.Bytes()); dim.Next();) {
        if (dim.number == kItems) dim.AppendInts(desc.shape);
      }
    } else if (field.number == desc_def::kLayout) {
      layout = field.Bytes();
    } else if (field.number == desc_def::kAttr) {
      entries.push_back(ReadEntry(field));
    } else if (field.number != desc_def::kDeviceType || field.Bytes() != "NPU") {
      CheckMessage(kDescDef, field.whole, depth);
      if (field.number == desc_def::kAttrGroups) desc.origin_symbol_shape = ReadSymbolShape(field.Bytes());
      if (field.number != desc_def::kAttrGroups || desc.origin_symbol_shape.empty()) desc.other_fields += field.whole;
    }
  }
  SortEntries(entries);
  desc.attrs = ReadAttrs(entries, depth);
  TakeMembers(desc, layout);
  if (desc.attrs.empty()) desc.attrs = Attrs();  // gives back the room that the members took
  return desc;
}

}  // namespace esgen::air
