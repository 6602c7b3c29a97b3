#include "infer/shape_call.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace esgen::infer {
namespace {

// An attribute's value as GE lays it out. Null for a kind that shape functions cannot read.
struct AttrEncoder {
  // Vendors read an integer through any pointer type, so each number gets eight zeroed bytes.
  template <typename T>
  const void *operator()(const T &value) const {
    if constexpr (std::is_scalar_v<T>) {
      return std::memcpy(&scratch.Copy(int64_t{0}), &value, sizeof value);
    } else {
      return nullptr;
    }
  }
  const void *operator()(const std::string &text) const { return text.c_str(); }

  template <typename T>
  const void *operator()(const std::vector<T> &list) const {
    T *elements = scratch.Allocate<T>(list.size());
    std::copy(list.begin(), list.end(), elements);
    return NewList(list.size(), elements);
  }
  const void *operator()(const std::vector<std::string> &texts) const {
    std::string joined;
    for (const std::string &text : texts) joined += text + '\0';
    return NewList(texts.size(), scratch.NewText(joined).letters);
  }
  const void *operator()(const std::vector<Dims> &rows) const {
    EsgenShapeList *lists = scratch.Allocate<EsgenShapeList>(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) lists[i] = {rows[i].size(), rows[i].data()};
    return NewList(rows.size(), lists);
  }

  const void *NewList(size_t size, const void *elements) const { return &scratch.Copy(EsgenShapeList{size, elements}); }

  Scratch &scratch;
};

// The bytes of a tensor, or null unless every element is known.
const void *EncodeValue(const TensorInfo &info, Scratch &scratch) {
  if (ElementCount(info.sizes) == 0) return &scratch.Copy(int64_t{0});
  const size_t width = BitsOf(info.dtype) / 8;
  if (!info.elements.known() || width == 0 || width > sizeof(int64_t)) return nullptr;
  char *const bytes = scratch.Allocate<char>(info.elements.size * width);
  for (size_t i = 0; i < info.elements.size; ++i) {
    const RuleValue element = info.elements[i];
    if (element.integral()) {
      std::memcpy(bytes + i * width, &element.number, width);  // Little-endian.
    } else if (element.known() && info.dtype == ge::DT_FLOAT) {
      new (bytes + i * width) float(static_cast<float>(element.real));
    } else if (element.known() && info.dtype == ge::DT_DOUBLE) {
      new (bytes + i * width) double(element.real);
    } else {
      return nullptr;
    }
  }
  return bytes;
}

}  // namespace

ShapeCall::ShapeCall(const EsgenShapeFunction &function, const Node &node, const TensorInfo *const *known,
                     Scratch &scratch)
    : function_(function), node_name_(node.name.c_str()), scratch_(scratch) {
  const Binding &binding = node.schema->binding();
  const EsgenOp &op = *binding.op;
  for (size_t port = 0; port < op.input_count; ++port) {
    const SlotRange slots = binding.ports[port];
    const size_t before = inputs.size();
    for (size_t slot = slots.first; slots.Holds(slot); ++slot) {
      if (known[slot] != nullptr || op.ports[port].kind != ESGEN_OPTIONAL)
        AddInput(slot, known[slot] != nullptr ? *known[slot] : kNothingKnown);
    }
    inputs_by_port_.push_back(inputs.size() - before);
    if (op.ports[port].kind == ESGEN_REQUIRED && slots.count == 0) has_all_types = false;
  }
  // GE's own pass over formats gives the outputs that of the first input. Some pooling functions read it.
  const int32_t format = inputs.empty() ? ge::FORMAT_ND : inputs[0].format;
  for (size_t port = op.input_count; port < binding.ports.size(); ++port) {
    const SlotRange slots = binding.ports[port];
    for (size_t slot = slots.first; slots.Holds(slot); ++slot) {
      outputs.push_back({ge::DT_UNDEFINED, format, false, 0, {}, nullptr});
      output_slots.push_back(slot);
    }
    outputs_by_port_.push_back(slots.count);
  }
  AddAttrs(node, op);
}

void ShapeCall::AddInput(size_t slot, const TensorInfo &info) {
  EsgenShapeTensor tensor{info.dtype, info.format, info.sizes.known() && info.sizes.size <= kEsgenMaxRank,
                          0,          {},          nullptr};
  if (tensor.has_shape) {
    for (const RuleValue size : info.sizes) tensor.sizes[tensor.rank++] = size.known() ? size.number : -1;
    tensor.value = EncodeValue(info, scratch_);
  }
  has_all_types &= info.has_dtype();
  has_all_ranks &= tensor.has_shape;
  inputs.push_back(tensor);
  input_slots.push_back(slot);
}

void ShapeCall::AddAttrs(const Node &node, const EsgenOp &op) {
  const auto add = [&](const char *name, const Value *value) {
    attrs_.push_back({name, value != nullptr ? std::visit(AttrEncoder{scratch_}, *value) : nullptr});
  };
  for (size_t i = 0; i < op.attr_count; ++i) add(op.attrs[i].name, node.AttrOrDefault(op.attrs[i].name));
  declared_attr_count_ = attrs_.size();
  for (const Attr &attr : node.attrs) {
    if (FindAttr(op, attr.name) == nullptr) add(attr.name.c_str(), &attr.value);
  }
}

ShapeCall::Result ShapeCall::Run(const EsgenShapeStep &step, int64_t size_past_rank) {
  Result result{EsgenShapeStatus::kCrashed, outputs, {}};
  EsgenShapeCall call{node_name_,
                      EsgenSoc(),
                      {inputs.data(), inputs.size(), inputs_by_port_.data(), inputs_by_port_.size()},
                      {result.outputs.data(), outputs.size(), outputs_by_port_.data(), outputs_by_port_.size()},
                      attrs_.data(),
                      declared_attr_count_,
                      attrs_.size(),
                      size_past_rank,
                      {}};
  if (const char *crash = guard_.Run([&] { result.status = step.run(function_, call); }))
    std::snprintf(call.notes.error, sizeof call.notes.error, "%s", crash);
  result.notes = call.notes;
  return result;
}

}  // namespace esgen::infer
