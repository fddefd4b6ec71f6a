#include "views/script/record_walk.h"

#include <utility>
#include <vector>

namespace scorch::script {

Result<perfdata::Reader> walk_records(const std::string& path, const RecordVisitor& visit) {
  const perfdata::Header* header = nullptr;
  bool goes_on = true;
  // Those that the reader meets while it opens, when there is no header to read them by.
  std::vector<std::pair<perfdata::SeenRecord, ByteBuffer>> early;
  const auto observe = [&](const perfdata::SeenRecord& seen) {
    if (header == nullptr) {
      early.emplace_back(seen, ByteBuffer(seen.record.bytes().begin(), seen.record.bytes().end()));
    } else if (goes_on) {
      goes_on = visit(seen, *header);
    }
  };

  SCORCH_ASSIGN(perfdata::Reader reader, perfdata::Reader::open(path, observe));
  header = &reader.header();
  for (auto& [seen, bytes] : std::exchange(early, {})) {
    seen.record = records::RecordView(bytes.data());
    observe(seen);
  }
  while (goes_on) {
    SCORCH_ASSIGN(const std::optional<records::Chunk> chunk, reader.next_chunk());
    if (!chunk) break;
  }
  return reader;
}

}  // namespace scorch::script
