// How far the means of two sets of runs can lie apart by chance, going by how the runs differ among themselves.
#pragma once

#include <span>

namespace scorch::analysis {

/// The difference of the means that Welch's t-test finds with that chance, in either direction, if the sides are equal.
/// A side with one run is taken to spread as the other does. 0 if both have only one.
double noise_between_runs(std::span<const double> before, std::span<const double> after, double chance);

}  // namespace scorch::analysis
