#include "code/dwarf/source_index.h"

#include <elf.h>

#include <atomic>
#include <future>
#include <mutex>
#include <new>
#include <utility>

#include "base/parallel.h"
#include "code/dwarf/functions.h"
#include "code/dwarf/ranges.h"
#include "code/dwarf/split_units.h"
#include "code/store/binary_store.h"

namespace scorch::dwarf {
namespace {

/// Where .debug_info takes long to inflate, the other sections that a lookup needs are inflated beside it. The result
/// waits for that when it is destroyed.
std::future<void> start_inflating_other_sections(const elf::ElfFile& file) {
  constexpr uint64_t worth_a_thread = 8 << 20;
  const elf::SectionHeader* info = file.find_section(".debug_info");
  const bool is_compressed = (info->flags & SHF_COMPRESSED) != 0 || info->name.starts_with(".zdebug");
  if (!is_compressed || info->size < worth_a_thread || usable_cpu_count() == 1) return {};
  return std::async(std::launch::async | std::launch::deferred, [&file] {
    using enum SectionKind;
    const Sections sections(file);
    for (const SectionKind kind : {aranges, abbrev, line, rnglists, ranges, str}) {
      sections.get(kind);
    }
  });
}

}  // namespace

struct SourceIndex::State {
  using Reach = FunctionIndex::Reach;

  /// What has been read of one unit.
  struct UnitContents {
    Lazy<SplitUnit> split;
    Lazy<std::unique_ptr<FunctionIndex>> top_level_functions;
    Lazy<std::unique_ptr<FunctionIndex>> all_functions;
  };

  struct Program {
    Program(const elf::ElfFile& elf, DwarfFileOptions options)
        : file(elf, std::move(options)), finder(file), contents(file.units().size()) {}

    DwarfFile file;
    UnitFinder finder;
    std::vector<UnitContents> contents;
  };

  struct Found {
    const Unit* unit = nullptr;
    const Function* function = nullptr;
  };

  State(const elf::ElfFile& file, store::BinaryStore& binaries, std::string code_path)
      : elf(file), store(binaries), split_units(file, binaries, std::move(code_path)) {}

  /// Records a problem. Of several, the alphabetically first is kept, so the message does not depend on thread timing.
  void note(std::string text) {
    const std::lock_guard lock(problem_mutex);
    if (problem.empty() || text < problem) problem = std::move(text);
  }

  void note_damage() { note("its DWARF is damaged, so some lines are missing. Rebuild or reinstall it"); }

  std::unique_ptr<DwarfFile> open_supplement() {
    if (const elf::ElfFile* file = store.supplementary_file(elf)) return std::make_unique<DwarfFile>(*file);
    note(
        "the DWARF that it shares with other programs (dwz) is missing, so some inlined functions are not shown. "
        "Install the whole debug package");
    return nullptr;
  }

  SplitUnit open_split_unit(const Unit& skeleton) {
    Result<SplitUnit> split = split_units.open(skeleton);
    if (split) return std::move(*split);
    note(split.error().message);
    return {};
  }

  std::unique_ptr<Program> open_program() {
    if (elf.find_section(".debug_info") == nullptr) return nullptr;
    if (elf.headers().encoding.swapped) {
      note("its DWARF is in another byte order, which scorch cannot read");
      return nullptr;
    }
    if (elf.headers().type == ET_REL) {
      note("it is a relocatable file, such as a kernel module, whose lines scorch cannot read");
      return nullptr;
    }
    const std::future<void> other_sections = start_inflating_other_sections(elf);
    const auto get_supplement = [this] { return supplement.get([&] { return open_supplement(); }).get(); };
    auto opened = std::make_unique<Program>(elf, DwarfFileOptions{.supplement = get_supplement});
    if (opened->file.is_damaged()) note_damage();
    return opened;
  }

  /// A skeleton whose split unit is missing still has the lines, and from clang sometimes the inlined calls.
  const Unit& unit_with_entries(const Unit& unit, const UnitContents& contents) {
    if (!unit.root()[Attribute::dwo_name]) return unit;
    const SplitUnit& split = contents.split.get([&] { return open_split_unit(unit); });
    return split.unit != nullptr ? *split.unit : unit;
  }

