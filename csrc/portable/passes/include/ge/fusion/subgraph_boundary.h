#ifndef ESGEN_GE_FUSION_SUBGRAPH_BOUNDARY_H_
#define ESGEN_GE_FUSION_SUBGRAPH_BOUNDARY_H_

#include <map>
#include <vector>

#include "register/register_custom_pass.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// An input or an output of a node.
struct NodeIo {
  GNode node;
  int64_t index;
};

// One tensor that enters a boundary, given by the input slots that consume it inside.
class ESGEN_API SubgraphInput {
 public:
  SubgraphInput() = default;
  explicit SubgraphInput(std::vector<NodeIo> node_inputs) : slots_(std::move(node_inputs)) {}

  // Fails if the slot is not connected, or reads another tensor than those before.
  Status AddInput(const NodeIo &node_input);
  std::vector<NodeIo> GetAllInputs() const { return slots_; }

 private:
  std::vector<NodeIo> slots_;
};

// One tensor that leaves a boundary.
class ESGEN_API SubgraphOutput {
 public:
  SubgraphOutput() = default;
  explicit SubgraphOutput(const NodeIo &node_output) : slot_(node_output), is_set_(true) {}

  // Fails if it was set before.
  Status SetOutput(const NodeIo &node_output);
  Status GetOutput(NodeIo &node_output) const;

 private:
  NodeIo slot_{};
  bool is_set_ = false;
};

// Encloses the nodes between its inputs and its outputs, which are numbered as the replacement's.
class ESGEN_API SubgraphBoundary {
 public:
  SubgraphBoundary() = default;
  SubgraphBoundary(std::vector<SubgraphInput> inputs, std::vector<SubgraphOutput> outputs);

  // These two fail if the index is taken.
  Status AddInput(int64_t index, SubgraphInput input);
  Status AddOutput(int64_t index, SubgraphOutput output);
  Status GetInput(int64_t index, SubgraphInput &input) const;
  Status GetOutput(int64_t index, SubgraphOutput &output) const;
  // These two append.
  Status GetAllInputs(std::vector<SubgraphInput> &inputs) const;
  Status GetAllOutputs(std::vector<SubgraphOutput> &outputs) const;

 private:
  std::map<int64_t, SubgraphInput> inputs_;
  std::map<int64_t, SubgraphOutput> outputs_;
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
