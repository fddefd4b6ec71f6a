#include "apps/pmcstat/analyses.h"

#include <array>

#include "apps/pmcstat/caller_graph.h"
#include "apps/pmcstat/gmon_files.h"
#include "base/text.h"
#include "code/process/machine.h"
#include "code/symbols/symbolizer.h"
#include "model/analysis/health.h"
#include "sources/ingest/sample_stream.h"
#include "sources/load/load.h"
#include "views/export/callgrind.h"

namespace scorch::pmcstat {
namespace {

struct Statistics {
  uint64_t total = 0;
  uint64_t unclaimed = 0;
  uint64_t unnamed = 0;
  uint64_t dropped = 0;
  uint64_t dubious_frames = 0;
  uint64_t truncated = 0;
};

void print_statistics(Output& text, const Statistics& counts) {
  const auto lines = std::to_array<std::pair<std::string_view, uint64_t>>({
      {"#samples/total", counts.total},
      {"#samples/unclaimed", counts.unclaimed},
      {"#samples/unknown-function", counts.unnamed},
      {"#samples/dropped", counts.dropped},
      {"#callchain/dubious-frames", counts.dubious_frames},
      {"#callchain/truncated", counts.truncated},
  });
  text.write("CONVERSION STATISTICS:\n");
  for (const auto& [name, count] : lines) {
    if (count != 0) text.print(" {:<40} {}\n", name, count);
  }
}

Statistics statistics_of(const profile::Profile& profile) {
  Statistics counts{.dropped = profile.health.lost_samples};
  for (const profile::Event& event : profile.events) {
    counts.truncated += event.truncated_samples;
  }
  for (const profile::Entry& entry : profile.entries) {
    const uint64_t samples = entry.weight.samples;
    const profile::Function& leaf = profile.functions[profile.locations[entry.leaf].symbol];
    counts.total += samples;
    if (!leaf.named) (leaf.module == ModuleId::unknown ? counts.unclaimed : counts.unnamed) += samples;
    for (auto id = entry.callers; id != profile::StackId::none; id = profile.stacks[id].caller) {
      if (profile.locations[profile.stacks[id].location].address.module == ModuleId::unknown) {
        counts.dubious_frames += samples;
      }
    }
  }
  return counts;
}

Result<> write_to(const std::string& path, Output& text, const std::function<Result<>(Output&)>& write) {
  if (path == "-") return write(text);
  SCORCH_ASSIGN(Output file, Output::create(path));
  SCORCH_TRY(write(file));
  return file.finish();
}

class AddressPrinter final : public ingest::SampleVisitor {
 public:
  AddressPrinter(ingest::Recording& recording, Output& output, Statistics& counts)
      : recording_(recording), output_(output), counts_(counts) {}

  bool on_sample(const ingest::ResolvedSample& sample) override {
    const CodeAddress& address = sample.address;
    const auto& names = recording_.symbolizer().names_for(recording_.machine().modules()[address.module]);
    const std::optional<symbols::Symbol> symbol = names.symbol_at(address);
    ++counts_.total;
    if (!symbol || symbol->name.empty()) {
      ++(address.module == ModuleId::unknown ? counts_.unclaimed : counts_.unnamed);
      return true;
    }
    const uint64_t pc = raw(names.link_address(address));
    const uint64_t start = pc - (address.offset - symbol->start);
    output_.print("{:#x} {} {:#x} {:#x}\n", pc, printable(symbol->name), start, start + symbol->size);
    return output_.ok();
  }

 private:
  ingest::Recording& recording_;
  Output& output_;
  Statistics& counts_;
};

Result<> write_addresses(ingest::Recording& recording, const Arguments& arguments, Output& output, Statistics& counts,
                         const Warn& warn) {
  AddressPrinter printer(recording, output, counts);
  const auto health = ingest::stream_samples(recording, {.cpus = arguments.cpus}, printer);
  if (!health) return bad_data(health.error().message);
  counts.dropped = health->lost_samples;
  warn_of_losses(health->lost_samples, health->throttles, warn);
  for (const std::string& warning : health->warnings) {
    warn(warning);
  }
  return {};
}

exports::CallgrindLayout callgrind_layout(const profile::Profile& profile) {
  exports::CallgrindLayout layout{
      .creator = "pmcstat", .root_object = "FreeBSD", .root_function = "ROOT", .compress_names = false};
  for (const EventId event : profile.events.ids()) {
    if (profile.events[event].total.samples == 0 && profile.events.size() > 1 && !profile.entries.empty()) continue;
    const std::string name = exports::callgrind_event_name(profile.events[event].name);
    layout.columns.push_back({fmt::format("{}_{}", name, raw(event)), event, &profile::Weight::samples, {}});
  }
  return layout;
}

}  // namespace

void warn_of_losses(uint64_t lost_samples, uint64_t throttles, const Warn& warn) {
  if (lost_samples > 0) warn(fmt::format("{} samples were dropped. Sample with a larger -n.", lost_samples));
  if (throttles > 0) warn("the kernel throttled sampling, so samples are missing. Sample with a larger -n.");
}

void warn_of_health(const profile::Profile& profile, bool filtered, const Warn& warn) {
  using Kind = analysis::Finding::Kind;
  warn_of_losses(profile.health.lost_samples, profile.health.throttles, warn);
  for (const analysis::Finding& finding : analysis::check_health(profile, filtered)) {
    // Their advice names the -m and -F of `record`, which mean other things here.
    if (finding.kind != Kind::lost_samples && finding.kind != Kind::throttling) warn(finding.text);
  }
}

Result<> analyse(ingest::Recording& recording, const Arguments& arguments, Output& text, const Warn& warn) {
  const Analysis analysis = arguments.analysis;
  const profile::Filter filter{.cpus = arguments.replay_path ? arguments.cpus : std::vector<int>()};
  Statistics counts;
  std::string images;
  SCORCH_TRY(write_to(arguments.analysis_path, text, [&](Output& output) -> Result<> {
    if (analysis == Analysis::addresses) return write_addresses(recording, arguments, output, counts, warn);

    const auto detail = analysis == Analysis::callgrind ? exports::callgrind_detail : profile::Detail{.stacks = true};
    const auto profile = load::load_profile(recording, {filter}, detail);
    if (!profile) return bad_data(profile.error().message);
    counts = statistics_of(*profile);
    warn_of_health(*profile, !filter.cpus.empty(), warn);
    if (analysis == Analysis::call_graph) write_caller_graph(output, *profile, arguments.graph_depth);
    if (analysis == Analysis::callgrind) exports::write_callgrind(output, *profile, callgrind_layout(*profile));
    if (analysis == Analysis::gmon) {
      SCORCH_ASSIGN(images, write_gmon_files(*profile, arguments.gmon_folder, warn));
    }
    return {};
  }));
  SCORCH_TRY(write_name_map(arguments, images, text));
  if (arguments.verbosity > 0) print_statistics(text, counts);
  return {};
}

Result<> write_name_map(const Arguments& arguments, std::string_view images, Output& text) {
  if (!arguments.map_path) return {};
  return write_to(*arguments.map_path, text, [&](Output& output) {
    output.print("MAP:\n{}", images);
    return Result<>();
  });
}

}  // namespace scorch::pmcstat
