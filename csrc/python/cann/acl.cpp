#include "acl.h"

#include <acl/acl.h>
#include <acl/acl_dump.h>
#include <dlfcn.h>

namespace esgen::cann::acl {
namespace {

void Check(const char *call, aclError code) {
  if (code == ACL_SUCCESS) return;
  const char *text = aclGetRecentErrMsg();
  throw Failure{call, code, text ? text : ""};
}

#define ESGEN_CALL(function, ...) Check(#function, function(__VA_ARGS__))

// For functions that only later releases have. The release that runs may differ from the one that was built against.
template <typename Function>
Function *Find(const char *name) {
  return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

void *Pointer(Handle handle) { return reinterpret_cast<void *>(handle); }

// ACL works on the calling thread's context, which other libraries on that thread rely on too.
class ContextScope {
 public:
  explicit ContextScope(Handle context) {
    aclrtContext current = nullptr;
    if (aclrtGetCurrentContext(&current) != ACL_SUCCESS) current = nullptr;
    if (current == Pointer(context)) return;
    MakeCurrent(context);
    previous_ = current;
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    if (previous_) aclrtSetCurrentContext(previous_);
  }

 private:
  aclrtContext previous_ = nullptr;
};

// aclrtMemcpy does not wait for queued work, which may still use either side.
void CopyWhenIdle(Handle context, Handle target, Handle source, size_t size, aclrtMemcpyKind kind) {
  const ContextScope scope(context);
  Check("aclrtSynchronizeDevice", aclrtSynchronizeDevice());
  ESGEN_CALL(aclrtMemcpy, Pointer(target), size, Pointer(source), size, kind);
}

}  // namespace

bool Initialize(const std::optional<std::string> &config_path) {
  const aclError code = aclInit(config_path ? CString(*config_path) : nullptr);
  if (code == ACL_ERROR_REPEAT_INITIALIZE) {
    aclGetRecentErrMsg();  // Drops the complaint, which would be shown with the next real error.
    return false;
  }
  Check("aclInit", code);
  return true;
}

void Finalize(bool initialized_here) {
  // Later releases count each aclInit, repeated ones too. Giving ours back leaves ACL to whoever else still uses it.
  if (const auto release = Find<aclError(uint64_t *)>("aclFinalizeReference")) {
    const aclError code = release(nullptr);
    if (code != ACL_ERROR_REPEAT_FINALIZE) Check("aclFinalizeReference", code);
  } else if (initialized_here) {
    const aclError code = aclFinalize();
    if (code != ACL_ERROR_REPEAT_FINALIZE) Check("aclFinalize", code);
  }
}

uint32_t DeviceCount() {
  uint32_t count = 0;
  ESGEN_CALL(aclrtGetDeviceCount, &count);
  return count;
}

std::string SocVersion() {
  const char *name = aclrtGetSocName();
  Check("aclrtGetSocName", name ? ACL_SUCCESS : ACL_ERROR_FAILURE);
  return name;
}

Handle OpenDevice(int32_t device) {
  ESGEN_CALL(aclrtSetDevice, device);
  try {
    aclrtContext context = nullptr;
    ESGEN_CALL(aclrtGetCurrentContext, &context);
    return reinterpret_cast<Handle>(context);
  } catch (...) {
    aclrtResetDevice(device);
    throw;
  }
}

// Unlike aclrtResetDeviceForce, this only undoes one aclrtSetDevice.
void CloseDevice(int32_t device) { ESGEN_CALL(aclrtResetDevice, device); }

void MakeCurrent(Handle context) { ESGEN_CALL(aclrtSetCurrentContext, Pointer(context)); }

void SynchronizeDevice(Handle context) {
  const ContextScope scope(context);
  Check("aclrtSynchronizeDevice", aclrtSynchronizeDevice());
}

Handle CreateStream(Handle context) {
  const ContextScope scope(context);
  aclrtStream stream = nullptr;
  ESGEN_CALL(aclrtCreateStream, &stream);
  return reinterpret_cast<Handle>(stream);
}

void SynchronizeStream(Handle context, Handle stream) {
  const ContextScope scope(context);
  ESGEN_CALL(aclrtSynchronizeStream, Pointer(stream));
}

void DestroyStream(Handle context, Handle stream) {
  const ContextScope scope(context);
  ESGEN_CALL(aclrtDestroyStream, Pointer(stream));
}

Handle Allocate(Handle context, size_t size) {
  const ContextScope scope(context);
  void *address = nullptr;
  ESGEN_CALL(aclrtMalloc, &address, size, ACL_MEM_MALLOC_HUGE_FIRST);
  return reinterpret_cast<Handle>(address);
}

void Free(Handle context, Handle address) {
  const ContextScope scope(context);
  ESGEN_CALL(aclrtFree, Pointer(address));
}

void CopyToDevice(Handle context, Handle target, Handle source, size_t size) {
  CopyWhenIdle(context, target, source, size, ACL_MEMCPY_HOST_TO_DEVICE);
}

void CopyToHost(Handle context, Handle target, Handle source, size_t size) {
  CopyWhenIdle(context, target, source, size, ACL_MEMCPY_DEVICE_TO_HOST);
}

void CopyOnDevice(Handle context, Handle target, Handle source, size_t size, std::optional<Handle> stream) {
  if (!stream) return CopyWhenIdle(context, target, source, size, ACL_MEMCPY_DEVICE_TO_DEVICE);
  const ContextScope scope(context);
  ESGEN_CALL(aclrtMemcpyAsync, Pointer(target), size, Pointer(source), size, ACL_MEMCPY_DEVICE_TO_DEVICE,
             Pointer(*stream));
}

void StartArgumentDump(const std::string &folder) {
  ESGEN_CALL(aclopStartDumpArgs, ACL_OP_DUMP_OP_AICORE_ARGS, CString(folder));
}

void StopArgumentDump() { ESGEN_CALL(aclopStopDumpArgs, ACL_OP_DUMP_OP_AICORE_ARGS); }

std::optional<std::string> DumpPath(int dump_type) {
  const auto get_path = Find<const char *(int)>("acldumpGetPath");
  if (!get_path) return std::nullopt;
  const char *path = get_path(dump_type);
  return path ? path : "";
}

}  // namespace esgen::cann::acl
