#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/sudo_user.h"
#include "perf/file/writer.h"
#include "sources/ingest/recording.h"
#include "sources/recorder/address_log.h"

namespace scorch::recorder {

struct Destination {
  /// "-" is standard output.
  std::string path = "perf.data";
  /// Written to in place of `path`, which then only names it. It stays the caller's.
  int descriptor = -1;
  int compression_level = perfdata::default_compression_level;
  /// Whether a file that is replaced stays as `PATH.old`.
  bool keep_old = true;
  /// The option that sets `path`, for errors to point to. Empty if there is none.
  std::string_view option = "-o";
};

/// Whether it is standard output, a descriptor, a FIFO or a device, and so gets perf's pipe layout.
bool is_stream(const Destination& destination);

/// A recording on its way to a file or a stream. A file has mode 0600, and replaces nothing before `publish`.
class RecordingFile final : public records::RecordSink {
 public:
  static Result<std::unique_ptr<RecordingFile>> create(const Destination& destination, records::EventTable events,
                                                       perfdata::Features features);
  RecordingFile(const RecordingFile&) = delete;
  RecordingFile& operator=(const RecordingFile&) = delete;
  /// Removes a file that was never published.
  ~RecordingFile() override;

  /// Gives the file its name, unless another recorder has taken that since `create`: then it keeps its temporary one.
  /// It may be called from another thread than the rest, before or after them.
  Result<> publish();

  /// Before the first record, and only if they will come in time order. It usually spares `append_names` the reading.
  void note_addresses();

  void add(records::RecordView record) override;
  Result<> commit();
  Result<> finish();
  /// After `finish`: names the file's addresses and appends the names. A stream has no room for them.
  /// `reading` says where names come from; its path and descriptor are not used.
  Result<> append_names(ingest::ReadOptions reading, const perfdata::RecorderNotes& notes);
  Result<> append_trailer(const perfdata::Trailer& trailer);

  /// Once the file is complete. If it has been moved meanwhile, `path` follows it. If it has been removed or replaced,
  /// it is written again, under another name if its own is taken. Fails if the recording is lost.
  Result<> ensure_named();
  /// Under sudo, gives the file to the user who ran it. This comes last: they could change the file afterwards, and
  /// root should not read back what they wrote.
  void hand_over() const;

  /// Keeps the files that `append_names` reads unless it is given others.
  void keep_binaries(std::shared_ptr<store::BinaryStore> binaries) { binaries_ = std::move(binaries); }

  const std::string& path() const { return destination_.path; }
  /// For reading the file back, whatever has become of its path. -1 for a stream.
  int descriptor() const { return is_stream_ ? -1 : file_.get(); }
  bool is_stream() const { return is_stream_; }
  uint64_t size() const { return writer_->bytes_written(); }

 private:
  RecordingFile() = default;

  Result<> open_destination();
  Result<> copy_to(const std::string& wanted_path);

  Destination destination_;
  std::shared_ptr<store::BinaryStore> binaries_;
  std::string temporary_path_;
  FileDescriptor file_;
  std::optional<SudoUser> sudo_user_;
  bool is_stream_ = false;
  records::EventTable events_;
  perfdata::Features features_;
  std::optional<perfdata::Writer> writer_;
  std::optional<AddressLog> addresses_;
};

/// Whether a RecordingFile, in any process, still has this file open.
bool is_being_recorded(int file);

}  // namespace scorch::recorder
