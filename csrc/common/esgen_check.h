// Reads and validates the arguments of an operator call, for both backends.
#ifndef ESGEN_CHECK_H_
#define ESGEN_CHECK_H_

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "esgen_error.h"
#include "esgen_op.h"
#include "graph/types.h"

namespace esgen {

// The most elements in one dynamic port or list attribute.
constexpr int64_t kMaxCount = int64_t{1} << 22;

constexpr char kAfterFailure[] =
    ", as is the result of a call that failed earlier; if that failure is dealt with, call EsgenClearFailure";

constexpr bool IsDataType(int64_t number) {
#define ESGEN_IS(name, its_number, bits) || number == its_number
  return number < C_DT_MAX && (false ESGEN_DATA_TYPES(ESGEN_IS));
#undef ESGEN_IS
}

inline bool IsInputType(std::string_view type) {
#define ESGEN_IS(name) || SameText(type, name)
  return false ESGEN_INPUT_TYPES(ESGEN_IS);
#undef ESGEN_IS
}

// As REG_OP spells it.
constexpr const char *AttrTypeName(EsgenAttrType type) {
#define ESGEN_NAME(value, name) type == value ? name:
  return ESGEN_ATTR_SPELLINGS(ESGEN_NAME) "";
#undef ESGEN_NAME
}

// 0 unless the type is a list of plain numbers.
constexpr size_t FlatElementSize(EsgenAttrType type) {
  switch (type) {
    case ESGEN_LIST_INT:
      return sizeof(int64_t);
    case ESGEN_LIST_FLOAT:
      return sizeof(float);
    case ESGEN_LIST_BOOL:
      return sizeof(bool);
    case ESGEN_LIST_TYPE:
      return sizeof(C_DataType);
    default:
      return 0;
  }
}

// The argument for one input or subgraph port, as a list. An absent optional input is a single null.
class Elements {
 public:
  Elements(const EsgenPort &port, const EsgenValue &value)
      : first_(port.kind == ESGEN_DYNAMIC ? value.data : &value.data),
        size_(port.kind == ESGEN_DYNAMIC ? value.number : 1) {}

  int64_t size() const { return size_; }

  // Copied as bytes, because the caller's array has a pointer type of its own.
  void *operator[](int64_t index) const {
    void *element;
    std::memcpy(&element, static_cast<const char *>(first_) + index * sizeof element, sizeof element);
    return element;
  }

 private:
  const void *first_;
  int64_t size_;
};

// A descriptor with its arguments, in the order that EsgenAddNode describes.
class Call {
 public:
  Call(const EsgenOp &called, const EsgenValue *args)
      : op(called), args_(args), subgraphs_(OutputSizeArg(op.output_count)) {}

  const EsgenPort &InputPort(int i) const { return op.ports[i]; }
  const EsgenPort &OutputPort(int i) const { return op.ports[op.input_count + i]; }
  const EsgenPort &SubgraphPort(int i) const { return op.ports[op.input_count + op.output_count + i]; }

  const EsgenValue &InputArg(int i) const { return args_[i]; }
  const EsgenValue &SubgraphArg(int i) const { return subgraphs_[i]; }
  const EsgenValue &AttrArg(int i) const { return subgraphs_[op.subgraph_count + i]; }
  size_t ArgCount() const { return subgraphs_ - args_ + op.subgraph_count + op.attr_count; }

  Elements Inputs(int i) const { return {InputPort(i), InputArg(i)}; }
  Elements Subgraphs(int i) const { return {SubgraphPort(i), SubgraphArg(i)}; }
  int64_t OutputSize(int i) const { return OutputPort(i).kind == ESGEN_DYNAMIC ? OutputSizeArg(i)->number : 1; }

  // The sizes of the first dynamic input and output, or -1 without one.
  int64_t DynamicInputSize() const {
    for (int i = 0; i < op.input_count; ++i) {
      if (InputPort(i).kind == ESGEN_DYNAMIC) return InputArg(i).number;
    }
    return -1;
  }
  int64_t DynamicOutputSize() const { return OutputSizeArg(0) == subgraphs_ ? -1 : OutputSizeArg(0)->number; }

