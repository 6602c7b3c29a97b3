// The passes that a library registers, and the C functions by which esgen/passes/libraries.py runs them.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <map>
#include <set>

#include "ge/fusion/pass/decompose_pass.h"
#include "ge/fusion/pass/pattern_fusion_pass.h"
#include "io/air/air.h"
#include "io/load.h"
#include "passes/access.h"
#include "platform/platform_info.h"
#include "rewrite/journal.h"
#include "rewrite/tree.h"

struct EsgenPassRequest {
  size_t index;
  const char *path;            // Of the graph, which is saved there again.
  const char *const *options;  // Keys and values in turn. Like the lists of names below, it ends with a null.
  size_t limit;
  const EsgenOp *(*find_op)(const char *type, int64_t index);  // The caller's EsgenFindOp.
  // Takes each entry of the journal, and those of the kinds "saved" and "failure".
  void (*record)(const char *kind, const char *graph, const char *const *nodes, const char *const *new_nodes,
                 const char *text);
};

namespace esgen {
namespace {

struct Registration {
  std::string name;
  ge::CustomPassStage stage;
  ge::fusion::CreateFusionPassFn create;  // Either this or the next.
  ge::CustomPassFunc function;
};

std::vector<Registration> &Registrations() {
  static std::vector<Registration> registrations;
  return registrations;
}

// Null for a stage in which no fusion pass runs.
const char *StageName(ge::CustomPassStage stage) {
  constexpr const char *kNames[] = {"BeforeInferShape",       "AfterInferShape",          nullptr,
                                    "AfterBuiltinFusionPass", "AfterOriginGraphOptimize", "CompatibleInherited"};
  return stage < ge::CustomPassStage::kInvalid ? kNames[static_cast<size_t>(stage)] : nullptr;
}

void Register(Registration added) {
  // GE keeps the first class of a name, and every function.
  const auto is_namesake = [&](const Registration &other) {
    return other.name == added.name && other.create && added.create;
  };
  EsgenNotePass();
  Attempt([&] {
    if (StageName(added.stage) == nullptr) Fail({"pass '", added.name, "' has a stage in which no fusion pass runs"});
    if (!added.create && !added.function) Fail({"pass '", added.name, "' has no function"});
    if (std::none_of(Registrations().begin(), Registrations().end(), is_namesake)) Registrations().push_back(added);
  });
}

// The graph may have operators that the library was not linked with.
class BorrowedOps {
 public:
  BorrowedOps(const Graph &graph, const EsgenPassRequest &request) {
    std::set<std::string> types;
    for (const Node *node : graph.AllNodes()) types.insert(node->type());
    for (const std::string &type : types) {
      for (int64_t i = 0; const EsgenOp *op = request.find_op(type.c_str(), i); ++i) ops_.push_back(op);
    }
    ops_.push_back(nullptr);
    EsgenRegisterOps("", ops_.data());
  }
  BorrowedOps(const BorrowedOps &) = delete;
  BorrowedOps &operator=(const BorrowedOps &) = delete;
  ~BorrowedOps() { EsgenUnregisterOps(ops_.data()); }

 private:
  std::vector<const EsgenOp *> ops_;
};

// Names the running pass if it crashes the process, and then lets the signal take its course.
class CrashNotice {
 public:
  explicit CrashNotice(const std::string &pass_name) : text_("esgen: error: pass '" + pass_name + "' crashed\n") {
    if (!current_.compare_exchange_strong(outer_, this)) return;  // Another thread's pass has the handlers.
    struct sigaction action = {};
    action.sa_handler = Handle;
    for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) sigaction(signal, &action, &earlier_[signal]);
  }
  CrashNotice(const CrashNotice &) = delete;
  CrashNotice &operator=(const CrashNotice &) = delete;
  ~CrashNotice() {
    RestoreHandlers();
    if (outer_ == nullptr) current_ = nullptr;
  }

 private:
  static void Handle(int signal) {
    const CrashNotice &notice = *current_;
    [[maybe_unused]] const auto written = write(STDERR_FILENO, notice.text_.data(), notice.text_.size());
    notice.RestoreHandlers();
    raise(signal);
  }
  void RestoreHandlers() const {
    for (const auto &entry : earlier_) sigaction(entry.first, &entry.second, nullptr);
  }

