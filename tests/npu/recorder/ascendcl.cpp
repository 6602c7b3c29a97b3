// Two devices whose memory is the host's. A queued copy happens only when someone waits for it.
// With RECORDER_CANN_8_1 it lacks the later calls, and may be initialised only once.
#include <acl/acl.h>
#include <acl/acl_dump.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <vector>

#include "recorder.h"

using namespace recorder;

// Logs the call, returns if it is to fail, and locks the state.
#define ENTER(...)                                           \
  if (!Enter(__func__, {__VA_ARGS__})) return kInjectedCode; \
  const std::lock_guard lock(mutex)

// The same for a call that frees: it does so even when it reports a failure.
#define ENTER_TO_FREE(...)                                                    \
  const aclError result = Enter(__func__, {__VA_ARGS__}) ? 0 : kInjectedCode; \
  const std::lock_guard lock(mutex)

namespace {

struct Copy {
  void *target;
  const void *source;
  size_t size;
};

struct Device {
  int users = 0;
  std::map<const void *, std::vector<char>> memory;
  std::list<std::vector<Copy>> streams;
};

int init_count = 0;
bool was_finalized = false;
std::string config, dump_folder;
Device devices[2];
thread_local Device *current = nullptr;

Device &Current() {
  Expect(init_count > 0 && current && current->users > 0, "there is no current device");
  return current ? *current : devices[0];
}

bool Holds(const void *address, size_t size) {
  const auto block = Current().memory.find(address);
  const bool holds = block != Current().memory.end() && size <= block->second.size();
  Expect(holds, "the memory is freed, too small, or on another device");
  return holds;
}

std::list<std::vector<Copy>>::iterator FindStream(aclrtStream stream) {
  auto &streams = Current().streams;
  for (auto each = streams.begin(); each != streams.end(); ++each) {
    if (&*each == stream) return each;
  }
  Expect(false, "the stream is destroyed, or on another device");
  return streams.emplace(streams.end());
}

void Drain(std::vector<Copy> &queue) {
  for (const auto &[target, source, size] : queue) {
    if (Holds(target, size) && Holds(source, size)) std::memcpy(target, source, size);
  }
  queue.clear();
}

aclError Release(int count, aclError result) {
  if (init_count == 0) return ACL_ERROR_REPEAT_FINALIZE;
  init_count -= count;
  if (init_count > 0) return result;
  Expect(devices[0].users + devices[1].users == 0 && dump_folder.empty(), "ACL was finalised while in use");
  was_finalized = true;
  Opened(-1);
  return result;
}

}  // namespace

// For playing another library that uses ACL.
extern "C" void RecorderJoinAcl() { Opened(init_count++ == 0); }
extern "C" void RecorderLeaveAcl() { Release(1, 0); }
extern "C" int RecorderAclUsers() { return init_count; }
extern "C" int RecorderCurrentDevice() { return current ? static_cast<int>(current - devices) : -1; }

const char *aclGetRecentErrMsg() {
  thread_local std::string text;
  text = TakeErrors();
  return text.empty() ? nullptr : text.c_str();
}

aclError aclInit(const char *path) {
  ENTER(path ? path : "");
#ifdef RECORDER_CANN_8_1
  Expect(!was_finalized, "ACL was initialised again");
  if (init_count > 0) return ACL_ERROR_REPEAT_INITIALIZE;
#endif
  if (init_count++ > 0) return ACL_ERROR_REPEAT_INITIALIZE;
  config = path ? path : "";
  Opened(+1);
  return 0;
}

aclError aclFinalize() {
  ENTER_TO_FREE();
  return Release(init_count, result);
}

#ifndef RECORDER_CANN_8_1
aclError aclFinalizeReference(uint64_t *) {
  ENTER_TO_FREE();
  return Release(1, result);
}

const char *acldumpGetPath(acldumpType type) {
  Enter(__func__);
  return type == DATA_DUMP && !config.empty() ? "/dumps/data" : nullptr;
}
#endif

