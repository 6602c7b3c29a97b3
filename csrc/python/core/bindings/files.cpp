// What esgen.graph.files offers.
#include <algorithm>

#include "bindings.h"
#include "infer/inference.h"
#include "io/air/values.h"
#include "io/file.h"
#include "io/formats.h"
#include "viewer.h"

namespace esgen::python {
namespace {

bool IsSavedWithDescsOf(Node &node, const Node &other) {
  const std::vector<DescPtr> descs = infer::DescsToSave(node);
  if (descs.empty() || node.inputs.size() != other.inputs.size() || node.outputs.size() != other.outputs.size())
    return false;
  auto next = descs.begin();
  const auto is_equal = [&](const auto &slot) {
    return air::EncodeDesc(Deref(*next++)) == air::EncodeDesc(Deref(slot.desc));
  };
  return std::all_of(other.inputs.begin(), other.inputs.end(), is_equal) &&
         std::all_of(other.outputs.begin(), other.outputs.end(), is_equal);
}

bool IsFromCompiler(const py::bytes &path) {
  const io::FileFormat format = io::FormatOf(io::InputFile(ReadPath(path)).Read(0, io::kHeadSize));
  return format == io::FileFormat::kProtoDump || format == io::FileFormat::kOm;
}

}  // namespace

void BindFiles(py::module_ &module) {
  module.def("is_saved_with_descs_of", IsSavedWithDescsOf);
  module.def("viewer_model", [](const Graph &graph) { return py::bytes(ViewerModel(graph)); });
  module.def("is_from_compiler", IsFromCompiler);
}

}  // namespace esgen::python
