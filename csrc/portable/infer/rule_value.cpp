#include "infer/rule_value.h"

#include <algorithm>

namespace esgen::infer {

void Refuse(std::initializer_list<Piece> cause) { throw Refusal(Concatenate(cause)); }

void FailExpecting(const char *expected) { throw Fault(Concatenate({"it expected ", expected})); }

RuleValue Scratch::NewText(std::string_view text) {
  char *letters = Allocate<char>(text.size());
  std::copy(text.begin(), text.end(), letters);
  return Text({letters, text.size()});
}

}  // namespace esgen::infer
