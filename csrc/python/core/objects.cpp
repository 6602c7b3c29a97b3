#include "objects.h"

#include <system_error>

namespace esgen::python {
namespace {

PyObject *Decode(std::string_view text) {
  return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
}

void SetError(PyObject *type, PyObject *value) {
  if (value != nullptr) PyErr_SetObject(type, value);
  Py_XDECREF(value);
}

}  // namespace

Classes classes;

void Raise(PyObject *type, std::initializer_list<Piece> message) {
  SetError(type, Decode(Concatenate(message)));
  throw Raised{};
}

PyObject *RaiseCurrent() noexcept {
  try {
    throw;
  } catch (const Raised &) {
  } catch (const std::system_error &error) {
    // With the number, OSError picks its subclass.
    SetError(PyExc_OSError, Py_BuildValue("(iN)", error.code().value(), Decode(error.what())));
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const TypeError &error) {
    SetError(PyExc_TypeError, Decode(error.what()));
  } catch (const std::exception &error) {
    SetError(classes.graph_error, Decode(error.what()));
  }
  return nullptr;
}

Ref Text(std::string_view text) { return Ref::Take(Decode(text)); }

}  // namespace esgen::python
