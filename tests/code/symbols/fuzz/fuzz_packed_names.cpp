// Reads arbitrary bytes as packed names, and asks every module for all that it holds.
#include <cstdlib>

#include "code/symbols/packed_names.h"

namespace scorch::symbols {
namespace {

class AbsentFiles final : public ModuleNames {
 public:
  std::optional<Symbol> symbol_at(const CodeAddress& /*address*/) const override { return std::nullopt; }
  void append_source(const CodeAddress& /*address*/, std::vector<SourceFrame>& /*frames*/) const override {}
  LinkAddress link_address(const CodeAddress& address) const override { return LinkAddress{address.offset}; }
  std::string problem() const override { return "it is absent"; }
};

void require_inside(std::string_view text, std::string_view input) {
  if (text.empty()) return;
  if (text.data() < input.data() || text.data() + text.size() > input.data() + input.size()) std::abort();
}

void ask_about(const PackedNames& names, const CodeAddress& address, std::string_view input) {
  if (const auto symbol = names.symbol_at(address)) require_inside(symbol->name, input);
  std::vector<SourceFrame> frames;
  names.append_source(address, frames);
  if (frames.size() > packed::deepest_inlining) std::abort();
  for (const SourceFrame& frame : frames) {
    require_inside(frame.function, input);
    require_inside(frame.file, input);
  }
  names.link_address(address);
  names.generation_at(RuntimeAddress{address.offset}, names.generation_start(address.generation));
}

void read_packed_names(Bytes input) {
  const auto reader = PackedReader::open(input);
  if (!reader) return;
  const AbsentFiles files;
  for (const PackedModule& module : reader->modules()) {
    reader->find({.kind = module.kind, .path = std::string(module.path), .inode = module.inode});
    const auto addresses = reader->addresses(module);
    if (!addresses) continue;
    const PackedNames names(*reader, module, *addresses, [&]() -> const ModuleNames& { return files; });
    for (const PackedAddresses::Row& row : addresses->rows) {
      ask_about(names, {.offset = row.offset, .generation = row.generation}, as_text(input));
      ask_about(names, {.offset = row.offset + 1, .generation = row.generation}, as_text(input));
    }
    names.all_symbols();
    names.problem();
    names.source_problem();
  }
}

}  // namespace
}  // namespace scorch::symbols

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  scorch::symbols::read_packed_names({data, size});
  return 0;
}
