// Reading untrusted bytes, and writing our own.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace scorch {

using Bytes = std::span<const uint8_t>;
using ByteBuffer = std::vector<uint8_t>;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The text of a NUL-padded field.
inline std::string_view text_before_nul(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  return text.substr(0, text.find('\0'));
}

/// Reads a value at any alignment. The caller has checked the bounds.
template <class T>
T load_unaligned(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
void store_unaligned(uint8_t* at, const T& value) {
  std::memcpy(at, &value, sizeof value);
}

template <class T>
requires std::is_integral_v<T>
constexpr T byte_swapped(T value) {
  if constexpr (sizeof(T) == 8) return static_cast<T>(__builtin_bswap64(static_cast<uint64_t>(value)));
  if constexpr (sizeof(T) == 4) return static_cast<T>(__builtin_bswap32(static_cast<uint32_t>(value)));
  if constexpr (sizeof(T) == 2) return static_cast<T>(__builtin_bswap16(static_cast<uint16_t>(value)));
  return value;
}

/// 64-bit words at any alignment, such as a call chain inside a record.
class Words {
 public:
  Words() = default;
  explicit Words(Bytes bytes) : data_(bytes.data()), size_(bytes.size() / 8) {}
  explicit Words(std::span<const uint64_t> words)
      : data_(reinterpret_cast<const uint8_t*>(words.data())), size_(words.size()) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  uint64_t operator[](size_t index) const { return load_unaligned<uint64_t>(data_ + index * 8); }
  Bytes bytes() const { return {data_, size_ * 8}; }

 private:
  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

/// Reads untrusted bytes with bounds checks. A read past the end returns zero or an empty value, and `ok()` stays false
/// from then on. So a parser need only check `ok()` after a series of reads, and in each loop whose count came from the
/// input.
class ByteCursor {
 public:
  explicit ByteCursor(Bytes bytes, bool swap_integers = false) : bytes_(bytes), swap_(swap_integers) {}

  bool ok() const { return ok_; }
  bool at_end() const { return position_ == bytes_.size(); }
  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  Bytes rest() const { return bytes_.subspan(position_); }

  void fail() {
    ok_ = false;
    position_ = bytes_.size();
  }

  void seek(uint64_t position) {
    if (position > bytes_.size() || !ok_) return fail();
    position_ = position;
  }

  Bytes bytes(uint64_t count) {
    if (count > remaining()) [[unlikely]] {
      fail();
      return {};
    }
    position_ += count;
    return bytes_.subspan(position_ - count, count);
  }

  /// `count` items of `item_size` bytes, safe against overflow of the product.
  Bytes items(uint64_t count, uint64_t item_size) {
    uint64_t size = 0;
    return bytes(__builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
  }

  Words words(uint64_t count) { return Words(items(count, 8)); }
  void skip(uint64_t count) { bytes(count); }

  template <class T>
  T read() {
    if (sizeof(T) > remaining()) [[unlikely]] {
      fail();
      return T{};
    }
    const T value = load_unaligned<T>(bytes_.data() + position_);
    position_ += sizeof(T);
    if constexpr (std::is_integral_v<T>) {
      if (swap_) return byte_swapped(value);
    }
    return value;
  }

  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }
  int32_t i32() { return read<int32_t>(); }

  uint64_t uleb128() {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const uint8_t byte = u8();
      if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

  int64_t sleb128() {
    const size_t start = position_;
    const uint64_t value = uleb128();
    const size_t bits = (position_ - start) * 7;
    if (bits == 0 || bits >= 64) return static_cast<int64_t>(value);
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
  }

  /// A ULEB128 size, followed by that many bytes.
  Bytes counted_bytes() { return bytes(uleb128()); }

  /// Text up to a NUL, which must be there and is consumed.
  std::string_view c_string() {
    const std::string_view text = text_before_nul(rest());
    skip(text.size() + 1);
    return ok_ ? text : std::string_view();
  }

 private:
  Bytes bytes_;
  size_t position_ = 0;
  bool swap_;
  bool ok_ = true;
};

/// Appends an unsigned LEB128 number to a `ByteBuffer` or a string.
template <class Buffer>
void append_uleb128(Buffer& buffer, uint64_t value) {
  using Byte = typename Buffer::value_type;
  for (; value >= 0x80; value >>= 7) {
    buffer.push_back(static_cast<Byte>(value | 0x80));
  }
  buffer.push_back(static_cast<Byte>(value));
}

/// Appends values to a buffer in this machine's byte order.
class ByteWriter {
 public:
  explicit ByteWriter(ByteBuffer& buffer) : buffer_(buffer) {}

  size_t size() const { return buffer_.size(); }

  template <class T>
  void write(const T& value) {
    std::memcpy(grow(sizeof value), &value, sizeof value);
  }
  void u8(uint8_t value) { buffer_.push_back(value); }
  void u16(uint16_t value) { write(value); }
  void u32(uint32_t value) { write(value); }
  void u64(uint64_t value) { write(value); }
  void i32(int32_t value) { write(value); }

  void bytes(Bytes bytes) { buffer_.insert(buffer_.end(), bytes.begin(), bytes.end()); }
  void zeros(size_t count) { grow(count); }

  void c_string(std::string_view text) {
    bytes(as_bytes(text));
    u8(0);
  }

  void counted_bytes(Bytes content) {
    uleb128(content.size());
    bytes(content);
  }

  void uleb128(uint64_t value) { append_uleb128(buffer_, value); }

  void sleb128(int64_t value) {
    for (; value < -64 || value > 63; value >>= 7) {
      u8(static_cast<uint8_t>(value | 0x80));
    }
    u8(static_cast<uint8_t>(value & 0x7f));
  }

  /// Overwrites what was written at `position`, such as a size that is known only afterwards.
  template <class T>
  void patch(size_t position, const T& value) {
    store_unaligned(buffer_.data() + position, value);
  }

 private:
  uint8_t* grow(size_t count) {
    buffer_.resize(buffer_.size() + count);
    return buffer_.data() + buffer_.size() - count;
  }

  ByteBuffer& buffer_;
};

}  // namespace scorch
