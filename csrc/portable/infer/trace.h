// One run of a rule, cut down to the steps that read a number of its arguments.
//
// Most of a rule's work depends only on types, layouts and ranks, which the nodes of a graph share, while their sizes
// differ. Replaying a trace repeats the steps whose numbers differ, and gives up as soon as one takes another path.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "core/arena.h"
#include "infer/functions.h"

namespace esgen::infer {

// While recording, an integer that may differ next time has the number of a register, from 1 on, as its `size`.
class Trace {
 public:
  // Gives the list of arguments to evaluate the rule with.
  RuleValue Begin(RuleValue arguments) { return arguments_ = Keep(arguments, true); }
  // Gives what to go on with in place of `result`.
  RuleValue Note(const RuleFunction &function, const RuleValue *args, RuleValue result);
  // The run did something that steps cannot repeat.
  void Spoil() { spoiled_ = true; }
  // Whether the trace can be replayed.
  bool End(RuleValue result);

  // In place of a recording: the trace has no steps, and fits only these very arguments. Gives what End does.
  bool Fix(RuleValue arguments, RuleValue result);

  // The rule's result, or nothing if these arguments take another path. Throws what the rule would.
  std::optional<RuleValue> Replay(RuleValue arguments, Context &context) const;

  static bool Varies(RuleValue item) { return item.kind == Kind::kInt && item.size != 0; }

 private:
  struct Step {
    const RuleFunction *function;
    RuleValue args;
    RuleValue result;
    uint32_t varying_args;  // A bit for each that holds a register.
    uint64_t reads;         // The BitOf each of those registers.
  };

  RuleValue Keep(RuleValue item, bool into_new_registers);

  Arena arena_;
  RuleValue arguments_ = kUnknown, result_ = kUnknown;
  std::vector<Step> steps_;
  std::vector<int64_t> recorded_;  // What each register held, from number 1 on.
  bool spoiled_ = false;
};

// The first few answers of one rule, for all graphs and threads.
class Precedents {
 public:
  Precedents() = default;
  Precedents(const Precedents &) = delete;
  ~Precedents();

  std::optional<RuleValue> Find(RuleValue question, Context &context) const;
  void Add(RuleValue question, RuleValue answer);

 private:
  std::array<std::atomic<const Trace *>, 16> traces_{};
  std::atomic<size_t> count_{0};
};

}  // namespace esgen::infer
