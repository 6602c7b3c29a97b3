// ACL's runtime calls, with failures thrown. Nothing here owns anything: esgen.acl decides when things are freed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "calls.h"

namespace esgen::cann::acl {

// Returns false if ACL was initialised already. Either way, hand the result to Finalize.
bool Initialize(const std::optional<std::string> &config_path);
void Finalize(bool initialized_here);

uint32_t DeviceCount();
std::string SocVersion();

// Returns the device's default context. The calls that take one work on any thread.
Handle OpenDevice(int32_t device);
void CloseDevice(int32_t device);
void MakeCurrent(Handle context);
void SynchronizeDevice(Handle context);

Handle CreateStream(Handle context);
void SynchronizeStream(Handle context, Handle stream);
void DestroyStream(Handle context, Handle stream);

Handle Allocate(Handle context, size_t size);
void Free(Handle context, Handle address);
void CopyToDevice(Handle context, Handle target, Handle source, size_t size);
void CopyToHost(Handle context, Handle target, Handle source, size_t size);
void CopyOnDevice(Handle context, Handle target, Handle source, size_t size, std::optional<Handle> stream);

void StartArgumentDump(const std::string &folder);
void StopArgumentDump();
// Empty if no such dump is configured; nothing if this CANN cannot tell.
std::optional<std::string> DumpPath(int dump_type);

}  // namespace esgen::cann::acl
