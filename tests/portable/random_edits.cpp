// Seeded runs of building and editing, held to a plain model of the graph after every step.
#include <algorithm>
#include <random>

#include "check.h"
#include "es_Case.h"

using namespace ge;
using namespace ge::es;

namespace {

struct ModelNode {
  std::string name;
  EsTensorHolder tensor;
  std::vector<int> inputs;  // Producers by their place in the model; -1 where nothing is connected.
  std::vector<int> awaited;
  size_t subgraph_count = 0;
  bool removed = false;
};

class Run {
 public:
  explicit Run(unsigned seed) : random_(seed), graph_(*builder_.GetCGraphBuilder()->GetGraph()) {
    Add(builder_.CreateInput(0), {-1});
  }

  void Play(int steps) {
    constexpr void (Run::*kSteps[])() = {&Run::AddSum, &Run::AddSum, &Run::AddCase, &Run::FailCall, &Run::Rename,
                                         &Run::Remove, &Run::Rewire, &Run::Await,   &Run::Await};
    for (int i = 0; i < steps; ++i) {
      (this->*kSteps[Below(std::size(kSteps))])();
      if (Below(3) == 0) Compare(graph_);  // Not always, since queries build indexes and sweep lists.
    }
    CHECK(builder_.BuildAndReset({nodes_[Pick()].tensor}) != nullptr);
    CHECK_OK(graph_.RemoveNode(*graph_.FindNodeByName("NetOutput_g")));
    Graph loaded;
    CHECK_OK(graph_.SaveToFile("random.air"));
    CHECK_OK(loaded.LoadFromFile("random.air"));
    Compare(loaded);

    for (const GraphPtr &kept : kept_) CHECK_OK(kept->SaveToFile("kept.air"));
    graph_ = Graph();
    builder_ = EsGraphBuilder("next");
    for (std::shuffle(kept_.begin(), kept_.end(), random_); !kept_.empty(); kept_.pop_back()) {
      CHECK_OK(kept_.back()->SaveToFile("kept.air"));
    }
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  GNode &NodeAt(int place) { return *nodes_[place].tensor.GetProducer(); }
  void Add(EsTensorHolder tensor, std::vector<int> inputs) { nodes_.push_back({NameOf(tensor), tensor, inputs, {}}); }

  int Pick() {
    const int place = Below(nodes_.size());
    return nodes_[place].removed ? Pick() : place;
  }

  EsTensorHolder CaseOver(EsTensorHolder x, int depth) {
    const std::string name = "branch_" + std::to_string(branch_count_++);
    EsGraphBuilder inner(name.c_str());
    const EsTensorHolder input = inner.CreateInput(0);
    std::vector<std::unique_ptr<Graph>> branches;
    branches.push_back(inner.BuildAndReset({depth > 1 ? CaseOver(input, depth - 1) : input}));
    if (Below(3) == 0) kept_.push_back(std::make_shared<Graph>(*branches[0]));
    return Case(x, {x}, 1, std::move(branches)).at(0);
  }

  void AddSum() {
    const int a = Pick(), b = Pick();
    Add(nodes_[a].tensor + nodes_[b].tensor, {a, b});
  }

  void AddCase() {
    const int x = Pick(), depth = 1 + Below(3);
    Add(CaseOver(nodes_[x].tensor, depth), {x, x});
    nodes_.back().subgraph_count = depth;
  }

  void FailCall() { CHECK_REFUSED("Case", Case(1, {nodes_[Pick()].tensor}, -1, {})); }

  void Rename() {
    ModelNode &node = nodes_[Below(nodes_.size())];
    const std::string name = "Add_" + std::to_string(Below(30));
    const auto has_it = [&](const ModelNode &other) { return &other != &node && !other.removed && other.name == name; };
    EsTensorHolder tensor = node.tensor;
    if (node.removed || std::any_of(nodes_.begin(), nodes_.end(), has_it)) {
      CHECK_REFUSED(node.removed ? "is not in graph" : "already has a node", tensor.SetName(name.c_str()));
    } else {
      CHECK(!Failed(tensor.SetName(name.c_str())));
      node.name = name;
    }
  }

  void Remove() {
    const int place = Pick();
    CHECK_OK(graph_.RemoveNode(NodeAt(place)));
    nodes_[place].removed = true;
    for (ModelNode &node : nodes_) {
      std::replace(node.inputs.begin(), node.inputs.end(), place, -1);
      node.awaited.erase(std::remove(node.awaited.begin(), node.awaited.end(), place), node.awaited.end());
    }
    if (nodes_[place].inputs.size() == 1) Add(builder_.CreateInput(0), {-1});
  }

  void Rewire() {
    const int source = Pick(), target = Pick(), slot = Below(nodes_[target].inputs.size());
    int &input = nodes_[target].inputs[slot];
    if (input >= 0) CHECK_OK(graph_.RemoveEdge(NodeAt(input), 0, NodeAt(target), slot));
    input = source < target ? source : -1;
    if (input >= 0) CHECK_OK(graph_.AddDataEdge(NodeAt(source), 0, NodeAt(target), slot));
  }

  // Adds a control edge, or removes it if it is there.
  void Await() {
    const int source = Pick(), target = Pick();
    if (source >= target) return;
    std::vector<int> &awaited = nodes_[target].awaited;
    if (const auto found = std::find(awaited.begin(), awaited.end(), source); found != awaited.end()) {
      CHECK_OK(graph_.RemoveEdge(NodeAt(source), -1, NodeAt(target), -1));
      awaited.erase(found);
    } else {
      CHECK_OK(nodes_[target].tensor.AddControlEdge({nodes_[source].tensor}));
      awaited.push_back(source);
    }
  }

  void Compare(const Graph &graph) const {
    std::string names;
    size_t subgraph_count = 0, edge_count = 0, use_count = 0;
    for (const ModelNode &expected : nodes_) {
      if (expected.removed) continue;
      names += (names.empty() ? "" : " ") + expected.name;
      subgraph_count += expected.subgraph_count;
      const GNodePtr node = graph.FindNodeByName(expected.name.c_str());
      CHECK(node != nullptr);
      for (size_t slot = 0; slot < expected.inputs.size(); ++slot) {
        const GNodePtr source = node->GetInDataNodesAndPortIndexs(slot).first;
        const int place = expected.inputs[slot];
        CHECK((source ? NameOf(*source) : "") == (place >= 0 ? nodes_[place].name : ""));
        edge_count += place >= 0;
      }
      const std::vector<GNodePtr> awaited = node->GetInControlNodes();
      CHECK(awaited.size() == expected.awaited.size());
      for (size_t i = 0; i < awaited.size(); ++i) CHECK(NameOf(*awaited[i]) == nodes_[expected.awaited[i]].name);
      edge_count += awaited.size();
      use_count += node->GetOutDataNodesAndPortIndexs(0).size() + node->GetOutControlNodes().size();
    }
    CHECK(NamesOf(graph) == names && use_count == edge_count && graph.GetAllSubgraphs().size() == subgraph_count);
  }

  std::mt19937 random_;
  EsGraphBuilder builder_{"g"};
  Graph graph_;
  std::vector<ModelNode> nodes_;
  std::vector<GraphPtr> kept_;  // Some of the subgraphs, which outlive their nodes and their root.
  int branch_count_ = 0;
};

}  // namespace

TEST(RandomEditsMatchAModel) {
  for (unsigned seed = 0; seed < 20; ++seed) Run(seed).Play(80);
}
