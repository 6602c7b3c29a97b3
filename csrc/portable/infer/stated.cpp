#include "infer/stated.h"

#include <algorithm>
#include <unordered_set>

#include "esgen_check.h"
#include "infer/cache.h"

namespace esgen::infer {
namespace {

// torchair's note on a tensor, such as "Tensor(dtype=torch.float32, shape=torch.Size([2, s0])".
constexpr std::string_view kMetaAttr = "_meta";

// The sizes in the note; nothing if one is a symbol.
std::optional<Dims> SizesIn(std::string_view meta) {
  constexpr std::string_view kStart = "torch.Size([";
  constexpr size_t kMostDigits = 18;
  const size_t start = meta.find(kStart);
  if (start == meta.npos) return std::nullopt;
  Dims sizes;
  for (meta.remove_prefix(start + kStart.size()); meta.substr(0, 1) != "]";) {
    const size_t digits = meta.find_first_not_of("0123456789");
    if (digits == 0 || digits > kMostDigits) return std::nullopt;
    sizes.push_back(std::stoll(std::string(meta.substr(0, digits))));
    meta.remove_prefix(meta.substr(digits, 2) == ", " ? digits + 2 : digits);
  }
  return sizes;
}

bool SizesDiffer(const TensorInfo &a, const TensorInfo &b) {
  if (!a.sizes.known() || !b.sizes.known()) return false;
  if (ElementCount(a.sizes) == 1 && ElementCount(b.sizes) == 1) return false;  // GE often stores a scalar as [1].
  const auto may_equal = [](RuleValue x, RuleValue y) { return !x.known() || !y.known() || x.number == y.number; };
  return !std::equal(a.sizes.begin(), a.sizes.end(), b.sizes.begin(), b.sizes.end(), may_equal);
}

// What the file says instead of `inferred`; empty if that may be the same.
std::string OtherClaim(const TensorDesc &desc, const TensorInfo &inferred) {
  Scratch scratch;
  TensorInfo stated = InfoOfDesc(desc, scratch);
  if (desc.dtype_from != Source::kFile) stated.dtype = ge::DT_UNDEFINED;
  if (desc.shape_from != Source::kFile || !IsPlain(desc.format)) stated.sizes = kUnknown;
  stated.format = kUnknownFormat;
  bool differs = SizesDiffer(stated, inferred);

  const std::string *meta = desc.attrs.Get<std::string>(kMetaAttr);
  const bool is_torch_tensor = meta != nullptr && meta->rfind("Tensor(", 0) == 0;
  if (meta != nullptr && !is_torch_tensor) return {};  // A Python number, which has no width.
  if (is_torch_tensor && desc.dtype_from == Source::kFile) stated.dtype = desc.dtype;
  if (const std::optional<Dims> sizes = is_torch_tensor && !differs ? SizesIn(*meta) : std::nullopt) {
    // A later view of the tensor replaces the note with its own, so only the number of elements must agree.
    const int64_t expected = ElementCount(SizesOf(*sizes, scratch)), count = ElementCount(inferred.sizes);
    differs = expected >= 0 && count >= 0 && expected != count;
    if (differs) stated.sizes = SizesOf(*sizes, scratch);
  }
  differs |= stated.has_dtype() && inferred.has_dtype() && stated.dtype != inferred.dtype;
  return differs ? (is_torch_tensor ? "PyTorch expected " : "the file states ") + ToString(stated) : "";
}

std::string Contradiction(Node &node) {
  if (!node.is_from_file || node.inputs.empty() || IsInputType(node.type()) || IsCompiled(node)) return {};
  for (const Output &output : node.outputs) {
    // Writers put placeholders on outputs that nothing reads.
    if (!output.desc || node.graph->UsesOf(node, output.index).empty()) continue;
    const TensorInfo &inferred = InfoOf(output);
    const std::string claim = InferInContext(node).stale == 0 ? OtherClaim(*output.desc, inferred) : "";
    if (claim.empty()) continue;
    return Concatenate({"its rule gives ", ToString(inferred), " for output ", output.index, ", but ", claim});
  }
  return {};
}

}  // namespace

bool IsCompiled(const Node &node) {
  return node.is_from_file && node.attrs.Find("_ge_attr_op_kernel_lib_name") != nullptr;
}

TensorInfo InfoOfOutput(const Node &node, const TensorDesc &desc, Scratch &scratch) {
  TensorInfo info = InfoOfDesc(desc, scratch);
  // In other files, an empty shape may be a descriptor that nobody filled in.
  const bool is_complete = IsCompiled(node) || (IsInputType(node.type()) && desc.attrs.Find(kMetaAttr) != nullptr);
  if (!is_complete || (WasConverted(desc) && !IsCompiled(node))) return info;
  const TensorDesc &stored = BeforeInference(desc, &TensorDesc::shape_from);
  info.dtype = BeforeInference(desc, &TensorDesc::dtype_from).dtype;
  info.format = static_cast<Format>(BeforeInference(desc, &TensorDesc::format_from).format & 0xff);
  info.sizes = SizesOf(stored.shape, scratch);
  return info;
}

std::vector<Problem> Contradictions(Graph &graph) {
  std::vector<Problem> problems;
  std::vector<Graph *> graphs{&graph};
  for (const auto &subgraph : graph.subgraphs()) graphs.push_back(subgraph.get());
  std::unordered_set<const Node *> affected;
  const auto is_affected = [&](const Input &input) { return input.source && affected.count(input.source->node) > 0; };
  for (Graph *each : graphs) {
    for (Node *node : each->SortedNodes()) {
      if (std::none_of(node->inputs.begin(), node->inputs.end(), is_affected)) {
        std::string message = Contradiction(*node);
        if (message.empty()) continue;
        problems.push_back({node, false, std::move(message)});
      }
      affected.insert(node);
    }
  }
  return problems;
}

}  // namespace esgen::infer
