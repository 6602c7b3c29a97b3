// Builds a graph of a given kind and size, and prints what that cost as JSON. It compiles on every backend.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "es_Add.h"
#include "es_AddN.h"
#include "es_Conv2D.h"
#include "es_graph_builder.h"

using namespace ge::es;

namespace {

template <typename Work>
double Seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

long ResidentBytes() {
  long size, resident;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

EsTensorHolder Grow(const std::string &kind, EsTensorHolder x, long size) {
  EsTensorHolder y = x;
  if (kind == "add") {
    for (long i = 0; i < size; ++i) y = Add(y, y);
  } else if (kind == "add_from_c") {
    for (long i = 0; i < size; ++i) y = EsAdd(y.GetCTensorHolder(), y.GetCTensorHolder());
  } else if (kind == "conv" || kind == "conv_unequal") {
    const long step = kind == "conv_unequal";
    for (long i = 0; i < size; ++i)
      y = Conv2D(y, y, nullptr, nullptr, {1, 1, 2, 2}, {1, 1, 1, 1}, {1, 1, 2, 2}, 2, "NCHW", 1 + step * i);
  } else if (kind == "fan_out") {
    for (long i = 0; i < size; ++i) y = Add(y, x);
  } else if (kind == "fan_in") {
    std::vector<EsTensorHolder> terms(size);
    for (EsTensorHolder &term : terms) term = y = Add(y, y);
    y = AddN(terms, size);
  } else {
    std::abort();
  }
  return y;
}

}  // namespace

// Usage: graphs KIND SIZE [FILE]. With a file, the graph is also saved and loaded.
int main(int argc, char **argv) {
  const long before = ResidentBytes();
  EsGraphBuilder builder("benchmark");
  std::unique_ptr<ge::Graph> graph;
  const double build =
      Seconds([&] { graph = builder.BuildAndReset({Grow(argv[1], builder.CreateInput(0), std::atol(argv[2]))}); });
  if (!graph) return 1;
  std::printf("{\"build\": %g, \"bytes\": %ld", build, ResidentBytes() - before);

  ge::graphStatus status = ge::GRAPH_SUCCESS;
  ge::Graph loaded;
  if (argc > 3) {
    std::remove(argv[3]);
    std::printf(", \"save\": %g", Seconds([&] { status |= graph->SaveToFile(argv[3]); }));
    std::printf(", \"load\": %g", Seconds([&] { status |= loaded.LoadFromFile(argv[3]); }));
  }
  std::printf("}\n");
  std::fflush(stdout);
  std::_Exit(status != ge::GRAPH_SUCCESS);  // Taking GE's graph apart takes longer than building it.
}
