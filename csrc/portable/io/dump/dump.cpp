#include "io/dump/dump.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "esgen_error.h"
#include "io/air/encoder.h"
#include "io/dump/formats.h"
#include "io/dump/text.h"
#include "io/file.h"

namespace esgen {
namespace {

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
  const auto kind = static_cast<size_t>(format);
  char start[48];
  std::snprintf(start, sizeof start, "ge_%s_%08u_graph_0_", kKinds[kind], counts[kind]++);
  std::string name = start;
  for (const char c : suffix) name += std::string_view("/\\:*?\"<>|").find(c) == suffix.npos ? c : '_';
  return name + (format == DumpFormat::kOnnx ? ".pbtxt" : ".txt");
}

}  // namespace

std::string Dump(const Graph &graph, DumpFormat format) {
  switch (format) {
    case DumpFormat::kOnnx:
      return dump::OnnxText(graph);
    case DumpFormat::kReadable:
      return dump::Readable(graph);
    case DumpFormat::kTxt: {
      dump::TextWriter text;
      text.Fields(air::kModelDef, air::Encoder(graph, air::Encoder::kDumped).ToString());
      return text.Take();
    }
  }
  Fail({static_cast<int>(format), " is no dump format"});
}

std::string DumpToFile(const Graph &graph, DumpFormat format, std::string_view suffix) {
  const std::string text = Dump(graph, format);
  const std::string path = DumpFolder() + DumpName(format, suffix);
  air::AtomicFile file(path);
  file.Write(text);
  file.Close();
  file.Commit();
  return path;
}

}  // namespace esgen
