#include "sources/capture/wait_capture.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "code/symbols/kallsyms.h"
#include "perf/kernel/proc.h"
#include "sources/capture/wait_plan.h"
#include "sources/capture/wait_transform.h"

namespace scorch::capture {
namespace {

/// Without BPF, a wait's stack is read when it has lasted this long, and within one more pause.
constexpr Nanoseconds least_wait_to_read = 8'000'000;
constexpr Nanoseconds watch_pause = 4'000'000;
/// With BPF, a wait gets its stack when it ends. Only those that may outlast the recording are in need of a read.
constexpr Nanoseconds least_wait_with_bpf = 20'000'000;
constexpr Nanoseconds pause_with_bpf = 50'000'000;
/// Where the end of a stack cannot be told, as in Go, each read takes this much.
constexpr size_t largest_read_stack = 256 << 10;

/// The kernel takes 50 ms to list its functions, so that is put off until one is asked for.
waits::KernelNames running_kernel_names() {
  using Symbols = std::unique_ptr<symbols::Kallsyms>;
  return [symbols = std::make_shared<std::optional<Symbols>>()](uint64_t address) {
    if (!*symbols) {
      const std::string path = "/proc/kallsyms";
      Result<Symbols> read = open_file(path, O_RDONLY).and_then([&](FileDescriptor file) {
        return symbols::Kallsyms::read(std::move(file), path);
      });
      *symbols = read ? std::move(*read) : nullptr;
    }
    const auto symbol = **symbols ? (**symbols)->find(address, symbols::SymbolUse::code) : std::nullopt;
    return symbol ? symbol->name : std::string_view();
  };
}

std::vector<Sleeper> existing_threads(const kernel::Target& target, Timestamp since) {
  std::vector<Sleeper> threads;
  if (target.attaches()) {
    const auto placements = kernel::place_target(target, -1, kernel::ThreadPlacement::any_cpu);
    for (const kernel::Placement& placement : placements.value_or(std::vector<kernel::Placement>())) {
      threads.push_back({placement.pid, placement.tid, since});
    }
  } else if (target.all_cpus && bpf_can_follow(target)) {
    const kernel::Proc proc;
    for (const Pid pid : proc.processes()) {
      for (const Pid tid : pid != getpid() ? proc.threads(pid) : std::vector<Pid>()) {
        threads.push_back({pid, tid, since});
      }
    }
  }
  return threads;
}

const records::Event& blocked_time_in(const records::EventTable& opened) {
  return *std::ranges::find(opened.all(), records::EventKind::blocked_time, &records::Event::kind);
}

}  // namespace

WaitCapture::WaitCapture(const CaptureOptions& options, const records::EventTable& opened, BpfWaits* bpf,
                         SampleSource& rings, runtimes::PromptReader* runtimes)
    : options_(options),
      bpf_(bpf),
      samples_switches_(blocked_time_in(opened).attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES),
      joiner_(bpf != nullptr ? bpf->joiner_for(rings) : nullptr),
      watch_(bpf == nullptr ? std::make_unique<SleeperWatch>(rings) : nullptr),
      reader_({.find = [this](Timestamp now) { return find_sleepers(now); },
               .pause = bpf != nullptr ? pause_with_bpf : watch_pause,
               .largest_stack = options.stacks == StackMode::none ? 0 : largest_read_stack,
               .event_id = blocked_time_in(opened).ids.front(),
               .runtimes = runtimes}) {}

std::vector<SampleSource*> WaitCapture::sources() {
  return {joiner_ ? static_cast<SampleSource*>(joiner_.get()) : watch_.get(), &reader_};
}

std::optional<Nanoseconds> WaitCapture::longest_pause() const {
  return watch_ ? std::optional(watch_pause) : std::nullopt;
}

std::unique_ptr<Transform> WaitCapture::make_transform(const records::EventTable& delivered, const TimeWindow& window,
                                                       std::optional<Pid> entering_pid) const {
  return std::make_unique<WaitTransform>(delivered, WaitTransform::Setup{.uses_bpf = bpf_ != nullptr,
                                                                         .samples_switches = samples_switches_,
                                                                         .window = &window,
                                                                         .entering_pid = entering_pid,
                                                                         .long_wait = options_.long_wait,
                                                                         .kernel_names = running_kernel_names()});
}

Result<> WaitCapture::start(const TimeWindow& window) {
  if (bpf_ != nullptr) SCORCH_TRY(bpf_->set_window(window.start(), window.end()));
  reader_.start(existing_threads(options_.target, window.start()));
  return {};
}

void WaitCapture::stop(const TimeWindow& window) {
  // The map took the same call a moment ago. If this one fails, the clocks run on for the moment until they are read.
  if (bpf_ != nullptr) static_cast<void>(bpf_->set_window(window.start(), window.end()));
  reader_.stop();
}

ByteBuffer WaitCapture::last_notices(Timestamp end) const {
  ByteBuffer notices;
  if (bpf_ == nullptr) return notices;
  for (const scorch_thread& thread : bpf_->tracer().threads()) {
    const scorch_wait_message message{.type = SCORCH_MESSAGE_CLOSED,
                                      .pid = thread.pid,
                                      .tid = thread.tid,
                                      .clock = thread.clock,
                                      .wait = {.end = end}};
    reader_.append_notice({message}, {}, end, notices);
  }
  return notices;
}

std::vector<Sleeper> WaitCapture::find_sleepers(Timestamp now) {
  if (watch_) return watch_->take_blocked_before(now - least_wait_to_read);

  std::vector<Sleeper> sleepers;
  const auto found_before = std::exchange(found_, {});
  for (const scorch_thread& thread : bpf_->tracer().threads()) {
    const scorch_clock& clock = thread.clock;
    if (clock.state != SCORCH_BLOCKED || thread.has_stack != 0 || clock.since + least_wait_with_bpf > now) continue;
    const Sleeper sleeper{static_cast<Pid>(thread.pid), static_cast<Pid>(thread.tid), clock.since};
    found_.emplace(sleeper.tid, sleeper.since);
    if (!found_before.contains({sleeper.tid, sleeper.since})) sleepers.push_back(sleeper);
  }
  return sleepers;
}

}  // namespace scorch::capture
