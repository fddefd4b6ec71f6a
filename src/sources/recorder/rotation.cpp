#include "sources/recorder/rotation.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/heap.h"
#include "base/text.h"

namespace scorch::recorder {

/// The sender takes the files whose paths sort before the one that it is given. This is the last printable character,
/// so a path that ends in it sorts after the file itself, whatever ending that file has been given.
constexpr char sorts_after_any_ending = '~';

Result<std::unique_ptr<Rotation>> Rotation::prepare(RotationOptions options, Destination& destination, Warn warn) {
  SCORCH_ASSIGN(clickhouse::Spool spool, clickhouse::Spool::open(destination.path));
  SCORCH_ASSIGN(destination.path, spool.next_path(options.labels));
  std::unique_ptr<Rotation> rotation(new Rotation(std::move(options), std::move(spool), std::move(warn)));
  rotation->destination_ = destination;
  rotation->switches_ = FileDescriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!rotation->switches_) return fail_system(errno, "cannot start rotating");
  return rotation;
}

Rotation::~Rotation() {
  // A recorder that could not start has left labels without a file.
  if (access(last_path().c_str(), F_OK) != 0) clickhouse::Spool::discard_labels(last_path());
}

Result<RecordingOutcome> Rotation::record(Recorder& recorder) {
  const std::string first_path = destination_.path;
  due_ = Clock::now() + options_.every;
  SCORCH_ASSIGN(auto not_launched, recorder.start([this, &recorder](const auto&) { switch_if_due(recorder); }));
  if (not_launched) return std::move(*not_launched);

  std::optional<Sender> sender;
  if (options_.server) sender.emplace(*options_.server, spool_, first_path, warn_);
  while (!recorder.target_run().wait(Clock::time_point::max(), switches_.get())) {
    const std::string open_path = complete_switched(recorder);
    if (sender) sender->finished_before(open_path);
  }
  RecordingOutcome outcome = recorder.finish();
  complete_switched(recorder);
  if (sender) sender->finished_before(last_path() + sorts_after_any_ending);
  sender.reset();
  trim(last_path());

  const std::vector<clickhouse::Spool::File> files = spool_.files();
  // Pushing has given the file another ending.
  const auto last = std::ranges::find_if(files, [&](const auto& file) { return file.path.starts_with(last_path()); });
  if (last != files.end()) destination_.path = last->path;

  const auto waiting = std::ranges::count(files, clickhouse::Spool::State::waiting, &clickhouse::Spool::File::state);
  if (options_.server && waiting > 0) {
    warn_(fmt::format("recordings not pushed yet: {}. The next run with the same -o sends them.", waiting));
  }
  return outcome;
}

void Rotation::switch_if_due(Recorder& recorder) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now < due_ || switched_) return;
  due_ += options_.every * ((now - due_) / options_.every + 1);

  const Result<> switched = spool_.next_path(options_.labels).and_then([&](std::string path) -> Result<> {
    Destination next = destination_;
    next.path = std::move(path);
    auto earlier = recorder.switch_file(next);
    if (!earlier) clickhouse::Spool::discard_labels(next.path);
    SCORCH_ASSIGN(switched_, std::move(earlier));
    destination_ = next;
    return {};
  });
  if (!switched) warn_("going on in the same file: " + switched.error().message);
  eventfd_write(switches_.get(), 1);
}

std::string Rotation::complete_switched(const Recorder& recorder) {
  eventfd_t count = 0;
  eventfd_read(switches_.get(), &count);
  std::unique_lock lock(mutex_);
  std::unique_ptr<RecordingFile> file = std::move(switched_);
  std::string open_path = destination_.path;
  lock.unlock();
  if (!file) return open_path;

  if (const Result<> completed = recorder.complete(*file); !completed) {
    warn_(fmt::format("{} carries no names: {}", file->path(), completed.error().message));
  }
  file->hand_over();
  trim(file->path());
  file.reset();
  return_free_memory();
  return open_path;
}

void Rotation::trim(const std::string& newest) const {
  const std::vector<std::string> lost = spool_.trim(options_.keep_bytes, newest);
  if (!options_.server) return;
  for (const std::string& path : lost) {
    warn_(fmt::format("{} was removed before it was pushed, to stay within {}. Raise --keep.", path,
                      human_size(options_.keep_bytes)));
  }
}

}  // namespace scorch::recorder
