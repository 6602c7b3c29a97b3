#include "io/air/weights.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "esgen_error.h"
#include "io/air/names.h"

namespace esgen::air {
namespace {

constexpr char kWeightFolder[] = "air_weight/";

// Only names a file: Store compares the bytes. Not std::hash, since the name must be the same on every machine.
uint64_t ContentHash(std::string_view bytes) {
  uint64_t hash = bytes.size();
  const auto mix = [&hash](const char *data, size_t size) {
    uint64_t word = 0;
    std::memcpy(&word, data, size);
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 32;
  };
  for (; bytes.size() > 8; bytes.remove_prefix(8)) mix(bytes.data(), 8);
  mix(bytes.data(), bytes.size());
  return hash;
}

// Judged after following symbolic links. A path that leads nowhere is left to fail when it is opened.
void CheckConfined(const std::string &folder, const std::string &location) {
  std::string root = Resolved(folder + ".");
  if (root != "/") root += '/';
  const std::string target = Resolved(folder + location);
  const bool climbs = ("/" + location + "/").find("/../") != std::string::npos;
  if (location[0] == '/' || climbs || (!target.empty() && (target + "/").compare(0, root.size(), root) != 0)) {
    Fail({"the weights at ", Quoted(location), " lie outside the folder of the .air file"});
  }
}

}  // namespace

const std::string &WeightWriter::Add(std::string_view bytes) {
  std::string &location = locations_[{bytes.data(), bytes.size()}];
  if (location.empty()) location = Store(bytes);
  return location;
}

std::string WeightWriter::Store(std::string_view bytes) {
  for (uint64_t hash = ContentHash(bytes);; ++hash) {
    char name[sizeof kWeightFolder + 16];
    std::snprintf(name, sizeof name, "%s%016" PRIx64, kWeightFolder, hash);
    if (const auto added = added_.find(name); added != added_.end()) {
      if (added->second == bytes) return name;
      continue;
    }
    CheckConfined(folder_, kWeightFolder);
    CheckConfined(folder_, name);
    if (Resolved(folder_ + name).empty()) {
      new_files_.push_back(std::make_unique<AtomicFile>(folder_ + name));
      new_files_.back()->Write(bytes);
      new_files_.back()->Close(sync_);
    } else if (!InputFile(folder_ + name).Holds(bytes)) {
      continue;
    }
    added_.emplace(name, bytes);
    return name;
  }
}

void WeightWriter::Commit() {
  for (const auto &file : new_files_) file->Commit();
}

Blob WeightReader::Read(const std::string &location, int64_t length) {
  CheckConfined(folder_, location);
  InputFile file(folder_ + location);
  if (file.size() != static_cast<uint64_t>(length)) {
    Fail({"the weights at ", Quoted(location), " have ", file.size(), " bytes instead of ", length});
  }
  Blob &contents = read_[file.identity()];
  if (!contents.data) contents = file.ReadAll();
  return contents;
}

}  // namespace esgen::air
