#include "infer/trace.h"

#include <algorithm>

namespace esgen::infer {
namespace {

constexpr size_t kMaxRegisters = 255, kMaxSteps = 256;

// Where registers share a bit, a step is only repeated more often than it need be.
uint64_t BitOf(RuleValue varying) { return uint64_t{1} << varying.size % 64; }

uint64_t RegistersIn(RuleValue item) {
  if (item.kind == Kind::kTensor) return RegistersIn(item.facts->sizes) | RegistersIn(item.facts->elements);
  uint64_t bits = Trace::Varies(item) ? BitOf(item) : 0;
  for (size_t i = 0; item.kind == Kind::kList && i < item.size; ++i) bits |= RegistersIn(item.items[i]);
  return bits;
}

class Registers {
 public:
  Registers(Scratch &scratch, const std::vector<int64_t> &recorded) : scratch_(scratch) {
    std::copy(recorded.begin(), recorded.end(), values_ + 1);
  }

  // Whether one of these holds another number than it did when it was recorded.
  bool HaveChanged(uint64_t bits) const { return (changed_ & bits) != 0; }

  // Whether `item` differs from `pattern` only in the integers that vary. Those are loaded.
  __attribute__((always_inline)) bool Load(const RuleValue &pattern, RuleValue item) {
    if (pattern.kind != item.kind) return false;
    if (pattern.kind >= Kind::kText) return LoadParts(pattern, item);
    if (pattern.number == item.number) return true;
    if (!Trace::Varies(pattern)) return false;
    values_[pattern.size] = item.number;
    changed_ |= BitOf(pattern);
    return true;
  }

  // `pattern`, with what the registers hold now.
  __attribute__((always_inline)) RuleValue Filled(const RuleValue &pattern) {
    if (Trace::Varies(pattern)) return Int(values_[pattern.size]).From(pattern.origin);
    return pattern.kind == Kind::kList || pattern.kind == Kind::kTensor ? FilledParts(pattern) : pattern;
  }

 private:
  bool LoadParts(RuleValue pattern, RuleValue item) {
    if (pattern.size != item.size) return false;
    switch (pattern.kind) {
      case Kind::kText:
        return pattern.AsText() == item.AsText();
      case Kind::kList:
        for (size_t i = 0; i < pattern.size; ++i) {
          if (!Load(pattern.items[i], item.items[i])) return false;
        }
        return true;
      case Kind::kTensor:
        return pattern.facts->dtype == item.facts->dtype && pattern.facts->format == item.facts->format &&
               Load(pattern.facts->sizes, item.facts->sizes) && Load(pattern.facts->elements, item.facts->elements);
      default:
        return pattern.number == item.number;
    }
  }

  RuleValue FilledParts(RuleValue pattern) {
    if (pattern.kind == Kind::kList)
      return scratch_.NewList(pattern.size, [&](size_t i) { return Filled(pattern.items[i]); }).From(pattern.origin);
    const TensorInfo &facts = *pattern.facts;
    pattern.facts = new (scratch_.Allocate<TensorInfo>(1))
        TensorInfo{facts.dtype, facts.format, Filled(facts.sizes), Filled(facts.elements)};
    return pattern;
  }

  Scratch &scratch_;
  uint64_t changed_ = 0;
  int64_t values_[kMaxRegisters + 1];
};

}  // namespace

RuleValue Trace::Keep(RuleValue item, bool into_new_registers) {
  spoiled_ |= recorded_.size() >= kMaxRegisters || (item.kind == Kind::kList && item.size > kMaxRegisters);
  if (spoiled_) return item;
  if (item.kind == Kind::kInt && into_new_registers) {
    recorded_.push_back(item.number);
    item.size = static_cast<uint32_t>(recorded_.size());
  } else if (item.kind == Kind::kText) {
    char *letters = reinterpret_cast<char *>(arena_.Allocate<uint64_t>(item.size / 8 + 1));
    item.letters = std::copy_n(item.letters, item.size, letters) - item.size;
  } else if (item.kind == Kind::kList) {
    RuleValue *items = arena_.Allocate<RuleValue>(item.size);
    for (size_t i = 0; i < item.size; ++i) items[i] = Keep(item.items[i], into_new_registers);
    item.items = items;
  } else if (item.kind == Kind::kTensor) {
    TensorInfo &facts = *new (arena_.Allocate<TensorInfo>(1)) TensorInfo(*item.facts);
    facts.sizes = Keep(facts.sizes, into_new_registers);
    facts.elements = Keep(facts.elements, into_new_registers);
    item.facts = &facts;
  }
  return item;
}

RuleValue Trace::Note(const RuleFunction &function, const RuleValue *args, RuleValue result) {
  const RuleValue list = List(args, function.parameters.size());
  const auto is_none = [](RuleValue item) { return item.none(); };
  const bool only_moves =
      function.use == RuleFunction::kMoves || (function.name == "==" && std::any_of(list.begin(), list.end(), is_none));
  const bool reads_register = only_moves ? std::any_of(list.begin(), list.end(), Varies) : RegistersIn(list) != 0;
  spoiled_ |= steps_.size() >= kMaxSteps;
  if (spoiled_ || (!reads_register && function.use != RuleFunction::kNeedsNode)) return result;
  steps_.push_back({&function, Keep(list, false), Keep(result, true), 0, RegistersIn(list)});
  for (size_t i = 0; i < list.size; ++i) steps_.back().varying_args |= uint32_t{RegistersIn(args[i]) != 0} << i;
  return steps_.back().result;
}

bool Trace::End(RuleValue result) {
  result_ = Keep(result, false);
  return !spoiled_;
}

bool Trace::Fix(RuleValue arguments, RuleValue result) {
  arguments_ = Keep(arguments, false);
  return End(result);
}

std::optional<RuleValue> Trace::Replay(RuleValue arguments, Context &context) const {
  Registers registers(context.scratch, recorded_);
  if (!registers.Load(arguments_, arguments)) return std::nullopt;
  for (const Step &step : steps_) {
    if (!registers.HaveChanged(step.reads) && step.function->use != RuleFunction::kNeedsNode) continue;
    RuleValue args[kMaxArguments];
    for (size_t i = 0; i < step.args.size; ++i)
      args[i] = step.varying_args >> i & 1 ? registers.Filled(step.args.items[i]) : step.args.items[i];
    if (!registers.Load(step.result, step.function->apply(context, args))) return std::nullopt;
  }
  return registers.Filled(result_);
}

Precedents::~Precedents() {
  for (const Trace *trace : traces_) delete trace;
}

std::optional<RuleValue> Precedents::Find(RuleValue question, Context &context) const {
  for (const Trace *trace : traces_) {
    if (trace == nullptr) continue;
    if (const std::optional<RuleValue> answer = trace->Replay(question, context)) return answer;
  }
  return std::nullopt;
}

void Precedents::Add(RuleValue question, RuleValue answer) {
  const size_t place = count_++;
  if (place >= traces_.size()) return;
  auto trace = std::make_unique<Trace>();
  if (trace->Fix(question, answer)) traces_[place] = trace.release();
}

}  // namespace esgen::infer
