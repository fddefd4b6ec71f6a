#include "apps/top/event_numbers.h"

#include <array>

namespace scorch::top {

std::string with_event_names(std::string_view list) {
  constexpr std::array<std::string_view, 7> names{"cycles",   "instructions",  "cache-references", "cache-misses",
                                                  "branches", "branch-misses", "bus-cycles"};
  std::string named;
  bool in_terms = false;
  for (size_t index = 0; index < list.size(); ++index) {
    const char character = list[index];
    const bool begins = index == 0 || list[index - 1] == ',' || list[index - 1] == '{';
    const bool ends = index + 1 == list.size() || list.find_first_of(",:/}", index + 1) == index + 1;
    if (character == '/') in_terms = !in_terms;
    if (begins && ends && !in_terms && character >= '0' && character <= '6') {
      named += names[static_cast<size_t>(character - '0')];
    } else {
      named += character;
    }
  }
  return named;
}

}  // namespace scorch::top
