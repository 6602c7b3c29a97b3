#include "infer/context.h"

#include <cstdio>

namespace esgen::infer {
namespace {

bool IsNumber(RuleValue item) { return item.integral() || item.kind == Kind::kReal; }
bool IsSequence(RuleValue item) { return item.kind == Kind::kList || item.kind == Kind::kTensor; }

RuleValue EqualLists(Context &context, RuleValue a, RuleValue b) {
  if (!a.known() || !b.known()) return kUnknown;
  if (a.size != b.size) return Bool(false);
  RuleValue all = Bool(true);
  for (size_t i = 0; i < a.size; ++i) {
    const RuleValue equal = Equal(context, a.items[i], b.items[i]);
    if (!equal.known()) all = kUnknown;
    if (equal.known() && !equal.number) return equal;
  }
  return all;
}

RuleValue EitherTensor(Context &context, const TensorInfo &a, const TensorInfo &b) {
  TensorInfo &common = context.scratch.Copy(kNothingKnown);
  if (a.dtype == b.dtype) common.dtype = a.dtype;
  if (a.format == b.format) common.format = a.format;
  common.sizes = Either(context, a.sizes, b.sizes);
  common.elements = HeldElements(Either(context, a.elements, b.elements), common.dtype, common.sizes, context.scratch);
  return TensorValue(common);
}

}  // namespace

RuleValue ListOfOther(Context &context, RuleValue item) {
  switch (item.kind) {
    case Kind::kTensor: {
      const Format format = item.info->format;
      const bool is_blocked = format != ge::FORMAT_ND && format != kUnknownFormat && !IsPlain(format);
      return is_blocked && !context.sees_blocks ? kUnknown : item.info->sizes.From(item.origin);
    }
    case Kind::kText:
      return context.scratch.NewList(item.size, [&](size_t i) { return Text({item.letters + i, 1}); })
          .From(item.origin);
    case Kind::kUnknown:
      return kUnknown;
    default:
      FailExpecting("a list");
  }
}

RuleValue TruthOfOther(RuleValue item) {
  switch (item.kind) {
    case Kind::kUnknown:
      return kUnknown;
    case Kind::kNone:
      return Bool(false);
    case Kind::kText:
    case Kind::kList:
      return Bool(item.size > 0);
    default:
      return Bool(!IsNumber(item) || item.AsReal() != 0);
  }
}

RuleValue EqualOthers(Context &context, RuleValue a, RuleValue b) {
  if (a.none() || b.none()) return Bool(a.kind == b.kind);  // What is unknown is still there.
  if (!a.known() || !b.known()) {
    if (a.kind == Kind::kType) std::swap(a, b);
    if (b.kind == Kind::kType && b.origin != 0) context.Tie(a.origin, static_cast<DataType>(b.number));
    return kUnknown;
  }
  if (IsNumber(a) && IsNumber(b)) return Bool(a.AsReal() == b.AsReal());
  if (IsSequence(a) && IsSequence(b)) return EqualLists(context, AsList(context, a), AsList(context, b));
  return Bool(a.kind == b.kind && a.number == b.number);
}

RuleValue Either(Context &context, RuleValue a, RuleValue b) {
  if (a.kind == b.kind && a.size == b.size && a.number == b.number) return a;
  if (a.kind == Kind::kTensor && b.kind == Kind::kTensor) return EitherTensor(context, *a.info, *b.info);
  if (IsSequence(a) && IsSequence(b)) {
    a = AsList(context, a), b = AsList(context, b);
    if (!a.known() || !b.known() || a.size != b.size) return kUnknown;
    return context.scratch.NewList(a.size, [&](size_t i) { return Either(context, a[i], b[i]); });
  }
  const RuleValue equal = Equal(context, a, b);
  return equal.known() && equal.number ? a : kUnknown;
}

std::string Show(const Context &context, RuleValue item) {
  switch (item.kind) {
    case Kind::kUnknown:
      return "?";
    case Kind::kNone:
      return "None";
    case Kind::kBool:
      return item.number ? "true" : "false";
    case Kind::kReal: {
      char digits[32];
      std::snprintf(digits, sizeof digits, "%g", item.real);
      return digits;
    }
    case Kind::kText:
      return item.origin != 0 ? Concatenate({"\"", item.AsText(), "\""}) : std::string(item.AsText());
    case Kind::kType:
      return TypeName(static_cast<DataType>(item.number));
    case Kind::kTensor:
      return item.origin != 0 ? context.NameOf(item) : ToString(*item.info);
    case Kind::kList: {
      constexpr size_t kShown = 32;
      std::string text = "[";
      for (size_t i = 0; i < item.size && i < kShown; ++i) text += (i > 0 ? ", " : "") + Show(context, item[i]);
      return text + (item.size > kShown ? ", ...]" : "]");
    }
    default:
      return std::to_string(item.number);
  }
}

std::string Name(const Context &context, RuleValue item) {
  return item.origin != 0 ? context.NameOf(item) : Show(context, item);
}

}  // namespace esgen::infer