  static inline std::atomic<CrashNotice *> current_{nullptr};
  CrashNotice *outer_ = nullptr;
  const std::string text_;
  std::map<int, struct sigaction> earlier_;
};

ge::CustomPassContext ContextFor(const Registration &pass, const char *const *options) {
  ge::CustomPassContext context;
  context.SetPassName(pass.name.c_str());
  for (; *options != nullptr; options += 2) PassAccess::SetOption(context, options[0], options[1]);
  ge::AscendString soc;
  context.GetOptionValue(ge::configure_option::SOC_VERSION, soc);
  fe::OptionalInfo target;
  target.soc_version = soc.GetString();
  fe::PlatformInfoManager::Instance().SetOptionalCompilationInfo(target);
  return context;
}

bool EditsWholeMatches(const ge::fusion::FusionBasePass *pass) {
  using namespace ge::fusion;
  return dynamic_cast<const PatternFusionPass *>(pass) || dynamic_cast<const PatternFusionPassV2 *>(pass) ||
         dynamic_cast<const DecomposePass *>(pass) || dynamic_cast<const DecomposePassV2 *>(pass);
}

void Apply(const Registration &registration, Graph &graph, const char *const *options) {
  const CrashNotice notice(registration.name);
  ge::CustomPassContext context = ContextFor(registration, options);
  const std::unique_ptr<ge::fusion::FusionBasePass> pass(registration.create ? registration.create() : nullptr);
  if (registration.create && !pass) Fail({"it could not be created"});
  const auto run = [&](Graph &target) {
    auto wrapped = std::make_shared<ge::Graph>(Access::Wrap(target.shared_from_this()));
    const ge::Status status = pass ? pass->Run(wrapped, context) : registration.function(wrapped, context);
    if (status == ge::SUCCESS || (pass && status == ge::GRAPH_NOT_CHANGED)) return;
    if (context.GetErrorMessage().GetLength() > 0) Fail({context.GetErrorMessage().GetString()});
    Fail({"it returned status ", status, " on graph '", target.name, "'"});
  };
  if (EditsWholeMatches(pass.get())) return rewrite::RunOnTree(graph, run);
  rewrite::RunGuarded(graph, [&] { pass ? rewrite::RunOnTree(graph, run) : run(graph); });
}

void Send(const EsgenPassRequest &request, const rewrite::Entry &entry) {
  const auto pointers_to = [](const std::vector<std::string> &names) {
    std::vector<const char *> pointers;
    for (const std::string &name : names) pointers.push_back(name.c_str());
    pointers.push_back(nullptr);
    return pointers;
  };
  request.record(entry.kind.c_str(), entry.graph.c_str(), pointers_to(entry.nodes).data(),
                 pointers_to(entry.new_nodes).data(), entry.text.c_str());
}

template <typename Action>
void SendFailureOf(const EsgenPassRequest &request, Action action) {
  try {
    action();
  } catch (const std::exception &error) {
    Send(request, {"failure", "", {}, {}, error.what()});
  } catch (...) {
    Send(request, {"failure", "", {}, {}, "it threw something other than a std::exception"});
  }
}

void Serve(const EsgenPassRequest &request) {
  const std::shared_ptr<Graph> graph = LoadGraph(request.path);
  const BorrowedOps borrowed(*graph, request);
  rewrite::Journal journal;
  journal.limit = request.limit;
  SendFailureOf(request, [&] {
    Apply(Registrations().at(request.index), *graph, request.options);
    journal.CheckNewNodes();
  });
  SaveAir(*graph, request.path);
  Send(request, {"saved", "", {}, {}, ""});
  journal.SortSkips();
  for (const rewrite::Entry &entry : journal.entries) Send(request, entry);
}

}  // namespace
}  // namespace esgen

namespace ge {

graphStatus CustomPassContext::GetOptionValue(const AscendString &key, AscendString &value) const {
  const auto found = options_.find(key);
  if (found == options_.end()) return GRAPH_FAILED;
  value = found->second;
  return GRAPH_SUCCESS;
}

PassReceiver::PassReceiver(PassRegistrationData &registration) {
  esgen::Register({registration.GetPassName(), registration.GetStage(), nullptr, registration.GetCustomPassFn()});
}

fusion::PassRegistrar::PassRegistrar(FusionPassRegistrationData &registration) {
  esgen::Register(
      {registration.GetPassName().GetString(), registration.GetStage(), registration.GetCreatePassFn(), {}});
}

AscendString fusion::FusionPassRegistrationData::ToString() const {
  const char *stage = esgen::StageName(stage_);
  return esgen::ToAscend(
      esgen::Concatenate({"Pass Name[", name_.GetString(), "], stage[", stage ? stage : "Invalid", "]"}));
}

}  // namespace ge

extern "C" {

// The only one of the three that keeps its form from release to release.
ESGEN_API const char *esgen_passes_version() { return ESGEN_PASSES_VERSION; }

ESGEN_API void esgen_passes_list(void (*describe)(const char *name, const char *stage, bool is_function)) {
  for (const auto &pass : esgen::Registrations())
    describe(pass.name.c_str(), esgen::StageName(pass.stage), !pass.create);
}

ESGEN_API void esgen_passes_run(const EsgenPassRequest *request) {
  esgen::SendFailureOf(*request, [&] { esgen::Serve(*request); });
  std::fflush(stdout);  // What the pass printed comes before the report.
}
}
