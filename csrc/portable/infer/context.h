// The interface between a rule and its caller, and the operations on values that all rule functions use.
#pragma once

#include <string>

#include "infer/rule_value.h"
#include "infer/tensor_info.h"

namespace esgen::infer {

// The base class serves an expression that belongs to no node.
class Context {
 public:
  // "'x'", for a value that has an origin.
  virtual std::string NameOf(RuleValue) const { return {}; }
  virtual RuleValue OutputCount() const { return kUnknown; }
  // The layout of the first input of this rank that has one.
  virtual Format LayoutOfRank(size_t /*rank*/) const { return ge::FORMAT_ND; }
  virtual void BindLayout(size_t /*slot*/, Format) {}
  // The rule compares the unknown type of this parameter with a known one.
  virtual void Tie(uint16_t /*origin*/, DataType) {}
  virtual void Warn(std::string /*message*/) {}
  // The list of the subgraph's outputs. It refuses what a node inside refuses.
  virtual RuleValue Run(int64_t /*subgraph*/, RuleValue /*inputs*/) { return kUnknown; }

  Scratch scratch;
  int uncertainty = 0;       // Above 0 while following a branch that may not be taken.
  int nesting = 0;           // How many subgraphs are being run.
  bool sees_blocks = false;  // Whether the rule was written for shapes in blocked formats too.

 protected:
  ~Context() = default;
};

// A tensor's shape, or the letters of a text. A list or an unknown stays as it is.
RuleValue ListOfOther(Context &context, RuleValue item);
inline RuleValue AsList(Context &context, RuleValue item) {
  if (item.kind == Kind::kTensor && item.info->format <= ge::FORMAT_ND) return item.info->sizes.From(item.origin);
  return item.kind == Kind::kList ? item : ListOfOther(context, item);
}

// These two give a boolean, or unknown.
RuleValue TruthOfOther(RuleValue item);
inline RuleValue Truth(RuleValue item) { return item.kind == Kind::kBool ? item : TruthOfOther(item); }
RuleValue EqualOthers(Context &context, RuleValue a, RuleValue b);
inline RuleValue Equal(Context &context, RuleValue a, RuleValue b) {
  if (a.kind == b.kind && (a.kind == Kind::kInt || a.kind == Kind::kType)) return Bool(a.number == b.number);
  return a.kind == b.kind && a.kind == Kind::kText ? Bool(a.AsText() == b.AsText()) : EqualOthers(context, a, b);
}

// Keeps what the two values agree on, and makes the rest unknown.
RuleValue Either(Context &context, RuleValue a, RuleValue b);

// As a message shows it.
std::string Show(const Context &context, RuleValue item);
// The name of the parameter that the value came from, or else the value as text.
std::string Name(const Context &context, RuleValue item);

}  // namespace esgen::infer
