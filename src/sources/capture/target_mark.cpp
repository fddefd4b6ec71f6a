#include "sources/capture/target_mark.h"

#include <random>

namespace scorch::capture {

uint64_t new_mark() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1)(source);
}

kernel::EventSpec mark_spec(uint64_t mark, const kernel::Target& target) {
  kernel::EventSpec spec{.name = "the target's clock"};
  perf_event_attr& attr = spec.attr;
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
  attr.sig_data = mark;
  attr.disabled = 1;
  attr.enable_on_exec = target.is_command();
  attr.inherit = target.inherit;
  return spec;
}

}  // namespace scorch::capture
