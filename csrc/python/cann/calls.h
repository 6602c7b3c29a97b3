// What the calls into ACL and into GE share.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace esgen::cann {

// A session, a context, a stream or an address, as Python holds it.
using Handle = uintptr_t;

// A failed call into CANN. It reaches Python as esgen.npu.CannError.
struct Failure {
  const char *call;
  int64_t code;
  std::string text;
};

// CANN reads C strings, and would silently drop whatever follows a NUL.
inline const char *CString(const std::string &text) {
  if (text.find('\0') != std::string::npos) throw std::invalid_argument("embedded null character");
  return text.c_str();
}

}  // namespace esgen::cann
