#include "apps/cli/reading_options.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "apps/cli/time_filter.h"
#include "base/quantities.h"
#include "base/text.h"
#include "perf/kernel/cpus.h"

namespace scorch::cli {
namespace {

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

Option moment_option(std::string names, std::string help, std::optional<uint32_t>& target) {
  return parsed(std::move(names), "TIME", std::move(help), [&target](const std::string& value) {
    return parse_moment(value, std::time(nullptr)).map([&](uint32_t seconds) { target = seconds; });
  });
}

}  // namespace

Option input_option(ReadingOptions& options) {
  return text("-i,--input", "FILE", "The recording, or - for standard input (default: perf.data)",
              options.source.file.path);
}

std::vector<Option> opening_options(ReadingOptions& options) {
  return {
      text("--symfs", "DIR", "Look for binaries and debug files under DIR", options.source.file.symfs),
      text("-k,--vmlinux", "FILE", "Take the kernel's names from this image", options.source.file.vmlinux),
      text("--kallsyms", "FILE", "Take the kernel's names from this copy of /proc/kallsyms",
           options.source.file.kallsyms),
      {.names = "-f,--force", .help = "Accepted for perf's sake: scorch reads a file whoever owns it", .action = [] {}},
      count("-j,--jobs", "THREADS", "Read with this many threads (default: one per CPU)", options.source.file.threads,
            1, 1024),
  };
}

std::vector<Option> reading_options(ReadingOptions& options) {
  std::vector<Option> all = {
      name_filter("--event", "NAME", "Only this event", options.selection.filter.events),
      flag("--inline", "Show inlined functions as frames of their own (the default)", options.selection.inlines),
      flag("--no-inline", "Leave inlined functions out of stacks, which is faster", options.selection.inlines, false),
  };
  std::ranges::move(opening_options(options), std::back_inserter(all));
  return all;
}

std::vector<Option> filter_options(ReadingOptions& options) {
  profile::Filter& filter = options.selection.filter;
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
  clickhouse::Query& query = options.source.query;
  return {
      text("--from", "URL", "Read what was pushed to this ClickHouse server, in place of a file",
           options.source.server),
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

std::vector<Option> subject_options(ReadingOptions& options) {
  const auto subject = [&options](std::string names, std::string help, profile::Subject chosen) {
    const auto choose = [&options, chosen] {
      options.has_two_subjects |=
          options.selection.subject != profile::Subject::samples && options.selection.subject != chosen;
      options.selection.subject = chosen;
    };
    return Option{.names = std::move(names), .help = std::move(help), .action = choose};
  };
  return {
      subject("--mem", "Show loads and stores: level, TLB, latency. Adds keys such as symbol_daddr, page, dcacheline",
              profile::Subject::memory),
      subject("--mem-mode", "The same as --mem", profile::Subject::memory),
      subject("-b,--branch-stack", "Show recorded branches: from, to, mispredictions", profile::Subject::branches),
      parsed("--only", "KEY=VALUE", "Only samples with this value of a sort key, such as srcfile=parse.c or mem=dram",
             [&options](const std::string& value) {
               options.selection.conditions.push_back(value);
               return Result<>();
             }),
  };
}

}  // namespace scorch::cli
