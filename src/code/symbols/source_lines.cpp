#include "code/symbols/source_lines.h"

#include "code/store/running_system.h"

namespace scorch::symbols {

const dwarf::SourceIndex* SourceLines::index() const {
  const auto open = [this]() -> std::unique_ptr<dwarf::SourceIndex> {
    const elf::ElfFile* file = binaries_.debug_file(module_);
    if (file == nullptr) return nullptr;
    return std::make_unique<dwarf::SourceIndex>(*file, binaries_, store::without_deleted_mark(module_.path));
  };
  return index_.get(open).get();
}

void SourceLines::append(LinkAddress address, std::vector<SourceFrame>& frames) const {
  if (!exist()) return;
  // Reused, so that a lookup allocates nothing.
  thread_local std::vector<dwarf::SourcePlace> places;
  places.clear();
  index()->append_frames(address, places);
  for (const dwarf::SourcePlace& place : places) {
    frames.push_back({.function = place.function, .file = place.file, .line = place.line});
  }
}

std::string SourceLines::problem() const {
  const auto* made = index_.if_made();
  return made != nullptr && *made ? (*made)->problem() : "";
}

}  // namespace scorch::symbols
