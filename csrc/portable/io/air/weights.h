// Constants kept in air_weight/, beside the real file of a model that would otherwise pass protobuf's 2 GiB.
//
// Each is named after its contents and never changes, so a model saved earlier stays whole, even one that was since
// renamed, and weights that have not changed are not written again. Saves and loads share a lock on the folder, and
// ReclaimWeights needs it for itself.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "io/file.h"

namespace esgen::air {

// A constant's attributes, when its bytes are in a file of their own.
constexpr std::string_view kLocationAttr = "location", kLengthAttr = "length", kTensorAttr = "value";

class WeightWriter {
 public:
  WeightWriter(const std::string &air_path, bool sync);

  // The `location` of these bytes, which must outlive the writer.
  const std::string &Add(std::string_view bytes);

 private:
  std::string Store(std::string_view bytes);

  std::string folder_;
  bool sync_;
  std::optional<io::Lock> lock_;
  std::map<std::string, std::string_view> added_;
  std::map<std::pair<const char *, size_t>, std::string> locations_;  // spares reading shared bytes again
};

class WeightReader {
 public:
  explicit WeightReader(const std::string &air_path);

  // Throws Error unless `location` leads to a file of `length` bytes within the model's folder.
  Blob Read(const std::string &location, int64_t length);

 private:
  std::string folder_, link_folder_;
  io::Lock lock_;
  // Once each, so that a small .air file cannot ask for many times the memory that its folder holds.
  std::map<std::pair<uint64_t, uint64_t>, Blob> read_;
};

// Removes the weights beside `air_path` that a save wrote and that no file in that folder names. If in doubt, none.
void ReclaimWeights(const std::string &air_path) noexcept;

}  // namespace esgen::air
