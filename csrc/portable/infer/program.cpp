#include "infer/program.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

namespace esgen::infer {
namespace {

constexpr std::pair<std::string_view, Form> kForms[] = {
    {"list", Form::kList},       {"star", Form::kStar},     {"each", Form::kEach},     {"and", Form::kAnd},
    {"or", Form::kOr},           {"choose", Form::kChoose}, {"call", Form::kCall},     {"block", Form::kBlock},
    {"message", Form::kMessage}, {"set", Form::kSet},       {"if", Form::kIf},         {"for", Form::kFor},
    {"assert", Form::kAssert},   {"doubt", Form::kDoubt},   {"return", Form::kReturn}, {"entry", Form::kEntry},
    {"input", Form::kInput},     {"inputs", Form::kInputs}, {"def", Form::kDef},       {"attribute", Form::kAttribute}};

// The text comes from ESGen's own compiler, so only what another version of that could change is checked.
class ProgramReader {
 public:
  ProgramReader(std::string_view text, Program &program) : rest_(text), program_(program) {}

  bool AtEnd() const { return rest_.empty(); }

  Term Read() {
    const std::string_view token = rest_.substr(0, rest_.find(' '));
    if (token.empty()) Fail({"a rule's text ends too early"});
    rest_.remove_prefix(std::min(token.size() + 1, rest_.size()));
    if (token[0] == '\'') return Constant(Text(program_.texts.emplace_back(Unquoted(token.substr(1)))));
    const size_t bracket = token.find('(');
    if (bracket != std::string_view::npos)
      return Operation(token.substr(0, bracket), Number(token.substr(bracket + 1)));

    Term leaf = Constant(Int(Number(token.substr(1))));
    if (token[0] == 'v') leaf.form = Form::kVariable, leaf.variable = static_cast<uint32_t>(leaf.constant.number);
    if (token[0] == 'r') leaf.constant.kind = Kind::kReal;
    if (token[0] == 't') leaf.constant.kind = Kind::kType;
    return leaf;
  }

 private:
  static int64_t Number(std::string_view digits, int base = 10) {
    return std::strtoll(std::string(digits).c_str(), nullptr, base);
  }

  static std::string Unquoted(std::string_view quoted) {
    std::string text;
    for (size_t i = 0; i < quoted.size(); ++i) {
      if (quoted[i] == '%') {
        text += static_cast<char>(Number(quoted.substr(i + 1, 2), 16));
        i += 2;
      } else {
        text += quoted[i] == '+' ? ' ' : quoted[i];
      }
    }
    return text;
  }

  static Term Constant(RuleValue item) {
    Term term;
    term.constant = item;
    return term;
  }

  Term Operation(std::string_view name, int64_t count) {
    if (name == "none" || name == "unknown") return Constant(name == "none" ? kNone : kUnknown);
    if (name == "true" || name == "false") return Constant(Bool(name == "true"));
    Term term;
    while (count-- > 0) term.operands.push_back(Read());
    for (const auto &entry : kForms) {
      if (entry.first != name) continue;
      term.form = entry.second;
      return term.form == Form::kList ? Folded(std::move(term)) : term;
    }
    term.form = term.operands.size() == 1 ? Form::kUnary : term.operands.size() == 2 ? Form::kBinary : Form::kFunction;
    term.function = FindGeneralFunction(name);
    if (term.function == nullptr) term.function = FindTensorFunction(name);
    if (term.function == nullptr || term.function->parameters.size() != term.operands.size())
      Fail({"a rule uses '", name, "', which this version of ESGen lacks: generate the operators again"});
    program_.binds_layouts |= name == "layout";
    return term;
  }

  Term Folded(Term list) {
    const auto is_star = [](const Term &operand) { return operand.form == Form::kStar; };
    if (std::any_of(list.operands.begin(), list.operands.end(), is_star)) list.form = Form::kStarredList;
    std::vector<RuleValue> items;
    for (const Term &operand : list.operands) {
      if (operand.form != Form::kConstant) return list;
      items.push_back(operand.constant);
    }
    const std::vector<RuleValue> &kept = program_.lists.emplace_back(std::move(items));
    return Constant(List(kept.data(), kept.size()));
  }

  std::string_view rest_;
  Program &program_;
};

}  // namespace

Program::Program(std::string_view text) {
  ProgramReader reader(text, *this);
  entry = reader.Read();
  do functions.push_back(reader.Read());
  while (!reader.AtEnd());
}

const Program &Program::Shared(std::string_view text) {
  // By content, since the library that holds a text may be unloaded. Never destroyed: graphs may outlive statics.
  static auto &mutex = *new std::mutex;
  struct Length {  // Tells nearly all rules apart, without reading them.
    size_t operator()(std::string_view rule) const { return rule.size(); }
  };
  static auto &programs = *new std::unordered_map<std::string_view, std::unique_ptr<Program>, Length>;
  const std::lock_guard<std::mutex> lock(mutex);
  if (const auto found = programs.find(text); found != programs.end()) return *found->second;
  auto program = std::make_unique<Program>(text);
  const std::string &key = program->texts.emplace_back(text);
  return *(programs[key] = std::move(program));
}

}  // namespace esgen::infer
