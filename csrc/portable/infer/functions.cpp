// Numbers, lists and text, as in Python.
#include "infer/functions.h"

#include <algorithm>
#include <cmath>

namespace esgen::infer {
namespace {

bool Integers(const RuleValue *args) { return args[0].integral() && args[1].integral(); }

RuleValue Plus(Context &context, const RuleValue *args) {
  int64_t sum;
  if (Integers(args)) return __builtin_add_overflow(args[0].number, args[1].number, &sum) ? kUnknown : Int(sum);
  if (args[0].kind == Kind::kReal || args[1].kind == Kind::kReal) return Real(args[0].AsReal() + args[1].AsReal());
  if (args[0].kind == Kind::kText) return context.scratch.NewText(Concatenate({args[0].AsText(), args[1].AsText()}));
  const RuleValue a = AsList(context, args[0]), b = AsList(context, args[1]);
  if (!a.known() || !b.known() || a.size + b.size > kMaxListSize) return kUnknown;
  return context.scratch.NewList(a.size + b.size, [&](size_t i) { return i < a.size ? a[i] : b[i - a.size]; });
}

RuleValue Minus(Context &, const RuleValue *args) {
  if (!Integers(args)) return Real(args[0].AsReal() - args[1].AsReal());
  int64_t difference;
  return __builtin_sub_overflow(args[0].number, args[1].number, &difference) ? kUnknown : Int(difference);
}

RuleValue Times(Context &context, const RuleValue *args) {
  int64_t product;
  if (Integers(args)) return __builtin_mul_overflow(args[0].number, args[1].number, &product) ? kUnknown : Int(product);
  if (args[0].integral() || args[0].kind == Kind::kReal) return Real(args[0].AsReal() * args[1].AsReal());
  const RuleValue list = AsList(context, args[0]);
  const int64_t times = std::max<int64_t>(args[1].AsInt(), 0);
  if (!list.known() || times > kMaxListSize || times * list.size > kMaxListSize) return kUnknown;
  return context.scratch.NewList(times * list.size, [&](size_t i) { return list[i % list.size]; });
}

RuleValue Remainder(Context &, const RuleValue *args) {
  const int64_t divisor = args[1].AsInt();
  if (divisor == 0) Refuse({"division by zero"});
  const int64_t rest = divisor == -1 ? 0 : args[0].AsInt() % divisor;
  return Int(rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest);
}

RuleValue Divide(Context &context, const RuleValue *args) {
  if (args[1].AsReal() == 0) Refuse({"division by zero"});
  if (!Integers(args)) return Real(args[0].AsReal() / args[1].AsReal());
  if (Remainder(context, args).number != 0) {
    const std::string whose = args[0].origin != 0 ? " in " + Name(context, args[0]) : "";
    Refuse({args[0].number, whose, " is not a multiple of ", args[1].number});
  }
  return FloorDivide(args[0].number, args[1].number);
}

RuleValue Whole(double real) { return std::fabs(real) < 9e18 ? Int(static_cast<int64_t>(real)) : kUnknown; }

RuleValue DivideDown(Context &context, const RuleValue *args) {
  return Integers(args) ? FloorDivide(args[0].number, args[1].number) : Real(std::floor(Divide(context, args).real));
}

RuleValue DivideUp(Context &context, const RuleValue *args) {
  const RuleValue quotient = FloorDivide(args[0].AsInt(), args[1].AsInt());
  return quotient.known() ? Int(quotient.number + (Remainder(context, args).number != 0)) : kUnknown;
}

bool Less(RuleValue a, RuleValue b) {
  return a.integral() && b.integral() ? a.number < b.number : a.AsReal() < b.AsReal();
}

size_t CheckedPosition(Context &context, RuleValue list, RuleValue index) {
  const int64_t position = PositionIn(list.size, index.AsInt());
  if (position >= 0) return position;
  const std::string given = index.origin != 0 ? " in " + Name(context, index) : "";
  const std::string whose = list.origin != 0 ? " of " + Name(context, list) : "";
  Refuse({"index ", index.number, given, " is out of range for ", Show(context, list), whose});
}

RuleValue Replace(Context &context, const RuleValue *args) {
  const RuleValue list = args[0], index = args[1], item = args[2];
  const size_t position = index.known() ? CheckedPosition(context, list, index) : 0;
  return context.scratch.NewList(list.size, [&](size_t i) {
    return !index.known() ? Either(context, list[i], item) : i == position ? item : list[i];
  });
}

RuleValue Slice(Context &context, const RuleValue *args) {
  const RuleValue list = AsList(context, args[0]);
  if (!list.known()) return kUnknown;
  const int64_t size = list.size, step = args[3].none() ? 1 : std::clamp(args[3].AsInt(), -kMaxListSize, kMaxListSize);
  if (step == 0) Refuse({"a step cannot be 0"});
  const int64_t first = step > 0 ? 0 : -1, last = first + size;
  const auto bound = [&](RuleValue given, int64_t missing) {
    return given.none() ? missing : std::clamp(given.AsInt() < 0 ? given.number + size : given.number, first, last);
  };
  const int64_t start = bound(args[1], step > 0 ? first : last), stop = bound(args[2], step > 0 ? last : first);
  const int64_t count = std::max<int64_t>((stop - start + step + (step > 0 ? -1 : 1)) / step, 0);
  if (args[0].kind == Kind::kText) {
    std::string letters;
    for (int64_t i = 0; i < count; ++i) letters += args[0].letters[start + i * step];
    return context.scratch.NewText(letters);
  }
  if (step == 1) return List(list.items + start, count).From(list.origin);
  return context.scratch.NewList(count, [&](size_t i) { return list[start + int64_t(i) * step]; });
}

RuleValue Contains(Context &context, const RuleValue *args) {
  if (args[1].kind == Kind::kText)
    return args[0].known() ? Bool(args[1].AsText().find(args[0].AsText()) != std::string_view::npos) : kUnknown;
  const RuleValue list = AsList(context, args[1]);
  RuleValue found = list.known() ? Bool(false) : kUnknown;
  for (const RuleValue item : list) {
    const RuleValue equal = Equal(context, args[0], item);
    if (!equal.known()) found = kUnknown;
    if (equal.known() && equal.number) return equal;
  }
  return found;
}

RuleValue IndexOf(Context &context, const RuleValue *args) {
  for (size_t i = 0; i < args[0].size; ++i) {
    const RuleValue equal = Equal(context, args[0][i], args[1]);
    if (!equal.known() || equal.number) return equal.known() ? Int(i) : kUnknown;
  }
  Refuse({Name(context, args[0]), " lacks ", Show(context, args[1])});
}

RuleValue Upper(Context &context, const RuleValue *args) {
  std::string text(args[0].AsText());
  for (char &letter : text) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return context.scratch.NewText(text).From(args[0].origin);
}

bool AllKnown(RuleValue list) {
  return std::all_of(list.begin(), list.end(), [](RuleValue item) { return item.known(); });
}

template <RuleValue (*combine)(Context &, const RuleValue *), int start>
RuleValue Fold(Context &context, const RuleValue *args) {
  RuleValue pair[] = {Int(start), kUnknown};
  for (const RuleValue item : args[0]) {
    if (start == 1 && item.Is(0)) return Int(0);
    pair[1] = item;
    pair[0] = pair[0].known() && item.known() ? combine(context, pair) : kUnknown;
  }
  return pair[0];
}

template <bool largest>
RuleValue Extreme(Context &, const RuleValue *args) {
  if (args[0].size == 0) FailExpecting("a list that is not empty");
  if (!AllKnown(args[0])) return kUnknown;
  return *(largest ? std::max_element(args[0].begin(), args[0].end(), Less)
                   : std::min_element(args[0].begin(), args[0].end(), Less));
}

template <bool decisive>
RuleValue AnyIs(Context &, const RuleValue *args) {
  RuleValue result = Bool(!decisive);
  for (const RuleValue item : args[0]) {
    const RuleValue truth = Truth(item);
    if (!truth.known()) result = kUnknown;
    if (truth.known() && truth.number == decisive) return truth;
  }
  return result;
}

RuleValue Range(Context &context, const RuleValue *args) {
  const RuleValue given = args[0];
  if (given.size == 0 || given.size > 3) FailExpecting("one to three bounds");
  for (const RuleValue bound : given) {
    if (!bound.known() || std::abs(bound.AsInt() / 2) > kMaxListSize * kMaxListSize) return kUnknown;
  }
  const int64_t start = given.size > 1 ? given[0].number : 0, stop = given[given.size > 1].number;
  const int64_t step = given.size > 2 ? given[2].number : 1;
  const int64_t count = std::max<int64_t>(-FloorDivide(start - stop, step).number, 0);
  if (count > kMaxListSize) return kUnknown;
  return context.scratch.NewList(count, [&](size_t i) { return Int(start + int64_t(i) * step); });
}

RuleValue Zip(Context &context, const RuleValue *args) {
  const RuleValue lists = context.scratch.NewList(args[0].size, [&](size_t i) { return AsList(context, args[0][i]); });
  if (lists.size == 0 || !AllKnown(lists)) return kUnknown;
  const auto shorter = [](RuleValue a, RuleValue b) { return a.size < b.size; };
  return context.scratch.NewList(std::min_element(lists.begin(), lists.end(), shorter)->size, [&](size_t row) {
    return context.scratch.NewList(lists.size, [&](size_t column) { return lists[column][row]; });
  });
}

RuleValue Enumerate(Context &context, const RuleValue *args) {
  return context.scratch.NewList(args[0].size, [&](size_t i) {
    return context.scratch.NewList(2, [&](size_t column) { return column == 0 ? Int(i) : args[0][i]; });
  });
}

RuleValue Reversed(Context &context, const RuleValue *args) {
  return context.scratch.NewList(args[0].size, [&](size_t i) { return args[0][args[0].size - 1 - i]; });
}

RuleValue Sorted(Context &context, const RuleValue *args) {
  RuleValue *items = context.scratch.Allocate<RuleValue>(args[0].size);
  const bool known = AllKnown(args[0]);
  for (size_t i = 0; i < args[0].size; ++i) items[i] = known ? args[0][i] : kUnknown;
  if (known) std::stable_sort(items, items + args[0].size, Less);
  return List(items, args[0].size);
}

RuleValue ToInt(Context &, const RuleValue *args) {
  return args[0].kind == Kind::kReal ? Whole(args[0].real)
                                     : Int(args[0].kind == Kind::kType ? args[0].number : args[0].AsInt());
}

RuleValue Absolute(Context &context, const RuleValue *args) {
  const RuleValue operands[] = {Int(0), args[0]};
  return Less(args[0], Int(0)) ? Minus(context, operands) : args[0];
}

RuleValue Not(Context &, const RuleValue *args) { return Bool(!Truth(args[0]).number); }

const RuleFunction kGeneralFunctions[] = {
    {"+", "kk", Plus},
    {"-", "kk", Minus},
    {"*", "kk", Times},
    {"/", "kk", Divide},
    {"//", "kk", DivideDown},
    {"%", "kk", Remainder},
    {"ceil_div", "kk", DivideUp},
    {"abs", "k", Absolute},
    {"int", "k", ToInt},
    {"float", "k", [](Context &, const RuleValue *a) { return Real(a[0].AsReal()); }},
    {"floor", "k",
     [](Context &, const RuleValue *a) { return a[0].integral() ? a[0] : Whole(std::floor(a[0].AsReal())); }},
    {"ceil", "k",
     [](Context &, const RuleValue *a) { return a[0].integral() ? a[0] : Whole(std::ceil(a[0].AsReal())); }},
    {"==", "KK", [](Context &context, const RuleValue *a) { return Equal(context, a[0], a[1]); }},
    {"<", "kk", [](Context &, const RuleValue *a) { return Bool(Less(a[0], a[1])); }},
    {">", "kk", [](Context &, const RuleValue *a) { return Bool(Less(a[1], a[0])); }},
    {"<=", "kk", [](Context &, const RuleValue *a) { return Bool(!Less(a[1], a[0])); }},
    {">=", "kk", [](Context &, const RuleValue *a) { return Bool(!Less(a[0], a[1])); }},
    {"not", "k", Not},
    {"in", "Kk", Contains},
    {"known", "K", [](Context &, const RuleValue *a) { return Bool(a[0].known()); }},
    {"name", "K", [](Context &context, const RuleValue *a) { return context.scratch.NewText(Name(context, a[0])); }},
    {"[]", "lk", [](Context &context, const RuleValue *a) { return a[0][CheckedPosition(context, a[0], a[1])]; }},
    {"[:]", "kkkk", Slice},
    {"replace", "lKK", Replace},
    {".index", "lk", IndexOf},
    {".upper", "k", Upper},
    {"len", "l", [](Context &, const RuleValue *a) { return Int(a[0].size); }},
    {"sum", "l", Fold<Plus, 0>},
    {"prod", "l", Fold<Times, 1>},
    {"min", "l", Extreme<false>},
    {"max", "l", Extreme<true>},
    {"all", "l", AnyIs<false>},
    {"any", "l", AnyIs<true>},
    {"range", "l", Range},
    {"zip", "l", Zip},
    {"enumerate", "l", Enumerate},
    {"reversed", "l", Reversed},
    {"sorted", "l", Sorted},
};

}  // namespace

RuleValue FloorDivide(int64_t dividend, int64_t divisor) {
  if (divisor == 1) return Int(dividend);
  if (divisor == 0) Refuse({"division by zero"});
  if (divisor == -1) return dividend == INT64_MIN ? kUnknown : Int(-dividend);
  return Int(dividend / divisor - (dividend % divisor != 0 && (dividend < 0) != (divisor < 0)));
}

const RuleFunction *FindGeneralFunction(std::string_view name) {
  for (const RuleFunction &function : kGeneralFunctions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace esgen::infer
