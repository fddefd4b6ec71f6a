#include "model/analysis/health.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/analysis/health_checks.h"

namespace scorch::analysis {
namespace health {

Findings::Findings(const profile::Profile& profile) : profile_(profile) {
  for (const EventId id : profile.events.ids()) {
    const profile::Event& event = profile.events[id];
    if (!event.derived_from && event.is_shown()) sampled_events_.push_back(id);
  }
}

void Findings::add(Finding::Kind kind, std::string text) {
  findings_.push_back({kind, std::move(text)});
}

void Findings::add(EventId event, Finding::Kind kind, const std::string& text) {
  const bool has_others = std::ranges::any_of(sampled_events_, [&](EventId other) { return other != event; });
  add(kind, has_others ? fmt::format("{}: {}", profile_.events[event].name, text) : text);
}

std::vector<Finding> Findings::take() && {
  return std::move(findings_);
}

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent_text(double share) {
  if (share > 0 && share < 0.001) return "under 0.1%";
  return fmt::format("{:.{}f}%", share * 100, share < 0.1 ? 1 : 0);
}

namespace {

/// Those that the recording says were this event's.
uint64_t lost_samples_of(const profile::Profile& profile, EventId event) {
  uint64_t lost = 0;
  for (const auto& [owner, samples] : profile.health.lost_by_event) {
    if (owner == event) lost += samples;
  }
  return lost;
}

void check_losses(const profile::Profile& profile, bool filtered, Findings& findings) {
  const auto sentence = [&](uint64_t lost, uint64_t kept) {
    return fmt::format("{} {} lost while recording{}. Record with a larger ring (-m) or a lower rate (-F).",
                       with_separators(lost), lost == 1 ? "sample was" : "samples were",
                       filtered ? "" : " (" + percent_text(ratio(lost, lost + kept)) + ")");
  };
  uint64_t unassigned = profile.health.lost_samples;
  uint64_t kept = 0;
  const bool has_several = findings.sampled_events().size() > 1;
  for (const EventId event : findings.sampled_events()) {
    const uint64_t samples = profile.events[event].total.samples;
    kept += samples;
    const uint64_t lost = std::min(unassigned, lost_samples_of(profile, event));
    if (!has_several || lost == 0) continue;
    findings.add(event, Finding::Kind::lost_samples, sentence(lost, samples));
    unassigned -= lost;
  }
  if (unassigned == 0) return;
  findings.add(Finding::Kind::lost_samples,
               sentence(unassigned, kept) + (has_several ? " The recording does not say of which event." : ""));
}

void check_throttling(const profile::Health& health, Findings& findings) {
  if (health.throttles == 0) return;
  findings.add(Finding::Kind::throttling,
               fmt::format("The kernel throttled sampling {} time{}, so busy stretches count for too little. "
                           "Record at a lower rate (-F), or raise kernel.perf_event_max_sample_rate.",
                           with_separators(health.throttles), health.throttles == 1 ? "" : "s"));
}

void check_waits(const profile::Profile& profile, Findings& findings) {
  for (const std::string& note : profile.health.wait_notes) {
    findings.add(Finding::Kind::uncovered_time, note);
  }
  constexpr double least_share = 0.05;
  for (const EventId event : findings.sampled_events()) {
    if (profile.events[event].kind != profile::EventKind::blocked_time || profile.detail.waits.by_waker) continue;
    uint64_t without_stack = 0;
    for (const profile::Entry& entry : profile.entries) {
      const std::string_view leaf = profile.functions[profile.locations[entry.leaf].symbol].name;
      if (entry.event == event && leaf == profile::no_stack_name) without_stack += entry.weight.period;
    }
    const double share = ratio(without_stack, profile.events[event].total.period);
    if (share < least_share) continue;
    findings.add(
        event, Finding::Kind::cut_stacks,
        fmt::format(
            "{} of the blocked time is under {}. Every wait gets a stack from a recording with BPF, which needs root.",
            percent_text(share), profile::no_stack_name));
  }
}

void check_thinning(const profile::Health& health, Findings& findings) {
  if (health.is_thinned) findings.add(Finding::Kind::thinning, std::string(thinning_notice));
}

}  // namespace
}  // namespace health

std::vector<Finding> check_health(const profile::Profile& profile, bool filtered) {
  health::Findings findings(profile);
  for (const std::string& warning : profile.health.warnings) {
    findings.add(Finding::Kind::damage, warning);
  }
  for (const std::string& warning : profile.health.unmatched_items) {
    findings.add(Finding::Kind::unmatched_item, warning);
  }
  health::check_losses(profile, filtered, findings);
  health::check_throttling(profile.health, findings);
  health::check_thinning(profile.health, findings);
  health::check_waits(profile, findings);
  health::check_stacks(profile, findings);
  health::check_names(profile, findings);
  health::check_shared_names(profile, findings);
  if (!filtered) health::check_coverage(profile, findings);
  return std::move(findings).take();
}

std::vector<std::string> texts_of(std::span<const Finding> findings) {
  std::vector<std::string> texts(findings.size());
  std::ranges::transform(findings, texts.begin(), &Finding::text);
  return texts;
}

}  // namespace scorch::analysis
