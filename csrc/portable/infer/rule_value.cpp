#include "infer/rule_value.h"

#include <algorithm>

namespace esgen::infer {

void Refuse(std::initializer_list<Piece> cause) { throw Refusal(Concatenate(cause)); }

void Misfit(const char *expected) { throw Fault(Concatenate({"it expected ", expected})); }

RuleValue Scratch::NewText(std::string_view text) {
  char *letters = Allocate<char>(text.size());
  std::copy(text.begin(), text.end(), letters);
  return Text({letters, text.size()});
}

void Scratch::AddBlock(size_t words) {
  constexpr size_t kMostWords = size_t{1} << 27;
  words = std::max(words, std::min(allocated_, kMostWords / 16) + std::size(first_));
  if ((allocated_ += words) > kMostWords) throw Fault("it needs more than 1 GiB");
  free_ = blocks_.emplace_back(new uint64_t[words]).get();
  end_ = free_ + words;
}

}  // namespace esgen::infer
