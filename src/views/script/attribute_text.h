#pragma once

#include <linux/perf_event.h>

#include <string>
#include <string_view>
#include <vector>

namespace scorch::script {

struct AttributeSetting {
  std::string_view name;
  std::string value;
};

/// The members that are not zero, named and spelled as in `perf report --header`.
std::vector<AttributeSetting> settings_of(const perf_event_attr& attr);

}  // namespace scorch::script
