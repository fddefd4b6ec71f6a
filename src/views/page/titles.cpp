#include "views/page/titles.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/shell_word.h"
#include "base/text.h"

namespace scorch::page {
namespace {

using CommandWords = std::span<const std::string>;

std::string quoted_words(CommandWords words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  return fmt::format("{}", fmt::join(quoted, " "));
}

/// perf's recordings have only the name of each process, which the kernel cuts short.
bool could_have_started(CommandWords words, const profile::Process& process) {
  constexpr size_t longest_name = 15;
  const std::string_view command = process.command_line;
  const std::string_view program = base_name(words.front());
  return program.substr(0, longest_name) == command || program == base_name(command.substr(0, command.find(' '))) ||
         command.ends_with(fmt::format(" {}", fmt::join(words, " ")));
}

/// Which options take a value differs between recorders and their versions. So without "--", the program starts at the
/// first word that names a process which was started during the recording.
CommandWords program_words(const profile::Profile& profile) {
  const CommandWords words = profile.metadata.command_line;
  for (size_t index = 1; index < words.size(); ++index) {
    if (words[index] == "--") return words.subspan(index + 1);
    const auto is_it = [&](const profile::Process& process) {
      return process.began_with_exec && could_have_started(words.subspan(index), process);
    };
    const bool is_output = words[index - 1] == "-o" || words[index - 1] == "--output";
    if (!is_output && std::ranges::any_of(profile.processes, is_it)) return words.subspan(index);
  }
  return {};
}

}  // namespace

std::string recorder_command(const profile::Profile& profile) {
  return quoted_words(profile.metadata.command_line);
}

std::string title_of(const profile::Profile& profile) {
  if (const CommandWords words = program_words(profile); !words.empty()) return quoted_words(words);
  const auto& threads = profile.threads;
  const auto is_like_first = [&](const profile::Thread& thread) {
    return !thread.command_line.empty() && thread.command_line == threads.begin()->command_line;
  };
  const bool has_one_program = !threads.empty() && std::ranges::all_of(threads, is_like_first);
  return std::string(has_one_program ? threads.begin()->command_line : base_name(profile.metadata.source));
}

std::string event_title(const profile::Profile& profile, const profile::Event& event) {
  return profile.detail.waits.by_waker && has_waits(event.kind) ? event.name + std::string(profile::by_waker_suffix)
                                                                : event.name;
}

std::string title_of_comparison(std::string_view before, std::string_view after) {
  if (before == after) return fmt::format("{} compared with itself", base_name(before));
  const std::vector<std::string_view> old_parts = split(before, '/');
  const std::vector<std::string_view> new_parts = split(after, '/');
  const auto [old_end, new_end] =
      std::mismatch(old_parts.rbegin(), old_parts.rend(), new_parts.rbegin(), new_parts.rend());
  const auto from_difference = [](const auto& parts, auto differing) {
    return fmt::join(differing == parts.rend() ? parts.begin() : std::prev(differing.base()), parts.end(), "/");
  };
  return fmt::format("{} → {}", from_difference(old_parts, old_end), from_difference(new_parts, new_end));
}

}  // namespace scorch::page
