#include "perf/file/reader.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>

#include "base/text.h"
#include "perf/file/data_parts.h"
#include "perf/file/record_stream.h"

namespace scorch::perfdata {
namespace {

bool holds_kernel_record(const records::Chunk& chunk) {
  const auto is_from_kernel = [&](uint32_t at) { return records::RecordView(chunk.bytes.data() + at).from_kernel(); };
  return chunk.sample_count > 0 || std::ranges::any_of(chunk.other_records, is_from_kernel);
}

}  // namespace

struct Reader::State {
  Result<> open_descriptor(FileDescriptor descriptor, const std::string& path);
  Result<> open_folder(const std::string& path);
  Result<> open_files(InputFile first);
  Result<> open_stream(FileDescriptor descriptor);
  Result<> open_input(InputFile input);
  void start_stream(std::unique_ptr<ByteSource> source);
  Result<> read_preamble();

  Result<std::optional<records::Chunk>> read_chunk();
  void open_next_part();
  std::vector<std::string> stream_warnings() const;
  std::vector<std::string> damage_warnings() const;
  Failure explain(const Error& error) const { return cannot_read(name, error); }

  std::string name;
  RecordObserver observer;
  std::function<void(uint64_t)> on_copied;
  HeaderReader header;
  bool can_reopen = false;
  bool has_pipe_layout = false;
  bool is_folder = false;
  uint64_t total_bytes = 0;

  FileDescriptor pipe;
  /// The file that holds the header, and the one being read. They differ only in a directory.
  std::optional<InputFile> first_file;
  std::optional<InputFile> file;
  std::optional<RecordStream> stream;
  /// Read while looking for the end of the header records.
  std::deque<records::Chunk> waiting;
  bool has_samples = false;

