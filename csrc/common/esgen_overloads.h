// Parameter types that keep the overloads of one operator apart. They accept an argument by its type alone, so
// neither a literal 0 nor a braced list can turn into an input by accident.
#ifndef ESGEN_OVERLOADS_H_
#define ESGEN_OVERLOADS_H_

#include <cstddef>
#include <type_traits>

#include "esgen_cpp.h"

namespace ge {
namespace es {
namespace wrap {

template <typename T>
constexpr bool kIsNull = std::is_same<T, std::nullptr_t>::value;
template <typename T>
constexpr bool kIsLike = std::is_same<T, EsTensorLike>::value;
template <typename T>
constexpr bool kIsTensor = std::is_convertible<const T &, EsTensorHolder>::value && !kIsNull<T>;
template <typename T>
constexpr bool kIsNumber =
    std::is_convertible<const T &, const EsTensorLike &>::value && !kIsTensor<T> && !kIsNull<T> && !kIsLike<T>;

// An EsTensorLike that takes nullptr, and numbers or vectors of them, only if asked to.
template <bool kTakesNull, bool kTakesNumbers>
class Input {
 public:
  template <typename T, std::enable_if_t<kIsTensor<T> || (kTakesNull && kIsNull<T>), int> = 0>
  Input(const T &tensor) : own_(EsTensorHolder(tensor)) {}
  template <typename T, std::enable_if_t<kTakesNumbers && kIsNumber<T>, int> = 0>
  Input(const T &number) : own_(number) {}
  template <typename T, std::enable_if_t<kIsLike<T>, int> = 0>
  Input(const T &like) : own_(nullptr), like_(&like) {}

  const EsTensorLike *get() const { return like_; }

 private:
  EsTensorLike own_;
  const EsTensorLike *like_ = &own_;
};

using OnlyTensor = Input<false, false>;
using TensorOrNumber = Input<false, true>;
using TensorOrNull = Input<true, false>;
using TensorNumberOrNull = Input<true, true>;

// A `const T *` that refuses 0 and {}, which the caller meant for an attribute. Unless asked to, it also refuses
// nullptr, which the caller more likely meant for an input.
template <typename T, bool kTakesNull>
struct Pointer {
  template <typename U,
            std::enable_if_t<kIsNull<U> ? kTakesNull : std::is_convertible<const U &, const T *>::value, int> = 0>
  Pointer(const U &value) : pointer(value) {}

  const T *pointer;
};

template <typename T>
using NotNull = Pointer<T, false>;
using BuilderOrNull = Pointer<EsGraphBuilder, true>;
constexpr const EsGraphBuilder *kNoBuilder = nullptr;

}  // namespace wrap
}  // namespace es
}  // namespace ge

#endif
