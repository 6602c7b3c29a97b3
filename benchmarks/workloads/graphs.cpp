// Builds a graph of a given kind and size, and prints what that cost as JSON. It compiles on every backend.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

#include "es_Add.h"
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

EsTensorHolder Grow(const std::string &kind, EsGraphBuilder &builder, long size) {
  EsTensorHolder y = builder.CreateInput(0, "x", ge::DT_FLOAT, ge::FORMAT_NCHW, {1, 8, 32, 32});
  if (kind == "add") {
    for (long i = 0; i < size; ++i) y = Add(y, y);
    return y;
  }
  const EsTensorHolder w = builder.CreateInput(1, "w", ge::DT_FLOAT, ge::FORMAT_NCHW, {8, 4, 3, 3});
  for (long i = 0; i < size; ++i) {  // No two nodes have the same pads, and the pads make each shape grow.
    const std::vector<int64_t> pads{2 + i % 20, 2 + i / 20 % 20, 2 + i / 400 % 20, 2 + i / 8000};
    y = Conv2D(y, w, nullptr, nullptr, {1, 1, 1, 1}, pads, {1, 1, 2, 2}, 2, "NCHW", 1);
  }
  return y;
}

}  // namespace

// Usage: graphs add|conv SIZE [FILE]. With a file, the graph is also saved and loaded.
int main(int argc, char **argv) {
  EsGraphBuilder builder("benchmark");
  std::unique_ptr<ge::Graph> graph;
  const double build = Seconds([&] { graph = builder.BuildAndReset({Grow(argv[1], builder, std::atol(argv[2]))}); });
  if (!graph) return 1;
  std::printf("{\"build\": %g", build);

  ge::graphStatus status = ge::GRAPH_SUCCESS;
  ge::Graph loaded;
  if (argc > 3) {
    std::remove(argv[3]);
    std::printf(", \"save\": %g", Seconds([&] { status |= graph->SaveToFile(argv[3]); }));
    std::printf(", \"load\": %g", Seconds([&] { status |= loaded.LoadFromFile(argv[3]); }));
  }
  std::printf("}\n");
  std::fflush(stdout);
  std::_Exit(status != ge::GRAPH_SUCCESS);  // Destroying GE's graph takes longer than building it.
}
