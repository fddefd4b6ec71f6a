#include "views/tui/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/file.h"
#include "base/ids.h"
#include "base/text.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

// Declared here because term.h defines hundreds of macros with everyday names.
extern "C" {
struct term;
int setupterm(const char* name, int descriptor, int* error);
term* set_curterm(term* terminal);
int del_curterm(term* terminal);
}

namespace scorch::tui {
namespace {

constexpr std::array noted_signals{SIGWINCH, SIGTSTP, SIGCONT};
constexpr std::array fatal_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

/// What signal handlers need. They cannot call curses, and can reach this only through a global.
struct HandlerState {
  FileDescriptor wake;
  std::atomic<bool> suspend = false;
  termios modes{};
  std::string leave;
};
std::atomic<HandlerState*> handler_state;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void note_signal(int number) {
  const int saved = errno;
  if (HandlerState* state = handler_state) {
    if (number == SIGTSTP) state->suspend = true;
    eventfd_write(state->wake.get(), 1);
  }
  errno = saved;
}

void restore_and_die(int number) {
  if (const HandlerState* state = handler_state) {
    [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, state->leave.data(), state->leave.size());
    tcsetattr(STDOUT_FILENO, TCSANOW, &state->modes);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

std::string capability(const char* name) {
  const char* text = tigetstr(name);
  return text == nullptr ? "" : text;
}

/// In order: the tones that have a colour, and the fills from `bar` on.
enum ColorPair : uint8_t { warm_pair = 1, hot_pair, warning_pair, first_fill_pair };

bool start_colors() {
  const char* refused = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): nothing sets any
  if ((refused != nullptr && *refused != 0) || !has_colors() || start_color() == ERR) return false;
  const short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
  init_pair(warm_pair, COLOR_GREEN, background);
  init_pair(hot_pair, COLOR_RED, background);
  init_pair(warning_pair, COLOR_YELLOW, background);
  using Fills = std::array<short, 6>;
  constexpr Fills rich{250, 117, 203, 209, 221, 146};
  constexpr Fills basic{COLOR_WHITE, COLOR_CYAN, COLOR_RED, COLOR_MAGENTA, COLOR_YELLOW, COLOR_GREEN};
  for (short pair = first_fill_pair; const short color : COLORS >= 256 ? rich : basic) {
    init_pair(pair++, COLOR_BLACK, color);
  }
  return true;
}

void set_style(Tone tone, Fill fill, bool colors) {
  attr_t attributes = A_NORMAL;
  int pair = 0;
  if (fill != Fill::none && colors) {
    pair = first_fill_pair + scorch::raw(fill) - scorch::raw(Fill::bar);
  } else if (fill != Fill::none) {
    attributes = fill <= Fill::selected ? A_REVERSE : A_UNDERLINE;
  } else if (tone >= Tone::warm && colors) {
    pair = warm_pair + scorch::raw(tone) - scorch::raw(Tone::warm);
  } else if (tone != Tone::plain && tone != Tone::warm) {
    attributes = tone == Tone::faint ? A_DIM : A_BOLD;
  }
  wattr_set(stdscr, attributes, static_cast<short>(pair), nullptr);
}

/// Draws as much as fits in `room` columns, and returns how many are left.
size_t draw_text(std::string_view text, size_t room) {
  while (!text.empty()) {
    const CodePoint point = decode_utf8(text);
    const size_t size = std::max<size_t>(point.size, 1);
    const size_t width = display_width(text.substr(0, size));
    if (width > room) return 0;
    const bool showable = point.size == 1 || (point.size > 1 && MB_CUR_MAX > 1);
    const wchar_t character = showable ? static_cast<wchar_t>(point.value) : L'?';
    waddnwstr(stdscr, &character, 1);
    room -= width;
    text.remove_prefix(size);
  }
  return room;
}

Key key_of(int kind, wint_t code) {
  if (kind != KEY_CODE_YES) {
    if (code == '\r') return Key::enter;
    return code == '\b' ? Key::backspace : key(code);
  }
  constexpr std::array<std::pair<wint_t, Key>, 11> named{{{KEY_UP, Key::up},
                                                          {KEY_DOWN, Key::down},
                                                          {KEY_LEFT, Key::left},
                                                          {KEY_RIGHT, Key::right},
                                                          {KEY_PPAGE, Key::page_up},
                                                          {KEY_NPAGE, Key::page_down},
                                                          {KEY_HOME, Key::home},
                                                          {KEY_END, Key::end},
                                                          {KEY_BTAB, Key::back_tab},
                                                          {KEY_ENTER, Key::enter},
                                                          {KEY_BACKSPACE, Key::backspace}}};
  for (const auto& [number, meaning] : named) {
    if (number == code) return meaning;
  }
  return Key::other;
}

void follow_size() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) return;
  if (!is_term_resized(size.ws_row, size.ws_col)) return;
  resize_term(size.ws_row, size.ws_col);
  clearok(curscr, true);
}

void suspend() {
  endwin();
  const auto handler = std::signal(SIGTSTP, SIG_DFL);
  std::raise(SIGTSTP);
  std::signal(SIGTSTP, handler);
}

}  // namespace

