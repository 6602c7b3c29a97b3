// Turns a graph into a ModelDef.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph.h"
#include "io/air/save_fixups.h"
#include "io/air/values.h"
#include "io/air/weights.h"
#include "io/air/wire.h"

namespace esgen::air {

// A message starts with its size, so the encoder makes two passes: one to measure and check, one to write. It holds
// one node at a time, and what nodes share (a prototype, a descriptor) is encoded once.
class Encoder {
 public:
  enum Form { kSaved, kDumped };

  Encoder(const Graph &top, Form form);
  ~Encoder();

  // Hands the larger constants to `weights`, and refers to their files from then on.
  void MoveWeights(WeightWriter &weights);
  uint64_t size() const { return size_; }
  void Write(const wire::Sink &sink);
  std::string ToString();

  // A dump is not measured, and takes the file piece by piece. Each piece is made of whole fields.
  std::string ModelFields();
  size_t graph_count() const { return parts_.size(); }
  void WriteFieldsOfGraph(size_t number, const wire::Sink &sink);

 private:
  struct Part {
    const Graph *graph;
    const Wiring *wiring;  // Null unless it is a loop's.
    uint64_t size = 0;
  };
  struct Prototype {
    std::string encoded;
    std::vector<MapEntry> entries;
  };

  void Measure();
  void WriteModelFields();
  void WriteGraph(const Part &part, const std::function<void()> &after_node);
  void WriteNode(const Part &part, const Node &node, int64_t id);
  void WriteName(uint32_t number, const Part &part, const Node &node, std::optional<int32_t> slot);
  const Attrs &AttrsOf(const Part &part, const Node &node);
  void WriteAttrs(const Node &node, const Attrs &attrs);
  void WriteOtherFields(const Node &node, int64_t id);
  void WriteSharedDesc(uint32_t number, const DescPtr &desc);

  const Form form_;
  std::unordered_map<const Graph *, Wiring> wirings_;
  infer::SlotDescs laid_out_;
  std::unordered_set<const Node *> marked_inputs_;
  std::vector<Part> parts_;
  uint64_t size_ = 0;
  wire::Writer out_, scratch_;
  WeightWriter *weights_ = nullptr;
  std::unordered_map<const Schema *, Prototype> prototypes_;
  std::unordered_map<const TensorDesc *, std::string> descs_;
  decltype(descs_)::value_type *last_desc_ = nullptr;
  std::unordered_map<const void *, int64_t> use_counts_;  // by output, or by node for control edges
  Attrs changed_attrs_;
};

// A dump's attribute for the place of each edge among its producer's. It would go stale in a loaded graph.
constexpr std::string_view kUseOrderAttr = "_src_out_peer_index_for_ge_txt_load";

}  // namespace esgen::air
