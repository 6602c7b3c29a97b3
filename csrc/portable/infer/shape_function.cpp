#include "infer/shape_function.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "infer/open_sizes.h"

namespace esgen::infer {
namespace {

std::string Trimmed(std::string_view text) {
  const size_t last = text.find_last_not_of(" \t\r\n");
  return std::string(last == text.npos ? "" : text.substr(0, last + 1));
}

// What a vendor's two functions say about one node.
class VendorAnswer {
 public:
  VendorAnswer(const Node &node, const EsgenShapeFunction &function, RuleCall &rule_call)
      : outputs(node.outputs.size()),
        node_(node),
        function_(function),
        rule_call_(rule_call),
        scratch_(rule_call.scratch),
        call_(function, node, rule_call.inputs, scratch_) {}

  // InferShape can read the outputs' types, so those come first. `fallback` has them where the function sets none.
  void Infer(const std::vector<DataType> &fallback) {
    if (!call_.has_all_types) return;
    if (function_.infer_types.file != nullptr) InferTypes();
    if (function_.infer_shapes.file == nullptr || !call_.has_all_ranks || !error.empty()) return;
    for (size_t i = 0; i < call_.outputs.size(); ++i) {
      const size_t slot = call_.output_slots[i];
      call_.outputs[i].dtype = outputs[slot].has_dtype() ? outputs[slot].dtype : fallback[slot];
    }
    const auto has_open_size = [](const EsgenShapeTensor &x) { return std::count(x.sizes, x.sizes + x.rank, -1) > 0; };
    const std::vector<RuleValue> shapes =
        std::any_of(call_.inputs.begin(), call_.inputs.end(), has_open_size)
            ? InferWithStandIns(call_, function_.infer_shapes, rule_call_.inputs, scratch_)
            : InferKnownSizes();
    for (size_t i = 0; i < shapes.size(); ++i) outputs[call_.output_slots[i]].sizes = shapes[i];
  }

  std::string Subject(const EsgenShapeStep &step) const {
    return Concatenate({&step == &function_.infer_types ? "InferDataType" : "InferShape", " in ", step.file});
  }

  std::vector<TensorInfo> outputs;  // By slot.
  std::string error;

 private:
  void InferTypes() {
    const ShapeCall::Result result = call_.Run(function_.infer_types);
    if (!Accept(function_.infer_types, result)) return;
    for (size_t i = 0; i < result.outputs.size(); ++i) {
      const auto dtype = static_cast<DataType>(result.outputs[i].dtype);
      if (!NameOf(dtype).empty()) outputs[call_.output_slots[i]].dtype = dtype;
    }
  }

  std::vector<RuleValue> InferKnownSizes() {
    const EsgenShapeStep &step = function_.infer_shapes;
    const ShapeCall::Result result = call_.Run(step);
    std::vector<RuleValue> shapes;
    if (!Accept(step, result)) return shapes;
    for (const EsgenShapeTensor &output : result.outputs) {
      shapes.push_back(SizesOf(output, scratch_));
      const int64_t *least = std::min_element(output.sizes, output.sizes + output.rank);
      if (shapes.back().known() && output.rank > 0 && *least < ge::UNKNOWN_DIM)
        rule_call_.warnings.push_back(Concatenate({Subject(step), " gives an output the size ", *least}));
    }
    if (result.notes.short_input != 0) DoubtSizesPastRank(result, shapes);
    return shapes;
  }

  // GE gives 0 for an axis that an input lacks. Many functions read one and never use it, so try another number.
  void DoubtSizesPastRank(const ShapeCall::Result &result, std::vector<RuleValue> &shapes) {
    const ShapeCall::Result other = call_.Run(function_.infer_shapes, /*size_past_rank=*/24);
    bool matters = !other.succeeded(), empties_first_output = false;
    for (size_t i = 0; i < shapes.size(); ++i) {
      const RuleValue given = shapes[i];
      if (other.succeeded()) shapes[i] = CommonSizes(given, SizesOf(other.outputs[i], scratch_), scratch_);
      for (size_t axis = 0; given.known() && axis < given.size; ++axis) {
        const bool differs = given[axis].known() && !(shapes[i].known() && shapes[i][axis].known());
        matters |= differs;
        empties_first_output |= i == 0 && differs && given[axis].Is(0);
      }
    }
    const std::string cause = Subject(function_.infer_shapes) + " " + ReadPastRank(result.notes);
    if (empties_first_output) {
      error = cause;
    } else if (matters) {
      rule_call_.warnings.push_back(cause);
    }
  }