struct Terminal::State {
  HandlerState handlers;
  std::unique_ptr<FILE, int (*)(FILE*)> keys{nullptr, std::fclose};
  FileDescriptor events;
  SCREEN* screen = nullptr;
  bool colors = false;
  std::vector<int> caught;

  /// Installs a handler unless the signal is ignored or has one. Curses follows the same rule for its own handlers, so
  /// this must run before curses starts.
  void catch_signal(int number, void (*handler)(int)) {
    struct sigaction earlier {};
    if (sigaction(number, nullptr, &earlier) != 0 || earlier.sa_handler != SIG_DFL) return;
    std::signal(number, handler);
    caught.push_back(number);
  }
};

bool Terminal::available() {
  int error = 0;
  if (tcgetpgrp(STDOUT_FILENO) != getpgrp() || setupterm(nullptr, STDOUT_FILENO, &error) != OK) return false;
  const bool moves_cursor = !capability("cup").empty();
  del_curterm(set_curterm(nullptr));
  return moves_cursor;
}

Terminal::Terminal(std::unique_ptr<State> state) : state_(std::move(state)) {}

Result<std::unique_ptr<Terminal>> Terminal::open() {
  std::unique_ptr<Terminal> terminal(new Terminal(std::make_unique<State>()));
  State& state = *terminal->state_;
  state.keys.reset(std::fopen("/dev/tty", "re"));
  state.handlers.wake = FileDescriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  state.events = FileDescriptor(epoll_create1(EPOLL_CLOEXEC));
  if (!state.keys || !state.handlers.wake || !state.events || tcgetattr(STDOUT_FILENO, &state.handlers.modes) != 0) {
    return fail("cannot use the terminal: {}. --stdio prints text instead", system_message(errno));
  }
  for (const int descriptor : {fileno(state.keys.get()), state.handlers.wake.get()}) {
    epoll_event readable{.events = EPOLLIN, .data = {}};
    epoll_ctl(state.events.get(), EPOLL_CTL_ADD, descriptor, &readable);
  }
  for (const int number : noted_signals) {
    state.catch_signal(number, note_signal);
  }
  for (const int number : fatal_signals) {
    state.catch_signal(number, restore_and_die);
  }

  state.screen = newterm(nullptr, stdout, state.keys.get());
  if (state.screen == nullptr) return fail("this kind of terminal is unknown. Set TERM, or use --stdio");
  state.handlers.leave = capability("sgr0") + capability("cnorm") + capability("rmkx") + capability("rmcup");
  // Padding, such as "$<2>", is for curses to interpret.
  for (size_t at = 0; (at = state.handlers.leave.find("$<")) != std::string::npos;) {
    state.handlers.leave.erase(at, state.handlers.leave.find('>', at) - at + 1);
  }
  handler_state = &state.handlers;
  cbreak();
  noecho();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(50);
  curs_set(0);
  state.colors = start_colors();
  return terminal;
}

Terminal::~Terminal() {
  if (state_->screen != nullptr) {
    restore();
    delscreen(state_->screen);
  }
  for (const int number : state_->caught) {
    std::signal(number, SIG_DFL);
  }
  handler_state = nullptr;
}

void Terminal::restore() {
  set_term(state_->screen);
  if (!isendwin()) endwin();
}

int Terminal::descriptor() const {
  return state_->events.get();
}

void Terminal::wake() const {
  eventfd_write(state_->handlers.wake.get(), 1);
}

bool Terminal::feed(Screen& screen) {
  eventfd_t wakes = 0;
  eventfd_read(state_->handlers.wake.get(), &wakes);
  if (state_->handlers.suspend.exchange(false)) suspend();
  pollfd keys{fileno(state_->keys.get()), POLLIN, 0};
  if (poll(&keys, 1, 0) > 0 && (keys.revents & (POLLHUP | POLLERR)) != 0) return false;

  wint_t code = 0;
  for (int kind = 0; (kind = wget_wch(stdscr, &code)) != ERR;) {
    if (kind == KEY_CODE_YES && code == KEY_RESIZE) continue;
    if (kind == OK && code == ('L' & 0x1f)) {
      clearok(curscr, true);
    } else if (screen.press(key_of(kind, code)) >= Reaction::close) {
      return false;
    }
  }
  return true;
}

void Terminal::draw(Screen& screen) {
  follow_size();
  const Size size{static_cast<size_t>(std::max(COLS, 1)), static_cast<size_t>(std::max(LINES, 1))};
  const Lines lines = screen.draw(size);
  werase(stdscr);
  for (size_t row = 0; row < std::min(lines.size(), size.height); ++row) {
    const Line& line = lines[row];
    wmove(stdscr, static_cast<int>(row), 0);
    size_t room = size.width;
    for (const Span& span : line.spans) {
      set_style(span.tone, span.fill == Fill::none ? line.fill : span.fill, state_->colors);
      room = draw_text(span.text, room);
    }
    set_style(Tone::plain, line.fill, state_->colors);
    if (line.fill != Fill::none) draw_text(std::string(room, ' '), room);
  }
  wrefresh(stdscr);
}

void Terminal::run(Screen& screen) {
  for (bool open = true; open; open = feed(screen)) {
    draw(screen);
    pollfd events{descriptor(), POLLIN, 0};
    poll(&events, 1, -1);
  }
}

}  // namespace scorch::tui
