// Every graph returns its inputs, padded as GE pads its outputs. RECORDER_OUTPUT=short|device spoils them.
// With -DRECORDER_CANN_8_1, it is a release from before GEInitializeV2.
#include <ge/ge_api.h>

#include <atomic>

#include "engine.h"

using namespace recorder;

namespace {

struct State {
  std::set<uint32_t> graphs;
  bool running = false;
};

bool initialized = false, has_session_manager = false;
std::atomic<bool> any_running{false};
uint64_t next_id = 0;
std::map<uint64_t, State> sessions;

State &Find(uint64_t id) {
  const std::lock_guard lock(mutex);
  Expect(sessions.count(id), "there is no such session");
  return sessions[id];
}

ge::Tensor Echo(const ge::Tensor &input) {
  ge::TensorDesc desc = input.GetTensorDesc();
  Expect(desc.GetOriginShape().GetDims() == desc.GetShape().GetDims() && desc.GetOriginFormat() == desc.GetFormat(),
         "an input has another origin");
  std::vector<uint8_t> data(input.GetData(), input.GetData() + input.GetSize());
  data.resize(Setting("RECORDER_OUTPUT") == "short" ? 1 : data.size() + 32, 0xEE);
  if (Setting("RECORDER_OUTPUT") == "device") desc.SetPlacement(ge::kPlacementDevice);
  ge::Tensor output(desc);
  output.SetData(data.data(), data.size());
  return output;
}

}  // namespace

// For playing another library that uses GE, and a process that has had no session yet.
extern "C" void RecorderSetEngineRunning(bool running) { initialized = has_session_manager = running; }
extern "C" void RecorderRestartSessionIds() { next_id = 0; }

namespace ge {

std::string GEGetErrorMsg() { return TakeErrors(); }

#ifndef RECORDER_CANN_8_1
bool IsGEInitialize() { return initialized; }

Status GEInitializeV2(const Options &) {
  initialized = true;
  return 0;
}

class SessionUtils {
 public:
  static size_t NumSessions();
};
size_t SessionUtils::NumSessions() { return sessions.size(); }

extern "C" void RecorderInitializeV2() { GEInitializeV2({}); }
extern "C" void RecorderOpenSession() { sessions[next_id++]; }
#endif

Status GEInitialize(const Options &options) {
  if (!Enter("GEInitialize", Text(options))) return kFailed;
  const std::lock_guard lock(mutex);
  if (!initialized) Opened(+1);
  initialized = has_session_manager = true;
  return 0;
}

Status GEFinalize() {
  const bool ok = Enter("GEFinalize");
  const std::lock_guard lock(mutex);
  Expect(initialized && sessions.empty(), "GEFinalize came at the wrong time");
  initialized = false;
  Opened(-1);
  return ok ? 0 : kFailed;
}

// As in GE, a failure leaves the id 0, which the first session has too.
Session::Session(const Options &options) : sessionId_(0) {
  const std::lock_guard lock(mutex);
  if (!initialized) {
    Report("E10062: GE is not initialized");
  } else if (!has_session_manager) {
    std::abort();  // GE calls through a null pointer.
  } else if (Enter("Session", Text(options))) {
    sessionId_ = next_id++;
    sessions[sessionId_];
    Opened(+1);
  }
}

Session::~Session() {
  Enter("~Session");
  const std::lock_guard lock(mutex);
  Expect(!Find(sessionId_).running, "a running session was destroyed");
  sessions.erase(sessionId_);
  Opened(-1);
}

uint64_t Session::GetSessionId() const { return sessionId_; }

Status Session::AddGraph(uint32_t id, const Graph &graph, const Options &options) {
  if (!Enter("AddGraph", Text(options))) return kFailed;
  Expect(id != UINT32_MAX && Find(sessionId_).graphs.insert(id).second, "the graph id is reserved or taken");
  Keep(graph);
  return 0;
}

Status Session::RemoveGraph(uint32_t id) {
  if (!Enter("RemoveGraph")) return kFailed;
  Expect(Find(sessionId_).graphs.erase(id), "there is no such graph");
  return 0;
}

Status Session::RunGraph(uint32_t id, const std::vector<Tensor> &inputs, std::vector<Tensor> &outputs) {
  State &state = Find(sessionId_);
  Expect(state.graphs.count(id), "the graph is missing");
  if (any_running.exchange(true)) {  // One lock for all sessions, which GE only tries.
    Report("GE_SESS_ALREADY_RUNNING");
    return kFailed;
  }
  state.running = true;
  const bool ok = Enter("RunGraph");
  for (const Tensor &input : inputs) outputs.push_back(Echo(input));
  Find(sessionId_).running = false;
  any_running = false;
  return ok ? 0 : kInjectedCode;
}

}  // namespace ge
