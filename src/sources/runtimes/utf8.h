// Runtimes keep names in encodings of their own, and recordings hold UTF-8.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace scorch::runtimes {

inline void append_utf8(uint32_t character, std::string& text) {
  const int continuations = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  constexpr std::array<uint32_t, 4> first_bits = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(first_bits[static_cast<size_t>(continuations)] | character >> (6 * continuations));
  for (int rest = continuations - 1; rest >= 0; --rest) {
    text += static_cast<char>(0x80 | ((character >> (6 * rest)) & 0x3f));
  }
}

}  // namespace scorch::runtimes
