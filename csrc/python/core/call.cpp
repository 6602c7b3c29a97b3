#include "call.h"

#include "constants.h"
#include "core/edit.h"
#include "esgen_check.h"
#include "holder.h"
#include "infer/inference.h"
#include "natives.h"
#include "scope.h"

namespace esgen::python {
namespace {

// Reads every argument before it adds the node, since reading can run Python code, and fail.
class PendingCall {
 public:
  PendingCall(const EsgenFunction &function, PyObject *const *arguments, Scratch &scratch)
      : function_(function), op_(*function.op), scratch_(scratch) {
    EsgenValue *arg = args_ =
        scratch.Array<EsgenValue>(op_.input_count + op_.output_count + op_.subgraph_count + op_.attr_count);
    const EsgenPort *port = op_.ports;
    for (int i = 0; i < op_.input_count; ++i) ReadInput(*port++, *arguments++, *arg++);
    if (function.takes_builder) ReadBuilder(*arguments++);
    for (int i = 0; i < op_.output_count; ++i, ++port) {
      if (port->kind == ESGEN_DYNAMIC) arg++->number = Named("the size of output", port->name).Int(*arguments++);
    }
    for (int i = 0; i < op_.subgraph_count; ++i) *arg++ = ReadSubgraphs(*port++, *arguments++);
    for (int i = 0; i < op_.attr_count; ++i) *arg++ = ReadAttr(op_.attrs[i], *arguments++);
  }

  Added Run() {
    if (!constants_.empty()) CheckGraphForConstants();
    if (builder_ == nullptr) RefuseWithoutBuilder();
    const ActiveScope scope(*builder_, op_.type);
    const size_t mark = builder_->Mark();
    Node *node;
    try {
      if (builder_->for_cann) GiveNumbersCannsTypes();
      for (Constant &constant : constants_) *constant.holder = &builder_->AddConst(std::move(constant.value));
      node = &Builder::AddUnchecked(op_, builder_, args_);
      if (!constants_.empty() && !builder_->for_cann) GiveNumbersTypes(*node, mark);
      infer::CheckCall(*node);
      for (const Constant &constant : constants_) scope.ApplyTo(*static_cast<const Output *>(*constant.holder)->node);
      scope.ApplyTo(*node);
    } catch (...) {
      builder_->RollBack(mark);
      throw;
    }
    if (packing_) packing_->Commit();
    for (const auto &subgraph : subgraphs_) KeepOwnerAlive(subgraph, builder_->graph());
    return {owner_, builder_, node};
  }

 private:
  struct Constant {
    Tensor value;
    const void **holder;
    Parameter parameter;
    PyObject *object;
    bool is_read;  // If not, it fits none of CANN's types for numbers, and `value` only holds its place.
  };

  // CANN knows no bool or double among numbers, and lets floats overflow.
  void GiveNumbersCannsTypes() {
    for (Constant &constant : constants_) {
      if (!IsUntyped(constant.object) && !PyFloat_Check(constant.object) && !PyList_Check(constant.object)) continue;
      const DataType own = Deref(constant.value.desc).dtype;
      if (constant.is_read && (own == ge::DT_INT64 || own == ge::DT_FLOAT)) continue;
      constant.value = ReadCannConstant(constant.parameter, constant.object);
    }
  }

  void GiveNumbersTypes(Node &node, size_t first_constant) {
    const auto constant_of = [&](const Node &producer) -> Constant * {
      Constant *constant =
          producer.position >= first_constant ? &constants_[producer.position - first_constant] : nullptr;
      return constant != nullptr && IsUntyped(constant->object) ? constant : nullptr;
    };
    const std::vector<DataType> types = infer::TypesForNumbers(node, constant_of);
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const Output *source = node.inputs[slot].source;
      const Constant *constant = source != nullptr ? constant_of(*source->node) : nullptr;
      if (constant == nullptr) continue;
      const DataType type = types[slot];
      if (constant->is_read && (type == ge::DT_UNDEFINED || type == source->desc->dtype)) continue;
      source->node->SetAttr("value", ReadConstant(constant->parameter, constant->object, type));
    }
  }

  Parameter Named(const char *kind, const char *name) const { return {scratch_, op_.type, kind, name}; }
  Parameter BuilderParameter() const {
    return Named("parameter", op_.input_count > 0 ? "owner_builder" : "owner_graph_builder");
  }

  void ReadInput(const EsgenPort &port, PyObject *object, EsgenValue &arg) {
    const Parameter parameter = Named("input", port.name);
    if (port.kind == ESGEN_DYNAMIC) {
      arg = parameter.ListOf<const void *>(
          object, "a list of tensors",
          [this](const Parameter &element, PyObject *item, const void *&holder) { ReadTensor(element, item, holder); });
    } else if (port.kind == ESGEN_REQUIRED || (object != nullptr && object != Py_None)) {
      ReadTensor(parameter, object, arg.data);
    }
  }

