// Builds a graph call by call. The C API, the C++ classes and Python all come here.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/attr_sets.h"
#include "core/graph.h"
#include "esgen_op.h"

namespace esgen {

class Call;

// The operators behind `+ - * /`, which work without any generated library.
extern const EsgenOp kAdd, kSub, kMul, kDiv;

// A method that throws has changed nothing. Outputs stay valid while the builder, or the built graph, lives.
class Builder : public std::enable_shared_from_this<Builder> {
 public:
  explicit Builder(std::string name);
  // Adds to a graph that is built or loaded. That has no step of finishing: outputs are set at once.
  explicit Builder(std::shared_ptr<Graph> graph);
  // The graph's builder if that is still open, or else a new one.
  static std::shared_ptr<Builder> Editing(Graph &graph);
  Builder(const Builder &) = delete;
  Builder &operator=(const Builder &) = delete;
  ~Builder();

  // As EsgenAddNode, except that `args` point to this namespace's Output, Graph and Tensor, and keep their owners.
  static Node &AddNode(const EsgenOp &op, Builder *builder, const EsgenValue *args);
  // The same, for a caller who goes on to infer::CheckCall.
  static Node &AddUnchecked(const EsgenOp &op, Builder *builder, const EsgenValue *args);

  // An empty name gives `input_<index>`.
  Output &AddInput(int64_t index, std::string name, std::string_view type, DescPtr desc);
  // Throws what AddInput would throw for this index and an empty name.
  void CheckInputIsFree(int64_t index);
  Output &AddVariable(int64_t index, std::string name);
  Output &AddConst(Tensor value);
  void Rename(Node &node, std::string name);
  void AddControlEdges(Node &target, const std::vector<Node *> &sources);
  void SetOutput(Output &output, int64_t index);
  // Replaces all that were set.
  void SetOutputs(const std::vector<Output *> &outputs);

  // Sets `outputs` as outputs 0, 1 and so on, and finishes the graph.
  std::shared_ptr<Graph> Build(const std::vector<Output *> &outputs = {});

  // Takes back the constants and operators that were added since Mark, such as the operands of a call that failed.
  size_t Mark() const { return graph_->NextPosition(); }
  void RollBack(size_t mark);

  // A fresh `<type>_<n>`.
  std::string NextName(std::string_view type);

  bool built() const { return built_; }
  bool HasOutput(int64_t index) const { return edits_ || outputs_.count(index) > 0; }
  bool HasOutputs() const { return edits_ || !outputs_.empty(); }
  size_t input_count() const { return edits_ ? graph_->Inputs().size() : inputs_.size(); }
  const std::shared_ptr<Graph> &graph() const { return graph_; }
  // Throws once the graph is built.
  Graph &OpenGraph() const;

  std::string_view name_prefix;  // For the names that the builder makes up.
  bool for_cann = false;         // Whether Python's numbers have CANN's types, whatever stands beside them.

 private:
  using SchemaKey = std::pair<const EsgenOp *, std::vector<int64_t>>;  // With the size of each dynamic port.

  const Schema &SchemaFor(const Call &call);
  Node &Place(const Call &call, std::string &&name);
  Node &PlaceNumbered(const Call &call);
  Output &PlaceIndexed(const EsgenOp &op, int64_t index, std::string name);
  void CheckNameIsFree(const std::string &name);
  void ClaimName(const std::string &name);
  void CheckIndexIsFree(int64_t index) const;
  void CheckResult(const Output &output, int64_t index, bool replaces = false) const;

  std::shared_ptr<Graph> graph_;
  const std::string net_output_name_;  // Kept free for Build.
  const bool edits_ = false;
  const size_t first_number_ = 0;
  std::shared_ptr<Builder> predecessor_;  // It becomes the graph's builder again when this one goes.
  std::map<SchemaKey, const Schema *> schemas_;
  std::array<const Schema *, 61> recent_schemas_{};  // Of operators with no dynamic port, by their address.
  AttrSets attr_sets_;
  std::vector<Node *> numbered_;  // The node of each `<type>_<n>`, so the graph needs no index of names.
  std::unordered_set<std::string> claimed_names_;
  size_t highest_claimed_ = 0;  // The n of the claimed names that end in `_<n>`.
  // Like the names, these may still hold nodes that were removed through the graph.
  std::map<int64_t, Output *> inputs_;
  std::map<int64_t, Output *> outputs_;
  bool built_ = false;
};

}  // namespace esgen
