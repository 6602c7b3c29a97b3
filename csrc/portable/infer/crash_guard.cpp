#include "infer/crash_guard.h"

#include <pthread.h>

#include <csetjmp>

namespace esgen::infer {
namespace {

struct FatalSignal {
  int number;
  const char *description;
  struct sigaction former_action;
};

FatalSignal fatal_signals[] = {
    {SIGSEGV, "invalid memory access", {}}, {SIGBUS, "invalid memory access", {}},
    {SIGFPE, "division by zero", {}},       {SIGILL, "illegal instruction", {}},
    {SIGTRAP, "illegal instruction", {}},   {SIGABRT, "abort or failed assertion", {}},
};

std::mutex guard_mutex;
pthread_t guarded_thread;
sigjmp_buf *volatile recovery_point = nullptr;
const char *volatile crash_description = nullptr;
char handler_stack[1 << 16];  // Lets the handler run after a stack overflow.

void OnFatalSignal(int number) {
  FatalSignal *fatal = fatal_signals;
  while (fatal->number != number) ++fatal;
  if (recovery_point != nullptr && pthread_equal(pthread_self(), guarded_thread)) {
    crash_description = fatal->description;
    siglongjmp(*recovery_point, 1);
  }
  sigaction(number, &fatal->former_action, nullptr);  // Other code crashed, so the program's own handler decides.
  raise(number);
}

}  // namespace

CrashGuard::CrashGuard() : lock_(guard_mutex) {
  guarded_thread = pthread_self();
  stack_t stack{};
  stack.ss_sp = handler_stack;
  stack.ss_size = sizeof handler_stack;
  sigaltstack(&stack, &former_stack_);
  struct sigaction action{};
  action.sa_handler = OnFatalSignal;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;  // No signal is blocked, so the jump need not restore a mask.
  for (FatalSignal &fatal : fatal_signals) sigaction(fatal.number, &action, &fatal.former_action);
}

CrashGuard::~CrashGuard() {
  recovery_point = nullptr;
  for (const FatalSignal &fatal : fatal_signals) sigaction(fatal.number, &fatal.former_action, nullptr);
  sigaltstack(&former_stack_, nullptr);
}

const char *CrashGuard::Run(const std::function<void()> &work) {
  sigjmp_buf point;
  crash_description = nullptr;
  if (sigsetjmp(point, 0) == 0) {
    recovery_point = &point;
    work();
  }
  recovery_point = nullptr;
  return crash_description;
}

}  // namespace esgen::infer
