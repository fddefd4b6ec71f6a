#include "model/analysis/stack_advice.h"

#include <fmt/core.h>

#include "base/text.h"

namespace scorch::analysis::health {
namespace {

using records::StackEnd;

constexpr uint32_t kernel_copy_limit = 64 << 10;
constexpr std::string_view java_frame_pointer_fix = "run java with -XX:+PreserveFramePointer.";

constexpr std::string_view bpf_fix =
    "record as root, and without --no-bpf, --raw-stacks or a size for --call-graph dwarf";

bool could_copy_more(const profile::Health& health) {
  constexpr uint32_t near_kernel_limit = 56 << 10;
  return health.stack_size > 0 && health.stack_size < near_kernel_limit;
}

std::string advice_on_shortened_stacks(const profile::Health& health) {
  return fmt::format("The recorder shortened {} to keep up: record with a larger ring (-m) or a lower rate (-F).",
                     with_separators(health.shortened_stacks));
}

std::string advice_on_copy_size(const profile::Health& health) {
  return fmt::format("Only {} bytes of each stack were copied: record with --call-graph dwarf,65528.",
                     with_separators(health.stack_size));
}

std::string advice_on_depth_limit() {
  return "They follow frame pointers up to the kernel's limit. Record with --call-graph dwarf, or raise "
         "kernel.perf_event_max_stack if the code has frame pointers and is that deep.";
}

/// Older recordings and servers do not say why a stack ended, so this goes by how they were recorded.
std::string advice_without_a_cause(const profile::Health& health) {
  if (health.shortened_stacks > 0) return advice_on_shortened_stacks(health);
  if (health.frame_pointer_stacks) return advice_on_depth_limit();
  if (could_copy_more(health))
    return advice_on_copy_size(health) + " If that does not help, their code has no unwind rules.";
  return "They are deeper than the kernel copies, or pass through code without unwind rules or whose binary is "
         "missing, or hold a page that was never written, at which the kernel's copy stops. Build with "
         "-fasynchronous-unwind-tables, or with frame pointers for --call-graph fp.";
}

std::string advice_on_short_bpf_copies(const profile::Health& health) {
  constexpr uint32_t most_that_bpf_copies = 16 << 20;
  return fmt::format(
      "They are larger than {}{}, or more than 64 KiB deep on a stack that the program made itself, such as a "
      "coroutine's.",
      human_size(health.stack_size),
      health.stack_size < most_that_bpf_copies ? " (record with a larger ring, -m)" : "");
}

std::string advice_on_short_copies(const profile::Health& health, CutCause cause) {
  if (health.shortened_stacks > 0) return advice_on_shortened_stacks(health);
  if (cause.was_copied_by_bpf && cause.runtime != Runtime::java) return advice_on_short_bpf_copies(health);
  std::string advice =
      could_copy_more(health)
          ? advice_on_copy_size(health)
          : "They are deeper than the kernel copies, or hold a page that was never written, at which its copy stops.";
  switch (cause.runtime) {
    case Runtime::java:
      // Compiled methods may keep any value in the frame pointer's register, and it can point past the copy.
      return fmt::format(
          "They end in Java code: {} If it has that already, record with --call-graph fp, which needs no "
          "copy of the stack.",
          java_frame_pointer_fix);
    case Runtime::node:
      return advice + " node keeps frame pointers, so --call-graph fp needs no copy.";
    case Runtime::go:
      return fmt::format(
          "They end where Go has left a goroutine's stack, and no frame pointer leads back. BPF copies both stacks: "
          "{}.",
          bpf_fix);
    case Runtime::native:
      break;
  }
  if (could_copy_more(health)) return advice;
  advice += " Build with -fno-omit-frame-pointer, and record with --call-graph fp.";
  // Where BPF copied other events' stacks, it cannot do so for this one.
  if (health.stack_size <= kernel_copy_limit) advice += fmt::format(" Or have BPF copy them: {}.", bpf_fix);
  return advice;
}

std::string advice_on_missing_rules(const Module& module, Runtime runtime) {
  switch (runtime) {
    case Runtime::java:
      if (module.name == "[java]") {
        return "They end in Java code whose callers are not on the stack or were gone when they were read, as in a "
               "virtual thread that has yielded or in the VM's last moments.";
      }
      return fmt::format("They end in Java code, which has no unwind rules: {}", java_frame_pointer_fix);
    case Runtime::node:
      return "They end in node's generated code, which has frame pointers and no unwind rules: record with "
             "--call-graph fp.";
    case Runtime::go:
      return fmt::format(
          "They end in {}, most likely where Go switches stacks. Go keeps frame pointers: record with --call-graph fp.",
          module.name);
    case Runtime::native:
      break;
  }
  if (module.kind == ModuleKind::jit) {
    return "They end in generated code, which has no unwind rules: have the runtime keep frame pointers.";
  }
  if (module.kind != ModuleKind::file) {
    return "They end at addresses for which no binary has unwind rules. Build with -fno-omit-frame-pointer, and record "
           "with --call-graph fp.";
  }
  return fmt::format(
      "Unwinding found no rule to go on with, most often in {}. Build it with "
      "-fasynchronous-unwind-tables or -fno-omit-frame-pointer. If it has unwind tables, make sure that "
      "the build which ran can be found (--symfs).",
      module.name);
}

}  // namespace

const profile::Function& outermost_function(const profile::Profile& profile, const profile::Entry& entry) {
  profile::LocationId outermost = entry.leaf;
  profile.walk_stack(entry, [&](profile::LocationId id) {
    if (profile.locations[id].address.module != ModuleId::truncated) outermost = id;
  });
  return profile.functions[profile.locations[outermost].symbol];
}

bool was_copied_by_bpf(const profile::Profile& profile, EventId event) {
  return profile.health.stack_size > kernel_copy_limit && !is_made_of_calls(profile.events[event].kind);
}

Runtimes::Runtimes(const profile::Profile& profile) : profile_(profile) {
  for (const Module& module : profile.modules) {
    const bool is_node = module.name == "node" || module.name == "nodejs" || module.name.starts_with("libnode.so");
    has_java_ |= module.name == "libjvm.so";
    has_node_ |= is_node;
    of_module_.add(is_node ? Runtime::node : Runtime::native);
  }
  for (const profile::Function& function : profile.functions) {
    const bool is_go = function.name.starts_with("runtime.") || function.name.starts_with("main.main");
    if (is_go && profile.modules[function.module].kind == ModuleKind::file) of_module_[function.module] = Runtime::go;
  }
}

Runtime Runtimes::of(const profile::Function& function, const profile::Entry& entry) const {
  if (profile_.modules[function.module].kind != ModuleKind::jit) return of_module_[function.module];
  const std::string_view thread = profile_.threads[entry.thread].comm;
  if (thread == "node") return Runtime::node;
  if (thread == "java" || has_java_) return Runtime::java;
  return has_node_ ? Runtime::node : Runtime::native;
}

std::string advice_on_cut_stacks(const profile::Profile& profile, CutCause cause, ModuleId module) {
  switch (cause.end) {
    case StackEnd::copy_too_short:
      return advice_on_short_copies(profile.health, cause);
    case StackEnd::no_unwind_rule:
      return advice_on_missing_rules(profile.modules[module], cause.runtime);
    case StackEnd::depth_limit:
      if (cause.was_copied_by_bpf) return "They have more frames than a record holds, which is about 8,000.";
      return advice_on_depth_limit();
    case StackEnd::branch_stack_full:
      return "They are deeper than the processor's record of calls: record with --call-graph dwarf or fp.";
    case StackEnd::deferred_part_missing:
      return "The kernel was to add their user frames later, and those never came: record with a larger ring (-m), or "
             "without deferred call chains.";
    case StackEnd::root:
    case StackEnd::unexplained:
      break;
  }
  return advice_without_a_cause(profile.health);
}

std::string advice_on_frame_pointers(Runtime runtime) {
  if (runtime == Runtime::java) return fmt::format("Most end in Java code: {}", java_frame_pointer_fix);
  return "Record with --call-graph dwarf, or build with -fno-omit-frame-pointer.";
}

}  // namespace scorch::analysis::health
