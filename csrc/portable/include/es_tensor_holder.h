#ifndef ESGEN_ES_TENSOR_HOLDER_H_
#define ESGEN_ES_TENSOR_HOLDER_H_

#include <cstddef>
#include <type_traits>
#include <vector>

#include "es_c_tensor_holder.h"

namespace ge {
namespace es {
inline namespace portable_es {

// One output of a node; usable for as long as its builder lives. A call that fails returns an empty holder.
class ESGEN_API EsTensorHolder {
 public:
  EsTensorHolder() = default;
  template <typename Null, std::enable_if_t<std::is_same<Null, std::nullptr_t>::value, int> = 0>
  EsTensorHolder(Null) {}
  EsTensorHolder(EsCTensorHolder *tensor) : tensor_(tensor), absent_(false) {}

  // Whether it is empty on purpose: made from nullptr or from nothing, and not by a call. ESGen's addition.
  bool IsAbsent() const { return absent_; }

  EsTensorHolder operator+(const EsTensorHolder &other) const;
  EsTensorHolder operator-(const EsTensorHolder &other) const;
  EsTensorHolder operator*(const EsTensorHolder &other) const;
  EsTensorHolder operator/(const EsTensorHolder &other) const;

  // These have no status to return, so one that fails empties this holder and its next use fails too.
  EsTensorHolder &SetDataType(DataType type);
  EsTensorHolder &SetFormat(Format format);
  EsTensorHolder &SetShape(const std::vector<int64_t> &dims);
  EsTensorHolder &SetOriginSymbolShape(const std::vector<const char *> &dims);
  EsTensorHolder &SetName(const char *name);  // Of the node. ESGen's addition.

  // What is inferred; DT_UNDEFINED, FORMAT_RESERVED and {-2} where that is unknown. ESGen's additions.
  DataType GetDataType() const { return static_cast<DataType>(EsgenGetDataType(tensor_)); }
  Format GetFormat() const { return static_cast<Format>(EsgenGetFormat(tensor_)); }
  std::vector<int64_t> GetShape() const;

  Status SetAttr(const char *name, int64_t value) { return EsSetInt64AttrForTensor(tensor_, name, value); }
  Status SetAttr(const char *name, const char *value) { return EsSetStringAttrForTensor(tensor_, name, value); }
  Status SetAttr(const char *name, bool value) { return EsSetBoolAttrForTensor(tensor_, name, value); }
  Status SetAttrForNode(const char *name, int64_t value) { return EsSetInt64AttrForNode(tensor_, name, value); }
  Status SetAttrForNode(const char *name, const char *value) { return EsSetStringAttrForNode(tensor_, name, value); }
  Status SetAttrForNode(const char *name, bool value) { return EsSetBoolAttrForNode(tensor_, name, value); }

  // Makes this tensor's node wait for those of `sources`.
  Status AddControlEdge(const std::vector<EsTensorHolder> &sources) const;

  EsCTensorHolder *GetCTensorHolder() const { return tensor_; }
  GNode *GetProducer() const { return tensor_ != nullptr ? &tensor_->GetProducer() : nullptr; }
  int32_t GetProducerOutIndex() const { return tensor_ != nullptr ? tensor_->GetOutIndex() : -1; }

 private:
  EsTensorHolder &KeptIf(Status status);

  EsCTensorHolder *tensor_ = nullptr;
  bool absent_ = true;
};

inline std::vector<EsCTensorHolder *> TensorsToEsCTensorHolders(const std::vector<EsTensorHolder> &tensors) {
  std::vector<EsCTensorHolder *> holders(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) holders[i] = tensors[i].GetCTensorHolder();
  return holders;
}

}  // namespace portable_es
}  // namespace es
}  // namespace ge

#endif