  /// Of a directory: its files of records, the name of the one being read, and the sums of those before it.
  std::vector<DataPart> all_parts;
  size_t next_part = 0;
  std::string part_name;
  uint64_t earlier_bytes = 0;
  SkippedCounts earlier_skipped;
  std::vector<std::string> earlier_warnings;
};

Result<> Reader::State::open_descriptor(FileDescriptor descriptor, const std::string& path) {
  struct stat status {};
  if (fstat(descriptor.get(), &status) != 0) return Failure(Error{system_message(errno), errno});

  can_reopen = path != "-" && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
  if (S_ISDIR(status.st_mode)) return open_folder(path);
  // Someone may have read a part of standard input already.
  if (!S_ISREG(status.st_mode) || lseek(descriptor.get(), 0, SEEK_CUR) != 0) return open_stream(std::move(descriptor));
  SCORCH_ASSIGN(InputFile input, InputFile::adopt(std::move(descriptor)));
  SCORCH_TRY(open_files(std::move(input)));
  if (!has_pipe_layout && header.header().features.sections.contains(Feature::directory_format)) {
    earlier_warnings.emplace_back("this file is one part of a directory recording. Name the directory to read all");
  }
  return {};
}

Result<> Reader::State::open_folder(const std::string& path) {
  Result<FileDescriptor> descriptor = open_regular_file(path + "/data");
  if (!descriptor) return fail("it is a directory with no recording in it ({})", descriptor.error().message);
  SCORCH_ASSIGN(InputFile input, InputFile::adopt(std::move(*descriptor)));
  // The header is not asked whether there are parts: a recording that was never finished has them, but does not say so.
  SCORCH_ASSIGN(all_parts, open_data_parts(path));
  return open_files(std::move(input));
}

Result<> Reader::State::open_files(InputFile first) {
  first_file = first;
  is_folder = !all_parts.empty();
  SCORCH_TRY(open_input(std::move(first)));
  for (const DataPart& part : all_parts) {
    if (part.file) total_bytes += part.file->size();
  }
  return {};
}

Result<> Reader::State::open_stream(FileDescriptor descriptor) {
  pipe = std::move(descriptor);
  std::unique_ptr<ByteSource> source = stream_source(pipe.get());
  SCORCH_TRY(source->fill(pipe_header_size));
  SCORCH_ASSIGN(const Signature signature, read_signature(source->available()));
  if (!signature.is_pipe()) {
    // The file layout describes its records only after them.
    SCORCH_ASSIGN(InputFile copy, InputFile::spool(*source, on_copied));
    return open_input(std::move(copy));
  }
  has_pipe_layout = true;
  header.set_byte_order(signature.swapped);
  source->consume(pipe_header_size);
  start_stream(std::move(source));
  return {};
}

Result<> Reader::State::open_input(InputFile input) {
  file = std::move(input);
  total_bytes = file->size();
  SCORCH_TRY(header.read_seal(*file));
  SCORCH_ASSIGN(const ByteBuffer start, file->read({0, pipe_header_size}));
  SCORCH_ASSIGN(const Signature signature, read_signature(start));
  has_pipe_layout = signature.is_pipe();
  header.set_byte_order(signature.swapped);
  Section data{pipe_header_size, file->size() - pipe_header_size};
  if (!has_pipe_layout) {
    SCORCH_ASSIGN(data, header.read_file(*file, signature));
  }
  start_stream(file->source(data));
  return {};
}

void Reader::State::start_stream(std::unique_ptr<ByteSource> source) {
  const Splitter::Options options{.swapped = header.header().features.byte_swapped, .keeps_rounds = !is_folder};
  using Mode = StreamVerifier::Mode;
  // A tool such as `perf inject` copies checkpoints that no longer hold, but it drops the seal.
  Mode mode = header.is_sealed() && part_name.empty() ? Mode::on : Mode::off;
  if (has_pipe_layout && !options.swapped) mode = Mode::undecided;
  stream.emplace(std::move(source), header, observer, options, mode);
}

Result<> Reader::State::read_preamble() {
  constexpr size_t most_waiting_chunks = 64;
  while (waiting.size() < most_waiting_chunks && (waiting.empty() || !holds_kernel_record(waiting.back()))) {
    SCORCH_ASSIGN(std::optional<records::Chunk> chunk, read_chunk());
    if (!chunk) break;
    waiting.push_back(std::move(*chunk));
  }
  header.publish_events();
  if (header.events().size() == 0) return fail("it describes no events: its start is cut off or damaged");
  for (records::Chunk& chunk : waiting) {
    chunk.events = header.header().events;
  }
  return {};
}

Result<std::optional<records::Chunk>> Reader::State::read_chunk() {
  for (;;) {
    SCORCH_ASSIGN(std::optional<records::Chunk> chunk, stream->next_chunk());
    if (chunk || next_part == all_parts.size()) {
      if (chunk && chunk->sample_count > 0) has_samples = true;
      return chunk;
    }
    open_next_part();
  }
}

void Reader::State::open_next_part() {
  const DataPart& part = all_parts[next_part++];
  if (!part.file) {
    earlier_warnings.push_back(part.file.error().message + ". Its samples are missing");
    return;
  }
  earlier_bytes += file->size();
  stream->count_skipped(earlier_skipped);
  std::ranges::move(stream_warnings(), std::back_inserter(earlier_warnings));
  stream.reset();
  file = *part.file;
  part_name = base_name(part.path);
  start_stream(file->source({0, file->size()}));
}

std::vector<std::string> Reader::State::stream_warnings() const {
  std::vector<std::string> warnings = stream->damage_warnings();
  if (file && file->has_shrunk()) warnings.emplace_back("the file shrank while it was read, so samples may be missing");
  if (part_name.empty()) return warnings;
  for (std::string& warning : warnings) {
    warning.insert(0, part_name + ": ");
  }
  return warnings;
}

std::vector<std::string> Reader::State::damage_warnings() const {
  std::vector<std::string> warnings = header.warnings();
  std::ranges::copy(earlier_warnings, std::back_inserter(warnings));
  std::ranges::move(stream_warnings(), std::back_inserter(warnings));
  return warnings;
}

Reader::Reader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

Result<Reader> Reader::open(const std::string& path, RecordObserver observer, std::function<void(uint64_t)> on_copied) {
  SCORCH_ASSIGN(FileDescriptor input, open_input(path));
  return adopt(std::move(input), path, std::move(observer), std::move(on_copied));
}

Result<Reader> Reader::adopt(FileDescriptor input, const std::string& path, RecordObserver observer,
                             std::function<void(uint64_t)> on_copied) {
  auto state = std::make_unique<State>();
  state->name = path;
  state->observer = std::move(observer);
  state->on_copied = std::move(on_copied);
  const Result<> opened =
      state->open_descriptor(std::move(input), path).and_then([&] { return state->read_preamble(); });
  if (!opened) return state->explain(opened.error());
  return Reader(std::move(state));
}

Result<Reader> Reader::reopen() const {
  if (!state_->can_reopen || !state_->first_file)
    return state_->explain({"it can be read only once. Save it to a file first"});
  auto state = std::make_unique<State>();
  state->name = state_->name;
  state->can_reopen = true;
  state->all_parts = state_->all_parts;
  const Result<> opened = state->open_files(*state_->first_file).and_then([&] { return state->read_preamble(); });
  if (!opened) return state->explain(opened.error());
  return Reader(std::move(state));
}

Result<Reader> Reader::from_bytes(Bytes bytes, RecordObserver observer) {
  auto state = std::make_unique<State>();
  state->name = "the recording";
  state->observer = std::move(observer);
  const Result<> opened = state->open_input(InputFile(bytes)).and_then([&] { return state->read_preamble(); });
  if (!opened) return state->explain(opened.error());
  return Reader(std::move(state));
}

Result<std::optional<records::Chunk>> Reader::next_chunk() {
  State& state = *state_;
  if (!state.waiting.empty()) {
    records::Chunk chunk = std::move(state.waiting.front());
    state.waiting.pop_front();
    return chunk;
  }
  Result<std::optional<records::Chunk>> chunk = state.read_chunk();
  if (!chunk) return state.explain(chunk.error());
  state.header.publish_events();

  const bool has_lost_records = state.header.expects_ragged_end() || skipped().damaged_places > 0;
  if (!*chunk && !state.has_samples && has_lost_records) {
    const std::vector<std::string> causes = state.damage_warnings();
    const std::string cause = causes.empty() ? "it is damaged" : causes.front().substr(0, causes.front().find(". "));
    return state.explain({"no sample is left in it: " + cause});
  }
  return chunk;
}

std::shared_ptr<SampleScout> Reader::scout_ahead(size_t distance) {
  return state_->stream->scout_ahead(distance);
}

const Header& Reader::header() const {
  return state_->header.header();
}

bool Reader::can_reopen() const {
  return state_->can_reopen;
}

std::optional<Nanoseconds> Reader::modified_at() const {
  if (!state_->can_reopen || !state_->first_file) return std::nullopt;
  return state_->first_file->modified_at();
}

bool Reader::has_pipe_layout() const {
  return state_->has_pipe_layout;
}

uint64_t Reader::bytes_read() const {
  return state_->earlier_bytes + state_->stream->offset();
}

uint64_t Reader::total_bytes() const {
  return state_->total_bytes;
}

SkippedCounts Reader::skipped() const {
  SkippedCounts counts = state_->earlier_skipped;
  state_->stream->count_skipped(counts);
  counts.unknown_features = state_->header.unknown_features();
  return counts;
}

EndCause Reader::end_cause() const {
  return state_->header.end_cause();
}

bool Reader::was_stopped_early() const {
  return early_end_warning(end_cause()) || state_->header.is_unfinished() || state_->header.expects_ragged_end();
}

std::vector<std::string> Reader::damage_warnings() const {
  return state_->damage_warnings();
}

std::vector<std::string> Reader::warnings() const {
  std::vector<std::string> warnings;
  if (const auto stopped = early_end_warning(end_cause())) warnings.push_back(*stopped);
  if (header().trailer) std::ranges::copy(header().trailer->notes.advice, std::back_inserter(warnings));
  std::ranges::move(damage_warnings(), std::back_inserter(warnings));
  const SkippedCounts counts = skipped();
  if (counts.unknown_records > 0) {
    warnings.push_back(
        fmt::format("skipped {} records of types that scorch does not know", with_separators(counts.unknown_records)));
  }
  if (counts.aux_records > 0) {
    warnings.push_back(fmt::format(
        "skipped {} of hardware trace (AUX) data. `perf inject --itrace` turns it into samples that scorch reads",
        human_size(counts.aux_bytes)));
  }
  if (header().events.size() > 1 && !header().events.samples_carry_ids() && !are_only_counted(header().events)) {
    warnings.emplace_back("the samples do not say which event they belong to, so all count towards the first");
  }
  return warnings;
}

}  // namespace scorch::perfdata
