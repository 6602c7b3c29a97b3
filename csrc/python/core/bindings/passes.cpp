// The matcher and the rewriter, for esgen.passes. Unlike the other bindings, these take and give the public classes.
#include <pybind11/stl.h>

#include "bindings.h"
#include "core/edit.h"
#include "natives.h"
#include "rewrite/driver.h"
#include "rewrite/journal.h"
#include "rewrite/replace.h"
#include "rewrite/shapes.h"
#include "rewrite/tree.h"

namespace esgen::python {
namespace {

using rewrite::Match;

// A class rather than a submodule, so that one stub file describes the extension.
struct Rewrite {};
using Namespace = py::class_<Rewrite>;
using NodeSlot = std::pair<py::object, int64_t>;

Graph &PassGraph(py::handle object, const char *what = "the graph") {
  const GraphPtr graph = AsGraph(object.ptr());
  if (!graph) Raise(PyExc_TypeError, {what, " must be a Graph, not ", Py_TYPE(object.ptr())->tp_name});
  return *graph;
}

Node &PassNode(py::handle object) {
  const py::object native = py::getattr(object, "_native", py::none());
  if (!py::isinstance<Node>(native)) Raise(PyExc_TypeError, {"expected a Node, not ", Py_TYPE(object.ptr())->tp_name});
  return native.cast<Node &>();
}

std::vector<Node *> PassNodes(const py::list &objects) {
  std::vector<Node *> nodes;
  for (const py::handle object : objects) nodes.push_back(&PassNode(object));
  return nodes;
}

std::vector<Output *> OutputsAt(const std::vector<NodeSlot> &slots) {
  std::vector<Output *> outputs;
  for (const auto &[node, index] : slots) outputs.push_back(&rewrite::DataOutput(PassNode(node), index));
  return outputs;
}

std::vector<Output *> SourcesOf(const std::vector<NodeSlot> &slots) {
  std::vector<Output *> sources;
  for (const auto &[node, index] : slots) sources.push_back(&rewrite::SourceOf(PassNode(node), index));
  return sources;
}

// `arguments[i]`, a tensor of `graph`, stands for `sources[i]`.
void CopyNodesInto(py::handle graph, const py::list &nodes, const std::vector<NodeSlot> &sources,
                   const std::vector<NodeSlot> &arguments) {
  const std::vector<Output *> from = OutputsAt(sources), to = OutputsAt(arguments);
  std::unordered_map<const Output *, Output *> argument_of;
  for (size_t i = 0; i < from.size(); ++i) argument_of[from[i]] = to.at(i);
  const std::vector<Node *> originals = PassNodes(nodes);
  for (const Node *node : originals) originals[0]->graph->CheckOwn(*node);
  CopyNodes(PassGraph(graph), originals, [&](const Output &source) { return argument_of[&source]; });
}

// `meets` is None where the pass accepts every match.
template <typename Subject, typename Wrap>
rewrite::Hooks<Subject> HooksOf(py::handle meets, py::handle replacement, Wrap wrap) {
  return {[=](Subject &subject) { return meets.is_none() || py::bool_(meets(wrap(subject))); },
          [=](Subject &subject) {
            const py::object graph = replacement(wrap(subject));
            return graph.is_none() ? nullptr : PassGraph(graph, "a replacement").shared_from_this();
          }};
}

py::tuple NameTuple(const std::vector<std::string> &names) {
  py::tuple tuple(names.size());
  for (size_t i = 0; i < names.size(); ++i) tuple[i] = Str(names[i]);
  return tuple;
}

// Fills `entries` even if the action raises.
void KeepJournal(const py::function &action, size_t limit, py::list entries) {
  rewrite::Journal journal;
  journal.limit = limit;
  const auto hand_over = [&] {
    journal.SortSkips();
    for (const rewrite::Entry &entry : journal.entries) {
      entries.append(py::make_tuple(Str(entry.kind), Str(entry.graph), NameTuple(entry.nodes),
                                    NameTuple(entry.new_nodes), Str(entry.text)));
    }
  };
  try {
    action();
    journal.CheckNewNodes();
  } catch (const py::error_already_set &) {
    hand_over();
    throw;
  }
  hand_over();
}

void BindMatch(Namespace &scope) {
  py::class_<Match, rewrite::MatchPtr>(scope, "Match")
      .def("nodes", [](const Match &self) { return Map(self.nodes, [](Node *node) { return PublicNode(*node); }); })
      .def("captured",
           [](const Match &self, py::handle index) {
             const Output &tensor = self.Captured(ReadInt("capture_index", index));
             return py::make_tuple(PublicNode(*tensor.node), tensor.index);
           })
      .def("pattern_name", [](const Match &self) { return Str(self.pattern->graph->name); })
      .def("describe", [](const Match &self) { return Str(self.Describe()); });
}

void BindDrivers(Namespace &scope) {
  scope.def_static("keep_journal", KeepJournal);
  scope.def_static("run_on_tree", [](py::handle graph, const py::function &body) {
    rewrite::RunOnTree(PassGraph(graph), [&](Graph &each) { body(PublicGraph(each)); });
  });
  scope.def_static("run_guarded", [](py::handle graph, const py::function &action) {
    rewrite::RunGuarded(PassGraph(graph), [&] { action(); });
  });
  scope.def_static("run_pattern", [](py::handle graph, const std::string &pass_name, py::handle pattern_graph,
                                     const std::vector<NodeSlot> &captures, bool attrs, bool const_values,
                                     py::handle meets, py::handle replacement) {
    const auto pattern = std::make_shared<rewrite::Pattern>(PassGraph(pattern_graph, "a pattern").shared_from_this(),
                                                            OutputsAt(captures));
    const auto wrap = [](const rewrite::MatchPtr &match) { return match; };
    return RunPattern(PassGraph(graph), pass_name, pattern, {attrs, const_values},
                      HooksOf<const rewrite::MatchPtr>(meets, replacement, wrap));
  });
  scope.def_static(
      "run_decompose", [](py::handle graph, const std::string &pass_name, const std::vector<std::string> &types,
                          py::handle meets, py::handle replacement) {
        return RunDecompose(PassGraph(graph), pass_name, types, HooksOf<Node>(meets, replacement, PublicNode));
      });
}

void BindShapes(Namespace &scope) {
  scope.def_static("infer_as_compiler", [](py::handle graph) { rewrite::InferAsCompiler(PassGraph(graph)); });
  scope.def_static("infer_for_match", [](py::handle replacement, const Match &match) {
    rewrite::InferFromTensors(PassGraph(replacement, "a replacement"), match.ToRegion().inputs);
  });
  scope.def_static("infer_for_node", [](py::handle replacement, py::handle node) {
    Graph &graph = PassGraph(replacement, "a replacement");
    rewrite::InferFromTensors(graph, rewrite::EncloseNode(PassNode(node), graph).inputs);
  });
  scope.def_static("infer_for_slots", [](py::handle replacement, const std::vector<NodeSlot> &slots) {
    rewrite::InferFromTensors(PassGraph(replacement, "a replacement"), SourcesOf(slots));
  });
}

}  // namespace

void BindPasses(py::module_ &module) {
  Namespace scope(module, "rewrite");
  BindMatch(scope);
  BindDrivers(scope);
  BindShapes(scope);
  scope.def_static("replace", [](const std::vector<NodeSlot> &inputs, const std::vector<NodeSlot> &outputs,
                                 py::handle replacement, const std::optional<std::string> &pass_name) {
    ReplaceChecked(rewrite::Enclose(SourcesOf(inputs), OutputsAt(outputs)), PassGraph(replacement, "a replacement"),
                   pass_name ? &*pass_name : nullptr);
  });
  scope.def_static("fusion_obstacle",
                   [](const py::list &nodes) { return Str(rewrite::FusionObstacle(PassNodes(nodes))); });
  scope.def_static("report_fusion",
                   [](const py::list &old_nodes, const py::list &new_nodes, const std::string &pass_name) {
                     rewrite::ReportFusion(PassNodes(old_nodes), PassNodes(new_nodes), pass_name);
                   });
  scope.def_static("warn", [](py::handle graph, const std::string &text) { rewrite::Warn(PassGraph(graph), {text}); });
  scope.def_static("assign", [](py::handle graph, py::handle from) { Assign(PassGraph(graph), PassGraph(from)); });
  scope.def_static("copy_nodes", CopyNodesInto);
  scope.attr("FIND_OP") = reinterpret_cast<uintptr_t>(&EsgenFindOp);
}

}  // namespace esgen::python
