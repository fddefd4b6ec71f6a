#include "sources/recorder/recording_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "base/text.h"
#include "perf/records/heap.h"
#include "sources/ingest/load_profile.h"

namespace scorch::recorder {
namespace {

FileDescriptor duplicate_descriptor(int number) {
  return FileDescriptor(fcntl(number, F_DUPFD_CLOEXEC, 3));
}

/// The lock that marks a file as being recorded. The kernel drops it even if the recorder is killed. It covers no byte
/// that the file will have, since on some network file systems it would keep readers out.
struct flock recording_mark() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = INT64_MAX - 1, .l_len = 1};
}

bool has_live_recording(const std::string& path) {
  const Result<FileDescriptor> file = open_regular_file(path);
  return file && is_being_recorded(file->get());
}

bool is_name_of(const std::string& path, int file) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(file, &opened) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

/// Makes recorders that start together take turns at naming their files. The lock lasts as long as the result.
FileDescriptor lock_folder_of(const std::string& path) {
  auto folder = open_file(std::filesystem::path(path).parent_path() / ".", O_RDONLY | O_DIRECTORY);
  if (!folder) return {};
  // Another program may hold this lock for as long as it likes, so the wait is bounded.
  for (int tries = 0; tries < 100 && flock(folder->get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return std::move(*folder);
}

std::string advice_for(const Destination& destination) {
  return destination.option.empty() ? "" : fmt::format(" Choose another place with {}.", destination.option);
}

}  // namespace

bool is_stream(const Destination& destination) {
  const std::string& name = destination.path;
  struct stat existing {};
  const bool is_special = stat(name.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode);
  const bool names_descriptor = name == "/dev/stdout" || name.starts_with("/dev/fd/") || name.starts_with("/proc/");
  return destination.descriptor >= 0 || name == "-" || is_special || names_descriptor;
}

Result<std::unique_ptr<RecordingFile>> RecordingFile::create(const Destination& destination, records::EventTable events,
                                                             perfdata::Features features) {
  std::unique_ptr<RecordingFile> file(new RecordingFile());
  file->destination_ = destination;
  file->events_ = std::move(events);
  file->features_ = std::move(features);
  SCORCH_TRY(file->open_destination());

  const perfdata::WriterOptions options{.compression_level = destination.compression_level, .pipe = file->is_stream_};
  FileDescriptor for_writer = duplicate_descriptor(file->file_.get());
  if (!for_writer) return fail_system(errno, "cannot open the recording a second time");
  SCORCH_ASSIGN(file->writer_,
                perfdata::Writer::create(std::move(for_writer), file->events_, file->features_, options));
  return file;
}

RecordingFile::~RecordingFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

Result<> RecordingFile::open_destination() {
  const std::string& name = destination_.path;
  is_stream_ = recorder::is_stream(destination_);

  if (destination_.descriptor >= 0 || name == "-") {
    file_ = duplicate_descriptor(destination_.descriptor >= 0 ? destination_.descriptor : STDOUT_FILENO);
  } else if (is_stream_) {
    file_ = FileDescriptor(open(name.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY));
  } else {
    if (has_live_recording(name)) {
      return fail("another recorder is still writing {}.{}", name, advice_for(destination_));
    }
    sudo_user_ = SudoUser::for_new_file(name);
    std::string pattern = name + ".XXXXXX";
    file_ = FileDescriptor(mkostemp(pattern.data(), O_CLOEXEC));
    if (file_) {
      temporary_path_ = pattern;
      struct flock mark = recording_mark();
      fcntl(file_.get(), F_OFD_SETLK, &mark);
    }
  }
  if (!file_) return fail("cannot write {}: {}.{}", name, system_message(errno), advice_for(destination_));
  if (isatty(file_.get()) != 0) return fail("a recording is not text: send it to a file or a pipe, not to a terminal.");
  return {};
}

Result<> RecordingFile::publish() {
  if (temporary_path_.empty()) return {};
  const std::string& name = destination_.path;
  const FileDescriptor turn = lock_folder_of(name);
  if (has_live_recording(name)) {
    // The command has started by now, and failing would end it.
    destination_.path = std::exchange(temporary_path_, {});
    return {};
  }
  struct stat existing {};
  const bool keeps = destination_.keep_old && stat(name.c_str(), &existing) == 0 && existing.st_size > 0;
  if (keeps && std::rename(name.c_str(), (name + ".old").c_str()) != 0) {
    return fail("cannot keep {0} as {0}.old: {1}.{2}", name, system_message(errno), advice_for(destination_));
  }
  if (std::rename(temporary_path_.c_str(), name.c_str()) != 0) return fail_system(errno, "cannot write {}", name);
  temporary_path_.clear();
  return {};
}

void RecordingFile::note_addresses() {
  if (!is_stream_) addresses_.emplace(events_);
}

void RecordingFile::add(records::RecordView record) {
  if (record.type() == records::RecordType::sample) {
    const Timestamp time = events_.time_of(record).value_or(0);
    if (features_.first_sample_time == 0) features_.first_sample_time = time;
    features_.last_sample_time = std::max(features_.last_sample_time, time);
  } else if (const auto release = records::parse_heap_release(record)) {
    // Shares of the recording's time must also cover a block that was held after the last sample.
    features_.last_sample_time = std::max(features_.last_sample_time, release->time);
  }
  if (addresses_) addresses_->add(record);
  writer_->add(record);
}

Result<> RecordingFile::commit() {
  if (addresses_) addresses_->forget_past();
  return writer_->commit();
}

Result<> RecordingFile::finish() {
  return writer_->finish(features_);
}

Result<> RecordingFile::append_names(ingest::ReadOptions reading, const perfdata::RecorderNotes& notes) {
  if (is_stream_) return append_trailer({.notes = notes});
  if (!reading.binaries) reading.binaries = binaries_;
  // Its name may have been given to another file meanwhile, such as by `mv`.
  reading.path = path();
  reading.descriptor = file_.get();
  SCORCH_ASSIGN(ingest::Recording recording, ingest::Recording::open(std::move(reading)));
  std::optional<ByteBuffer> noted = addresses_ ? addresses_->names(recording) : std::nullopt;
  addresses_.reset();
  SCORCH_ASSIGN(ByteBuffer names, noted ? std::move(*noted) : ingest::collect_names(recording));
  return append_trailer({.names = std::move(names), .notes = notes});
}

Result<> RecordingFile::append_trailer(const perfdata::Trailer& trailer) {
  return writer_->append_trailer(trailer);
}

Result<> RecordingFile::copy_to(const std::string& wanted_path) {
  constexpr size_t most_at_once = 1 << 30;
  std::string copy_path = wanted_path + ".XXXXXX";
  FileDescriptor copy(mkostemp(copy_path.data(), O_CLOEXEC));
  if (!copy) return fail_system(errno, "cannot write {}", wanted_path);
  off_t offset = 0;
  while (const ssize_t sent = sendfile(copy.get(), file_.get(), &offset, most_at_once)) {
    if (sent > 0 || errno == EINTR) continue;
    const int code = errno;
    unlink(copy_path.c_str());
    return fail_system(code, "cannot write {}", wanted_path);
  }
  // A reader takes a descriptor that is not at its start for a stream.
  lseek(copy.get(), 0, SEEK_SET);
  const bool has_name = renameat2(AT_FDCWD, copy_path.c_str(), AT_FDCWD, wanted_path.c_str(), RENAME_NOREPLACE) == 0;
  destination_.path = has_name ? wanted_path : copy_path;
  file_ = std::move(copy);
  return {};
}

Result<> RecordingFile::ensure_named() {
  if (is_stream_ || is_name_of(path(), file_.get())) return {};
  std::error_code unknown;
  std::string moved = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file_.get()), unknown);
  if (is_name_of(moved, file_.get())) {
    destination_.path = std::move(moved);
    return {};
  }
  const std::string wanted = path();
  const Result<> copied = copy_to(wanted);
  // Its folder may have gone with it, as after `make clean`.
  const std::string name(base_name(wanted));
  if (copied || copy_to(name) || copy_to(std::filesystem::temp_directory_path(unknown) / name)) return {};
  return fail("the recording is lost: {} was removed or replaced while it was recorded; {}", wanted,
              copied.error().message);
}

void RecordingFile::hand_over() const {
  if (sudo_user_) sudo_user_->give(file_.get());
}

bool is_being_recorded(int file) {
  struct flock mark = recording_mark();
  return fcntl(file, F_OFD_GETLK, &mark) == 0 && mark.l_type != F_UNLCK;
}

}  // namespace scorch::recorder
