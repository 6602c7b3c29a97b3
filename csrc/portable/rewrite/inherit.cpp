#include "rewrite/inherit.h"

#include <algorithm>

#include "esgen_error.h"

namespace esgen::rewrite {
namespace {

using Nodes = std::vector<Node *>;
using Strings = std::vector<std::string>;

// Strings that fused nodes must agree on. Some hold a digit from 0 to `max_digit`.
struct ScopeAttr {
  const char *name;
  char max_digit = 0;
};
constexpr ScopeAttr kScopes[] = {{"_user_stream_label"},       {"_super_kernel_scope"}, {"_super_kernel_options"},
                                 {"_op_aicore_num"},           {"_op_vectorcore_num"},  {"_deterministic", '1'},
                                 {"_deterministic_level", '3'}};

constexpr char kOriginalNames[] = "_datadump_original_op_names";
constexpr char kOriginalTypes[] = "_datadump_original_op_types";
constexpr char kPassNames[] = "pass_name";
constexpr const char *kFlags[] = {"_op_debug_compile", "_recompute", "_optimizer"};
constexpr char kImplMode[] = "_op_custom_impl_mode_enum";
constexpr int64_t kImplModesByPriority[] = {0x40, 0x20, 0x4, 0x2, 0x10, 0x8};
constexpr char kGroupId[] = "_parallel_group_id";
constexpr int64_t kNoGroup = 0xFFFFFFFF;
constexpr std::string_view kGroupedTypes[] = {"BatchMatMul", "BatchMatMulV2",    "BatchMatmulFixpipe",
                                              "MatMul",      "MatMulV2",         "MatMulV2Compress",
                                              "MatMulV3",    "QuantBatchMatmul", "WeightQuantBatchmatmul"};

// A node that is replaced again and again hands its lists on each time; without an end, that takes quadratic time.
constexpr size_t kMaxOrigins = 256;

bool HasPrivateAttrs(const Node *node) {
  return std::any_of(node->attrs.begin(), node->attrs.end(), [](const Attr &attr) { return attr.name[0] == '_'; });
}

template <typename T>
bool IsSet(const Node &node, const char *name) {
  const T *value = node.attrs.Get<T>(name);
  return value != nullptr && *value != T{};
}

template <typename T>
void TakeFirstSet(const Nodes &nodes, const char *name, Attrs &taken) {
  const auto found = std::find_if(nodes.begin(), nodes.end(), [&](const Node *node) { return IsSet<T>(*node, name); });
  if (found != nodes.end()) taken.Set(name, Value(*(*found)->attrs.Find(name)));
}

bool HasInt(const Node &node, const char *name, int64_t value) {
  const int64_t *held = node.attrs.Get<int64_t>(name);
  return held != nullptr && *held == value;
}

// The first node of a backward pass is fused into the forward one.
bool IsDeepInBackwardPass(const Node *node) {
  const auto is_backward = [](const Node *each) { return IsSet<bool>(*each, "_backward"); };
  const auto from_backward = [&](const Input &input) { return input.source && is_backward(input.source->node); };
  const Nodes &awaited = node->extras().control_inputs;
  return is_backward(node) && (std::any_of(node->inputs.begin(), node->inputs.end(), from_backward) ||
                               std::any_of(awaited.begin(), awaited.end(), is_backward));
}

Attrs CommonAttrs(const Nodes &nodes) {
  Attrs taken;
  for (const ScopeAttr &scope : kScopes) {
    for (const Node *node : nodes) {
      if (const std::string *value = node->attrs.Get<std::string>(scope.name)) taken.Set(scope.name, *value);
    }
  }
  for (const char *flag : kFlags) TakeFirstSet<bool>(nodes, flag, taken);
  TakeFirstSet<std::string>(nodes, "_op_compile_strategy", taken);
  TakeFirstSet<int64_t>(nodes, "_keep_dtype", taken);
  if (std::any_of(nodes.begin(), nodes.end(), IsDeepInBackwardPass)) taken.Set("_backward", true);
  return taken;
}

void InheritImplMode(const Nodes &old_nodes, const Nodes &new_nodes) {
  for (const int64_t mode : kImplModesByPriority) {
    const auto has_mode = [&](const Node *node) { return HasInt(*node, kImplMode, mode); };
    if (std::none_of(old_nodes.begin(), old_nodes.end(), has_mode)) continue;
    for (Node *node : new_nodes) node->attrs.Set(kImplMode, mode);
    return;
  }
}

bool CanBeGrouped(const Node *node) {
  return std::count(std::begin(kGroupedTypes), std::end(kGroupedTypes), node->type()) > 0;
}

bool IsGrouped(const Node *node) {
  return CanBeGrouped(node) && node->attrs.Get<int64_t>(kGroupId) != nullptr && !HasInt(*node, kGroupId, kNoGroup);
}

void InheritGroup(const Nodes &old_nodes, const Nodes &new_nodes) {
  const auto grouped = std::find_if(old_nodes.begin(), old_nodes.end(), IsGrouped);
  if (grouped == old_nodes.end()) return;
  for (Node *node : new_nodes) {
    if (CanBeGrouped(node) && !IsGrouped(node)) node->attrs.Set(kGroupId, *(*grouped)->attrs.Get<int64_t>(kGroupId));
  }
}

// Joins the old nodes' lists called `name`. A node that has none gives what `own` says, unless that is null.
template <typename Own>
Strings Joined(const Nodes &old_nodes, const char *name, Own own) {
  Strings joined;
  joined.reserve(old_nodes.size());
  for (const Node *node : old_nodes) {
    const Strings *earlier = node->attrs.Get<Strings>(name);
    if (earlier != nullptr && !earlier->empty()) {
      const size_t room = kMaxOrigins - std::min(kMaxOrigins, joined.size());
      joined.insert(joined.end(), earlier->begin(), earlier->begin() + std::min(room, earlier->size()));
    } else if (const std::string *text = own(*node)) {
      joined.push_back(*text);
    }
  }
  return joined;
}

void SetOnAll(const Nodes &nodes, const char *name, Strings list) {
  for (Node *node : nodes) node->attrs.Set(name, node == nodes.back() ? Value(std::move(list)) : Value(list));
}

}  // namespace

std::string ScopeConflict(const Nodes &nodes) {
  if (std::none_of(nodes.begin(), nodes.end(), HasPrivateAttrs)) return "";
  for (const auto &[name, max_digit] : kScopes) {
    const Node *first = nullptr;
    for (const Node *node : nodes) {
      const std::string *value = node->attrs.Get<std::string>(name);
      const bool is_digit = value != nullptr && value->size() == 1 && (*value)[0] >= '0' && (*value)[0] <= max_digit;
      if (max_digit != 0 && !is_digit && node->attrs.Find(name) != nullptr)
        return Concatenate({name, " of '", node->name, "' is not a string from 0 to ", max_digit - '0'});
      if (value == nullptr) continue;
      if (first == nullptr) first = node;
      const std::string &expected = *first->attrs.Get<std::string>(name);
      if (*value != expected)
        return Concatenate(
            {name, " is '", expected, "' on '", first->name, "' and '", *value, "' on '", node->name, "'"});
    }
  }
  return "";
}

void InheritAttrs(const Nodes &old_nodes, const Nodes &new_nodes) {
  if (std::none_of(old_nodes.begin(), old_nodes.end(), HasPrivateAttrs)) return;
  for (const Attr &attr : CommonAttrs(old_nodes)) {
    for (Node *node : new_nodes) {
      if (node->attrs.Find(attr.name) == nullptr) node->attrs.Set(attr.name, Value(attr.value));
    }
  }
  InheritImplMode(old_nodes, new_nodes);
  InheritGroup(old_nodes, new_nodes);
}

void RecordOrigins(const Nodes &old_nodes, const Nodes &new_nodes, const std::string *pass_name) {
  if (new_nodes.empty()) return;
  SetOnAll(new_nodes, kOriginalNames, Joined(old_nodes, kOriginalNames, [](const Node &node) { return &node.name; }));
  SetOnAll(new_nodes, kOriginalTypes, Joined(old_nodes, kOriginalTypes, [](const Node &node) { return &node.type(); }));
  if (pass_name == nullptr) return;
  Strings passes = Joined(old_nodes, kPassNames, [](const Node &) -> const std::string * { return nullptr; });
  passes.push_back(*pass_name);
  SetOnAll(new_nodes, kPassNames, std::move(passes));
}

void ForgetOrigins(Node &node) {
  if (node.attrs.Find(kOriginalNames) == nullptr) return;
  for (const char *name : {kOriginalNames, kOriginalTypes, kPassNames}) node.attrs.Erase(name);
}

}  // namespace esgen::rewrite
