#include "support/seeds.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>

namespace scorch::test {

void keep_as_seed(std::string_view fuzzer, std::string_view bytes) {
  const char* all_seeds = std::getenv("SCORCH_FUZZ_SEEDS");
  if (all_seeds == nullptr) return;
  const std::filesystem::path folder = std::filesystem::path(all_seeds) / fuzzer;
  std::filesystem::create_directories(folder);
  std::ofstream(folder / fmt::format("{:x}", std::hash<std::string_view>()(bytes)), std::ios::binary) << bytes;
}

}  // namespace scorch::test
