// Lets the functions of a pybind11 module take and return esgen's Python objects. See docs/reference/extensions.md.
#ifndef ESGEN_PYBIND11_H_
#define ESGEN_PYBIND11_H_

#include <pybind11/pybind11.h>

#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "es_graph_editor.h"
#include "esgen/bridge.h"
#include "esgen_error.h"

#pragma GCC visibility push(hidden)
namespace esgen {

// Call it first in PYBIND11_MODULE. It raises ImportError unless the installed esgen is the one that this module was
// built with, and makes the operators of either known to the other.
inline const Bridge &ImportEsgen() {
  static const Bridge *bridge = nullptr;
  if (bridge != nullptr) return *bridge;
  const pybind11::object capsule =
      pybind11::getattr(pybind11::module_::import("esgen._core"), "bridge", pybind11::none());
  if (!PyCapsule_IsValid(capsule.ptr(), ESGEN_BRIDGE_NAME)) {
    PyErr_Format(PyExc_ImportError, "this extension was built with %s, but Python has %s; rebuild it",
                 ESGEN_BRIDGE_NAME, capsule.is_none() ? "an older one" : PyCapsule_GetName(capsule.ptr()));
    throw pybind11::error_already_set();
  }
  bridge = static_cast<const Bridge *>(PyCapsule_GetPointer(capsule.ptr(), ESGEN_BRIDGE_NAME));
  EsgenJoinRegistry(&bridge->registry);
  return *bridge;
}

namespace casting {

[[noreturn]] inline void RaiseFailure() {
  FailureLog &log = EsgenFailureLog();
  const std::string message = log.message.empty() ? "the function returned an empty result" : std::move(log.message);
  log.message.clear();
  const pybind11::object graph_error = pybind11::module_::import("esgen").attr("GraphError");
  PyErr_SetObject(log.is_type_error ? PyExc_TypeError : graph_error.ptr(),
                  pybind11::str(pybind11::reinterpret_steal<pybind11::object>(PyUnicode_DecodeUTF8(
                                    message.data(), static_cast<Py_ssize_t>(message.size()), "replace")))
                      .ptr());
  throw pybind11::error_already_set();
}

template <typename Result>
Result Checked(Result result) {
  if (!result && PyErr_Occurred()) throw pybind11::error_already_set();
  return result;
}

// Makes a result, unless it is empty or a call has failed.
template <typename Wrap, typename Value>
pybind11::handle Return(bool is_valid, Wrap Bridge::*wrap, const Value &value) {
  const FailureLog &log = EsgenFailureLog();
  if (!is_valid || (log.listeners > 0 && !log.message.empty())) RaiseFailure();
  return Checked((ImportEsgen().*wrap)(value));
}

// The base of an argument's caster, which pybind11 keeps for the length of the call. Its end is the only hook after a
// function that returns nothing or a status, so that is where their failures are raised.
class Argument {
 public:
  Argument() {
    if (EsgenFailureLog().listeners++ == 0) EsgenFailureLog().message.clear();
  }
  Argument(Argument &&other) : Argument() {
    std::swap(owner_, other.owner_);
    builder_ = std::exchange(other.builder_, nullptr);
    mark_ = other.mark_;
  }
  ~Argument() noexcept(false) {
    FailureLog &log = EsgenFailureLog();
    --log.listeners;
    if (std::uncaught_exceptions() > exceptions_ || PyErr_Occurred()) return;
    if (!log.message.empty()) RaiseFailure();
    if (builder_ != nullptr) Checked(ImportEsgen().apply_scope(builder_, mark_));
  }

 protected:
  // `owner` is the builder, or a holder of it.
  void Watch(pybind11::handle owner, EsCGraphBuilder *builder) {
    if (EsgenFailureLog().message.empty()) EsgenClearFailure(builder);  // Earlier ones were raised.
    if (builder_ != nullptr) return;
    owner_ = pybind11::reinterpret_borrow<pybind11::object>(owner);
    builder_ = builder;
    mark_ = ImportEsgen().mark(builder);
  }

