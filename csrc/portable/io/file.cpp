#include "io/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <system_error>

#include "esgen_error.h"
#include "io/air/names.h"

namespace esgen::io {
namespace {

[[noreturn]] void FailOn(const char *action, const std::string &path) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), Concatenate({"cannot ", action, " ", path}));
}

constexpr std::string_view kTemporaryStart = ".esgen-", kTemporaryEnd = ".tmp";
constexpr size_t kTemporaryDigits = 16;
constexpr uint64_t kSmallFolder = 16 << 10;  // In bytes of names.

std::string TemporaryName() {
  std::random_device random;
  char digits[kTemporaryDigits + 1];
  std::snprintf(digits, sizeof digits, "%08x%08x", random(), random());
  return Concatenate({kTemporaryStart, digits, kTemporaryEnd});
}

bool IsTemporary(std::string_view name) {
  const size_t end = kTemporaryStart.size() + kTemporaryDigits;
  return name.substr(0, kTemporaryStart.size()) == kTemporaryStart &&
         name.find_first_not_of("0123456789abcdef", kTemporaryStart.size()) == end && name.substr(end) == kTemporaryEnd;
}

bool Flock(int descriptor, int operation) {
  while (flock(descriptor, operation) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

// Removes what killed runs left in the folder. A temporary file is locked for as long as its process uses it.
void RemoveLeftovers(const std::string &folder) {
  for (const std::string &name : NamesIn(folder)) {
    if (!IsTemporary(name)) continue;
    if (const Lock lock(folder + name, LOCK_SH | LOCK_NB); lock.held()) unlink((folder + name).c_str());
  }
}

std::string CheckedPath(std::string path) {
  if (path.empty()) Fail({"the path is empty"});
  if (path.find('\0') != std::string::npos) Fail({"the path ", air::Quoted(path), " has a null character"});
  return path;
}

}  // namespace

std::string FolderOf(const std::string &path) { return path.substr(0, path.rfind('/') + 1); }

std::string Resolved(const std::string &path) {
  const std::unique_ptr<char, void (*)(void *)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : "";
}

std::string RealFile(std::string path) {
  constexpr int kMaxLinks = 40;  // As in Linux.
  for (int link = 0; link <= kMaxLinks; ++link) {
    char target[PATH_MAX];
    const ssize_t size = readlink(path.c_str(), target, sizeof target);
    if (size <= 0) return path;
    path = (target[0] == '/' ? "" : FolderOf(path)) + std::string(target, size);
  }
  errno = ELOOP;
  FailOn("follow", path);
}

void CreateFolders(const std::string &folder) {
  for (size_t end = folder.find('/', 1); end != std::string::npos; end = folder.find('/', end + 1)) {
    const std::string part = folder.substr(0, end);
    if (access(part.c_str(), F_OK) != 0 && mkdir(part.c_str(), 0777) != 0 && errno != EEXIST) FailOn("create", part);
  }
}

std::vector<std::string> NamesIn(const std::string &folder) {
  const std::unique_ptr<DIR, int (*)(DIR *)> listing(opendir((folder + ".").c_str()), closedir);
  std::vector<std::string> names;
  while (const dirent *entry = listing ? readdir(listing.get()) : nullptr) names.emplace_back(entry->d_name);
  return names;
}

Lock::Lock(const std::string &path, int operation)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  held_ = descriptor_ >= 0 && Flock(descriptor_, operation);
}

Lock::~Lock() {
  if (descriptor_ >= 0) close(descriptor_);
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

void InputFile::Fill(char *buffer, size_t size, uint64_t offset) {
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
  Fill(reinterpret_cast<char *>(writable), size_, 0);
  return contents;
}

std::string InputFile::Read(uint64_t offset, size_t size) {
  std::string bytes(std::min<uint64_t>(size, size_ - std::min(offset, size_)), '\0');
  Fill(bytes.data(), bytes.size(), offset);
  return bytes;
}

bool InputFile::Holds(std::string_view contents) {
  constexpr size_t kBlockSize = 1 << 20;
  if (contents.size() != size_) return false;
  for (size_t offset = 0; offset < size_; offset += kBlockSize) {
    if (Read(offset, kBlockSize) != contents.substr(offset, kBlockSize)) return false;
  }
  return true;
}

AtomicFile::AtomicFile(std::string path, uint64_t size) : path_(CheckedPath(std::move(path))) {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) FailOn("write", path_);
    return;
  }
  replaces_file_ = exists;
  path_ = RealFile(path_);
  const std::string folder = FolderOf(path_);
  CreateFolders(folder);
  // Searching a large folder for each small file would make filling it quadratic.
  struct stat status = {};
  if (stat((folder + ".").c_str(), &status) == 0 && static_cast<uint64_t>(status.st_size) <= kSmallFolder + size) {
    RemoveLeftovers(folder);
  }
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  do {  // Again, if another run took the file for a leftover before it was locked.
    if (descriptor_ >= 0) close(descriptor_);
    temporary_ = folder + TemporaryName();
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0) FailOn("write", path_);
    Flock(descriptor_, LOCK_EX);
  } while (access(temporary_.c_str(), F_OK) != 0);
  if (exists) fchmod(descriptor_, mode);  // gives back what the umask took, where the file system has modes
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  close(descriptor_);
}

void AtomicFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) FailOn("write", path_);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void AtomicFile::Commit(bool sync) {
  if ((sync || replaces_file_) && fsync(descriptor_) != 0 && errno != EINVAL) FailOn("write", path_);
  // Closing reports what a network disk could not write. The lock must stay, so a copy is closed.
  if (close(dup(descriptor_)) != 0) FailOn("write", path_);
  if (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0) FailOn("write", path_);
  temporary_.clear();
}

}  // namespace esgen::io
