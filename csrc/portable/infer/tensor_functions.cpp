// The rule language's functions of tensors, shapes, types and layouts.
#include <algorithm>

#include "infer/functions.h"

namespace esgen::infer {
namespace {

const TensorInfo &InfoIn(RuleValue item) {
  return item.kind == Kind::kTensor ? *item.info : (FailExpecting("a tensor"), kNothingKnown);
}

RuleValue ValueOf(Context &context, const RuleValue *args) {
  const TensorInfo &info = InfoIn(args[0]);
  if (info.elements.known()) return info.elements.From(args[0].origin);
  // The length of a list of sizes or axes tells a rank, even where its elements tell nothing.
  const int64_t count = ElementCount(info.sizes);
  if (count < 0 || count > static_cast<int64_t>(kMaxIntegers)) return kUnknown;
  return context.scratch.NewList(count, [](size_t) { return kUnknown; }).From(args[0].origin);
}

RuleValue FormatOf(Context &, const RuleValue *args) {
  const TensorInfo &info = InfoIn(args[0]);
  // GE takes a tensor for which nobody gave a format as ND.
  return Text(info.has_format() ? ShortName(info.format) : "ND").From(args[0].origin);
}

RuleValue ToDataType(Context &context, const RuleValue *args) {
  if (args[0].kind == Kind::kType) return args[0];
  const auto type = static_cast<DataType>(std::clamp<int64_t>(args[0].AsInt(), -1, 0xffff));
  if (args[0].number < 0 || NameOf(type).empty())
    Refuse({Name(context, args[0]), " is ", args[0].number, ", which is no data type"});
  return Type(type).From(args[0].origin);
}

DataType TypeIn(RuleValue item) {
  if (item.known() && item.kind != Kind::kType) FailExpecting("a data type");
  return item.known() ? static_cast<DataType>(item.number) : ge::DT_UNDEFINED;
}

RuleValue Bits(Context &, const RuleValue *args) {
  return BitsOf(TypeIn(args[0])) > 0 ? Int(BitsOf(TypeIn(args[0]))) : kUnknown;
}

RuleValue NewTensor(Context &context, const RuleValue *args) {
  const RuleValue shape = args[1], format = args[2];
  TensorInfo &info = context.scratch.Copy(kNothingKnown);
  info.dtype = TypeIn(args[0]);
  info.sizes = shape;
  for (const RuleValue size : shape) {
    if (size.known() && size.AsInt() < 0) Refuse({"the result would have the shape ", Show(context, shape)});
  }
  if (format.none()) {
    info.format = shape.known() ? context.LayoutOfRank(shape.size) : ge::FORMAT_ND;
  } else if (format.known()) {
    info.format = FormatNamed(format.AsText());
  }
  if (!args[3].none()) info.elements = HeldElements(AsList(context, args[3]), info.dtype, shape, context.scratch);
  return TensorValue(info);
}

[[noreturn]] void RefusePair(Context &context, RuleValue a, RuleValue b, const char *cause) {
  const auto describe = [&](RuleValue item) {
    if (item.kind == Kind::kTensor) item = AsList(context, item);
    return item.origin != 0 ? Concatenate({Show(context, item), " of ", Name(context, item)}) : Show(context, item);
  };
  Refuse({describe(a), " and ", describe(b), cause});
}

RuleValue BroadcastPair(Context &context, RuleValue a, RuleValue b) {
  if (a.size == b.size && a.items == b.items) return a;
  const size_t rank = std::max(a.size, b.size);
  return context.scratch.NewList(rank, [&](size_t axis) {
    const RuleValue x = axis + a.size < rank ? Int(1) : a[axis + a.size - rank];
    const RuleValue y = axis + b.size < rank ? Int(1) : b[axis + b.size - rank];
    if (x.Is(1) || y.Is(1)) return x.Is(1) ? y : x;
    if (x.known() != y.known()) return x.known() ? x : y;
    if (x.known() && x.AsInt() != y.AsInt()) RefusePair(context, a, b, " cannot be broadcast");
    return x.number == y.number ? x : kUnknown;
  });
}

RuleValue Broadcast(Context &context, const RuleValue *args) {
  RuleValue result = kNone;
  bool rank_is_known = true;
  for (size_t i = 0; i < args[0].size; ++i) {
    if (args[0][i].none()) continue;
    const RuleValue shape = AsList(context, args[0][i]);
    rank_is_known &= shape.known();
    if (shape.known()) result = result.none() ? shape : BroadcastPair(context, result, shape);
  }
  return !rank_is_known ? kUnknown : result.none() ? List(nullptr, 0) : result;
}

RuleValue SamePair(Context &context, RuleValue a, RuleValue b) {
  if (b.kind == Kind::kTensor) b = AsList(context, b);
  if (a.none() || b.none()) return a.none() ? b : a;
  const RuleValue equal = Equal(context, a, b);
  if (equal.known() && !equal.number) RefusePair(context, a, b, " must be equal");
  if (equal.known() || !a.known() || !b.known()) return a.known() ? a : b;
  return context.scratch.NewList(a.size, [&](size_t i) { return SamePair(context, a[i], b[i]); }).From(a.origin);
}

RuleValue Same(Context &context, const RuleValue *args) {
  RuleValue result = kNone;
  for (size_t i = 0; i < args[0].size; ++i) result = SamePair(context, result, args[0][i]);
  return result.none() ? kUnknown : result;
}

RuleValue EitherOf(Context &context, const RuleValue *args) {
  RuleValue result = args[0].size > 0 ? args[0][0] : kUnknown;
  for (size_t i = 1; i < args[0].size; ++i) result = Either(context, result, args[0][i]);
  return result;
}

int64_t CheckedAxis(Context &context, RuleValue axis, int64_t rank) {
  const int64_t position = PositionIn(std::max<int64_t>(rank, 0), axis.AsInt());
  const std::string given = position < 0 && axis.origin != 0 ? " in " + Name(context, axis) : "";
  if (position < 0) Refuse({"axis ", axis.number, given, " is out of range for rank ", rank});
  return position;
}

RuleValue AxisOf(Context &context, const RuleValue *args) {
  if (!args[1].known()) return args[0].AsInt() >= 0 ? args[0] : kUnknown;
  return Int(CheckedAxis(context, args[0], args[1].AsInt())).From(args[0].origin);
}

RuleValue Reduce(Context &context, const RuleValue *args) {
  const RuleValue shape = args[0], axes = args[1];
  const bool keep = Truth(args[2]).number;
  if (!shape.known()) return axes.known() && axes.size == 0 && !keep ? List(nullptr, 0) : kUnknown;
  bool *reduced = context.scratch.Allocate<bool>(shape.size);
  std::fill_n(reduced, shape.size, axes.known() && axes.size == 0);
  bool certain = axes.known();
  for (size_t i = 0; i < axes.size; ++i) {
    if (axes[i].known()) reduced[CheckedAxis(context, axes[i], shape.size)] = true;
    certain &= axes[i].known();
  }
  if (!certain && !keep) {  // Several unknown axes may be one.
    if (axes.size != 1 || shape.size == 0) return kUnknown;
    return context.scratch.NewList(shape.size - 1, [&](size_t i) { return Either(context, shape[i], shape[i + 1]); });
  }
  RuleValue *sizes = context.scratch.Allocate<RuleValue>(shape.size);
  size_t rank = 0;
  for (size_t i = 0; i < shape.size; ++i) {
    if (keep || !reduced[i]) sizes[rank++] = reduced[i] ? Int(1) : certain || shape[i].Is(1) ? shape[i] : kUnknown;
  }
  return List(sizes, rank);
}

RuleValue Window(Context &context, const RuleValue *args) {
  for (int i = 0; i < 6; ++i) {
    if (args[i].AsInt() > INT32_MAX || args[i].number < INT32_MIN) return kUnknown;
  }
  const int64_t size = args[0].number, kernel = args[1].number, stride = args[2].number;
  if (stride <= 0) Refuse({args[2].origin != 0 ? Name(context, args[2]) : "a stride", " must be positive"});
  const int64_t room = size + args[3].number + args[4].number - (args[5].number * (kernel - 1) + 1);
  return Int(FloorDivide(room + (Truth(args[6]).number ? stride - 1 : 0), stride).number + 1);
}

RuleValue Reorder(Context &context, const RuleValue *args) {
  const RuleValue items = args[0];
  const std::string_view wanted = args[2].AsText();
  if (!args[1].known()) return context.scratch.NewList(wanted.size(), [](size_t) { return kUnknown; });
  const std::string_view given = args[1].AsText();
  if (items.known() && items.size != given.size())
    Refuse({Name(context, items), " needs ", given.size(), " sizes for ", given, ", not ", items.size});
  if (items.known() && given == wanted) return items;
  return context.scratch.NewList(wanted.size(), [&](size_t i) {
    size_t position = 0;
    while (position < given.size() && given[position] != wanted[i]) ++position;  // Too short for memchr.
    if (position == given.size()) Refuse({"the layout ", given, " has no axis ", wanted.substr(i, 1)});
    return items.known() ? items[position] : kUnknown;
  });
}

RuleValue BindLayout(Context &context, const RuleValue *args) {
  if (args[0].kind == Kind::kTensor && args[0].size > 0 && context.uncertainty == 0)
    context.BindLayout(args[0].size - 1, FormatNamed(args[1].AsText()));
  return kNone;
}

RuleValue Loop(Context &context, const RuleValue *args) {
  // Each further round repeats the rounds of the loops inside, so start from less: no elements, or deep down nothing.
  constexpr int kExactLevels = 6;
  RuleValue carried = context.scratch.NewList(args[1].size, [&](size_t i) {
    TensorInfo &info = context.scratch.Copy(kNothingKnown);
    if (args[1][i].known() && context.nesting < kExactLevels) info = InfoIn(args[1][i]);
    info.elements = kUnknown;
    return TensorValue(info);
  });
  while (true) {  // Each round but the last makes something unknown.
    const RuleValue next = Either(context, carried, context.Run(args[0].number, carried));
    if (!next.known()) {
      carried = context.scratch.NewList(carried.size, [](size_t) { return TensorValue(kNothingKnown); });
      return context.Run(args[0].number, carried), carried;
    }
    const auto same = [](RuleValue a, RuleValue b) { return InfoIn(a) == InfoIn(b); };
    if (std::equal(carried.begin(), carried.end(), next.begin(), same)) return carried;
    carried = next;
  }
}

const RuleFunction kTensorFunctions[] = {
    {".shape", "l", [](Context &, const RuleValue *a) { return a[0]; }},
    {".dtype", "k", [](Context &, const RuleValue *a) { return Type(InfoIn(a[0]).dtype).From(a[0].origin); }},
    {".format", "k", FormatOf},
    {".value", "k", ValueOf},
    {".has_value", "K",
     [](Context &, const RuleValue *a) { return Bool(a[0].known() && InfoIn(a[0]).elements.known()); }},
    {"data_type", "k", ToDataType},
    {"bits", "k", Bits},
    {"tensor", "KLKK", NewTensor},
    {"broadcast", "l", Broadcast},
    {"same", "l", Same},
    {"either", "l", EitherOf},
    {"axis_of", "kK", AxisOf},
    {"reduce", "LLk", Reduce},
    {"window", "kkkkkkk", Window},
    {"reorder", "LKk", Reorder},
    {"layout", "kk", BindLayout},
    {"output_count", "", [](Context &context, const RuleValue *) { return context.OutputCount(); }},
    {"run", "kl", [](Context &context, const RuleValue *a) { return context.Run(a[0].number, a[1]); }},
    {"loop", "kl", Loop},
};

}  // namespace

const RuleFunction *FindTensorFunction(std::string_view name) {
  for (const RuleFunction &function : kTensorFunctions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace esgen::infer
