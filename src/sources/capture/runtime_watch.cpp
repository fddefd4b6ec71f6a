#include "sources/capture/runtime_watch.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "sources/capture/options.h"
#include "sources/capture/ring_layout.h"

namespace scorch::capture {
namespace {

/// At the default rate, the timer so fires just after the next sample of a busy thread has been written.
constexpr Nanoseconds busy_pause = 1'000'000'000 / default_frequency;
constexpr Nanoseconds time_to_write_sample = 30'000;
/// After this long without a sample, it fires only as often as a first one needs.
constexpr Nanoseconds longest_busy_gap = 50'000'000;
constexpr Nanoseconds idle_pause = runtimes::PromptReader::longest_distance * 3 / 4;

}  // namespace

RuntimeWatch::RuntimeWatch(SampleSource& rings, const records::EventTable& opened, runtimes::PromptReader& reader)
    : rings_(rings),
      opened_(opened),
      reader_(reader),
      timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {}

std::vector<int> RuntimeWatch::descriptors() const {
  std::vector<int> all = rings_.descriptors();
  all.push_back(timer_.get());
  return all;
}

void RuntimeWatch::drain(records::RecordSink& sink) {
  // Stopping the timer also makes it unreadable. It comes first, so that it cannot undo a `wake` that is needed.
  set_timer(0);
  if (!reader_.has_processes()) return rings_.drain(sink);
  sink_ = &sink;
  rings_.drain(*this);
  const Nanoseconds gap = kernel::event_time_now() - sampled_at_;
  set_timer(gap < longest_busy_gap ? busy_pause - gap % busy_pause + time_to_write_sample : idle_pause);
}

void RuntimeWatch::add(records::RecordView record) {
  if (record.type() == records::RecordType::sample) {
    const std::optional<EventId> event = opened_.owner_of_id(ring_record_id(record));
    const bool has_kernels_copy = event && opened_[*event].attr.sample_stack_user != 0;
    if (has_kernels_copy && reader_.read_soon({ring_record_pid(record), ring_record_tid(record)})) {
      sampled_at_ = std::max(sampled_at_, ring_record_time(record));
    }
  }
  sink_->add(record);
}

/// `delay` is less than a second. 0 stops the timer.
void RuntimeWatch::set_timer(Nanoseconds delay) const {
  const itimerspec once{.it_value = {.tv_nsec = static_cast<long>(delay)}};
  timerfd_settime(timer_.get(), 0, &once, nullptr);
}

}  // namespace scorch::capture
