#include "apps/cli/reading.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <iterator>
#include <memory>
#include <mutex>

#include "apps/cli/messages.h"
#include "apps/cli/time_filter.h"
#include "base/heap.h"
#include "base/output.h"
#include "base/quantities.h"
#include "base/text.h"
#include "code/unwind/call_chain.h"
#include "model/analysis/keys.h"
#include "perf/kernel/cpus.h"
#include "sources/clickhouse/fetch.h"
#include "sources/ingest/load_profile.h"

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

/// Names may hold commas themselves, as templates do, so the whole value counts as one more name.
Option name_filter(std::string names, std::string value_name, std::string help, std::vector<std::string>& target) {
  return parsed(std::move(names), std::move(value_name), std::move(help), [&target](const std::string& value) {
    target.push_back(value);
    for (const std::string_view name : split(value, ',')) {
      if (name != value) target.emplace_back(name);
    }
    return Result<>();
  });
}

Option id_filter(std::string names, std::string value_name, std::string help, std::vector<Pid>& target) {
  return parsed(std::move(names), std::move(value_name), std::move(help),
                [&target](const std::string& value) -> Result<> {
                  if (value.empty()) return fail("no number is given");
                  for (const std::string_view word : split(value, ',')) {
                    const std::optional<Pid> id = parse_integer<Pid>(word);
                    if (!id) return fail("'{}' is not a number", word);
                    target.push_back(*id);
                  }
                  return {};
                });
}

Result<> add_level_filter(const std::string& value, std::vector<CpuLevel>& target) {
  constexpr std::array levels = {CpuLevel::kernel, CpuLevel::user, CpuLevel::hypervisor, CpuLevel::guest_kernel,
                                 CpuLevel::guest_user};
  for (const std::string_view word : split(value, ',')) {
    const size_t before = target.size();
    for (const CpuLevel level : levels) {
      const std::string_view name = analysis::level_name(level);
      if (word == name || word == name.substr(0, name.find('-'))) target.push_back(level);
    }
    if (target.size() == before) {
      return fail("'{}' is not one of kernel, user, hypervisor, guest, guest-kernel, guest-user", word);
    }
  }
  return {};
}

bool is_filtering(const ingest::SampleFilter& filter) {
  return !filter.events.empty() || !filter.comms.empty() || !filter.pids.empty() || !filter.tids.empty() ||
         !filter.cpus.empty() || !filter.levels.empty() || !filter.dsos.empty() || !filter.symbols.empty() ||
         !filter.times.empty() || !filter.time_shares.empty();
}

bool event_has_samples(const profile::Event& event) {
  return event.total.samples > 0;
}

Option moment_option(std::string names, std::string help, std::optional<uint32_t>& target) {
  return parsed(std::move(names), "TIME", std::move(help), [&target](const std::string& value) {
    return parse_moment(value, std::time(nullptr)).map([&](uint32_t seconds) { target = seconds; });
  });
}

}  // namespace

Option input_option(ReadingOptions& options) {
  return text("-i,--input", "FILE", "The recording, or - for standard input (default: perf.data)", options.read.path);
}

std::vector<Option> opening_options(ReadingOptions& options) {
  return {
      text("--symfs", "DIR", "Look for binaries and debug files under DIR", options.read.symfs),
      text("-k,--vmlinux", "FILE", "Take the kernel's names from this image", options.read.vmlinux),
      text("--kallsyms", "FILE", "Take the kernel's names from this copy of /proc/kallsyms", options.read.kallsyms),
      {.names = "-f,--force", .help = "Accepted for perf's sake: scorch reads a file whoever owns it", .action = [] {}},
      count("-j,--jobs", "THREADS", "Read with this many threads (default: one per CPU)", options.read.threads, 1,
            1024),
  };
}

std::vector<Option> reading_options(ReadingOptions& options) {
  std::vector<Option> all = {
      name_filter("--event", "NAME", "Only this event", options.filter.events),
      flag("--inline", "Show inlined functions as frames of their own (the default)", options.inlines),
      flag("--no-inline", "Leave inlined functions out of stacks, which is faster", options.inlines, false),
  };
  std::ranges::move(opening_options(options), std::back_inserter(all));
  return all;
}

