#ifndef ESGEN_GRAPH_ATTR_VALUE_H_
#define ESGEN_GRAPH_ATTR_VALUE_H_

#include <memory>
#include <vector>

#include "graph/tensor.h"

namespace ge {
inline namespace portable {

// X(type), for each type that an attribute can be set to and read as.
#define ESGEN_ATTR_TYPES(X)    \
  X(int64_t)                   \
  X(int32_t)                   \
  X(uint32_t)                  \
  X(float)                     \
  X(bool)                      \
  X(AscendString)              \
  X(DataType)                  \
  X(Tensor)                    \
  X(std::vector<int64_t>)      \
  X(std::vector<int32_t>)      \
  X(std::vector<uint32_t>)     \
  X(std::vector<float>)        \
  X(std::vector<bool>)         \
  X(std::vector<AscendString>) \
  X(std::vector<DataType>)     \
  X(std::vector<std::vector<int64_t>>)

// Empty until it is set. Reading it as another type, or as an integer too narrow for it, fails.
class ESGEN_API AttrValue {
 public:
#define ESGEN_ACCESSORS(Type)                  \
  graphStatus SetAttrValue(const Type &value); \
  graphStatus GetAttrValue(Type &value) const;
  ESGEN_ATTR_TYPES(ESGEN_ACCESSORS)
#undef ESGEN_ACCESSORS

  // Without this, a string literal would be stored as `true`.
  graphStatus SetAttrValue(const char_t *value) { return SetAttrValue(AscendString(value)); }

 private:
  friend esgen::Access;
  std::shared_ptr<const esgen::Attr> attr_;
};

}  // namespace portable
}  // namespace ge

#endif
