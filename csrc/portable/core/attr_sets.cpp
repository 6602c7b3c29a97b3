#include "core/attr_sets.h"

#include "core/schema.h"
#include "esgen_check.h"

namespace esgen {
namespace {

Attrs StoredAttrs(const Call &call) {
  // Attrs is a sorted vector, so it is fastest to reserve it and then insert in the order of the names.
  std::vector<std::pair<const EsgenAttr *, EsgenValue>> stored;
  stored.reserve(call.op.attr_count);
  for (int i = 0; i < call.op.attr_count; ++i) {
    if (const auto value = call.StoredAttr(i)) stored.emplace_back(&call.op.attrs[i], *value);
  }
  std::sort(stored.begin(), stored.end(),
            [](const auto &a, const auto &b) { return std::strcmp(a.first->name, b.first->name) < 0; });
  Attrs attrs;
  attrs.Reserve(stored.size());
  for (const auto &[attr, value] : stored) attrs.Set(attr->name, ToValue(attr->type, value));
  return attrs;
}

// The bytes that decide what a call stores.
class AttrKey {
 public:
  // False for arguments that are too long or too nested to be worth comparing.
  bool Read(const Call &call) {
    const EsgenOp *op = &call.op;
    bool fits = Append(&op, sizeof op);
    for (int i = 0; fits && i < op->attr_count; ++i) {
      const EsgenAttr &attr = op->attrs[i];
      const EsgenValue &value = call.AttrArg(i);
      const int64_t number = attr.role == ESGEN_PLAIN ? value.number : call.CountFor(attr.role);
      fits = Append(&number, sizeof number) && AppendContents(attr.type, value);
    }
    return fits;
  }

  std::string_view bytes() const { return {buffer_, size_}; }

 private:
  bool AppendContents(EsgenAttrType type, const EsgenValue &value) {
    if (type == ESGEN_INT || type == ESGEN_BOOL || type == ESGEN_TYPE) return true;
    if (type == ESGEN_FLOAT) return Append(&value.real, sizeof value.real);
    if (type == ESGEN_STRING) return Append(value.data, std::strlen(static_cast<const char *>(value.data)) + 1);
    return FlatElementSize(type) > 0 && Append(value.data, value.number * FlatElementSize(type));
  }

  bool Append(const void *data, size_t size) {
    if (size > sizeof buffer_ - size_) return false;
    if (size > 0) std::memcpy(buffer_ + size_, data, size);
    size_ += size;
    return true;
  }

  char buffer_[512];
  size_t size_ = 0;
};

}  // namespace

Attrs AttrSets::For(const Call &checked_call) {
  if (checked_call.op.attr_count == 0) return {};
  constexpr size_t kEntries = 128, kCallsBeforeSharing = 8;  // A pass builds thousands of graphs of a few nodes.
  AttrKey key;
  if (++calls_ <= kCallsBeforeSharing || !key.Read(checked_call)) return StoredAttrs(checked_call);
  recent_.resize(kEntries);
  SharedSet &entry = recent_[std::hash<std::string_view>()(key.bytes()) % kEntries];
  if (entry.key != key.bytes()) {
    entry.attrs = StoredAttrs(checked_call);
    entry.key = key.bytes();
  }
  return entry.attrs;
}

}  // namespace esgen
