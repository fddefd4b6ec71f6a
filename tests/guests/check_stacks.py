"""Samples and call stacks of programs whose callers are known."""
import json
import re

from .expectations import (Stack, expect, expect_loop_shares, expect_of_stacks, folded_stacks, has_calls, is_whole,
                           perf_samples_by, report, run, stacks_through)
from .qemu import Shell

LEAVES = ("three_quarters", "quarter")


def shares_are_known(shell: Shell) -> str:
    run(shell, "scorch record -- counted_loops 200")
    return expect_loop_shares(shell)


def each_reads_the_other(shell: Shell) -> str:
    """perf and scorch find the same samples in a recording, whichever of them made it."""
    findings = []
    for recorder in ("scorch", "perf"):
        run(shell, f"{recorder} record -F 999 -o perf.data -- counted_loops 100")
        ours = {row["symbol"]: row["samples"] for row in report(shell, "--sort symbol")["events"][0]["rows"]}
        theirs = perf_samples_by(shell, "symbol")
        findings += [expect(ours[leaf] == theirs[leaf], f"{ours[leaf]} samples for {theirs[leaf]}") for leaf in LEAVES]
    return ", ".join(findings)


def expect_whole_shapes(shell: Shell, program: str) -> str:
    run(shell, f"scorch record -F 499 -- {program} callback signal coroutine 140")
    stacks = stacks_through(shell, "hot")
    for calls in (("main", "sort_pair"), ("by_value", "hot"), ("main", "signal_self"), ("on_signal", "hot"),
                  ("in_coroutine", "hot"), ("main", *["recurse"] * 140, "hot")):
        expect(any(has_calls(stack, *calls) for stack in stacks), f"no stack goes from {calls[0]} to {calls[-1]}")
    return expect_of_stacks(stacks, "are whole",
                            lambda stack: is_whole(stack) or ("in_coroutine" in stack and stack[0] != "[truncated]"))


def stacks_are_whole(shell: Shell) -> str:
    """Through libc, a signal frame, a coroutine and 28 KB of recursion, without frame pointers."""
    return expect_whole_shapes(shell, "stack_shapes")


def signed_stacks_are_whole(shell: Shell) -> str:
    expect("paca" in run(shell, "grep Features /proc/cpuinfo").split(), "this CPU does not sign return addresses")
    return expect_whole_shapes(shell, "signed_shapes")


def expect_clock_stacks(shell: Shell, method: str) -> str:
    """Every sample in the vDSO was called by libc's clock_gettime, which watch_clock called."""
    run(shell, f"scorch record --call-graph {method} -- reads_clock 150")
    in_vdso: dict[Stack, int] = {}
    for line in run(shell, "scorch script --format json --no-inline --dsos '[vdso]'").splitlines():
        frames = reversed(json.loads(line)["stack"])
        stack = tuple("clock_gettime" if frame["dso"] == "libc.so.6" and "clock_gettime" in (frame["symbol"] or "")
                      else "[vdso]" if frame["dso"] == "[vdso]" else frame["symbol"] for frame in frames)
        in_vdso[stack] = in_vdso.get(stack, 0) + 1
    return expect_of_stacks(in_vdso, "in the vDSO have all callers",
                            lambda stack: has_calls(stack, "main", "watch_clock", "clock_gettime", "[vdso]"), 0.98)


def clock_reader_by_dwarf(shell: Shell) -> str:
    finding = expect_clock_stacks(shell, "dwarf")
    return finding + ", " + expect_of_stacks(stacks_through(shell, "watch_clock"), "are whole", is_whole)


def clock_reader_by_frame_pointers(shell: Shell) -> str:
    return expect_clock_stacks(shell, "fp")


def leaf_keeps_its_caller(shell: Shell) -> str:
    """On AArch64 the caller of a function without a frame is only in the link register."""
    findings = []
    for recorder in ("scorch", "perf"):
        run(shell, f"{recorder} record -F 999 --call-graph fp -o perf.data -- counted_loops 100")
        in_leaves = {stack: samples for stack, samples in folded_stacks(shell).items() if stack[-1] in LEAVES}
        findings.append(expect_of_stacks(in_leaves, f"of {recorder}'s have the caller",
                                         lambda stack: stack[-3:-1] == ("main", "both_loops")))
    callers = re.findall(r"(?:three_quarters|quarter)\n\s*\w+ (\w+)", run(shell, "perf script -i perf.data -F ip,sym"))
    expect(callers == ["both_loops"] * sum(in_leaves.values()), f"perf finds other callers: {set(callers)}")
    return ", ".join(findings)
