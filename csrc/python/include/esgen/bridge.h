// What esgen._core offers to other extensions. Include <esgen/pybind11.h>, not this.
//
// Each side has its own copy of the runtime and works on the other's objects, so both must have the same layout.
#ifndef ESGEN_BRIDGE_H_
#define ESGEN_BRIDGE_H_

#include <Python.h>

#include "es_graph_builder.h"
#include "esgen_op.h"

#ifndef ESGEN_PORTABLE
#error "Python's graphs are portable: set ESGEN_BACKEND to portable before find_package(ESGen)"
#endif

#if defined(_LIBCPP_VERSION)
#define ESGEN_CXX_LIBRARY "libc++"
#elif defined(_GLIBCXX_DEBUG)
#define ESGEN_CXX_LIBRARY "libstdc++ with _GLIBCXX_DEBUG"
#elif _GLIBCXX_USE_CXX11_ABI
#define ESGEN_CXX_LIBRARY "libstdc++"
#else
#define ESGEN_CXX_LIBRARY "libstdc++ with _GLIBCXX_USE_CXX11_ABI=0"
#endif

// The name of the capsule `esgen._core.bridge`. ESGen::pybind11 defines the release.
#define ESGEN_BRIDGE_NAME "ESGen " ESGEN_RELEASE " on " ESGEN_CXX_LIBRARY

namespace esgen {

// No function throws. One that reads gives null or false for an object of another class. Any may set a Python error.
struct Bridge {
  // The C++ builder lives as long as the Python one.
  ge::es::EsGraphBuilder *(*read_builder)(PyObject *);
  EsCTensorHolder *(*read_holder)(PyObject *);
  bool (*read_graph)(PyObject *, ge::Graph *);
  bool (*read_node)(PyObject *, ge::GNode *);
  bool (*read_tensor)(PyObject *, ge::Tensor *);

  PyObject *(*wrap_builder)(const ge::es::EsGraphBuilder &);
  PyObject *(*wrap_holder)(EsCTensorHolder *);
  PyObject *(*wrap_graph)(const ge::Graph &);
  PyObject *(*wrap_node)(const ge::GNode &);
  PyObject *(*wrap_tensor)(const ge::Tensor &);

  // Makes a Python graph stand for `now`, if that is not the graph that it gave.
  bool (*update_graph)(PyObject *, const ge::Graph &given, const ge::Graph &now);

  // Gives the nodes that were added since the mark what attr_scope and control_dependency_scope ask for.
  size_t (*mark)(EsCGraphBuilder *);
  bool (*apply_scope)(EsCGraphBuilder *, size_t mark);

  EsgenRegistry registry;
};

}  // namespace esgen

#endif
