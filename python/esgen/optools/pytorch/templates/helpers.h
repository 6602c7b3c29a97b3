// What translated rules call. op-plugin's YAML has no place for functions, so each is a lambda under `new_params`.
#include <ATen/ATen.h>

#include <algorithm>
#include <vector>

const auto esgen_exact_div = [](int64_t a, int64_t b) {
  TORCH_CHECK(b != 0 && a % b == 0, a, " is not a multiple of ", b);
  return a / b;
};

const auto esgen_floor_div = [](int64_t a, int64_t b) {
  TORCH_CHECK(b != 0, "division by zero");
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
};

const auto esgen_ceil_div = [](int64_t a, int64_t b) {
  TORCH_CHECK(b != 0, "division by zero");
  return a / b + (a % b != 0 && (a < 0) == (b < 0));
};

const auto esgen_dim = [](c10::IntArrayRef s, int64_t i) { return s.at(i < 0 ? i + s.size() : i); };

const auto esgen_member = [](at::TensorList t, int64_t i) { return t.at(i < 0 ? i + t.size() : i).sizes(); };

const auto esgen_slice = [](c10::IntArrayRef s, int64_t a, int64_t b) {
  int64_t n = s.size();
  a = std::clamp<int64_t>(a < 0 ? a + n : a, 0, n);
  b = std::clamp<int64_t>(b < 0 ? b + n : b, a, n);
  return s.slice(a, b - a).vec();
};

const auto esgen_concat = [](c10::IntArrayRef a, c10::IntArrayRef b) {
  auto s = a.vec();
  s.insert(s.end(), b.begin(), b.end());
  return s;
};

const auto esgen_replace = [](c10::IntArrayRef given, int64_t i, int64_t size) {
  auto s = given.vec();
  s.at(i < 0 ? i + s.size() : i) = size;
  return s;
};

const auto esgen_reduce = [](c10::IntArrayRef s, c10::IntArrayRef axes, bool keep) {
  std::vector<bool> gone(s.size(), axes.empty());
  for (int64_t a : axes) {
    gone.at(a < 0 ? a + s.size() : a) = true;
  }
  std::vector<int64_t> r;
  for (size_t i = 0; i < s.size(); ++i) {
    if (keep || !gone[i]) {
      r.push_back(gone[i] ? 1 : s[i]);
    }
  }
  return r;
};
