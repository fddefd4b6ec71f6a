#include "sources/heap/suitability.h"

#include <elf.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

#include "code/symbols/elf_symbol_table.h"
#include "perf/kernel/program_path.h"

namespace scorch::heap {
namespace {

/// The loader ignores LD_PRELOAD for such a program.
bool gains_privileges(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return false;
  return ((facts.st_mode & S_ISUID) != 0 && facts.st_uid != getuid()) ||
         ((facts.st_mode & S_ISGID) != 0 && facts.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

/// Completes "it ...". Empty if nothing stands in the way.
std::string_view obstacle_in(const elf::ElfFile& file) {
  if (file.find_section(".go.buildinfo") != nullptr) {
    return "is a Go program, whose heap does not come from malloc. Use Go's runtime/pprof";
  }
  if (std::ranges::count(file.headers().segments, uint32_t{PT_INTERP}, &elf::SegmentHeader::type) == 0) {
    return "is linked statically, so it loads no library. Link it dynamically";
  }
  if (!file.headers().encoding.is_64_bit || file.architecture() != host_architecture) {
    return "is built for another architecture than scorch";
  }
  const auto symbols = symbols::ElfSymbolTable::dynamic(file);
  for (size_t index = 0; index < symbols.size(); ++index) {
    const std::string_view name = symbols.name(symbols[index]);
    if (name.starts_with("__") && name.ends_with("san_init"))
      return "has a sanitizer, which must come first. Build it without";
    if (name == "malloc" && symbols[index].section_index != SHN_UNDEF) {
      return "has an allocator linked in. Link that as a shared library";
    }
  }
  return {};
}

}  // namespace

Result<> check_target(const kernel::Target& target) {
  if (!target.is_command() || !target.inherit) {
    return fail_usage(
        "--alloc puts a library into a command as it starts, so it does not go with -p, -t, -a, -C, -G or -i");
  }
  if (host_architecture == Architecture::other) return fail("--alloc works only on x86-64 and AArch64");
  if (prctl(PR_GET_DUMPABLE) != 1) {
    return fail("--alloc cannot share memory from a scorch that has file capabilities. Use a plain copy, or sudo.");
  }
  const std::string& command = target.command.front();
  // What cannot be found or is a script is left to the launch.
  const std::string path = kernel::program_path(command).value_or("");
  std::string_view obstacle;
  if (auto descriptor = open_regular_file(path)) {
    if (const auto file = elf::ElfFile::open(std::move(*descriptor), path)) obstacle = obstacle_in(**file);
  }
  if (gains_privileges(path)) obstacle = "is setuid or has capabilities, so it loads no library. Run it as its owner";
  if (obstacle.empty()) return {};
  return fail("--alloc cannot see the allocations of {}: it {}.", command, obstacle);
}

}  // namespace scorch::heap
