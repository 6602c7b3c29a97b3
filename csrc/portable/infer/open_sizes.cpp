#include "infer/open_sizes.h"

#include <algorithm>
#include <set>

namespace esgen::infer {
namespace {

// Small ones show a minimum or a special case, large ones a maximum, and most pass a test of divisibility.
constexpr int64_t kStandIns[] = {1, 2, 7, 16, 96, 512, 10080, 2580480};
constexpr size_t kMostStandIns = 24;
// Up to so many open sizes are varied in all combinations, and one by one.
constexpr size_t kMostCombined = 6, kMostVariedAlone = 64;

class StandInTrials {
 public:
  StandInTrials(ShapeCall &call, const EsgenShapeStep &step, const TensorInfo *const *known)
      : call_(call), step_(step), candidates_(std::begin(kStandIns), std::end(kStandIns)) {
    for (size_t input = 0; input < call.inputs.size(); ++input) {
      const RuleValue sizes = known[call.input_slots[input]]->sizes;
      for (size_t axis = 0; axis < sizes.size; ++axis) {
        if (!sizes[axis].known()) {
          open_.push_back({&call.inputs[input].sizes[axis], axis, sizes.items[axis]});
        } else if (sizes[axis].number > 0 && candidates_.size() < kMostStandIns) {
          candidates_.insert(sizes[axis].number);  // An open size may have to equal it.
        }
      }
    }
  }

  // False unless the function accepts at least two stand-ins.
  bool Run() {
    std::vector<int64_t> accepted;
    for (const int64_t size : candidates_) {
      if (Try([&](size_t) { return size; })) accepted.push_back(size);
    }
    if (accepted.size() < 2) return false;

    // Equal stand-ins hide a difference or a quotient of two open sizes. But some open sizes must be equal.
    const int64_t usual = accepted.back(), other = accepted[accepted.size() - 2];
    const auto vary = [&](auto is_chosen) { Try([&](size_t i) { return is_chosen(i) ? other : usual; }); };
    if (open_.size() <= kMostCombined) {
      for (size_t mask = 1; mask + 1 < size_t{1} << open_.size(); ++mask) vary([&](size_t i) { return mask >> i & 1; });
      return true;
    }
    for (size_t one = 0; one < std::min(open_.size(), kMostVariedAlone); ++one)
      vary([&](size_t i) { return i == one; });
    std::set<size_t> axes;
    for (const OpenSize &size : open_) axes.insert(size.axis);
    for (const size_t axis : axes) vary([&](size_t i) { return open_[i].axis == axis; });
    return true;
  }

  RuleValue AgreedSizes(size_t output, Scratch &scratch) const {
    RuleValue agreed = SizesOf(trials_[0].outputs[output], scratch);
    for (const Trial &trial : trials_) agreed = CommonSizes(agreed, SizesOf(trial.outputs[output], scratch), scratch);
    if (!agreed.known() || open_.size() > kMostVariedAlone) return agreed;
    return scratch.NewList(agreed.size,
                           [&](size_t axis) { return agreed[axis].known() ? agreed[axis] : Repeated(output, axis); });
  }

 private:
  struct OpenSize {
    int64_t *place;
    size_t axis;
    RuleValue item;  // With its label.
  };
  struct Trial {
    Dims stand_ins;
    std::vector<EsgenShapeTensor> outputs;
  };

  bool Try(const std::function<int64_t(size_t)> &stand_in_for) {
    Dims stand_ins;
    for (size_t i = 0; i < open_.size(); ++i) stand_ins.push_back(*open_[i].place = stand_in_for(i));
    ShapeCall::Result result = call_.Run(step_, /*size_past_rank=*/trials_.size());
    if (result.succeeded()) trials_.push_back({std::move(stand_ins), std::move(result.outputs)});
    return result.succeeded();
  }

  // The open size that an output's size always equalled, if there is one.
  RuleValue Repeated(size_t output, size_t axis) const {
    for (size_t i = 0; i < open_.size(); ++i) {
      const auto is_equal = [&](const Trial &trial) { return trial.outputs[output].sizes[axis] == trial.stand_ins[i]; };
      if (std::all_of(trials_.begin(), trials_.end(), is_equal)) return open_[i].item;
    }
    return kUnknown;
  }

  ShapeCall &call_;
  const EsgenShapeStep &step_;
  std::set<int64_t> candidates_;
  std::vector<OpenSize> open_;
  std::vector<Trial> trials_;  // Those that succeeded.
};

}  // namespace

std::vector<RuleValue> InferWithStandIns(ShapeCall &call, const EsgenShapeStep &step, const TensorInfo *const *known,
                                         Scratch &scratch) {
  std::vector<RuleValue> shapes(call.outputs.size(), kUnknown);
  if (StandInTrials trials(call, step, known); trials.Run()) {
    for (size_t output = 0; output < shapes.size(); ++output) shapes[output] = trials.AgreedSizes(output, scratch);
  }
  return shapes;
}

RuleValue SizesOf(const EsgenShapeTensor &output, Scratch &scratch) {
  if (!output.has_shape || (output.rank == 1 && output.sizes[0] == ge::UNKNOWN_DIM_NUM)) return kUnknown;
  return scratch.NewList(output.rank, [&](size_t i) { return output.sizes[i] < 0 ? kUnknown : Int(output.sizes[i]); });
}

RuleValue CommonSizes(RuleValue a, RuleValue b, Scratch &scratch) {
  if (!a.known() || !b.known() || a.size != b.size) return kUnknown;
  return scratch.NewList(a.size, [&](size_t i) { return a[i].known() && b[i].Is(a[i].number) ? a[i] : kUnknown; });
}

}  // namespace esgen::infer
