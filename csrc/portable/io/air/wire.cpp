#include "io/air/wire.h"

#include <cstring>

#include "esgen_error.h"

namespace esgen::wire {
namespace {

constexpr size_t kMaxVarintSize = 10;
constexpr size_t kMinBorrowedSize = 4096;

uint64_t TakeFixed(std::string_view &bytes, size_t size) {
  const std::string_view taken = TakeBytes(bytes, size);
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) value |= uint64_t{static_cast<uint8_t>(taken[i])} << (8 * i);
  return value;
}

float FloatFromBits(uint64_t bits) {
  const auto narrow = static_cast<uint32_t>(bits);
  float value;
  std::memcpy(&value, &narrow, sizeof value);
  return value;
}

size_t VarintSize(uint64_t value) {
  size_t size = 1;
  for (; value >= 0x80; value >>= 7) ++size;
  return size;
}

// Returns its size.
size_t PutVarint(uint64_t value, char *out) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) out[size++] = static_cast<char>(value | 0x80);
  out[size] = static_cast<char>(value);
  return size + 1;
}

uint32_t BitsOfFloat(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

void PutFixed(uint64_t bits, size_t size, char *out) {
  for (size_t i = 0; i < size; ++i) out[i] = static_cast<char>(bits >> 8 * i);
}

}  // namespace

void Damaged(const char *cause) { throw DamageError(Concatenate({"damaged, or not an .air file: ", cause})); }

int64_t Field::Int() const {
  if (type != kVarint) Damaged("a field that should be an integer is not");
  return static_cast<int64_t>(bits);
}

float Field::Float() const {
  if (type != kFixed32) Damaged("a field that should be a float is not");
  return FloatFromBits(bits);
}

void Field::AppendInts(std::vector<int64_t> &values) const {
  if (type != kBytes) return values.push_back(Int());
  for (std::string_view rest = payload; !rest.empty();) values.push_back(static_cast<int64_t>(TakeVarint(rest)));
}

void Field::AppendFloats(std::vector<float> &values) const {
  if (type != kBytes) return values.push_back(Float());
  for (std::string_view rest = payload; !rest.empty();) values.push_back(FloatFromBits(TakeFixed(rest, 4)));
}

uint64_t TakeLongVarint(std::string_view &bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < kMaxVarintSize; ++i) {
    if (i == bytes.size()) Damaged("a number is cut short");
    const auto byte = static_cast<uint8_t>(bytes[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      return value;
    }
  }
  Damaged("a number is too long");
}

void Reader::TakeFixedValue() {
  if (type != kFixed32 && type != kFixed64) Damaged("a field has no valid type");
  bits = TakeFixed(rest_, type == kFixed32 ? 4 : 8);
}

Field Find(std::string_view message, uint32_t number) {
  for (Reader field(message); field.Next();) {
    if (field.number != number) continue;
    return {number, field.type, field.type == kBytes ? 0 : field.bits, field.type == kBytes ? field.payload : "",
            field.whole};
  }
  return {};
}

void Writer::Varint(uint64_t value) { used_ += PutVarint(value, Room(kMaxVarintSize)); }

void Writer::Tag(uint32_t number, Type type) { Varint(uint64_t{number} << 3 | type); }

void Writer::Int(uint32_t number, int64_t value) {
  Tag(number, kVarint);
  Varint(static_cast<uint64_t>(value));
}

void Writer::Float(uint32_t number, float value) { Fixed(number, kFixed32, BitsOfFloat(value)); }

void Writer::Fixed(uint32_t number, Type type, uint64_t bits) {
  const size_t size = type == kFixed32 ? 4 : 8;
  Tag(number, type);
  PutFixed(bits, size, Room(size));
  used_ += size;
}

void Writer::Header(uint32_t number, uint64_t size) {
  Tag(number, kBytes);
  Varint(size);
}

void Writer::Bytes(uint32_t number, std::string_view value) {
  Header(number, value.size());
  Raw(value);
}

void Writer::BorrowedBytes(uint32_t number, std::string_view value) {
  if (value.size() < kMinBorrowedSize) return Bytes(number, value);
  Header(number, value.size());
  borrowed_.push_back({used_, value});
  borrowed_size_ += value.size();
}

void Writer::PackedFloats(uint32_t number, const std::vector<float> &values) {
  if (values.empty()) return;
  Header(number, 4 * values.size());
  for (const float value : values) {
    PutFixed(BitsOfFloat(value), 4, Room(4));
    used_ += 4;
  }
}

// Leaves one byte for the length, which is enough for most messages; End widens it for the others.
Writer::Mark Writer::Begin(uint32_t number) {
  Header(number, 0);
  return {used_, size()};
}

void Writer::End(Mark mark) {
  const uint64_t length = size() - mark.size;
  if (const size_t extra = VarintSize(length) - 1) {
    Room(extra);
    std::memmove(&bytes_[mark.offset + extra], &bytes_[mark.offset], used_ - mark.offset);
    used_ += extra;
    for (size_t i = borrowed_.size(); i > 0 && borrowed_[i - 1].offset >= mark.offset; --i) {
      borrowed_[i - 1].offset += extra;
    }
  }
  PutVarint(length, &bytes_[mark.offset - 1]);
}

void Writer::Clear() {
  used_ = 0;
  borrowed_.clear();
  borrowed_size_ = 0;
}

void Writer::Flush(const Sink &sink) {
  size_t done = 0;
  for (const Borrowed &borrowed : borrowed_) {
    sink(std::string_view(bytes_).substr(done, borrowed.offset - done));
    sink(borrowed.value);
    done = borrowed.offset;
  }
  sink(std::string_view(bytes_).substr(done, used_ - done));
  Clear();
}

std::string Writer::Take() {
  std::string contents;
  contents.reserve(size());
  Flush([&](std::string_view part) { contents.append(part); });
  return contents;
}

}  // namespace esgen::wire
