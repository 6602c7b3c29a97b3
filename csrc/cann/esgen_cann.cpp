// The CANN backend: carries out a call of a generated function on CANN's own graph builder.

// CANN's libraries take std::string in the old ABI. This file can always use it, since its own interface is C.
#undef _GLIBCXX_USE_CXX11_ABI
#define _GLIBCXX_USE_CXX11_ABI 0

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "compliant_node_builder.h"
#include "es_c_graph_builder.h"
#include "esgen_op.h"

// The portable backend has the same code in the other string ABI, and may be in the same process.
#pragma GCC visibility push(hidden)
#include "esgen_cann_loops.h"
#include "esgen_check.h"
#pragma GCC visibility pop

// The builders on which a call has failed. Exported, so that all generated libraries of a program share them.
struct EsgenFailures {
  std::mutex mutex;
  std::set<const EsCGraphBuilder *> builders;
  std::atomic<bool> any{false};
};

extern "C" [[gnu::weak]] ESGEN_API EsgenFailures *EsgenSharedFailures() {
  static EsgenFailures *failures = new EsgenFailures;
  return failures;
}

namespace {

using esgen::Call;
using esgen::Elements;
using esgen::Fail;
using NodeBuilder = ge::es::CompliantNodeBuilder;

thread_local std::string last_error;
thread_local const EsCGraphBuilder *last_failed = nullptr;
thread_local bool failed_without_builder = false;  // Recorded on the next builder that this thread uses.

void ClearFailure(const void *builder) {
  EsgenFailures &failures = *EsgenSharedFailures();
  const std::lock_guard<std::mutex> lock(failures.mutex);
  failures.builders.erase(static_cast<const EsCGraphBuilder *>(builder));
  failures.any = !failures.builders.empty();
}

void NoteFailure(EsCGraphBuilder *builder) {
  last_failed = builder;
  failed_without_builder = builder == nullptr;
  if (builder == nullptr) return;
  EsgenFailures &failures = *EsgenSharedFailures();
  const std::lock_guard<std::mutex> lock(failures.mutex);
  failures.any = true;
  if (!failures.builders.insert(builder).second) return;
  builder->AddResource(std::make_unique<char>(), [builder](void *resource) {
    delete static_cast<char *>(resource);
    ClearFailure(builder);  // Another builder may get the same address.
  });
}

bool HasFailure(EsCGraphBuilder &builder) {
  if (failed_without_builder) NoteFailure(&builder);
  EsgenFailures &failures = *EsgenSharedFailures();
  if (!failures.any) return false;
  const std::lock_guard<std::mutex> lock(failures.mutex);
  return failures.builders.count(&builder) > 0;
}

EsCTensorHolder &Holder(void *holder) { return *static_cast<EsCTensorHolder *>(holder); }

std::string NameOf(const ge::Graph &graph) {
  ge::AscendString name;
  return graph.GetName(name) == ge::GRAPH_SUCCESS ? name.GetString() : "";
}

struct Backend {
  using Builder = EsCGraphBuilder;

  static Builder *Owner(void *holder) { return &Holder(holder).GetOwnerBuilder(); }
  static bool IsControlHandle(void *holder) { return Holder(holder).GetOutIndex() < 0; }
  static bool IsBuilt(Builder &builder) { return builder.GetGraph() == nullptr; }

  // GE lists the graphs inside earlier subgraphs only at the end, and refuses a clash with one of those itself.
  static bool HasGraphNamed(Builder &builder, const std::string &name) {
    const ge::Graph &root = *builder.GetGraph();
    return name == NameOf(root) || root.GetSubGraph(name.c_str()) != nullptr;
  }

  static esgen::SubgraphInfo Inspect(void *subgraph) {
    const auto &graph = *static_cast<const ge::Graph *>(subgraph);
    esgen::SubgraphInfo info;
    info.names.push_back(NameOf(graph));
    for (const auto &inner : graph.GetAllSubgraphs()) info.names.push_back(NameOf(*inner));
    size_t net_outputs = 0;
    for (const ge::GNode &node : graph.GetDirectNode()) {
      ge::AscendString type;
      if (node.GetType(type) != ge::GRAPH_SUCCESS) continue;
      if (std::string_view(type.GetString()) == "NetOutput") {
        info.output_count = ++net_outputs == 1 ? static_cast<int64_t>(node.GetInputsSize()) : -1;
      } else if (esgen::IsInputType(type.GetString())) {
        int64_t index = 0;
        info.input_indexes.push_back(node.GetAttr("index", index) == ge::GRAPH_SUCCESS ? index : -1);
      }
    }
    return info;
  }
};

// The builder that a call names, valid or not.
EsCGraphBuilder *NamedBuilder(const Call &call, EsCGraphBuilder *given) {
  for (int i = 0; given == nullptr && i < call.op.input_count; ++i) {
    const Elements tensors = call.Inputs(i);
    if (call.InputArg(i).data != nullptr && tensors.size() > 0 && tensors[0] != nullptr) {
      given = Backend::Owner(tensors[0]);
    }
  }
  return given;
}

// Gives each object to `builder`, or frees it if there is none.
template <typename T>
void Adopt(const std::vector<void *> &objects, EsCGraphBuilder *builder) {
  for (void *object : objects) {
    std::unique_ptr<T> owned(static_cast<T *>(object));
    if (owned == nullptr || builder == nullptr) continue;
    // CANN's default deleter is private, so Clang refuses a call that relies on it.
    builder->AddResource(std::move(owned), [](void *resource) { delete static_cast<T *>(resource); });
  }
}

// Also after a refusal: CANN's Python objects go on pointing at what they have handed over.
void AdoptArguments(const Call &call, EsCGraphBuilder *given) {
  const auto [graphs, tensors] = call.OwnedArguments();
  if (graphs.empty() && tensors.empty()) return;
  EsCGraphBuilder *builder = NamedBuilder(call, given);
  Adopt<ge::Graph>(graphs, builder);
  Adopt<ge::Tensor>(tensors, builder);
}

struct StoreIn {
  template <typename T>
  void operator()(const T &value) const {
    if (attr.SetAttrValue(value) != ge::GRAPH_SUCCESS) call.Refuse("attribute", name, {"was refused by GE"});
  }
  void operator()(esgen::TensorArg value) const {
    (*this)(value.tensor != nullptr ? *static_cast<const ge::Tensor *>(value.tensor) : ge::Tensor());
  }

