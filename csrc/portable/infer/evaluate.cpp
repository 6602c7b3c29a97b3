// Walks a rule. Where a condition is unknown it follows both branches, and keeps what those that survive agree on.
#include <algorithm>
#include <exception>
#include <optional>

#include "infer/program.h"

namespace esgen::infer {
namespace {

// Nested loops over long lists would otherwise run for hours.
constexpr size_t kMaxRounds = 2 * kMaxListSize;

// Marks code that may not really run.
class Uncertain {
 public:
  explicit Uncertain(Context &context) : context_(context) { ++context_.uncertainty; }
  Uncertain(const Uncertain &) = delete;
  ~Uncertain() { --context_.uncertainty; }

 private:
  Context &context_;
};

// One call of a rule or a helper.
class Frame {
 public:
  Frame(const Program &program, const Term &definition, Context &context, size_t &rounds, size_t parameter_count)
      : program_(program),
        definition_(definition),
        context_(context),
        rounds_(rounds),
        size_(definition.operands[0].constant.number),
        variables_(context.scratch.Allocate<RuleValue>(size_)) {
    std::fill(variables_ + parameter_count, variables_ + size_, kUnknown);
  }

  RuleValue *variables() { return variables_; }

  RuleValue Run() {
    try {
      if (Execute(definition_.operands[1]) == kGoesOn) Return(kNone);
    } catch (const Refusal &) {
      if (!result_) throw;  // Otherwise only the paths that had not returned are wrong.
    }
    return *result_;
  }

 private:
  enum Flow { kGoesOn, kReturned, kRefused };

  // One jump for each term: a function with a switch would save registers for its largest case every time.
  __attribute__((always_inline)) RuleValue Value(const Term &term) {
    using Handler = RuleValue (*)(Frame &, const Term &);
    static constexpr Handler kHandlers[] = {
        Call<&Frame::Apply<1>>,    Call<&Frame::Apply<2>>, Call<&Frame::Apply<0>>,     Call<&Frame::FlatList>,
        Call<&Frame::StarredList>, Call<&Frame::Each>,     Call<&Frame::Logic<false>>, Call<&Frame::Logic<true>>,
        Call<&Frame::Choose>,      Call<&Frame::Message>,  Call<&Frame::CallHelper>,   Call<&Frame::Doubt>};
    static_assert(std::size(kHandlers) == size_t(Form::kBlock) - size_t(Form::kUnary));
    if (term.form == Form::kVariable) return variables_[term.variable];
    if (term.form == Form::kConstant) return term.constant;
    return kHandlers[size_t(term.form) - size_t(Form::kUnary)](*this, term);
  }

  template <RuleValue (Frame::*method)(const Term &)>
  static RuleValue Call(Frame &frame, const Term &term) {
    return (frame.*method)(term);
  }

  // For `count` operands, or with 0 for any number.
  template <size_t count>
  RuleValue Apply(const Term &term) {
    RuleValue args[count > 0 ? count : kMaxArguments];
    const RuleFunction &function = *term.function;
    bool computable = true;
    for (size_t i = 0; i < (count > 0 ? count : term.operands.size()); ++i) {
      const char parameter = function.parameters[i];
      RuleValue arg = Value(term.operands[i]);
      if (parameter == 'l' || parameter == 'L') arg = AsList(context_, arg);
      if (!arg.known() && parameter >= 'a') computable = false;
      args[i] = arg;
    }
    return computable ? function.apply(context_, args) : kUnknown;
  }

  RuleValue Choose(const Term &term) {
    const RuleValue truth = Truth(Value(term.operands[0]));
    return truth.known() ? Value(term.operands[truth.number ? 1 : 2]) : EitherValue(term.operands[1], term.operands[2]);
  }

  __attribute__((noinline)) RuleValue EitherValue(const Term &a, const Term &b) {
    const std::optional<RuleValue> first = Perhaps(a), second = Perhaps(b);
    return first && second ? Either(context_, *first, *second) : first ? *first : second.value_or(kUnknown);
  }

