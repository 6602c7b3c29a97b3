// A rule, read from the text that gen_esb/rules/program.py writes.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "infer/functions.h"

namespace esgen::infer {

// kUnary, kBinary and kFunction apply a Function. The others decide for themselves which operands to evaluate.
// clang-format off
enum class Form : uint8_t {
  kConstant, kVariable,
  kUnary, kBinary, kFunction, kList, kStarredList, kEach, kAnd, kOr, kChoose, kMessage, kCall, kDoubt,
  kBlock, kSet, kIf, kFor, kAssert, kReturn,
  kStar, kEntry, kInput, kInputs, kAttribute, kDef
};
// clang-format on

struct Term {
  Form form = Form::kConstant;
  uint32_t variable = 0;
  RuleValue constant = kUnknown;
  const RuleFunction *function = nullptr;
  std::vector<Term> operands;
};

// A kDef has its number of variables, its body, and then for each function that it calls the position in `functions`.
struct Program {
  Term entry;
  std::vector<Term> functions;  // The rule comes first.
  bool binds_layouts = false;
  std::deque<std::string> texts;
  std::deque<std::vector<RuleValue>> lists;

  // Throws if the text is no program.
  explicit Program(std::string_view text);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;

  // Each text is read once, and kept.
  static const Program &Shared(std::string_view text);
};

// The rule's result for one argument per operand of its entry. Throws a Refusal or a Fault.
RuleValue Evaluate(const Program &program, const RuleValue *arguments, Context &context);

}  // namespace esgen::infer
