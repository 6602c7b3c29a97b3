// A model is the text of its options. RECORDER_OUTPUT=platform|weights|nothing varies what is saved.
#include <ge/ge_api_types.h>
#include <ge/ge_ir_build.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>

#include "engine.h"

using namespace recorder;

namespace ge {
namespace {

bool used = false;
std::string global_text;

}  // namespace

graphStatus aclgrphBuildInitialize(Options &options) {
  Expect(!used, "the compiler was initialised twice in a process");
  used = true;
  if (Setting("RECORDER_CRASH") == "exit") std::atexit([] { _exit(139); });
  global_text = Text(options);
  return Enter("aclgrphBuildInitialize", global_text) ? 0 : kFailed;
}

void aclgrphBuildFinalize() { Enter("aclgrphBuildFinalize"); }

graphStatus aclgrphBuildModel(const Graph &graph, const Options &options, ModelBufferData &model) {
  if (!Enter("aclgrphBuildModel", Text(options))) return kFailed;
  for (const auto &option : options) {
    if (ir_option::ir_builder_suppported_options.count(option.first.GetString())) continue;
    Report(std::string("unsupported option ") + option.first.GetString());
    return GRAPH_PARAM_INVALID;
  }
  Keep(graph);
  model.data.reset(reinterpret_cast<uint8_t *>(strdup(global_text.c_str())), free);
  model.length = global_text.size();
  return 0;
}

graphStatus aclgrphSaveModel(const char *stem, const ModelBufferData &model) {
  const std::string variant = Setting("RECORDER_OUTPUT");
  std::string path = std::string(stem) + ".om";
  if (variant == "nothing") return 0;
  if (variant == "platform") path.insert(path.find(".om"), "_linux_x86_64");
  if (variant == "weights") {
    const std::string folder = path.substr(0, path.rfind('/')) + "/weight";
    mkdir(folder.c_str(), 0700);
    std::ofstream(folder + "/weight_1") << "weights";
  }
  std::ofstream file(path);
  const char *data = reinterpret_cast<const char *>(model.data.get());
  file.write(data, 1).flush();
  if (!Enter("aclgrphSaveModel")) return kFailed;
  return file.write(data + 1, model.length - 1) ? 0 : kFailed;
}

}  // namespace ge