  // Whether the function answered. If it failed, this records why.
  bool Accept(const EsgenShapeStep &step, const ShapeCall::Result &result) {
    const EsgenShapeNotes &notes = result.notes;
    if (result.succeeded()) std::fputs(notes.printed, stdout);
    if (result.succeeded() || result.status == EsgenShapeStatus::kNeedsMore) return result.succeeded();
    const std::string logged = Trimmed(notes.error[0] != '\0' ? notes.error : notes.printed);
    std::string cause = result.status == EsgenShapeStatus::kCrashed ? Subject(step) + " crashed: " + logged
                        : logged.empty()                            ? Subject(step) + " failed, and logged no error"
                                                                    : logged + " [" + Subject(step) + "]";
    if (notes.short_input != 0) cause += "; it " + ReadPastRank(notes);
    if (notes.undeclared_input == 0) {
      error = cause;
    } else {  // The declaration may be in a file that was not compiled.
      rule_call_.warnings.push_back(cause + "; it reads the value of " + InputName(notes.undeclared_input) +
                                    ", which GE gives only with InputsDataDependency or ValueDepend");
    }
    return false;
  }

  std::string ReadPastRank(const EsgenShapeNotes &notes) const {
    return Concatenate({"reads axis ", notes.missing_axis, " of ", InputName(notes.short_input), ", which has rank ",
                        call_.inputs.at(notes.short_input - 1).rank});
  }

  std::string InputName(size_t number) const {
    return "'" + BoundSlotNames(*node_.schema, true)[call_.input_slots.at(number - 1)] + "'";
  }

  const Node &node_;
  const EsgenShapeFunction &function_;
  RuleCall &rule_call_;
  Scratch &scratch_;
  ShapeCall call_;
};

bool SizesConflict(RuleValue a, RuleValue b) {
  if (!a.known() || !b.known()) return false;
  const auto may_equal = [](RuleValue x, RuleValue y) { return !x.known() || !y.known() || x.number == y.number; };
  return !std::equal(a.begin(), a.end(), b.begin(), b.end(), may_equal);
}

}  // namespace

void ApplyShapeFunction(const Node &node, const Plan &plan, const TensorInfo *const *from_prototype, RuleCall &call) {
  const EsgenShapeFunction &function = *plan.shape_function;
  const bool rule_wins = plan.op->has_users_rule;
  if (rule_wins && !call.error.empty()) return;
  const size_t count = node.outputs.size();
  std::vector<DataType> fallback;
  for (size_t slot = 0; slot < count; ++slot)
    fallback.push_back((call.outputs[slot]->has_dtype() ? call.outputs : from_prototype)[slot]->dtype);
  VendorAnswer answer(node, function, call);
  answer.Infer(fallback);

  const auto has_shape = [](const TensorInfo &info) { return info.sizes.known(); };
  if (!answer.error.empty()) {
    if (rule_wins && std::all_of(call.outputs, call.outputs + count, [&](auto *info) { return has_shape(*info); }))
      return call.warnings.push_back("the rule accepts this call, but GE will not: " + answer.error);
    call.error = answer.error;
    call.layouts = nullptr;
    return static_cast<void>(std::fill_n(call.outputs, count, &kNothingKnown));
  }
  if (!call.error.empty()) {
    if (std::none_of(answer.outputs.begin(), answer.outputs.end(), has_shape)) return;
    call.warnings.push_back(answer.Subject(function.infer_shapes) +
                            " accepts this call, but ESGen's rule does not: " + std::exchange(call.error, {}));
  }

  for (size_t slot = 0; slot < count; ++slot) {
    const TensorInfo &ruled = *call.outputs[slot], &given = answer.outputs[slot];
    TensorInfo info = rule_wins ? Completed(ruled, given, call.scratch) : Completed(given, ruled, call.scratch);
    const bool sizes_conflict = SizesConflict(ruled.sizes, given.sizes);
    if (sizes_conflict || (ruled.has_dtype() && given.has_dtype() && ruled.dtype != given.dtype)) {
      call.warnings.push_back(
          Concatenate({answer.Subject(sizes_conflict ? function.infer_shapes : function.infer_types), " gives ",
                       ToString(given), " for '", BoundSlotNames(*node.schema, false)[slot], "', but ",
                       rule_wins ? "the" : "ESGen's", " rule gives ", ToString(ruled)}));
      if (sizes_conflict) info.sizes = (rule_wins ? ruled : given).sizes;
    } else {
      info.elements = ruled.elements;
    }
    if (!info.has_dtype()) info.dtype = from_prototype[slot]->dtype;
    if (!info.has_format() && has_shape(info)) info.format = static_cast<Context &>(call).LayoutOfRank(info.sizes.size);
    call.outputs[slot] = &call.scratch.Copy(info);
  }
}

}  // namespace esgen::infer
