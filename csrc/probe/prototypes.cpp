// Loads a compiled prototype library and writes its operators down as the REG_OP text that they came from.
//
// Usage: prototypes <libgraph.so> <library> <output>
//
// What REG_OP compiles to calls a few functions of GE, whose signatures CANN keeps for vendors' sake. This program
// defines those functions, and the loader prefers them to libgraph's. So it needs none of CANN's headers, and none of
// GE's internals, which change with each release.

#include <dlfcn.h>
#include <unistd.h>

#include <cctype>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

namespace ge {

enum DataType : unsigned {};
struct AscendString {
  void *shared_text[2];
};
class AttrValue;
class NamedAttrs;
class Tensor;
class ListTensorType;
class Promote;

struct TensorType {
  explicit TensorType(DataType type);
  TensorType(const std::initializer_list<DataType> &types);
};

struct Operator {
  void InputRegister(const char *name);
  void InputRegister(const char *name, const char *types);
  void OptionalInputRegister(const char *name);
  void OptionalInputRegister(const char *name, const char *types);
  void DynamicInputRegister(const char *name, uint32_t, bool);
  void DynamicInputRegister(const char *name, uint32_t, const char *types, bool);
  void OutputRegister(const char *name);
  void OutputRegister(const char *name, const char *types);
  void DynamicOutputRegister(const char *name, uint32_t, bool);
  void DynamicOutputRegister(const char *name, uint32_t, const char *types, bool);
  void SubgraphRegister(const char *name, bool dynamic);
  void SubgraphCountRegister(const char *, uint32_t);
  void DataTypeRegister(const char *symbol, const TensorType &);
  void DataTypeRegister(const char *symbol, const ListTensorType &);
  void DataTypeRegister(const char *symbol, const Promote &rule);
  void RequiredAttrRegister(const char *name);
  void RequiredAttrWithTypeRegister(const char *name, const char *type);
  void AttrRegister(const char *name, int64_t value);
  void AttrRegister(const char *name, float value);
  void AttrRegister(const char *name, bool value);
  void AttrRegister(const char *name, const char *value);
  void AttrRegister(const char *name, const AscendString &value);
  void AttrRegister(const char *name, const DataType &value);
  void AttrRegister(const char *name, const Tensor &value);
  void AttrRegister(const char *name, const std::vector<int64_t> &value);
  void AttrRegister(const char *name, const std::vector<float> &value);
  void AttrRegister(const char *name, const std::vector<bool> &value);
  void AttrRegister(const char *name, const std::vector<AscendString> &value);
  void AttrRegister(const char *name, const std::vector<DataType> &value);
  void AttrRegister(const char *name, const std::vector<std::vector<int64_t>> &value);
  void AttrRegister(const char *name, const std::vector<uint8_t> &);
  void AttrRegister(const char *name, const std::vector<Tensor> &);
  void AttrRegister(const char *name, const NamedAttrs &);
  void AttrRegister(const char *name, const std::vector<NamedAttrs> &);
  void AttrRegister(const char *name, const AttrValue &);

  void *room_for_the_real_one[64];
};

using Creator = std::function<Operator(const AscendString &)>;

struct OperatorCreatorRegister {
  OperatorCreatorRegister(const char *type, const Creator &creator);
};

}  // namespace ge

