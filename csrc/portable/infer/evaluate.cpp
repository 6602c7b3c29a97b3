// Walks a rule. Where a condition is unknown it follows both branches, and keeps what those that survive agree on.
#include <algorithm>
#include <exception>
#include <optional>

#include "infer/program.h"

namespace esgen::infer {
namespace {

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
  Frame(const Program &program, const Term &definition, Context &context)
      : program_(program),
        definition_(definition),
        context_(context),
        size_(definition.operands[0].constant.number),
        variables_(context.scratch.Allocate<Item>(size_)) {
    std::fill_n(variables_, size_, kUnknown);
  }

  Item *variables() { return variables_; }

  Item Run() {
    try {
      if (Execute(definition_.operands[1]) == kGoesOn) Return(kNone);
    } catch (const Refusal &) {
      if (!result_) throw;  // Otherwise only the paths that had not returned are wrong.
    }
    return *result_;
  }

 private:
  enum Flow { kGoesOn, kReturned, kRefused };

  Item Value(const Term &term) {
    if (term.form == Form::kVariable) return variables_[term.variable];
    if (term.form == Form::kConstant) return term.constant;
    return term.form == Form::kFunction ? Apply(term) : Special(term);
  }

  Item Apply(const Term &term) {
    Item args[kMaxArguments];
    const char *parameter = term.function->parameters.data();
    Item *arg = args;
    bool computable = true;
    for (const Term &operand : term.operands) {
      *arg = Value(operand);
      if (*parameter == 'l' || *parameter == 'L') *arg = AsList(context_, *arg);
      computable &= arg++->known() | (*parameter++ < 'a');
    }
    return computable ? term.function->apply(context_, args) : kUnknown;
  }

  Item Special(const Term &term) {
    const std::vector<Term> &operands = term.operands;
    switch (term.form) {
      case Form::kList:
        return NewList(operands);
      case Form::kEach:
        return Comprehension(operands[0], AsList(context_, Value(operands[1])), operands[2], operands[3]);
      case Form::kAnd:
      case Form::kOr:
        return Logic(operands, term.form == Form::kOr);
      case Form::kChoose: {
        const Item truth = Truth(Value(operands[0]));
        if (truth.known()) return Value(operands[truth.number ? 1 : 2]);
        const std::optional<Item> first = Perhaps(operands[1]), second = Perhaps(operands[2]);
        return first && second ? Either(context_, *first, *second) : first ? *first : second.value_or(kUnknown);
      }
      case Form::kCall: {
        const int64_t callee = definition_.operands[2 + operands[0].constant.number].constant.number;
        Frame frame(program_, program_.functions[callee], context_);
        for (size_t i = 1; i < operands.size(); ++i) frame.variables_[i - 1] = Value(operands[i]);
        return frame.Run();
      }
      case Form::kMessage:
        return Message(operands);
      case Form::kDoubt:
        if (IsFalse(Value(operands[0])) && context_.uncertainty == 0) context_.Warn(Show(context_, Value(operands[1])));
        return kNone;
      default:
        Misfit("an expression");
    }
  }

  static bool IsFalse(Item item) { return item.known() && !Truth(item).number; }

  // Nothing if it refuses the call.
  __attribute__((noinline)) std::optional<Item> Perhaps(const Term &term) try {
    const Uncertain uncertain(context_);
    return Value(term);
  } catch (const Refusal &) {
    return std::nullopt;
  }

  Item NewList(const std::vector<Term> &operands) {
    size_t size = 0;
    bool flat = true, known = true;
    const Item parts = context_.scratch.NewList(operands.size(), [&](size_t i) {
      if (operands[i].form != Form::kStar) return ++size, Value(operands[i]);
      const Item list = AsList(context_, Value(operands[i].operands[0]));
      flat = false, known &= list.known(), size += list.size;
      return list;
    });
    if (flat) return parts;
    if (!known || size > size_t{kMaxListSize}) return kUnknown;
    Item *const items = context_.scratch.Allocate<Item>(size), *next = items;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].form != Form::kStar) *next++ = parts[i];
      for (size_t k = 0; operands[i].form == Form::kStar && k < parts[i].size; ++k) *next++ = parts[i][k];
    }
    return List(items, size);
  }

  Item Comprehension(const Term &target, Item source, const Term &condition, const Term &element) {
    if (!source.known()) return kUnknown;
    Item *items = context_.scratch.Allocate<Item>(source.size);
    size_t size = 0;
    for (size_t i = 0; i < source.size; ++i) {
      Assign(target, source[i]);
      const Item wanted = Truth(Value(condition));
      if (!wanted.known()) return kUnknown;
      if (wanted.number) items[size++] = Value(element);
    }
    return List(items, size).From(source.origin);
  }

  // As in Python, the result is the operand that decides.
  Item Logic(const std::vector<Term> &operands, bool decisive) {
    bool certain = true;
    Item value = kUnknown;
    for (const Term &operand : operands) {
      value = certain ? Value(operand) : Perhaps(operand).value_or(kUnknown);
      const Item truth = Truth(value);
      if (truth.known() && truth.number == decisive) return certain || value.kind == Kind::kBool ? value : kUnknown;
      certain &= truth.known();
    }
    return certain ? value : kUnknown;
  }

  __attribute__((noinline)) Item Message(const std::vector<Term> &parts) {
    std::string text;
    for (const Term &part : parts) text += Show(context_, Value(part));
    return context_.scratch.NewText(text);
  }

  void Assign(const Term &target, Item value) {
    if (target.form == Form::kVariable) {
      variables_[target.variable] = value;
    } else {
      Unpack(target.operands, AsList(context_, value));
    }
  }

  void Unpack(const std::vector<Term> &targets, Item list) {
    const auto is_star = [](const Term &term) { return term.form == Form::kStar; };
    const bool has_star = std::any_of(targets.begin(), targets.end(), is_star);
    const size_t needed = targets.size() - has_star;
    if (list.known() && (has_star ? list.size < needed : list.size != needed))
      Refuse({Name(context_, list), " needs ", has_star ? "at least " : "", needed, " sizes, not ", list.size});
    size_t position = 0;
    for (const Term &target : targets) {
      if (!is_star(target)) {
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
          if (IsFalse(Value(operands[0]))) Refuse({Show(context_, Value(operands[1]))});
          break;
        case Form::kReturn:
          Return(Value(operands[0]));
          return kReturned;
        case Form::kIf: {
          const Item truth = Truth(Value(operands[0]));
          const Flow flow = truth.known() ? Execute(operands[truth.number ? 1 : 2]) : Fork(operands[1], operands[2]);
          if (flow != kGoesOn) return flow;
          break;
        }
        case Form::kFor: {
          const Item items = AsList(context_, Value(operands[1]));
          if (!items.known()) ForgetAssigned(statement);
          for (size_t i = 0; i < items.size; ++i) Assign(operands[0], items[i]), Execute(operands[2]);
          break;
        }
        default:
          Value(statement);
      }
    }
    return kGoesOn;
  }

  void Return(Item value) { result_ = result_ ? Either(context_, *result_, value) : value; }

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
    Item *other = context_.scratch.Allocate<Item>(size_);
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
  const size_t size_;
  Item *variables_;
  std::optional<Item> result_;  // What holds for all the paths that have returned.
  std::optional<Uncertain> may_have_returned_;
};

}  // namespace

Item Evaluate(const Program &program, const Item *arguments, Context &context) {
  Frame frame(program, program.functions[0], context);
  std::copy_n(arguments, program.entry.operands.size(), frame.variables());
  return frame.Run();
}

}  // namespace esgen::infer
