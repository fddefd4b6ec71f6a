// What the lists of a `SampleFilter` mean, for samples from a file and from a server alike.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace scorch::ingest {

template <class Wanted, class Value>
bool lets_through(const std::vector<Wanted>& wanted, const Value& value) {
  return wanted.empty() || std::find(wanted.begin(), wanted.end(), value) != wanted.end();
}

inline bool names_event(std::string_view wanted, std::string_view name) {
  return name == wanted || (name.starts_with(wanted) && (name[wanted.size()] == ':' || name[wanted.size()] == '/'));
}

}  // namespace scorch::ingest
