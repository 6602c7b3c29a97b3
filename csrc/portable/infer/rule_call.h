// One node's rule, applied to what is known of its inputs.
#pragma once

#include <functional>

#include "core/node.h"
#include "infer/added_attrs.h"
#include "infer/program.h"

namespace esgen::infer {

// What all nodes of one schema share.
struct Plan {
  explicit Plan(const Schema &schema);

  const EsgenOp *op = nullptr;    // Null if no operator of the schema's type is known.
  const Program *rule = nullptr;  // Null if it has none.
  const EsgenShapeFunction *shape_function = nullptr;
  // Those that later releases added, that the rule has a parameter for, or that the node lists for its prototype.
  std::vector<AddedAttr> added_attrs;
  std::vector<int> members;  // For each parameter of the rule that has a name: see FindMember.
};

class RuleCall final : public Context {
 public:
  using Runner = std::function<RuleValue(RuleCall &, size_t subgraph, RuleValue inputs)>;

  RuleCall(const Node &node, const Plan &plan);

  // Call this for each connected slot, and then Apply.
  void SetInput(size_t slot, const TensorInfo &info);
  // Fills in the members below.
  void Apply();

  // Why the prototype and the rule say nothing about this node; empty if they apply.
  std::string Obstacle();
  // Whether the node stores the attribute with another value than the neutral one.
  bool Changes(const AddedAttr &attr);

  // `cause`, with the operands.
  std::string Describe(std::string_view cause) const;
  // The warnings for types that the prototype does not list.
  void CheckListedTypes();

  Runner runner;                     // Without one, a subgraph's outputs are unknown.
  const TensorInfo **const inputs;   // By slot; null where nothing is connected.
  const TensorInfo **const outputs;  // By slot. Like `layouts`, they live as long as this object.
  Format *layouts = nullptr;         // By input slot, if the rule bound any; kUnknownFormat for the others.
  std::string error;                 // Empty unless the node is certainly wrong.
  std::vector<std::string> warnings;
  DataType *ties = nullptr;  // If given, gets for each input port the type that the rule compares its unknown one with.

 private:
  std::string NameOf(RuleValue item) const override;
  RuleValue OutputCount() const override { return Int(static_cast<int64_t>(node_.outputs.size())); }
  Format LayoutOfRank(size_t rank) const override;
  void BindLayout(size_t slot, Format format) override;
  void Tie(uint16_t origin, DataType type) override;
  void Warn(std::string message) override { warnings.push_back(std::move(message)); }
  RuleValue Run(int64_t subgraph, RuleValue arguments) override {
    return runner ? runner(*this, subgraph, arguments) : kUnknown;
  }

  void ApplyRule();
  RuleValue *Arguments();
  RuleValue PortArgument(size_t port);
  RuleValue MemberArgument(int member);
  RuleValue RuleValueOf(const Value &value);
  void Collect(RuleValue result, size_t &slot);
  void ApplyPrototype();

  const Node &node_;
  const Plan &plan_;
  const Binding &binding_;
};

}  // namespace esgen::infer
