// The portable graph, bound thinly with pybind11; the public classes in python/esgen add names and docs.
#pragma once

#include <pybind11/pybind11.h>

#include "core/graph.h"
#include "holder.h"

namespace esgen::python {

namespace py = pybind11;

using GraphPtr = std::shared_ptr<Graph>;

void BindAttrs(py::module_ &module);
void BindTensors(py::module_ &module);
void BindNode(py::module_ &module);
void BindBinding(py::module_ &module);
void BindGraph(py::module_ &module);
void BindFiles(py::module_ &module);
void BindBuilder(py::module_ &module);
void BindPasses(py::module_ &module);
void BindPreparation(py::module_ &module);
void BindBridge(py::module_ &module);
void BindEdits(py::module_ &module);
void BindInference(py::module_ &module);
void BindOperators(py::module_ &module);

// Arguments arrive as plain objects and are read with these, because pybind11's own errors name no parameter.
int64_t ReadInt(const char *name, py::handle object);
std::string ReadString(const char *name, py::handle object);
std::string ReadPath(const py::bytes &bytes);
Dims ReadDims(py::handle object);
DataType ReadDataType(py::handle object);
Format ReadFormat(py::handle object);
Holder &ReadHolder(const char *name, py::handle object);
Attr ReadAttr(py::handle name, int type, py::handle value);

// As an esgen.Node and an esgen.Graph.
py::object PublicNode(Node &node);
py::object PublicGraph(Graph &graph);

inline py::object Object(Ref ref) { return py::reinterpret_steal<py::object>(ref.release()); }
inline py::object Str(std::string_view text) { return Object(Text(text)); }

template <typename Items, typename Convert>
py::list Map(const Items &items, Convert convert) {
  py::list list;
  for (const auto &item : items) list.append(convert(item));
  return list;
}

// A node keeps its graph alive.
inline py::object Share(Node *node) { return py::cast(node->Share()); }

}  // namespace esgen::python
