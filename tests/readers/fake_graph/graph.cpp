// Stands in for libgraph.so, with what the probe leaves to it.
#include "operator_reg.h"

namespace ge {
AscendString::AscendString(const char *text) : text_(std::make_shared<std::string>(text)) {}
const char *AscendString::GetString() const { return text_ ? text_->c_str() : ""; }
size_t Tensor::GetSize() const { return size; }
TensorType::TensorType(const std::initializer_list<DataType> &) {}
Promote::Promote(const std::initializer_list<const char *> &symbols) : symbols_(symbols) {}
std::vector<const char *> Promote::Syms() const { return symbols_; }
}  // namespace ge