aclError aclrtGetDeviceCount(uint32_t *count) {
  ENTER();
  *count = 2;
  return 0;
}

const char *aclrtGetSocName() { return Enter(__func__) ? "Recorder1" : nullptr; }

aclError aclrtSetDevice(int32_t id) {
  ENTER(std::to_string(id));
  if (id > 1) return ACL_ERROR_RT_INVALID_DEVICEID;
  current = &devices[id];
  ++current->users;
  Opened(+1);
  return 0;
}

aclError aclrtResetDevice(int32_t id) {
  ENTER_TO_FREE(std::to_string(id));
  Device &device = devices[id];
  Expect(--device.users >= 0, "a device was reset too often");
  Expect(device.users > 0 || (device.memory.empty() && device.streams.empty()), "a device was reset while in use");
  Opened(-1);
  return result;
}

aclError aclrtGetCurrentContext(aclrtContext *context) {
  const std::lock_guard lock(mutex);
  if (!current || current->users == 0 || Setting("RECORDER_FAIL") == __func__) return ACL_ERROR_RT_CONTEXT_NULL;
  *context = current;
  return 0;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  ENTER();
  current = static_cast<Device *>(context);
  Current();
  return 0;
}

aclError aclrtSynchronizeDevice() {
  ENTER();
  for (auto &queue : Current().streams) Drain(queue);
  return 0;
}

aclError aclrtCreateStream(aclrtStream *stream) {
  ENTER();
  *stream = &Current().streams.emplace_back();
  return 0;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  ENTER();
  Drain(*FindStream(stream));
  return 0;
}

aclError aclrtDestroyStream(aclrtStream stream) {
  ENTER_TO_FREE();
  Expect(FindStream(stream)->empty(), "a busy stream was destroyed");
  Current().streams.erase(FindStream(stream));
  return result;
}

aclError aclrtMalloc(void **address, size_t size, aclrtMemMallocPolicy) {
  ENTER(std::to_string(size));
  if (size == 0) return ACL_ERROR_INVALID_PARAM;
  if (size > 1 << 30) return ACL_ERROR_RT_MEMORY_ALLOCATION;
  std::vector<char> block(size);
  *address = block.data();
  Current().memory[*address] = std::move(block);
  return 0;
}

aclError aclrtFree(void *address) {
  ENTER_TO_FREE();
  Expect(Current().memory.erase(address), "the memory is freed already, or on another device");
  return result;
}

aclError aclrtMemcpy(void *target, size_t room, const void *source, size_t size, aclrtMemcpyKind kind) {
  ENTER();
  Expect(size > 0 && size <= room, "the size is wrong");
  if ((kind == ACL_MEMCPY_DEVICE_TO_HOST || Holds(target, room)) &&
      (kind == ACL_MEMCPY_HOST_TO_DEVICE || Holds(source, size))) {
    std::memcpy(target, source, size);
  }
  return 0;
}

aclError aclrtMemcpyAsync(void *target, size_t room, const void *source, size_t size, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  ENTER();
  Expect(size > 0 && size <= room && kind == ACL_MEMCPY_DEVICE_TO_DEVICE, "the size or the kind is wrong");
  FindStream(stream)->push_back({target, source, size});
  return 0;
}

aclError aclopStartDumpArgs(uint32_t type, const char *path) {
  ENTER(path);
  if (type != 1 || !dump_folder.empty()) return ACL_ERROR_FAILURE;
  mkdir(path, 0700);
  dump_folder = std::string(path) + "/" + std::to_string(getpid()) + "_debug";
  return 0;
}

aclError aclopStopDumpArgs(uint32_t type) {
  ENTER_TO_FREE();
  Expect(type == 1 && !dump_folder.empty(), "no dump is running");
  mkdir(dump_folder.c_str(), 0700);
  std::ofstream(dump_folder + "/Add_float_ND_4_0.json") << "{}";
  dump_folder.clear();
  return result;
}