namespace {

constexpr int kCannotLoad = 3;

const char *graph_library;
const char *prototype_library;
std::map<std::string, ge::Creator> creators;
std::string text;
std::string latest_types;  // Of the TensorType that was made last.

[[noreturn]] void CannotLoad() {
  std::fprintf(stderr, "%s\n", dlerror());
  _exit(kCannotLoad);
}

// A function of GE itself, by its link name. A member function takes its object first.
template <typename Function>
Function *Real(const char *name) {
  void *function = dlsym(dlopen(graph_library, RTLD_LAZY | RTLD_NOLOAD), name);
  if (function == nullptr) CannotLoad();
  return reinterpret_cast<Function *>(function);
}

std::string Literal(int64_t value) { return value == INT64_MIN ? "INT64_MIN" : std::to_string(value); }
std::string Literal(bool value) { return value ? "true" : "false"; }
std::string Literal(ge::DataType value) { return "DataType(" + std::to_string(static_cast<int>(value)) + ")"; }

std::string Literal(float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
  char digits[32];
  std::snprintf(digits, sizeof digits, "%a", static_cast<double>(value));
  return digits;
}

std::string Literal(const char *value) {
  std::string literal = "\"";
  for (; value != nullptr && *value != '\0'; ++value) {
    char escape[8];
    std::snprintf(escape, sizeof escape, "\\%03o", static_cast<unsigned char>(*value));
    literal += std::isalnum(static_cast<unsigned char>(*value)) || *value == '_' ? std::string(1, *value) : escape;
  }
  return literal + '"';
}

std::string Literal(const ge::AscendString &value) {
  return Literal(Real<const char *(const ge::AscendString *)>("_ZNK2ge12AscendString9GetStringEv")(&value));
}

template <typename Item>
std::string Literal(const std::vector<Item> &items) {
  std::string literal = "{";
  for (const Item &item : items) literal += (literal.size() > 1 ? ", " : "") + Literal(item);
  return literal + '}';
}

void Clause(const char *clause, const std::string &arguments) { text += '.' + (clause + ('(' + arguments)) + ")\n"; }
void Clause(const char *clause, const char *name, const std::string &rest) { Clause(clause, name + (", " + rest)); }
void Attr(const char *name, const char *type, const std::string &value) { Clause("ATTR", name, type + (", " + value)); }

}  // namespace

