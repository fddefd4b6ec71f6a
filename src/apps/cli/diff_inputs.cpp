#include "apps/cli/diff_inputs.h"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "apps/cli/messages.h"
#include "apps/cli/reading.h"
#include "base/lists.h"
#include "model/profile/namesakes.h"

namespace scorch::cli {
namespace {

using analysis::Finding;

/// A pattern that matches nothing stays as it is, so that opening it names the fault.
void add_matching_paths(const std::string& pattern, std::vector<std::string>& paths) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
    paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  } else {
    paths.push_back(pattern);
  }
}

Result<profile::Profile> read_diff_profile(ReadingOptions reading, const std::string& path, profile::Detail detail) {
  if (reading.source.is_server()) return read_selection(reading, path, detail);
  reading.source.file.path = path;
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(reading));
  // The noise depends on each sample's period. Even a clock's varies, when its timer is late.
  detail.periods = true;
  Result<profile::Profile> profile = read_profile(recording, reading, detail);
  if (!profile) profile.error().message.insert(0, path + ": ");
  return profile;
}

Result<std::vector<DiffInput>> read_diff_side(const ReadingOptions& reading, const std::vector<std::string>& paths,
                                              profile::Detail detail) {
  std::vector<DiffInput> side;
  for (const std::string& path : paths) {
    SCORCH_ASSIGN(profile::Profile profile, read_diff_profile(reading, path, detail));
    std::vector<Finding> findings = analysis::check_health(profile, reading.selection.is_partial());
    side.push_back({std::move(profile), std::move(findings)});
  }
  return side;
}

/// A function that only one side has is a result of the comparison, and no mistake in the filter.
void drop_items_matched_elsewhere(DiffInputs& inputs) {
  std::vector<std::string> unmatched = inputs.before[0].profile.health.unmatched_items;
  for (const auto* side : {&inputs.before, &inputs.after}) {
    for (const DiffInput& input : *side) {
      std::erase_if(unmatched, [&](const std::string& item) {
        return std::ranges::count(input.profile.health.unmatched_items, item) == 0;
      });
    }
  }
  for (auto* side : {&inputs.before, &inputs.after}) {
    for (DiffInput& input : *side) {
      std::erase_if(input.findings, [&](const Finding& finding) {
        return finding.kind == Finding::Kind::unmatched_item && std::ranges::count(unmatched, finding.text) == 0;
      });
    }
  }
}

std::vector<std::string> items_unmatched_in_all(const DiffInputs& inputs) {
  std::vector<std::string> warnings;
  for (const Finding& finding : inputs.before[0].findings) {
    if (finding.kind == Finding::Kind::unmatched_item) warnings.push_back(finding.text);
  }
  return warnings;
}

/// Filters may leave nothing of some runs, so each side is represented by one of which they left something.
const profile::Profile& first_with_samples(const std::vector<DiffInput>& side) {
  const auto found = std::ranges::find_if(side, [](const DiffInput& input) { return !input.profile.entries.empty(); });
  return (found == side.end() ? side[0] : *found).profile;
}

/// Fetches and ops have no data, so they would all fall into one row without a name.
bool has_keys(const profile::Event& event, const analysis::Keys& keys) {
  const auto is_of_data = [](const analysis::Key& key) {
    return key.definition().scope == analysis::KeyScope::memory_accesses;
  };
  return event.kind == profile::EventKind::accesses || std::ranges::none_of(keys, is_of_data);
}

/// What is shown, and under which names, depends on all runs.
void align_runs(DiffInputs& inputs, const ReadingOptions& reading) {
  std::vector<profile::Profile*> profiles;
  for (auto* side : {&inputs.before, &inputs.after}) {
    for (DiffInput& input : *side) {
      profiles.push_back(&input.profile);
    }
  }
  show_subject_as_events(profiles, reading);
  profile::align_namesakes(profiles, inputs.before.size());
}

Result<> choose_diff_event(DiffInputs& inputs, const analysis::Keys& keys) {
  const profile::Profile& before = first_with_samples(inputs.before);
  const profile::Profile& after = first_with_samples(inputs.after);
  SCORCH_ASSIGN(std::vector<analysis::EventPair> pairs, analysis::match_events(before, after));
  std::erase_if(pairs, [&](analysis::EventPair pair) { return !has_keys(after.events[pair.after], keys); });
  if (pairs.empty()) return fail("only loads and stores have these sort keys, and the recordings have none to compare");
  const profile::Event& chosen = after.events[pairs[0].after];
  if (pairs.size() > 1) {
    say(fmt::format("comparing the event {}. Choose another, such as {}, with --event.", chosen.name,
                    after.events[pairs[1].after].name));
  }
  for (auto* side : {&inputs.before, &inputs.after}) {
    for (DiffInput& input : *side) {
      SCORCH_ASSIGN(input.event, analysis::find_same_event(input.profile, after, pairs[0].after));
    }
  }
  return {};
}

