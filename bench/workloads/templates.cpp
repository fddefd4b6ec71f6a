// Work for the compiler, which stands in for a large, stripped program without frame pointers.
#include <algorithm>
#include <deque>
#include <map>
#include <regex>
#include <set>
#include <unordered_map>
#include <utility>

template <int Tag>
struct Key {
  long value;
  bool operator<(const Key& other) const { return value * (Tag + 1) < other.value * (Tag + 1); }
};

template <int Tag>
long shuffle_containers(const std::vector<long>& values) {
  std::deque<Key<Tag>> queue;
  std::map<Key<Tag>, std::string> names;
  for (const long value : values) {
    queue.push_front({value});
    names[{value}] += std::to_string(value);
  }
  std::stable_sort(queue.begin(), queue.end());
  return queue.front().value + static_cast<long>(names.size());
}

template <int... Tags>
long shuffle_all(const std::vector<long>& values, std::integer_sequence<int, Tags...> /*tags*/) {
  return (shuffle_containers<Tags>(values) + ...);
}

long entry(const std::vector<long>& values, const std::string& pattern) {
  const std::string replaced = std::regex_replace(pattern, std::regex(pattern), "$&");
  return shuffle_all(values, std::make_integer_sequence<int, 6>()) + static_cast<long>(replaced.size());
}
