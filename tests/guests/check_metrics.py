"""Metrics on AArch64's emulated PMU, where an instruction takes one cycle."""
import json
from typing import Any

from .check_counters import WORKLOAD, perf_counts
from .check_hybrid import DEVICES, WORKLOAD as WORKLOAD_ON_BOTH, run_on_hybrid
from .expectations import expect, expect_near, report, run, set_paranoid
from .qemu import Shell, as_user

INSTRUCTIONS_EVENT, NO_EVENTS = "event=0x08", "event=0x23"


def metrics_in(output: str) -> dict[str, Any]:
    return {each.get("pmu", "") + each["name"]: each for each in json.loads(output)["metrics"]}


def ipc_equals_perfs(shell: Shell) -> str:
    (instructions, _), (cycles, _) = perf_counts(shell, "{instructions,cycles}")
    ours = metrics_in(run(shell, f"scorch stat --format json -o - -M ipc -- {WORKLOAD}"))["ipc"]
    expect("note" not in ours, str(ours))
    return expect_near("IPC", ours["value"], instructions / cycles, 0.001)


def ipc_by_function(shell: Shell) -> str:
    run(shell, f"scorch record -M ipc -- {WORKLOAD}")
    rows = report(shell, "--sort symbol")["events"][0]["rows"]
    return ", ".join(expect_near(f"IPC of {row['symbol']}", row["metrics"]["ipc"], 1, 0.1) for row in rows[:2])


def groups_fit_the_counters(shell: Shell) -> str:
    """Nine names of one event do not fit six counters. Without root, the kernel first refuses for another reason."""
    set_paranoid(shell, 2)
    total = "+".join(f"{{instructions/name=i{number}/}}" for number in range(9))
    command = f"scorch stat --format json -o - --metric 'n=({total})/{{cycles}}' -- {WORKLOAD}"
    found = metrics_in(run(shell, as_user(command)))
    expect(found["n"]["note"].startswith("estimated from"), str(found))
    return expect_near("instructions in nine counters per cycle", found["n"]["value"], 9, 0.03)


def topdown_on_stand_in_events(shell: Shell) -> str:
    """The emulator counts no slots. In this made-up tree a core has four, and each instruction stalls one."""
    folder = f"/tmp/{DEVICES}/armv8"
    midr = "/tmp/sys/devices/system/cpu/cpu0/regs/identification"
    run(shell, f"mkdir -p {folder}/events {folder}/caps {midr} && echo 0x410fd080 >{midr}/midr_el1 && cd {folder} && "
               f"cp -r /{DEVICES}/armv8*/type /{DEVICES}/armv8*/cpus /{DEVICES}/armv8*/format . && echo 4 >caps/slots"
               f" && echo {NO_EVENTS} >events/stall_slot_frontend && for event in stall_slot stall_slot_backend"
               f" op_retired op_spec; do echo {INSTRUCTIONS_EVENT} >events/$event; done")
    scorch = "SYSFS_PATH=/tmp/sys scorch"
    counted = metrics_in(run(shell, f"{scorch} stat --format json -o - --topdown -- {WORKLOAD}"))
    expect(counted["retiring"]["verdict"].startswith("75% of its slots do useful work"), str(counted))
    # The kernel can give an event of the second group a sixth of its rate, too few samples for a short run.
    run(shell, f"{scorch} record --topdown -- counted_loops 3000")
    row = report(shell, "--sort symbol")["events"][0]["rows"][0]
    expect("of its slots do useful work" in row["verdict"], str(row))
    return (expect_near("counted, backend bound is", counted["backend_bound"]["value"], 25, 0.01) + ", "
            + expect_near("sampled", row["metrics"]["backend_bound"], 25, 0.1))


def each_kind_of_core_has_its_ipc(shell: Shell) -> str:
    found = metrics_in(run_on_hybrid(shell, f"stat --format json -o - -M ipc -- {WORKLOAD_ON_BOTH}"))
    return ", ".join(expect_near(f"IPC on {kind}", found[kind + "ipc"]["value"], 1, 0.01) for kind in ("big", "little"))
