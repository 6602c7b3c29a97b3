// Weights in a folder beside the real file of a model that would otherwise pass protobuf's 2 GiB: .air or ONNX.
//
// Each is named after its contents and never changes, so a model saved earlier stays whole, even one that was since
// renamed, and weights that have not changed are not written again. Saves and loads share a lock on the folder, and
// removing weights needs it for itself.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "io/file.h"

namespace esgen::air {

// A constant's attributes, when its bytes are in a file of their own.
constexpr std::string_view kLocationAttr = "location", kLengthAttr = "length", kTensorAttr = "value";

constexpr char kWeightFolder[] = "air_weight/";

class WeightWriter {
 public:
  // `weight_folder` ends in a slash. The locations of the files that it creates go to `created`.
  WeightWriter(const std::string &model_path, std::string weight_folder, bool sync, std::set<std::string> &created);

  // The `location` of these bytes, which must outlive the writer.
  const std::string &Add(std::string_view bytes);

 private:
  std::string Store(std::string_view bytes);

  std::string model_path_, folder_, weight_folder_;
  bool sync_;
  std::set<std::string> &created_;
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

// Replaces the model at `path` with what `write` writes; `size` is a guess at how much that is. Then it removes the
// weights that the replaced file named, unless a model in that folder names them. No other weights are touched: their
// model may be zipped, or lie elsewhere for a while.
void SaveModel(const std::string &path, const std::string &weight_folder, uint64_t size,
               const std::function<void(io::AtomicFile &, WeightWriter &)> &write);

}  // namespace esgen::air
