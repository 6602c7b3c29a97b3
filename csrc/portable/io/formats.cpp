#include "io/formats.h"

#include <algorithm>
#include <string>

#include "io/air/messages.h"

namespace esgen::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes, description;
};

constexpr Signature kSignatures[] = {
    {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint, an .npz or an .om2"},
    {0, "\x1F\x8B", "a gzip archive"},
    {0, "BZh", "a bzip2 archive"},
    {1, "7zXZ", "an xz archive"},
    {0, "\x28\xB5\x2F\xFD", "a zstd archive"},
    {0, "7z\xBC\xAF", "a 7z archive"},
    {0, "Rar!", "a RAR archive"},
    {257, "ustar", "a tar archive"},
    {4, "\0\0\0\0{\""sv, "a safetensors file"},
    {0, "GGUF", "a GGUF model"},
    {4, "TFL3", "a TensorFlow Lite model"},
    {0, "PICO", "an offline model for HiSilicon's SVP chips"},
    {1, "NUMPY", "a NumPy array"},
    {1, "HDF\r\n", "an HDF5 file, such as a Keras model"},
    {1, "ELF", "a program or a library"},
    {1, "PNG", "a picture"},
    {0, "%PDF", "a PDF document"},
    {0, "\x80\x02", "a Python pickle"},
    {0, "\x80\x03", "a Python pickle"},
    {0, "\x80\x04", "a Python pickle"},
    {0, "\x80\x05", "a Python pickle"},
    {0, "\xFF\xFE", "UTF-16 text; save it as UTF-8"},
    {0, "\xFE\xFF", "UTF-16 text; save it as UTF-8"},
    {0, "version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the file"},
    {0, "\x08\x01\x12", "a TensorFlow SavedModel"},
    {9, "MindSpore", "a MindIR model"},
};

bool Has(std::string_view head, size_t offset, std::string_view bytes) {
  return offset < head.size() && head.substr(offset, bytes.size()) == bytes;
}

constexpr std::string_view kBlanks = " \t\r\n";

bool IsText(std::string_view head) {
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < 0x20 && kBlanks.find(c) == kBlanks.npos; };
  return !head.empty() && std::none_of(head.begin(), head.end(), is_control);
}

// From the first character that is neither blank nor part of a comment.
std::string_view TextStart(std::string_view text) {
  for (text = WithoutByteOrderMark(text);; text.remove_prefix(std::min(text.find('\n'), text.size()))) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    if (!Has(text, 0, "#")) return text;
  }
}

// Whether the text starts as protobuf's does with this field.
bool StartsWithField(std::string_view text, std::string_view name) {
  const size_t next = text.find_first_not_of(kBlanks, name.size());
  return Has(text, 0, name) && next != text.npos && ":{<"sv.find(text[next]) != text.npos;
}

// Whether the text is a JSON object with this first key.
bool StartsWithKey(std::string_view text, std::string_view name) {
  return Has(text, 0, "{") && Has(text, text.find_first_not_of(kBlanks, 1), '"' + std::string(name) + '"');
}

// Its first field is a node, which starts with a name. In an .air file, that field is the name itself.
bool IsTensorFlowGraph(std::string_view head) {
  size_t last = 1;  // Of the field's length.
  while (last < head.size() && static_cast<uint8_t>(head[last]) >= 0x80) ++last;
  return Has(head, 0, "\n") && Has(head, last + 1, "\n");
}

}  // namespace

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(Has(text, 0, "\xEF\xBB\xBF") ? 3 : 0);
}

FileFormat FormatOf(std::string_view head) {
  head = head.substr(0, kHeadSize);
  if (Has(head, 0, "IMOD")) return FileFormat::kOm;
  if (!IsText(head)) return FileFormat::kOther;
  const std::string_view text = TextStart(head);
  if (Has(text, 0, "graph(\"")) return FileFormat::kReadableDump;
  if (StartsWithField(text, "ir_version")) return FileFormat::kOnnxDump;
  for (const air::FieldDef *field = air::kModelDef; field->kind != air::FieldKind::kEnd; ++field) {
    if (StartsWithField(text, field->name) || StartsWithKey(text, field->name)) return FileFormat::kProtoDump;
  }
  return StartsWithField(text, "op") ? FileFormat::kProtoDump : FileFormat::kOther;
}

std::string_view Describe(std::string_view head) {
  head = head.substr(0, kHeadSize);
  const FileFormat format = FormatOf(head);
  if (format == FileFormat::kOnnxDump) return "ONNX text, such as GE's ge_onnx dump; use the ge_proto dump beside it";
  if (format == FileFormat::kReadableDump) return "GE's readable dump, which leaves too much out; use a ge_proto dump";
  for (const Signature &signature : kSignatures) {
    if (Has(head, signature.offset, signature.bytes)) return signature.description;
  }
  if (!IsText(head))
    return Has(head, 0, "\x08") ? "an ONNX model" : IsTensorFlowGraph(head) ? "a TensorFlow graph" : "";
  const std::string_view text = TextStart(head);
  if (text.find("\nlayer {") != text.npos) return "a Caffe network";
  if (StartsWithField(text, "node"))
    return "a TensorFlow graph as text, or torchair's .pbtxt, which is only for viewing; use the .air file of the "
           "export";
  if (format == FileFormat::kOther && (Has(text, 0, "{") || Has(text, 0, "["))) return "JSON";
  const bool is_cut_air = head.size() < 16 && (head[0] == ':' || head[0] == '\n');
  return format == FileFormat::kOther && !is_cut_air ? "text" : "";
}

}  // namespace esgen::io
