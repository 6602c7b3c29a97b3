#ifndef ESGEN_UTILS_EXTERN_MATH_UTIL_H_
#define ESGEN_UTILS_EXTERN_MATH_UTIL_H_

namespace ge {
inline namespace portable {

template <typename Target>
struct IntegerChecker {
  // Whether a Target can hold the value.
  template <typename T>
  static bool Compat(T value) {
    Target held;
    return !__builtin_add_overflow(value, 0, &held);
  }
};

}  // namespace portable
}  // namespace ge

#endif
