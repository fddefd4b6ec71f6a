// What binutils say about a binary, and modules that stand for one.
#pragma once

#include <map>
#include <string>

#include "base/module.h"

namespace scorch::test {

struct ListedSymbol {
  uint64_t address = 0;
  uint64_t size = 0;
  char type = 0;
};

/// The defined symbols, by `nm`.
std::map<std::string, ListedSymbol> symbols_by_nm(const std::string& path);
/// By `readelf`; empty if there is none.
BuildId build_id_by_readelf(const std::string& path);
/// The file offset of a link address, by `readelf`. It runs on into .bss.
uint64_t offset_by_readelf(const std::string& path, uint64_t address);

/// As a recording would know the file: by its build id.
Module module_by_build_id(const std::string& path);

}  // namespace scorch::test
