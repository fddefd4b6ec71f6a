// What each built-in metric means, on whichever processor. The families say only how to work it out.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "perf/records/metric.h"

namespace scorch::metrics {

struct Meaning {
  std::string_view name;
  /// For a column.
  std::string_view heading;
  /// A name that -M takes for several metrics.
  std::string_view set;
  std::string_view unit;
  std::string_view description;

  // The rest is for the top-down method.
  /// The share of level 1 that this one is a part of.
  std::string_view parent;
  /// From this percentage on, a share of level 1 is worth a verdict.
  double notable_percent = 0;
  /// Completes "61% of its ...".
  std::string_view finding;
  std::string_view next_step;
};

inline constexpr std::string_view topdown_level_1 = "topdown1";
inline constexpr std::string_view topdown_level_2 = "topdown2";
/// What is left of the top-down method on a core that counts no slots.
inline constexpr std::string_view stalls_set = "stalls";

/// In the order in which they are shown.
std::span<const Meaning> meanings();
/// Null for a name that is not built in.
const Meaning* meaning_of(std::string_view name);

/// The formula's result as it is shown. A share becomes a percentage, which noise in the counts cannot push below 0
/// or above 100.
double shown_value(const records::Metric& metric, double result);
/// "12.3%", "1.25" or "1250".
std::string value_text(double shown, bool is_share);

struct ShownValue {
  std::string_view name;
  double value = 0;
};

struct Verdict {
  /// The name of the share that it is about.
  std::string_view metric;
  /// "61% of its slots wait for memory"
  std::string finding;
  std::string_view next_step;
};

/// What holds the code back, going by the top-down shares of one kind of core. Nothing if none of them stands out.
std::optional<Verdict> verdict_on(std::span<const ShownValue> values);

}  // namespace scorch::metrics
