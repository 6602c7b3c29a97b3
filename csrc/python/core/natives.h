// The C++ objects behind the classes that pybind11 binds, for the code that does without pybind11.
#pragma once

#include "core/builder.h"
#include "objects.h"

namespace esgen::python {

// These take an esgen.GraphBuilder, esgen.Graph and esgen.Tensor, and return null for anything else.
Builder *AsBuilder(PyObject *object);
std::shared_ptr<Graph> AsGraph(PyObject *object);
std::optional<Tensor> AsTensor(PyObject *object);

// Takes a `_core.Attrs`, and throws for anything else.
const Attrs &AsAttrs(PyObject *object);

// A subgraph's own subgraphs are held by the outermost graph, so that must live while Python can reach it.
void KeepOwnerAlive(const std::shared_ptr<Graph> &subgraph, const std::shared_ptr<Graph> &owner);

// The esgen.GraphBuilder of `builder`. If it has none and is finished, one that edits its graph.
Ref ObjectOf(Builder &builder);
// The esgen.GraphBuilder that adds to `graph`, and a TensorHolder of that for one of the graph's outputs.
Ref EditorOf(Graph &graph);
Ref HolderFor(Output &output);

// An esgen.Tensor.
Ref Wrap(const Tensor &tensor);

}  // namespace esgen::python