  // What the node stores for an attribute of a checked call. A default is left out, as the engine expects.
  std::optional<EsgenValue> StoredAttr(int i) const {
    const EsgenAttr &attr = op.attrs[i];
    EsgenValue value = AttrArg(i);
    if (attr.role != ESGEN_PLAIN) value.number = CountFor(attr.role);
    if (attr.default_value != nullptr && Same(attr.type, value, *attr.default_value)) return std::nullopt;
    return value;
  }

  int64_t CountFor(EsgenAttrRole role) const {
    return role == ESGEN_COUNTS_INPUTS ? DynamicInputSize() : DynamicOutputSize();
  }

  // What the callee owns whether or not the call is valid. Each is listed once, since C can pass one object twice.
  struct Owned {
    std::vector<void *> graphs;
    std::vector<void *> tensors;
  };

  Owned OwnedArguments() const {
    Owned owned;
    for (int i = 0; i < op.subgraph_count; ++i) {
      const Elements graphs = Subgraphs(i);
      if (SubgraphArg(i).data == nullptr || graphs.size() > kMaxCount) continue;
      for (int64_t k = 0; k < graphs.size(); ++k) owned.graphs.push_back(graphs[k]);
    }
    for (int i = 0; i < op.attr_count; ++i) {
      if (op.attrs[i].type == ESGEN_TENSOR) owned.tensors.push_back(const_cast<void *>(AttrArg(i).data));
    }
    for (std::vector<void *> *objects : {&owned.graphs, &owned.tensors}) {
      std::sort(objects->begin(), objects->end());
      objects->erase(std::unique(objects->begin(), objects->end()), objects->end());
    }
    return owned;
  }

  [[noreturn]] void Refuse(const char *what, const char *name, std::initializer_list<Piece> cause) const {
    Fail({op.type, ": ", what, " '", name, "' ", Concatenate(cause)});
  }

  const EsgenOp &op;

 private:
  const EsgenValue *OutputSizeArg(int output) const {
    const EsgenValue *arg = args_ + op.input_count;
    for (int i = 0; i < output; ++i) arg += OutputPort(i).kind == ESGEN_DYNAMIC;
    return arg;
  }

  static bool SameBytes(const void *a, const void *b, size_t size) { return size == 0 || std::memcmp(a, b, size) == 0; }

  // Floats compare by their bits: a value that is merely close to the default must be stored.
  static bool Same(EsgenAttrType type, const EsgenValue &a, const EsgenValue &b) {
    if (a.number != b.number) return false;
    switch (type) {
      case ESGEN_INT:
      case ESGEN_BOOL:
      case ESGEN_TYPE:
        return true;
      case ESGEN_FLOAT:
        return SameBytes(&a.real, &b.real, sizeof(float));
      case ESGEN_STRING:
        return std::strcmp(static_cast<const char *>(a.data), static_cast<const char *>(b.data)) == 0;
      case ESGEN_TENSOR:
        return false;
      case ESGEN_LIST_INT:
      case ESGEN_LIST_FLOAT:
      case ESGEN_LIST_BOOL:
      case ESGEN_LIST_TYPE:
        return SameBytes(a.data, b.data, a.number * FlatElementSize(type));
      case ESGEN_LIST_STRING:
        for (int64_t i = 0; i < a.number; ++i) {
          if (std::strcmp(static_cast<const char *const *>(a.data)[i], static_cast<const char *const *>(b.data)[i]) !=
              0)
            return false;
        }
        return true;
      case ESGEN_LIST_LIST_INT:
        for (int64_t i = 0; i < a.number; ++i) {
          if (a.row_sizes[i] != b.row_sizes[i] ||
              !SameBytes(static_cast<const int64_t *const *>(a.data)[i], static_cast<const int64_t *const *>(b.data)[i],
                         a.row_sizes[i] * sizeof(int64_t)))
            return false;
        }
        return true;
    }
    return false;
  }