  const FunctionIndex& functions_of(const Unit& unit, const UnitContents& contents, Reach reach) {
    return *(reach == Reach::top_level ? contents.top_level_functions : contents.all_functions).get([&] {
      auto functions = std::make_unique<FunctionIndex>(unit_with_entries(unit, contents), reach);
      if (functions->is_damaged() || unit.lines().is_damaged()) note_damage();
      return functions;
    });
  }

  Found find(uint64_t address) {
    const Program* opened = program.get([&] { return open_program(); }).get();
    const std::optional<uint32_t> index = opened != nullptr ? opened->finder.find(address) : std::nullopt;
    if (!index) return {};

    const Unit& unit = opened->file.units()[*index];
    const UnitContents& contents = opened->contents[*index];
    const FunctionIndex& top_level = functions_of(unit, contents, Reach::top_level);
    const Function* function = top_level.find(address);
    if (function == nullptr && !top_level.is_complete()) {
      function = functions_of(unit, contents, Reach::everywhere).find(address);
    }
    return {&unit, function};
  }

  void append_frames(LinkAddress address, std::vector<SourcePlace>& frames) {
    const auto [unit, function] = find(raw(address));
    if (unit == nullptr) return;

    const LineTable& lines = unit->lines();
    const std::optional<FileLine> row = lines.line_at(raw(address));
    const InlinedCall* call = function != nullptr ? function->call_at(raw(address)) : nullptr;
    if (!row && call == nullptr) return;

    SourcePlace place;
    if (row) place = {.file = lines.path_of(row->file), .line = row->line};
    for (; call != nullptr; call = function->caller_of(*call)) {
      if (function->rejoins_caller(*call)) continue;
      // A call whose name is lost is left out: its cost goes to the line that made it.
      place.function = function->callee_name(*call);
      if (!place.function.empty()) frames.push_back(place);
      place = {.file = lines.path_of(call->site.file), .line = call->site.line};
    }
    frames.push_back(place);
  }

  const elf::ElfFile& elf;
  store::BinaryStore& store;
  SplitUnitFinder split_units;
  Lazy<std::unique_ptr<DwarfFile>> supplement;
  Lazy<std::unique_ptr<Program>> program;
  std::atomic<bool> lacked_memory = false;
  std::mutex problem_mutex;
  std::string problem;
};

SourceIndex::SourceIndex(const elf::ElfFile& file, store::BinaryStore& store, std::string code_path)
    : state_(std::make_unique<State>(file, store, std::move(code_path))) {}

SourceIndex::~SourceIndex() = default;

void SourceIndex::append_frames(LinkAddress address, std::vector<SourcePlace>& frames) const {
  const size_t size_before = frames.size();
  if (state_->lacked_memory) return;
  try {
    state_->append_frames(address, frames);
  } catch (const std::bad_alloc&) {
    // A report is still of use without lines. Trying again for each address would only be slow.
    state_->lacked_memory = true;
    frames.resize(size_before);
  }
}

std::optional<SourcePlace> SourceIndex::declaration_at(LinkAddress address) const {
  const Function* function = state_->find(raw(address)).function;
  if (function == nullptr) return std::nullopt;
  return function->declaration();
}

std::string SourceIndex::problem() const {
  const elf::ElfFile& file = state_->elf;
  if (file.has_lost(elf::FilePart::lines) && file.is_closed()) {
    return "its source lines and inlined functions were dropped for lack of memory when it was deleted or overwritten. "
           "Keep the file until the recording ends";
  }
  const auto* supplement = state_->supplement.if_made();
  const bool supplement_lacked_memory =
      supplement != nullptr && *supplement && state_->store.supplementary_file(file)->has_lost(elf::FilePart::lines);
  if (state_->lacked_memory || file.has_lost(elf::FilePart::lines) || supplement_lacked_memory) {
    return "source lines and inlined functions were dropped for lack of memory. Raise `ulimit -v`, or use fewer "
           "threads "
           "with -j";
  }
  const std::lock_guard lock(state_->problem_mutex);
  return state_->problem;
}

}  // namespace scorch::dwarf
