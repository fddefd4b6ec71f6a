#include "sources/ingest/shared_names.h"

#include "code/symbols/signature.h"

namespace scorch::ingest {
namespace {

/// An overload of the function that is shown needs its parameters to be told from it.
std::string name_beside(const profile::Function& shown, std::string_view linkage_name) {
  std::string name = symbols::demangled(linkage_name);
  std::string signature = name == shown.symbol ? symbols::signature_of(linkage_name).text : "";
  return signature.empty() ? name : signature;
}

}  // namespace

void note_shared_names(profile::Profile& profile, symbols::Symbolizer& symbolizer) {
  const symbols::ModuleNames* names = nullptr;
  const profile::Location* previous = nullptr;
  symbols::OtherNames others;
  for (const profile::Location& location : profile.locations) {
    const CodeAddress& address = location.address;
    const Module& module = profile.modules[address.module];
    if (module.kind != ModuleKind::file && module.kind != ModuleKind::jit) continue;
    if (previous == nullptr || previous->address.module != address.module) names = &symbolizer.names_for(module);

    // A linker folds whole functions, but the entries of a perf map can overlap in part.
    const bool same_function = previous != nullptr && previous->symbol == location.symbol &&
                               address.offset - location.symbol_offset <= previous->address.offset;
    symbols::OtherNames here = same_function && module.kind == ModuleKind::file ? others : names->other_names(address);
    std::vector<profile::SharedName>& shared = profile.health.shared_names;
    if (here.count > 0 && same_function && here == others) {
      shared.back().last_offset = address.offset;
    } else if (here.count > 0) {
      shared.push_back({address.module, address.offset, address.offset, {}, here.count});
      for (const std::string_view name : here.first) {
        shared.back().others.push_back(name_beside(profile.functions[location.symbol], name));
      }
    }
    others = std::move(here);
    previous = &location;
  }
}

}  // namespace scorch::ingest
