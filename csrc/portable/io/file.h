// Reading a file, and replacing one in one step, by the rule that generator/gen_esb/output states.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/value.h"

namespace esgen::io {

// What precedes the file's name: "a/b/" for "a/b/c", and "" for "c".
std::string FolderOf(const std::string &path);

// The absolute path without symbolic links, or "" when there is no such file.
std::string Resolved(const std::string &path);

// Where a symbolic link leads, even if nothing is there yet. Any other path as it is.
std::string RealFile(std::string path);

// Creates what is missing of a path that ends in a slash.
void CreateFolders(const std::string &folder);

// Empty if the folder cannot be read.
std::vector<std::string> NamesIn(const std::string &folder);

// A lock on a file or a folder, if there is one that can be locked. The kernel frees it when the process dies.
class Lock {
 public:
  // `operation` is flock's.
  Lock(const std::string &path, int operation);
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;
  ~Lock();

  bool held() const { return held_; }

 private:
  int descriptor_;
  bool held_ = false;
};

// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile &) = delete;
  InputFile &operator=(const InputFile &) = delete;
  ~InputFile();

  uint64_t size() const { return size_; }
  // Device and inode: equal for two paths to one file.
  std::pair<uint64_t, uint64_t> identity() const { return identity_; }
  Blob ReadAll();
  // Less than `size` bytes at the end of the file.
  std::string Read(uint64_t offset, size_t size);
  bool Holds(std::string_view contents);
  void Fill(char *buffer, size_t size, uint64_t offset);

 private:
  std::string path_;
  int descriptor_;
  uint64_t size_ = 0;
  std::pair<uint64_t, uint64_t> identity_;
};

// Writes beside `path`, which changes only at Commit. Creates missing folders, follows a symbolic link and keeps
// the permissions of the file that it replaces.
class AtomicFile {
 public:
  // `size` is that of the content, where it is known.
  explicit AtomicFile(std::string path, uint64_t size = INT64_MAX);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  void Write(std::string_view bytes);
  // Waits for the disk if `sync` is set, or if a file is being replaced.
  void Commit(bool sync = false);
  // Only then can a power cut lose something that the caller had.
  bool replaces_file() const { return replaces_file_; }

 private:
  std::string path_;
  std::string temporary_;  // empty for a device or a pipe, which is written in place
  int descriptor_ = -1;
  bool replaces_file_ = false;
};

}  // namespace esgen::io