  bool LoadHolder(pybind11::handle source, ge::es::EsTensorHolder &tensor) {
    if (source.is_none()) return tensor = nullptr, true;
    EsCTensorHolder *holder = Checked(ImportEsgen().read_holder(source.ptr()));
    if (holder == nullptr) return false;
    Watch(source, &holder->GetOwnerBuilder());
    return tensor = holder, true;
  }

 private:
  const int exceptions_ = std::uncaught_exceptions();
  pybind11::object owner_;
  EsCGraphBuilder *builder_ = nullptr;
  size_t mark_ = 0;
};

// A function works on its own handle of a graph, which LoadFromFile points to another graph. Python's follows it.
inline void WriteBack(pybind11::handle source, const ge::Graph &given, const ge::Graph &now) {
  const pybind11::error_scope pending_error;
  if (source && !ImportEsgen().update_graph(source.ptr(), given, now)) PyErr_WriteUnraisable(source.ptr());
}
template <typename Handle>
void WriteBack(pybind11::handle, const Handle &, const Handle &) {}

// `std::unique_ptr<T>` or `std::shared_ptr<T>` of a handle. A null shared_ptr is an answer, such as "not found",
// and a null unique_ptr is a failure.
template <typename Pointer, typename T = typename Pointer::element_type>
struct PointerCaster {
  PYBIND11_TYPE_CASTER(Pointer, pybind11::detail::make_caster<T>::name);

  bool load(pybind11::handle source, bool convert) {
    if (!inner.load(source, convert)) return false;
    value.reset(new T(static_cast<T &>(inner)));
    return true;
  }
  static pybind11::handle cast(const Pointer &pointer, pybind11::return_value_policy policy, pybind11::handle parent) {
    if (pointer) return pybind11::detail::make_caster<T>::cast(*pointer, policy, parent);
    if (!std::is_copy_constructible<Pointer>::value) RaiseFailure();
    return pybind11::none().release();
  }

  pybind11::detail::make_caster<T> inner;
};

template <typename Enum>
bool LoadEnum(pybind11::handle source, const char *name, Enum &value) {
  if (!pybind11::isinstance(source, pybind11::module_::import("esgen").attr(name))) return false;
  return value = static_cast<Enum>(source.cast<int32_t>()), true;
}

inline pybind11::handle CastEnum(const char *decoder, int32_t value) {
  return pybind11::module_::import("esgen.graph.enums").attr(decoder)(value).release();
}

}  // namespace casting
}  // namespace esgen
#pragma GCC visibility pop

namespace PYBIND11_NAMESPACE {
namespace detail {

template <>
struct type_caster<ge::es::EsTensorHolder> : esgen::casting::Argument {
  PYBIND11_TYPE_CASTER(ge::es::EsTensorHolder, const_name("esgen.TensorHolder"));

  bool load(handle source, bool) { return LoadHolder(source, value); }
  static handle cast(const ge::es::EsTensorHolder &tensor, return_value_policy, handle) {
    if (tensor.IsAbsent()) return none().release();
    EsCTensorHolder *holder = tensor.GetCTensorHolder();
    return esgen::casting::Return(holder != nullptr, &esgen::Bridge::wrap_holder, holder);
  }
};

template <>
struct type_caster<std::vector<ge::es::EsTensorHolder>> : esgen::casting::Argument {
  PYBIND11_TYPE_CASTER(std::vector<ge::es::EsTensorHolder>, const_name("list[esgen.TensorHolder]"));

