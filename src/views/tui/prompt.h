// The small parts that screens share: a line of input, and the page of keys.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "views/tui/screen.h"

namespace scorch::tui {

/// The last line of a screen. It asks for a value, or shows a message until the next key.
class StatusLine {
 public:
  using OnAnswer = std::function<Result<>(const std::string&)>;

  /// `on_answer` is called on Enter, and its error is shown.
  void ask(std::string question, OnAnswer on_answer);
  /// `on_change` is called after every key; Escape gives it an empty text.
  void ask_as_typed(std::string question, OnAnswer on_change);
  void say(std::string message) { message_ = std::move(message); }

  /// Returns true if a question was open and consumed the key.
  bool press(Key pressed);
  bool asking() const { return bool{on_answer_}; }
  bool has_message() const { return !message_.empty(); }
  /// Without a question or a message, as many of `hints` as fit.
  Line line(const std::vector<std::string>& hints, size_t width) const;

 private:
  std::string question_;
  std::string answer_;
  std::string message_;
  OnAnswer on_answer_;
  bool as_typed_ = false;
};

struct KeyHelp {
  std::string keys;
  std::string effect;
  /// The setting as it is now, if the key has one.
  std::string value;
};

Line help_line(const KeyHelp& help);

/// Whether a key does nothing but close a page of help. Any other also does what it would have done without the page.
bool only_closes_help(Key pressed);

/// Scrolls if it must. For any other key it gives `close`, or `ignored` if the screen behind it should also act.
class HelpScreen final : public Screen {
 public:
  explicit HelpScreen(std::vector<KeyHelp> keys, std::vector<std::string> notes = {})
      : keys_(std::move(keys)), notes_(std::move(notes)) {}

  Lines draw(Size size) override;
  Reaction press(Key pressed) override;

 private:
  std::vector<KeyHelp> keys_;
  std::vector<std::string> notes_;
  size_t first_ = 0;
  size_t page_ = 1;
};

}  // namespace scorch::tui
