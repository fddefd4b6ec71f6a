// What editors and shells on other systems do to a copy of a text file of symbols.
#pragma once

#include <string_view>

namespace scorch::symbols {

inline constexpr std::string_view utf8_byte_order_mark = "\xef\xbb\xbf";
/// Follows a file's path in a message.
inline constexpr std::string_view utf16_advice = "is in UTF-16. Convert it with `iconv -f UTF-16 -t UTF-8`";

/// Goes by the byte order mark, which Windows always writes.
inline bool is_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}

}  // namespace scorch::symbols
