#include "process/data_address.h"

namespace scorch::process {

DataPlace locate_data(Locator& locator, RuntimeAddress address) {
  const Modules& modules = locator.machine().modules();
  const bool in_kernel = static_cast<int64_t>(raw(address)) < 0;
  Mapping mapping = in_kernel ? locator.kernel_mapping(address) : locator.user_mapping(address);
  DataPlace place{.mapped = mapping.locate(address)};

  // Later mappings, such as a growing heap, can cut the anonymous part into pieces.
  constexpr int most_pieces = 4;
  for (int piece = 0; piece < most_pieces && modules[mapping.module].kind == ModuleKind::anonymous; ++piece) {
    mapping = locator.user_mapping(RuntimeAddress{mapping.start - 1});
  }
  const Module& module = modules[mapping.module];
  if (module.kind == ModuleKind::file || module.in_kernel()) place.in_binary = mapping.locate(address);
  return place;
}

}  // namespace scorch::process
