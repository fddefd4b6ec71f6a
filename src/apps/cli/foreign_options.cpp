#include "apps/cli/foreign_options.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace scorch::cli {
namespace {

struct ForeignOptions {
  /// These two are separated by spaces. The name of an accepted option that takes a value ends in '='.
  std::string_view commands;
  std::string_view names;
  std::string_view advice;
};

constexpr auto foreign_options = std::to_array<ForeignOptions>({
    // These ask for what scorch does anyway, or tune parts of perf that it does not have.
    {"record",
     "-B -N -P -s --no-buildid --no-buildid-cache --period --stat --affinity= --aio --buildid-all --buildid-mmap "
     "--debuginfod --mmap-flush= --no-buffering --running-time --sample-identifier --strict-freq --synth= "
     "--tail-synthesize --threads --timestamp-boundary --per-thread --exclude-perf"},
    {"record top", "--no-bpf-event --num-thread-synthesize= --proc-map-timeout="},
    {"report top annotate script", "--demangle --demangle-kernel --no-demangle-kernel --addr2line= --ignore-vmlinux"},
    {"report top annotate", "--tui --objdump= --stdio-color= --no-asm-raw"},
    {"report annotate diff", "-m --modules"},
    {"report annotate", "--skip-empty"},
    {"report", "--ns --disable-order --pretty="},
    {"annotate", "-l --print-line --skip-missing -q --quiet"},
    {"annotate script diff stat", "-v --verbose"},
    {"diff", "-q --quiet"},
    {"script", "-a --all-cpus --show-kernel-path"},
    {"stat", "-B --big-num --scale --no-csv-summary --metric-no-merge --metric-no-threshold"},
    {"top", "--force --overwrite --source --no-children"},
    {"list", "--desc -v --long-desc"},
    {"evlist buildid-list", "-f --force"},
    {"buildid-list", "-v --verbose"},
    // kerneltop and the first perf top.
    {"top", "-x", "The kernel's image is given with -k"},
    {"top", "-n --nmi --show-nr-samples",
     "Samples always have a column, and the kernel takes them by NMI wherever it can"},
    {"top", "-S --stat -l", "To count events, use 'scorch stat'"},
    {"top", "--mmap_info --munmap_info", "Record, and use 'scorch script --show-mmap-events'"},
    // These have another name.
    {"record", "--switch-output --switch-max-files --timestamp-filename",
     "Use --every 1m, and --keep to limit the files' size"},
    {"record", "--overwrite --switch-output-event",
     "Use --last 30s, which keeps the latest stretch and writes it on SIGUSR2"},
    {"record", "-n --no-samples --dry-run", "To count without sampling, use 'scorch stat'"},
    {"record", "--vmlinux --kcore",
     "Give -k VMLINUX to report or annotate. As root they read the running kernel's code"},
    {"record", "--user-callchains --kernel-callchains",
     "Stacks have both parts. --all-user samples only user code, with its user stack"},
    {"record top", "-u --uid", "Give that user's processes with -p \"$(pgrep -u USER)\", or their cgroup with -G"},
    {"record top", "--all-cgroups --namespaces", "Samples carry no cgroup or namespace. Choose a container with -G"},
    {"record stat", "--control --snapshot -S",
     "scorch takes no commands while it runs. Choose the time with -D and --duration"},
    {"stat", "--sync", "Use --pre sync"},
    {"stat", "-g --group", "Put the events in braces, as in -e '{cycles,instructions}'"},
    {"stat", "--cputype", "Name the kind of core in the event, as in cpu_core/cycles/, or use --no-merge"},
    {"stat", "--log-fd", "Use -o /dev/fd/N"},
    {"stat", "--quiet", "Use -o /dev/null"},
    {"stat", "--summary", "With -I, --cumulative shows the totals so far"},
    {"stat", "--table",
     "-r gives the mean and its error. For each run's own figures, run stat once for each, with --append"},
    {"stat", "--interval-clear", "For a screen that refreshes, use 'scorch top'"},
    {"stat", "--per-cache --per-cluster --percore-show-thread", "Use --per-core, --per-die, --per-socket or -A"},
    {"stat", "--metric-no-group", "Only events of one group give a true ratio. Count them apart with -e"},
    {"stat", "-T --transaction --smi-cost --iostat --record-tpebs",
     "Count the events with -e, and work out the figure with --metric"},
    {"report", "--symbol-filter", "Use -S with whole names, or / in the browser"},
    {"report", "-T --threads --show-cpu-utilization --socket-filter",
     "Use --sort tid,comm or --sort level, and -C to choose CPUs"},
    {"report", "--tasks --mmaps", "Use 'scorch script --show-task-events --show-mmap-events'"},
    {"report", "--samples", "'scorch script -S FUNCTION' prints a function's samples"},
    {"report", "-U --hide-unresolved", "Hidden samples would make the shares wrong. Choose binaries with -d"},
    {"top", "--parent --ignore-callees", "With -g, c on the screen shows a row's callers, and T its whole cost"},
    {"report", "-p --parent -x --exclude-other --ignore-callees",
     "Use --children for a function's whole cost, and -g callee for its callers"},
    {"report top", "-w --column-widths", "Columns fit the terminal. For a program, use --format json"},
    {"report top", "--group-sort-idx", "Tab on the screen chooses the event that the order follows"},
    {"report top", "-M --disassembler-style --percent-type --asm-raw --no-source",
     "For instructions, use 'scorch annotate'"},
    {"report top annotate", "--prefix --prefix-strip", "Use --source-prefix OLD=NEW"},
    {"report top", "--raw-trace", "A tracepoint's field is a sort key of report, with its raw value"},
    {"report top", "--branch-history --total-cycles", "Use 'scorch record -b', then 'scorch report -b'"},
    {"report", "--show-ref-call-graph",
     "Each event shows its own stacks. Record all of them with stacks, which is the default"},
    {"report script", "-I --show-info", "Use --header, which has all of that"},
    {"top", "--switch-on --switch-off --show-on-off-events",
     "Record, and give 'scorch report' the --time between them"},
    {"report script", "--switch-on --switch-off --show-on-off-events",
     "Find those events' times with 'scorch script', and give them to --time"},
    {"report script top", "--stitch-lbr",
     "DWARF stacks, which are the default, are not limited to the branch registers"},
    {"report script annotate", "--full-source-path -P --full-paths", "'scorch annotate --format json' has whole paths"},
    {"report script annotate",
     "--itrace --call-trace --call-ret-trace --insn-trace --xed --max-blocks --graph-function",
     "scorch decodes no hardware traces. Turn them into samples with 'perf inject --itrace' first"},
    {"record", "--aux-sample", "scorch records no hardware traces. For the latest branches, use -b"},
    {"record", "-I --intr-regs --user-regs --code-page-size --data-page-size --transaction",
     "scorch records no such fields. It reads them from perf's files, with 'scorch script'"},
    {"record", "--clang-opt --clang-path --setup-filter",
     "scorch loads no BPF programs but its own. For a tracepoint, use --filter"},
    {"top", "--sort --fields --hierarchy --children --percentage --percent-limit --show-total-period",
     "On the screen, g groups the rows and T adds callees. -E and -f limit them"},
    {"top", "--comms --dsos --symbols --max-stack",
     "On the screen, / searches, and t and b zoom into a thread or a binary"},
    {"top", "-b --branch-any -j --branch-filter", "Use 'scorch record -b', then 'scorch report -b'"},
    {"top", "--kallsyms", "top reads the running kernel's names. -k gives it an image"},
    {"script", "-s --script -g --gen-script -l --list --dlfilter --dlarg --list-dlfilters -L --Latency",
     "scorch runs no scripts. --format json gives any language a line for each sample"},
    {"script", "--debug-mode --dump-unsorted-raw-trace --show-round-events --show-text-poke-events",
     "-D shows every record, in the file's order"},
    {"script", "--per-event-dump", "Run it once for each --event"},
    {"script", "--addr-range --stop-bt", "Choose samples with -S, and cut stacks with --max-stack"},
    {"script", "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux",
     "scorch does not name a guest's code from the host. Record inside the guest"},
    {"annotate", "-n --show-nr-samples --show-total-period --percent-type --group",
     "--format json has each instruction's samples and period. --event chooses the event"},
    {"annotate", "--asm-raw --insn-stat", "For the bytes of instructions, use objdump"},
    {"annotate", "--data-type --type-stat", "'scorch report --mem --sort data' shows the variables that loads miss on"},
    {"annotate diff", "-D --dump-raw-trace", "Use 'scorch report -D'"},
    {"diff", "--compute --percentage -F --formula -p --period",
     "diff compares costs, and with --shares shares. --format json has all figures"},
    {"diff", "--order --baseline-only --cycles-hist --stream",
     "Rows come largest change first. For any other view, use --format csv"},
    {"diff", "-t --field-separator", "Use --format csv"},
    {"list", "--debug --deprecated --details --unit",
     "--all shows every event, and --format json all that is known of each"},
    {"list", "-o --output", "Redirect standard output"},
    {"evlist", "--trace-fields",
     "'scorch script' prints each sample's fields, and 'scorch list' those of this machine's tracepoints"},
    {"buildid-list", "-m --kernel-maps",
     "-k gives the running kernel's, and a recording lists those of the modules that it met"},
});

}  // namespace

std::optional<ForeignOption> find_foreign_option(std::string_view command, std::string_view name) {
  for (const ForeignOptions& options : foreign_options) {
    if (std::ranges::count(split(options.commands, ' '), command) == 0) continue;
    for (const std::string_view known : split(options.names, ' ')) {
      if (known.substr(0, known.find('=')) == name) return ForeignOption{options.advice, known.ends_with('=')};
    }
  }
  return std::nullopt;
}

}  // namespace scorch::cli
