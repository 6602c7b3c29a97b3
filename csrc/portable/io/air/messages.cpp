#include "io/air/messages.h"

#include "esgen_error.h"
#include "io/air/names.h"
#include "io/air/wire.h"

namespace esgen::air {
namespace {

constexpr FieldKind kInt = FieldKind::kInt, kBool = FieldKind::kBool, kFloat = FieldKind::kFloat,
                    kText = FieldKind::kText, kBytes = FieldKind::kBytes, kMessage = FieldKind::kMessage;

// clang-format off
const FieldDef kAttrEntry[] = {{1, "key", kText}, {2, "value", kMessage, kAttrDef}, {}};
const FieldDef kShapeDef[] = {{1, "dim", kInt}, {}};
const FieldDef kTensorDef[] = {{1, "desc", kMessage, kDescDef}, {2, "data", kBytes}, {}};
const FieldDef kNamedAttrs[] = {{1, "name", kText}, {2, "attr", kMessage, kAttrEntry}, {}};
const FieldDef kIntRow[] = {{1, "list_i", kInt}, {}};
const FieldDef kIntRows[] = {{1, "list_list_i", kMessage, kIntRow}, {}};
const FieldDef kFloatRow[] = {{1, "list_f", kFloat}, {}};
const FieldDef kFloatRows[] = {{1, "list_list_f", kMessage, kFloatRow}, {}};
const FieldDef kListDef[] = {
    {2, "s", kBytes}, {3, "i", kInt}, {4, "f", kFloat}, {5, "b", kBool}, {7, "bt", kBytes},
    {8, "td", kMessage, kDescDef}, {9, "t", kMessage, kTensorDef}, {10, "g", kMessage, kGraphDef},
    {11, "na", kMessage, kNamedAttrs}, {12, "dt", kInt}, {20, "val_type", FieldKind::kListType}, {}};

const FieldDef kOtherValue[] = {
    {1, "s", kBytes}, {2, "i", kInt}, {3, "f", kFloat}, {4, "b", kBool}, {5, "bt", kBytes}, {}};
const FieldDef kOtherEntry[] = {{1, "key", kText}, {2, "value", kMessage, kOtherValue}, {}};
const FieldDef kOtherGroup[] = {{1, "attr", kMessage, kOtherEntry}, {}};
const FieldDef kTensorGroup[] = {{1, "origin_symbol_shape", kText}, {2, "symbolic_value", kText}, {}};
const FieldDef kSymbolValue[] = {{1, "key", kText}, {2, "value", kInt}, {}};
const FieldDef kSymbols[] = {{1, "symbols", kText}, {}};
const FieldDef kValueSymbols[] = {{1, "key", kInt}, {2, "value", kMessage, kSymbols}, {}};
const FieldDef kSource[] = {{1, "input_data_idx", kInt}, {2, "dim_idx", kInt}, {}};
const FieldDef kSymbolSource[] = {{1, "key", kText}, {2, "value", kMessage, kSource}, {}};
const FieldDef kReplacement[] = {{1, "replace_expr", kText}, {2, "rank", kInt}, {}};
const FieldDef kSymbolReplacement[] = {{1, "key", kText}, {2, "value", kMessage, kReplacement}, {}};
const FieldDef kSymbolCheck[] = {{1, "expr", kText}, {2, "file", kText}, {3, "line", kInt}, {4, "dfx", kText}, {}};
const FieldDef kShapeSetting[] = {{1, "specialize_zero_one", kBool}, {2, "dynamic_mode", kInt}, {}};
const FieldDef kShapeGroup[] = {
    {1, "symbol_to_value", kMessage, kSymbolValue}, {2, "value_to_symbol", kMessage, kValueSymbols},
    {3, "symbol_to_source", kMessage, kSymbolSource}, {4, "replacements", kMessage, kSymbolReplacement},
    {5, "symbol_check_infos", kMessage, kSymbolCheck}, {6, "symbol_assert_infos", kMessage, kSymbolCheck},
    {7, "shape_setting", kMessage, kShapeSetting}, {8, "unique_sym_id", kInt}, {}};
const FieldDef kOpGroup[] = {{1, "name", kText}, {2, "type", kText}, {}};  // Only in CANN 8.
const FieldDef kGroup[] = {
    {2, "op_attr_group", kMessage, kOpGroup},
    {3, "tensor_attr_group", kMessage, kTensorGroup}, {4, "shape_env_attr_group", kMessage, kShapeGroup}, {}};
const FieldDef kGroups[] = {{1, "other_group_def", kMessage, kOtherGroup}, {2, "attr_group_def", kMessage, kGroup}, {}};

}  // namespace

const FieldDef kModelDef[] = {
    {1, "name", kText}, {2, "version", kInt}, {3, "custom_version", kText}, {7, "graph", kMessage, kGraphDef},
    {11, "attr", kMessage, kAttrEntry}, {12, "attr_groups", kMessage, kGroups}, {}};
const FieldDef kGraphDef[] = {
    {1, "name", kText}, {4, "input", kText}, {5, "output", kText}, {6, "op", kMessage, kOpDef},
    {11, "attr", kMessage, kAttrEntry}, {12, "attr_groups", kMessage, kGroups}, {}};
const FieldDef kOpDef[] = {
    {1, "name", kText}, {2, "type", kText}, {5, "input", kText}, {10, "attr", kMessage, kAttrEntry},
    {11, "attr_groups", kMessage, kGroups}, {20, "has_out_attr", kBool}, {21, "id", kInt}, {22, "stream_id", kInt},
    {23, "input_name", kText}, {24, "src_name", kText}, {25, "src_index", kInt}, {26, "dst_name", kText},
    {27, "dst_index", kInt}, {28, "input_i", kInt}, {29, "output_i", kInt}, {30, "workspace", kInt},
    {31, "workspace_bytes", kInt}, {32, "is_input_const", kBool}, {33, "input_desc", kMessage, kDescDef},
    {34, "output_desc", kMessage, kDescDef}, {35, "subgraph_name", kText}, {}};
const FieldDef kDescDef[] = {
    {1, "name", kText}, {2, "dtype", FieldKind::kDataType}, {3, "shape", kMessage, kShapeDef}, {4, "layout", kText},
    {5, "attr", kMessage, kAttrEntry}, {6, "attr_groups", kMessage, kGroups}, {9, "has_out_attr", kBool},
    {10, "size", kInt}, {11, "weight_size", kInt}, {12, "reuse_input", kBool}, {13, "output_tensor", kBool},
    {14, "device_type", kText}, {15, "input_tensor", kBool}, {16, "real_dim_cnt", kInt},
    {17, "reuse_input_index", kInt}, {18, "data_offset", kInt}, {19, "cmps_size", kInt}, {20, "cmps_tab", kText},
    {21, "cmps_tab_offset", kInt}, {}};
const FieldDef kAttrDef[] = {
    {1, "list", kMessage, kListDef}, {2, "s", kBytes}, {3, "i", kInt}, {4, "f", kFloat}, {5, "b", kBool},
    {7, "bt", kBytes}, {10, "func", kMessage, kNamedAttrs}, {11, "td", kMessage, kDescDef},
    {12, "t", kMessage, kTensorDef}, {13, "g", kMessage, kGraphDef}, {14, "list_list_int", kMessage, kIntRows},
    {15, "dt", kInt}, {16, "list_list_float", kMessage, kFloatRows}, {17, "expression", kBytes}, {}};
// clang-format on

const FieldDef *FindField(const FieldDef *message, uint32_t number) {
  for (; message->kind != FieldKind::kEnd; ++message) {
    if (message->number == number) return message;
  }
  return nullptr;
}

void CheckDepth(int depth) {
  if (depth > kMaxMessageDepth) Fail({"attributes nest more than ", kMaxMessageDepth, " messages deep"});
}

void CheckMessage(const FieldDef *message, std::string_view bytes, int depth) {
  CheckDepth(depth);
  std::vector<int64_t> ints;
  std::vector<float> floats;
  for (wire::Reader field(bytes); field.Next(); ints.clear(), floats.clear()) {
    const FieldDef *known = FindField(message, field.number);
    if (known == nullptr) continue;
    switch (known->kind) {
      case kMessage:
        CheckMessage(known->message, field.Bytes(), depth + 1);
        break;
      case kText:
        CheckText(field.Bytes());
        break;
      case kBytes:
        field.Bytes();
        break;
      case kFloat:
        field.AppendFloats(floats);
        break;
      default:
        field.AppendInts(ints);
    }
  }
}

}  // namespace esgen::air
