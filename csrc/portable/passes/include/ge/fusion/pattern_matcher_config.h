#ifndef ESGEN_GE_FUSION_PATTERN_MATCHER_CONFIG_H_
#define ESGEN_GE_FUSION_PATTERN_MATCHER_CONFIG_H_

#include <memory>

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// What the matcher compares besides types and edges.
class PatternMatcherConfig {
 public:
  bool IsEnableConstValueMatch() const { return const_values_; }
  bool IsEnableIrAttrMatch() const { return attrs_; }

 private:
  friend class PatternMatcherConfigBuilder;
  bool const_values_ = false;
  bool attrs_ = false;
};

class PatternMatcherConfigBuilder {
 public:
  // Constants must agree in type, shape and bytes.
  PatternMatcherConfigBuilder &EnableConstValueMatch() {
    config_.const_values_ = true;
    return *this;
  }
  // The operators' attributes must be equal; one that is left out has its default.
  PatternMatcherConfigBuilder &EnableIrAttrMatch() {
    config_.attrs_ = true;
    return *this;
  }
  std::unique_ptr<PatternMatcherConfig> Build() const { return std::make_unique<PatternMatcherConfig>(config_); }

 private:
  PatternMatcherConfig config_;
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
