#include "ingest/recording.h"

#include "ingest/workspace.h"

namespace scorch::ingest {

struct Recording::State {
  State(ReadOptions read_options, perfdata::Reader opened)
      : options(std::move(read_options)), reader(std::move(opened)), workspace(options, reader.header()) {}

  ReadOptions options;
  perfdata::Reader reader;
  Workspace workspace;
  size_t known_build_ids = 0;
};

Result<Recording> Recording::open(ReadOptions options) {
  SCORCH_ASSIGN(perfdata::Reader reader, perfdata::Reader::open(options.path));
  Recording recording(std::make_unique<State>(std::move(options), std::move(reader)));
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
  for (std::string& warning : state_->workspace.symbolizer.warnings()) {
    warnings.push_back(std::move(warning));
  }
  return warnings;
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

binary::BinaryStore& Recording::binaries() {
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
