#include "io/air/weights.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "esgen_error.h"
#include "io/air/messages.h"
#include "io/air/names.h"

namespace esgen::air {
namespace {

constexpr size_t kNameSize = 16;

// Only names a file: Store compares the bytes. Not std::hash, since the name must be the same on every machine.
uint64_t ContentHash(std::string_view bytes) {
  uint64_t hash = bytes.size();
  const auto mix = [&](size_t size) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), size);
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 32;
  };
  for (; bytes.size() > 8; bytes.remove_prefix(8)) mix(8);
  if (!bytes.empty()) mix(bytes.size());
  return hash;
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
    Fail({"the weights at ", Quoted(location), " lie outside the folder of the model"});
  }
}

// Adds the locations that a file names, if it may be a model. It searches the bytes, which serves both formats.
void AddNamedWeights(const std::string &path, const std::string &weight_folder, std::set<std::string> &locations) {
  constexpr std::string_view kFirstTags = "\x08\x0a\x10\x1a\x3a\x5a";  // Of the fields that a model can start with.
  constexpr size_t kBlockSize = 1 << 20;
  if (!IsRegularFile(path)) return;
  io::InputFile file(path);
  if (file.size() > kMaxFileSize || file.Read(0, 1).find_first_of(kFirstTags) != 0) return;
  const size_t size = weight_folder.size() + kNameSize;
  for (uint64_t offset = 0; offset < file.size(); offset += kBlockSize) {
    const std::string block = file.Read(offset, kBlockSize + size);
    for (size_t at = 0; (at = block.find(weight_folder, at)) != block.npos && at + size <= block.size(); ++at) {
      const std::string location = block.substr(at, size);
      if (location.find_first_not_of("0123456789abcdef", weight_folder.size()) == location.npos)
        locations.insert(location);
    }
  }
}

// False for a file that somebody else wrote or changed.
bool IsNamedAfterContents(const std::string &path) {
  constexpr size_t kMaxCollisions = 16;
  if (!IsRegularFile(path)) return false;
  const Blob contents = io::InputFile(path).ReadAll();
  const uint64_t hash = ContentHash({reinterpret_cast<const char *>(contents.data.get()), contents.size});
  return std::strtoull(path.c_str() + path.size() - kNameSize, nullptr, 16) - hash < kMaxCollisions;
}

void RemoveUnlessNamed(const std::string &folder, const std::string &weight_folder,
                       const std::set<std::string> &locations) try {
  if (locations.empty()) return;
  const std::string weights = folder + weight_folder, entry = weights.substr(0, weights.size() - 1);
  const io::Lock lock(weights, LOCK_EX | LOCK_NB);
  const std::vector<std::string> neighbours = io::NamesIn(folder);
  // Models elsewhere may share a folder that is a link.
  if (!lock.held() || neighbours.empty() || io::RealFile(entry) != entry) return;
  std::set<std::string> named;
  for (const std::string &name : neighbours) AddNamedWeights(folder + name, weight_folder, named);
  for (const std::string &location : locations) {
    if (named.count(location) == 0 && IsNamedAfterContents(folder + location)) unlink((folder + location).c_str());
  }
} catch (const std::exception &) {  // A file that cannot be read may need any of them.
}

}  // namespace

WeightWriter::WeightWriter(const std::string &model_path, std::string weight_folder, bool sync,
                           std::set<std::string> &created)
    : model_path_(model_path),
      folder_(io::FolderOf(io::RealFile(model_path))),
      weight_folder_(std::move(weight_folder)),
      sync_(sync),
      created_(created) {}

const std::string &WeightWriter::Add(std::string_view bytes) {
  std::string &location = locations_[{bytes.data(), bytes.size()}];
  if (location.empty()) location = Store(bytes);
  return location;
}

std::string WeightWriter::Store(std::string_view bytes) {
  if (!lock_) {
    if (!io::Resolved(model_path_).empty() && !IsRegularFile(model_path_))
      Fail({model_path_, " is no regular file, so its weights have nowhere to go"});
    CheckConfined(folder_, weight_folder_);
    io::CreateFolders(folder_ + weight_folder_);
    lock_.emplace(folder_ + weight_folder_, LOCK_SH);
  }
  for (uint64_t hash = ContentHash(bytes);; ++hash) {
    char digits[kNameSize + 1];
    std::snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    const std::string name = weight_folder_ + digits;
    if (const auto added = added_.find(name); added != added_.end()) {
      if (added->second == bytes) return name;
      continue;
    }
    CheckConfined(folder_, name);
    if (io::Resolved(folder_ + name).empty()) {
      io::AtomicFile file(folder_ + name, bytes.size());
      file.Write(bytes);
      file.Commit(sync_);
      created_.insert(name);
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

void SaveModel(const std::string &path, const std::string &weight_folder, uint64_t size,
               const std::function<void(io::AtomicFile &, WeightWriter &)> &write) {
  const std::string folder = io::FolderOf(io::RealFile(path));
  std::set<std::string> replaced, created;
  try {
    if (!io::Resolved(folder + weight_folder).empty()) AddNamedWeights(path, weight_folder, replaced);
  } catch (const std::exception &) {  // A file that cannot be read can still be replaced. Its weights stay.
  }
  try {
    io::AtomicFile file(path, size);
    WeightWriter weights(path, weight_folder, /*sync=*/file.replaces_file(), created);
    write(file, weights);
    file.Commit();
  } catch (...) {
    RemoveUnlessNamed(folder, weight_folder, created);
    throw;
  }
  RemoveUnlessNamed(folder, weight_folder, replaced);
}

}  // namespace esgen::air
