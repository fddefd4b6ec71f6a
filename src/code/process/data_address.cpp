#include "code/process/data_address.h"

namespace scorch::process {

DataPlace locate_data(Locator& locator, RuntimeAddress address) {
  const Modules& modules = locator.machine().modules();
  const bool in_kernel = static_cast<int64_t>(raw(address)) < 0;
  Mapping mapping = in_kernel ? locator.kernel_mapping(address) : locator.user_mapping(address);
  DataPlace place{.mapped = mapping.locate(address)};
  if (mapping.module == ModuleId::unknown) return place;
  if (in_kernel) return {place.mapped, place.mapped};

  // A growing heap can cut the anonymous part into pieces, and an aligned .bss lies behind a gap.
  constexpr int most_pieces = 4;
  const auto before = [&](const Mapping& piece) {
    return piece.start == 0 ? Mapping() : locator.user_mapping(RuntimeAddress{piece.start - 1});
  };
  const auto is_filler = [&](const Mapping& piece) {
    return piece.module == ModuleId::unknown || modules[piece.module].kind == ModuleKind::anonymous;
  };
  for (int piece = 0; piece < most_pieces && is_filler(mapping); ++piece) {
    mapping = before(mapping);
  }
  if (modules[mapping.module].kind != ModuleKind::file) return place;

  // A loader first maps a file's whole range, and that still shows in such a gap. Real segments never fall in bias.
  const Mapping earlier = before(mapping);
  const bool is_bss = place.mapped.module != mapping.module;
  if (is_bss && earlier.module == mapping.module && earlier.bias > mapping.bias) mapping = earlier;
  place.in_binary = mapping.locate(address);
  return place;
}

}  // namespace scorch::process
