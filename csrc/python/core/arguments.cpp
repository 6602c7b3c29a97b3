#include "arguments.h"

#include <cmath>
#include <cstring>

#include "esgen_check.h"
#include "holder.h"
#include "natives.h"

namespace esgen::python {
namespace {

bool IsNumPyBool(PyObject *object) {
  const std::string_view name = Py_TYPE(object)->tp_name;
  return name == "numpy.bool" || name == "numpy.bool_";
}

// CANN's classes have the same names as ours, so the message must name the package.
bool IsFromCann(PyObject *object) {
  const Ref module = Ref::Take(PyObject_GetAttrString(reinterpret_cast<PyObject *>(Py_TYPE(object)), "__module__"));
  const char *name = PyUnicode_Check(module.get()) ? PyUnicode_AsUTF8(module.get()) : nullptr;
  return name != nullptr && std::strncmp(name, "ge.", 3) == 0;
}

}  // namespace

PyObject *Scratch::Keep(Ref object) {
  if (objects_.empty()) objects_.reserve(8);
  return objects_.emplace_back(std::move(object)).get();
}

void Parameter::Refuse(PyObject *error, std::initializer_list<Piece> cause) const {
  PyErr_Clear();
  Raise(error, {op_ != nullptr ? Concatenate({op_, ": "}) : "", kind_, " '", name_, "' ",
                position_ < 0 ? "" : Concatenate({"at position ", position_, " "}), Concatenate(cause)});
}

void Parameter::RefuseType(PyObject *object, const char *expected) const {
  PyErr_Clear();
  const char *given = object == Py_None ? "None" : Py_TYPE(object)->tp_name;
  if (IsFromCann(object)) {
    Refuse(PyExc_TypeError, {"is a ", given, " of CANN's ge package, which does not mix with esgen"});
  }
  Refuse(PyExc_TypeError, {"must be ", expected, ", not ", given});
}

void Parameter::Blame() const {
  const bool is_type_error = PyErr_ExceptionMatches(PyExc_TypeError);
  if (!is_type_error && !PyErr_ExceptionMatches(PyExc_ValueError)) throw Raised{};
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  PyObject *cause = scratch_.Keep(Ref::Take(PyObject_Str(Ref::Take(error).get())));
  Refuse(is_type_error ? PyExc_TypeError : PyExc_ValueError, {"cannot be used: ", String(cause)});
}

int64_t Parameter::Int(PyObject *object) const {
  if (!PyLong_Check(object) && !PyIndex_Check(object)) RefuseType(object, "an int");
  int overflow;
  const int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow != 0) Refuse(PyExc_ValueError, {"does not fit a signed 64-bit integer"});
  if (number == -1 && PyErr_Occurred()) Blame();
  return number;
}

float Parameter::Float(PyObject *object) const {
  const double wide = PyFloat_AsDouble(object);
  const bool failed = wide == -1 && PyErr_Occurred();
  if (failed && PyErr_ExceptionMatches(PyExc_TypeError)) RefuseType(object, "a float");
  if (failed && !PyErr_ExceptionMatches(PyExc_OverflowError)) Blame();
  const float narrow = static_cast<float>(wide);
  if (failed || (std::isinf(narrow) && !std::isinf(wide))) Refuse(PyExc_ValueError, {"does not fit a 32-bit float"});
  return narrow;
}

bool Parameter::Bool(PyObject *object) const {
  if (PyBool_Check(object)) return object == Py_True;
  if (IsNumPyBool(object)) return PyObject_IsTrue(object) == 1;
  if (!PyIndex_Check(object)) RefuseType(object, "a bool");
  const int64_t number = Int(object);
  if (number != 0 && number != 1) Refuse(PyExc_ValueError, {"must be True or False, not ", number});
  return number == 1;
}

DataType Parameter::Type(PyObject *object) const {
  if (Py_TYPE(object) != reinterpret_cast<PyTypeObject *>(classes.data_type) && !PyLong_CheckExact(object)) {
    RefuseType(object, "a DataType");
  }
  const int64_t number = Int(object);
  if (!IsDataType(number)) Refuse(PyExc_ValueError, {"holds ", number, ", which is no data type"});
  return static_cast<DataType>(number);
}

