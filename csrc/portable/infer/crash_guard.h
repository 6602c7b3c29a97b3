// Survives a crash in a vendor's function. ESGen makes up some of the arguments, so a crash must not end the program.
#pragma once

#include <csignal>
#include <functional>
#include <mutex>

namespace esgen::infer {

// Holds the handlers of the fatal signals while it lives. One thread has a guard at a time, which also protects
// vendors' static variables.
class CrashGuard {
 public:
  CrashGuard();
  CrashGuard(const CrashGuard &) = delete;
  ~CrashGuard();

  // Null if `work` returned, or else the kind of crash. The memory that crashed code had taken is not freed.
  const char *Run(const std::function<void()> &work);

 private:
  std::lock_guard<std::mutex> lock_;
  stack_t former_stack_{};
};

}  // namespace esgen::infer
