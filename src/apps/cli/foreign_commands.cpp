#include "apps/cli/foreign_commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "perf/kernel/spelling.h"

namespace scorch::cli {
namespace {

struct ForeignCommand {
  /// Separated by spaces.
  std::string_view names;
  std::string_view advice;
};

constexpr auto foreign_commands = std::to_array<ForeignCommand>({
    {"archive", "'scorch pack' adds all names to a file of perf's, and scorch's own files have them already"},
    {"inject",
     "JIT code is named without it: run 'scorch report' on the file as it is. Only perf decodes hardware traces"},
    {"sched timechart",
     "Use 'scorch record --wall', then 'scorch report', which also reads the file of 'perf sched record'"},
    {"lock", "Use 'scorch record --wall', then 'scorch report --wakers', which puts a lock's holder first"},
    {"mem", "Use 'scorch record --mem', then 'scorch report --mem'"},
    {"c2c",
     "Use 'scorch record --mem', then 'scorch report --mem', which ends with the cache lines that threads share"},
    {"probe", "Name the function as an event, as in 'scorch record -e uprobe:BINARY:FUNCTION'"},
    {"trace", "Use 'scorch record -e \"syscalls:sys_enter_*\"', then 'scorch script'"},
    {"ftrace", "'scorch record' samples the kernel's functions and tracepoints. To trace every call, use trace-cmd"},
    {"kmem", "Use 'scorch record -a -e kmem:kmalloc'. For a program's own heap, use 'scorch record --alloc'"},
    {"kvm", "Use 'scorch record -a -e kvm:kvm_exit', or 'scorch report --sort level' for the time in guests"},
    {"kwork", "Use 'scorch record -a -e \"irq:*,workqueue:*\"', then 'scorch script'"},
    {"data", "Use 'scorch export', or 'scorch script --format json'"},
    {"daemon", "Use 'scorch record -a --every 1m', or --last to keep only the latest stretch"},
    {"buildid-cache", "Recordings carry their own names. --symfs and DEBUGINFOD_URLS say where else to find binaries"},
    {"config", "scorch has no configuration file: every choice is an option"},
    {"iostat", "'scorch list uncore' shows this machine's counters of I/O, and 'scorch stat -a -e' counts them"},
    {"kallsyms", "Use 'grep NAME /proc/kallsyms', or 'scorch top -D' for the symbols that have samples"},
    {"test check", "'scorch doctor' checks what works on this machine"},
    {"bench", "scorch has no benchmarks of the machine. To time a program of your own, use 'scorch stat -r 10'"},
    {"kerneltop", "Use 'scorch top', which takes its options"},
    {"ibs_smpl", "Use 'scorch record -a -e ibs_fetch/rand_en=1/' or '-e ibs_op/cnt_ctl=1/', then 'scorch script'"},
    {"--no-pager", "Put it after the command, as in 'scorch report --no-pager'"},
});

}  // namespace

std::string unknown_command_message(std::string_view word, std::span<const Command> commands) {
  for (const ForeignCommand& foreign : foreign_commands) {
    if (std::ranges::count(split(foreign.names, ' '), word) > 0) {
      return fmt::format("'{}' is not a command here. {}.", word, foreign.advice);
    }
  }
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  return fmt::format("'{}' is not a command.{} See 'scorch --help'.", word, kernel::spelling_hint(word, names));
}

}  // namespace scorch::cli
