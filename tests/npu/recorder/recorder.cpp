#include "recorder.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace recorder {
namespace {

std::atomic<int> open_count;
thread_local std::string errors;

void Log(const std::string &line) {
  if (FILE *file = std::fopen(Setting("RECORDER_LOG").c_str(), "a")) {
    std::fprintf(file, "%s\n", line.c_str());
    std::fclose(file);
  }
}

void WaitForGo() {
  for (int tries = 0; access((Setting("RECORDER_LOG") + ".go").c_str(), F_OK) != 0; ++tries) {
    if (tries == 30000) return Expect(false, "a held call was never let go");
    usleep(1000);
  }
}

}  // namespace

std::recursive_mutex mutex;

bool Enter(const std::string &call, const std::string &details) {
  Log(details.empty() ? call : call + " " + details);
  const auto holds_gil = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "PyGILState_Check"));
  Expect(holds_gil && !holds_gil(), call + " was called with the GIL");
  if (Setting("RECORDER_CRASH") == call) raise(SIGKILL);
  if (Setting("RECORDER_HOLD") == call) WaitForGo();
  if (Setting("RECORDER_FAIL") != call) return true;
  Report("E99999: " + call + " went wrong \xff");
  return false;
}

void Expect(bool condition, const std::string &fault) {
  if (!condition) Log("FAULT " + fault);
}

std::string Setting(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

void Report(const std::string &error) { errors += error + "\n"; }
std::string TakeErrors() { return std::exchange(errors, ""); }
void Opened(int change) { open_count += change; }

}  // namespace recorder

extern "C" int RecorderOpenCount() { return recorder::open_count; }
