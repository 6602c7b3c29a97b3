#include "call.h"

#include "esgen_check.h"
#include "holder.h"
#include "natives.h"
#include "scope.h"

namespace esgen::python {
namespace {

template <typename T>
Tensor TensorOf(DataType type, Dims shape, const T *elements, size_t count) {
  return MakeTensor(type, ge::FORMAT_ND, std::move(shape), Blob::Copy(elements, count * sizeof(T)));
}

bool IsListOfInts(PyObject *object) {
  if ((!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) || Py_SIZE(object) > kMaxCount) return false;
  for (Py_ssize_t i = 0; i < Py_SIZE(object); ++i) {
    if (!PyLong_CheckExact(PySequence_Fast_GET_ITEM(object, i))) return false;
  }
  return true;
}

// Numbers and flat lists of ints (shapes, axes) are common enough to be spared the trip through Python.
Tensor ReadConstant(const Parameter &parameter, PyObject *object) {
  if (PyLong_CheckExact(object)) {
    const int64_t number = parameter.Int(object);
    return TensorOf(ge::DT_INT64, {}, &number, 1);
  }
  if (PyFloat_CheckExact(object)) {
    const float number = parameter.Float(object);
    return TensorOf(ge::DT_FLOAT, {}, &number, 1);
  }
  if (IsListOfInts(object)) {
    const EsgenValue list = parameter.Attribute(ESGEN_LIST_INT, object);
    return TensorOf(ge::DT_INT64, {list.number}, static_cast<const int64_t *>(list.data), list.number);
  }
  PyObject *converted = PyObject_CallOneArg(classes.convert_operand, object);
  if (converted == nullptr) parameter.Blame();
  std::optional<Tensor> tensor = AsTensor(Ref::Take(converted).get());
  if (!tensor) parameter.RefuseType(object, "a TensorHolder, a number, a list of numbers or an array");
  return std::move(*tensor);
}

// Reads every argument before it touches the graph, since reading can run Python code, and fail.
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
    if (!constants_.empty()) CheckRoomForConstants();
    if (builder_ == nullptr) RefuseWithoutBuilder();
    const ActiveScope scope(*builder_, op_.type);
    const size_t mark = builder_->Mark();
    Node *node;
    try {
      for (Constant &constant : constants_) *constant.holder = &builder_->AddConst(std::move(constant.value));
      node = &Builder::AddNode(op_, builder_, args_);
      for (const Constant &constant : constants_) scope.ApplyTo(*static_cast<const Output *>(*constant.holder)->node);
      scope.ApplyTo(*node);
    } catch (...) {
      builder_->RollBack(mark);
      throw;
    }
    for (const auto &subgraph : subgraphs_) KeepOwnerAlive(subgraph, builder_->graph());
    return {owner_, builder_, node};
  }

 private:
  struct Constant {
    Tensor value;
    const void **holder;
    Parameter parameter;
  };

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
    } else if (function_.takes_numbers) {
      constants_.push_back({ReadConstant(parameter, object), &result, parameter});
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

  void CheckRoomForConstants() const {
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
