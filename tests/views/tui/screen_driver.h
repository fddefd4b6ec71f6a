// Types on a screen and reads it, without a terminal.
#pragma once

#include <string>
#include <string_view>

#include "views/tui/screen.h"

namespace scorch::test {

inline void type(tui::Screen& screen, std::u32string_view keys) {
  for (const char32_t character : keys) {
    screen.press(tui::key(character));
  }
}

/// With runs of spaces as one, so that tests do not depend on the width of columns.
inline std::string squeezed(const tui::Line& line) {
  std::string text;
  for (const char character : line.text()) {
    if (character != ' ' || (!text.empty() && text.back() != ' ')) text += character;
  }
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

inline std::string shown(tui::Screen& screen, tui::Size size = {}) {
  std::string text;
  for (const tui::Line& line : screen.draw(size)) {
    text += squeezed(line) + '\n';
  }
  return text;
}

inline std::string selected_line(tui::Screen& screen, tui::Size size = {}) {
  for (const tui::Line& line : screen.draw(size)) {
    if (line.fill == tui::Fill::selected) return squeezed(line);
  }
  return {};
}

}  // namespace scorch::test