std::vector<Option> filter_options(ReadingOptions& options) {
  ingest::SampleFilter& filter = options.filter;
  return {
      name_filter("-c,--comms", "NAMES", "Only samples of threads with these names", filter.comms),
      id_filter("--pid", "PIDS", "Only samples of these processes", filter.pids),
      id_filter("--tid", "TIDS", "Only samples of these threads", filter.tids),
      name_filter("-d,--dsos", "NAMES", "Only samples taken in these binaries", filter.dsos),
      name_filter("-S,--symbols", "NAMES", "Only samples taken in these functions", filter.symbols),
      parsed("-C,--cpu", "CPUS", "Only samples taken on these CPUs, such as 0,2-3",
             [&filter](const std::string& value) {
               return kernel::parse_cpu_list(value).map(
                   [&](const auto& cpus) { filter.cpus.insert(filter.cpus.end(), cpus.begin(), cpus.end()); });
             }),
      parsed("--time", "RANGE", "Only samples in START,STOP (seconds), or in a part such as 10%/2 or 20%-50%",
             [&filter](const std::string& value) { return add_time_filter(value, filter); }),
      parsed("--level", "LEVELS", "Only samples at these levels: kernel, user, hypervisor, guest",
             [&filter](const std::string& value) { return add_level_filter(value, filter.levels); }),
  };
}

std::vector<Option> server_options(ReadingOptions& options) {
  clickhouse::Query& query = options.query;
  return {
      text("--from", "URL", "Read what was pushed to this ClickHouse server, in place of a file", options.from),
      parsed("--where", "KEY=VALUE", "With --from: only recordings with this label or host",
             [&query](const std::string& value) {
               return clickhouse::parse_label(value).map(
                   [&](const clickhouse::Label& label) { query.where.push_back(label); });
             }),
      moment_option("--since", "With --from: only recordings from this time on, such as 2h or 2025-03-01T14:30",
                    query.since),
      moment_option("--until", "With --from: only recordings that started before this time", query.until),
  };
}

ReadingOptions grouped_by(ReadingOptions options, const analysis::Keys& keys) {
  for (const analysis::Key& key : keys) {
    if (key.kind == analysis::KeyKind::label) options.query.group_by.push_back(key.name);
  }
  return options;
}

Result<profile::Profile> read_selection(ReadingOptions options, const std::string& selection, profile::Detail detail) {
  const Result<clickhouse::Query> query = clickhouse::narrowed(options.query, selection);
  if (!query)
    return fail_usage("with --from, name two selections, as in version=1.4 version=1.5: {}", query.error().message);
  options.query = *query;
  Result<profile::Profile> profile = read_profile(options, detail);
  if (profile) profile->metadata.source = selection;
  if (!profile) profile.error().message.insert(0, selection + ": ");
  return profile;
}

Result<> require_file(const ReadingOptions& options) {
  if (!options.from.empty()) return fail_usage("this view needs a file: a server keeps only named stacks");
  if (!options.query.where.empty() || options.query.since || options.query.until) {
    return fail_usage("--where, --since and --until go with --from URL. For a part of a file, use --time");
  }
  return {};
}

Result<ingest::Recording> open_recording(const ReadingOptions& options) {
  SCORCH_TRY(require_file(options));
  tune_heap_for_one_job();
  ingest::ReadOptions read = options.read;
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
  if (!options.from.empty()) {
    if (options.read.path != ingest::ReadOptions().path) return fail_usage("give either a file or --from, not both");
    tune_heap_for_one_job();
    SCORCH_ASSIGN(const clickhouse::Server server, clickhouse::Server::at(options.from));
    detail.inlines = detail.inlines && options.inlines;
    return clickhouse::fetch_profile(server, options.query, detail, options.filter);
  }
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(options));
  return read_profile(recording, options, detail);
}

Result<profile::Profile> read_profile(ingest::Recording& recording, const ReadingOptions& options,
                                      profile::Detail detail) {
  detail.inlines = detail.inlines && options.inlines;
  Result<profile::Profile> loaded = ingest::load_profile(recording, detail, options.filter);
  // A pipe has no total, so nothing else says that its read is over.
  if (const auto& on_progress = recording.options().on_progress) on_progress(1, 1);
  return loaded;
}

bool has_stacks(const ingest::Recording& recording) {
  return std::ranges::any_of(recording.header().events.all(),
                             [](const records::Event& event) { return unwind::has_stacks(event.attr); });
}

std::vector<analysis::Finding> announce_health(const profile::Profile& profile, const ReadingOptions& options,
                                               FindingsShown shown) {
  const bool filtered = is_filtering(options.filter);
  std::vector<analysis::Finding> findings = analysis::check_health(profile, filtered);
  for (const analysis::Finding& finding : findings) {
    if (finding.kind == analysis::Finding::Kind::damage || shown == FindingsShown::nowhere_else) warn(finding.text);
  }
  if (std::none_of(profile.events.begin(), profile.events.end(), event_has_samples)) {
    warn(filtered ? "no sample passes the filters. A report without them shows what there is."
                  : "the recording has no samples. Record for longer, or at a higher rate (-F).");
  }
  return findings;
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
