// The torch-npu wheel has only a stub of this header. These declarations are the same in CANN 8.1 and 9.x.
#pragma once

#include <map>
#include <memory>

#include "graph/graph.h"

namespace ge {

struct ModelBufferData {
  std::shared_ptr<uint8_t> data;
  uint64_t length;
};

graphStatus aclgrphBuildInitialize(std::map<AscendString, AscendString> &);
void aclgrphBuildFinalize();
graphStatus aclgrphBuildModel(const Graph &, const std::map<AscendString, AscendString> &, ModelBufferData &);
graphStatus aclgrphSaveModel(const char *, const ModelBufferData &);

}  // namespace ge
