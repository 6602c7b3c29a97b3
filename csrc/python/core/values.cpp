#include "values.h"

#include "arguments.h"
#include "esgen_check.h"
#include "natives.h"

namespace esgen::python {
namespace {

struct Converter {
  Ref operator()(int64_t number) const { return Ref::Take(PyLong_FromLongLong(number)); }
  Ref operator()(float number) const { return Ref::Take(PyFloat_FromDouble(number)); }
  Ref operator()(bool truth) const { return Ref::Share(truth ? Py_True : Py_False); }
  Ref operator()(const std::string &text) const { return Text(text); }
  Ref operator()(DataType type) const {
    return Ref::Take(PyObject_CallOneArg(classes.decode_data_type, (*this)(int64_t{type}).get()));
  }
  Ref operator()(const Tensor &tensor) const { return Wrap(tensor); }
  Ref operator()(const Encoded &) const { return Ref::Share(Py_None); }
  template <typename T>
  Ref operator()(const std::vector<T> &items) const {
    return List(items, [this](const T &item) { return (*this)(item); });
  }
};

struct Classifier {
  int operator()(int64_t) const { return ESGEN_INT; }
  int operator()(float) const { return ESGEN_FLOAT; }
  int operator()(bool) const { return ESGEN_BOOL; }
  int operator()(const std::string &) const { return ESGEN_STRING; }
  int operator()(DataType) const { return ESGEN_TYPE; }
  int operator()(const Tensor &) const { return ESGEN_TENSOR; }
  int operator()(const std::vector<int64_t> &) const { return ESGEN_LIST_INT; }
  int operator()(const std::vector<float> &) const { return ESGEN_LIST_FLOAT; }
  int operator()(const std::vector<bool> &) const { return ESGEN_LIST_BOOL; }
  int operator()(const std::vector<DataType> &) const { return ESGEN_LIST_TYPE; }
  int operator()(const std::vector<std::string> &) const { return ESGEN_LIST_STRING; }
  int operator()(const std::vector<Dims> &) const { return ESGEN_LIST_LIST_INT; }
  int operator()(const Encoded &) const { return -1; }
};

}  // namespace

Ref ToPython(const Value &value) { return std::visit(Converter(), value); }

int TypeOf(const Value &value) { return std::visit(Classifier(), value); }

Value ReadValue(const std::string &name, EsgenAttrType type, PyObject *object) {
  Scratch scratch;
  const Parameter parameter(scratch, nullptr, "attribute", name.c_str());
  if (type == ESGEN_STRING) return std::string(parameter.String(object));  // Unlike in a call, it may hold a NUL.
  return ToValue(type, parameter.Attribute(type, object));
}

}  // namespace esgen::python