  bool load(handle source, bool) {
    if (!isinstance<list>(source) && !isinstance<tuple>(source)) return false;
    value.clear();
    items = tuple(reinterpret_borrow<object>(source));
    for (const handle item : items) {
      if (!LoadHolder(item, value.emplace_back())) return false;
    }
    return true;
  }
  static handle cast(const std::vector<ge::es::EsTensorHolder> &tensors, return_value_policy policy, handle parent) {
    list result;
    for (const auto &tensor : tensors)
      result.append(reinterpret_steal<object>(make_caster<ge::es::EsTensorHolder>::cast(tensor, policy, parent)));
    return result.release();
  }

  tuple items;  // They keep their builders alive.
};

// Taken by reference or pointer.
template <>
struct type_caster<ge::es::EsGraphBuilder> : esgen::casting::Argument {
  static constexpr auto name = const_name("esgen.GraphBuilder");
  template <typename T>
  using cast_op_type = detail::cast_op_type<T>;
  operator ge::es::EsGraphBuilder *() { return builder; }
  operator ge::es::EsGraphBuilder &() { return *builder; }

  bool load(handle source, bool) {
    builder = esgen::casting::Checked(esgen::ImportEsgen().read_builder(source.ptr()));
    if (builder != nullptr) Watch(source, builder->GetCGraphBuilder());
    return builder != nullptr;
  }
  static handle cast(const ge::es::EsGraphBuilder &result, return_value_policy, handle) {
    return esgen::casting::Return(true, &esgen::Bridge::wrap_builder, result);
  }

  ge::es::EsGraphBuilder *builder = nullptr;
};

#define ESGEN_HANDLE_CASTERS(Type, python_name, kind)                                                       \
  template <>                                                                                               \
  struct type_caster<Type> : esgen::casting::Argument {                                                     \
    PYBIND11_TYPE_CASTER(Type, const_name(python_name));                                                    \
    type_caster() = default;                                                                                \
    type_caster(type_caster &&) = default;                                                                  \
    ~type_caster() noexcept(false) { esgen::casting::WriteBack(source, given, value); }                     \
    bool load(handle argument, bool) {                                                                      \
      if (!esgen::casting::Checked(esgen::ImportEsgen().read_##kind(argument.ptr(), &value))) return false; \
      source = reinterpret_borrow<object>(argument);                                                        \
      given = value;                                                                                        \
      return true;                                                                                          \
    }                                                                                                       \
    static handle cast(const Type &result, return_value_policy, handle) {                                   \
      return esgen::casting::Return(true, &esgen::Bridge::wrap_##kind, result);                             \
    }                                                                                                       \
    object source;                                                                                          \
    Type given;                                                                                             \
  };                                                                                                        \
  template <>                                                                                               \
  struct type_caster<std::unique_ptr<Type>> : esgen::casting::PointerCaster<std::unique_ptr<Type>> {};      \
  template <>                                                                                               \
  struct type_caster<std::shared_ptr<Type>> : esgen::casting::PointerCaster<std::shared_ptr<Type>> {};
ESGEN_HANDLE_CASTERS(ge::Graph, "esgen.Graph", graph)
ESGEN_HANDLE_CASTERS(ge::GNode, "esgen.Node", node)
ESGEN_HANDLE_CASTERS(ge::Tensor, "esgen.Tensor", tensor)
#undef ESGEN_HANDLE_CASTERS

#define ESGEN_ENUM_CASTER(Name, decoder)                                                      \
  template <>                                                                                 \
  struct type_caster<ge::Name> {                                                              \
    PYBIND11_TYPE_CASTER(ge::Name, const_name("esgen." #Name));                               \
    bool load(handle source, bool) { return esgen::casting::LoadEnum(source, #Name, value); } \
    static handle cast(ge::Name result, return_value_policy, handle) {                        \
      return esgen::casting::CastEnum(decoder, result);                                       \
    }                                                                                         \
  };
ESGEN_ENUM_CASTER(DataType, "decode_data_type")
ESGEN_ENUM_CASTER(Format, "decode_format")
#undef ESGEN_ENUM_CASTER

}  // namespace detail
}  // namespace PYBIND11_NAMESPACE

#endif
