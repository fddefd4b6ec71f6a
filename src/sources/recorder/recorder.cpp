#include "sources/recorder/recorder.h"

#include "base/text.h"
#include "code/store/binary_store.h"
#include "perf/kernel/priority.h"
#include "sources/capture/host_features.h"
#include "sources/heap/channels.h"
#include "sources/heap/suitability.h"
#include "sources/recorder/advice.h"

namespace scorch::recorder {
namespace {

perfdata::EndCause end_cause_of(kernel::TargetRun::Ending ending) {
  using Ending = kernel::TargetRun::Ending;
  switch (ending) {
    case Ending::command_exited:
    case Ending::target_gone:
      return perfdata::EndCause::target_ended;
    case Ending::time_up:
      return perfdata::EndCause::duration;
    case Ending::signal:
      return perfdata::EndCause::signal;
    case Ending::requested:
      break;
  }
  return perfdata::EndCause::unknown;
}

}  // namespace

Recorder::Recorder(RecorderOptions options)
    : options_(std::move(options)), binaries_(std::make_shared<store::BinaryStore>()) {}

Recorder::~Recorder() = default;

Result<std::unique_ptr<Recorder>> Recorder::prepare(RecorderOptions options) {
  std::unique_ptr<Recorder> recorder(new Recorder(std::move(options)));
  const capture::CaptureOptions& capture_options = recorder->options_.capture;
  const Destination& destination = recorder->options_.destination;
  const bool uses_stdout = destination.path == "-" || destination.path == "/dev/stdout";

  kernel::LaunchOptions launch{.stdout_to_stderr = uses_stdout, .say = recorder->options_.say};
  // A pipe has no room for names, and its reader would come too late for the maps.
  if (capture_options.runtimes && !uses_stdout) recorder->node_maps_.prepare(capture_options.target.command, launch);
  if (const uint64_t interval = recorder->options_.allocation_interval; interval != 0) {
    SCORCH_TRY(heap::check_target(capture_options.target));
    SCORCH_ASSIGN(recorder->options_.capture.heap, heap::Channels::create(interval, launch));
  }
  SCORCH_ASSIGN(recorder->run_, kernel::TargetRun::prepare(capture_options.target, launch));
  recorder->node_maps_.follow(recorder->run_->command_pid());
  const kernel::ScopedPriority priority;
  SCORCH_ASSIGN(capture::Capture capture, capture::Capture::open(capture_options, recorder->run_->command_pid()));
  recorder->capture_.emplace(std::move(capture));
  SCORCH_ASSIGN(recorder->file_, recorder->create_file(destination));
  recorder->wanted_path_ = destination.path;
  recorder->watch_.emplace(capture_options.target, recorder->run_->command_pid());
  return recorder;
}

Result<std::unique_ptr<RecordingFile>> Recorder::create_file(const Destination& destination) const {
  SCORCH_ASSIGN(perfdata::Features features, capture::host_features(capture_->specs(), options_.command_line));
  SCORCH_ASSIGN(std::unique_ptr<RecordingFile> file,
                RecordingFile::create(destination, capture_->events(), std::move(features)));
  file->note_addresses();
  return file;
}

Result<RecordingOutcome> Recorder::record(OnTick on_tick) {
  SCORCH_ASSIGN(std::optional<RecordingOutcome> not_launched, start(std::move(on_tick)));
  if (not_launched) return std::move(*not_launched);
  {
    const kernel::ScopedPriority priority;
    run_->wait();
  }
  return finish();
}

Result<std::optional<RecordingOutcome>> Recorder::start(OnTick on_tick) {
  const std::lock_guard lock(starting_);
  const kernel::ScopedPriority priority;
  if (options_.last.count() != 0) keeper_.emplace(options_.last, options_.last_bytes);
  SCORCH_TRY(
      capture_->start(*this, *binaries_, [this, on_tick = std::move(on_tick)](const capture::CaptureStats& stats) {
        const std::lock_guard started(starting_);
        if (write_error_) return;
        if (keeper_) {
          keeper_->tick(*capture_, binaries_);
        } else if (const Result<> committed = file_->commit(); !committed) {
          return stop_because(perfdata::end_cause_of_write_error(committed.error().system_code), committed.error());
        }
        watch_->tick();
        if (on_tick) on_tick(stats);
      }));
  if (const Result<> launched = run_->start(); !launched) {
    return RecordingOutcome{.command_status = kernel::launch_failure_status(launched.error()),
                            .launch_error = launched.error()};
  }
  SCORCH_TRY(file_->publish());
  return std::nullopt;
}

RecordingOutcome Recorder::finish() {
  RecordingOutcome outcome{.stats = capture_->stop()};
  outcome.ending = run_->wait(kernel::TargetRun::Clock::now()).value_or(kernel::TargetRun::Ending::requested);
  if (watch_) {
    outcome.advice =
        explain_missing_samples(options_.capture.target, capture_->events(), outcome.stats, watch_->finish());
  }

  if (outcome.stats.damaged_records != 0) {
    outcome.advice.push_back(
        fmt::format("the kernel wrote {} damaged record(s), and the samples just after each are lost.",
                    outcome.stats.damaged_records));
  }

  if (keeper_) write_last_stretch(outcome);
  const Result<> finished = file_->finish();
  if (!finished && !write_error_) {
    stop_because(perfdata::end_cause_of_write_error(finished.error().system_code), finished.error());
  }
  outcome.command_status = run_->finish();
  if (finished) {
    const perfdata::RecorderNotes notes{.target_cpu_time = is_partial_ ? 0 : outcome.stats.target_cpu_time,
                                        .shortened_stacks = outcome.stats.shortened_stacks,
                                        .stack_size = capture_->stack_size(),
                                        .end_cause = early_end_.value_or(end_cause_of(outcome.ending)),
                                        .advice = is_partial_ ? partial_advice_ : outcome.advice,
                                        .used_bpf = capture_->bpf_use().has_value(),
                                        .metrics = options_.capture.metrics};
    const Result<> named = file_->append_names({.binaries = binaries_}, notes);
    if (!named) outcome.names_error = named.error();
  }
  if (const Result<> named = file_->ensure_named(); !named) outcome.lost_error = named.error();
  if (file_->path() != wanted_path_) outcome.other_path = file_->path();
  outcome.write_error = write_error_;
  outcome.bytes = file_->size();
  outcome.is_stream = file_->is_stream();
  return outcome;
}

Result<std::unique_ptr<RecordingFile>> Recorder::switch_file(const Destination& destination) {
  SCORCH_ASSIGN(std::unique_ptr<RecordingFile> next, create_file(destination));
  capture_->restate(*next);
  SCORCH_TRY(next->commit());
  SCORCH_TRY(next->publish());
  capture_->cut_waits();
  // The earlier file takes the store with it, so that nothing piles up over days.
  file_->keep_binaries(std::exchange(binaries_, std::make_shared<store::BinaryStore>()));
  capture_->renew(*binaries_);
  is_partial_ = true;
  wanted_path_ = destination.path;
  return std::exchange(file_, std::move(next));
}

Result<> Recorder::complete(RecordingFile& file) const {
  SCORCH_TRY(file.finish());
  return file.append_names({}, {.stack_size = capture_->stack_size(),
                                .end_cause = perfdata::EndCause::rotation,
                                .metrics = options_.capture.metrics});
}

Stretch Recorder::take_stretch() {
  capture_->cut_waits();
  return keeper_->take(binaries_);
}

Result<std::unique_ptr<RecordingFile>> Recorder::write_stretch(const Stretch& stretch,
                                                               const Destination& destination) const {
  SCORCH_ASSIGN(std::unique_ptr<RecordingFile> file, create_file(destination));
  SCORCH_TRY(stretch.write_to(*file));
  SCORCH_TRY(file->finish());
  SCORCH_TRY(file->publish());
  return file;
}

Result<> Recorder::name_stretch(const Stretch& stretch, RecordingFile& file) const {
  perfdata::RecorderNotes notes{.stack_size = capture_->stack_size(),
                                .end_cause = perfdata::EndCause::rotation,
                                .used_bpf = capture_->bpf_use().has_value(),
                                .metrics = options_.capture.metrics};
  if (stretch.is_cut_short) notes.advice.push_back(cut_short_warning(stretch));
  // The target still runs, so this takes no more than one CPU from it.
  return file.append_names({.threads = 1, .binaries = binaries_of(stretch)}, notes);
}

void Recorder::write_last_stretch(RecordingOutcome& outcome) {
  const Stretch stretch = keeper_->take(binaries_);
  binaries_ = binaries_of(stretch);
  is_partial_ = !stretch.is_whole_run;
  if (is_partial_) outcome.kept_length = stretch.length;
  if (stretch.is_cut_short) {
    partial_advice_.push_back(cut_short_warning(stretch));
    outcome.advice.push_back(partial_advice_.back());
  }
  if (const Result<> written = stretch.write_to(*file_); !written) {
    stop_because(perfdata::end_cause_of_write_error(written.error().system_code), written.error());
  }
}

void Recorder::add(records::RecordView record) {
  node_maps_.note(record);
  if (keeper_) return keeper_->sink().add(record);
  if (write_error_) return;
  file_->add(record);
  if (options_.max_bytes != 0 && file_->size() >= options_.max_bytes) {
    stop_because(perfdata::EndCause::max_size,
                 {.message = fmt::format("it has reached --max-size, {}", human_size(options_.max_bytes))});
  }
}

void Recorder::stop_because(perfdata::EndCause cause, Error error) {
  early_end_ = cause;
  write_error_ = std::move(error);
  run_->request_stop();
}

}  // namespace scorch::recorder