  void ReadTensor(const Parameter &parameter, PyObject *object, const void *&result) {
    if (const Holder *holder = AsHolder(object)) {
      result = holder->output;
      if (builder_ == nullptr) std::tie(owner_, builder_) = std::pair(holder->owner, holder->builder);
    } else if (PyObject *inner = FirstHolderIn(object)) {
      if (!packing_) packing_.emplace(*AsHolder(inner)->output->node->graph);
      PyObject *packed = PyObject_CallMethod(inner, "_pack", "(O)", object);
      if (packed == nullptr) parameter.Blame();
      ReadTensor(parameter, scratch_.Keep(Ref::Take(packed)), result);
    } else if (function_.takes_numbers) {
      constants_.push_back({{}, &result, parameter, object, false});
      try {
        constants_.back().value = ReadConstant(parameter, object);
        constants_.back().is_read = true;
      } catch (const Raised &) {
        if (!IsUntyped(object) || !PyErr_ExceptionMatches(PyExc_ValueError)) throw;
        PyErr_Clear();
      }
    } else {
      parameter.RefuseType(object, "a TensorHolder");
    }
  }

  void ReadBuilder(PyObject *object) {
    if (object == nullptr || (object == Py_None && op_.input_count > 0)) return;
    owner_ = object;
    builder_ = AsBuilder(object);
    if (builder_ == nullptr) BuilderParameter().RefuseType(object, "a GraphBuilder");
  }

  EsgenValue ReadSubgraphs(const EsgenPort &port, PyObject *object) {
    const auto read = [this](const Parameter &parameter, PyObject *item, const void *&result) {
      std::shared_ptr<Graph> graph = AsGraph(item);
      if (!graph) parameter.RefuseType(item, "a Graph");
      result = subgraphs_.emplace_back(std::move(graph)).get();
    };
    const Parameter parameter = Named("subgraph", port.name);
    if (port.kind == ESGEN_DYNAMIC) return parameter.ListOf<const void *>(object, "a list of Graphs", read);
    EsgenValue value{};
    read(parameter, object, value.data);
    return value;
  }

  EsgenValue ReadAttr(const EsgenAttr &attr, PyObject *object) const {
    const bool is_empty_tensor = attr.type == ESGEN_TENSOR && object == Py_None && attr.default_value != nullptr;
    if (object == nullptr || is_empty_tensor) return *attr.default_value;
    return Named("attribute", attr.name).Attribute(attr.type, object);
  }

  void CheckGraphForConstants() const {
    const Parameter &first = constants_.front().parameter;
    if (builder_ == nullptr) {
      first.Refuse(classes.graph_error, {"is a constant with no graph to go in: pass a TensorHolder as some input",
                                         function_.takes_builder ? ", or pass owner_builder" : ""});
    }
    if (builder_->built()) first.Refuse(classes.graph_error, {"cannot join a graph that is already built"});
  }

  [[noreturn]] void RefuseWithoutBuilder() const {
    if (function_.takes_builder) BuilderParameter().Refuse(classes.graph_error, {"is required when no input is given"});
    Named("input", op_.ports[0].name).Refuse(classes.graph_error, {"is empty, so no tensor names the builder"});
  }

  const EsgenFunction &function_;
  const EsgenOp &op_;
  Scratch &scratch_;
  EsgenValue *args_;
  PyObject *owner_ = nullptr;
  Builder *builder_ = nullptr;
  std::vector<Constant> constants_;
  std::optional<Transaction> packing_;  // Takes back the nodes that join the tensors of a list, if the call fails.
  std::vector<std::shared_ptr<Graph>> subgraphs_;
};

// As in CANN, a tensor is the first input of Add and Mul on whichever side it stands.
template <const EsgenOp &op, bool commutes>
PyObject *Arithmetic(PyObject *left, PyObject *right) try {
  static const EsgenFunction function = {&op, "", "", "", 2, false, true};
  if (commutes && AsHolder(left) == nullptr) std::swap(left, right);
  PyObject *const arguments[] = {left, right};
  Scratch scratch;
  const Added added = CallOperator(function, arguments, scratch);
  return NewHolder(added.owner, *added.builder, added.node->outputs[0]).release();
} catch (...) {
  return RaiseCurrent();
}

PyNumberMethods arithmetic = [] {
  PyNumberMethods methods{};
  methods.nb_add = Arithmetic<kAdd, true>;
  methods.nb_subtract = Arithmetic<kSub, false>;
  methods.nb_multiply = Arithmetic<kMul, true>;
  methods.nb_true_divide = Arithmetic<kDiv, false>;
  return methods;
}();

}  // namespace

PyNumberMethods *const kArithmetic = &arithmetic;

Added CallOperator(const EsgenFunction &function, PyObject *const *arguments, Scratch &scratch) {
  return PendingCall(function, arguments, scratch).Run();
}

}  // namespace esgen::python
