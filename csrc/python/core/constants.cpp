#include "constants.h"

#include <algorithm>

#include "esgen_check.h"
#include "holder.h"
#include "natives.h"

namespace esgen::python {
namespace {

template <typename T>
Tensor TensorOf(DataType type, Dims shape, const T *elements, size_t count) {
  return MakeTensor(type, ge::FORMAT_ND, std::move(shape), Blob::Copy(elements, count * sizeof(T)));
}

Items ItemsOf(PyObject *object) {
  if ((!PyList_Check(object) && !PyTuple_Check(object)) || Py_SIZE(object) > kMaxCount) return {nullptr, 0};
  return {PySequence_Fast_ITEMS(object), static_cast<size_t>(Py_SIZE(object))};
}

bool IsListOfInts(PyObject *object) {
  const Items items = ItemsOf(object);
  return (PyList_CheckExact(object) || PyTuple_CheckExact(object)) && Py_SIZE(object) <= kMaxCount &&
         std::all_of(items.begin(), items.end(), [](PyObject *item) { return PyLong_CheckExact(item); });
}

Tensor Unwrap(const Parameter &parameter, PyObject *object, PyObject *converted) {
  if (converted == nullptr) parameter.Blame();
  std::optional<Tensor> tensor = AsTensor(Ref::Take(converted).get());
  if (!tensor) parameter.RefuseType(object, "a TensorHolder, a number, a list of numbers or an array");
  return std::move(*tensor);
}

}  // namespace

bool IsUntyped(PyObject *object) {
  for (int depth = 0; depth < 64 && ItemsOf(object).begin() != ItemsOf(object).end(); ++depth)
    object = *ItemsOf(object).begin();
  return PyLong_CheckExact(object) || PyFloat_CheckExact(object) || PyBool_Check(object) || PyRange_Check(object) ||
         PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

PyObject *FirstHolderIn(PyObject *object) {
  for (PyObject *item : ItemsOf(object)) {
    if (!PyLong_CheckExact(item) && !PyFloat_CheckExact(item) && AsHolder(item) != nullptr) return item;
  }
  return nullptr;
}

// Numbers and flat lists of ints (shapes, axes) are common, so they are converted without calling Python.
Tensor ReadConstant(const Parameter &parameter, PyObject *object, DataType type) {
  if (type == ge::DT_BOOL)  // Only what is not a bool already is read as one.
    parameter.Refuse(PyExc_ValueError, {"cannot be used: a number does not fit DT_BOOL; use True or False, or Cast"});
  const auto wants = [&](DataType own) { return type == own || type == ge::DT_UNDEFINED; };
  if (PyLong_CheckExact(object) && wants(ge::DT_INT64)) {
    const int64_t number = parameter.Int(object);
    return TensorOf(ge::DT_INT64, {}, &number, 1);
  }
  if ((PyFloat_CheckExact(object) || PyLong_CheckExact(object)) && wants(ge::DT_FLOAT)) {
    const float number = parameter.Float(object);
    return TensorOf(ge::DT_FLOAT, {}, &number, 1);
  }
  if (wants(ge::DT_INT64) && IsListOfInts(object)) {
    const EsgenValue list = parameter.Attribute(ESGEN_LIST_INT, object);
    return TensorOf(ge::DT_INT64, {list.number}, static_cast<const int64_t *>(list.data), list.number);
  }
  PyObject *converted = type == ge::DT_UNDEFINED ? PyObject_CallOneArg(classes.convert_operand, object)
                                                 : PyObject_CallFunction(classes.convert_operand, "Oi", object, type);
  return Unwrap(parameter, object, converted);
}

Tensor ReadCannConstant(const Parameter &parameter, PyObject *object) {
  return Unwrap(parameter, object, PyObject_CallOneArg(classes.convert_as_cann, object));
}

}  // namespace esgen::python
