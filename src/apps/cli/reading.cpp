#include "apps/cli/reading.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "apps/cli/messages.h"
#include "base/heap.h"
#include "base/output.h"
#include "base/shell_word.h"
#include "base/text.h"
#include "model/profile/derived_events.h"

namespace scorch::cli {
namespace {

/// A line on standard error that only a long read shows, and that goes when the read is done.
class ReadProgress {
 public:
  ~ReadProgress() { erase(); }

  void update(uint64_t done, uint64_t total) {
    const std::scoped_lock lock(mutex_);
    if (total > 0 && done >= total) return erase();
    if (Clock::now() < next_update_) return;
    next_update_ = Clock::now() + std::chrono::milliseconds(100);
    visible_ = true;
    const std::string of_total = total > 0 ? fmt::format(" of {} ({}%)", human_size(total), done * 100 / total) : "";
    // The cursor goes back to the start, so that a message which comes meanwhile begins there.
    Output(STDERR_FILENO).print("reading {}{}\x1b[K\r", human_size(done), of_total);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void erase() {
    if (std::exchange(visible_, false)) Output(STDERR_FILENO).write("\x1b[K");
  }

  std::mutex mutex_;
  Clock::time_point next_update_ = Clock::now() + std::chrono::milliseconds(500);
  bool visible_ = false;
};

bool event_has_samples(const profile::Event& event) {
  return event.is_shown() && !event.derived_from;
}

Result<> check_one_subject(const ReadingOptions& options) {
  if (options.has_two_subjects) return fail_usage("--mem and -b are different views: give only one");
  return {};
}

/// Fails if there are samples, and none of them has what --mem or -b shows. A warning of damage explains that better.
Result<> check_subject_was_recorded(const profile::Profile& profile, profile::Subject subject) {
  const bool is_explained = profile.entries.empty() || !profile.health.warnings.empty();
  if (subject == profile::Subject::samples || is_explained) return {};
  if (std::ranges::any_of(profile.events, [](const auto& event) { return event.derived_from.has_value(); })) return {};
  const std::string& path = profile.metadata.source;
  if (subject == profile::Subject::branches) {
    return fail("the samples of {} have no branch stacks. Take them with 'scorch record -b'.", path);
  }
  return fail("the samples of {} have no data addresses or sources. Take them with 'scorch record --mem'.", path);
}

}  // namespace

Result<analysis::Keys> parse_sort_keys(const std::string& sort, const std::string& path, ReadingOptions& options) {
  SCORCH_TRY(check_one_subject(options));
  analysis::KeyContext context = load::key_context(options.source, options.selection);
  // Without a recording to look into, a mistyped key is the first thing to mend.
  context.has_fields = path == "-" || access(path.c_str(), R_OK) == 0;
  SCORCH_ASSIGN(analysis::Keys keys, analysis::parse_keys(sort, context));
  options.selection.keep_fields_apart(keys);
  options.source.keep_labels_apart(keys);
  return keys;
}

std::optional<std::string> input_arguments(const ReadingOptions& options) {
  const std::string& path = options.source.file.path;
  if (options.source.is_server() || path == "-") return std::nullopt;
  std::string arguments = path == ingest::ReadOptions().path ? "" : " -i " + shell_word(path);
  const auto add = [&](std::string_view option, std::string_view value) {
    if (!value.empty()) arguments += fmt::format(" {} {}", option, shell_word(value));
  };
  add("--symfs", options.source.file.symfs);
  add("-k", options.source.file.vmlinux);
  add("--kallsyms", options.source.file.kallsyms);
  for (const std::string& event : options.selection.filter.events) {
    add("--event", event);
  }
  return arguments + (options.source.file.shows_native_stacks ? " --native" : "");
}

std::vector<std::string> describe_filters(const ReadingOptions& options) {
  std::vector<std::string> filters;
  for (const profile::FilterItem& item : options.selection.filter.items) {
    if (item.filter.events.empty()) filters.push_back(item.description);
  }
  std::ranges::copy(options.selection.conditions, std::back_inserter(filters));
  if (options.selection.path_end) filters.emplace_back("the critical path");
  const clickhouse::Query& query = options.source.query;
  for (const auto& [key, value] : query.where) {
    filters.push_back(fmt::format("{}={}", key, value));
  }
  if (query.since) filters.push_back(fmt::format("since {:%F %T} UTC", fmt::gmtime(std::time_t{*query.since})));
  if (query.until) filters.push_back(fmt::format("until {:%F %T} UTC", fmt::gmtime(std::time_t{*query.until})));
  return filters;
}

Result<> require_file(const ReadingOptions& options) {
  if (options.source.is_server()) return fail_usage("this view needs a file: a server keeps only named stacks");
  if (!options.source.query.where.empty() || options.source.query.since || options.source.query.until) {
    return fail_usage("--where, --since and --until go with --from URL. For a part of a file, use --time");
  }
  return {};
}

Result<ingest::Recording> open_recording(const ReadingOptions& options) {
  SCORCH_TRY(check_one_subject(options));
  SCORCH_TRY(require_file(options));
  tune_heap_for_one_job();
  ingest::ReadOptions read = options.source.file;
  // A mistyped folder would otherwise show only as missing names.
  if (!read.symfs.empty() && access((read.symfs + "/.").c_str(), F_OK) != 0) {
    return fail_system(errno, "cannot use {} for --symfs", read.symfs);
  }
  if (options.progress && !read.on_progress && isatty(STDERR_FILENO) == 1) {
    read.on_progress = [progress = std::make_shared<ReadProgress>()](uint64_t done, uint64_t total) {
      progress->update(done, total);
    };
  }
  return ingest::Recording::open(std::move(read));
}

Result<profile::Profile> read_profile(const ReadingOptions& options, profile::Detail detail) {
  if (options.source.is_server()) {
    if (options.source.file.path != ingest::ReadOptions().path)
      return fail_usage("give either a file or --from, not both");
    tune_heap_for_one_job();
    return load::load_profile(options.source, options.selection, detail);
  }
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(options));
  return read_profile(recording, options, detail);
}

Result<profile::Profile> read_profile(ingest::Recording& recording, const ReadingOptions& options,
                                      profile::Detail detail) {
  Result<profile::Profile> profile = load::load_profile(recording, options.selection, detail);
  if (profile) SCORCH_TRY(check_subject_was_recorded(*profile, options.selection.subject));
  return profile;
}

Result<profile::Profile> read_selection(ReadingOptions options, const std::string& selection, profile::Detail detail) {
  const Result<clickhouse::Query> query = clickhouse::narrowed(options.source.query, selection);
  if (!query)
    return fail_usage("with --from, name two selections, as in version=1.4 version=1.5: {}", query.error().message);
  options.source.query = *query;
  Result<profile::Profile> profile = read_profile(options, detail);
  if (profile) profile->metadata.source = selection;
  if (!profile) profile.error().message.insert(0, selection + ": ");
  return profile;
}

std::vector<analysis::Finding> announce_health(const profile::Profile& profile, const ReadingOptions& options,
                                               FindingsShown shown) {
  const bool filtered = options.selection.is_partial();
  std::vector<analysis::Finding> findings = analysis::check_health(profile, filtered);
  for (const analysis::Finding& finding : findings) {
    if (finding.kind == analysis::Finding::Kind::damage || shown == FindingsShown::nowhere_else) warn(finding.text);
  }
  // --only and --event can narrow the derived events, and leave their recorded ones whole.
  const auto is_derived = [&](const profile::Entry& entry) { return profile.is_derived(entry); };
  const bool narrows_derived = options.selection.subject != profile::Subject::samples && filtered;
  if (narrows_derived ? std::ranges::none_of(profile.entries, is_derived)
                      : std::ranges::none_of(profile.events, event_has_samples)) {
    if (filtered) {
      warn("no sample passes the filters. A report without them shows what there is.");
    } else {
      warn(fmt::format("the recording has no samples.{}",
                       findings.empty() ? " Record for longer, or at a higher rate (-F)." : ""));
    }
  }
  return findings;
}

void show_subject_as_events(std::span<profile::Profile* const> profiles, const ReadingOptions& options) {
  if (options.selection.subject != profile::Subject::samples) profile::keep_derived_events(profiles);
}

EventId choose_event(const profile::Profile& profile) {
  const auto first = std::find_if(profile.events.begin(), profile.events.end(), event_has_samples);
  if (first == profile.events.end()) return {};
  const auto second = std::find_if(first + 1, profile.events.end(), event_has_samples);
  if (second != profile.events.end()) {
    say(fmt::format("showing the event {}. Choose another, such as {}, with --event.", first->name, second->name));
  }
  return static_cast<EventId>(first - profile.events.begin());
}

}  // namespace scorch::cli
