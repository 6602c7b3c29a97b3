// Telling formats apart by their first bytes.
#pragma once

#include <string_view>

namespace esgen::io {

constexpr size_t kHeadSize = 512;  // All that these functions look at.

// kProtoDump is protobuf text, or the JSON that atc writes.
enum class FileFormat { kOm, kProtoDump, kOnnxDump, kReadableDump, kOther };  // An .air file has no signature.
FileFormat FormatOf(std::string_view head);

// For bytes that did not load: what they are, as in "an ONNX model". Empty if they may be a damaged .air file.
std::string_view Describe(std::string_view head);

std::string_view WithoutByteOrderMark(std::string_view text);

}  // namespace esgen::io
