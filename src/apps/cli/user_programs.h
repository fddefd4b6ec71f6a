// Programs that the user names in the environment, such as a pager or a web browser.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scorch::cli {

std::string_view variable_or(const char* name, std::string_view otherwise);

/// The words that run `command`. They use no shell where none is needed, so that a program that is not installed fails
/// to start, and does not swallow what it was to show.
std::vector<std::string> command_words(std::string_view command);

/// As `posix_spawn` takes them. They point into `words`.
std::vector<char*> null_terminated(std::vector<std::string>& words);

/// Starts $BROWSER, or on a desktop xdg-open, and does not wait for it to end. False if there is none, or it failed at
/// once.
bool open_in_browser(const std::string& path);

}  // namespace scorch::cli
