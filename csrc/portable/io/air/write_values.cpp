#include "io/air/enums.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/values.h"

namespace esgen::air {
namespace {

// Writes the fields of an AttrDef.
struct ValueWriter {
  wire::Writer &out;
  int depth;

  void operator()(int64_t value) const { out.Int(attr_def::kInt, value); }
  void operator()(float value) const { out.Float(attr_def::kFloat, value); }
  void operator()(bool value) const { out.Int(attr_def::kBool, value); }
  void operator()(DataType value) const { out.Int(attr_def::kDataType, value); }
  void operator()(const std::string &value) const { out.Bytes(attr_def::kString, value); }
  void operator()(const Encoded &value) const { out.Raw(value.attr_def); }

  void operator()(const Tensor &tensor) const {
    out.Message(attr_def::kTensor, [&] {
      out.Message(tensor_def::kDesc, [&] { WriteDesc(out, Deref(tensor.desc), depth + 2); });
      if (tensor.bytes.size > 0) out.BorrowedBytes(tensor_def::kData, View(tensor.bytes));
    });
  }

  void operator()(const std::vector<int64_t> &values) const {
    List(list_def::kOfInts, [&] { out.PackedInts(list_def::kInts, values); });
  }
  void operator()(const std::vector<float> &values) const {
    List(list_def::kOfFloats, [&] { out.PackedFloats(list_def::kFloats, values); });
  }
  void operator()(const std::vector<bool> &values) const {
    List(list_def::kOfBools, [&] { out.PackedInts(list_def::kBools, values); });
  }
  void operator()(const std::vector<DataType> &values) const {
    List(list_def::kOfDataTypes, [&] { out.PackedInts(list_def::kDataTypes, values); });
  }
  void operator()(const std::vector<std::string> &values) const {
    List(list_def::kOfStrings, [&] {
      for (const std::string &value : values) out.Bytes(list_def::kStrings, value);
    });
  }
  void operator()(const std::vector<Dims> &rows) const {
    out.Message(attr_def::kListListInt, [&] {
      for (const Dims &row : rows) out.Message(kItems, [&] { out.PackedInts(kItems, row); });
    });
  }

  template <typename Items>
  void List(list_def::ValType type, Items items) const {
    out.Message(attr_def::kList, [&] {
      items();
      out.Int(list_def::kValType, type);
    });
  }
};

template <typename Body>
void WriteEntry(wire::Writer &out, uint32_t number, std::string_view name, Body value) {
  out.Message(number, [&] {
    out.Bytes(map_entry::kKey, name);
    out.Message(map_entry::kValue, value);
  });
}

// Merges the members that a descriptor stores as attributes, given in the order of their names, with its others.
class DescAttrWriter {
 public:
  DescAttrWriter(wire::Writer &out, const Attrs &others, int depth)
      : out_(out), next_(others.begin()), end_(others.end()), depth_(depth) {}

  template <typename T>
  void Member(std::string_view name, const T &value) {
    while (next_ != end_ && next_->name < name) WriteNext();
    if (next_ != end_ && next_->name == name) ++next_;
    WriteEntry(out_, desc_def::kAttr, name, [&] { ValueWriter{out_, depth_ + 2}(value); });
  }

  void Finish() {
    while (next_ != end_) WriteNext();
  }

 private:
  void WriteNext() {
    WriteAttr(out_, desc_def::kAttr, next_->name, next_->value, depth_);
    ++next_;
  }

  wire::Writer &out_;
  std::vector<Attr>::const_iterator next_, end_;
  int depth_;
};

}  // namespace

void WriteAttr(wire::Writer &out, uint32_t number, std::string_view name, const Value &value, int depth) {
  WriteEntry(out, number, CheckText(name), [&] { std::visit(ValueWriter{out, depth + 2}, value); });
}

void WriteDesc(wire::Writer &out, const TensorDesc &desc, int depth) {
  CheckDepth(depth + kDescHeight);
  if (!desc.name.empty()) out.Bytes(desc_def::kName, CheckText(desc.name));
  if (const int64_t dtype = ToProtoDataType(desc.dtype)) out.Int(desc_def::kDtype, dtype);
  out.Message(desc_def::kShape, [&] { out.PackedInts(kItems, desc.shape); });
  out.Bytes(desc_def::kLayout, LayoutName(desc.format));

  DescAttrWriter attrs(out, desc.attrs, depth);
  attrs.Member(desc_attr::kFormat, int64_t{desc.format});
  attrs.Member(desc_attr::kOriginLayout, LayoutName(desc.origin_format));
  attrs.Member(desc_attr::kOriginFormat, int64_t{desc.origin_format});
  if (desc.origin_format_is_set) attrs.Member(desc_attr::kOriginFormatIsSet, true);
  if (desc.origin_shape) attrs.Member(desc_attr::kOriginShape, *desc.origin_shape);
  attrs.Member(desc_attr::kHasOriginShape, desc.origin_shape.has_value());
  if (desc.placement) attrs.Member(desc_attr::kPlacement, *desc.placement);
  if (desc.shape_range) attrs.Member(desc_attr::kShapeRange, *desc.shape_range);
  attrs.Finish();

  bool has_device = false;
  for (wire::Reader field(desc.other_fields); field.Next();) {
    has_device |= field.number == desc_def::kDeviceType;
    if (field.number != desc_def::kAttrGroups || desc.origin_symbol_shape.empty()) out.Raw(field.whole);
  }
  if (!desc.origin_symbol_shape.empty()) out.Bytes(desc_def::kAttrGroups, SymbolShapeGroups(desc.origin_symbol_shape));
  if (!has_device) out.Bytes(desc_def::kDeviceType, "NPU");
}

std::string EncodeDesc(const TensorDesc &desc) {
  wire::Writer out;
  WriteDesc(out, desc, kDescDepth);
  return out.Take();
}

Encoded BareInts(const std::vector<int64_t> &values) {
  wire::Writer out;
  out.Message(attr_def::kList, [&] { out.PackedInts(list_def::kInts, values); });
  return {out.Take()};
}

std::string SymbolShapeGroups(const std::vector<std::string> &symbols) {
  wire::Writer out;
  out.Bytes(groups_def::kOther, "");
  out.Message(groups_def::kGroup, [&] {
    out.Message(groups_def::kTensorGroup, [&] {
      for (const std::string &symbol : symbols) out.Bytes(groups_def::kOriginSymbolShape, CheckText(symbol));
    });
  });
  return out.Take();
}

}  // namespace esgen::air
