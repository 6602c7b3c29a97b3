#include "arguments.h"
#include "bindings.h"
#include "esgen_check.h"
#include "values.h"

namespace esgen::python {

int64_t ReadInt(const char *name, py::handle object) {
  Scratch scratch;
  return Parameter(scratch, nullptr, "parameter", name).Int(object.ptr());
}

std::string ReadString(const char *name, py::handle object) {
  Scratch scratch;
  return std::string(Parameter(scratch, nullptr, "parameter", name).String(object.ptr()));
}

std::string ReadPath(const py::bytes &bytes) {
  std::string path = bytes;
  if (path.find('\0') != path.npos) throw py::value_error("the path holds a NUL character");
  return path;
}

Dims ReadDims(py::handle object) {
  Scratch scratch;
  return ListOf<int64_t>(Parameter(scratch, nullptr, "parameter", "shape").Attribute(ESGEN_LIST_INT, object.ptr()));
}

DataType ReadDataType(py::handle object) {
  Scratch scratch;
  return Parameter(scratch, nullptr, "parameter", "data_type").Type(object.ptr());
}

Format ReadFormat(py::handle object) {
  Scratch scratch;
  const Parameter parameter(scratch, nullptr, "parameter", "format");
  if (Py_TYPE(object.ptr()) == reinterpret_cast<PyTypeObject *>(classes.data_type)) {
    parameter.RefuseType(object.ptr(), "a Format");
  }
  return CheckedFormat(parameter.Int(object.ptr()));
}

Holder &ReadHolder(const char *name, py::handle object) {
  Scratch scratch;
  Holder *holder = AsHolder(object.ptr());
  if (holder == nullptr) Parameter(scratch, nullptr, "parameter", name).RefuseType(object.ptr(), "a TensorHolder");
  return *holder;
}

Attr ReadAttr(py::handle name, int type, py::handle value) {
  std::string key = ReadString("attr_name", name);
  if (key.empty()) Fail({"an attribute's name cannot be empty"});
  Value read = ReadValue(key, static_cast<EsgenAttrType>(type), value.ptr());
  return {std::move(key), std::move(read)};
}

}  // namespace esgen::python
