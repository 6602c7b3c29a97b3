// The arithmetic of Ops::Base. What each function gives for a divisor of 0 is as in CANN.
#pragma once

#include <cmath>
#include <limits>

#include "gert/shape.h"

namespace Ops::Base {

template <typename T>
T FloorDiv(T x, T y) {
  return y != 0 ? x / y : x;
}

template <typename T>
T CeilDiv(T x, T y) {
  if (y == 0) return x;
  const bool rounds_down = x % y != 0 && (x < 0) == (y < 0);
  return x / y + rounds_down;
}

template <typename T>
T FloorAlign(T x, T step) {
  return FloorDiv(x, step) * step;
}

template <typename T>
T CeilAlign(T x, T step) {
  T aligned;
  return __builtin_mul_overflow(CeilDiv(x, step), step, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <typename T>
bool IsFloatEqual(T a, T b) {
  return a == b || std::abs(a - b) <= std::numeric_limits<T>::epsilon();
}

// Shape functions are never given float16 values, so this does not compute.
struct fp16_t {
  fp16_t(double = 0) {}
  operator float() const { esgen::shape_functions::StopForUnknown(); }
  float toFloat() const { return *this; }

  uint16_t val = 0;
};

}  // namespace Ops::Base
