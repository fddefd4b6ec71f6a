#include "sources/ingest/recording.h"

#include <fcntl.h>

#include <cerrno>

#include "code/store/binary_store.h"
#include "perf/file/event_catalog.h"
#include "sources/ingest/workspace.h"
#include "sources/pmclog/translate.h"

namespace scorch::ingest {
namespace {

Result<FileDescriptor> input_of(const ReadOptions& options) {
  if (options.descriptor < 0) return perfdata::open_input(options.path);
  FileDescriptor copy(fcntl(options.descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy) return fail_system(errno, "cannot read {}", options.path);
  return copy;
}

/// Also points `options` to the files of the machine that wrote the log.
Result<pmclog::Translation> translate_log(const std::string& log, ReadOptions& options) {
  options.binaries = std::make_shared<store::BinaryStore>(
      store::SearchOptions{.symfs = options.symfs, .same_machine = false, .same_kernel = false});
  auto translation = pmclog::translate(as_bytes(log), *options.binaries, options.vmlinux);
  if (!translation) return fail("cannot read the FreeBSD log {}: {}", options.path, translation.error().message);
  options.vmlinux = translation->kernel_path;
  return translation;
}

}  // namespace

struct Recording::State {
  State(ReadOptions read_options, perfdata::Reader opened)
      : options(std::move(read_options)),
        reader(std::move(opened)),
        workspace(options, reader.header(), reader.modified_at()) {}

  ReadOptions options;
  perfdata::Reader reader;
  Workspace workspace;
  size_t known_build_ids = 0;
  /// For a FreeBSD log: what `reader` reads.
  pmclog::Translation translation;
};

Result<Recording> Recording::open(ReadOptions options) {
  SCORCH_ASSIGN(FileDescriptor input, input_of(options));
  SCORCH_ASSIGN(const std::optional<std::string> log, pmclog::read_if_log(input.get()));
  SCORCH_ASSIGN(pmclog::Translation translation, log ? translate_log(*log, options) : pmclog::Translation());
  const auto on_copied = [report = options.on_progress](uint64_t bytes) {
    if (report) report(bytes, 0);
  };
  SCORCH_ASSIGN(perfdata::Reader reader, log ? perfdata::Reader::from_bytes(translation.recording)
                                             : perfdata::Reader::adopt(std::move(input), options.path, {}, on_copied));
  Recording recording(std::make_unique<State>(std::move(options), std::move(reader)));
  recording.state_->translation = std::move(translation);
  recording.catch_up();
  return recording;
}

Result<Recording> Recording::reopen() const {
  SCORCH_ASSIGN(perfdata::Reader again, reader().reopen());
  ReadOptions same_files = options();
  same_files.binaries = state_->workspace.binaries;
  Recording recording(std::make_unique<State>(std::move(same_files), std::move(again)));
  recording.catch_up();
  return recording;
}

Recording::Recording(std::unique_ptr<State> state) : state_(std::move(state)) {}
Recording::Recording(Recording&&) noexcept = default;
Recording::~Recording() = default;

void Recording::catch_up() {
  learn_build_ids(machine(), header(), state_->known_build_ids);
  if (options().on_progress) options().on_progress(reader().bytes_read(), reader().total_bytes());
}

std::vector<std::string> Recording::warnings() const {
  std::vector<std::string> warnings = reader().warnings();
  if (perfdata::are_only_counted(header().events)) {
    warnings.emplace_back("this file is from `perf stat record`, and holds counts. `scorch report` shows them");
  }
  warnings.insert(warnings.end(), state_->translation.warnings.begin(), state_->translation.warnings.end());
  for (std::string& warning : state_->workspace.symbolizer.warnings()) {
    warnings.push_back(std::move(warning));
  }
  return warnings;
}

bool Recording::may_lack_samples() const {
  return !reader().warnings().empty() || !state_->translation.warnings.empty();
}

const ReadOptions& Recording::options() const {
  return state_->options;
}

const perfdata::Header& Recording::header() const {
  return state_->reader.header();
}

perfdata::Reader& Recording::reader() {
  return state_->reader;
}

const perfdata::Reader& Recording::reader() const {
  return state_->reader;
}

process::Machine& Recording::machine() {
  return state_->workspace.machine;
}

store::BinaryStore& Recording::binaries() {
  return *state_->workspace.binaries;
}

symbols::Symbolizer& Recording::symbolizer() {
  return state_->workspace.symbolizer;
}

unwind::RuleLibrary& Recording::rules() {
  return state_->workspace.rules;
}

WorkerPool& Recording::pool() {
  return state_->workspace.pool;
}

Workspace& Recording::workspace() {
  return state_->workspace;
}

}  // namespace scorch::ingest
