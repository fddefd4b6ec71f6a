#include "binary/source_index.h"

#include <mutex>
#include <utility>

#include "binary/dwarf/companions.h"
#include "binary/dwarf/functions.h"
#include "binary/dwarf/ranges.h"
#include "binary/elf_file.h"

namespace scorch::binary {

struct SourceIndex::State {
  using Reach = dwarf::FunctionIndex::Reach;

  /// What has been read of one unit.
  struct UnitContents {
    dwarf::Lazy<dwarf::Companion> split;
    dwarf::Lazy<std::unique_ptr<dwarf::FunctionIndex>> top_level_functions;
    dwarf::Lazy<std::unique_ptr<dwarf::FunctionIndex>> all_functions;
  };

  struct Program {
    Program(const ElfFile& elf, dwarf::DwarfFileOptions options)
        : file(elf, std::move(options)), finder(file), contents(file.units().size()) {}

    dwarf::DwarfFile file;
    dwarf::UnitFinder finder;
    std::vector<UnitContents> contents;
  };

  struct Found {
    const dwarf::Unit* unit = nullptr;
    const dwarf::Function* function = nullptr;
  };

  State(const ElfFile& file, CompanionSearch search) : elf(file), companions(file, std::move(search)) {}

  /// Keeps the first in alphabetical order, which does not depend on the order of the threads.
  void note(std::string text) {
    const std::lock_guard lock(problem_mutex);
    if (problem.empty() || text < problem) problem = std::move(text);
  }

  void note_damage() { note("its DWARF is damaged, so some lines are missing. Rebuild or reinstall it"); }

  dwarf::Companion or_noted(Result<dwarf::Companion> companion) {
    if (companion) return std::move(*companion);
    note(companion.error().message);
    return {};
  }

  std::unique_ptr<Program> open_program() {
    if (elf.section(".rela.debug_info") || elf.section(".rel.debug_info")) {
      note("it is a relocatable file, such as a kernel module, whose lines scorch cannot read");
      return nullptr;
    }
    const auto open_supplement = [this] {
      return supplement.get([&] { return or_noted(companions.open_supplement()); }).dwarf.get();
    };
    auto opened = std::make_unique<Program>(elf, dwarf::DwarfFileOptions{.supplement = open_supplement});
    if (opened->file.is_damaged()) note_damage();
    return opened;
  }

  /// A skeleton whose split unit is missing still has the lines, and from clang sometimes the inlined calls.
  const dwarf::Unit& unit_with_entries(const dwarf::Unit& unit, const UnitContents& contents) {
    if (!unit.root()[dwarf::Attribute::dwo_name]) return unit;
    const dwarf::Companion& split = contents.split.get([&] { return or_noted(companions.open_split_unit(unit)); });
    return split.unit != nullptr ? *split.unit : unit;
  }

  const dwarf::FunctionIndex& functions_of(const dwarf::Unit& unit, const UnitContents& contents, Reach reach) {
    return *(reach == Reach::top_level ? contents.top_level_functions : contents.all_functions).get([&] {
      auto functions = std::make_unique<dwarf::FunctionIndex>(unit_with_entries(unit, contents), reach);
      if (functions->is_damaged() || unit.lines().is_damaged()) note_damage();
      return functions;
    });
  }

  Found find(uint64_t address) {
    const Program* opened = program.get([&] { return open_program(); }).get();
    const std::optional<uint32_t> index = opened != nullptr ? opened->finder.find(address) : std::nullopt;
    if (!index) return {};

    const dwarf::Unit& unit = opened->file.units()[*index];
    const UnitContents& contents = opened->contents[*index];
    const dwarf::FunctionIndex& top_level = functions_of(unit, contents, Reach::top_level);
    const dwarf::Function* function = top_level.find(address);
    if (function == nullptr && !top_level.is_complete()) {
      function = functions_of(unit, contents, Reach::everywhere).find(address);
    }
    return {&unit, function};
  }

  const ElfFile& elf;
  dwarf::CompanionFinder companions;
  dwarf::Lazy<dwarf::Companion> supplement;
  dwarf::Lazy<std::unique_ptr<Program>> program;
  std::mutex problem_mutex;
  std::string problem;
};

SourceIndex::SourceIndex(const ElfFile& file, CompanionSearch search)
    : state_(std::make_unique<State>(file, std::move(search))) {}

SourceIndex::~SourceIndex() = default;

void SourceIndex::append_frames(LinkAddress address, std::vector<SourcePlace>& frames) const {
  const auto [unit, function] = state_->find(raw(address));
  if (unit == nullptr) return;

  const dwarf::LineTable& lines = unit->lines();
  const std::optional<dwarf::FileLine> row = lines.line_at(raw(address));
  const dwarf::InlinedCall* call = function != nullptr ? function->call_at(raw(address)) : nullptr;
  if (!row && call == nullptr) return;

  SourcePlace place;
  if (row) place = {.file = lines.path_of(row->file), .line = row->line};
  for (; call != nullptr; call = function->caller_of(*call)) {
    // A call whose name is lost is left out: its cost goes to the line that made it.
    place.function = function->callee_name(*call);
    if (!place.function.empty()) frames.push_back(place);
    place = {.file = lines.path_of(call->site.file), .line = call->site.line};
  }
  frames.push_back(place);
}

std::optional<SourcePlace> SourceIndex::declaration_at(LinkAddress address) const {
  const dwarf::Function* function = state_->find(raw(address)).function;
  if (function == nullptr) return std::nullopt;
  return function->declaration();
}

std::string SourceIndex::problem() const {
  const std::lock_guard lock(state_->problem_mutex);
  return state_->problem;
}

}  // namespace scorch::binary
