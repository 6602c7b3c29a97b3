// Running and compiling graphs with GE, with failures thrown. esgen.npu decides when things start and end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "calls.h"

namespace esgen::cann::engine {

using Options = std::map<std::string, std::string>;

// A tensor in host memory, with GE's numbers for its type and format.
struct HostTensor {
  int data_type;
  int format;
  std::vector<int64_t> shape;
  const uint8_t *data;
  size_t size;
  std::shared_ptr<void> owner;
};

// Returns false, and changes nothing, if someone else has initialised GE.
bool Initialize(const Options &options);
void Finalize();

// One thread at a time may use a session.
Handle OpenSession(const Options &options);
void CloseSession(Handle session);
void AddGraph(Handle session, uint32_t id, std::string_view air, const Options &options);
void AddGraphFile(Handle session, uint32_t id, const std::string &air_path, const Options &options);
std::vector<HostTensor> RunGraph(Handle session, uint32_t id, const std::vector<HostTensor> &inputs);
void RemoveGraph(Handle session, uint32_t id);

// Writes <output_stem>[_<os>_<processor>].om. CANN allows this once in a process, and not beside a session.
void Compile(const std::string &air_path, const std::string &output_stem, const Options &options);

}  // namespace esgen::cann::engine