std::string_view Parameter::String(PyObject *object) const {
  if (!PyUnicode_Check(object)) RefuseType(object, "a str");
  Py_ssize_t size;
  if (const char *text = PyUnicode_AsUTF8AndSize(object, &size)) return {text, static_cast<size_t>(size)};
  PyErr_Clear();
  PyObject *bytes = PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape");
  if (bytes == nullptr) Refuse(PyExc_ValueError, {"holds a surrogate, which UTF-8 cannot encode"});
  scratch_.Keep(Ref::Take(bytes));
  return {PyBytes_AS_STRING(bytes), static_cast<size_t>(PyBytes_GET_SIZE(bytes))};
}

const char *Parameter::CString(PyObject *object) const {
  const std::string_view text = String(object);
  if (text.find('\0') != text.npos) Refuse(PyExc_ValueError, {"holds a NUL character"});
  return text.data();
}

Items Parameter::Sequence(PyObject *object, const char *expected) const {
  const bool only_indexes = PyUnicode_Check(object) || PyBytes_Check(object) || AsHolder(object) != nullptr;
  if (!PySequence_Check(object) || only_indexes) RefuseType(object, expected);
  const Py_ssize_t size = PySequence_Size(object);
  if (size < 0 && !PyErr_ExceptionMatches(PyExc_OverflowError)) Blame();
  if (size < 0 || size > kMaxCount) Refuse(PyExc_ValueError, {"has more than ", kMaxCount, " items"});
  PyObject *tuple = scratch_.Keep(Ref::Take(PySequence_Tuple(object)));
  return {&PyTuple_GET_ITEM(tuple, 0), static_cast<size_t>(PyTuple_GET_SIZE(tuple))};
}

EsgenValue Parameter::Attribute(EsgenAttrType type, PyObject *object) const {
  using P = const Parameter &;
  switch (type) {
    case ESGEN_INT:
      return {nullptr, Int(object), nullptr, 0};
    case ESGEN_FLOAT:
      return {nullptr, 0, nullptr, Float(object)};
    case ESGEN_BOOL:
      return {nullptr, Bool(object), nullptr, 0};
    case ESGEN_STRING:
      return {CString(object), 0, nullptr, 0};
    case ESGEN_TYPE:
      return {nullptr, Type(object), nullptr, 0};
    case ESGEN_TENSOR: {
      std::optional<Tensor> tensor = AsTensor(object);
      if (!tensor) RefuseType(object, "a Tensor");
      return {scratch_.Keep(std::move(*tensor)), 0, nullptr, 0};
    }
    case ESGEN_LIST_INT:
      return ListOf<int64_t>(object, "a list of ints", [](P p, PyObject *item, auto &out) { out = p.Int(item); });
    case ESGEN_LIST_FLOAT:
      return ListOf<float>(object, "a list of floats", [](P p, PyObject *item, auto &out) { out = p.Float(item); });
    case ESGEN_LIST_BOOL:
      return ListOf<bool>(object, "a list of bools", [](P p, PyObject *item, auto &out) { out = p.Bool(item); });
    case ESGEN_LIST_TYPE:
      return ListOf<C_DataType>(object, "a list of DataTypes",
                                [](P p, PyObject *item, auto &out) { out = static_cast<C_DataType>(p.Type(item)); });
    case ESGEN_LIST_STRING:
      return ListOf<const char *>(object, "a list of strs",
                                  [](P p, PyObject *item, auto &out) { out = p.CString(item); });
    case ESGEN_LIST_LIST_INT:
      break;
  }
  const EsgenValue rows = ListOf<EsgenValue>(
      object, "a list of lists of ints", [](P p, PyObject *row, auto &out) { out = p.Attribute(ESGEN_LIST_INT, row); });
  auto *starts = scratch_.Array<const int64_t *>(rows.number);
  auto *sizes = scratch_.Array<int64_t>(rows.number);
  for (int64_t i = 0; i < rows.number; ++i) {
    const EsgenValue &row = static_cast<const EsgenValue *>(rows.data)[i];
    starts[i] = static_cast<const int64_t *>(row.data);
    sizes[i] = row.number;
  }
  return {starts, rows.number, sizes, 0};
}

}  // namespace esgen::python
