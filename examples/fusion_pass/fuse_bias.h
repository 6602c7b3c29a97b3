// BiasAdd(MatMul(a, b), bias) becomes MatMul(a, b, bias).
#pragma once

#include "ge/fusion/pass/pattern_fusion_pass.h"

class FuseBias : public ge::fusion::PatternFusionPass {
 protected:
  std::vector<ge::fusion::PatternUniqPtr> Patterns() override;
  ge::fusion::GraphUniqPtr Replacement(const std::unique_ptr<ge::fusion::MatchResult> &match) override;
};
