"""Sampling with BPF, whose one object must load on each kernel, and the way without it."""
from .expectations import (Stack, expect, expect_near, expect_of_stacks, has_calls, is_whole, report, run, set_paranoid,
                           stacks_through)
from .qemu import Shell, as_user


def first_line(shell: Shell, script: str) -> str:
    outcome = shell.attempt(script)
    expect(outcome.status == 0, f"exit status {outcome.status}")
    return outcome.errors.splitlines()[0]


def descends(stack: Stack, depth: int) -> bool:
    return stack[0] != "[truncated]" and has_calls(stack, "descend_once", *["descend"] * depth, "hot")


def bpf_is_the_default(shell: Shell) -> str:
    line = first_line(shell, "scorch record -- deep_stacks plain 1000 0.25")
    expect(line.endswith("with BPF"), line)
    # A counter at a frequency has no usual period, so folded stacks then count periods.
    stacks = stacks_through(shell, "hot")
    expect(report(shell, "--sort comm")["events"][0]["samples"] >= 10, "too few samples")
    return expect_of_stacks(stacks, "of 1 MB are whole", lambda stack: is_whole(stack) and descends(stack, 1000))


def old_kernel_goes_without_bpf(shell: Shell) -> str:
    line = first_line(shell, "scorch record -- deep_stacks plain 40 0.25")
    expect(line.endswith("without BPF (it takes Linux 6.1.36)"), line)
    forced = shell.attempt("scorch record --bpf -o other.data -- true")
    expect(forced.status == 1 and "cannot use BPF" in forced.errors, f"--bpf gives status {forced.status}")
    return expect_of_stacks(stacks_through(shell, "hot"), "of 40 KB are whole", lambda stack: descends(stack, 40))


def every_stack_is_found(shell: Shell) -> str:
    findings = []
    for scene, caller in (("thread", "in_thread"), ("hole", "with_unused_buffer"), ("signal", "signal_self")):
        run(shell, f"scorch record --bpf -- deep_stacks {scene} 100 0.25")
        findings.append(expect_of_stacks(stacks_through(shell, "hot"), f"through {caller}",
                                         lambda stack: descends(stack, 100) and caller in stack))
    return ", ".join(findings)


def deep_stacks_of_whole_system_and_cgroup(shell: Shell) -> str:
    """The cgroup is the one that cgroup_is_recorded has made."""
    findings = []
    for target in ("-a", "-G inner"):
        run(shell, f"scorch record --bpf {target} -- sh -c 'echo $$ >/sys/fs/cgroup/inner/cgroup.procs; "
                   "deep_stacks plain 100 0.25'")
        findings.append(expect_of_stacks(stacks_through(shell, "hot"), f"with {target} are whole",
                                         lambda stack: is_whole(stack) and descends(stack, 100)))
    return ", ".join(findings)


def short_threads_get_their_share(shell: Shell) -> str:
    """Another program runs beside them, of which nothing may be recorded.

    The share of a few hundred samples strays by up to 0.1, so this takes over a thousand.
    """
    run(shell, "counted_loops 100000 & scorch record -e cpu-clock -- short_threads 230 2400; "
               "status=$?; kill $!; exit $status")
    commands = {row["comm"] for row in report(shell, "--sort comm")["events"][0]["rows"]}
    expect(commands == {"short_threads"}, f"samples of {commands}")
    rows = report(shell, "--sort symbol --children")["events"][0]["rows"]
    task, steady = (sum(row["total_period"] for row in rows if row["symbol"] == name) for name in ("task", "steady"))
    return expect_near("share", task / (task + steady), 0.5, 0.2)


def two_capabilities_suffice(shell: Shell) -> str:
    set_paranoid(shell, 2)
    for capabilities, ending in (("perfmon", "without BPF (it takes sudo)"), ("perfmon,+bpf", "with BPF")):
        line = first_line(shell, as_user("scorch record -- deep_stacks plain 100 0.25", capabilities))
        expect(line.endswith(ending), line)
    return expect_of_stacks(stacks_through(shell, "hot"), "are whole", lambda stack: descends(stack, 100))


def expect_go_causes(shell: Shell, option: str) -> str:
    run(shell, f"SCENE_MS=150 scorch record {option} -e cpu-clock -F 2000 -- switches_stacks allocates clock")
    return ", ".join(expect_of_stacks(stacks_through(shell, function), f"of {function} have their cause",
                                      lambda stack: stack[0] != "[truncated]" and caller in stack, 0.95)
                     for function, caller in (("runtime.gcAssistAlloc1", "main.allocates"),
                                              ("time.now", "main.readsClock")))


def go_without_bpf(shell: Shell) -> str:
    """Not for AArch64, where this Go's frame pointers do not lead across systemstack."""
    return expect_go_causes(shell, "--no-bpf -m 32M")


def go_stacks_are_whole(shell: Shell) -> str:
    findings = [expect_go_causes(shell, "--bpf")]
    run(shell, "SCENE_MS=400 scorch record --bpf -e cpu-clock -F 2000 -- switches_stacks grows")
    findings.append(expect_of_stacks(stacks_through(shell, "runtime.copystack"), "in morestack",
                                     lambda stack: has_calls(stack, "main.descend", "runtime.morestack")
                                     and "main.growsStack" in stack, 0.9))
    return ", ".join(findings)


def go_calls_c(shell: Shell) -> str:
    run(shell, "scorch record --bpf -F 250 -- calls_c")
    return expect_of_stacks(stacks_through(shell, "keeps_registers", "takes_registers", "main.spin"), "lead to main",
                            lambda stack: has_calls(stack, "main.main", "main.callsC"), 0.99)
