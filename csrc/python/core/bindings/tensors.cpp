#include "bindings.h"
#include "values.h"

namespace esgen::python {
namespace {

Dims ReadShape(py::handle object) {
  Dims shape = ReadDims(object);
  CheckShape(shape);
  return shape;
}

py::list Ints(const Dims &dims) {
  return Map(dims, [](int64_t size) { return size; });
}

}  // namespace

void BindTensors(py::module_ &module) {
  using Desc = TensorDesc;
  py::class_<Desc>(module, "Desc")
      .def(py::init())
      .def(py::init<const Desc &>())
      .def_readonly("attrs", &Desc::attrs)
      .def_readonly("has_origin_format", &Desc::origin_format_is_set)
      .def_property_readonly("has_origin_shape", [](const Desc &self) { return self.origin_shape.has_value(); })
      .def_property(
          "name", [](const Desc &self) { return Str(self.name); },
          [](Desc &self, py::handle value) { self.name = ReadString("name", value); })
      .def_property(
          "placement", [](const Desc &self) { return self.placement.value_or(ge::kPlacementHost); },
          [](Desc &self, py::handle value) { self.placement = ReadInt("placement", value); })
      .def_property(
          "shape_range", [](const Desc &self) { return Map(self.shape_range.value_or(std::vector<Dims>()), Ints); },
          [](Desc &self, py::handle value) {
            self.shape_range = std::get<std::vector<Dims>>(ReadValue("shape_range", ESGEN_LIST_LIST_INT, value.ptr()));
          })
      .def_property(
          "data_type", [](const Desc &self) { return int{self.dtype}; },
          [](Desc &self, py::handle value) {
            self.dtype = ReadDataType(value);
            self.dtype_from = Source::kUser;
          })
      .def_property(
          "format", [](const Desc &self) { return int{self.format}; },
          [](Desc &self, py::handle value) {
            self.format = ReadFormat(value);
            self.format_from = Source::kUser;
          })
      .def_property(
          "origin_format", [](const Desc &self) { return int{self.origin_format}; },
          [](Desc &self, py::handle value) {
            self.origin_format = ReadFormat(value);
            self.origin_format_is_set = true;
          })
      .def_property(
          "shape", [](const Desc &self) { return Ints(self.shape); },
          [](Desc &self, py::handle value) {
            self.shape = ReadShape(value);
            self.shape_from = Source::kUser;
          })
      .def_property(
          "origin_shape", [](const Desc &self) { return Ints(self.origin_shape.value_or(Dims())); },
          [](Desc &self, py::handle value) { self.origin_shape = ReadShape(value); })
      .def_property(
          "origin_symbol_shape", [](const Desc &self) { return Map(self.origin_symbol_shape, Str); },
          [](Desc &self, py::handle value) {
            self.origin_symbol_shape =
                std::get<std::vector<std::string>>(ReadValue("origin_symbol_shape", ESGEN_LIST_STRING, value.ptr()));
          });

  module.def("byte_size",
             [](py::handle type, py::handle shape) { return ByteSize(ReadDataType(type), ReadDims(shape)); });
  // The buffer is writable only so that esgen.Tensor can fill a new one; it hands out read-only views.
  py::class_<Tensor>(module, "Tensor", py::buffer_protocol())
      .def(py::init())
      .def_static("allocate",
                  [](py::handle data_type, py::handle format, py::handle shape) {
                    const DataType type = ReadDataType(data_type);
                    const Dims dims = ReadDims(shape);
                    uint8_t *writable;
                    return MakeTensor(type, ReadFormat(format), dims, Blob::Allocate(ByteSize(type, dims), writable));
                  })
      .def_static("read",
                  [](const py::bytes &path, py::handle data_type, py::handle format, py::handle shape) {
                    const auto arguments =
                        std::tuple(ReadPath(path), ReadDataType(data_type), ReadFormat(format), ReadDims(shape));
                    const py::gil_scoped_release unlocked;
                    return std::apply(ReadTensor, arguments);
                  })
      .def("desc", [](const Tensor &self) { return Deref(self.desc); })
      .def("with_desc", [](const Tensor &self, const Desc &desc) { return Tensor{esgen::Declare(desc), self.bytes}; })
      .def_buffer([](const Tensor &self) {
        static uint8_t nothing;
        uint8_t *bytes = self.bytes.size == 0 ? &nothing : const_cast<uint8_t *>(self.bytes.data.get());
        return py::buffer_info(bytes, static_cast<py::ssize_t>(self.bytes.size));
      });
}

}  // namespace esgen::python
