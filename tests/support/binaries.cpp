#include "support/binaries.h"

#include <sstream>
#include <stdexcept>

#include "base/text.h"
#include "support/programs.h"

namespace scorch::test {

std::map<std::string, ListedSymbol> symbols_by_nm(const std::string& path) {
  std::map<std::string, ListedSymbol> symbols;
  std::istringstream lines(output_of({"nm", "--defined-only", "--portability", path}));
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    ListedSymbol symbol;
    std::istringstream(line) >> name >> symbol.type >> std::hex >> symbol.address >> symbol.size;
    symbols[name] = symbol;
  }
  return symbols;
}

BuildId build_id_by_readelf(const std::string& path) {
  constexpr std::string_view label = "Build ID: ";
  const std::string notes = output_of({"readelf", "--notes", path});
  const size_t found = notes.find(label);
  if (found == std::string::npos) return {};
  ByteBuffer bytes;
  for (size_t at = found + label.size(); const auto byte = parse_integer<uint8_t>(notes.substr(at, 2), 16); at += 2) {
    bytes.push_back(*byte);
  }
  return BuildId(bytes);
}

uint64_t offset_by_readelf(const std::string& path, uint64_t address) {
  std::istringstream lines(output_of({"readelf", "--wide", "--segments", path}));
  for (std::string line; std::getline(lines, line);) {
    std::string type;
    uint64_t offset = 0;
    uint64_t start = 0;
    uint64_t ignored = 0;
    uint64_t size = 0;
    std::istringstream(line) >> type >> std::hex >> offset >> start >> ignored >> ignored >> size;
    if (type == "LOAD" && address - start < size) return address - start + offset;
  }
  throw std::runtime_error(fmt::format("{} does not load {:#x}", path, address));
}

Module module_by_build_id(const std::string& path) {
  return {.kind = ModuleKind::file,
          .path = path,
          .name = std::string(base_name(path)),
          .build_id = build_id_by_readelf(path)};
}

}  // namespace scorch::test
