// The operators of this process, by type.
//
// Each shared library has its own copy of the runtime. Only the exported functions reach this state, so all copies
// use the one that the dynamic linker binds them to.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "esgen_op.h"

namespace esgen {
namespace {

struct OpList {
  std::string_view library;
  const EsgenOp *const *ops;

  // Users' libraries, then ESGen's own operators, then those that no library holds.
  auto Precedence() const { return std::tuple(library.empty(), library == "all" || library == "esgen.ops", library); }
};

struct Registry {
  struct Registered {
    OpList list;
    const EsgenOp *op;
  };

  void IndexNewLists() {
    for (; indexed < lists.size(); ++indexed) {
      const OpList &list = lists[indexed];
      const auto precedes = [&](const Registered &entry) { return entry.list.Precedence() < list.Precedence(); };
      for (const EsgenOp *const *op = list.ops; *op != nullptr; ++op) {
        std::vector<Registered> &entries = by_type[(*op)->type];
        const auto same = [&](const Registered &entry) { return entry.op == *op; };
        entries.erase(std::remove_if(entries.begin(), entries.end(), same), entries.end());
        entries.insert(std::find_if_not(entries.begin(), entries.end(), precedes), {list, *op});
      }
    }
  }

  std::atomic<bool> has_passes{false};
  std::atomic<const char *> soc{""};
  std::set<std::string> socs;  // Kept, since another thread may still be reading an earlier one.
  std::mutex mutex;
  const EsgenRegistry *joined = nullptr;
  std::vector<OpList> lists;
  size_t indexed = 0;
  std::unordered_map<std::string_view, std::vector<Registered>> by_type;
};

// Never destroyed: libraries unregister after the destructors of static objects have run.
Registry &TheRegistry() {
  static Registry &registry = *new Registry;
  return registry;
}

}  // namespace
}  // namespace esgen

void EsgenRegisterOps(const char *library, const EsgenOp *const *ops) {
  esgen::Registry &registry = esgen::TheRegistry();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  if (registry.joined != nullptr) return registry.joined->register_ops(library, ops);
  registry.lists.push_back({library, ops});
}

void EsgenUnregisterOps(const EsgenOp *const *ops) {
  esgen::Registry &registry = esgen::TheRegistry();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  if (registry.joined != nullptr) return registry.joined->unregister_ops(ops);
  auto &lists = registry.lists;
  lists.erase(std::remove_if(lists.begin(), lists.end(), [&](const auto &list) { return list.ops == ops; }),
              lists.end());
  registry.by_type.clear();
  registry.indexed = 0;
}

const EsgenOp *EsgenFindOp(const char *type, int64_t index) {
  if (type == nullptr) return nullptr;
  esgen::Registry &registry = esgen::TheRegistry();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  if (registry.joined != nullptr) return registry.joined->find_op(type, index);
  registry.IndexNewLists();
  const auto found = registry.by_type.find(type);
  const bool exists = found != registry.by_type.end() && static_cast<size_t>(index) < found->second.size();
  return exists ? found->second[index].op : nullptr;
}

void EsgenJoinRegistry(const EsgenRegistry *other) {
  esgen::Registry &registry = esgen::TheRegistry();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  if (registry.joined != nullptr || other->find_op == EsgenFindOp) return;
  for (const esgen::OpList &list : registry.lists) other->register_ops(list.library.data(), list.ops);
  registry.joined = other;
}

void EsgenNotePass() { esgen::TheRegistry().has_passes = true; }

bool EsgenHasPasses() { return esgen::TheRegistry().has_passes; }

void EsgenSetSoc(const char *soc) {
  esgen::Registry &registry = esgen::TheRegistry();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  registry.soc = registry.socs.insert(soc != nullptr ? soc : "").first->c_str();
}

const char *EsgenSoc() { return esgen::TheRegistry().soc; }
