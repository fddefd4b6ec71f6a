"""What depends on the kernel's version: its own samples, modules, the whole system and blocked time."""
import json
import re

from .expectations import (expect, expect_loop_shares, expect_near, expect_of_stacks, folded_stacks, has_calls,
                           is_whole, report, run, stacks_through)
from .qemu import Shell

# Each module implements the hash of its name, and does the work in this function.
HASH_FUNCTIONS = {"md4": "md4_transform", "rmd160": "rmd160_transform", "wp512": "wp512_process_buffer"}
MODULES = ("af_alg", "algif_hash", *HASH_FUNCTIONS)

# The code of wp512 takes the place that md4 leaves, right before that of rmd160, and its data goes elsewhere. Since
# Linux 6.4 the size in /proc/modules counts both, so that wp512 then seems to cover rmd160. That one is loaded again
# to be listed first, so that wp512 has the last word. The pauses wait for the kernel to free a module's memory.
LOAD_MODULES = """load() { for name; do insmod /modules/$name.ko && sleep 0.2 || exit; done; }
unload() { rmmod $1 && sleep 0.2 || exit; }
[ -d /sys/module/wp512 ] && exit
load af_alg algif_hash md4 rmd160; unload md4; load wp512 md4; unload rmd160; load rmd160"""


def expect_module_names(shell: Shell, recorder: str) -> str:
    run(shell, LOAD_MODULES)
    printed = run(shell, f"{recorder} record -F 999 -o perf.data -- kernel_hashes {' '.join(HASH_FUNCTIONS)}")
    times = dict(zip(HASH_FUNCTIONS, map(int, printed.split()), strict=True))
    event = report(shell, "--sort dso,symbol")["events"][0]
    findings = []
    for module, function in HASH_FUNCTIONS.items():
        rows = [row for row in event["rows"] if row["dso"] == f"[{module}]"]
        share = sum(row["period"] for row in rows) / event["period"]
        # Each has the time that the workload measured, less what the kernel spends on passing it the data.
        measured = times[module] / sum(times.values())
        findings.append(expect(0.6 * measured <= share <= measured + 0.02,
                               f"[{module}] has {share:.0%} for {measured:.0%}"))
        expect(rows[0]["symbol"] == function, f"the hottest function of [{module}] is {rows[0]['symbol']}")
    return ", ".join(findings)


def module_sizes_overlap(shell: Shell) -> str:
    """Not a check of scorch: it shows that the checks of modules meet the case which they are meant for."""
    run(shell, LOAD_MODULES)
    rows = (line.split() for line in run(shell, "cat /proc/modules").splitlines())
    ranges = {row[0]: range(int(row[5], 16), int(row[5], 16) + int(row[1])) for row in rows}
    covered = [name for name, other in ranges.items() if name != "wp512" and other.start in ranges["wp512"]]
    return expect("rmd160" in covered, f"wp512 seems to cover {covered}")


def modules_have_names(shell: Shell) -> str:
    finding = expect_module_names(shell, "scorch")
    hashing = stacks_through(shell, *HASH_FUNCTIONS.values())
    return finding + ", " + expect_of_stacks(hashing, "are whole", is_whole)


def modules_have_names_in_perfs_file(shell: Shell) -> str:
    return expect_module_names(shell, "perf")


def whole_system_has_earlier_programs(shell: Shell) -> str:
    """A program that runs before the recording starts is known only from /proc."""
    run(shell, "counted_loops 100000 & sleep 0.05; scorch record -a --duration 0.15; status=$?; kill $!; exit $status")
    return expect_of_stacks(folded_stacks(shell), "are the program's, and whole", share=0.8,
                            holds=lambda stack: is_whole(stack) and has_calls(stack, "both_loops", "three_quarters"))


def cgroup_is_recorded(shell: Shell) -> str:
    """In a new hierarchy the kernel refuses cgroups, to perf too, until some controller has been turned on."""
    run(shell, "mount -t cgroup2 cgroup2 /sys/fs/cgroup && mkdir /sys/fs/cgroup/inner")
    record = "scorch record -G inner -- sh -c 'counted_loops 50; echo $$ >/sys/fs/cgroup/inner/cgroup.procs; " \
             "counted_loops 200'"
    advice = re.findall(r"'(echo .*)'", shell.attempt(record).errors)
    for command in advice:
        run(shell, command.replace("sudo ", ""))
        run(shell, record)
    samples = report(shell, "--sort comm")["events"][0]["samples"]
    return expect_near("samples", samples, 200, 0.1) + ", " + expect_loop_shares(shell)


def processes_are_counted_apart_or_it_says_so(shell: Shell) -> str:
    """perf tells whether this kernel reports counts at exits."""
    family = "sh -c 'counted_loops 20; counted_loops 60; true'"
    run(shell, f"perf record -s -o perf.data -- {family}")
    is_reported = "READ events" in run(shell, "perf report -i perf.data --stats")
    answer = json.loads(run(shell, f"scorch stat --per-process --format json -o - -e task-clock -- {family}"))
    milliseconds = [task["value"] / 1e6 for task in answer["tasks"]]
    is_warned = any("at its exit" in warning for warning in answer["warnings"])
    expect(is_warned != is_reported, f"perf gets the counts: {is_reported}; scorch warns: {is_warned}")
    expected = (20, 60) if is_reported else (80,)
    return ", ".join(expect_near("ms", value, wanted, 0.15) for value, wanted in zip(milliseconds, expected))
