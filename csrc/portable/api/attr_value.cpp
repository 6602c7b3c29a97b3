#include "graph/attr_value.h"

#include "api/access.h"

namespace ge {
namespace {

using esgen::Access;

// A public type as the graph stores it.
template <typename T>
T ToStored(const T &value) {
  return value;
}
int64_t ToStored(int32_t value) { return value; }
int64_t ToStored(uint32_t value) { return value; }
DataType ToStored(DataType value) { return esgen::CheckedDataType(value); }
std::string ToStored(const AscendString &value) { return std::string(esgen::View(value)); }
esgen::Tensor ToStored(const Tensor &value) { return Access::Of(value); }

template <typename T>
auto ToStored(const std::vector<T> &values) {
  std::vector<decltype(ToStored(T()))> stored;
  for (const T &value : values) stored.push_back(ToStored(value));
  return stored;
}

// The way back; false if the value does not fit.
template <typename Stored, typename T>
bool FromStored(const Stored &stored, T &value) {
  value = static_cast<T>(stored);
  return std::is_same_v<Stored, T> || value == stored;
}

bool FromStored(const std::string &stored, AscendString &value) {
  value = esgen::ToAscend(stored);
  return true;
}

bool FromStored(const esgen::Tensor &stored, Tensor &value) {
  value = Access::Wrap(stored);
  return true;
}

template <typename Stored, typename T>
bool FromStored(const std::vector<Stored> &stored, std::vector<T> &values) {
  for (const Stored &element : stored) {
    T value;
    if (!FromStored(element, value)) return false;
    values.push_back(std::move(value));
  }
  return true;
}

template <typename T>
graphStatus Read(const AttrValue &attr, T &value) {
  const auto *stored = Access::IsSet(attr) ? std::get_if<decltype(ToStored(value))>(&Access::Of(attr)) : nullptr;
  T read;
  if (stored == nullptr || !FromStored(*stored, read)) return GRAPH_FAILED;
  value = std::move(read);
  return GRAPH_SUCCESS;
}

}  // namespace

#define ESGEN_ACCESSORS(Type)                                                             \
  graphStatus AttrValue::SetAttrValue(const Type &value) {                                \
    return esgen::StatusOf([&] { *this = Access::Wrap(esgen::Value(ToStored(value))); }); \
  }                                                                                       \
  graphStatus AttrValue::GetAttrValue(Type &value) const { return Read(*this, value); }
ESGEN_ATTR_TYPES(ESGEN_ACCESSORS)
#undef ESGEN_ACCESSORS

}  // namespace ge
