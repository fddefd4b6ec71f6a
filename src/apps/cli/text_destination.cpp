#include "apps/cli/text_destination.h"

#include <fcntl.h>
#include <langinfo.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "apps/cli/user_programs.h"

namespace scorch::cli {
namespace {

std::vector<std::string> pager_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LESS=")) variables.emplace_back(*variable);
  }
  // Leave if one screen is enough, do not wrap, and keep the text on the screen. Colours pass whatever the user set.
  variables.push_back(fmt::format("LESS=-R {}", variable_or("LESS", "-FSX")));
  return variables;
}

}  // namespace

TextStyle terminal_style(int descriptor) {
  if (isatty(descriptor) != 1) return {};
  winsize size{};
  const bool has_size = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return {.color = variable_or("NO_COLOR", "").empty() && variable_or("TERM", "dumb") != "dumb",
          .unicode = std::string_view(nl_langinfo(CODESET)) == "UTF-8",
          .width = has_size ? size.ws_col : size_t{80}};
}

class TextDestination::Pager {
 public:
  /// Null if there is none.
  static std::unique_ptr<Pager> start() {
    std::vector<std::string> words = command_words(variable_or("SCORCH_PAGER", variable_or("PAGER", "less")));
    std::array<int, 2> ends{};
    if (words.empty() || pipe2(ends.data(), O_CLOEXEC) != 0) return nullptr;
    const FileDescriptor read_end(ends[0]);
    FileDescriptor write_end(ends[1]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, read_end.get(), STDIN_FILENO);
    std::vector<std::string> variables = pager_environment();
    pid_t pid = 0;
    const int error = posix_spawnp(&pid, words[0].c_str(), &actions, nullptr, null_terminated(words).data(),
                                   null_terminated(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    return error == 0 ? std::make_unique<Pager>(pid, std::move(write_end)) : nullptr;
  }

  /// Ctrl-C belongs to the pager. If it ended this process, the shell and the pager would fight over the terminal.
  Pager(pid_t pid, FileDescriptor input)
      : pid_(pid), input_(std::move(input)), on_interrupt_(std::signal(SIGINT, SIG_IGN)) {}
  Pager(const Pager&) = delete;
  Pager& operator=(const Pager&) = delete;

  ~Pager() {
    input_ = FileDescriptor();
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
    std::signal(SIGINT, on_interrupt_);
  }

  int input() const { return input_.get(); }

 private:
  pid_t pid_;
  FileDescriptor input_;
  sighandler_t on_interrupt_;
};

Result<TextDestination> TextDestination::open(const std::string& path, bool use_pager) {
  SCORCH_ASSIGN(Output output, Output::create(path));
  const bool to_terminal = (path.empty() || path == "-") && output.is_terminal();
  if (!to_terminal) return TextDestination(nullptr, std::move(output), {});

  const bool can_page = use_pager && variable_or("TERM", "dumb") != "dumb";
  std::unique_ptr<Pager> pager = can_page ? Pager::start() : nullptr;
  const int descriptor = pager ? pager->input() : STDOUT_FILENO;
  return TextDestination(std::move(pager), Output(descriptor), terminal_style(STDOUT_FILENO));
}

TextDestination::TextDestination(std::unique_ptr<Pager> pager, Output output, TextStyle style)
    : pager_(std::move(pager)), output_(std::move(output)), style_(style) {}

TextDestination::TextDestination(TextDestination&& other) noexcept = default;
TextDestination::~TextDestination() = default;

Result<> TextDestination::finish() {
  Result<> finished = output_.finish();
  pager_.reset();
  return finished;
}

}  // namespace scorch::cli
