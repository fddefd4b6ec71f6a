#pragma once

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

namespace scorch {

/// Keeps copies of strings at addresses that stay put, also when the arena moves. Used by one thread.
class StringArena {
 public:
  std::string_view keep(std::string_view text) {
    if (text.empty()) return {};
    if (text.size() > room_) {
      room_ = std::max(text.size(), block_size);
      next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(room_)).get();
    }
    const std::string_view copy(next_, text.copy(next_, text.size()));
    next_ += text.size();
    room_ -= text.size();
    return copy;
  }

 private:
  static constexpr size_t block_size = 64 << 10;

  std::vector<std::unique_ptr<char[]>> blocks_;
  char* next_ = nullptr;
  size_t room_ = 0;
};

}  // namespace scorch
