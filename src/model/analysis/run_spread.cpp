#include "model/analysis/run_spread.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <utility>

namespace scorch::analysis {
namespace {

/// Of two or more values.
double sample_variance(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  return squares / (count - 1);
}

}  // namespace

double noise_between_runs(std::span<const double> before, std::span<const double> after, double chance) {
  const auto [fewer, more] = before.size() <= after.size() ? std::pair(before, after) : std::pair(after, before);
  if (more.size() < 2) return 0;
  const auto fewer_runs = static_cast<double>(fewer.size());
  const auto more_runs = static_cast<double>(more.size());

  // These are the variances of the two means.
  const double of_more = sample_variance(more) / more_runs;
  const double of_fewer = sample_variance(fewer.size() < 2 ? more : fewer) / fewer_runs;
  const double variance = of_more + of_fewer;
  if (variance <= 0) return 0;

  double freedom = more_runs - 1;
  if (fewer.size() >= 2) {
    freedom = variance * variance / (of_more * of_more / (more_runs - 1) + of_fewer * of_fewer / (fewer_runs - 1));
    // Two or three runs that agree by luck would borrow the certainty of a much larger side.
    freedom = std::min(freedom, 2 * (fewer_runs - 1));
  }
  return quantile(complement(boost::math::students_t(freedom), chance / 2)) * std::sqrt(variance);
}

}  // namespace scorch::analysis
