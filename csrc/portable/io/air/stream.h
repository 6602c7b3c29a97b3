// Reading the fields of a large message without holding all of it, which is also faster: the bytes stay in the cache.
#pragma once

#include <memory>
#include <string_view>

#include "io/air/wire.h"
#include "io/file.h"

namespace esgen::wire {

struct Extent {
  uint64_t begin, end;
  uint64_t size() const { return end - begin; }
};

// Bytes in memory, or a file that is seen through a window.
class Source {
 public:
  explicit Source(std::string_view bytes) : size_(bytes.size()), window_(bytes) {}
  explicit Source(io::InputFile &file) : file_(&file), size_(file.size()) {}

  Extent whole() const { return {0, size_}; }
  // Valid until the next call.
  std::string_view At(Extent part) {
    if (part.begin < start_ || part.end > start_ + window_.size()) MoveTo(part);
    return {window_.data() + (part.begin - start_), part.size()};
  }

 private:
  void MoveTo(Extent part);

  io::InputFile *file_ = nullptr;
  uint64_t size_, start_ = 0;
  std::string_view window_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
};

// Like Reader, but a field's content is read only on request.
class Stream {
 public:
  Stream(Source &source, Extent message) : source_(source), field_{message.begin, message.begin}, end_(message.end) {}

  bool Next();
  // Valid until the source is next used.
  Field Read();
  // Of a message, for another Stream.
  Extent Content() const;

  uint32_t number = 0;

 private:
  Source &source_;
  Extent field_;
  uint64_t end_, content_begin_ = 0;
  Type type_ = kVarint;
};

}  // namespace esgen::wire
