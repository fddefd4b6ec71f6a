#pragma once

#include <stdexcept>

#include "base/result.h"

namespace scorch::test {

/// A Result's value. Its error throws, which fails the test with the message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// The error's message, or "no error".
template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

}  // namespace scorch::test
