// An .om is a header and then one model, or for dynamic shapes the whole and then one for each static subgraph. A
// model is a table of partitions, followed by those partitions.
#include "io/om.h"

#include <map>

#include "esgen_error.h"
#include "io/air/decoder.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/values.h"
#include "io/om_attrs.h"

namespace esgen::io {
namespace {

// Where the header's fields start.
enum : size_t {
  kVersionAt = 8,
  kEncryptedAt = 80,
  kKindAt = 82,
  kModelCountAt = 156,
  kLengthAt = 184,
  kHeaderSize = 256
};
enum : uint64_t { kFlowModel = 3, kBundle = 5, kFirstWithModelCount = 0x20000000 };
enum : uint64_t { kGraphPartition = 0, kWeightPartition = 1 };

[[noreturn]] void BadOm(const char *cause) { Fail({"a damaged .om: ", cause}); }

std::string_view Take(std::string_view &bytes, uint64_t size) {
  if (size > bytes.size()) BadOm("it is cut short");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

uint64_t NumberAt(std::string_view bytes, size_t offset, size_t size) {
  uint64_t value = 0;
  for (size_t i = size; i > 0; --i) value = value << 8 | static_cast<uint8_t>(bytes[offset + i - 1]);
  return value;
}

struct Model {
  std::string_view definition, weights;
};

// A table is a count, and for each partition a type, an offset and a size: each in `word` bytes.
Model TakeModel(std::string_view &bytes, size_t word) {
  Model model;
  const uint64_t count = NumberAt(Take(bytes, word), 0, 4);
  for (std::string_view table = Take(bytes, count * 3 * word); !table.empty(); table.remove_prefix(3 * word)) {
    const uint64_t type = NumberAt(table, 0, 4);
    const std::string_view partition = Take(bytes, NumberAt(table, 2 * word, word));
    if (type == kGraphPartition) model.definition = partition;
    if (type == kWeightPartition) model.weights = partition;
  }
  return model;
}

std::vector<Model> ReadModels(std::string_view bytes) {
  const std::string_view header = Take(bytes, kHeaderSize);
  const uint64_t kind = NumberAt(header, kKindAt, 1);
  if (NumberAt(header, kEncryptedAt, 1) != 0) Fail({"the .om is encrypted"});
  if (kind == kBundle) Fail({"the .om is a bundle of models, and has no one graph"});
  const bool has_count = NumberAt(header, kVersionAt, 4) >= kFirstWithModelCount && kind != kFlowModel;
  const uint64_t count = has_count ? NumberAt(header, kModelCountAt, 4) : 1;
  const size_t word = kind == kFlowModel || NumberAt(header, kLengthAt, 8) != 0 ? 8 : 4;
  air::CheckGraphCount(count);
  std::vector<Model> models{TakeModel(bytes, word)};
  while (models.size() < count) models.push_back(TakeModel(bytes, word));
  if (models.front().definition.empty()) Fail({"the .om holds no graph"});
  return models;
}

// Gives each constant the bytes at its `data_offset`, among the weights of the model that its graph was compiled into.
class WeightFiller {
 public:
  WeightFiller(const std::vector<Model> &models, size_t file_size) : room_(file_size) {
    for (const Model &model : models) {
      by_graph_[wire::Find(wire::Find(model.definition, air::model_def::kGraph).payload, air::graph_def::kName)
                    .payload] = model.weights;
    }
  }

  void Fill(const Graph &graph, std::string_view weights) {
    if (const auto own = by_graph_.find(graph.name); own != by_graph_.end()) weights = own->second;
    for (Node *node : graph.Nodes()) {
      if (node->IsConstant()) FillConstant(node->attrs, weights);
      for (const SubgraphRef &ref : node->extras().subgraphs) Fill(*graph.FindSubgraph(ref.graph), weights);
    }
  }

 private:
  void FillConstant(Attrs &attrs, std::string_view weights) {
    const Tensor *value = attrs.Get<Tensor>(air::kTensorAttr);
    if (value == nullptr || value->bytes.size > 0) return;
    const std::string &fields = Deref(value->desc).other_fields;
    const uint64_t offset = wire::Find(fields, air::desc_def::kDataOffset).bits;
    const uint64_t size = wire::Find(fields, air::desc_def::kWeightSize).bits;
    if (offset == 0 || size == 0 || offset > weights.size() || size > weights.size() - offset) return;
    Blob &bytes = copies_[{weights.data() + offset, size}];
    if (!bytes.data) {
      if (size > room_) BadOm("its weights overlap");
      room_ -= size;
      bytes = Blob::Copy(weights.data() + offset, size);
    }
    attrs.Set(air::kTensorAttr, Tensor{value->desc, bytes});
  }

  std::map<std::string_view, std::string_view> by_graph_;
  std::map<std::pair<const char *, size_t>, Blob> copies_;  // Equal constants share their place.
  size_t room_;
};

}  // namespace

std::shared_ptr<Graph> ReadOm(std::string_view bytes) {
  const std::vector<Model> models = ReadModels(bytes);
  const std::shared_ptr<Graph> graph =
      air::ReadModel(wire::Source(ExpandAttrs(models.front().definition)), nullptr, air::Writer::kCompiler);
  WeightFiller(models, bytes.size()).Fill(*graph, {});
  return graph;
}

}  // namespace esgen::io
