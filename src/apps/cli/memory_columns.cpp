#include "apps/cli/memory_columns.h"

#include <memory>

#include "apps/cli/messages.h"
#include "views/precise/instruction_figures.h"

namespace scorch::cli {

Result<> add_memory_columns(annotate::Options& annotating, const ingest::Recording& recording,
                            const ReadingOptions& reading) {
  if (!precise::tells_of_memory(recording.header())) return {};
  if (!recording.reader().can_reopen()) {
    warn("misses and latency take a second read, which a pipe does not allow. Save the recording to a file.");
    return {};
  }
  SCORCH_ASSIGN(ingest::Recording again, open_recording(reading));
  SCORCH_ASSIGN(precise::InstructionFigures loaded, precise::InstructionFigures::load(again, reading.filter));
  annotating.memory_use = [figures = std::make_shared<precise::InstructionFigures>(std::move(loaded))](
                              const Module& module, const CodeAddress& address) {
    const precise::AccessSums sums = figures->at(module, address);
    return annotate::MemoryUse{sums.accesses, sums.misses, sums.latency_cycles, sums.timed_accesses};
  };
  return {};
}

}  // namespace scorch::cli
