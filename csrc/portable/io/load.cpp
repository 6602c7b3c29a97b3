#include "io/load.h"

#include <algorithm>

#include "esgen_error.h"
#include "io/air/decoder.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/save_fixups.h"
#include "io/air/values.h"
#include "io/dump/parser.h"
#include "io/file_constants.h"
#include "io/formats.h"
#include "io/om.h"

namespace esgen {
namespace {

constexpr uint64_t kMaxDumpSize = uint64_t{8} << 30;  // Text takes up to four times the room.

void CheckSize(io::FileFormat format, uint64_t size) {
  if (format == io::FileFormat::kProtoDump && size > kMaxDumpSize) Fail({"the dump is over the limit of 8 GiB"});
  const bool is_air = format != io::FileFormat::kProtoDump && format != io::FileFormat::kOm;
  if (is_air && size > INT32_MAX) wire::Damaged("it is larger than 2 GiB");
}

// Late in compiling, GE empties a constant's tensor instead of leaving it out. Only its descriptor is still true.
void DropEmptiedValues(const Graph &root) {
  for (const Graph *graph : air::GraphTree(root)) {
    for (Node *node : graph->Nodes()) {
      const Tensor *value = node->IsConstant() ? node->attrs.Get<Tensor>(air::kTensorAttr) : nullptr;
      if (value == nullptr || value->bytes.size > 0) continue;
      const Dims &shape = Deref(value->desc).shape;
      if (std::count(shape.begin(), shape.end(), 0) > 0) continue;
      for (Output &output : node->outputs) {
        if (Deref(output.desc).shape.empty()) output.desc = value->desc;
      }
      node->attrs.Erase(air::kTensorAttr);
    }
  }
}

std::shared_ptr<Graph> Decode(io::FileFormat format, wire::Source source, air::WeightReader *weights) {
  std::shared_ptr<Graph> graph;
  if (format == io::FileFormat::kOm) {
    graph = io::ReadOm(source.At(source.whole()));
  } else if (format == io::FileFormat::kProtoDump) {
    const std::string model = dump::ParseModelText(source.At(source.whole()));
    graph = air::ReadModel(wire::Source(model), weights, air::Writer::kCompiler);
  } else {
    graph = air::ReadModel(std::move(source), weights, air::Writer::kSave);
    air::RemoveSaveFixups(*graph);
    return graph;
  }
  DropEmptiedValues(*graph);
  return graph;
}

std::shared_ptr<Graph> MarkLoaded(std::shared_ptr<Graph> root) {
  const auto mark = [](Graph &graph) {
    graph.is_as_loaded = true;
    for (Node *node : graph.Nodes()) node->is_from_file = true;
  };
  mark(*root);
  for (const auto &subgraph : root->subgraphs()) mark(*subgraph);
  return root;
}

// If that fails on a file of some other format, the message names the format.
std::shared_ptr<Graph> DecodeOrName(wire::Source source, air::WeightReader *weights) {
  const uint64_t size = source.whole().size();
  const std::string head(source.At({0, std::min<uint64_t>(size, io::kHeadSize)}));
  try {
    CheckSize(io::FormatOf(head), size);
    return MarkLoaded(Decode(io::FormatOf(head), std::move(source), weights));
  } catch (const Error &) {
    const std::string_view description = io::Describe(head);
    if (description.empty()) throw;
    Fail({"not an .air file, a ge_proto dump or an .om, but ", description});
  }
}

}  // namespace

std::shared_ptr<Graph> LoadGraph(const std::string &path) {
  air::WeightReader weights(path);  // First, so that a save cannot take away the weights of the file that is opened.
  io::InputFile file(path);
  try {
    const std::shared_ptr<Graph> graph = DecodeOrName(wire::Source(file), &weights);
    io::FindFileConstants(*graph, path);
    return graph;
  } catch (const Error &error) {
    Fail({path, ": ", error.what()});
  }
}

std::shared_ptr<Graph> DecodeGraph(std::string_view bytes) { return DecodeOrName(wire::Source(bytes), nullptr); }

}  // namespace esgen
