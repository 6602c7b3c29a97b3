#include "io/air/stream.h"

#include <algorithm>

namespace esgen::wire {

void Source::MoveTo(Extent part) {
  constexpr uint64_t kWindowSize = 128 << 10;
  const size_t size = std::max(part.size(), std::min(kWindowSize, size_ - part.begin));
  window_ = {};
  if (size > capacity_) {
    buffer_.reset();
    capacity_ = 0;
    buffer_.reset(new char[size]);
    capacity_ = size;
  }
  file_->Fill(buffer_.get(), size, start_ = part.begin);
  window_ = {buffer_.get(), size};
}

bool Stream::Next() {
  constexpr uint64_t kLongestStart = 20;  // A tag, and a length or a number.
  field_.begin = field_.end;
  if (field_.begin == end_) return false;
  const std::string_view start = source_.At({field_.begin, std::min(field_.begin + kLongestStart, end_)});
  std::string_view rest = start;
  TakeTag(rest, number, type_);
  if (type_ != kBytes) {
    Reader field(start);
    field.Next();
    field_.end += field.whole.size();
    return true;
  }
  const uint64_t size = TakeVarint(rest);
  content_begin_ = field_.begin + (start.size() - rest.size());
  if (size > end_ - content_begin_) Damaged("a field is cut short");
  field_.end = content_begin_ + size;
  return true;
}

Field Stream::Read() {
  Reader field(source_.At(field_));
  field.Next();
  return field;
}

Extent Stream::Content() const {
  if (type_ != kBytes) Damaged("a field that should be text or a message is a number");
  return {content_begin_, field_.end};
}

}  // namespace esgen::wire
