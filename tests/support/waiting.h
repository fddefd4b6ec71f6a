#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace scorch::test {

/// Waits for up to two minutes. Returns whether the condition then holds.
inline bool wait_until(const std::function<bool()>& holds) {
  for (int turn = 0; turn < 2400; ++turn) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return holds();
}

}  // namespace scorch::test
