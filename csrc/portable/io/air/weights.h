// Constants kept in files beside an .air file that would otherwise pass protobuf's 2 GiB.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "io/file.h"

namespace esgen::air {

// Names each file after its contents and never changes or removes one. An .air file saved earlier therefore stays
// whole, even one that was since renamed, and weights that have not changed are not written again.
class WeightWriter {
 public:
  WeightWriter(const std::string &air_path, bool sync) : folder_(FolderOf(air_path)), sync_(sync) {}

  // The `location` of these bytes, which must outlive the writer.
  const std::string &Add(std::string_view bytes);
  void Commit();

 private:
  std::string Store(std::string_view bytes);

  std::string folder_;
  bool sync_;
  std::map<std::string, std::string_view> added_;
  std::map<std::pair<const char *, size_t>, std::string> locations_;  // spares reading shared bytes again
  std::vector<std::unique_ptr<AtomicFile>> new_files_;
};

class WeightReader {
 public:
  explicit WeightReader(const std::string &air_path) : folder_(FolderOf(air_path)) {}

  // Throws Error unless `location` leads to a file of `length` bytes within the folder.
  Blob Read(const std::string &location, int64_t length);

 private:
  std::string folder_;
  // Once each, so that a small .air file cannot ask for many times the memory that its folder holds.
  std::map<std::pair<uint64_t, uint64_t>, Blob> read_;
};

}  // namespace esgen::air
