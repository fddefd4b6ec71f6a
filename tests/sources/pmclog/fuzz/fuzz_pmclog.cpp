#include <cstdlib>

#include "code/store/binary_store.h"
#include "perf/file/reader.h"
#include "sources/pmclog/translate.h"

/// Whatever translates must be a sound recording.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  static scorch::store::BinaryStore binaries;
  const auto translation = scorch::pmclog::translate({data, size}, binaries, "");
  if (!translation) return 0;
  auto reader = scorch::perfdata::Reader::from_bytes(translation->recording);
  if (!reader) std::abort();
  for (auto chunk = reader->next_chunk(); chunk && *chunk;) {
    chunk = reader->next_chunk();
  }
  if (reader->skipped().damaged_places > 0) std::abort();
  return 0;
}