  const Call &call;
  const char *name;
  ge::AttrValue &attr;
};

void DeclareAttrs(const Call &call, NodeBuilder &node) {
  std::vector<NodeBuilder::IrAttrDef> attrs;
  attrs.reserve(call.op.attr_count);
  for (int i = 0; i < call.op.attr_count; ++i) {
    const EsgenAttr &attr = call.op.attrs[i];
    ge::AttrValue stored;
    if (const auto value = call.StoredAttr(i)) {
      esgen::Unpack<ge::AscendString>(attr.type, *value, StoreIn{call, attr.name, stored});
    }
    const auto kind = attr.default_value != nullptr ? NodeBuilder::kEsAttrOptional : NodeBuilder::kEsAttrRequired;
    attrs.push_back({attr.name, kind, esgen::AttrTypeName(attr.type), stored});
  }
  node.IrDefAttrs(std::move(attrs));
}

// The IrDef*V2 calls would avoid std::string, but older releases lack them.
void DeclarePorts(const Call &call, NodeBuilder &node) {
  static constexpr NodeBuilder::IrInputType kInputKinds[] = {
      NodeBuilder::kEsIrInputRequired, NodeBuilder::kEsIrInputOptional, NodeBuilder::kEsIrInputDynamic};
  std::vector<NodeBuilder::IrInputDef> inputs;
  inputs.reserve(call.op.input_count);
  for (int i = 0; i < call.op.input_count; ++i) {
    const EsgenPort &port = call.InputPort(i);
    inputs.push_back({port.name, kInputKinds[port.kind], {}});
    if (port.kind == ESGEN_DYNAMIC)
      node.InstanceDynamicInputNum(port.name, static_cast<int32_t>(call.Inputs(i).size()));
  }
  node.IrDefInputs(std::move(inputs));

  std::vector<NodeBuilder::IrOutputDef> outputs;
  outputs.reserve(call.op.output_count);
  for (int i = 0; i < call.op.output_count; ++i) {
    const EsgenPort &port = call.OutputPort(i);
    const bool dynamic = port.kind == ESGEN_DYNAMIC;
    outputs.push_back({port.name, dynamic ? NodeBuilder::kEsIrOutputDynamic : NodeBuilder::kEsIrOutputRequired, {}});
    if (dynamic) node.InstanceDynamicOutputNum(port.name, static_cast<int32_t>(call.OutputSize(i)));
  }
  node.IrDefOutputs(std::move(outputs));
}

void ConnectInputs(const Call &call, ge::Graph &graph, ge::GNode &node) {
  int32_t slot = 0;
  for (int i = 0; i < call.op.input_count; ++i) {
    const Elements tensors = call.Inputs(i);
    for (int64_t k = 0; k < tensors.size(); ++k, ++slot) {
      if (tensors[k] == nullptr) continue;
      EsCTensorHolder &source = Holder(tensors[k]);
      if (ge::es::AddEdgeAndUpdatePeerDesc(graph, source.GetProducer(), source.GetOutIndex(), node, slot) !=
          ge::GRAPH_SUCCESS) {
        call.Refuse("input", call.InputPort(i).name, {"names an output that is not in the graph"});
      }
    }
  }
}

void AttachSubgraphs(const Call &call, ge::GNode &node) {
  for (int i = 0; i < call.op.subgraph_count; ++i) {
    const EsgenPort &port = call.SubgraphPort(i);
    const Elements given = call.Subgraphs(i);
    std::vector<ge::Graph> graphs;
    for (int64_t k = 0; k < given.size(); ++k) graphs.push_back(*static_cast<const ge::Graph *>(given[k]));
    const ge::graphStatus status =
        port.kind == ESGEN_DYNAMIC ? node.SetSubgraphs(port.name, graphs) : node.SetSubgraph(port.name, graphs[0]);
    if (status != ge::GRAPH_SUCCESS) call.Refuse("subgraph", port.name, {"was refused by GE"});
  }
}

void HoldOutputs(const Call &call, EsCGraphBuilder &builder, const ge::GNode &node, EsgenResult *results) {
  if (call.op.output_count == 0) results->tensor = builder.GetTensorHolderFromNode(node, -1);
  int32_t slot = 0;
  for (int i = 0; i < call.op.output_count; ++i) {
    const auto size = static_cast<int32_t>(call.OutputSize(i));
    if (call.OutputPort(i).kind != ESGEN_DYNAMIC) {
      results[i].tensor = builder.GetTensorHolderFromNode(node, slot);
    } else if (auto *holders = builder.CreateDynamicTensorHolderFromNode(node, slot, size)) {
      results[i] = {nullptr, holders->data(), size};
    }
    slot += size;
  }
}

void AddNode(const Call &call, EsCGraphBuilder &builder, EsgenResult *results) {
  ge::Graph &graph = *builder.GetGraph();
  NodeBuilder declaration(&graph);
  DeclarePorts(call, declaration);
  DeclareAttrs(call, declaration);
  ge::GNode node = declaration.OpType(call.op.type).Name(builder.GenerateNodeName(call.op.type).GetString()).Build();
  try {
    ConnectInputs(call, graph, node);
    AttachSubgraphs(call, node);
  } catch (...) {
    graph.RemoveNode(node);
    throw;
  }
  HoldOutputs(call, builder, node, results);
}

// Returns false, with errno set, if the file cannot be read or written.
bool WireLoops(const char *path) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path, "r+b"), std::fclose);
  if (!file || fseeko(file.get(), 0, SEEK_END) != 0) return false;
  std::string model(static_cast<size_t>(ftello(file.get())), '\0');
  std::rewind(file.get());
  if (std::fread(model.data(), 1, model.size(), file.get()) != model.size()) return false;
  const std::string wired = esgen::loops::Wire(model);  // Never shorter, unless empty.
  std::rewind(file.get());
  return std::fwrite(wired.data(), 1, wired.size(), file.get()) == wired.size() && std::fflush(file.get()) == 0;
}

