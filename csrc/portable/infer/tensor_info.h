// What is known of a tensor without running the graph.
#pragma once

#include <optional>
#include <string>

#include "core/value.h"
#include "infer/rule_value.h"

namespace esgen::infer {

constexpr Format kUnknownFormat = ge::FORMAT_RESERVED;

// The most elements that are followed.
constexpr size_t kMaxIntegers = 1024;
constexpr size_t kMaxReals = 16;

struct TensorInfo {
  DataType dtype = ge::DT_UNDEFINED;
  Format format = kUnknownFormat;
  RuleValue sizes = kUnknown;     // A list, unless even the rank is unknown.
  RuleValue elements = kUnknown;  // A flat list, if any element is known.

  bool has_dtype() const { return dtype != ge::DT_UNDEFINED; }
  bool has_format() const { return format != kUnknownFormat; }
  bool has_layout() const { return has_format() && format != ge::FORMAT_ND; }
  bool IsBlank() const { return !has_dtype() && !has_layout() && !sizes.known(); }
  // With -1 for an open size.
  std::optional<Dims> shape() const;
};

constexpr TensorInfo kNothingKnown;

// Whether each axis has a letter of the format's name. In the others, such as FRACTAL_NZ, the elements lie in blocks.
bool IsPlain(Format format);

// "NCHW" for FORMAT_NCHW, and back. A name that is no format's gives kUnknownFormat.
std::string_view ShortName(Format format);
Format FormatNamed(std::string_view name);

// "float16" for DT_FLOAT16.
std::string TypeName(DataType dtype);

// As in "float16[-1, 8]", "float32[1, 3, 8, 8] NCHW", "int32[...]", "?[2]" and "unknown".
std::string ToString(const TensorInfo &info);

// -1 if a size is open or the product overflows.
int64_t ElementCount(RuleValue sizes);

// A list of sizes; unknown for [-2].
RuleValue SizesOf(const Dims &shape, Scratch &scratch);

// Whether GE's compiler has given the tensor another format. Then only the origin side still says what it means.
bool WasConverted(const TensorDesc &desc);

// A descriptor that nobody filled in looks like a float32 scalar. That is read as unknown. A part that
// inference wrote is read as it was before.
TensorInfo InfoOfDesc(const TensorDesc &desc, Scratch &scratch);
TensorInfo InfoOfTensor(const Tensor &tensor, Scratch &scratch);

// The elements as a tensor of this type and these sizes holds them; unknown where that is not certain.
RuleValue HeldElements(RuleValue elements, DataType dtype, RuleValue sizes, Scratch &scratch);

// `info`, with what it leaves open taken from `other`.
TensorInfo Completed(TensorInfo info, const TensorInfo &other, Scratch &scratch);

// `info`, in the layout that `desc` declares if it declares one.
TensorInfo WithDeclaredLayout(TensorInfo info, const DescPtr &desc, Scratch &scratch);

bool operator==(const TensorInfo &a, const TensorInfo &b);

}  // namespace esgen::infer
