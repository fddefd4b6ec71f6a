#pragma once

#include <memory>
#include <optional>

#include "base/result.h"
#include "views/tui/screen.h"

namespace scorch::tui {

/// The terminal on standard output, taken over for as long as this lives. Keys come from the controlling terminal, so
/// standard input may be a pipe. One at a time, used by one thread.
///
/// The terminal is put back by the destructor, during Ctrl-Z, and when a signal ends the process. Signals that are
/// blocked, as by `kernel::TargetRun`, stay the caller's.
class Terminal {
 public:
  /// Whether standard output is a terminal that can move its cursor, with this process in its foreground.
  static bool available();
  static Result<std::unique_ptr<Terminal>> open();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  /// Readable when there is a key, the size has changed or the process has been continued. Then call `feed` and `draw`.
  int descriptor() const;
  /// Makes `descriptor` readable. From any thread.
  void wake() const;
  /// Gives the screen the keys that are waiting. False once it has closed or quit, or the terminal has gone.
  bool feed(Screen& screen);
  void draw(Screen& screen);

  /// Puts the terminal back ahead of the destructor. The next `draw` takes it over again.
  void restore();

  /// The whole loop, for a screen that changes only on a key.
  void run(Screen& screen);

 private:
  struct State;
  explicit Terminal(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace scorch::tui
