#include "sources/recorder/dumps.h"

#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/heap.h"
#include "base/text.h"

namespace scorch::recorder {

Dumps::Dumps(const RecorderOptions& recording, DumpOptions options, clickhouse::Spool spool)
    : options_(std::move(options)),
      destination_(recording.destination),
      long_wait_(recording.capture.long_wait),
      spool_(std::move(spool)),
      schedule_(recording.last) {}

Result<std::unique_ptr<Dumps>> Dumps::prepare(const RecorderOptions& recording, DumpOptions options) {
  SCORCH_ASSIGN(clickhouse::Spool spool, clickhouse::Spool::open(recording.destination.path));
  std::unique_ptr<Dumps> dumps(new Dumps(recording, std::move(options), std::move(spool)));

  sigset_t dump_signal;
  sigemptyset(&dump_signal);
  sigaddset(&dump_signal, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &dump_signal, nullptr);
  // A blocked signal is queued even if it is ignored. This is for a late one, after the run has restored the mask.
  std::signal(SIGUSR2, SIG_IGN);
  dumps->signals_ = FileDescriptor(signalfd(-1, &dump_signal, SFD_CLOEXEC | SFD_NONBLOCK));
  dumps->takings_ = FileDescriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!dumps->signals_ || !dumps->takings_) return fail_system(errno, "cannot wait for SIGUSR2");
  return dumps;
}

Result<RecordingOutcome> Dumps::record(Recorder& recorder) {
  SCORCH_ASSIGN(auto not_launched, recorder.start([this, &recorder](const capture::CaptureStats& stats) {
    take_if_due(recorder, stats);
  }));
  if (not_launched) return std::move(*not_launched);
  while (!recorder.target_run().wait(DumpSchedule::Clock::time_point::max(), takings_.get())) {
    write_taken(recorder);
  }
  // A stretch that was asked for and not yet taken is part of the last file.
  RecordingOutcome outcome = recorder.finish();
  write_taken(recorder);
  spool_.remove_lock();
  if (long_wait_ != 0 && outcome.stats.long_waits == 0) {
    options_.say(fmt::format(
        "no thread waited over {} ms, apart from idle ones: those that often wait that long in one place, or have "
        "yet to do any work",
        long_wait_ / 1'000'000));
  }
  return outcome;
}

void Dumps::take_if_due(Recorder& recorder, const capture::CaptureStats& stats) {
  if (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) == sizeof info) schedule_.note_signal();
  const DumpSchedule::Clock::time_point now = DumpSchedule::Clock::now();
  {
    const std::scoped_lock lock(mutex_);
    if (const std::optional<DumpSchedule::Dump> dump = schedule_.tick(now, stats, taken_ == nullptr)) {
      taken_ = std::make_shared<const Taken>(Taken{*dump, recorder.take_stretch()});
      eventfd_write(takings_.get(), 1);
    }
  }
  recorder.keep_stretch_before(schedule_.earliest_end(now));
}

void Dumps::write_taken(const Recorder& recorder) {
  eventfd_t count = 0;
  eventfd_read(takings_.get(), &count);
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Taken> taken = taken_;
  lock.unlock();
  if (!taken) return;

  const Result<> written = spool_.next_path({}).and_then([&](std::string path) -> Result<> {
    Destination destination = destination_;
    destination.path = std::move(path);
    SCORCH_ASSIGN(const std::unique_ptr<RecordingFile> file, recorder.write_stretch(taken->stretch, destination));
    if (const Result<> named = recorder.name_stretch(taken->stretch, *file); !named) {
      options_.warn(fmt::format("{} carries no names: {}", file->path(), named.error().message));
    }
    file->hand_over();
    announce(*taken, *file);
    for (const std::string& old : spool_.trim(options_.keep_bytes, file->path())) {
      options_.warn(
          fmt::format("{} was removed, to stay within {}. Raise --keep.", old, human_size(options_.keep_bytes)));
    }
    return {};
  });
  if (!written) options_.warn("the latest stretch was not written, but recording goes on: " + written.error().message);

  lock.lock();
  taken_.reset();
  lock.unlock();
  taken.reset();
  return_free_memory();
}

void Dumps::announce(const Taken& taken, const RecordingFile& file) const {
  const std::optional<Pid> waiter = taken.dump.waiter;
  const std::string cause =
      waiter ? fmt::format("thread {} waited over {} ms", *waiter, long_wait_ / 1'000'000) : "got SIGUSR2";
  options_.say(fmt::format("{}; wrote the last {:.1f} s, {}, to {}", cause,
                           std::chrono::duration<double>(taken.stretch.length).count(), human_size(file.size()),
                           file.path()));
  if (taken.stretch.is_cut_short) options_.warn(cut_short_warning(taken.stretch));
  if (taken.dump.starts_missing_waits) {
    options_.warn(
        "long waits keep coming, as they do from idle threads, so ever fewer of them will be written. Raise --on-wait, "
        "or choose threads with -t.");
  }
}

}  // namespace scorch::recorder
