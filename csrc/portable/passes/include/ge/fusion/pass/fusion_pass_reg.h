#ifndef ESGEN_GE_FUSION_PASS_FUSION_PASS_REG_H_
#define ESGEN_GE_FUSION_PASS_FUSION_PASS_REG_H_

#include <new>

#include "ge/fusion/pass/fusion_base_pass.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

using CreateFusionPassFn = FusionBasePass *(*)();

class ESGEN_API FusionPassRegistrationData {
 public:
  FusionPassRegistrationData() = default;
  explicit FusionPassRegistrationData(const AscendString &name) : name_(name) {}

  FusionPassRegistrationData &Stage(CustomPassStage stage) {
    stage_ = stage;
    return *this;
  }
  FusionPassRegistrationData &CreatePassFn(const CreateFusionPassFn &create) {
    create_ = create;
    return *this;
  }
  AscendString GetPassName() const { return name_; }
  CustomPassStage GetStage() const { return stage_; }
  CreateFusionPassFn GetCreatePassFn() const { return create_; }
  AscendString ToString() const;

 private:
  AscendString name_;
  CustomPassStage stage_ = CustomPassStage::kBeforeInferShape;
  CreateFusionPassFn create_ = nullptr;
};

// Of two passes with one name, the first stays.
class ESGEN_API PassRegistrar {
 public:
  PassRegistrar(FusionPassRegistrationData &registration);
};

#define ESGEN_REGISTER_PASS(name, ...)                                                                        \
  ESGEN_REGISTRAR(::ge::fusion::PassRegistrar) = ::ge::fusion::FusionPassRegistrationData(name).CreatePassFn( \
      []() -> ::ge::fusion::FusionBasePass * { return new (std::nothrow) __VA_ARGS__; })

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
