// Attribute values, tensor descriptors and tensors.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/enums.h"

namespace esgen {

using Dims = std::vector<int64_t>;

// Immutable bytes, shared by every tensor that holds them.
struct Blob {
  std::shared_ptr<const uint8_t> data;
  size_t size = 0;

  // Uninitialised memory, which the caller fills through `writable` before sharing it.
  static Blob Allocate(size_t size, uint8_t *&writable);
  static Blob Copy(const void *bytes, size_t size);
};

struct TensorDesc;

// Descriptors are immutable and shared, since most slots of a graph have the same one. Null is `TensorDesc{}`.
using DescPtr = std::shared_ptr<const TensorDesc>;

struct Tensor {
  DescPtr desc;
  Blob bytes;
};

// A loaded attribute of a kind that only the file format knows, kept as its encoded AttrDef.
struct Encoded {
  std::string attr_def;
};

using Value = std::variant<int64_t, float, bool, std::string, DataType, Tensor, std::vector<int64_t>,
                           std::vector<float>, std::vector<bool>, std::vector<std::string>, std::vector<DataType>,
                           std::vector<std::vector<int64_t>>, Encoded>;

// Its copying and destruction are out of line: instantiating them in every file would double the build time.
struct Attr {
  Attr(std::string name, Value &&value);
  Attr(const Attr &);
  Attr(Attr &&) noexcept;
  Attr &operator=(const Attr &);
  Attr &operator=(Attr &&) noexcept;
  ~Attr();

  std::string name;
  Value value;
};

// Attributes, sorted by name. Copies share them until one is changed.
class Attrs {
 public:
  const Value *Find(std::string_view name) const;
  template <typename T>
  const T *Get(std::string_view name) const {
    return std::get_if<T>(Find(name));
  }

  // Constant time in the order of the names, linear in any other.
  void Set(std::string_view name, Value &&value);
  void Erase(std::string_view name);
  void Reserve(size_t count);

  const Attr *begin() const { return items_ ? items_->data() : nullptr; }
  const Attr *end() const { return begin() + size(); }
  size_t size() const { return items_ ? items_->size() : 0; }
  bool empty() const { return size() == 0; }

 private:
  std::vector<Attr> &Own();

  std::shared_ptr<std::vector<Attr>> items_;
};

// Who gave a part of a descriptor. A file does not record that, and cannot tell a float32 scalar from nothing.
//   kUser: declared. It is input to inference, and stays until it is declared again.
//   kFile: stored in a file, or never set. It fills what a rule leaves open, until an edit makes it stale.
//   kInference: written by infer(). It is never input to inference, and follows every edit.
enum class Source : uint8_t { kFile, kUser, kInference };

struct TensorDesc {
  DataType dtype = ge::DT_FLOAT;
  Format format = ge::FORMAT_ND;
  Dims shape;
  Format origin_format = ge::FORMAT_ND;
  bool origin_format_is_set = false;
  Source dtype_from = Source::kFile, shape_from = Source::kFile, format_from = Source::kFile;
  std::optional<Dims> origin_shape;
  std::optional<int64_t> placement;
  std::optional<std::vector<Dims>> shape_range;  // A [low, high] pair per dimension.
  std::vector<std::string> origin_symbol_shape;
  std::string name;
  Attrs attrs;
  std::string other_fields;  // Encoded fields of a loaded descriptor that have no member here.
  DescPtr before_inference;  // What the parts that inference wrote held before.

  // These set both the origin and the storage side, and throw on a value that is invalid in GE.
  void SetFormat(Format value);
  void SetShape(Dims dims);
};

const TensorDesc &Deref(const DescPtr &desc);

// The descriptor that holds what this part of `desc` was before inference wrote it.
const TensorDesc &BeforeInference(const TensorDesc &desc, Source TensorDesc::*part);

// `given`, to take the place of `former` on a slot. What it changes is declared, and what it repeats is not.
DescPtr Redeclared(const DescPtr &former, DescPtr given);

// GE records a placement and a shape range on each descriptor that a user gave.
void FillDeclared(TensorDesc &desc);

// Shares a descriptor that a user gave.
DescPtr Declare(TensorDesc desc);
DescPtr Declare(DataType dtype, Format format, Dims shape);

// What GE expects on an optional input with no producer, and on one that has.
const DescPtr &AbsentDesc();
const DescPtr &PresentDesc();
bool IsAbsent(const TensorDesc &desc);

// A changed copy of `desc`.
template <typename Change>
DescPtr Edited(const DescPtr &desc, Change change) {
  TensorDesc copy = Deref(desc);
  change(copy);
  return Declare(std::move(copy));
}

// A copy of `desc` with a private attribute, and no other change.
DescPtr WithAttr(const DescPtr &desc, std::string_view name, Value &&value);

// Throws unless each size is -1 or more, or the shape is [-2].
void CheckShape(const Dims &shape);

// Throws if a size is unknown, the type has no fixed size, or the result overflows.
size_t ByteSize(DataType dtype, const Dims &shape);
void CheckByteSize(DataType dtype, const Dims &shape, size_t size);

// Throws unless `bytes` has exactly the size that the type and the shape call for.
Tensor MakeTensor(DataType dtype, Format format, Dims shape, Blob bytes);

// Reads the elements from the start of a file of raw bytes.
Tensor ReadTensor(const std::string &path, DataType dtype, Format format, Dims shape);

std::string ToString(const Dims &shape);

}  // namespace esgen
