"""An ordinary user, at each level of kernel.perf_event_paranoid that distributions ship."""
import json
import re

from .check_kernel import LOAD_MODULES
from .expectations import (expect, expect_loop_shares, expect_of_stacks, folded_stacks, is_whole, report, run,
                           set_paranoid, shares_by, stacks_through)
from .qemu import Shell, as_user


def follow_sysctl_advice(shell: Shell, advice: str) -> str:
    command = re.search(r"sudo (sysctl(?: [\w.]+=-?\d+)+)", advice)
    expect(command is not None, "the advice has no sysctl")
    assert command
    run(shell, command[1].replace("sysctl", "sysctl -w"))
    return command[1]


def advice_at_paranoid_3_works(shell: Shell) -> str:
    """Whatever the refusal advises is tried, as a user would."""
    for command in ("record -- true", "stat -e task-clock -- true", "record -a -- true"):
        set_paranoid(shell, 3)
        refusal = shell.attempt(as_user(f"scorch {command}"))
        expect(refusal.status == 1 and "paranoid" in refusal.errors, f"{command} is not refused for the right reason")
        for capability in re.findall(r"CAP_(\w+)", refusal.errors):
            granted = shell.attempt(as_user(f"scorch {command}", capability.lower()))
            expect(granted.status == 0, f"{command} advises CAP_{capability}, which does not help")
        follow_sysctl_advice(shell, refusal.errors)
        run(shell, as_user(f"scorch {command}"))
    return "the advice of record, stat and record -a makes each work"


def perfmon_at_paranoid_3_is_explained(shell: Shell) -> str:
    """perf tells whether this kernel takes CAP_PERFMON at that level."""
    suffices = shell.attempt(as_user("perf stat -e task-clock -- true", "perfmon")).status == 0
    outcome = shell.attempt(as_user("scorch record -- true", "perfmon"))
    if suffices:
        return expect(outcome.status == 0, f"CAP_PERFMON suffices for perf; scorch's exit status is {outcome.status}")
    expect(outcome.status == 1 and "CAP_SYS_ADMIN" in outcome.errors, "the refusal does not name CAP_SYS_ADMIN")
    run(shell, as_user("scorch record -- true", "sys_admin"))
    return "the refusal names CAP_SYS_ADMIN, which works"


def user_level_at_paranoid_2(shell: Shell) -> str:
    set_paranoid(shell, 2)
    run(shell, as_user("scorch record -- counted_loops 200"))
    name = report(shell, "--sort comm")["events"][0]["name"]
    return expect(name.endswith(":u"), name) + ", " + expect_loop_shares(shell)


def kernel_too_at_paranoid_1(shell: Shell) -> str:
    set_paranoid(shell, 1)
    run(shell, LOAD_MODULES)
    run(shell, as_user("scorch record -- kernel_hashes wp512"))
    share = shares_by(shell, "level").get("kernel", 0)
    expect(share > 0.9, f"the kernel has {share:.0%}")
    return expect_of_stacks(folded_stacks(shell), "lead from main into the module", share=0.8,
                            holds=lambda stack: is_whole(stack) and "wp512_update" in stack)


def deep_stacks_without_root(shell: Shell) -> str:
    """With the kernel's default limit on locked memory, and with none at all, as on a machine with many more CPUs."""
    set_paranoid(shell, 2)
    findings = []
    for limit in ("", "ulimit -l 0; "):
        run(shell, as_user(f"{limit}scorch record -- stack_shapes 140 140"))
        result = report(shell, "--sort comm")
        # The program runs for 160 ms.
        expect(result["lost"] == 0 and result["events"][0]["samples"] >= 150,
               f"{result['events'][0]['samples']} samples, and {result['lost']} lost")
        findings.append(expect_of_stacks(stacks_through(shell, "hot"), "of 28 KB are whole",
                                         lambda stack: is_whole(stack) and stack.count("recurse") == 140))
    return ", ".join(findings)


def descriptors_suffice(shell: Shell) -> str:
    """The soft limit is below one descriptor a CPU, as the usual 1,024 is on the largest machines."""
    set_paranoid(shell, 2)
    seen = run(shell, as_user("ulimit -S -n 24; scorch record -- sh -c 'ulimit -n; counted_loops 200'")).strip()
    return expect(seen == "24", f"the command's limit is {seen}") + ", " + expect_loop_shares(shell)


def doctor_agrees_with_perf(shell: Shell) -> str:
    """At each level, doctor says yes exactly where perf can count or the kernel shows its addresses."""
    trials = {"sampling": "perf stat -e task-clock:u -- true",
              "counters": "perf stat -x , -e cycles:u -- true 2>&1 | grep '^[0-9]'",
              "kernel-samples": "perf stat -e task-clock:k -- true",
              "kernel-symbols": "grep -m 1 ' _stext' /proc/kallsyms | grep ^ffff",
              "whole-system": "perf stat -a -e cpu-clock:k -- true"}
    for level in (3, 2, 1, 0):
        set_paranoid(shell, level)
        verdicts = doctor_findings(shell)
        for name, trial in trials.items():
            works = shell.attempt(as_user(trial)).status == 0
            expect(works == (verdicts[name]["works"] == "yes"), f"at level {level}, {name}: {verdicts[name]['works']}")
    return f"{len(trials)} verdicts at 4 levels"


def doctor_findings(shell: Shell) -> dict[str, dict[str, str]]:
    checks = json.loads(run(shell, as_user("scorch doctor --format json")))["checks"]
    return {finding["name"]: finding for finding in checks}


def doctors_fixes_work(shell: Shell) -> str:
    before = doctor_findings(shell)
    names = ("sampling", "kernel-samples", "kernel-symbols", "whole-system")
    for name in names:
        set_paranoid(shell, 3)
        fix = follow_sysctl_advice(shell, before[name]["fix"])
        expect(doctor_findings(shell)[name]["works"] == "yes", f"{fix} does not mend {name}")
    return ", ".join(names)
