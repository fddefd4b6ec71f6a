#include "model/profile/filter.h"

#include <algorithm>

#include "base/short_name.h"
#include "base/text.h"
#include "model/profile/namesakes.h"

namespace scorch::profile {
namespace {

template <class Wanted, class Value>
bool lets_through(const std::vector<Wanted>& wanted, const Value& value) {
  return wanted.empty() || std::find(wanted.begin(), wanted.end(), value) != wanted.end();
}

}  // namespace

bool names_event(std::string_view wanted, std::string_view name) {
  return name == wanted || (name.starts_with(wanted) && (name[wanted.size()] == ':' || name[wanted.size()] == '/'));
}

bool names_event_with_any_modifiers(std::string_view wanted, std::string_view name) {
  return names_event(wanted, name) || (wanted.ends_with('/') && names_event(wanted.substr(0, wanted.size() - 1), name));
}

Filter::Verdict Filter::judge(const Sample& sample) const {
  const auto is_its_event = [&](const std::string& wanted) { return names_event(wanted, sample.event); };
  const auto holds_it = [&](TimeRange range) { return sample.time >= range.first && sample.time <= range.last; };
  const bool in_scope = (events.empty() || std::ranges::any_of(events, is_its_event)) &&
                        (times.empty() || std::ranges::any_of(times, holds_it)) && lets_through(cpus, sample.cpu);
  if (!in_scope) return Verdict::left_out;

  // The spaces around an item of a list are dropped, and a thread's name may have some.
  const bool has_its_name = lets_through(comms, sample.comm) || lets_through(comms, trimmed(sample.comm));
  const bool shown = lets_through(pids, sample.pid) && lets_through(tids, sample.tid) &&
                     lets_through(levels, sample.level) && has_its_name;
  return shown ? Verdict::wanted : Verdict::hidden;
}

bool Filter::wants_code(const Module& module, const Function& function) const {
  const auto is_its_short_name = [&](const std::string& typed) { return is_short_for(typed, function.symbol); };
  return (lets_through(dsos, module.name) || lets_through(dsos, module.path)) &&
         (symbols.empty() || goes_by_any(function, symbols) || std::ranges::any_of(symbols, is_its_short_name));
}

bool Filter::tests_samples() const {
  return !(events.empty() && comms.empty() && pids.empty() && tids.empty() && cpus.empty() && levels.empty() &&
           times.empty() && time_shares.empty());
}

void Filter::resolve_time_shares(TimeRange whole) {
  const auto at = [&](double part) {
    return whole.first + static_cast<Nanoseconds>(static_cast<long double>(whole.last - whole.first) * part);
  };
  // A range stops just short of where the next share would start, so that no sample is in both.
  for (const TimeShare& share : time_shares) {
    times.push_back({at(share.first), share.last >= 1 ? whole.last : std::max<Timestamp>(at(share.last), 1) - 1});
  }
  time_shares.clear();
  for (FilterItem& item : items) {
    item.filter.resolve_time_shares(whole);
  }
}

std::optional<std::string_view> Filter::unknown_event(std::span<const std::string_view> names) const {
  for (const std::string& wanted : events) {
    if (std::ranges::none_of(names, [&](std::string_view name) { return names_event(wanted, name); })) return wanted;
  }
  return std::nullopt;
}

}  // namespace scorch::profile