  const EsgenValue *args_;
  const EsgenValue *subgraphs_;
};

// The backend's own tensor, or null for the empty one.
struct TensorArg {
  const void *tensor;
};

template <typename To, typename From = To>
std::vector<To> ListOf(const EsgenValue &value) {
  const From *first = static_cast<const From *>(value.data);
  return std::vector<To>(first, first + value.number);
}

// Calls `store` with a checked attribute as a C++ value; strings become `String`.
template <typename String, typename Store>
void Unpack(EsgenAttrType type, const EsgenValue &value, Store &&store) {
  switch (type) {
    case ESGEN_INT:
      return store(value.number);
    case ESGEN_FLOAT:
      return store(value.real);
    case ESGEN_BOOL:
      return store(value.number != 0);
    case ESGEN_STRING:
      return store(String(static_cast<const char *>(value.data)));
    case ESGEN_TYPE:
      return store(static_cast<ge::DataType>(value.number));
    case ESGEN_TENSOR:
      return store(TensorArg{value.data});
    case ESGEN_LIST_INT:
      return store(ListOf<int64_t>(value));
    case ESGEN_LIST_FLOAT:
      return store(ListOf<float>(value));
    case ESGEN_LIST_BOOL:
      return store(ListOf<bool, uint8_t>(value));  // C++ callers pass bytes, which may be above 1.
    case ESGEN_LIST_STRING:
      return store(ListOf<String, const char *>(value));
    case ESGEN_LIST_TYPE: {
      std::vector<ge::DataType> types(value.number);
      if (!types.empty()) std::memcpy(types.data(), value.data, types.size() * sizeof(C_DataType));
      return store(std::move(types));
    }
    case ESGEN_LIST_LIST_INT: {
      std::vector<std::vector<int64_t>> rows;
      for (const int64_t *row : ListOf<const int64_t *>(value))
        rows.emplace_back(row, row + value.row_sizes[rows.size()]);
      return store(std::move(rows));
    }
  }
}

// What the checks need to know about a graph that is passed as a subgraph.
struct SubgraphInfo {
  std::vector<std::string> names;  // Its own, then those of the graphs inside it.
  std::vector<int64_t> input_indexes;
  std::string obstacle;       // Why the backend cannot attach it, if it cannot.
  int64_t output_count = -1;  // -1 unless it has exactly one NetOutput.
};

namespace check {

inline void Size(const Call &call, const char *what, const char *name, int64_t size) {
  if (size < 0 || size > kMaxCount) call.Refuse(what, name, {"has size ", size, "; it must be from 0 to ", kMaxCount});
}

inline void List(const Call &call, const char *what, const char *name, const void *first, int64_t size) {
  Size(call, what, name, size);
  if (size > 0 && first == nullptr) call.Refuse(what, name, {"is null, but has size ", size});
}

inline void Count(const Call &call, const EsgenAttr &attr, int64_t given) {
  const bool of_inputs = attr.role == ESGEN_COUNTS_INPUTS;
  const int64_t count = call.CountFor(attr.role);
  const bool left_at_default = attr.default_value != nullptr && given == attr.default_value->number;
  if (given != count && !left_at_default) {
    call.Refuse("attribute", attr.name,
                {"is ", given, ", but the call has ", count, of_inputs ? " inputs" : " outputs", " for it to count"});
  }
  for (int i = 0; of_inputs && i < call.op.input_count; ++i) {
    if (call.InputPort(i).kind == ESGEN_DYNAMIC && call.InputArg(i).number != count) {
      call.Refuse("input", call.InputPort(i).name,
                  {"has ", call.InputArg(i).number, " tensors, but '", attr.name, "' is ", count});
    }
  }
}

inline void Attribute(const Call &call, const EsgenAttr &attr, const EsgenValue &value) {
  const auto check_type = [&](int64_t number) {
    if (!IsDataType(number)) call.Refuse("attribute", attr.name, {"holds ", number, ", which is no data type"});
  };
  if (attr.role != ESGEN_PLAIN) Count(call, attr, value.number);
  if (attr.type == ESGEN_TYPE) check_type(value.number);
  const bool needs_pointer = attr.type == ESGEN_STRING || (attr.type == ESGEN_TENSOR && attr.default_value == nullptr);
  if (needs_pointer && value.data == nullptr) call.Refuse("attribute", attr.name, {"is null"});
  if (FlatElementSize(attr.type) == 0 && attr.type != ESGEN_LIST_STRING && attr.type != ESGEN_LIST_LIST_INT) return;

  List(call, "attribute", attr.name, value.data, value.number);
  if (attr.type == ESGEN_LIST_TYPE) {
    for (int64_t i = 0; i < value.number; ++i) {
      int32_t number;
      std::memcpy(&number, static_cast<const C_DataType *>(value.data) + i, sizeof number);
      check_type(number);
    }
  } else if (attr.type == ESGEN_LIST_STRING) {
    for (int64_t i = 0; i < value.number; ++i) {
      if (static_cast<const char *const *>(value.data)[i] == nullptr)
        call.Refuse("attribute", attr.name, {"is null at position ", i});
    }
  } else if (attr.type == ESGEN_LIST_LIST_INT) {
    List(call, "attribute", attr.name, value.row_sizes, value.number);
    for (int64_t i = 0; i < value.number; ++i) {
      List(call, "a row of attribute", attr.name, static_cast<const int64_t *const *>(value.data)[i],
           value.row_sizes[i]);
    }
  }
}

// A failed call gives null or an empty list, which must not be mistaken for an argument that was left out.
inline void NothingLeftOut(const Call &call) {
  for (int i = 0; i < call.op.input_count; ++i) {
    const EsgenPort &port = call.InputPort(i);
    if (port.kind == ESGEN_DYNAMIC ? call.InputArg(i).number == 0
                                   : port.kind == ESGEN_OPTIONAL && !call.InputArg(i).data)
      call.Refuse("input", port.name, {"is empty", kAfterFailure});
  }
  for (int i = 0; i < call.op.attr_count; ++i) {
    const EsgenAttr &attr = call.op.attrs[i];
    if (attr.type == ESGEN_TENSOR && attr.default_value != nullptr && call.AttrArg(i).data == nullptr)
      call.Refuse("attribute", attr.name, {"is null", kAfterFailure});
  }
}

inline void SubgraphPorts(const Call &call, const char *port, SubgraphInfo &graph) {
  if (!graph.obstacle.empty()) call.Refuse("subgraph", port, {"cannot be attached: ", graph.obstacle});
  if (graph.output_count < 0) call.Refuse("subgraph", port, {"must be a built graph, with exactly one NetOutput"});
  const int64_t outputs = call.DynamicOutputSize();
  if (outputs >= 0 && graph.output_count != outputs && std::string_view(port) != "cond") {
    call.Refuse("subgraph", port, {"has ", graph.output_count, " outputs, but the operator has ", outputs});
  }

  std::vector<int64_t> &indexes = graph.input_indexes;
  std::sort(indexes.begin(), indexes.end());
  const auto repeated = std::adjacent_find(indexes.begin(), indexes.end());
  if (repeated != indexes.end()) call.Refuse("subgraph", port, {"has two inputs with index ", *repeated});
  if (indexes.empty() || call.DynamicInputSize() < 0) return;
  const bool gets_loop_counter = std::string_view(call.op.type) == "For";
  const int64_t inputs = call.DynamicInputSize() + gets_loop_counter;
  if (indexes.front() < 0 || indexes.back() >= inputs) {
    call.Refuse("subgraph", port,
                {"reads input ", indexes.front() < 0 ? indexes.front() : indexes.back(),
                 ", but the operator passes it ", inputs});
  }
}

template <typename Backend>
typename Backend::Builder &Inputs(const Call &call, typename Backend::Builder *builder) {
  for (int i = 0; i < call.op.input_count; ++i) {
    const EsgenPort &port = call.InputPort(i);
    const Elements tensors = call.Inputs(i);
    if (port.kind == ESGEN_DYNAMIC) List(call, "input", port.name, call.InputArg(i).data, tensors.size());
    for (int64_t k = 0; k < tensors.size(); ++k) {
      if (tensors[k] == nullptr) {
        if (port.kind == ESGEN_REQUIRED) call.Refuse("input", port.name, {"is required"});
        if (port.kind == ESGEN_DYNAMIC) call.Refuse("input", port.name, {"lacks a tensor at position ", k});
        continue;
      }
      auto *owner = Backend::Owner(tensors[k]);
      if (owner == nullptr) call.Refuse("input", port.name, {"comes from a node that was removed"});
      if (Backend::IsBuilt(*owner) || (builder != nullptr && Backend::IsBuilt(*builder)))
        call.Refuse("input", port.name, {"belongs to a graph that is already built"});
      if (builder != nullptr && owner != builder) call.Refuse("input", port.name, {"belongs to another builder"});
      if (Backend::IsControlHandle(tensors[k]))
        call.Refuse("input", port.name, {"comes from an operator that has no outputs"});
      builder = owner;
    }
  }
  if (builder == nullptr) call.Refuse("parameter", "owner_builder", {"is required when no input is a tensor"});
  if (Backend::IsBuilt(*builder)) call.Refuse("parameter", "owner_builder", {"has already built its graph"});
  return *builder;
}

template <typename Backend>
void Subgraphs(const Call &call, typename Backend::Builder &builder) {
  std::vector<std::pair<std::string, const char *>> names_and_ports;
  for (int i = 0; i < call.op.subgraph_count; ++i) {
    const char *port = call.SubgraphPort(i).name;
    const Elements graphs = call.Subgraphs(i);
    if (call.SubgraphPort(i).kind == ESGEN_DYNAMIC)
      List(call, "subgraph", port, call.SubgraphArg(i).data, graphs.size());
    for (int64_t k = 0; k < graphs.size(); ++k) {
      if (graphs[k] == nullptr) call.Refuse("subgraph", port, {"is required"});
      SubgraphInfo info = Backend::Inspect(graphs[k]);
      SubgraphPorts(call, port, info);
      for (std::string &name : info.names) names_and_ports.emplace_back(std::move(name), port);
    }
  }
  std::stable_sort(names_and_ports.begin(), names_and_ports.end(),
                   [](const auto &a, const auto &b) { return a.first < b.first; });
  for (size_t i = 0; i < names_and_ports.size(); ++i) {
    const auto &[name, port] = names_and_ports[i];
    if ((i > 0 && name == names_and_ports[i - 1].first) || Backend::HasGraphNamed(builder, name)) {
      call.Refuse("subgraph", port, {"brings a second graph named '", name, "'; graph names must be unique"});
    }
  }
}

}  // namespace check

// Throws unless the call can be carried out whole, and returns the builder that it belongs to. A Backend has:
//   using Builder = ...;
//   static Builder *Owner(void *holder);  // null if the node was removed
//   static bool IsControlHandle(void *holder);
//   static bool IsBuilt(Builder &);
//   static SubgraphInfo Inspect(void *graph);
//   static bool HasGraphNamed(Builder &, const std::string &);  // its own graph, or one at any depth inside
template <typename Backend>
typename Backend::Builder &CheckCall(const Call &call, typename Backend::Builder *given_builder) {
  auto &builder = check::Inputs<Backend>(call, given_builder);
  for (int i = 0; i < call.op.output_count; ++i)
    check::Size(call, "output", call.OutputPort(i).name, call.OutputSize(i));
  for (int i = 0; i < call.op.attr_count; ++i) check::Attribute(call, call.op.attrs[i], call.AttrArg(i));
  if (call.op.subgraph_count > 0) check::Subgraphs<Backend>(call, builder);
  return builder;
}

}  // namespace esgen

#endif
