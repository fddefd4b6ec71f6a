#include "sources/capture/description.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "code/unwind/call_chain.h"

namespace scorch::capture {
namespace {

std::string describe_rate(const records::Event& event) {
  const perf_event_attr& attr = event.attr;
  if (records::is_made_of_calls(event.kind()) || attr.sample_period == 0) return event.name;
  if (attr.freq) return fmt::format("{} at {} Hz", event.name, attr.sample_freq);
  if (attr.sample_period == 1) return "every " + event.name;
  return fmt::format("{} every {}", event.name, with_separators(attr.sample_period));
}

std::string_view describe_stacks(const perf_event_attr& attr, bool raw_stacks) {
  if (unwind::has_raw_stacks(attr)) return raw_stacks ? "raw stacks" : "DWARF stacks";
  if ((attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) return "LBR stacks";
  return (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 ? "frame-pointer stacks" : "no stacks";
}

std::string describe_bpf(const Result<>& use, const perf_event_attr& attr, BpfUse wanted) {
  if (use) return attr.sample_stack_user != 0 ? "with BPF (but the kernel copies the stacks)" : "with BPF";
  if (wanted == BpfUse::never) return "without BPF";
  return fmt::format("without BPF ({})", use.error().message.empty() ? "not needed" : use.error().message);
}

}  // namespace

bool samples_kernel(std::span<const kernel::EventSpec> specs) {
  return std::ranges::any_of(specs, [](const kernel::EventSpec& spec) { return !spec.attr.exclude_kernel; });
}

std::string describe_capture(const CaptureOptions& options, std::span<const kernel::EventSpec> specs,
                             const records::EventTable& events, const Result<>& bpf_use) {
  constexpr size_t most_named = 6;
  std::vector<std::string> parts;
  for (const records::Event& event : std::span(events.all()).first(std::min(most_named, specs.size()))) {
    parts.push_back(describe_rate(event));
  }
  if (specs.size() > most_named) parts.back() += fmt::format(" and {} more", specs.size() - most_named);
  const kernel::EventSpec& first = specs.front();
  if (options.events.empty() && first.attr.type == PERF_TYPE_SOFTWARE) parts.front() += " (no hardware counters here)";
  if (!samples_kernel(specs) && !first.levels_given) parts.emplace_back("user only (sudo adds the kernel)");
  if (!first.attr.exclude_kernel && !first.attr.exclude_user) parts.emplace_back("kernel and user");
  parts.emplace_back(describe_stacks(first.attr, options.raw_stacks));
  parts.push_back(describe_bpf(bpf_use, first.attr, options.bpf));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace scorch::capture
