// `esgen._core`.
#include "bindings.h"
#include "call.h"
#include "holder.h"
#include "scope.h"

namespace esgen::python {
namespace {

PyObject *Forever(py::object object) { return object.release().ptr(); }

void BindClasses(py::module_ &module) {
  const py::module_ enums = py::module_::import("esgen.graph.enums");
  classes.data_type = Forever(enums.attr("DataType"));
  classes.decode_data_type = Forever(enums.attr("decode_data_type"));
  classes.graph_error = Forever(py::module_::import("esgen.graph.errors").attr("GraphError"));
  module.def("use_tensor_class", [](const py::object &wrap, const py::object &convert, const py::object &as_cann) {
    classes.wrap_tensor = Forever(wrap);
    classes.convert_operand = Forever(convert);
    classes.convert_as_cann = Forever(as_cann);
  });

  InitHolderType(kArithmetic);
  module.attr("Holder") = py::handle(reinterpret_cast<PyObject *>(&holder_type));
  module.def("use_builder_classes", [](const py::type &builder, const py::type &holder) {
    classes.builder = Forever(builder);
    classes.holder = reinterpret_cast<PyTypeObject *>(Forever(holder));
  });

  current_scope = Ref::Take(PyContextVar_New("esgen.scope", nullptr)).release();
  module.attr("current_scope") = py::handle(current_scope);
}

void TranslateException(std::exception_ptr error) {
  try {
    std::rethrow_exception(error);
  } catch (const py::builtin_exception &) {
    throw;
  } catch (const py::error_already_set &) {
    throw;
  } catch (...) {
    RaiseCurrent();
  }
}

}  // namespace

}  // namespace esgen::python

PYBIND11_MODULE(_core, module) {
  using namespace esgen::python;
  py::options options;
  options.disable_function_signatures();
  py::register_local_exception_translator(TranslateException);
  BindClasses(module);
  BindAttrs(module);
  BindTensors(module);
  BindNode(module);
  BindGraph(module);
  BindFiles(module);
  BindBuilder(module);
  BindPasses(module);
  BindPreparation(module);
  BindBridge(module);
  BindEdits(module);
  BindInference(module);
  BindOperators(module);
  BindBinding(module);
}
