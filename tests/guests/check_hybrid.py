"""big.LITTLE, imitated on two CPUs: a made-up sysfs tree shows the emulated PMU as two, with one CPU each. Linux 6.1
refuses the extended type there, as it does on the real thing."""
import json
from typing import Any

from .expectations import expect, expect_near, report, run
from .qemu import Shell

ON_BIG, ON_LITTLE = 20_000_000, 180_000_000
WORKLOAD = f"sh -c 'taskset 1 counted_loops {ON_BIG // 1_000_000}; taskset 2 counted_loops {ON_LITTLE // 1_000_000}'"
DEVICES = "sys/bus/event_source/devices"


def run_on_hybrid(shell: Shell, arguments: str, cpu_mask: int = 3) -> str:
    for cpu, name in enumerate(("big", "little")):
        folder = f"/tmp/{DEVICES}/{name}"
        run(shell, f"mkdir -p {folder} && cat /{DEVICES}/armv8*/type >{folder}/type && echo {cpu} >{folder}/cpus")
    return run(shell, f"SYSFS_PATH=/tmp/sys taskset {cpu_mask} scorch {arguments}")


def counts(shell: Shell, options: str) -> Any:
    return json.loads(run_on_hybrid(shell, f"stat --format json -o - {options} -- {WORKLOAD}"))


def samples_add_up(shell: Shell) -> str:
    """The period is fixed, since the kernel may throttle a frequency where two emulated CPUs share one clock."""
    run_on_hybrid(shell, f"record -c 1000000 --call-graph none -- {WORKLOAD}")
    events = report(shell, "--sort pmu")["sums"]
    expect([event["name"] for event in events] == ["cycles"], f"the events are {[event['name'] for event in events]}")
    on_little = sum(row["period"] for row in events[0]["rows"] if row["pmu"] == "little")
    return (expect_near("cycles", events[0]["period"], ON_BIG + ON_LITTLE, 0.05) + ", " +
            expect_near("the little core's share", on_little / events[0]["period"], 0.9, 0.05))


def counts_add_up(shell: Shell) -> str:
    [whole] = counts(shell, "-e instructions:u")["counters"]
    big, little = counts(shell, "--no-merge -e instructions:u")["counters"]
    expect(all(line["running"] == line["enabled"] for line in (whole, big, little)), "a count was scaled")
    return ", ".join(expect_near(line["event"], line["value"], expected, 0.03) for line, expected in
                     ((whole, ON_BIG + ON_LITTLE), (big, ON_BIG), (little, ON_LITTLE)))


def only_turns_are_scaled_for(shell: Shell) -> str:
    """Nine events share six counters."""
    findings = []
    for event, expected in (("instructions:u", ON_BIG + ON_LITTLE), ("little/instructions/u", ON_LITTLE)):
        for line in counts(shell, "-e " + ",".join([event] * 9))["counters"]:
            expect_near("share of the time", line["running"] / line["enabled"], 6 / 9, 0.15)
            finding = expect_near(line["event"], line["value"], expected, 0.03)
        findings.append(finding)
    return ", ".join(findings)


def unvisited_kind_gets_no_warning(shell: Shell) -> str:
    result = json.loads(run_on_hybrid(shell, "stat -o - --format json --no-merge -e cycles -- true", cpu_mask=2))
    expect(result["counters"][0]["value"] is None, "the big core counted something")
    return expect(not result["warnings"], f"the warnings are {result['warnings']}")
