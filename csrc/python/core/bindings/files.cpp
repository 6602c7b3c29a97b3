// What esgen.graph.files offers.
#include <algorithm>

#include "bindings.h"
#include "infer/inference.h"
#include "io/air/values.h"
#include "io/air/weights.h"
#include "io/file.h"
#include "io/formats.h"

namespace esgen::python {
namespace {

std::vector<DescPtr> DescsOf(Node &node) {
  std::vector<DescPtr> descs;
  for (size_t slot = 0; slot < node.inputs.size() + node.outputs.size(); ++slot)
    descs.push_back(infer::CurrentDesc(node, slot));
  return descs;
}

bool HasDescsOf(Node &node, Node &other, bool once_saved) {
  const std::vector<DescPtr> own = once_saved ? infer::DescsToSave(node) : DescsOf(node), wanted = DescsOf(other);
  const auto is_equal = [](const DescPtr &a, const DescPtr &b) {
    return air::EncodeDesc(Deref(a)) == air::EncodeDesc(Deref(b));
  };
  return node.inputs.size() == other.inputs.size() &&
         std::equal(own.begin(), own.end(), wanted.begin(), wanted.end(), is_equal);
}

py::list FormatsToSave(Node &node) {
  const std::vector<DescPtr> changed = infer::DescsToSave(node);
  return Map(changed.empty() ? DescsOf(node) : changed, [](const DescPtr &desc) { return int{Deref(desc).format}; });
}

bool IsFromCompiler(const py::bytes &path) {
  const io::FileFormat format = io::FormatOf(io::InputFile(ReadPath(path)).Read(0, io::kHeadSize));
  return format == io::FileFormat::kProtoDump || format == io::FileFormat::kOm;
}

void SaveModel(const py::bytes &path, const std::string &weight_folder, const py::list &weights,
               const py::function &encode) {
  air::SaveModel(ReadPath(path), weight_folder, INT64_MAX, [&](io::AtomicFile &file, air::WeightWriter &writer) {
    const auto store = [&](py::handle view) {
      const py::buffer_info bytes = view.cast<py::buffer>().request();
      return Str(writer.Add({static_cast<const char *>(bytes.ptr), static_cast<size_t>(bytes.size * bytes.itemsize)}));
    };
    const py::bytes content = encode(Map(weights, store));
    file.Write(std::string_view(content));
  });
}

}  // namespace

void BindFiles(py::module_ &module) {
  module.def("has_descs_of", HasDescsOf);
  module.def("save_model", SaveModel);
  module.def("formats_to_save", FormatsToSave);
  module.def("is_from_compiler", IsFromCompiler);
}

}  // namespace esgen::python
