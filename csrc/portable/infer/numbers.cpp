// Which type an untyped number takes from the tensors beside it.
#include <algorithm>
#include <iterator>
#include <utility>

#include "infer/cache.h"
#include "infer/inference.h"

namespace esgen::infer {
namespace {

// Equal lists may be chance, as for a tensor and its axis; but no axis or size is a fraction.
bool ShareType(const EsgenPort &number, const EsgenPort &tensor, bool is_fraction) {
  if (&number == &tensor || (number.symbol != 0 && number.symbol == tensor.symbol)) return true;
  return is_fraction && number.types != 0 && number.types == tensor.types;
}

}  // namespace

std::vector<DataType> TypesForNumbers(Node &node, const std::function<bool(const Node &)> &is_number) {
  const Plan &plan = InferenceCache::Of(*node.graph).PlanOf(*node.schema);
  const size_t count = node.inputs.size();
  std::vector<TensorInfo> info(count);
  std::vector<size_t> ports, numbers;  // The port of each slot, and the slots that hold a number.
  for (size_t port = 0; port < node.schema->inputs.size(); ++port)
    ports.insert(ports.end(), node.schema->inputs[port].slot_count, port);
  for (size_t slot = 0; slot < count; ++slot) {
    const Output *source = node.inputs[slot].source;
    if (source != nullptr) info[slot] = InfoOf(*source);
    if (source != nullptr && is_number(*source->node)) numbers.push_back(slot);
  }

  std::vector<DataType> ties(plan.op->input_count, ge::DT_UNDEFINED);
  if (plan.rule == nullptr) {
    std::vector<DataType> types(ties);
    std::vector<bool> is_fraction(ties.size());
    for (const size_t slot : numbers) is_fraction[ports[slot]] = std::exchange(info[slot], {}).dtype == ge::DT_FLOAT;
    for (size_t slot = count; slot-- > 0;) {
      if (info[slot].has_dtype()) types[ports[slot]] = info[slot].dtype;
    }
    for (size_t port = 0; port < ties.size(); ++port) {
      for (size_t other = 0; other < ties.size() && ties[port] == ge::DT_UNDEFINED; ++other) {
        if (ShareType(plan.op->ports[port], plan.op->ports[other], is_fraction[port])) ties[port] = types[other];
      }
    }
  }
  // A number that has found its type can pass it on to another. So can a fraction that has found none.
  std::vector<size_t> fractions;
  std::copy_if(numbers.begin(), numbers.end(), std::back_inserter(fractions),
               [&](size_t slot) { return info[slot].dtype == ge::DT_FLOAT; });
  for (bool found = plan.rule != nullptr; found;) {
    RuleCall call(node, plan);
    for (const size_t slot : numbers) info[slot].dtype = ties[ports[slot]], info[slot].elements = kUnknown;
    for (size_t slot = 0; slot < count; ++slot) {
      if (node.inputs[slot].source != nullptr) call.SetInput(slot, info[slot]);
    }
    call.ties = ties.data();
    call.Apply();
    const auto is_new = [&](size_t slot) { return info[slot].dtype != ties[ports[slot]]; };
    found = numbers.size() > 1 && std::any_of(numbers.begin(), numbers.end(), is_new);
    if (found || numbers.size() < 2) continue;
    for (const size_t slot : fractions) {
      if (ties[ports[slot]] == ge::DT_UNDEFINED) ties[ports[slot]] = ge::DT_FLOAT, found = true;
    }
  }

  std::vector<DataType> types(count, ge::DT_UNDEFINED);
  for (const size_t slot : numbers) types[slot] = ties[ports[slot]];
  return types;
}

}  // namespace esgen::infer
