// Reads Python arguments as C values, and says which one is at fault when that fails.
#pragma once

#include <forward_list>

#include "core/arena.h"
#include "core/value.h"
#include "esgen_op.h"
#include "objects.h"

namespace esgen::python {

// Keeps what the values of one call point to.
class Scratch {
 public:
  // Zeroed.
  template <typename T>
  T *Array(size_t count) {
    return static_cast<T *>(std::memset(arena_.Allocate<T>(count), 0, count * sizeof(T)));
  }
  PyObject *Keep(Ref object);
  Tensor *Keep(Tensor tensor) { return &tensors_.emplace_front(std::move(tensor)); }

 private:
  uint64_t first_block_[128];
  Arena arena_{first_block_};
  std::vector<Ref> objects_;
  std::forward_list<Tensor> tensors_;
};

// A sequence's items, which code that runs meanwhile cannot change.
struct Items {
  PyObject *const *first;
  size_t size;

  PyObject *const *begin() const { return first; }
  PyObject *const *end() const { return first + size; }
};

// One parameter. Its errors read "<op>: <kind> '<name>' <cause>", or "<kind> '<name>' <cause>" outside an operator.
class Parameter {
 public:
  Parameter(Scratch &scratch, const char *op, const char *kind, const char *name)
      : scratch_(scratch), op_(op), kind_(kind), name_(name) {}

  int64_t Int(PyObject *object) const;
  float Float(PyObject *object) const;
  bool Bool(PyObject *object) const;
  DataType Type(PyObject *object) const;
  // Followed by a NUL.
  std::string_view String(PyObject *object) const;
  Items Sequence(PyObject *object, const char *expected) const;
  EsgenValue Attribute(EsgenAttrType type, PyObject *object) const;

  // An array of `read(item)`, with its length.
  template <typename T, typename Read>
  EsgenValue ListOf(PyObject *object, const char *expected, Read read) const {
    const Items items = Sequence(object, expected);
    T *elements = scratch_.Array<T>(items.size);
    Parameter element = *this;
    for (size_t i = 0; i < items.size; ++i) {
      element.position_ = static_cast<int64_t>(i);
      read(element, items.first[i], elements[i]);
    }
    return {elements, static_cast<int64_t>(items.size), nullptr, 0};
  }

  [[noreturn]] void Refuse(PyObject *error, std::initializer_list<Piece> cause) const;
  [[noreturn]] void RefuseType(PyObject *object, const char *expected) const;
  // Puts this parameter's name before the TypeError or ValueError that is set. Any other passes unchanged.
  [[noreturn]] void Blame() const;

 private:
  const char *CString(PyObject *object) const;

  Scratch &scratch_;
  const char *op_;
  const char *kind_;
  const char *name_;
  int64_t position_ = -1;  // Within a list.
};

}  // namespace esgen::python
