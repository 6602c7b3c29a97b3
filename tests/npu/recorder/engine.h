// What the stand-ins for libge_runner and libge_compiler share. They work with the real libgraph too.
#pragma once

#include <graph/graph.h>
#include <unistd.h>

#include <map>

#include "recorder.h"

namespace recorder {

using Options = std::map<ge::AscendString, ge::AscendString>;

constexpr uint32_t kFailed = 0xFFFFFFFF;

inline std::string Text(const Options &options) {
  std::string text;
  for (const auto &[key, value] : options) {
    text += (text.empty() ? "" : " ") + std::string(key.GetString()) + "=" + value.GetString();
  }
  return text;
}

// Leaves the graph in <log>.air.
inline void Keep(const ge::Graph &graph) {
  const std::string path = Setting("RECORDER_LOG") + ".air";
  unlink(path.c_str());
  Expect(graph.SaveToFile(path.c_str()) == ge::GRAPH_SUCCESS, "the graph cannot be saved");
}

}  // namespace recorder
