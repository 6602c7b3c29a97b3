#include "core/value.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "esgen_error.h"

namespace esgen {
namespace {

template <typename Items>
auto Position(Items &items, std::string_view name) {
  return std::lower_bound(items.begin(), items.end(), name,
                          [](const Attr &attr, std::string_view key) { return attr.name < key; });
}

// With no control block, threads that copy the pointer do not contend for a reference count.
DescPtr Unowned(const TensorDesc &desc) { return {DescPtr(), &desc}; }

}  // namespace

Blob Blob::Allocate(size_t size, uint8_t *&writable) {
  writable = new uint8_t[size];
  return {std::shared_ptr<const uint8_t>(writable, std::default_delete<const uint8_t[]>()), size};
}

Blob Blob::Copy(const void *bytes, size_t size) {
  if (size == 0) return {};
  if (bytes == nullptr) Fail({"the tensor's data is null, but ", size, " bytes are needed"});
  uint8_t *writable;
  Blob blob = Allocate(size, writable);
  std::memcpy(writable, bytes, size);
  return blob;
}

Attr::Attr(std::string name, Value &&value) : name(std::move(name)), value(std::move(value)) {}
Attr::Attr(const Attr &) = default;
Attr::Attr(Attr &&) noexcept = default;
Attr &Attr::operator=(const Attr &) = default;
Attr &Attr::operator=(Attr &&) noexcept = default;
Attr::~Attr() = default;

const Value *Attrs::Find(std::string_view name) const {
  constexpr size_t kFew = 12;  // Most of their names differ in length, which makes a scan faster than a search.
  const auto is_it = [&](const Attr &attr) { return SameText(attr.name, name); };
  const Attr *found = size() <= kFew ? std::find_if(begin(), end(), is_it) : Position(*this, name);
  return found != end() && is_it(*found) ? &found->value : nullptr;
}

void Attrs::Set(std::string_view name, Value &&value) {
  std::vector<Attr> &items = Own();
  if (items.empty() || items.back().name < name) {
    items.emplace_back(std::string(name), std::move(value));
  } else if (const auto at = Position(items, name); at->name == name) {
    at->value = std::move(value);
  } else {
    items.emplace(at, std::string(name), std::move(value));
  }
}

void Attrs::Erase(std::string_view name) {
  if (Find(name) == nullptr) return;
  std::vector<Attr> &items = Own();
  items.erase(Position(items, name));
}

void Attrs::Reserve(size_t count) {
  if (count > 0) Own().reserve(count);
}

std::vector<Attr> &Attrs::Own() {
  if (items_.use_count() != 1) items_ = std::make_shared<std::vector<Attr>>(begin(), end());
  return *items_;
}

void TensorDesc::SetFormat(Format value) {
  format = origin_format = CheckedFormat(value);
  origin_format_is_set = true;
  format_from = Source::kUser;
}

void TensorDesc::SetShape(Dims dims) {
  CheckShape(dims);
  origin_shape = dims;
  shape = std::move(dims);
}

const TensorDesc &Deref(const DescPtr &desc) {
  static const TensorDesc kDefault;
  return desc ? *desc : kDefault;
}

const TensorDesc &BeforeInference(const TensorDesc &desc, Source TensorDesc::*part) {
  const TensorDesc *earlier = &desc;
  while (earlier->*part == Source::kInference) earlier = &Deref(earlier->before_inference);
  return *earlier;
}

DescPtr Redeclared(const DescPtr &former, DescPtr given) {
  const TensorDesc &old = Deref(former);
  TensorDesc desc = Deref(given);
  bool differs = false;
  const auto settle = [&](Source TensorDesc::*part, bool repeats, bool declares) {
    const bool stays_inferred = repeats && old.*part == Source::kInference;
    if (desc.*part != Source::kFile || !(stays_inferred || declares)) return false;
    desc.*part = stays_inferred ? Source::kInference : Source::kUser;
    if (stays_inferred) desc.before_inference = old.before_inference;
    differs = true;
    return !stays_inferred;
  };
  const bool same_shape = desc.shape == old.shape, same_type = desc.dtype == old.dtype;
  const bool declares_shape = settle(&TensorDesc::shape_from, same_shape, !same_shape && !desc.shape.empty());
  settle(&TensorDesc::dtype_from, same_type, declares_shape || (!same_type && desc.dtype != ge::DT_FLOAT));
  settle(&TensorDesc::format_from, desc.format == old.format, false);
  return differs ? std::make_shared<const TensorDesc>(std::move(desc)) : given;
}

void FillDeclared(TensorDesc &desc) {
  if (!desc.placement) desc.placement = ge::kPlacementHost;
  if (!desc.shape_range) desc.shape_range.emplace();
}

DescPtr Declare(TensorDesc desc) {
  for (Source *source : {&desc.dtype_from, &desc.shape_from, &desc.format_from}) {
    if (*source == Source::kInference) *source = Source::kFile;
  }
  desc.before_inference = nullptr;
  FillDeclared(desc);
  return std::make_shared<const TensorDesc>(std::move(desc));
}

DescPtr Declare(DataType dtype, Format format, Dims shape) {
  TensorDesc desc;
  desc.dtype = CheckedDataType(dtype);
  desc.SetFormat(format);
  desc.SetShape(std::move(shape));
  return Declare(std::move(desc));
}

const DescPtr &AbsentDesc() {
  static const TensorDesc kAbsent = [] {
    TensorDesc desc;
    desc.dtype = ge::DT_UNDEFINED;
    desc.format = ge::FORMAT_RESERVED;
    return desc;
  }();
  static const DescPtr kPointer = Unowned(kAbsent);
  return kPointer;
}

const DescPtr &PresentDesc() {
  static const TensorDesc kPresent = [] {
    TensorDesc desc;
    FillDeclared(desc);
    return desc;
  }();
  static const DescPtr kPointer = Unowned(kPresent);
  return kPointer;
}

bool IsAbsent(const TensorDesc &desc) { return desc.dtype == ge::DT_UNDEFINED && desc.format == ge::FORMAT_RESERVED; }

DescPtr WithAttr(const DescPtr &desc, std::string_view name, Value &&value) {
  TensorDesc copy = Deref(desc);
  copy.attrs.Set(name, std::move(value));
  return std::make_shared<const TensorDesc>(std::move(copy));
}

void CheckShape(const Dims &shape) {
  const int64_t lowest = shape.size() == 1 ? ge::UNKNOWN_DIM_NUM : ge::UNKNOWN_DIM;
  for (const int64_t size : shape) {
    if (size < lowest)
      Fail({"shape ", ToString(shape), " is invalid: use -1 for an unknown size and [-2] for an unknown rank"});
  }
}

size_t ByteSize(DataType dtype, const Dims &shape) {
  int64_t bits = BitsOf(CheckedDataType(dtype));
  if (bits == 0) Fail({"elements of ", NameOf(dtype), " have no fixed size"});
  for (const int64_t size : shape) {
    if (size < 0) Fail({"a tensor with data needs a known shape, not ", ToString(shape)});
    if (__builtin_mul_overflow(bits, size, &bits)) Fail({"shape ", ToString(shape), " is too large"});
  }
  return (static_cast<size_t>(bits) + 7) / 8;
}

void CheckByteSize(DataType dtype, const Dims &shape, size_t size) {
  const size_t needed = ByteSize(dtype, shape);
  if (size != needed) {
    Fail({"a ", NameOf(dtype), " tensor of shape ", ToString(shape), " needs ", needed, " bytes, but ", size,
          " were given"});
  }
}

Tensor MakeTensor(DataType dtype, Format format, Dims shape, Blob bytes) {
  CheckByteSize(dtype, shape, bytes.size);
  TensorDesc desc;
  desc.dtype = dtype;
  desc.format = CheckedFormat(format);
  desc.SetShape(std::move(shape));
  return {Declare(std::move(desc)), std::move(bytes)};
}

Tensor ReadTensor(const std::string &path, DataType dtype, Format format, Dims shape) {
  const size_t needed = ByteSize(dtype, shape);
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  struct stat status;
  if (!file || fstat(fileno(file.get()), &status) != 0) throw std::system_error(errno, std::generic_category(), path);
  if (static_cast<size_t>(status.st_size) < needed) {
    Fail({path, ": has ", status.st_size, " bytes, but a ", NameOf(dtype), " tensor of shape ", ToString(shape),
          " needs ", needed});
  }
  uint8_t *writable;
  Blob bytes = Blob::Allocate(needed, writable);
  if (std::fread(writable, 1, needed, file.get()) != needed)
    throw std::system_error(errno, std::generic_category(), path);
  return MakeTensor(dtype, format, std::move(shape), std::move(bytes));
}

std::string ToString(const Dims &shape) {
  std::string text;
  for (const int64_t size : shape) text += Concatenate({text.empty() ? "" : ", ", size});
  return "[" + text + "]";
}

}  // namespace esgen