/// For when there is nothing to compare: a mistyped name, damage or lost samples may be why.
void warn_of_why_samples_lack(const DiffInputs& inputs) {
  warn_all(items_unmatched_in_all(inputs));
  for (const auto* side : {&inputs.before, &inputs.after}) {
    for (const DiffInput& input : *side) {
      for (const Finding& finding : input.findings) {
        if (finding.kind != Finding::Kind::damage && finding.kind != Finding::Kind::lost_samples) continue;
        warn(fmt::format("{}: {}", input.profile.metadata.source, finding.text));
      }
    }
  }
}

void add_warnings_of_run(const DiffInput& input, bool children, std::vector<std::string>& warnings) {
  const std::string& source = input.profile.metadata.source;
  for (const Finding& finding : input.findings) {
    if (finding.kind != Finding::Kind::unmatched_item) warnings.push_back(fmt::format("{}: {}", source, finding.text));
  }
  if (input.profile.health.may_lack_samples || input.profile.health.lost_samples > 0) {
    warnings.push_back(source +
                       " may lack samples, which makes its costs look lower. --shares suffers less from that.");
  }
  if (children && !input.profile.events[input.event].has_stacks) {
    warnings.push_back(source + " has no call stacks, so its costs leave out callees. Record it with --call-graph.");
  }
}

/// Few runs can hide even a large change, and "no significant change" would then be taken for none.
std::optional<std::string> doubt_about_runs(const analysis::Diff& diff) {
  constexpr double large_impact = 0.1;
  if (!diff.has_several_runs()) return std::nullopt;
  if (std::max(diff.runs_before, diff.runs_after) < 3) {
    return "Two runs say little of their spread, so only a huge change can show. Give five a side.";
  }
  const auto hidden = std::ranges::find_if(diff.rows, [](const analysis::Diff::Row& row) {
    return !row.change.significant() && std::abs(row.change.impact) >= large_impact;
  });
  if (hidden == diff.rows.end()) return std::nullopt;
  return fmt::format(
      "{} changed by {:+.0f}% of the total, but these runs are too few or too unequal to be sure. Give more runs.",
      fmt::join(hidden->name, " "), 100 * hidden->change.impact);
}

}  // namespace

Result<std::vector<std::string>> expand_diff_runs(const std::vector<std::string>& values,
                                                  const ReadingOptions& reading) {
  std::vector<std::string> runs;
  for (const std::string& value : values) {
    if (reading.source.is_server() || access(value.c_str(), F_OK) == 0) {
      runs.push_back(value);
      continue;
    }
    for (const std::string_view item : split_list(value)) {
      add_matching_paths(std::string(item), runs);
    }
  }
  for (auto run = runs.begin(); run != runs.end(); ++run) {
    const auto is_the_same = [&](const std::string& other) {
      std::error_code ignored;
      return other == *run || std::filesystem::equivalent(other, *run, ignored);
    };
    if (std::any_of(runs.begin(), run, is_the_same)) {
      return fail_usage("{} stands twice on one side, which would understate the spread between runs", *run);
    }
  }
  return runs;
}

Result<DiffInputs> read_diff_inputs(const ReadingOptions& reading, const std::vector<std::string>& before,
                                    const std::vector<std::string>& after, profile::Detail detail,
                                    const analysis::Keys& keys) {
  DiffInputs inputs;
  SCORCH_ASSIGN(inputs.before, read_diff_side(reading, before, detail));
  SCORCH_ASSIGN(inputs.after, read_diff_side(reading, after, detail));
  drop_items_matched_elsewhere(inputs);
  align_runs(inputs, reading);
  const Result<> chosen = choose_diff_event(inputs, keys);
  if (!chosen) warn_of_why_samples_lack(inputs);
  SCORCH_TRY(chosen);
  return inputs;
}

std::vector<analysis::DiffRun> runs_of(const std::vector<DiffInput>& side) {
  std::vector<analysis::DiffRun> runs(side.size());
  std::ranges::transform(side, runs.begin(), [](const DiffInput& input) {
    return analysis::DiffRun{&input.profile, input.event};
  });
  return runs;
}

std::vector<std::string> diff_warnings(const DiffInputs& inputs, const analysis::Diff& diff) {
  std::vector<std::string> warnings = items_unmatched_in_all(inputs);
  for (const auto* side : {&inputs.before, &inputs.after}) {
    for (const DiffInput& input : *side) {
      add_warnings_of_run(input, diff.options.children, warnings);
    }
  }
  if (diff.moved_together) {
    warnings.push_back(fmt::format(
        "Everything moved together, by about {:+.0f}%. That points to the machine's speed or to the amount of work, "
        "and not to the code. Give several runs a side with --before and --after, or compare --shares.",
        100 * diff.total.impact));
  }
  if (std::optional<std::string> doubt = doubt_about_runs(diff)) warnings.push_back(std::move(*doubt));
  return warnings;
}

}  // namespace scorch::cli
