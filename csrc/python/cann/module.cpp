// esgen._cann. Every call into CANN runs without the GIL: GE's operator compiler runs Python on threads of its own,
// and would wait for it for ever.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>
#include <tuple>

#include "acl.h"
#include "engine.h"

namespace py = pybind11;

namespace esgen::cann {
namespace {

constexpr py::call_guard<py::gil_scoped_release> kWithoutGil;

// Data type, format, shape, and the address and size of memory that the caller keeps alive.
using Input = std::tuple<int, int, std::vector<int64_t>, uintptr_t, size_t>;

py::object Checked(PyObject *object) {
  if (!object) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

void TranslateFailure(std::exception_ptr exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Failure &failure) {
    const auto size = static_cast<Py_ssize_t>(failure.text.size());
    const py::object text = Checked(PyUnicode_DecodeUTF8(failure.text.data(), size, "replace"));
    const py::object type = py::module_::import("esgen.npu.extension").attr("CannError");
    py::set_error(type, type(failure.call, failure.code, text.attr("strip")()));
  }
}

// The outputs are copied, so that they outlive the session and GE.
py::list RunGraph(Handle session, uint32_t id, const std::vector<Input> &inputs) {
  std::vector<engine::HostTensor> tensors;
  for (const auto &[data_type, format, shape, address, size] : inputs) {
    tensors.push_back({data_type, format, shape, reinterpret_cast<const uint8_t *>(address), size, nullptr});
  }
  {
    const py::gil_scoped_release unlocked;
    tensors = engine::RunGraph(session, id, tensors);
  }
  py::list outputs;
  for (engine::HostTensor &tensor : tensors) {
    const py::object bytes = Checked(PyByteArray_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(tensor.size)));
    char *target = PyByteArray_AsString(bytes.ptr());
    outputs.append(py::make_tuple(tensor.data_type, tensor.format, tensor.shape, bytes));
    const py::gil_scoped_release unlocked;
    if (tensor.size > 0) std::memcpy(target, tensor.data, tensor.size);
    tensor.owner.reset();
  }
  return outputs;
}

py::object DumpPath(int dump_type) {
  std::optional<std::string> path;
  {
    const py::gil_scoped_release unlocked;
    path = acl::DumpPath(dump_type);
  }
  return path ? py::object(py::bytes(*path)) : py::none();
}

void BindEngine(py::module_ &module) {
  module.def("initialize_engine", engine::Initialize, kWithoutGil);
  module.def("finalize_engine", engine::Finalize, kWithoutGil);
  module.def("open_session", engine::OpenSession, kWithoutGil);
  module.def("close_session", engine::CloseSession, kWithoutGil);
  module.def("add_graph", engine::AddGraph, kWithoutGil);
  module.def("add_graph_file", engine::AddGraphFile, kWithoutGil);
  module.def("remove_graph", engine::RemoveGraph, kWithoutGil);
  module.def("compile", engine::Compile, kWithoutGil);
  module.def("run_graph", RunGraph);
}

void BindAcl(py::module_ &module) {
  module.def("initialize_acl", acl::Initialize, kWithoutGil);
  module.def("finalize_acl", acl::Finalize, kWithoutGil);
  module.def("device_count", acl::DeviceCount, kWithoutGil);
  module.def("soc_version", acl::SocVersion, kWithoutGil);
  module.def("open_device", acl::OpenDevice, kWithoutGil);
  module.def("close_device", acl::CloseDevice, kWithoutGil);
  module.def("make_current", acl::MakeCurrent, kWithoutGil);
  module.def("synchronize_device", acl::SynchronizeDevice, kWithoutGil);
  module.def("create_stream", acl::CreateStream, kWithoutGil);
  module.def("synchronize_stream", acl::SynchronizeStream, kWithoutGil);
  module.def("destroy_stream", acl::DestroyStream, kWithoutGil);
  module.def("allocate", acl::Allocate, kWithoutGil);
  module.def("free", acl::Free, kWithoutGil);
  module.def("copy_to_device", acl::CopyToDevice, kWithoutGil);
  module.def("copy_to_host", acl::CopyToHost, kWithoutGil);
  module.def("copy_on_device", acl::CopyOnDevice, kWithoutGil);
  module.def("start_argument_dump", acl::StartArgumentDump, kWithoutGil);
  module.def("stop_argument_dump", acl::StopArgumentDump, kWithoutGil);
  module.def("dump_path", DumpPath);
}

}  // namespace
}  // namespace esgen::cann

PYBIND11_MODULE(_cann, module) {
  py::register_local_exception_translator(esgen::cann::TranslateFailure);
  esgen::cann::BindEngine(module);
  esgen::cann::BindAcl(module);
}
