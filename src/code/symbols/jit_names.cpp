#include "code/symbols/jit_names.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/mapped_file.h"
#include "code/symbols/jit_advice.h"
#include "code/symbols/jitdump.h"
#include "code/symbols/perf_map.h"
#include "code/symbols/text_encoding.h"

namespace scorch::symbols {
namespace {

/// Far above any real map. Without a limit, anyone could put a sparse file in /tmp that takes hours to read.
constexpr size_t max_perf_map_size = size_t{2} << 30;

}  // namespace

struct JitNames::State {
  State(const store::JitFiles& jit_files, Module owner, SampleClock sample_clock)
      : files(jit_files), module(std::move(owner)), clock(sample_clock) {}

  std::optional<Nanoseconds> process_start() const {
    if (module.process_start == 0 || !clock.wall_time_at_zero) return std::nullopt;
    return *clock.wall_time_at_zero + module.process_start;
  }

  Result<> read_perf_map() {
    SCORCH_ASSIGN(const store::JitFile file, files.open_perf_map(module, process_start()));
    SCORCH_ASSIGN(const MappedFile mapped, MappedFile::map(file.descriptor.get()));
    if (mapped.bytes().size() > max_perf_map_size) return fail("{} is larger than 2 GB", file.path);
    if (is_utf16(as_text(mapped.bytes()))) return fail("{} {}", file.path, utf16_advice);
    map_path = file.path;
    map.read(as_text(mapped.bytes()));
    if (const std::optional<size_t> line = map.first_bad_line()) {
      return fail("line {} of {} is not \"START SIZE NAME\" in hexadecimal", *line, file.path);
    }
    return {};
  }

  Result<> read_jitdump() {
    if (module.jitdump_path.empty()) return {};
    SCORCH_ASSIGN(const store::JitFile file, files.open_jitdump(module, process_start()));
    SCORCH_ASSIGN(mapped_dump, MappedFile::map(file.descriptor.get()));
    const Result<> read = dump.read(mapped_dump.bytes());
    clock_offset = file.clock_offset.value_or(0);
    has_unknown_clock = !file.clock_offset && has_impossible_times(file.written_at);
    if (!read) return fail("{} {}", file.path, read.error().message);
    return {};
  }

  /// Whether the file's first code is from before its process began, or from after the file was last written to. The
  /// process was then in a time namespace.
  bool has_impossible_times(Nanoseconds written_at) const {
    constexpr Nanoseconds slack = 1'000'000'000;
    const Jitdump::Code* first = dump.code(1);
    if (first == nullptr || !clock.is_monotonic || !dump.has_monotonic_times()) return false;
    if (first->time + slack < module.process_start) return true;
    return clock.wall_time_at_zero && *clock.wall_time_at_zero + first->time > written_at + slack;
  }

  /// Adds `offset` to a time, without wrapping around.
  static Timestamp shifted(Timestamp time, int64_t offset) {
    const Timestamp sum = time + static_cast<uint64_t>(offset);
    return offset < 0 ? (sum > time ? 0 : sum) : std::max(sum, time);
  }

  void read_files() {
    map_outcome = read_perf_map();
    dump_outcome = read_jitdump();
  }

  bool can_compare_times() const { return clock.is_monotonic && dump.has_monotonic_times() && !has_unknown_clock; }

  std::string jitdump_problem() const {
    const std::string& path = module.jitdump_path;
    if (!dump_outcome) {
      const Error& error = dump_outcome.error();
      if (error.system_code != ENOENT) return error.message;
      return fmt::format("{} has gone. Keep it until the recording has been made or packed", path);
    }
    if (!dump.has_monotonic_times()) {
      return fmt::format(
          "{} is not on the monotonic clock, so addresses that held several functions have no name. "
          "Unset JITDUMP_USE_ARCH_TIMESTAMP",
          path);
    }
    if (has_unknown_clock) {
      return fmt::format(
          "{} has the times of another time namespace, so addresses that held several functions have no name. "
          "Record with scorch, or run `scorch pack` while the process still runs",
          path);
    }
    if (!clock.is_monotonic) {
      return fmt::format(
          "the recording is not on the clock of {}, so addresses that held several functions have no "
          "name. Record with scorch, or with perf record -k mono",
          path);
    }
    return fmt::format("{} did not list this code when it ran. The runtime may announce it late, or not at all", path);
  }

  const store::JitFiles& files;
  Module module;
  SampleClock clock;

  PerfMap map;
  /// Empty until the map has been read.
  std::string map_path;
  Result<> map_outcome;

  MappedFile mapped_dump;
  Jitdump dump;
  Result<> dump_outcome;
  /// How far the times in the jitdump file are ahead of those of the samples.
  int64_t clock_offset = 0;
  bool has_unknown_clock = false;
};

JitNames::JitNames(const store::JitFiles& files, Module module, SampleClock clock)
    : state_(std::make_unique<State>(files, std::move(module), clock)) {
  state_->read_files();
}

JitNames::~JitNames() = default;

void JitNames::refresh(const Module& module) {
  state_->module = module;
  state_->read_files();
}

uint32_t JitNames::generation_at(RuntimeAddress address, Timestamp time) const {
  if (!state_->can_compare_times()) return state_->dump.only_generation_at(raw(address));
  return state_->dump.generation_at(raw(address), State::shifted(time, state_->clock_offset));
}

Timestamp JitNames::generation_start(uint32_t generation) const {
  const Jitdump::Code* code = state_->dump.code(generation);
  return code != nullptr && state_->can_compare_times() ? State::shifted(code->time, -state_->clock_offset) : 0;
}

std::optional<Symbol> JitNames::symbol_at(const CodeAddress& address) const {
  if (const Jitdump::Code* code = state_->dump.code(address.generation)) {
    if (code->symbol.name.empty()) return std::nullopt;
    return code->symbol;
  }
  // The map has no times, so it must not answer where the jitdump file knows that the code came later, or changed.
  if (state_->dump.generation_at(address.offset, UINT64_MAX) != 0) return std::nullopt;
  return state_->map.find(address.offset);
}

OtherNames JitNames::other_names(const CodeAddress& address) const {
  if (state_->dump.generation_at(address.offset, UINT64_MAX) != 0) return {};
  return state_->map.other_names(address.offset);
}

void JitNames::append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const {
  const Jitdump::Code* code = state_->dump.code(address.generation);
  if (code == nullptr) return;
  if (const std::optional<SourceFrame> frame = state_->dump.line_at(*code, address.offset)) frames.push_back(*frame);
}

LinkAddress JitNames::link_address(const CodeAddress& address) const {
  return LinkAddress{address.offset};
}

ByteBuffer JitNames::code_of(const CodeAddress& address) const {
  const Jitdump::Code* code = state_->dump.code(address.generation);
  const Bytes bytes = code != nullptr ? state_->dump.instructions_of(*code) : Bytes();
  return {bytes.begin(), bytes.end()};
}

std::string JitNames::problem() const {
  if (!state_->module.jitdump_path.empty()) return state_->jitdump_problem();

  const Result<>& outcome = state_->map_outcome;
  if (!outcome && outcome.error().system_code != ENOENT) return outcome.error().message;
  const std::string_view advice = jit_advice_for(state_->module.runtime);
  if (state_->map_path.empty()) return fmt::format("it is generated code that no perf map names. {}", advice);
  return fmt::format("{} does not list this code, which may be newer or have been thrown away. {}", state_->map_path,
                     advice);
}

}  // namespace scorch::symbols
