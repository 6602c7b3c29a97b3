#include "infer/tensor_info.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace esgen::infer {
namespace {

constexpr std::string_view kFormatPrefix = "FORMAT_";

template <typename Stored>
Stored Load(const uint8_t *bytes, size_t index) {
  Stored stored;
  std::memcpy(&stored, bytes + index * sizeof stored, sizeof stored);
  return stored;
}

// Calls `use` with a zero of the C++ type that stores `dtype`. False for a type whose elements are not followed.
template <typename Use>
bool WithStorage(DataType dtype, Use use) {
  switch (dtype) {
    case ge::DT_INT8:
      return use(int8_t{}), true;
    case ge::DT_INT16:
      return use(int16_t{}), true;
    case ge::DT_INT32:
      return use(int32_t{}), true;
    case ge::DT_INT64:
      return use(int64_t{}), true;
    case ge::DT_BOOL:
    case ge::DT_UINT8:
      return use(uint8_t{}), true;
    case ge::DT_UINT16:
      return use(uint16_t{}), true;
    case ge::DT_UINT32:
      return use(uint32_t{}), true;
    case ge::DT_UINT64:
      return use(uint64_t{}), true;
    case ge::DT_FLOAT:
      return use(float{}), true;
    case ge::DT_DOUBLE:
      return use(double{}), true;
    default:
      return false;
  }
}

template <typename Stored>
constexpr size_t kMostElements = std::is_integral_v<Stored> ? kMaxIntegers : kMaxReals;

// Unknown where it would wrap or saturate, since kernels differ there.
template <typename Stored>
RuleValue Held(RuleValue element) {
  if (!element.known()) return kUnknown;
  if constexpr (std::is_integral_v<Stored>) {
    if (element.kind == Kind::kReal && !(std::fabs(element.real) < 9e18)) return kUnknown;
    const int64_t number = element.kind == Kind::kReal ? static_cast<int64_t>(element.real) : element.AsInt();
    const bool fits = static_cast<int64_t>(static_cast<Stored>(number)) == number;
    return fits && (number >= 0 || std::is_signed_v<Stored>) ? Int(number) : kUnknown;
  } else {
    return Real(static_cast<Stored>(element.AsReal()));
  }
}

bool SameLists(RuleValue a, RuleValue b) {
  const auto same = [](RuleValue x, RuleValue y) { return x.kind == y.kind && x.number == y.number; };
  return a.kind == b.kind && std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

}  // namespace

std::optional<Dims> TensorInfo::shape() const {
  if (!sizes.known()) return std::nullopt;
  Dims dims;
  for (const RuleValue size : sizes) dims.push_back(size.known() ? size.number : -1);
  return dims;
}

bool IsPlain(Format format) {
  switch (format) {
    case ge::FORMAT_ND:
    case ge::FORMAT_NCHW:
    case ge::FORMAT_NHWC:
    case ge::FORMAT_HWCN:
    case ge::FORMAT_CHWN:
    case ge::FORMAT_NCDHW:
    case ge::FORMAT_NDHWC:
    case ge::FORMAT_DHWCN:
    case ge::FORMAT_DHWNC:
    case ge::FORMAT_NC:
    case ge::FORMAT_CN:
    case ge::FORMAT_NCL:
      return true;
    default:
      return false;
  }
}

std::string_view ShortName(Format format) {
  const std::string_view name = NameOf(format);
  return name.empty() ? name : name.substr(kFormatPrefix.size());
}

Format FormatNamed(std::string_view name) {
  for (int number = 0; !NameOf(static_cast<Format>(number)).empty(); ++number) {
    if (ShortName(static_cast<Format>(number)) == name) return static_cast<Format>(number);
  }
  return kUnknownFormat;
}

std::string TypeName(DataType dtype) {
  if (dtype == ge::DT_FLOAT) return "float32";
  if (dtype == ge::DT_DOUBLE) return "float64";
  if (dtype == ge::DT_BF16) return "bfloat16";
  if (dtype == ge::DT_UNDEFINED || NameOf(dtype).empty()) return "?";
  std::string name(NameOf(dtype).substr(3));
  for (char &letter : name) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return name;
}

std::string ToString(const TensorInfo &info) {
  if (info.IsBlank()) return "unknown";
  const std::optional<Dims> shape = info.shape();
  return Concatenate({TypeName(info.dtype), shape ? esgen::ToString(*shape) : "[...]", info.has_layout() ? " " : "",
                      info.has_layout() ? ShortName(info.format) : ""});
}

int64_t ElementCount(RuleValue sizes) {
  int64_t count = sizes.known() ? 1 : -1;
  for (const RuleValue size : sizes) {
    if (!size.known() || __builtin_mul_overflow(count, size.number, &count)) return -1;
  }
  return count;
}

RuleValue SizesOf(const Dims &shape, Scratch &scratch) {
  if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < -1; })) return kUnknown;
  return scratch.NewList(shape.size(), [&](size_t i) { return shape[i] < 0 ? kUnknown : Int(shape[i]); });
}

