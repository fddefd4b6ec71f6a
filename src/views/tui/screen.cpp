#include "views/tui/screen.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/wrapping.h"

namespace scorch::tui {

Line Line::of(std::string text, Tone tone, Fill fill) {
  return {.spans = {{std::move(text), tone}}, .fill = fill};
}

Line& Line::add(std::string text, Tone tone) {
  spans.push_back({std::move(text), tone});
  return *this;
}

std::string Line::text() const {
  std::string whole;
  for (const Span& span : spans) {
    whole += span.text;
  }
  return whole;
}

bool Cursor::move(Key pressed, size_t count) {
  const size_t last = std::max<size_t>(count, 1) - 1;
  index_ = std::min(index_, last);
  if (pressed == Key::up || pressed == key('k')) {
    index_ -= std::min<size_t>(index_, 1);
  } else if (pressed == Key::down || pressed == key('j')) {
    index_ = std::min(index_ + 1, last);
  } else if (pressed == Key::page_up) {
    index_ -= std::min(index_, page_);
    first_ -= std::min(first_, page_);
  } else if (pressed == Key::page_down) {
    index_ = std::min(index_ + page_, last);
    first_ += page_;
  } else if (pressed == Key::home) {
    index_ = 0;
  } else if (pressed == Key::end) {
    index_ = last;
  } else {
    return false;
  }
  return true;
}

void Cursor::center(size_t index) {
  index_ = index;
  centering_ = true;
}

size_t Cursor::scroll(size_t count, size_t height) {
  page_ = std::max<size_t>(height, 1);
  index_ = std::min(index_, std::max<size_t>(count, 1) - 1);
  if (std::exchange(centering_, false)) first_ = index_ - std::min(index_, page_ / 2);
  first_ = std::min({first_, index_, count - std::min(count, page_)});
  if (index_ >= first_ + page_) first_ = index_ + 1 - page_;
  return first_;
}

Lines wrapped(std::string_view text, size_t width, Tone tone) {
  Lines lines;
  for (const std::string& line : wrap_words(text, width)) {
    lines.push_back(Line::of(shortened(line, width), tone));
  }
  return lines;
}

Lines with_footer(Lines lines, Line footer, Size size) {
  lines.resize(std::max<size_t>(size.height, 1) - 1);
  lines.push_back(std::move(footer));
  return lines;
}

}  // namespace scorch::tui
