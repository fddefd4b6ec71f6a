// The messages between the thread that draws the screen and the thread that counts samples.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/top/sample_rates.h"
#include "model/analysis/health.h"
#include "views/annotate/annotation.h"
#include "views/tui/ranking.h"

namespace scorch::top {

/// All that the user can change while top runs.
struct Settings {
  static constexpr double least_delay_seconds = 0.01;
  static constexpr double most_delay_seconds = 3600;

  double delay_seconds = 2;
  /// Clear the counts at each refresh, instead of letting them decay.
  bool zero = false;
  bool paused = false;
  tui::RankingOptions ranking;
  /// The function to annotate, if any, and its binary where that is known.
  std::string symbol;
  std::string dso;
  double threshold_percent = 0.5;
};

struct Request {
  Settings settings;
  /// Show the samples since the last refresh. Otherwise they are only counted, and the same counts are shown.
  bool refresh = true;
  bool save = false;
};

struct Snapshot {
  std::shared_ptr<const profile::Profile> profile;
  SampleRates rates;
  std::vector<analysis::Finding> findings;
  /// The symbol that was asked for, and its annotation or why there is none.
  std::string symbol;
  std::optional<Result<annotate::Annotation>> annotation;
  /// The outcome of a request to save, as text for the user.
  std::string message;
};

}  // namespace scorch::top
