// Bad input and system failures are returned as a `Result`. Assertions are for scorch's own bugs only.
#pragma once

#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace scorch {

struct Error {
  /// Names the cause and the fix, in lower case with no "scorch:" prefix. It may hold names from a profile: whoever
  /// prints it makes it printable.
  std::string message;
  /// The `errno` behind it, or 0.
  int system_code = 0;
  /// The command line was wrong, as opposed to the input or the system.
  bool is_usage = false;
};

template <class T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <class... Args>
[[nodiscard]] Failure fail(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{.message = fmt::format(format, std::forward<Args>(args)...)});
}

template <class... Args>
[[nodiscard]] Failure fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{.message = fmt::format(format, std::forward<Args>(args)...), .is_usage = true});
}

/// The system's text for an `errno` value.
std::string system_message(int code);

/// Fails with "WHAT: the system's text".
template <class... Args>
[[nodiscard]] Failure fail_system(int code, fmt::format_string<Args...> what, Args&&... args) {
  return Failure(Error{.message = fmt::format(what, std::forward<Args>(args)...) + ": " + system_message(code),
                       .system_code = code});
}

}  // namespace scorch

#define SCORCH_JOIN_EXPANDED(a, b) a##b
#define SCORCH_JOIN(a, b) SCORCH_JOIN_EXPANDED(a, b)

/// Returns from the calling function if a Result holds an error.
#define SCORCH_TRY(...)                                        \
  do {                                                         \
    if (auto try_result = (__VA_ARGS__); !try_result) {        \
      return ::scorch::Failure(std::move(try_result.error())); \
    }                                                          \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is a declaration.
/// `SCORCH_ASSIGN(auto file, open(path));` takes a Result's value, or returns its error.
#define SCORCH_ASSIGN(target, ...) SCORCH_ASSIGN_THROUGH(SCORCH_JOIN(assign_result_, __COUNTER__), target, __VA_ARGS__)
#define SCORCH_ASSIGN_THROUGH(result, target, ...)                  \
  auto result = (__VA_ARGS__);                                      \
  if (!result) return ::scorch::Failure(std::move(result.error())); \
  target = std::move(*result)
// NOLINTEND(bugprone-macro-parentheses)
