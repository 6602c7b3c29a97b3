#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "esgen_error.h"
#include "io/air/names.h"

namespace esgen::air {
namespace {

[[noreturn]] void FailOn(const char *action, const std::string &path) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), Concatenate({"cannot ", action, " ", path}));
}

void CreateFolders(const std::string &folder) {
  for (size_t end = folder.find('/', 1); end != std::string::npos; end = folder.find('/', end + 1)) {
    const std::string part = folder.substr(0, end);
    if (access(part.c_str(), F_OK) != 0 && mkdir(part.c_str(), 0777) != 0 && errno != EEXIST) FailOn("create", part);
  }
}

std::string CheckedPath(std::string path) {
  if (path.empty()) Fail({"the path is empty"});
  if (path.find('\0') != std::string::npos) Fail({"the path ", Quoted(path), " has a null character"});
  return path;
}

}  // namespace

std::string FolderOf(const std::string &path) { return path.substr(0, path.rfind('/') + 1); }

std::string Resolved(const std::string &path) {
  const std::unique_ptr<char, void (*)(void *)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : "";
}

// O_NONBLOCK, because opening a pipe would otherwise wait for a writer.
InputFile::InputFile(std::string path)
    : path_(CheckedPath(std::move(path))), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) FailOn("read", path_);
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    Fail({"cannot read ", path_, ": not a regular file"});
  }
  size_ = static_cast<uint64_t>(status.st_size);
  identity_ = {status.st_dev, status.st_ino};
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::Read(char *buffer, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(descriptor_, buffer + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0) Fail({"cannot read ", path_, ": it shrank while it was being read"});
    if (count < 0 && errno != EINTR) FailOn("read", path_);
    if (count > 0) done += static_cast<size_t>(count);
  }
}

Blob InputFile::ReadAll() {
  uint8_t *writable;
  Blob contents = Blob::Allocate(size_, writable);
  Read(reinterpret_cast<char *>(writable), size_, 0);
  return contents;
}

bool InputFile::Holds(std::string_view contents) {
  if (contents.size() != size_) return false;
  std::string block;
  for (size_t offset = 0; offset < size_; offset += block.size()) {
    const std::string_view expected = contents.substr(offset, size_t{1} << 20);
    block.resize(expected.size());
    Read(block.data(), block.size(), offset);
    if (block != expected) return false;
  }
  return true;
}

AtomicFile::AtomicFile(std::string path) : path_(CheckedPath(std::move(path))) {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) FailOn("write", path_);
    return;
  }
  replaces_file_ = exists;
  if (const std::string target = Resolved(path_); !target.empty()) path_ = target;
  const std::string folder = FolderOf(path_);
  CreateFolders(folder);
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  // The address tells this process's open files apart; the attempt steps over what a killed process left.
  const std::string stem = folder + "esgen-" + std::to_string(getpid()) + "-" +
                           std::to_string(reinterpret_cast<uintptr_t>(this) % 1000003) + "-";
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = stem + std::to_string(attempt) + ".tmp";
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) FailOn("write", path_);
  }
  if (exists) fchmod(descriptor_, mode);  // gives back what the umask took, where the file system has modes
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) FailOn("write", path_);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void AtomicFile::Close(bool sync) {
  if ((sync || replaces_file_) && fsync(descriptor_) != 0 && errno != EINVAL) FailOn("write", path_);
  if (close(std::exchange(descriptor_, -1)) != 0) FailOn("write", path_);
}

void AtomicFile::Commit() {
  if (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0) FailOn("write", path_);
  temporary_.clear();
}

}  // namespace esgen::air
