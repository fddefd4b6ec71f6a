// What a full-screen view is, without a terminal: keys in, styled lines out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_style.h"

namespace scorch::tui {

/// A character's code point, or one of these.
enum class Key : char32_t {
  tab = '\t',
  enter = '\n',
  escape = 0x1b,
  backspace = 0x7f,
  up = 0x110000,
  down,
  left,
  right,
  page_up,
  page_down,
  home,
  end,
  back_tab,
  other,
};

constexpr Key key(char32_t character) {
  return static_cast<Key>(character);
}
/// For a `switch` over letters; 0 for the keys that have no character.
constexpr char32_t character_of(Key pressed) {
  return pressed < Key::up ? static_cast<char32_t>(pressed) : 0;
}

struct Size {
  size_t width = 80;
  size_t height = 24;
};

/// A background colour. `bar` is for titles and key hints, and the `flame_` ones are for the boxes of a flame graph.
enum class Fill : uint8_t { none, bar, selected, flame_red, flame_orange, flame_yellow, flame_kernel };

struct Span {
  /// Printable: see base/text.h.
  std::string text;
  Tone tone = Tone::plain;
  /// In place of the line's own.
  Fill fill = Fill::none;
};

/// The terminal cuts it at its right edge.
struct Line {
  std::vector<Span> spans;
  /// Reaches to the right edge.
  Fill fill = Fill::none;

  static Line of(std::string text, Tone tone = Tone::plain, Fill fill = Fill::none);
  Line& add(std::string text, Tone tone = Tone::plain);
  std::string text() const;
};
using Lines = std::vector<Line>;

enum class Reaction : uint8_t { handled, ignored, close, quit };

/// Used by one thread.
class Screen {
 public:
  virtual ~Screen() = default;

  /// At most `size.height` lines. Any size may come, down to 1 by 1.
  virtual Lines draw(Size size) = 0;
  /// `close` goes back to the screen that opened this one, and `quit` leaves the program.
  virtual Reaction press(Key pressed) = 0;
};

/// The selected row of a list, and the part of the list that is in view.
class Cursor {
 public:
  /// Follows the arrows, j and k, the paging keys, Home and End. False for any other key.
  bool move(Key pressed, size_t count);
  void select(size_t index) { index_ = index; }
  /// Selects a row, and has the next `scroll` put it in the middle.
  void center(size_t index);
  /// Keeps the selection inside the list and in view. Returns the first row to show.
  size_t scroll(size_t count, size_t height);

  size_t index() const { return index_; }

 private:
  size_t index_ = 0;
  size_t first_ = 0;
  size_t page_ = 20;
  bool centering_ = false;
};

/// Printable text broken at spaces into lines of at most `width` columns.
Lines wrapped(std::string_view text, size_t width, Tone tone = Tone::plain);

/// Cuts or pads `lines` so that `footer` is the last line of the screen.
Lines with_footer(Lines lines, Line footer, Size size);

}  // namespace scorch::tui