bool WasConverted(const TensorDesc &desc) {
  return desc.origin_format_is_set && desc.origin_format != desc.format && desc.format != ge::FORMAT_ND &&
         desc.origin_shape && !desc.origin_shape->empty();
}

TensorInfo InfoOfDesc(const TensorDesc &desc, Scratch &scratch) {
  const bool was_converted = WasConverted(desc);
  const Dims &shape = was_converted ? *desc.origin_shape : desc.shape;
  const bool has_shape = !shape.empty() || desc.shape_from == Source::kUser;
  const bool has_dtype = has_shape || desc.dtype != ge::DT_FLOAT || desc.dtype_from == Source::kUser;
  const auto format = static_cast<Format>((was_converted ? desc.origin_format : desc.format) & 0xff);
  TensorInfo info;
  if (has_shape && desc.shape_from != Source::kInference) info.sizes = SizesOf(shape, scratch);
  if (has_dtype && desc.dtype_from != Source::kInference) info.dtype = desc.dtype;
  if (desc.before_inference) {
    const TensorInfo earlier = InfoOfDesc(*desc.before_inference, scratch);
    if (desc.shape_from == Source::kInference) info.sizes = earlier.sizes;
    if (desc.dtype_from == Source::kInference) info.dtype = earlier.dtype;
    if (desc.format_from == Source::kInference) info.format = earlier.format;
  }
  if ((format != ge::FORMAT_ND || !info.IsBlank()) && desc.format_from != Source::kInference) info.format = format;
  return info;
}

TensorInfo InfoOfTensor(const Tensor &tensor, Scratch &scratch) {
  const TensorDesc &desc = Deref(tensor.desc);
  TensorInfo info = InfoOfDesc(desc, scratch);
  if (tensor.bytes.size == 0) return info;
  info.dtype = desc.dtype;
  if (!info.has_format()) info.format = ge::FORMAT_ND;
  // Older tools write a vector with no shape.
  if (desc.shape.empty())
    info.sizes = tensor.bytes.size * 8 <= size_t(BitsOf(desc.dtype)) ? List(nullptr, 0) : kUnknown;
  const auto count = static_cast<size_t>(ElementCount(info.sizes));
  WithStorage(desc.dtype, [&](auto zero) {
    using Stored = decltype(zero);
    if (count > kMostElements<Stored> || count * sizeof zero != tensor.bytes.size || !IsPlain(desc.format)) return;
    info.elements = scratch.NewList(count, [&](size_t i) {
      const auto stored = Load<Stored>(tensor.bytes.data.get(), i);
      return Held<Stored>(std::is_integral_v<Stored> ? Int(static_cast<int64_t>(stored)) : Real(double(stored)));
    });
  });
  return info;
}

RuleValue HeldElements(RuleValue elements, DataType dtype, RuleValue sizes, Scratch &scratch) {
  if (elements.kind != Kind::kList || ElementCount(sizes) != elements.size) return kUnknown;
  RuleValue held = kUnknown;
  WithStorage(dtype, [&](auto zero) {
    if (elements.size > kMostElements<decltype(zero)>) return;
    held = scratch.NewList(elements.size, [&](size_t i) {
      const RuleValue element = elements[i];
      return dtype == ge::DT_BOOL && element.known() ? Int(element.AsReal() != 0) : Held<decltype(zero)>(element);
    });
  });
  return std::any_of(held.begin(), held.end(), [](RuleValue item) { return item.known(); }) ? held : kUnknown;
}

TensorInfo Completed(TensorInfo info, const TensorInfo &other, Scratch &scratch) {
  if (!info.has_dtype()) info.dtype = other.dtype;
  if (!info.has_format()) info.format = other.format;
  const RuleValue sizes = info.sizes;
  if (!sizes.known()) {
    info.sizes = other.sizes;
  } else if (other.sizes.known() && other.sizes.size == sizes.size) {
    info.sizes = scratch.NewList(sizes.size, [&](size_t i) { return sizes[i].known() ? sizes[i] : other.sizes[i]; });
  }
  return info;
}

TensorInfo WithDeclaredLayout(TensorInfo info, const DescPtr &desc, Scratch &scratch) {
  const TensorInfo declared = desc ? InfoOfDesc(*desc, scratch) : kNothingKnown;
  if (declared.has_layout()) info.format = declared.format;
  return info;
}

bool operator==(const TensorInfo &a, const TensorInfo &b) {
  return a.dtype == b.dtype && a.format == b.format && SameLists(a.sizes, b.sizes) && SameLists(a.elements, b.elements);
}

}  // namespace esgen::infer
