// A minimal test harness. The program runs the case named by its argument, or all of them.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "es_graph_builder.h"

std::map<std::string, void (*)()> &Cases();

#define TEST(name)                                                         \
  static void name();                                                      \
  static const bool name##_is_known = Cases().emplace(#name, name).second; \
  static void name()

#define CHECK(...) Check(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)
#define CHECK_OK(...) CHECK((__VA_ARGS__) == ge::SUCCESS)

// The expression must yield a failure and print `message`.
#define CHECK_REFUSED(message, ...) CheckRefused([&] { return Failed(__VA_ARGS__); }, message, __FILE__, __LINE__)

inline void Check(bool holds, const char *file, int line, const std::string &what) {
  if (holds) return;
  std::printf("%s:%d: failed: %s\n", file, line, what.c_str());
  std::exit(1);
}

inline bool Failed(ge::Status status) { return status != ge::SUCCESS; }
inline bool Failed(const void *handle) { return handle == nullptr; }
inline bool Failed(const ge::es::EsTensorHolder &tensor) { return tensor.GetCTensorHolder() == nullptr; }
inline bool Failed(const std::vector<ge::es::EsTensorHolder> &tensors) { return tensors.empty(); }
inline bool Failed(const ge::GNode &node) { return node.GetInputsSize() + node.GetOutputsSize() == 0; }
template <typename T>
bool Failed(const std::unique_ptr<T> &owner) {
  return owner == nullptr;
}

template <typename Action>
void CheckRefused(Action action, const std::string &message, const char *file, int line) {
  std::FILE *capture = std::tmpfile();
  const int original = dup(STDERR_FILENO);
  dup2(fileno(capture), STDERR_FILENO);
  const bool failed = action();
  dup2(original, STDERR_FILENO);
  close(original);
  std::string printed(4096, '\0');
  std::rewind(capture);
  printed.resize(std::fread(printed.data(), 1, printed.size(), capture));
  std::fclose(capture);
  Check(failed, file, line, "the call succeeded");
  Check(printed.find(message) != std::string::npos, file, line, "expected \"" + message + "\" in \"" + printed + "\"");
}

inline std::string NameOf(const ge::GNode &node) {
  ge::AscendString name;
  node.GetName(name);
  return name.GetString();
}

inline std::string NameOf(const ge::es::EsTensorHolder &tensor) { return NameOf(*tensor.GetProducer()); }

// The names of a graph's own nodes, with spaces between.
inline std::string NamesOf(const ge::Graph &graph) {
  std::string names;
  for (const ge::GNode &node : graph.GetDirectNode()) names += (names.empty() ? "" : " ") + NameOf(node);
  return names;
}

inline std::string NamesOf(const ge::es::EsGraphBuilder &builder) {
  return NamesOf(*builder.GetCGraphBuilder()->GetGraph());
}

template <typename T>
T AttrOf(const ge::es::EsTensorHolder &tensor, const char *name) {
  T value{};
  CHECK_OK(tensor.GetProducer()->GetAttr(name, value));
  return value;
}
