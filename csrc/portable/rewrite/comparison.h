// Compares one part of a pattern with the nodes behind one candidate.
#pragma once

#include <string>
#include <vector>

#include "esgen_error.h"
#include "rewrite/pattern.h"

namespace esgen::rewrite {

struct MatchOptions {
  bool attrs = false;
  bool const_values = false;
};

struct Mismatch {
  const char *reason = nullptr;  // One of `kind`; null for none.
  Node *node = nullptr;
  std::string text;  // Only while a journal is kept, or if GE overlooks it.

  explicit operator bool() const { return reason != nullptr; }
};

// A match in the making. Copy it to try another way.
class Comparison {
 public:
  Comparison(const Pattern &pattern, MatchOptions options);

  // Whether GE would accept the part there, given those before it. It is a true match only if nothing is `overlooked`.
  bool Extend(const Pattern::Part &part, Node &candidate);
  void Reset();

  std::vector<Output *> bound;  // As in Match.
  Mismatch mismatch;
  Mismatch overlooked;  // The first difference that GE's matcher misses.

 private:
  bool CompareNode(const Node &wanted, Node &node);
  bool CompareAttrs(const Node &wanted, Node &node);
  bool CompareInputs(const Node &wanted, Node &node);
  bool Bind(const Output &wanted, Node &consumer, size_t slot);
  bool Reject(const char *reason, Node &node, std::initializer_list<Piece> text);
  void Overlook(const char *reason, Node &node, std::initializer_list<Piece> text);

  MatchOptions options_;
};

// Const and Constant count as one type.
bool SameType(const Node &a, const Node &b);

}  // namespace esgen::rewrite
