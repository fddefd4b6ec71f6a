#include "model/analysis/key_registry.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace scorch::analysis {
namespace {

using profile::Profile;

KeyValue comm_of(const Profile& profile, const KeyValues& values) {
  return {.text = profile.threads[values.thread].comm};
}

KeyValue pid_of(const Profile& profile, const KeyValues& values) {
  return {.number = profile.threads[values.thread].pid};
}

KeyValue tid_of(const Profile& profile, const KeyValues& values) {
  return {.number = profile.threads[values.thread].tid};
}

KeyValue cmdline_of(const Profile& profile, const KeyValues& values) {
  return {.text = profile.threads[values.thread].command_line};
}

KeyValue ppid_of(const Profile& profile, const KeyValues& values) {
  return {.number = profile.threads[values.thread].parent_pid};
}

KeyValue dso_of(const Profile& profile, const KeyValues& values) {
  return {.text = profile.modules[profile.functions[values.symbol].module].name};
}

KeyValue symbol_of(const Profile& profile, const KeyValues& values) {
  return {.text = profile.functions[values.symbol].name};
}

KeyValue function_of_frame(const Profile& profile, const KeyValues& values) {
  return {.text = profile.functions[profile.frames[values.frame].function].name};
}

KeyValue time_of(const Profile& profile, const KeyValues& values) {
  const Nanoseconds step = std::max<Nanoseconds>(profile.detail.time_step, 1);
  return {.number = static_cast<int64_t>(profile.metadata.first_sample / step * step + values.time)};
}

KeyValue cpu_of(const Profile& /*profile*/, const KeyValues& values) {
  return {.number = values.cpu};
}

KeyValue srcfile_of(const Profile& profile, const KeyValues& values) {
  const std::string_view file = profile.frames[values.frame].file;
  return {.text = file.empty() ? "??" : base_name(file)};
}

KeyValue srcline_of(const Profile& profile, const KeyValues& values) {
  return {.text = srcfile_of(profile, values).text, .number = profile.frames[values.frame].line};
}

KeyValue level_of(const Profile& /*profile*/, const KeyValues& values) {
  return {.text = level_name(values.level)};
}

KeyValue stack_end_of(const Profile& /*profile*/, const KeyValues& values) {
  constexpr auto names = std::to_array<std::string_view>({"not-cut", "unexplained", "copy-too-short", "no-unwind-rule",
                                                          "depth-limit", "branch-stack-full", "deferred-part-missing"});
  static_assert(names.size() == records::stack_end_count);
  return {.text = names[raw(values.stack_end)]};
}

KeyValue data_address_in_units(const Profile& profile, const KeyValues& values, uint64_t unit_bytes) {
  const auto address = profile.attributes.find<uint64_t>(values.attributes, profile::attribute::data_address);
  return {.address = address.value_or(0) & ~(unit_bytes - 1)};
}

KeyValue page_of(const Profile& profile, const KeyValues& values) {
  return data_address_in_units(profile, values, 4096);
}

KeyValue cache_line_of(const Profile& profile, const KeyValues& values) {
  return data_address_in_units(profile, values, profile.metadata.cache_line_bytes);
}

// clang-format off
constexpr auto definitions = std::to_array<KeyDefinition>({
    {.name = "comm", .alias = "command", .heading = "Command", .aspect = Aspect::thread, .scope = KeyScope::all,
     .value = comm_of},
    {.name = "pid", .alias = "tgid", .heading = "Pid", .aspect = Aspect::thread, .type = KeyType::number,
     .scope = KeyScope::all, .needs = {.threads = true}, .value = pid_of},
    {.name = "tid", .heading = "Tid", .aspect = Aspect::thread, .type = KeyType::number, .scope = KeyScope::all,
     .needs = {.threads = true}, .value = tid_of},
    {.name = "dso", .alias = "binary", .heading = "Shared Object", .aspect = Aspect::binary, .scope = KeyScope::all,
     .value = dso_of},
    {.name = "symbol", .heading = "Symbol", .aspect = Aspect::function, .scope = KeyScope::all, .value = symbol_of},
    {.name = "function", .heading = "Function", .aspect = Aspect::function, .scope = KeyScope::all,
     .needs = {.inlines = true}, .sees_inlined = true, .value = function_of_frame},
    {.name = "cpu", .heading = "CPU", .aspect = Aspect::cpu, .type = KeyType::number, .scope = KeyScope::all,
     .needs = {.cpus = true}, .value = cpu_of},
    {.name = "srcline", .heading = "Source:Line", .aspect = Aspect::source_line, .type = KeyType::text_and_number,
     .scope = KeyScope::all, .needs = {.lines = true}, .value = srcline_of},
    {.name = "srcfile", .heading = "Source File", .aspect = Aspect::source_file, .scope = KeyScope::all,
     .needs = {.lines = true}, .value = srcfile_of},
    {.name = "level", .heading = "Level", .aspect = Aspect::level, .scope = KeyScope::all, .value = level_of},
    {.name = "stack_end", .heading = "Stack End", .aspect = Aspect::stack_end, .needs = {.stacks = true},
     .value = stack_end_of},
    {.name = profile::attribute::pmu, .alias = "cputype", .heading = "PMU"},
    {.name = profile::attribute::command_line, .heading = "Command Line", .aspect = Aspect::thread,
     .needs = {.command_lines = true}, .value = cmdline_of},
    {.name = "ppid", .heading = "Parent Pid", .aspect = Aspect::thread, .type = KeyType::number,
     .needs = {.command_lines = true}, .value = ppid_of},
    {.name = "time", .heading = "Time", .aspect = Aspect::time, .type = KeyType::timestamp, .value = time_of},

    {.name = profile::attribute::state, .heading = "State"},
    {.name = profile::attribute::wait_kind, .heading = "Kind"},
    {.name = profile::attribute::waker, .heading = "Waker"},
    {.name = profile::attribute::waiter, .heading = "Waiter"},
    {.name = profile::attribute::call, .heading = "Call", .needs = {.stacks = true, .inlines = true}},
    {.name = profile::attribute::caller, .heading = "Caller", .needs = {.stacks = true, .inlines = true}},
    {.name = profile::attribute::call_site, .heading = "Call Site", .needs = {.stacks = true, .inlines = true}},
    {.name = profile::attribute::called_from, .heading = "Called From", .needs = {.stacks = true, .inlines = true}},
    {.name = profile::attribute::link, .heading = "Link"},

    {.name = profile::attribute::data_symbol, .alias = "data", .heading = "Data Symbol",
     .scope = KeyScope::memory_accesses},
    {.name = profile::attribute::data_module, .heading = "Data Object", .scope = KeyScope::memory_accesses},
    // An address means something else in another process.
    {.name = "page", .heading = "Page", .type = KeyType::address, .scope = KeyScope::memory_accesses,
     .needs = {.data_addresses = true}, .companion = "pid", .value = page_of},
    {.name = "dcacheline", .alias = "cacheline", .heading = "Cache Line", .type = KeyType::address,
     .scope = KeyScope::memory_accesses, .needs = {.data_addresses = true}, .companion = "pid", .value = cache_line_of},
    {.name = profile::attribute::operation, .heading = "Access", .scope = KeyScope::memory_accesses},
    {.name = profile::attribute::memory_level, .heading = "Served By", .scope = KeyScope::memory_accesses},
    {.name = profile::attribute::tlb, .heading = "TLB", .scope = KeyScope::memory_accesses},
    {.name = profile::attribute::l1_cache, .heading = "L1 Cache", .scope = KeyScope::memory_accesses},
    {.name = profile::attribute::snoop, .heading = "Snoop", .scope = KeyScope::memory_accesses},
    {.name = profile::attribute::lock, .heading = "Lock", .scope = KeyScope::memory_accesses},

    {.name = profile::attribute::prediction, .alias = "mispredict", .heading = "Prediction", .scope = KeyScope::branches},
});
// clang-format on

}  // namespace

std::span<const KeyDefinition> key_registry() {
  return definitions;
}

std::string_view level_name(CpuLevel level) {
  constexpr std::array<std::string_view, 6> names = {"unknown",    "kernel",       "user",
                                                     "hypervisor", "guest-kernel", "guest-user"};
  return names[raw(level)];
}

char level_mark(CpuLevel level) {
  constexpr std::string_view marks = "Hk.Hgu";
  return marks[raw(level)];
}

}  // namespace scorch::analysis
