// A node and its slots.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/arena.h"
#include "core/schema.h"
#include "core/value.h"
#include "esgen_error.h"

namespace esgen {

class Graph;
class Node;
namespace infer {
struct NodeResult;
}

// The slot number of both ends of a control edge.
constexpr int32_t kControl = -1;

// An output slot; also what a tensor holder points to.
struct Output {
  Node *node = nullptr;
  int32_t index = kControl;
  DescPtr desc;
};

struct Input {
  Output *source = nullptr;  // Change it through Graph, which keeps its indexes in step.
  DescPtr desc;
};

// The consuming end of an edge.
struct Use {
  Node *node;
  int32_t slot;
};

struct SubgraphRef {
  std::string slot;  // A file does not cache it: after loading, it is the graph's name.
  std::string graph;
};

// Hashes of a node's operands and of what its rule makes of them: of their types, and of their shapes and elements.
struct Fingerprint {
  uint64_t types, shapes;
};

class Node {
 public:
  // What few nodes have.
  struct Extras {
    std::vector<Node *> control_inputs;
    std::vector<SubgraphRef> subgraphs;
    std::string other_fields;  // Encoded fields of a loaded node that have no member here.
    Output control_handle;
    std::vector<Node *> dropped;  // Control inputs that leave together at the next access, rather than one scan each.
    // What the descriptors from a file are valid for, noted before the graph's first edit. A loop has one per round.
    std::vector<Fingerprint> stored_for;
  };

  Node(Graph &graph, Arena &arena, const Schema &schema, std::string &&name, uint32_t position, size_t input_count,
       size_t output_count);
  Node(const Node &) = delete;
  Node &operator=(const Node &) = delete;
  ~Node();

  const std::string &type() const { return schema->type; }
  bool Is(std::string_view wanted) const { return SameText(type(), wanted); }
  bool IsConstant() const { return Is("Const") || Is("Constant"); }
  bool IsVariable() const { return Is("Variable") || Is("VariableV2"); }
  bool IsNetOutput() const { return Is("NetOutput"); }
  bool IsLoop() const { return Is("While") || Is("_While") || Is("StatelessWhile"); }

  // A handle for users, which keeps the graph alive. A removed constant keeps its value until its last handle goes.
  std::shared_ptr<Node> Share();
  void FreeIfUnreachable();

  bool HasReaders() const;  // Nodes that only wait for it do not count.
  bool has_subgraphs() const { return extras_ && !extras_->subgraphs.empty(); }

  // Incoming edges are numbered with the input slots first, then the control edges. A producer may be null.
  size_t EdgeCount() const { return inputs.size() + (extras_ ? extras().control_inputs.size() : 0); }
  Node *Producer(size_t edge) const {
    if (edge >= inputs.size()) return extras().control_inputs[edge - inputs.size()];
    return inputs[edge].source != nullptr ? inputs[edge].source->node : nullptr;
  }

  // Changes to a node of a finished call go through these three, which tell the graph.
  // An attribute that the prototype declares must fit it. A constant's descriptor follows its value.
  void SetAttr(std::string_view attr_name, Value value);
  void SetInputDesc(int64_t slot, DescPtr desc);
  void SetOutputDesc(int64_t slot, DescPtr desc);

  // The attribute as the node's operator declares it, or null.
  const EsgenAttr *DeclaredAttr(std::string_view attr_name) const;
  // The stored attribute, or else its default; null if there is neither.
  const Value *AttrOrDefault(std::string_view attr_name) const {
    const Value *stored = attrs.Find(attr_name);
    return stored != nullptr ? stored : schema->defaults().Find(attr_name);
  }
  const Extras &extras() const;
  Extras &mutable_extras();
  void DropControlInput(Node &source) { extras_->dropped.push_back(&source); }

  // These throw, naming the node, if it has no such slot. Output kControl stands for the node itself.
  Input &InputAt(int64_t slot);
  Output &OutputAt(int64_t slot);

  Graph *const graph;
  const Schema *const schema;
  std::string name;  // Change it through Graph.
  Slots<Input> inputs;
  Slots<Output> outputs;
  Attrs attrs;
  const uint32_t position;  // In the order of adding, removed nodes included.
  bool removed = false;
  bool is_from_file = false;
  bool feeds_inferred = false;                // A consumer may have a result.
  const infer::NodeResult *result = nullptr;  // Null until it is inferred, and again after a change.

 private:
  std::unique_ptr<Extras> extras_;
  std::atomic<uint32_t> handle_count_{0};  // Of a constant.
};

inline bool IsLive(const Output *output) { return output != nullptr && !output->node->removed; }

}  // namespace esgen
