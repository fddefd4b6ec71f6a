#include "apps/cli/user_programs.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/text.h"

namespace scorch::cli {
namespace {

/// A browser that is not running yet stays until the user closes it, so only a quick end tells anything.
bool fails_at_once(pid_t child) {
  constexpr std::chrono::milliseconds pause(10);
  for (int round = 0; round < 100; ++round) {
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == child) return status != 0;
    std::this_thread::sleep_for(pause);
  }
  return false;
}

/// The browser gets a session of its own and none of the terminal, so that it outlives both scorch and the shell.
bool start_browser(std::string command, const std::string& path) {
  // The path is an argument of the shell, and so is never read as a command.
  if (command.find("%s") == std::string::npos) command += " %s";
  for (const std::string_view marker : {R"("%s")", "'%s'", "%s"}) {
    if (const size_t place = command.find(marker); place != std::string::npos)
      command.replace(place, marker.size(), R"("$1")");
  }
  std::vector<std::string> words = {"sh", "-c", command, "sh", path};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0].c_str(), &actions, &attributes, null_terminated(words).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 && !fails_at_once(child);
}

}  // namespace

std::string_view variable_or(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::vector<std::string> command_words(std::string_view command) {
  command = trimmed(command);
  if (command.find_first_of("|&;<>()$`\\\"'*?[#~=\t") != std::string_view::npos) {
    return {"sh", "-c", std::string(command)};
  }
  std::vector<std::string> words;
  for (const std::string_view word : split(command, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

bool open_in_browser(const std::string& path) {
  // Under sudo the browser would run as root, and leave files of root's in the user's profile.
  if (geteuid() == 0 && !variable_or("SUDO_UID", "").empty()) return false;
  for (const std::string_view browser : split(variable_or("BROWSER", ""), ':')) {
    if (!trimmed(browser).empty() && start_browser(std::string(browser), path)) return true;
  }
  const bool has_desktop = !variable_or("DISPLAY", "").empty() || !variable_or("WAYLAND_DISPLAY", "").empty();
  return has_desktop && start_browser("xdg-open", path);
}

}  // namespace scorch::cli
