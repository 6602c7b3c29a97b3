// References, errors and text on Python's C API. Operator calls use it directly, since they must cost a fraction of
// one pybind11 dispatch.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <string_view>
#include <utility>

#include "esgen_error.h"

namespace esgen::python {

// Thrown once a Python exception is set.
struct Raised {};

// An owned reference.
class Ref {
 public:
  Ref() = default;
  Ref(Ref &&other) noexcept : object_(other.release()) {}
  Ref &operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  // Takes what a C API function returned, and throws if that failed.
  static Ref Take(PyObject *result) {
    if (result == nullptr) throw Raised{};
    return Ref(result);
  }
  static Ref Share(PyObject *object) { return Ref(Py_XNewRef(object)); }

  PyObject *get() const { return object_; }
  PyObject *release() { return std::exchange(object_, nullptr); }

 private:
  explicit Ref(PyObject *object) : object_(object) {}

  PyObject *object_ = nullptr;
};

// The Python side of the extension. Each is set once, while esgen is imported, and lives as long as the process.
struct Classes {
  PyObject *graph_error;
  PyObject *data_type;
  PyObject *decode_data_type;  // int -> DataType
  PyObject *wrap_tensor;       // _core.Tensor -> esgen.Tensor
  PyObject *convert_operand;   // anything tensor-like -> _core.Tensor
  PyObject *convert_as_cann;   // The same, by CANN's rules for numbers.
  PyObject *builder;           // esgen.GraphBuilder
  PyTypeObject *holder;        // esgen.TensorHolder
};
extern Classes classes;

[[noreturn]] void Raise(PyObject *type, std::initializer_list<Piece> message);

// Sets the Python exception for the C++ one that is being handled. Returns null.
PyObject *RaiseCurrent() noexcept;

// Files may hold names that are not UTF-8; their bytes survive as surrogates.
Ref Text(std::string_view text);

// A list of `convert(item)`.
template <typename Items, typename Convert>
Ref List(const Items &items, Convert convert) {
  Ref list = Ref::Take(PyList_New(static_cast<Py_ssize_t>(items.size())));
  Py_ssize_t index = 0;
  for (const auto &item : items) PyList_SET_ITEM(list.get(), index++, convert(item).release());
  return list;
}

}  // namespace esgen::python
