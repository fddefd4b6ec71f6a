#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/hash_map.h"

namespace scorch {

/// Gives each distinct value an index, counting from 0 in order of first use. It builds tables such as a file
/// format's string table.
template <class Value>
class Numbering {
 public:
  uint32_t operator()(const Value& value) {
    const auto [place, is_new] = numbers_.try_emplace(value, static_cast<uint32_t>(values_.size()));
    if (is_new) values_.push_back(value);
    return place->second;
  }

  /// Nothing for a value that has no index yet.
  std::optional<uint32_t> find(const Value& value) const {
    const auto place = numbers_.find(value);
    return place != numbers_.end() ? std::optional(place->second) : std::nullopt;
  }

  const std::vector<Value>& values() const { return values_; }

 private:
  HashMap<Value, uint32_t> numbers_;
  std::vector<Value> values_;
};

}  // namespace scorch
