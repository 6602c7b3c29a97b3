// The methods of EsCGraphBuilder and EsCTensorHolder.
#include <utility>

#include "api/access.h"
#include "esgen_check.h"

using esgen::Access;
using esgen::ResultOf;
using esgen::StatusOf;

namespace {

template <typename Change>
ge::Status EditDesc(EsCTensorHolder *holder, Change change) {
  return StatusOf([&] { esgen::Edit(Access::Of(holder).desc, change); });
}

esgen::Dims CheckedDims(const ge::Shape &shape) {
  esgen::CheckShape(shape.GetDims());
  return shape.GetDims();
}

}  // namespace

EsCGraphBuilder::EsCGraphBuilder(const char *name)
    : state_(new esgen::ApiBuilder(*this, name != nullptr ? name : "graph")) {}

EsCGraphBuilder::EsCGraphBuilder(EsCGraphBuilder &&other) noexcept { *this = std::move(other); }

EsCGraphBuilder &EsCGraphBuilder::operator=(EsCGraphBuilder &&other) noexcept {
  delete std::exchange(state_, std::exchange(other.state_, nullptr));
  if (state_ != nullptr) state_->owner = this;
  return *this;
}

EsCGraphBuilder::~EsCGraphBuilder() { delete state_; }

EsCTensorHolder *EsCGraphBuilder::AddGraphInput(int64_t index, const char *name, const char *type, C_DataType data_type,
                                                C_Format format, const int64_t *dims, int64_t dim_num) {
  return ResultOf([&] {
    esgen::DescPtr desc = esgen::Declare(static_cast<ge::DataType>(data_type), static_cast<ge::Format>(format),
                                         esgen::ToDims(dims, dim_num));
    return Access::Wrap(
        state_->AddInput(index, name != nullptr ? name : "", type != nullptr ? type : "Data", std::move(desc)));
  });
}

EsCTensorHolder *EsCGraphBuilder::AppendGraphInput(const char *name, const char *type) {
  return AddGraphInput(static_cast<int64_t>(state_->input_count()), name, type);
}

ge::Status EsCGraphBuilder::SetGraphOutput(EsCTensorHolder *tensor, int64_t index) {
  return StatusOf([&] { state_->SetOutput(Access::Of(tensor), index); });
}

std::unique_ptr<ge::Graph> EsCGraphBuilder::BuildGraphAndReset() {
  return esgen::Attempt([&] { state_->Build(); }) ? std::move(state_->open_graph) : nullptr;
}

ge::Graph *EsCGraphBuilder::GetGraph() { return state_->open_graph.get(); }

ge::AscendString EsCGraphBuilder::GenerateNodeName(const char *type) {
  return ResultOf([&] { return esgen::ToAscend(state_->NextName(esgen::Required(type, "the operator type"))); });
}

EsCTensorHolder *EsCGraphBuilder::GetTensorHolderFromNode(const ge::GNode &node, int32_t index) {
  return ResultOf([&] {
    esgen::Node &producer = Access::Of(node);
    if (producer.graph != state_->graph().get()) esgen::Fail({"node '", producer.name, "' belongs to another builder"});
    return Access::Wrap(producer.OutputAt(index));
  });
}

std::vector<EsCTensorHolder *> *EsCGraphBuilder::CreateDynamicTensorHolderFromNode(const ge::GNode &node, int32_t start,
                                                                                   int32_t count) {
  auto holders = std::make_unique<std::vector<EsCTensorHolder *>>();
  for (int32_t i = 0; i < count; ++i) {
    if (holders->emplace_back(GetTensorHolderFromNode(node, start + i)) == nullptr) return nullptr;
  }
  return AddResource(std::move(holders));
}

size_t EsCGraphBuilder::Mark() const { return state_->Mark(); }
void EsCGraphBuilder::RollBack(size_t mark) { state_->RollBack(mark); }
void EsCGraphBuilder::Keep(std::shared_ptr<void> resource) { state_->resources.push_back(std::move(resource)); }

ge::Status EsCTensorHolder::SetDataType(ge::DataType type) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) { desc.dtype = esgen::CheckedDataType(type); });
}

ge::Status EsCTensorHolder::SetFormat(ge::Format format) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) { desc.SetFormat(format); });
}

ge::Status EsCTensorHolder::SetOriginFormat(ge::Format format) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) {
    desc.origin_format = esgen::CheckedFormat(format);
    desc.origin_format_is_set = true;
  });
}

ge::Status EsCTensorHolder::SetStorageFormat(ge::Format format) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) { desc.format = esgen::CheckedFormat(format); });
}

ge::Status EsCTensorHolder::SetShape(const ge::Shape &shape) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) { desc.SetShape(shape.GetDims()); });
}

ge::Status EsCTensorHolder::SetOriginShape(const ge::Shape &shape) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) { desc.origin_shape = CheckedDims(shape); });
}

ge::Status EsCTensorHolder::SetStorageShape(const ge::Shape &shape) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) { desc.shape = CheckedDims(shape); });
}

ge::Status EsCTensorHolder::SetOriginSymbolShape(const char *const *shape, int64_t dim_num) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) {
    if (dim_num < 0 || dim_num > esgen::kMaxCount || (dim_num > 0 && shape == nullptr)) {
      esgen::Fail({"the symbolic shape is null, or cannot have ", dim_num, " dimensions"});
    }
    desc.origin_symbol_shape.clear();
    for (int64_t i = 0; i < dim_num; ++i)
      desc.origin_symbol_shape.emplace_back(esgen::Required(shape[i], "a symbolic size"));
  });
}

ge::GNode &EsCTensorHolder::GetProducer() {
  esgen::Node &node = *Access::Of(this).node;
  return Access::Of(&GetOwnerBuilder()).producers.try_emplace(&node, Access::Wrap(node)).first->second;
}

int32_t EsCTensorHolder::GetOutIndex() const { return Access::Of(const_cast<EsCTensorHolder *>(this)).index; }

EsCGraphBuilder &EsCTensorHolder::GetOwnerBuilder() {
  return *static_cast<esgen::ApiBuilder *>(Access::Of(this).node->graph->builder)->owner;
}
