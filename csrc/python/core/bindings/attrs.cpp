#include "bindings.h"
#include "values.h"

namespace esgen::python {

void BindAttrs(py::module_ &module) {
  py::class_<Attrs>(module, "Attrs")
      .def(py::init())
      .def(py::init<const Attrs &>())
      .def("values",
           [](const Attrs &self) {
             py::dict values;
             for (const Attr &attr : Attrs(self)) values[Str(attr.name)] = Object(ToPython(attr.value));
             return values;
           })
      .def("types",
           [](const Attrs &self) {
             py::dict types;
             for (const Attr &attr : self) {
               const auto type = TypeOf(attr.value);
               types[Str(attr.name)] = type ? static_cast<int>(*type) : 0;
             }
             return types;
           })
      .def("encoded",
           [](const Attrs &self) {
             py::dict encoded;
             for (const Attr &attr : self) {
               if (const auto *value = std::get_if<Encoded>(&attr.value))
                 encoded[Str(attr.name)] = py::bytes(value->attr_def);
             }
             return encoded;
           })
      .def("find",
           [](const Attrs &self, py::handle name) -> py::object {
             const Value *value = self.Find(ReadString("attr_name", name));
             if (value == nullptr) return py::none();
             return py::make_tuple(Object(ToPython(Value(*value))));
           })
      .def("set", [](Attrs &self, py::handle name, int type, py::handle value) {
        Attr attr = ReadAttr(name, type, value);
        self.Set(attr.name, std::move(attr.value));
      });
}

}  // namespace esgen::python
