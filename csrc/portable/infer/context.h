// What a rule can ask of, and tell to, whoever evaluates it; and what all its operations need to know about items.
#pragma once

#include <string>

#include "infer/facts.h"
#include "infer/item.h"

namespace esgen::infer {

class Trace;

// The base class serves an expression that belongs to no node.
class Context {
 public:
  // "'x'", for an item that has an origin.
  virtual std::string NameOf(Item) const { return {}; }
  virtual Item OutputCount() const { return kUnknown; }
  // The layout of the first input of this rank that has one.
  virtual Format LayoutOfRank(size_t /*rank*/) const { return ge::FORMAT_ND; }
  virtual void BindLayout(size_t /*slot*/, Format) {}
  // The rule compares the unknown type of this parameter with a known one.
  virtual void Tie(uint16_t /*origin*/, DataType) {}
  virtual void Warn(std::string /*message*/) {}
  // The list of the subgraph's outputs. It refuses what a node inside refuses.
  virtual Item Run(int64_t /*subgraph*/, Item /*inputs*/) { return kUnknown; }

  Scratch scratch;
  Trace *recording = nullptr;
  int uncertainty = 0;       // Above 0 while following a branch that may not be taken.
  int nesting = 0;           // How many subgraphs are being run.
  bool sees_blocks = false;  // Whether the rule was written for shapes in blocked formats too.

 protected:
  ~Context() = default;
};

// A tensor's shape, or the letters of a text. A list or an unknown stays as it is.
Item ListOfOther(Context &context, Item item);
inline Item AsList(Context &context, Item item) {
  if (item.kind == Kind::kTensor && item.facts->format <= ge::FORMAT_ND) return item.facts->sizes.From(item.origin);
  return item.kind == Kind::kList ? item : ListOfOther(context, item);
}

// These two give a boolean, or unknown.
Item TruthOfOther(Item item);
inline Item Truth(Item item) { return item.kind == Kind::kBool ? item : TruthOfOther(item); }
Item EqualOthers(Context &context, Item a, Item b);
inline Item Equal(Context &context, Item a, Item b) {
  if (a.kind == b.kind && (a.kind == Kind::kInt || a.kind == Kind::kType)) return Bool(a.number == b.number);
  return a.kind == b.kind && a.kind == Kind::kText ? Bool(a.AsText() == b.AsText()) : EqualOthers(context, a, b);
}

// What holds for both.
Item Either(Context &context, Item a, Item b);

// As a message shows it.
std::string Show(const Context &context, Item item);
// The parameter that it came from or, failing that, the item itself.
std::string Name(const Context &context, Item item);

}  // namespace esgen::infer
