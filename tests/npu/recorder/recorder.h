// Stand-ins for CANN's libraries that log each call, and log a FAULT for whatever would harm the real ones.
// The environment steers them: RECORDER_LOG names the log, and RECORDER_FAIL, RECORDER_HOLD and RECORDER_CRASH a call.
#pragma once

#include <mutex>
#include <string>

namespace recorder {

constexpr int kInjectedCode = 507015;

// Logs the call, and returns false if it is to fail. A held call waits here until <log>.go exists.
bool Enter(const std::string &call, const std::string &details = "");
void Expect(bool condition, const std::string &fault);
std::string Setting(const char *name);

void Report(const std::string &error);
std::string TakeErrors();

// Counts what is open, so that tests can find leaks.
void Opened(int change);

extern std::recursive_mutex mutex;

}  // namespace recorder
