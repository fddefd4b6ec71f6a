#include "apps/cli/reading_options.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "apps/cli/time_filter.h"
#include "base/lists.h"
#include "base/quantities.h"
#include "base/text.h"
#include "model/profile/derived_events.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/event_syntax.h"

namespace scorch::cli {
namespace {

using profile::Filter;

/// Adds what one item of a list stands for, and remembers the item so that it gets a warning if it matches nothing.
template <class Value>
void add_filter_item(Filter& filter, std::vector<Value> Filter::*list, std::string description,
                     std::vector<Value> values) {
  for (const Value& value : values) {
    if (std::ranges::count(filter.*list, value) == 0) (filter.*list).push_back(value);
  }
  Filter alone;
  alone.*list = std::move(values);
  filter.items.push_back({std::move(description), std::move(alone)});
}

/// A thread or a file may have any commas and spaces in its name, so the whole value counts as one more name.
Option::OnValue name_filter(Filter& filter, std::vector<std::string> Filter::*list, std::string_view noun) {
  return [&filter, list, noun](const std::string& value) {
    std::vector<std::string_view> names = split_list(value);
    if (names.empty()) names.emplace_back(value);
    for (const std::string_view name : names) {
      add_filter_item(filter, list, fmt::format("the {} '{}'", noun, name), {std::string(name), value});
    }
    return Result<>();
  };
}

Option::OnValue id_filter(Filter& filter, std::vector<Pid> Filter::*list, std::string_view noun) {
  return [&filter, list, noun](const std::string& value) -> Result<> {
    const std::vector<std::string_view> words = split_words(value);
    if (words.empty()) return fail("no number is given");
    for (const std::string_view word : words) {
      const std::optional<Pid> id = parse_integer<Pid>(word);
      if (!id) return fail("'{}' is not a number", word);
      add_filter_item(filter, list, fmt::format("the {} {}", noun, word), {*id});
    }
    return {};
  };
}

/// The commas in "cpu/event=0xc0,umask=1/" do not separate events.
Result<> add_event_filter(const std::string& value, Filter& filter) {
  std::vector<std::string_view> names;
  if (const auto groups = kernel::split_event_list(value)) {
    for (const auto& group : *groups) {
      names.insert(names.end(), group.members.begin(), group.members.end());
    }
  } else {
    names.emplace_back(value);
  }
  for (const std::string_view name : names) {
    filter.events.emplace_back(name);
    filter.items.push_back({fmt::format("the event '{}'", name),
                            {.events = {std::string(name), std::string(profile::recorded_name(name))}}});
  }
  return {};
}

Result<> add_cpu_filter(const std::string& value, Filter& filter) {
  for (const std::string_view word : split_list(value)) {
    SCORCH_ASSIGN(std::vector<int> cpus, kernel::parse_cpu_list(word));
    filter.cpus.insert(filter.cpus.end(), cpus.begin(), cpus.end());
    filter.items.push_back({fmt::format("CPU {}", word), {.cpus = std::move(cpus)}});
  }
  return {};
}

Result<> add_level_filter(const std::string& value, Filter& filter) {
  constexpr std::array levels = {CpuLevel::kernel, CpuLevel::user, CpuLevel::hypervisor, CpuLevel::guest_kernel,
                                 CpuLevel::guest_user};
  const std::string names = lower_case(value);
  for (const std::string_view word : split_words(names)) {
    std::vector<CpuLevel> meant;
    for (const CpuLevel level : levels) {
      const std::string_view name = analysis::level_name(level);
      if (word == name || word == name.substr(0, name.find('-'))) meant.push_back(level);
    }
    if (meant.empty())
      return fail("'{}' is not one of kernel, user, hypervisor, guest, guest-kernel, guest-user", word);
    add_filter_item(filter, &Filter::levels, fmt::format("the level '{}'", word), std::move(meant));
  }
  return {};
}

Option moment_option(std::string names, std::string help, std::optional<uint32_t>& target) {
  return parsed(std::move(names), "TIME", std::move(help), [&target](const std::string& value) {
    return parse_moment(value, std::time(nullptr)).map([&](uint32_t seconds) { target = seconds; });
  });
}

Option critical_path_option(std::optional<Pid>& end) {
  Option option =
      parsed("--critical-path", "TID", "Only the time that delayed the end of the command, or of this thread",
             [&end](const std::string& value) -> Result<> {
               end = 0;
               if (value.empty()) return {};
               return parse_count(value, 1, INT32_MAX).map([&](uint64_t tid) { end = static_cast<Pid>(tid); });
             });
  option.value_optional = true;
  option.optional_is_number = true;
  return option;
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
      newer(flag("--native", "Show the interpreter's own functions and generated code, not those of Python or Java",
                 options.source.file.shows_native_stacks)),
      newer(flag("--no-demangle", "Show names as the linker has them", options.source.file.demangles, false)),
      {.names = "-f,--force", .help = "Accepted for perf's sake: scorch reads a file whoever owns it", .action = [] {}},
      count("-j,--jobs", "THREADS", "Read with this many threads (default: one per CPU, up to 32)",
            options.source.file.threads, 1, 1024),
  };
}

std::vector<Option> reading_options(ReadingOptions& options) {
  std::vector<Option> all = {
      parsed("--event", "NAME", "Only this event",
             [&options](const std::string& value) { return add_event_filter(value, options.selection.filter); }),
      flag("--inline", "Show inlined functions as frames of their own (the default)", options.selection.inlines),
      flag("--no-inline", "Leave inlined functions out of stacks, which is faster", options.selection.inlines, false),
  };
  std::ranges::move(opening_options(options), std::back_inserter(all));
  return all;
}

Option binaries_option(std::string names, std::string value_name, std::string help, ReadingOptions& options) {
  return parsed(std::move(names), std::move(value_name), std::move(help),
                name_filter(options.selection.filter, &Filter::dsos, "binary"));
}

std::vector<Option> filter_options(ReadingOptions& options) {
  profile::Filter& filter = options.selection.filter;
  return {
      parsed("-c,--comms", "NAMES", "Only samples of threads with these names",
             name_filter(filter, &Filter::comms, "thread name")),
      parsed("--pid", "PIDS", "Only samples of these processes", id_filter(filter, &Filter::pids, "process")),
      parsed("--tid", "TIDS", "Only samples of these threads", id_filter(filter, &Filter::tids, "thread")),
      binaries_option("-d,--dsos", "NAMES", "Only samples taken in these binaries", options),
      parsed("-S,--symbols", "NAMES", "Only samples taken in these functions, inlined or not",
             name_filter(filter, &Filter::symbols, "function")),
      parsed("-C,--cpu", "CPUS", "Only samples taken on these CPUs, such as 0,2-3",
             [&filter](const std::string& value) { return add_cpu_filter(value, filter); }),
      parsed("--time", "RANGE", "Only samples in START,STOP (seconds), or in a part such as 10%/2 or 20%-50%",
             [&filter](const std::string& value) { return add_time_filter(value, filter); }),
      parsed("--level", "LEVELS", "Only samples at these levels: kernel, user, hypervisor, guest",
             [&filter](const std::string& value) { return add_level_filter(value, filter); }),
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
      newer(flag("--wakers", "Charge each wait to the stack that ended it", options.selection.by_waker)),
      newer(critical_path_option(options.selection.path_end)),
      newer(parsed("--only", "KEY=VALUE",
                   "Only samples with this value of a sort key, such as srcfile=parse.c or mem=dram",
                   [&options](const std::string& value) {
                     options.selection.conditions.push_back(value);
                     return Result<>();
                   })),
  };
}

}  // namespace scorch::cli
