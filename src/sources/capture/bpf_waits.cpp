#include "sources/capture/bpf_waits.h"

#include <sys/stat.h>

#include <cerrno>

#include "perf/kernel/open_event.h"
#include "sources/capture/bpf_plan.h"
#include "sources/capture/target_mark.h"
#include "sources/capture/wait_plan.h"

namespace scorch::capture {
namespace {

/// The scheduler's locks are held while a stack is copied, so this is less than a sample of the CPU may take.
constexpr uint32_t largest_wait_copy = 1 << 20;

}  // namespace

Result<BpfWaits> BpfWaits::create(bpf::WaitTracer tracer, const CaptureOptions& options, const SystemLimits& limits,
                                  const Rings& rings, std::vector<Output>& outputs) {
  BpfWaits waits;
  waits.tracer_ = std::move(tracer);
  struct stat own_namespace {};
  if (stat("/proc/self/ns/pid", &own_namespace) != 0) return fail_system(errno, "cannot read /proc/self/ns/pid");
  waits.control_.pid_namespace = static_cast<uint32_t>(own_namespace.st_ino);
  if (!options.target.system_wide()) waits.control_.mark = new_mark();
  if (has_stacks_in_pieces(wait_output_spec(SCORCH_OUTPUT_WHOLE_STACK, options, limits).attr)) {
    waits.control_.largest_copy = std::min(largest_wait_copy, copy_limits(rings.sizes.samples, {}).largest_copy);
  }

  for (size_t sort = 0; sort < SCORCH_OUTPUT_COUNT; ++sort) {
    const bool is_for_pieces = sort == SCORCH_OUTPUT_PIECES;
    const kernel::EventSpec spec = is_for_pieces ? stack_piece_spec() : wait_output_spec(sort, options, limits);
    for (const int cpu : rings.samples.cpus()) {
      SCORCH_ASSIGN(FileDescriptor output, kernel::open_event(spec, {.cpu = cpu}));
      SCORCH_TRY(rings.samples.receive_from(output.get(), cpu));
      SCORCH_TRY(waits.tracer_.send_to(sort, cpu, output.get()));
      const uint64_t id = kernel::event_id(output.get());
      if (sort == SCORCH_OUTPUT_WHOLE_STACK) waits.ids_.samples.emplace(waits.ids_.for_losses = id, cpu);
      if (is_for_pieces) {
        waits.ids_.pieces.emplace(id, cpu);
        waits.piece_outputs_.push_back(std::move(output));
      } else {
        outputs.push_back({std::move(output), sort});
      }
    }
  }
  SCORCH_TRY(waits.tracer_.attach());
  return waits;
}

Result<> BpfWaits::set_window(Timestamp start, Timestamp end) {
  control_.starts_at = start;
  control_.ends_at = end;
  return tracer_.configure(control_);
}

}  // namespace scorch::capture
