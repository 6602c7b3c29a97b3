#include "io/dump/dump.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "esgen_error.h"
#include "io/air/encoder.h"
#include "io/dump/formats.h"
#include "io/dump/text.h"
#include "io/file.h"
#include "io/formats.h"

namespace esgen {
namespace {

size_t Number(DumpFormat format) {
  const auto number = static_cast<size_t>(format);
  if (number > static_cast<size_t>(DumpFormat::kReadable)) Fail({static_cast<int>(format), " is no dump format"});
  return number;
}

// GE's choice. Without a device, the device number is 0.
std::string DumpFolder() {
  if (const char *path = std::getenv("NPU_COLLECT_PATH"); path != nullptr && *path != '\0') {
    return Concatenate({path, "/extra-info/graph/", getpid(), "_0/"});
  }
  if (const char *path = std::getenv("DUMP_GRAPH_PATH")) {
    return Concatenate({path, *path != '\0' ? "/" : "", "pid_", getpid(), "_deviceid_0/"});
  }
  const char *path = std::getenv("ASCEND_WORK_PATH");
  return path != nullptr && *path != '\0' ? Concatenate({path, "/"}) : "";
}

std::string DumpName(DumpFormat format, std::string_view suffix) {
  constexpr const char *kKinds[] = {"onnx", "proto", "readable"};
  static std::atomic<unsigned> counts[3];  // GE numbers a process's dumps of each format from 0.
  const auto kind = Number(format);
  char start[48];
  std::snprintf(start, sizeof start, "ge_%s_%08u_graph_0_", kKinds[kind], counts[kind]++);
  std::string name = start;
  for (const char c : suffix) name += std::string_view("/\\:*?\"<>|").find(c) == suffix.npos ? c : '_';
  return name + (format == DumpFormat::kOnnx ? ".pbtxt" : ".txt");
}

bool MayReplace(const std::string &path, DumpFormat format) {
  constexpr io::FileFormat kFormats[] = {io::FileFormat::kOnnxDump, io::FileFormat::kProtoDump,
                                         io::FileFormat::kReadableDump};
  struct stat status = {};
  if (lstat(path.c_str(), &status) != 0) return true;
  return S_ISREG(status.st_mode) &&
         io::FormatOf(io::InputFile(path).Read(0, io::kHeadSize)) == kFormats[Number(format)];
}

void PrintProto(const Graph &graph, dump::Buffer &buffer) {
  air::Encoder encoder(graph, air::Encoder::kDumped);
  dump::TextWriter text(buffer);
  const std::string model_fields = encoder.ModelFields();
  std::string before_graphs, after_graphs;
  for (wire::Reader field(model_fields); field.Next();) {
    const bool is_early = field.number < air::model_def::kGraph && air::FindField(air::kModelDef, field.number);
    (is_early ? before_graphs : after_graphs) += field.whole;
  }
  text.Fields(air::kModelDef, before_graphs);
  for (size_t number = 0; number < encoder.graph_count(); ++number) {
    text.Open("graph");
    encoder.WriteFieldsOfGraph(number, [&](std::string_view fields) { text.Fields(air::kGraphDef, fields); });
    text.Close();
  }
  text.Fields(air::kModelDef, after_graphs);
}

}  // namespace

void Dump(const Graph &graph, DumpFormat format, const wire::Sink &sink) {
  constexpr void (*kPrinters[])(const Graph &, dump::Buffer &) = {dump::PrintOnnx, PrintProto, dump::PrintReadable};
  dump::Buffer buffer(sink);
  kPrinters[Number(format)](graph, buffer);
  buffer.Flush();
}

std::string DumpToFile(const Graph &graph, DumpFormat format, std::string_view suffix) {
  std::string path;
  do {
    path = DumpFolder() + DumpName(format, suffix);
  } while (!MayReplace(path, format));
  io::AtomicFile file(path);
  Dump(graph, format, [&](std::string_view text) { file.Write(text); });
  file.Commit();
  return path;
}

}  // namespace esgen
