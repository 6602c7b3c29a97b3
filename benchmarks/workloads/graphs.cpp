// Builds a graph of a given kind and size, and prints what that cost as JSON. It compiles on every backend.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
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
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

long ResidentBytes() {
  long size, resident;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

EsTensorHolder Grow(const std::string &kind, EsGraphBuilder &builder, long size) {
  const EsTensorHolder x = builder.CreateInput(0, "x", ge::DT_FLOAT, ge::FORMAT_NCHW, {1, 8, 32, 32});
  EsTensorHolder y = x;
  if (kind == "add") {
    for (long i = 0; i < size; ++i) y = Add(y, y);
  } else if (kind == "add_from_c") {
    for (long i = 0; i < size; ++i) y = EsAdd(y.GetCTensorHolder(), y.GetCTensorHolder());
  } else if (kind == "conv" || kind == "conv_unequal") {
    const EsTensorHolder w = builder.CreateInput(1, "w", ge::DT_FLOAT, ge::FORMAT_NCHW, {8, 4, 3, 3});
    const long step = kind == "conv_unequal", stride = 2 - step;  // With a stride of 1, the pads make each shape grow.
    for (long i = 0; i < size; ++i) {
      const long n = step * i;
      const std::vector<int64_t> pads{2 + n % 20, 2 + n / 20 % 20, 2 + n / 400 % 20, 2 + n / 8000};
      y = Conv2D(y, w, nullptr, nullptr, {1, 1, stride, stride}, pads, {1, 1, 2, 2}, 2, "NCHW", 1);
    }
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
  const double build = Seconds([&] { graph = builder.BuildAndReset({Grow(argv[1], builder, std::atol(argv[2]))}); });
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
