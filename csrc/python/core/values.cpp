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

}  // namespace

Ref ToPython(const Value &value) { return std::visit(Converter(), value); }

Value ReadValue(const std::string &name, EsgenAttrType type, PyObject *object) {
  Scratch scratch;
  const Parameter parameter(scratch, nullptr, "attribute", name.c_str());
  if (type == ESGEN_STRING) return std::string(parameter.String(object));  // Unlike in a call, it may hold a NUL.
  return ToValue(type, parameter.Attribute(type, object));
}

}  // namespace esgen::python
