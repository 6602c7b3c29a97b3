// Loads an .air file with GE and saves it again: reload IN OUT.
#include "graph/graph.h"

int main(int, char **argv) {
  ge::Graph graph;
  return graph.LoadFromFile(argv[1]) != ge::GRAPH_SUCCESS || graph.SaveToFile(argv[2]) != ge::GRAPH_SUCCESS;
}
