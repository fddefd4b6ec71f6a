// The parts of `check_health`. Each judges one event by that event's own total.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/analysis/health.h"

namespace scorch::analysis::health {

/// Collects findings. Those about one event start with its name if the profile has several.
class Findings {
 public:
  explicit Findings(const profile::Profile& profile);

  /// The recorded events that have samples.
  const std::vector<EventId>& sampled_events() const { return sampled_events_; }

  void add(Finding::Kind kind, std::string text);
  void add(EventId event, Finding::Kind kind, const std::string& text);
  std::vector<Finding> take() &&;

 private:
  const profile::Profile& profile_;
  std::vector<EventId> sampled_events_;
  std::vector<Finding> findings_;
};

/// 0 if `whole` is.
double ratio(uint64_t part, uint64_t whole);
std::string percent_text(double share);

void check_stacks(const profile::Profile& profile, Findings& findings);
void check_names(const profile::Profile& profile, Findings& findings);
/// Hot functions whose samples may belong to other functions.
void check_shared_names(const profile::Profile& profile, Findings& findings);
/// The profile must hold all samples of its recording.
void check_coverage(const profile::Profile& profile, Findings& findings);

}  // namespace scorch::analysis::health
