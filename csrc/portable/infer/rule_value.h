// The values that a rule computes with. They own nothing, and fit in two registers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/arena.h"
#include "core/enums.h"
#include "esgen_error.h"

namespace esgen::infer {

struct TensorInfo;

// The call is certainly wrong.
struct Refusal : Error {
  using Error::Error;
};

// The rule met a value that it was not written for. That says nothing about the call.
struct Fault : Error {
  using Error::Error;
};

[[noreturn]] __attribute__((cold)) void Refuse(std::initializer_list<Piece> cause);
[[noreturn]] __attribute__((cold)) void FailExpecting(const char *expected);

enum class Kind : uint8_t { kUnknown, kNone, kBool, kInt, kReal, kText, kType, kList, kTensor, kGraph };

struct RuleValue {
  Kind kind;
  uint16_t origin;  // The parameter that it came from, for messages; 0 for none.
  uint32_t size;    // Of a list or a text; of a tensor, 1 + its input slot, or 0.
  union {
    int64_t number;  // For an unknown value, a label that it keeps while the rule only moves it.
    double real;
    const char *letters;
    const RuleValue *items;
    const TensorInfo *info;
  };

  bool known() const { return kind != Kind::kUnknown; }
  bool none() const { return kind == Kind::kNone; }
  bool integral() const { return kind == Kind::kInt || kind == Kind::kBool; }
  bool Is(int64_t value) const { return kind == Kind::kInt && number == value; }

  int64_t AsInt() const { return integral() ? number : (FailExpecting("an integer"), 0); }
  double AsReal() const { return kind == Kind::kReal ? real : static_cast<double>(AsInt()); }
  std::string_view AsText() const { return {kind == Kind::kText ? letters : (FailExpecting("text"), ""), size}; }

  RuleValue From(uint16_t parameter) const {
    RuleValue item = *this;
    if (item.origin == 0) item.origin = parameter;
    return item;
  }

  // These need a list.
  RuleValue operator[](size_t index) const { return items[index].From(origin); }
  const RuleValue *begin() const { return items; }
  const RuleValue *end() const { return items + size; }
};

constexpr RuleValue kUnknown{Kind::kUnknown, 0, 0, {0}};
constexpr RuleValue kNone{Kind::kNone, 0, 0, {0}};

inline RuleValue Labelled(int64_t label) { return {Kind::kUnknown, 0, 0, {label}}; }
inline RuleValue Int(int64_t number) { return {Kind::kInt, 0, 0, {number}}; }
inline RuleValue Bool(bool truth) { return {Kind::kBool, 0, 0, {truth}}; }
inline RuleValue Type(DataType type) {
  return type == ge::DT_UNDEFINED ? kUnknown : RuleValue{Kind::kType, 0, 0, {type}};
}

inline RuleValue Real(double real) {
  RuleValue item{Kind::kReal, 0, 0, {0}};
  item.real = real;
  return item;
}
inline RuleValue Text(std::string_view text) {
  RuleValue item{Kind::kText, 0, static_cast<uint32_t>(text.size()), {0}};
  item.letters = text.data();
  return item;
}
inline RuleValue List(const RuleValue *items, size_t size) {
  RuleValue item{Kind::kList, 0, static_cast<uint32_t>(size), {0}};
  item.items = items;
  return item;
}
inline RuleValue TensorValue(const TensorInfo &info) {
  RuleValue item{Kind::kTensor, 0, 0, {0}};
  item.info = &info;
  return item;
}

// Memory for one evaluation. Most need no more than it holds itself.
class Scratch {
 public:
  Scratch() {}  // Unlike `= default`, this never zeroes the first block.

  // Uninitialised memory for `count` objects that need no destructor.
  template <typename T>
  T *Allocate(size_t count) {
    if ((allocated_ += count * sizeof(T)) > size_t{1} << 30) throw Fault("it needs more than 1 GiB");
    return arena_.Allocate<T>(count);
  }

  template <typename T>
  T &Copy(const T &value) {
    return *new (Allocate<T>(1)) T(value);
  }

  // The list of `make(0)` to `make(size - 1)`.
  template <typename Make>
  RuleValue NewList(size_t size, Make make) {
    RuleValue *items = Allocate<RuleValue>(size);
    for (size_t i = 0; i < size; ++i) items[i] = make(i);
    return List(items, size);
  }

  RuleValue NewText(std::string_view text);

 private:
  uint64_t first_block_[640];
  Arena arena_{first_block_};
  size_t allocated_ = 0;
};

}  // namespace esgen::infer
