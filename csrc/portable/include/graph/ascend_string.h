#ifndef ESGEN_GRAPH_ASCEND_STRING_H_
#define ESGEN_GRAPH_ASCEND_STRING_H_

#include <string>

#include "graph/types.h"

namespace ge {
inline namespace portable {

class AscendString {
 public:
  AscendString() = default;
  AscendString(const char_t *text) : text_(text != nullptr ? text : "") {}
  AscendString(const char_t *text, size_t length) : text_(text, length) {}

  const char_t *GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }

  friend bool operator==(const AscendString &a, const AscendString &b) { return a.text_ == b.text_; }
  friend bool operator!=(const AscendString &a, const AscendString &b) { return a.text_ != b.text_; }
  friend bool operator<(const AscendString &a, const AscendString &b) { return a.text_ < b.text_; }

 private:
  std::string text_;
};

}  // namespace portable
}  // namespace ge

#endif
