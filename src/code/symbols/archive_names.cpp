#include "code/symbols/archive_names.h"

#include "base/once_map.h"
#include "code/store/binary_store.h"
#include "code/symbols/file_names.h"

namespace scorch::symbols {
namespace {

class ArchiveNames final : public ModuleNames {
 public:
  ArchiveNames(store::BinaryStore& binaries, Module archive) : binaries_(binaries), archive_(std::move(archive)) {}

  std::optional<Symbol> symbol_at(const CodeAddress& address) const override {
    const ModuleNames* names = member_at(address);
    return names != nullptr ? names->symbol_at(address) : std::nullopt;
  }

  OtherNames other_names(const CodeAddress& address) const override {
    const ModuleNames* names = member_at(address);
    return names != nullptr ? names->other_names(address) : OtherNames();
  }

  void append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const override {
    if (const ModuleNames* names = member_at(address)) names->append_source(address, frames);
  }

  LinkAddress link_address(const CodeAddress& address) const override {
    const ModuleNames* names = member_at(address);
    return names != nullptr ? names->link_address(address) : LinkAddress{address.offset};
  }

  std::string problem() const override {
    bool has_members = false;
    members_.for_each([&](const auto& /*names*/) { has_members = true; });
    if (has_members) return first_among_members(&ModuleNames::problem);
    return archive_.path + " is neither an ELF file nor a zip file that holds one uncompressed.";
  }

  std::string source_problem() const override { return first_among_members(&ModuleNames::source_problem); }

 private:
  const ModuleNames* member_at(const CodeAddress& address) const {
    const std::optional<Module> member = binaries_.archive_member(archive_, FileOffset{address.offset});
    if (!member) return nullptr;
    return members_.get(member->anchor_address, [&] { return names_from_file(binaries_, *member); }).get();
  }

  std::string first_among_members(std::string (ModuleNames::*text_of)() const) const {
    std::string first;
    members_.for_each([&](const std::unique_ptr<ModuleNames>& names) {
      if (first.empty()) first = (*names.*text_of)();
    });
    return first;
  }

  store::BinaryStore& binaries_;
  Module archive_;
  mutable OnceMap<RuntimeAddress, std::unique_ptr<ModuleNames>> members_;
};

}  // namespace

std::unique_ptr<ModuleNames> names_from_archive(store::BinaryStore& binaries, const Module& archive) {
  return std::make_unique<ArchiveNames>(binaries, archive);
}

}  // namespace scorch::symbols
