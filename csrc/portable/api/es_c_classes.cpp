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
  return StatusOf([&] {
    esgen::Output &output = Access::Of(holder);
    output.node->SetOutputDesc(output.index, esgen::Edited(output.desc, change));
  });
}

esgen::Dims CheckedDims(const ge::Shape &shape) {
  esgen::CheckShape(shape.GetDims());
  return shape.GetDims();
}

}  // namespace

EsCGraphBuilder::EsCGraphBuilder(const char *name)
    : EsCGraphBuilder(std::make_shared<esgen::Builder>(std::string(name != nullptr ? name : "graph"))) {
  state_->builder->graph()->checks = !EsgenHasPasses();
}

EsCGraphBuilder::EsCGraphBuilder(std::shared_ptr<esgen::Builder> builder)
    : state_(builder ? new esgen::ApiBuilder(*this, std::move(builder)) : nullptr) {}

EsCGraphBuilder::EsCGraphBuilder(EsCGraphBuilder &&other) noexcept { *this = std::move(other); }

EsCGraphBuilder &EsCGraphBuilder::operator=(EsCGraphBuilder &&other) noexcept {
  delete std::exchange(state_, std::exchange(other.state_, nullptr));
  if (state_ != nullptr) state_->owner = this;
  return *this;
}

EsCGraphBuilder::~EsCGraphBuilder() { delete state_; }

EsCTensorHolder *EsCGraphBuilder::AddGraphInput(int64_t index, const char *name, const char *type, C_DataType data_type,
                                                C_Format format, const int64_t *dims, int64_t dim_num) {
  return esgen::HolderOf(this, [&](esgen::Builder &builder) -> auto & {
    esgen::DescPtr desc = esgen::Declare(static_cast<ge::DataType>(data_type), static_cast<ge::Format>(format),
                                         esgen::ToDims(dims, dim_num));
    return builder.AddInput(index, name != nullptr ? name : "", type != nullptr ? type : "Data", std::move(desc));
  });
}

EsCTensorHolder *EsCGraphBuilder::AppendGraphInput(const char *name, const char *type) {
  return AddGraphInput(state_ != nullptr ? static_cast<int64_t>(state_->builder->input_count()) : 0, name, type);
}

ge::Status EsCGraphBuilder::SetGraphOutput(EsCTensorHolder *tensor, int64_t index) {
  if (tensor == nullptr) esgen::NoteNullOutput(index);
  return StatusOf([&] { Access::Of(this).SetOutput(Access::Of(tensor), index); });
}

std::unique_ptr<ge::Graph> EsCGraphBuilder::BuildGraphAndReset() {
  return ResultOf([&] { return Access::StateOf(this).Build({}); });
}

ge::Graph *EsCGraphBuilder::GetGraph() {
  return state_ != nullptr && !state_->builder->built() ? state_->open_graph.get() : nullptr;
}

ge::AscendString EsCGraphBuilder::GenerateNodeName(const char *type) {
  return ResultOf(
      [&] { return esgen::ToAscend(Access::Of(this).NextName(esgen::Required(type, "the operator type"))); });
}

EsCTensorHolder *EsCGraphBuilder::GetTensorHolderFromNode(const ge::GNode &node, int32_t index) {
  return esgen::HolderOf(this, [&](esgen::Builder &builder) -> auto & {
    esgen::Node &producer = Access::Of(node);
    if (producer.graph != builder.graph().get()) esgen::Fail({"node '", producer.name, "' belongs to another builder"});
    return producer.OutputAt(index);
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

size_t EsCGraphBuilder::Mark() const { return state_ != nullptr ? state_->builder->Mark() : 0; }
void EsCGraphBuilder::RollBack(size_t mark) { state_->builder->RollBack(mark); }

bool EsCGraphBuilder::Keep(std::shared_ptr<void> resource) {
  return esgen::Attempt([&] { Access::StateOf(this).resources.push_back(std::move(resource)); });
}

ge::Status EsCTensorHolder::SetDataType(ge::DataType type) {
  return EditDesc(this, [&](esgen::TensorDesc &desc) {
    desc.dtype = esgen::CheckedDataType(type);
    desc.dtype_from = esgen::Source::kUser;
  });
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
  return EditDesc(this, [&](esgen::TensorDesc &desc) {
    desc.SetShape(shape.GetDims());
    desc.shape_from = esgen::Source::kUser;
  });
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
  const auto [state, output] = esgen::Holders::Find(this);
  if (state != nullptr) return state->producers.try_emplace(output->node, Access::Wrap(*output->node)).first->second;
  static thread_local ge::GNode none;
  return none = {};
}

int32_t EsCTensorHolder::GetOutIndex() const {
  const esgen::Output *output = esgen::Holders::Find(this).output;
  return output != nullptr ? output->index : esgen::kControl;
}

EsCGraphBuilder &EsCTensorHolder::GetOwnerBuilder() {
  const esgen::ApiBuilder *state = esgen::Holders::Find(this).builder;
  return state != nullptr ? *state->owner : Access::DestroyedBuilder();
}