// GE overwrites a file in place, so it writes to a temporary name first.
void Save(const ge::Graph &graph, const std::string &path) {
  const std::string folder = path.find('/') == std::string::npos ? "./" : "";  // Else ASCEND_WORK_PATH would apply.
  struct Temporary {
    ~Temporary() { std::remove(path.c_str()); }
    const std::string path;
  } temporary{esgen::Concatenate({folder, path, ".", getpid(), ".", reinterpret_cast<intptr_t>(&path)})};
  const char *draft = temporary.path.c_str();
  if (graph.SaveToFile(draft) != ge::GRAPH_SUCCESS) Fail({"cannot save ", path, ": GE could not write it"});
  const bool is_complete = graph.GetAllSubgraphs().empty() || WireLoops(draft);
  if (!is_complete || std::rename(draft, path.c_str()) != 0) Fail({"cannot save ", path, ": ", std::strerror(errno)});
}

}  // namespace

// Weak, since every generated library carries this file and a program may link several of them whole.
extern "C" {

[[gnu::weak]] void EsgenAddNode(const EsgenOp *op, EsCGraphBuilder *builder, const EsgenValue *args,
                                EsgenResult *results) {
  const Call call(*op, args);
  std::fill_n(results, std::max<int>(op->output_count, 1), EsgenResult{});
  last_error.clear();
  esgen::Attempt([&] {
    try {
      EsCGraphBuilder &owner = esgen::CheckCall<Backend>(call, builder);
      if (HasFailure(owner)) esgen::check::NothingLeftOut(call);
      AddNode(call, owner, results);
    } catch (const std::exception &error) {
      last_error = error.what();
      NoteFailure(NamedBuilder(call, builder));
      AdoptArguments(call, builder);
      throw;
    }
    AdoptArguments(call, builder);
  });
}

// Why this thread's last operator call into this library failed, or "". The ge.es plugin raises it as an
// exception, so this call also clears the failure.
[[gnu::weak]] ESGEN_API const char *EsgenLastError() {
  if (!last_error.empty()) EsgenClearFailure(const_cast<EsCGraphBuilder *>(last_failed));
  return last_error.c_str();
}

[[gnu::weak]] void EsgenClearFailure(EsCGraphBuilder *builder) {
  failed_without_builder = false;
  ClearFailure(builder);
}

[[gnu::weak]] uint32_t EsgenSaveGraph(const EsCGraph *graph, const char *path) {
  const bool saved = esgen::Attempt([&] {
    if (graph == nullptr || path == nullptr) Fail({"EsgenSaveGraph: the graph and the path must not be null"});
    Save(*reinterpret_cast<const ge::Graph *>(graph), path);
  });
  return saved ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

[[gnu::weak]] void EsgenDestroyGraph(EsCGraph *graph) { delete reinterpret_cast<ge::Graph *>(graph); }

}  // extern "C"
