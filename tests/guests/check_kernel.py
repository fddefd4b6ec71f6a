"""What depends on the kernel's version: its own samples, modules, the whole system and blocked time."""
import re

from .expectations import (expect, expect_near, expect_of_stacks, folded_stacks, has_calls, is_whole, report, run,
                           stacks_through)
from .qemu import Shell

# Each module implements the hash of its name, and does the work in this function.
HASH_FUNCTIONS = {"md4": "md4_transform", "rmd160": "rmd160_transform", "wp512": "wp512_process_buffer"}
MODULES = ("af_alg", "algif_hash", *HASH_FUNCTIONS)


def expect_module_names(shell: Shell, recorder: str) -> str:
    """Small modules that are loaded in a row lie side by side, where a wrong size would hide the next one."""
    run(shell, f"for name in {' '.join(MODULES)}; do [ -d /sys/module/$name ] || insmod /modules/$name.ko; done")
    run(shell, f"{recorder} record -F 999 -o perf.data -- kernel_hashes {' '.join(HASH_FUNCTIONS)}")
    event = report(shell, "--sort dso,symbol")["events"][0]
    findings = []
    for module, function in HASH_FUNCTIONS.items():
        rows = [row for row in event["rows"] if row["dso"] == f"[{module}]"]
        share = sum(row["period"] for row in rows) / event["period"]
        # Each has a third of the time, less what the kernel spends on passing it the data.
        findings.append(expect(0.2 <= share <= 0.36, f"[{module}] has {share:.0%}"))
        expect(rows[0]["symbol"] == function, f"the hottest function of [{module}] is {rows[0]['symbol']}")
    return ", ".join(findings)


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


def blocked_time_is_measured(shell: Shell) -> str:
    run(shell, "scorch record --off-cpu -- sleep 0.5")
    lines = run(shell, "scorch export --format folded --event off-cpu --weight period").splitlines()
    asleep = sum(int(line.split()[-1]) for line in lines if re.search(r"sys_(clock_)?nanosleep", line))
    return expect_near("seconds in nanosleep", asleep / 1e9, 0.5, 0.02)
