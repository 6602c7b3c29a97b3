// Reading a file whole, and replacing one atomically.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "core/value.h"

namespace esgen::air {

// What precedes the file's name: "a/b/" for "a/b/c", and "" for "c".
std::string FolderOf(const std::string &path);

// The absolute path without symbolic links, or "" when there is no such file.
std::string Resolved(const std::string &path);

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
  bool Holds(std::string_view contents);

 private:
  void Read(char *buffer, size_t size, uint64_t offset);

  std::string path_;
  int descriptor_;
  uint64_t size_ = 0;
  std::pair<uint64_t, uint64_t> identity_;
};

// Writes beside `path`, which changes only at Commit. Creates missing folders, follows a symbolic link and keeps
// the permissions of the file that it replaces.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  void Write(std::string_view bytes);
  // Ends the writing: what can fail for lack of space has failed by now. Waits for the disk if `sync` is set, or
  // if a file is being replaced.
  void Close(bool sync = false);
  void Commit();  // after Close
  // Only then can a power cut lose something that the caller had.
  bool replaces_file() const { return replaces_file_; }

 private:
  std::string path_;
  std::string temporary_;  // empty for a device or a pipe, which is written in place
  int descriptor_ = -1;
  bool replaces_file_ = false;
};

}  // namespace esgen::air
