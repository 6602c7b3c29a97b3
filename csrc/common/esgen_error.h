// How failures travel: as an exception inside a backend, and as a line on stderr at its C boundary.
#ifndef ESGEN_ERROR_H_
#define ESGEN_ERROR_H_

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

namespace esgen {

// Bad input. Failures of the operating system are std::system_error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A value of the wrong type: Python's TypeError.
class TypeError : public Error {
 public:
  using Error::Error;
};

// Unlike `==`, it needs no call where one side is a literal.
inline bool SameText(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (b.empty() || std::memcmp(a.data(), b.data(), b.size()) == 0);
}

// Text or a number, as part of a message.
class Piece {
 public:
  Piece(const char *text) : text_(text) {}
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string &text) : text_(text) {}
  template <typename Integer, typename = decltype(Integer{} % 2)>
  Piece(Integer number) : number_(static_cast<int64_t>(number)), is_number_(true) {}

  void AppendTo(std::string &message) const { is_number_ ? message += std::to_string(number_) : message += text_; }

 private:
  std::string_view text_;
  int64_t number_ = 0;
  bool is_number_ = false;
};

__attribute__((noinline)) inline std::string Concatenate(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece &piece : pieces) piece.AppendTo(text);
  return text;
}

[[noreturn]] __attribute__((cold, noinline)) inline void Fail(std::initializer_list<Piece> cause) {
  throw Error(Concatenate(cause));
}

// The cause of this thread's latest failure. While it has listeners it keeps the first instead, and none is printed.
struct FailureLog {
  int listeners = 0;
  bool is_type_error = false;
  std::string message;
};

__attribute__((visibility("hidden"))) inline FailureLog &OwnFailureLog() {
  static thread_local FailureLog log;
  return log;
}

// That of the portable runtime, which may be in another library.
__attribute__((visibility("default"))) FailureLog &EsgenFailureLog();

__attribute__((cold, noinline)) inline void Report(const std::exception &error, bool is_type_error) {
  FailureLog &log = OwnFailureLog();
  if (log.listeners == 0) std::fprintf(stderr, "esgen: error: %s\n", error.what());
  if (log.listeners > 0 && !log.message.empty()) return;
  log.is_type_error = is_type_error;
  log.message = error.what();
}

// Runs `action`; if it throws, reports why and returns false.
template <typename Action>
bool Attempt(Action &&action) noexcept {
  try {
    action();
    return true;
  } catch (const TypeError &error) {
    Report(error, true);
  } catch (const std::exception &error) {
    Report(error, false);
  }
  return false;
}

}  // namespace esgen

#endif
