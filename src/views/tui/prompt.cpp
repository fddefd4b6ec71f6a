#include "views/tui/prompt.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace scorch::tui {
namespace {

void append_utf8(std::string& text, char32_t character) {
  if (character < 0x80) return text.push_back(static_cast<char>(character));
  const int tail = 1 + (character >= 0x800 ? 1 : 0) + (character >= 0x10000 ? 1 : 0);
  text.push_back(static_cast<char>(0xff80U >> tail | character >> (6 * tail)));
  for (int index = tail - 1; index >= 0; --index) {
    text.push_back(static_cast<char>(0x80 | (character >> (6 * index) & 0x3f)));
  }
}

void drop_last_character(std::string& text) {
  while (!text.empty() && (text.back() & 0xc0) == 0x80) {
    text.pop_back();
  }
  if (!text.empty()) text.pop_back();
}

}  // namespace

void StatusLine::ask(std::string question, OnAnswer on_answer) {
  *this = {};
  question_ = std::move(question);
  on_answer_ = std::move(on_answer);
}

void StatusLine::ask_as_typed(std::string question, OnAnswer on_change) {
  ask(std::move(question), std::move(on_change));
  as_typed_ = true;
}

bool StatusLine::press(Key pressed) {
  message_.clear();
  if (!asking()) return false;
  if (pressed == Key::escape) {
    answer_.clear();
  } else if (pressed == Key::backspace) {
    drop_last_character(answer_);
  } else if (character_of(pressed) >= ' ') {
    append_utf8(answer_, character_of(pressed));
  }
  if (as_typed_ || (pressed == Key::enter && !answer_.empty())) {
    if (const Result<> taken = on_answer_(answer_); !taken) message_ = taken.error().message;
  }
  if (pressed == Key::enter || pressed == Key::escape) on_answer_ = nullptr;
  return true;
}

Line StatusLine::line(const std::vector<std::string>& hints, size_t width) const {
  if (asking() || !message_.empty()) {
    const std::string text = asking() ? question_ + answer_ + "_" : message_;
    return Line::of(shortened(printable(text), width), Tone::plain, Fill::selected);
  }
  std::string text;
  for (const std::string& hint : hints) {
    if (text.size() + hint.size() <= width) text += hint + "  ";
  }
  return Line::of(text, Tone::plain, Fill::bar);
}

Line help_line(const KeyHelp& help) {
  Line line = Line::of(" " + padded(help.keys, 14), Tone::strong);
  return line.add(padded(help.effect, 46)).add(printable(help.value), Tone::warm);
}

bool only_closes_help(Key pressed) {
  return pressed == Key::escape || pressed == Key::left || pressed == Key::backspace || pressed == key('?');
}

Lines HelpScreen::draw(Size size) {
  Lines lines;
  for (const std::string& note : notes_) {
    std::ranges::move(wrapped(printable(note), size.width, Tone::warning), std::back_inserter(lines));
  }
  std::ranges::transform(keys_, std::back_inserter(lines), help_line);
  page_ = std::max<size_t>(size.height, 2) - 1;
  first_ = std::min(first_, lines.size() - std::min(lines.size(), page_));
  lines.erase(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(first_));
  const char* hint =
      lines.size() > page_ ? "Down shows more. Esc goes back, and other keys act" : "Esc goes back, and other keys act";
  return with_footer(std::move(lines), Line::of(hint, Tone::plain, Fill::bar), size);
}

Reaction HelpScreen::press(Key pressed) {
  if (pressed == Key::down || pressed == Key::page_down) {
    first_ += page_;
  } else if (pressed == Key::up || pressed == Key::page_up) {
    first_ -= std::min(first_, page_);
  } else {
    return only_closes_help(pressed) ? Reaction::close : Reaction::ignored;
  }
  return Reaction::handled;
}

}  // namespace scorch::tui
