// The protobuf wire format: all of it that .air files need, and no schema.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "esgen_error.h"

namespace esgen::wire {

enum Type : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

constexpr int32_t kMaxFieldNumber = (1 << 29) - 1;

class DamageError : public Error {
 public:
  using Error::Error;
};
[[noreturn]] void Damaged(const char *cause);

uint64_t TakeLongVarint(std::string_view &bytes);
inline uint64_t TakeVarint(std::string_view &bytes) {
  if (bytes.size() < 2 || (bytes[0] & bytes[1] & 0x80) != 0) return TakeLongVarint(bytes);
  const auto first = static_cast<uint8_t>(bytes[0]), second = static_cast<uint8_t>(bytes[1]);
  bytes.remove_prefix(first < 0x80 ? 1 : 2);
  return first < 0x80 ? first : (first & 0x7FU) | uint64_t{second} << 7;
}

inline void TakeTag(std::string_view &bytes, uint32_t &number, Type &type) {
  const uint64_t tag = TakeVarint(bytes);
  if (tag >> 3 == 0 || tag >> 3 > kMaxFieldNumber) Damaged("a field has no valid number");
  number = static_cast<uint32_t>(tag >> 3);
  type = static_cast<Type>(tag & 7);
}

inline std::string_view TakeBytes(std::string_view &bytes, uint64_t size) {
  if (size > bytes.size()) Damaged("a field is cut short");
  const std::string_view taken(bytes.data(), size);
  bytes.remove_prefix(size);
  return taken;
}

// The accessors throw Error when the field has another wire type.
struct Field {
  uint32_t number;
  Type type;
  uint64_t bits;             // of any type but kBytes
  std::string_view payload;  // of kBytes
  std::string_view whole;    // the field as it stands in the message, tag included

  int64_t Int() const;
  float Float() const;
  std::string_view Bytes() const {
    if (type != kBytes) Damaged("a field that should be text or a message is a number");
    return payload;
  }
  // Repeated numbers come packed or one to a field.
  void AppendInts(std::vector<int64_t> &values) const;
  void AppendFloats(std::vector<float> &values) const;
};

// Steps through the fields of one message, as in `for (Reader field(message); field.Next();)`.
class Reader : public Field {
 public:
  explicit Reader(std::string_view message) : Field{}, rest_(message) {}
  // Throws Error on bytes that are no field.
  bool Next() {
    if (rest_.empty()) return false;
    const char *start = rest_.data();
    TakeTag(rest_, number, type);
    if (type == kBytes) {
      payload = TakeBytes(rest_, TakeVarint(rest_));
    } else if (type == kVarint) {
      bits = TakeVarint(rest_);
    } else {
      TakeFixedValue();
    }
    whole = std::string_view(start, static_cast<size_t>(rest_.data() - start));
    return true;
  }

 private:
  void TakeFixedValue();

  std::string_view rest_;
};

// The first field of that number. All zero if there is none.
Field Find(std::string_view message, uint32_t number);

using Sink = std::function<void(std::string_view)>;

// Writes every value that it is given, zeros and empty messages too: to GE, those differ from absent ones.
class Writer {
 public:
  void Int(uint32_t number, int64_t value);
  void Float(uint32_t number, float value);
  void Fixed(uint32_t number, Type type, uint64_t bits);
  void Bytes(uint32_t number, std::string_view value);
  // Like Bytes, but a large value is not copied, so it must outlive the writer's contents.
  void BorrowedBytes(uint32_t number, std::string_view value);
  template <typename Integer>
  void PackedInts(uint32_t number, const std::vector<Integer> &values) {
    if (values.empty()) return;
    Message(number, [&] {
      for (const Integer value : values) Varint(static_cast<uint64_t>(static_cast<int64_t>(value)));
    });
  }
  void PackedFloats(uint32_t number, const std::vector<float> &values);
  // The start of a field whose `size` bytes follow.
  void Header(uint32_t number, uint64_t size);
  void Raw(std::string_view encoded) {
    std::copy(encoded.begin(), encoded.end(), Room(encoded.size()));
    used_ += encoded.size();
  }

  // A nested message, made of what `body` writes.
  template <typename Body>
  void Message(uint32_t number, Body &&body) {
    const Mark mark = Begin(number);
    body();
    End(mark);
  }

  uint64_t size() const { return used_ + borrowed_size_; }
  void Clear();
  // Hands the contents to `sink` in order, and clears.
  void Flush(const Sink &sink);
  std::string Take();

 private:
  struct Mark {
    size_t offset;
    uint64_t size;
  };
  struct Borrowed {
    size_t offset;  // where in bytes_ it belongs
    std::string_view value;
  };

  Mark Begin(uint32_t number);
  void End(Mark mark);
  void Tag(uint32_t number, Type type);
  void Varint(uint64_t value);
  // Where the next `size` bytes go.
  char *Room(size_t size) {
    if (size > bytes_.size() - used_) bytes_.resize(std::max(used_ + size + 64, 2 * bytes_.size()));
    return &bytes_[used_];
  }

  std::string bytes_;  // Longer than its contents, since appending is slow for such short pieces.
  size_t used_ = 0;
  std::vector<Borrowed> borrowed_;
  uint64_t borrowed_size_ = 0;
};

}  // namespace esgen::wire
