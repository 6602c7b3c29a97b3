// GE's older way to describe a node, as far as passes use it: fill in an operator, and give it to Graph::AddNodeByOp.
#ifndef ESGEN_GRAPH_OPERATOR_H_
#define ESGEN_GRAPH_OPERATOR_H_

#include <memory>
#include <string>
#include <vector>

#include "esgen_op.h"
#include "graph/graph.h"

namespace ge {
inline namespace portable {

// Copies share one description. Edges are added in the graph, once the node is there.
class ESGEN_API Operator {
 public:
  Operator() : Operator("", "") {}
  Operator(const AscendString &name, const AscendString &type);
  virtual ~Operator() = default;

  graphStatus GetName(AscendString &name) const;
  graphStatus GetOpType(AscendString &type) const;

  // A dynamic port `x` has the slots `x0`, `x1` and so on.
  TensorDesc GetInputDescByName(const char_t *slot) const;
  TensorDesc GetOutputDescByName(const char_t *slot) const;
  graphStatus UpdateInputDesc(const char_t *slot, const TensorDesc &desc);
  graphStatus UpdateOutputDesc(const char_t *slot, const TensorDesc &desc);

  Operator &SetAttr(const char_t *name, const AttrValue &value);
  graphStatus GetAttr(const char_t *name, AttrValue &value) const;
  template <typename T>
  Operator &SetAttr(const char_t *name, const T &value) {
    AttrValue held;
    held.SetAttrValue(value);
    return SetAttr(name, held);
  }
  template <typename T>
  graphStatus GetAttr(const char_t *name, T &value) const {
    AttrValue held;
    return GetAttr(name, held) == GRAPH_SUCCESS ? held.GetAttrValue(value) : GRAPH_FAILED;
  }

 protected:
  // For the classes that REG_OP defines.
  void DeclarePort(bool is_input, const char_t *name, EsgenPortKind kind);
  void DeclareAttr(const char_t *name, const char_t *type, bool is_required);
  void AddSlots(bool is_input, const char_t *port, uint32_t count);
  static std::string SlotOf(const char_t *port, uint32_t index) { return port + std::to_string(index); }

 private:
  friend class Graph;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace portable
}  // namespace ge

#endif
