// Stands in for CANN's header: REG_OP's clauses call functions of the same link names, with the same arguments.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ge {

enum DataType { DT_FLOAT = 0, DT_FLOAT16 = 1, DT_INT8 = 2, DT_INT32 = 3 };

class AscendString {
 public:
  AscendString(const char *text);
  const char *GetString() const;

 private:
  std::shared_ptr<std::string> text_;
};

struct Tensor {
  size_t GetSize() const;
  size_t size = 0;
};

struct TensorType {
  TensorType(const std::initializer_list<DataType> &types);
};

class Promote {
 public:
  Promote(const std::initializer_list<const char *> &symbols);
  std::vector<const char *> Syms() const;

 private:
  std::vector<const char *> symbols_;
};

using OpInt = int64_t;
using OpFloat = float;
using OpBool = bool;
using OpString = AscendString;
using OpType = DataType;
using OpTensor = Tensor;
using OpBytes = std::vector<uint8_t>;
using OpListInt = std::vector<int64_t>;
using OpListFloat = std::vector<float>;
using OpListBool = std::vector<bool>;
using OpListString = std::vector<AscendString>;
using OpListType = std::vector<DataType>;
using OpListListInt = std::vector<OpListInt>;

class Operator {
 public:
  virtual ~Operator() = default;
  void InputRegister(const char *, const char *);
  void OptionalInputRegister(const char *, const char *);
  void DynamicInputRegister(const char *, uint32_t, const char *, bool);
  void OutputRegister(const char *, const char *);
  void DynamicOutputRegister(const char *, uint32_t, const char *, bool);
  void SubgraphRegister(const char *, bool);
  void DataTypeRegister(const char *, const TensorType &);
  void DataTypeRegister(const char *, const Promote &);
  void RequiredAttrWithTypeRegister(const char *, const char *);
  void AttrRegister(const char *, OpInt);
  void AttrRegister(const char *, OpFloat);
  void AttrRegister(const char *, OpBool);
  void AttrRegister(const char *, const OpString &);
  void AttrRegister(const char *, const OpType &);
  void AttrRegister(const char *, const OpTensor &);
  void AttrRegister(const char *, const OpBytes &);
  void AttrRegister(const char *, const OpListInt &);
  void AttrRegister(const char *, const OpListFloat &);
  void AttrRegister(const char *, const OpListBool &);
  void AttrRegister(const char *, const OpListString &);
  void AttrRegister(const char *, const OpListType &);
  void AttrRegister(const char *, const OpListListInt &);
};

struct OperatorCreatorRegister {
  OperatorCreatorRegister(const char *type, const std::function<Operator(const AscendString &)> &creator);
};

}  // namespace ge

#define REG_OP(x) static const OperatorCreatorRegister register_##x(#x, [](const AscendString &) { Operator op; op
#define INPUT(x, t) InputRegister(#x, #t), op
#define OPTIONAL_INPUT(x, t) OptionalInputRegister(#x, #t), op
#define DYNAMIC_INPUT(x, t) DynamicInputRegister(#x, 0, #t, true), op
#define OUTPUT(x, t) OutputRegister(#x, #t), op
#define DYNAMIC_OUTPUT(x, t) DynamicOutputRegister(#x, 0, #t, true), op
#define GRAPH(x) SubgraphRegister(#x, false), op
#define DYNAMIC_GRAPH(x) SubgraphRegister(#x, true), op
#define DATATYPE(x, t) DataTypeRegister(#x, t), op
#define REQUIRED_ATTR(x, type) RequiredAttrWithTypeRegister(#x, #type), op
#define ATTR(x, type, ...) AttrRegister(#x, Op##type(__VA_ARGS__)), op
#define OP_END_FACTORY_REG(x) operator=(op); return op; });
