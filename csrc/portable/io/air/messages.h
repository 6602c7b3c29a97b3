// GE's ModelDef message, which is what an .air file holds.
#pragma once

#include <cstdint>
#include <string_view>

namespace esgen::air {

// The numbers of the fields that the writer and reader interpret. They keep all others as bytes.
// clang-format off
namespace model_def { enum : uint32_t { kGraph = 7, kAttr = 11 }; }
namespace graph_def { enum : uint32_t { kName = 1, kInput = 4, kOutput = 5, kOp = 6, kAttr = 11 }; }
namespace op_def {
enum : uint32_t {
  kName = 1, kType = 2, kInput = 5, kAttr = 10, kHasOutAttr = 20, kId = 21,
  kIsInputConst = 32, kInputDesc = 33, kOutputDesc = 34, kSubgraphName = 35
};
}
namespace desc_def {
enum : uint32_t {
  kName = 1, kDtype = 2, kShape = 3, kLayout = 4, kAttr = 5, kAttrGroups = 6, kWeightSize = 11, kDeviceType = 14,
  kDataOffset = 18
};
}
namespace groups_def { enum : uint32_t { kOther = 1, kGroup = 2, kTensorGroup = 3, kOriginSymbolShape = 1 }; }
namespace tensor_def { enum : uint32_t { kDesc = 1, kData = 2 }; }
namespace map_entry { enum : uint32_t { kKey = 1, kValue = 2 }; }
namespace attr_def {
enum : uint32_t {
  kList = 1, kString = 2, kInt = 3, kFloat = 4, kBool = 5, kTensor = 12, kListListInt = 14, kDataType = 15
};
}
namespace list_def {
enum : uint32_t { kStrings = 2, kInts = 3, kFloats = 4, kBools = 5, kDataTypes = 12, kValType = 20 };
enum ValType { kOfStrings = 1, kOfInts = 2, kOfFloats = 3, kOfBools = 4, kOfDataTypes = 10 };
}
// clang-format on

// The one field of ShapeDef, of ListListInt and of its rows.
constexpr uint32_t kItems = 1;

// Protobuf's limits, and so GE's. Its parser needs 16 bytes of room above the largest message.
constexpr uint64_t kMaxFileSize = INT32_MAX - 16;
constexpr int kMaxMessageDepth = 100;

// How deep the messages of a file lie.
enum Depth { kModelDepth, kGraphDepth, kOpDepth, kDescDepth };
constexpr int kDescHeight = 4;  // from a descriptor down to a row of its shape range
void CheckDepth(int depth);

// Every field, for checking the bytes that are only kept and for printing them.
enum class FieldKind : uint8_t {
  kEnd,
  kInt,
  kBool,
  kFloat,
  kDataType,
  kListType,
  kText,  // UTF-8
  kBytes,
  kMessage
};

struct FieldDef {
  uint32_t number;
  const char *name;
  FieldKind kind;
  const FieldDef *message = nullptr;
};

// A message is an array of fields that ends with FieldKind::kEnd.
extern const FieldDef kModelDef[], kGraphDef[], kOpDef[], kDescDef[], kAttrDef[];

// Null for a field that GE's schema does not have.
const FieldDef *FindField(const FieldDef *message, uint32_t number);

// Throws Error unless protobuf would accept `bytes` as fields of `message`.
void CheckMessage(const FieldDef *message, std::string_view bytes, int depth);

}  // namespace esgen::air
