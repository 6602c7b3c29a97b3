#ifndef ESGEN_REGISTER_REGISTER_CUSTOM_PASS_H_
#define ESGEN_REGISTER_REGISTER_CUSTOM_PASS_H_

// Passes count on CANN's headers to bring these.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ge/ge_api_types.h"
#include "graph/graph.h"

// They count on these, too.
using std::make_shared;
using std::map;
using std::pair;
using std::string;
using std::to_string;
using std::unique_ptr;
using std::vector;

namespace esgen {
struct PassAccess;  // The implementation's way into the classes of passes.
namespace rewrite {
struct Match;
}
}  // namespace esgen

namespace ge {
inline namespace portable {

using ConstGraphPtr = std::shared_ptr<const Graph>;

// GE runs them in the order 0, 1, 5, 3, 4. Streams are assigned inside its compiler, so stage 2 never comes here.
enum class CustomPassStage : uint32_t {
  kBeforeInferShape = 0,
  kAfterInferShape = 1,
  kAfterAssignLogicStream = 2,
  kAfterBuiltinFusionPass = 3,
  kAfterOriginGraphOptimize = 4,
  kCompatibleInherited = 5,
  kInvalid
};

class ESGEN_API CustomPassContext {
 public:
  virtual ~CustomPassContext() = default;

  void SetPassName(const AscendString &name) { pass_name_ = name; }
  AscendString GetPassName() const { return pass_name_; }
  void SetErrorMessage(const AscendString &message) { error_message_ = message; }
  AscendString GetErrorMessage() const { return error_message_; }
  // Fails unless `esgen passes` was given the option.
  graphStatus GetOptionValue(const AscendString &key, AscendString &value) const;

 private:
  friend esgen::PassAccess;
  AscendString pass_name_;
  AscendString error_message_;
  std::map<AscendString, AscendString> options_;
};

using CustomPassFunc = std::function<Status(GraphPtr &, CustomPassContext &)>;

// A pass that is one function. It sees the outermost graph only.
class PassRegistrationData {
 public:
  PassRegistrationData() = default;
  PassRegistrationData(std::string name) : name_(std::move(name)) {}

  PassRegistrationData &CustomPassFn(const CustomPassFunc &function) {
    function_ = function;
    return *this;
  }
  PassRegistrationData &Stage(CustomPassStage stage) {
    stage_ = stage;
    return *this;
  }
  std::string GetPassName() const { return name_; }
  CustomPassFunc GetCustomPassFn() const { return function_; }
  CustomPassStage GetStage() const { return stage_; }

 private:
  std::string name_;
  CustomPassFunc function_;
  CustomPassStage stage_ = CustomPassStage::kBeforeInferShape;
};

class ESGEN_API PassReceiver {
 public:
  PassReceiver(PassRegistrationData &registration);
};

#define ESGEN_JOIN_EXPANDED(a, b) a##b
#define ESGEN_JOIN(a, b) ESGEN_JOIN_EXPANDED(a, b)
#define ESGEN_REGISTRAR(Type) static Type ESGEN_JOIN(esgen_pass_registrar_, __COUNTER__) __attribute__((unused))

#define REGISTER_CUSTOM_PASS(name) ESGEN_REGISTRAR(::ge::PassReceiver) = ::ge::PassRegistrationData((name))

}  // namespace portable
}  // namespace ge

#endif