namespace ge {

TensorType::TensorType(DataType type) {
  Real<void(TensorType *, DataType)>("_ZN2ge10TensorTypeC1ENS_8DataTypeE")(this, type);
  latest_types = "TensorType({" + Literal(type) + "})";
}

TensorType::TensorType(const std::initializer_list<DataType> &types) {
  Real<void(TensorType *, decltype(types))>("_ZN2ge10TensorTypeC1ERKSt16initializer_listINS_8DataTypeEE")(this, types);
  latest_types = "TensorType(" + Literal(std::vector<DataType>(types)) + ")";
}

void Operator::InputRegister(const char *name) { InputRegister(name, ""); }
void Operator::InputRegister(const char *name, const char *types) { Clause("INPUT", name, types); }
void Operator::OptionalInputRegister(const char *name) { OptionalInputRegister(name, ""); }
void Operator::OptionalInputRegister(const char *name, const char *types) { Clause("OPTIONAL_INPUT", name, types); }
void Operator::DynamicInputRegister(const char *name, uint32_t, bool) { DynamicInputRegister(name, 0, "", true); }
void Operator::DynamicInputRegister(const char *name, uint32_t, const char *types, bool) {
  Clause("DYNAMIC_INPUT", name, types);
}
void Operator::OutputRegister(const char *name) { OutputRegister(name, ""); }
void Operator::OutputRegister(const char *name, const char *types) { Clause("OUTPUT", name, types); }
void Operator::DynamicOutputRegister(const char *name, uint32_t, bool) { DynamicOutputRegister(name, 0, "", true); }
void Operator::DynamicOutputRegister(const char *name, uint32_t, const char *types, bool) {
  Clause("DYNAMIC_OUTPUT", name, types);
}
void Operator::SubgraphRegister(const char *name, bool dynamic) { Clause(dynamic ? "DYNAMIC_GRAPH" : "GRAPH", name); }
void Operator::SubgraphCountRegister(const char *, uint32_t) {}

void Operator::DataTypeRegister(const char *symbol, const TensorType &) { Clause("DATATYPE", symbol, latest_types); }
void Operator::DataTypeRegister(const char *symbol, const ListTensorType &) {
  Clause("DATATYPE", symbol, "ListTensorType(" + latest_types + ")");
}
void Operator::DataTypeRegister(const char *symbol, const Promote &rule) {
  const auto symbols = Real<std::vector<const char *>(const Promote *)>("_ZNK2ge7Promote4SymsEv")(&rule);
  Clause("DATATYPE", symbol, "Promote(" + Literal(symbols) + ")");
}

void Operator::RequiredAttrRegister(const char *name) { Clause("REQUIRED_ATTR", name, "NotRecorded"); }
void Operator::RequiredAttrWithTypeRegister(const char *name, const char *type) { Clause("REQUIRED_ATTR", name, type); }
void Operator::AttrRegister(const char *name, int64_t value) { Attr(name, "Int", Literal(value)); }
void Operator::AttrRegister(const char *name, float value) { Attr(name, "Float", Literal(value)); }
void Operator::AttrRegister(const char *name, bool value) { Attr(name, "Bool", Literal(value)); }
void Operator::AttrRegister(const char *name, const char *value) { Attr(name, "String", Literal(value)); }
void Operator::AttrRegister(const char *name, const AscendString &value) { Attr(name, "String", Literal(value)); }
void Operator::AttrRegister(const char *name, const DataType &value) { Attr(name, "Type", Literal(value)); }
void Operator::AttrRegister(const char *name, const Tensor &value) {
  const bool is_empty = Real<size_t(const Tensor *)>("_ZNK2ge6Tensor7GetSizeEv")(&value) == 0;
  Attr(name, "Tensor", is_empty ? "Tensor()" : "Tensor(data)");
}
void Operator::AttrRegister(const char *name, const std::vector<int64_t> &value) {
  Attr(name, "ListInt", Literal(value));
}
void Operator::AttrRegister(const char *name, const std::vector<float> &value) {
  Attr(name, "ListFloat", Literal(value));
}
void Operator::AttrRegister(const char *name, const std::vector<bool> &value) {
  Attr(name, "ListBool", Literal(value));
}
void Operator::AttrRegister(const char *name, const std::vector<AscendString> &value) {
  Attr(name, "ListString", Literal(value));
}
void Operator::AttrRegister(const char *name, const std::vector<DataType> &value) {
  Attr(name, "ListType", Literal(value));
}
void Operator::AttrRegister(const char *name, const std::vector<std::vector<int64_t>> &value) {
  Attr(name, "ListListInt", Literal(value));
}
void Operator::AttrRegister(const char *name, const std::vector<uint8_t> &) { Attr(name, "Bytes", "{}"); }
void Operator::AttrRegister(const char *name, const std::vector<Tensor> &) { Attr(name, "ListTensor", "{}"); }
void Operator::AttrRegister(const char *name, const NamedAttrs &) { Attr(name, "NamedAttrs", "{}"); }
void Operator::AttrRegister(const char *name, const std::vector<NamedAttrs> &) { Attr(name, "ListNamedAttrs", "{}"); }
void Operator::AttrRegister(const char *name, const AttrValue &) { Attr(name, "AttrValue", "{}"); }

// Libraries that this one needs may register operators too. As in GE, the first of a name counts.
OperatorCreatorRegister::OperatorCreatorRegister(const char *type, const Creator &creator) {
  Dl_info home{};
  if (dladdr(type, &home) == 0 || std::strcmp(home.dli_fname, prototype_library) == 0) creators.emplace(type, creator);
}

}  // namespace ge

int main(int count, char **arguments) {
  if (count != 4) return 2;
  graph_library = arguments[1];
  prototype_library = arguments[2];
  if (!dlopen(graph_library, RTLD_LAZY | RTLD_GLOBAL) || !dlopen(prototype_library, RTLD_LAZY)) CannotLoad();

  for (const auto &entry : creators) {
    ge::AscendString name;
    Real<void(ge::AscendString *, const char *)>("_ZN2ge12AscendStringC1EPKc")(&name, entry.first.c_str());
    text += "REG_OP(" + entry.first + ")\n";
    entry.second(name);
    Clause("OP_END_FACTORY_REG", entry.first);
  }
  std::FILE *output = std::fopen(arguments[3], "w");
  const bool written = output != nullptr && std::fputs(text.c_str(), output) >= 0 && std::fclose(output) == 0;
  _exit(written ? 0 : 1);  // The libraries' destructors have nothing to tell, and may crash.
}
