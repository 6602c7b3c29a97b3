#include "io/air/weights.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>

#include "esgen_error.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/stream.h"

namespace esgen::air {
namespace {

constexpr char kWeightFolder[] = "air_weight/";

constexpr size_t kNameSize = 16;

// Only names a file: Store compares the bytes. Not std::hash, since the name must be the same on every machine.
class ContentHash {
 public:
  explicit ContentHash(uint64_t size) : value_(size) {}

  // All parts but the last are a multiple of 8 bytes.
  ContentHash &Add(std::string_view bytes) {
    for (; bytes.size() > 8; bytes.remove_prefix(8)) Mix(bytes.data(), 8);
    Mix(bytes.data(), bytes.size());
    return *this;
  }
  uint64_t value() const { return value_; }

 private:
  void Mix(const char *data, size_t size) {
    uint64_t word = 0;
    std::memcpy(&word, data, size);
    value_ = (value_ ^ word) * 0x9E3779B97F4A7C15U;
    value_ ^= value_ >> 32;
  }

  uint64_t value_;
};

bool IsNamedAfterContents(const std::string &folder, const std::string &name) {
  constexpr size_t kBlockSize = 1 << 20, kMaxCollisions = 16;
  io::InputFile file(folder + name);
  ContentHash hash(file.size());
  for (uint64_t offset = 0; offset < file.size(); offset += kBlockSize) hash.Add(file.Read(offset, kBlockSize));
  return std::strtoull(name.c_str(), nullptr, 16) - hash.value() < kMaxCollisions;
}

// Strikes out the weights that a model names. It steps over constants, and soon gives up on any other file.
void StrikeNamed(wire::Source &file, wire::Extent message, int depth, std::set<std::string> &names) {
  constexpr uint32_t kWayDown[] = {model_def::kGraph, graph_def::kOp, op_def::kAttr};
  constexpr size_t kMaxEntrySize = 4096;
  for (wire::Stream field(file, message); !names.empty() && field.Next();) {
    if (field.number != kWayDown[depth]) continue;
    if (depth < kOpDepth) {
      StrikeNamed(file, field.Content(), depth + 1, names);
    } else if (field.Content().size() <= kMaxEntrySize) {
      const std::string_view entry = field.Read().payload;
      if (wire::Find(entry, map_entry::kKey).payload != kLocationAttr) continue;
      const std::string_view location =
          wire::Find(wire::Find(entry, map_entry::kValue).payload, attr_def::kString).payload;
      names.erase(std::string(location.substr(location.rfind('/') + 1)));
    }
  }
}

void StrikeNamed(const std::string &path, std::set<std::string> &names) {
  io::InputFile file(path);
  wire::Source source(file);
  try {
    StrikeNamed(source, source.whole(), kModelDepth, names);
  } catch (const wire::DamageError &) {  // It is no model, or has no more to say.
  }
}

bool IsRegularFile(const std::string &path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

// Judged after following symbolic links. A path that leads nowhere is left to fail when it is opened.
void CheckConfined(const std::string &folder, const std::string &location) {
  std::string root = io::Resolved(folder + ".");
  if (root != "/") root += '/';
  const std::string target = io::Resolved(folder + location);
  const bool climbs = ("/" + location + "/").find("/../") != std::string::npos;
  if (location[0] == '/' || climbs || (!target.empty() && (target + "/").compare(0, root.size(), root) != 0)) {
    Fail({"the weights at ", Quoted(location), " lie outside the folder of the .air file"});
  }
}

}  // namespace

WeightWriter::WeightWriter(const std::string &air_path, bool sync)
    : folder_(io::FolderOf(io::RealFile(air_path))), sync_(sync) {}

const std::string &WeightWriter::Add(std::string_view bytes) {
  std::string &location = locations_[{bytes.data(), bytes.size()}];
  if (location.empty()) location = Store(bytes);
  return location;
}

std::string WeightWriter::Store(std::string_view bytes) {
  if (!lock_) {
    CheckConfined(folder_, kWeightFolder);
    io::CreateFolders(folder_ + kWeightFolder);
    lock_.emplace(folder_ + kWeightFolder, LOCK_SH);
  }
  for (uint64_t hash = ContentHash(bytes.size()).Add(bytes).value();; ++hash) {
    char name[sizeof kWeightFolder + kNameSize];
    std::snprintf(name, sizeof name, "%s%016" PRIx64, kWeightFolder, hash);
    if (const auto added = added_.find(name); added != added_.end()) {
      if (added->second == bytes) return name;
      continue;
    }
    CheckConfined(folder_, name);
    if (io::Resolved(folder_ + name).empty()) {
      io::AtomicFile file(folder_ + name, bytes.size());
      file.Write(bytes);
      file.Commit(sync_);
    } else if (!io::InputFile(folder_ + name).Holds(bytes)) {
      continue;
    }
    added_.emplace(name, bytes);
    return name;
  }
}

WeightReader::WeightReader(const std::string &air_path)
    : folder_(io::FolderOf(io::RealFile(air_path))),
      link_folder_(io::FolderOf(air_path)),
      lock_(folder_ + kWeightFolder, LOCK_SH) {}

Blob WeightReader::Read(const std::string &location, int64_t length) {
  // GE, and earlier releases, put the weights beside the path that they were given.
  const bool beside_link = !IsRegularFile(folder_ + location) && IsRegularFile(link_folder_ + location);
  const std::string &folder = beside_link ? link_folder_ : folder_;
  CheckConfined(folder, location);
  io::InputFile file(folder + location);
  if (file.size() != static_cast<uint64_t>(length)) {
    Fail({"the weights at ", Quoted(location), " have ", file.size(), " bytes instead of ", length});
  }
  Blob &contents = read_[file.identity()];
  if (!contents.data) contents = file.ReadAll();
  return contents;
}

void ReclaimWeights(const std::string &air_path) noexcept try {
  const std::string folder = io::FolderOf(io::RealFile(air_path)), weights = folder + kWeightFolder;
  const std::string entry = weights.substr(0, weights.size() - 1);
  const io::Lock lock(weights, LOCK_EX | LOCK_NB);
  if (!lock.held() || io::RealFile(entry) != entry) return;  // Models elsewhere may share a folder that is a link.
  io::ReclaimTemporaries(weights);
  std::set<std::string> unneeded;
  for (const std::string &name : io::NamesIn(weights)) {
    if (name.size() == kNameSize && name.find_first_not_of("0123456789abcdef") == name.npos) unneeded.insert(name);
  }
  const std::vector<std::string> neighbours = io::NamesIn(folder);
  if (neighbours.empty()) return;
  for (const std::string &name : neighbours) {
    if (!unneeded.empty() && IsRegularFile(folder + name)) StrikeNamed(folder + name, unneeded);
  }
  for (const std::string &name : unneeded) {
    if (IsNamedAfterContents(weights, name)) unlink((weights + name).c_str());
  }
} catch (const std::exception &) {  // A file that cannot be read may need any of them.
}

}  // namespace esgen::air