  RuleValue CallHelper(const Term &term) {
    const std::vector<Term> &operands = term.operands;
    const int64_t callee = definition_.operands[2 + operands[0].constant.number].constant.number;
    Frame frame(program_, program_.functions[callee], context_, rounds_, operands.size() - 1);
    RuleValue *parameter = frame.variables_;
    for (auto operand = operands.begin() + 1; operand != operands.end(); ++operand) *parameter++ = Value(*operand);
    return frame.Run();
  }

  RuleValue Doubt(const Term &term) {
    if (IsFalse(Value(term.operands[0])) && context_.uncertainty == 0)
      context_.Warn(Show(context_, Value(term.operands[1])));
    return kNone;
  }

  static bool IsFalse(RuleValue condition) { return condition.known() && !Truth(condition).number; }

  // Nothing if it refuses the call.
  __attribute__((noinline)) std::optional<RuleValue> Perhaps(const Term &term) try {
    const Uncertain uncertain(context_);
    return Value(term);
  } catch (const Refusal &) {
    return std::nullopt;
  }

  RuleValue FlatList(const Term &term) {
    const Term *operands = term.operands.data();
    return context_.scratch.NewList(term.operands.size(), [&](size_t i) { return Value(operands[i]); });
  }

  RuleValue StarredList(const Term &term) {
    const std::vector<Term> &operands = term.operands;
    size_t size = 0;
    bool known = true;
    const RuleValue parts = context_.scratch.NewList(operands.size(), [&](size_t i) {
      if (operands[i].form != Form::kStar) return ++size, Value(operands[i]);
      const RuleValue list = AsList(context_, Value(operands[i].operands[0]));
      known &= list.known(), size += list.size;
      return list;
    });
    if (!known || size > size_t{kMaxListSize}) return kUnknown;
    RuleValue *const items = context_.scratch.Allocate<RuleValue>(size), *next = items;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].form != Form::kStar) *next++ = parts[i];
      for (size_t k = 0; operands[i].form == Form::kStar && k < parts[i].size; ++k) *next++ = parts[i][k];
    }
    return List(items, size);
  }

  RuleValue Each(const Term &term) {
    const Term &target = term.operands[0], &condition = term.operands[2], &element = term.operands[3];
    const RuleValue source = AsList(context_, Value(term.operands[1]));
    if (!source.known()) return kUnknown;
    CountRounds(source.size);
    RuleValue *items = context_.scratch.Allocate<RuleValue>(source.size);
    size_t size = 0;
    for (size_t i = 0; i < source.size; ++i) {
      Assign(target, source[i]);
      const RuleValue wanted = Truth(Value(condition));
      if (!wanted.known()) return kUnknown;
      if (wanted.number) items[size++] = Value(element);
    }
    return List(items, size).From(source.origin);
  }

  // As in Python, the result is the operand that decides.
  template <bool decisive>
  RuleValue Logic(const Term &term) {
    bool certain = true;
    RuleValue value = kUnknown;
    for (const Term &operand : term.operands) {
      value = certain ? Value(operand) : Perhaps(operand).value_or(kUnknown);
      const RuleValue truth = Truth(value);
      if (truth.known() && truth.number == decisive) return certain || value.kind == Kind::kBool ? value : kUnknown;
      certain &= truth.known();
    }
    return certain ? value : kUnknown;
  }

  RuleValue Message(const Term &term) {
    std::string text;
    for (const Term &part : term.operands) text += Show(context_, Value(part));
    return context_.scratch.NewText(text);
  }

  void Assign(const Term &target, RuleValue value) {
    if (target.form == Form::kVariable) {
      variables_[target.variable] = value;
    } else {
      Unpack(target.operands, target.form == Form::kStarredList, AsList(context_, value));
    }
  }

  __attribute__((noinline)) void Unpack(const std::vector<Term> &targets, bool has_star, RuleValue list) {
    const size_t needed = targets.size() - has_star;
    if (list.known() && (has_star ? list.size < needed : list.size != needed))
      Refuse({Name(context_, list), " needs ", has_star ? "at least " : "", needed, " sizes, not ", list.size});
    size_t position = 0;
    for (const Term &target : targets) {
      if (target.form != Form::kStar) {
        Assign(target, list.known() ? list[position++] : kUnknown);
      } else if (list.known()) {
        Assign(target.operands[0], List(list.items + position, list.size - needed).From(list.origin));
        position += list.size - needed;
      } else {
        Assign(target.operands[0], kUnknown);
      }
    }
  }

  Flow Execute(const Term &block) {
    for (const Term &statement : block.operands) {
      const std::vector<Term> &operands = statement.operands;
      switch (statement.form) {
        case Form::kSet:
          Assign(operands[0], Value(operands[1]));
          break;
        case Form::kAssert:
          if (IsFalse(Value(operands[0]))) RefuseWith(operands[1]);
          break;
        case Form::kReturn:
          Return(Value(operands[0]));
          return kReturned;
        case Form::kIf: {
          const RuleValue truth = Truth(Value(operands[0]));
          const Flow flow = truth.known() ? Execute(operands[truth.number ? 1 : 2]) : Fork(operands[1], operands[2]);
          if (flow != kGoesOn) return flow;
          break;
        }
        case Form::kFor:
          Loop(statement);
          break;
        default:
          Value(statement);
      }
    }
    return kGoesOn;
  }

  [[noreturn]] __attribute__((noinline)) void RefuseWith(const Term &message) {
    Refuse({Show(context_, Value(message))});
  }

  __attribute__((noinline)) void Loop(const Term &loop) {
    const RuleValue items = AsList(context_, Value(loop.operands[1]));
    if (!items.known()) ForgetAssigned(loop);
    CountRounds(items.size);
    for (size_t i = 0; i < items.size; ++i) Assign(loop.operands[0], items[i]), Execute(loop.operands[2]);
  }

  void CountRounds(size_t count) {
    if ((rounds_ += count) > kMaxRounds) throw Fault(Concatenate({"its loops need more than ", kMaxRounds, " rounds"}));
  }

  void Return(RuleValue value) { result_ = result_ ? Either(context_, *result_, value) : value; }

  __attribute__((noinline)) Flow Fork(const Term &first, const Term &second) {
    std::exception_ptr refusal;
    const auto follow = [&](const Term &block) {
      try {
        const Uncertain uncertain(context_);
        return Execute(block);
      } catch (const Refusal &) {
        refusal = std::current_exception();
        return kRefused;
      }
    };
    RuleValue *other = context_.scratch.Allocate<RuleValue>(size_);
    std::copy_n(variables_, size_, other);
    const Flow first_flow = follow(first);
    std::swap(variables_, other);
    const Flow second_flow = follow(second);

    if (first_flow == kRefused && second_flow == kRefused) std::rethrow_exception(refusal);
    if (first_flow != kGoesOn && second_flow != kGoesOn) return kReturned;
    for (size_t i = 0; first_flow == kGoesOn && i < size_; ++i)
      variables_[i] = second_flow == kGoesOn ? Either(context_, other[i], variables_[i]) : other[i];
    if (result_ && !may_have_returned_) may_have_returned_.emplace(context_);
    return kGoesOn;
  }

  // For a loop that runs an unknown number of times.
  void ForgetAssigned(const Term &term) {
    if (term.form == Form::kSet || term.form == Form::kFor) Assign(term.operands[0], kUnknown);
    for (const Term &operand : term.operands) ForgetAssigned(operand);
  }

  const Program &program_;
  const Term &definition_;
  Context &context_;
  size_t &rounds_;  // Of all the loops of this evaluation.
  const size_t size_;
  RuleValue *variables_;
  std::optional<RuleValue> result_;  // What holds for all the paths that have returned.
  std::optional<Uncertain> may_have_returned_;
};

}  // namespace

RuleValue Evaluate(const Program &program, const RuleValue *arguments, Context &context) {
  size_t rounds = 0;
  Frame frame(program, program.functions[0], context, rounds, program.entry.operands.size());
  std::copy_n(arguments, program.entry.operands.size(), frame.variables());
  return frame.Run();
}

}  // namespace esgen::infer
