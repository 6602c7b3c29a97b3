#include "io/om_attrs.h"

#include "esgen_error.h"
#include "io/air/messages.h"
#include "io/air/values.h"

namespace esgen::io {
namespace {

class AttrExpander {
 public:
  explicit AttrExpander(std::string_view model) : room_(kMaxGrowth * model.size() + (1 << 20)) {
    for (wire::Reader field(model); field.Next();) {
      if (field.number != air::model_def::kGraph && !TakeTable(field)) out_.Raw(field.whole);
    }
    for (wire::Reader field(model); field.Next();) {
      if (field.number == air::model_def::kGraph) Copy(field, air::kGraphDepth);
    }
  }

  std::string Take() { return out_.Take(); }

 private:
  static constexpr uint64_t kMaxGrowth = 100;
  static constexpr size_t kDigits = 127;

  bool TakeTable(const wire::Field &field) {
    if (field.number != air::model_def::kAttr) return false;
    const air::MapEntry entry = air::ReadEntry(field);
    const auto take = [&](std::string_view name, auto &table) {
      if (entry.name != name) return false;
      Value value = air::ReadValue(entry.attr_def, air::kOpDepth);
      if (auto *items = std::get_if<std::decay_t<decltype(table)>>(&value)) table = std::move(*items);
      return true;
    };
    return entry.name == "om_compress_version" || take("attr_name_enum", names_) || take("attr_value_enum", texts_) ||
           take("attrs_use_string_value", holds_text_);
  }

  // Copies a graph, a node or a descriptor.
  void Copy(const wire::Field &message, air::Depth depth) {
    out_.Message(message.number, [&] {
      for (wire::Reader field(message.Bytes()); field.Next();) {
        const auto is = [&](air::Depth in, uint32_t number) { return depth == in && field.number == number; };
        if (is(air::kGraphDepth, air::graph_def::kOp)) {
          Copy(field, air::kOpDepth);
        } else if (is(air::kOpDepth, air::op_def::kInputDesc) || is(air::kOpDepth, air::op_def::kOutputDesc)) {
          Copy(field, air::kDescDepth);
        } else if (is(air::kOpDepth, air::op_def::kAttr) || is(air::kDescDepth, air::desc_def::kAttr)) {
          CopyAttr(field);
        } else {
          out_.Raw(field.whole);
        }
      }
    });
  }

  // A numbered name is a null character and then digits from 1 up, the lowest first.
  void CopyAttr(const wire::Field &field) {
    const air::MapEntry entry = air::ReadEntry(field);
    if (names_.empty() || entry.name.empty() || entry.name[0] != '\0') return out_.Raw(field.whole);
    uint64_t number = 0;
    for (size_t i = entry.name.size() - 1; i > 0; --i)
      number = number * kDigits + static_cast<uint8_t>(entry.name[i]) - 1;
    const std::string &name = LookUp(names_, number);
    Value value = Encoded{std::string(entry.attr_def)};
    if (number < holds_text_.size() && holds_text_[number])
      value = AsText(air::ReadValue(entry.attr_def, air::kDescDepth));
    air::WriteAttr(out_, field.number, name, value, air::kDescDepth);
  }

  Value AsText(Value value) {
    if (const auto *number = std::get_if<int64_t>(&value)) return LookUp(texts_, *number);
    const auto *numbers = std::get_if<std::vector<int64_t>>(&value);
    if (numbers == nullptr) return value;
    std::vector<std::string> texts;
    for (const int64_t number : *numbers) texts.push_back(LookUp(texts_, number));
    return texts;
  }

  const std::string &LookUp(const std::vector<std::string> &table, uint64_t number) {
    if (number >= table.size()) Fail({"a damaged .om: an attribute is not in its tables"});
    if (table[number].size() > room_) Fail({"the attributes of the .om grow more than ", kMaxGrowth, " times"});
    room_ -= table[number].size();
    return table[number];
  }

  std::vector<std::string> names_, texts_;
  std::vector<bool> holds_text_;  // By the number of the name.
  uint64_t room_;
  wire::Writer out_;
};

}  // namespace

std::string ExpandAttrs(std::string_view model) { return AttrExpander(model).Take(); }

}  // namespace esgen::io
