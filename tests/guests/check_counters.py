"""Hardware events, on AArch64's emulated PMU. It has a cycle counter and six general ones, and an instruction takes
one cycle."""
import json
from typing import Any

from .expectations import expect, expect_loop_shares, expect_near, report, run
from .qemu import Shell

INSTRUCTIONS = 200_000_000
WORKLOAD = f"counted_loops {INSTRUCTIONS // 1_000_000}"


def scorch_counts(shell: Shell, events: str) -> Any:
    return json.loads(run(shell, f"scorch stat --format json -o - -e '{events}' -- {WORKLOAD}"))["counters"]


def perf_counts(shell: Shell, events: str) -> list[tuple[float, float]]:
    """Each event's scaled value, and the share of the time for which it had a counter."""
    lines = run(shell, f"perf stat -x , -e '{events}' -- {WORKLOAD} 2>&1").splitlines()
    return [(float(fields[0]), float(fields[4]) / 100) for fields in (line.split(",") for line in lines)]


def cycles_are_the_default(shell: Shell) -> str:
    run(shell, f"scorch record -- {WORKLOAD}")
    event = report(shell, "--sort comm")["events"][0]
    expect(event["name"] == "cycles", f"the event is {event['name']}")
    return expect_near("cycles", event["period"], INSTRUCTIONS, 0.03) + ", " + expect_loop_shares(shell)


def group_counts_as_perf_does(shell: Shell) -> str:
    """The program's start adds some 100,000 instructions to those of its loops."""
    events = "{cycles,instructions}:u"
    findings = []
    for ours, (theirs, _) in zip(scorch_counts(shell, events), perf_counts(shell, events), strict=True):
        expect(ours["running"] == ours["enabled"], f"{ours['event']} did not count throughout")
        expect_near(ours["event"], ours["value"], INSTRUCTIONS, 0.002)
        findings.append(expect_near(ours["event"], ours["value"], theirs, 0.0005))
    return ", ".join(findings)


def multiplexed_counts_are_scaled(shell: Shell) -> str:
    """Six pairs share six counters, so each counts for half the time, and the two of a pair count together."""
    events = ",".join(["{instructions,instructions}:u"] * 6)
    ours, theirs = scorch_counts(shell, events), perf_counts(shell, events)
    for counter, (value, share) in zip(ours, theirs, strict=True):
        expect_near("raw count", counter["raw"], INSTRUCTIONS / 2, 0.15)
        expect_near("share of the time", counter["running"] / counter["enabled"], share, 0.15)
        expect_near("scaled count", counter["value"], INSTRUCTIONS, 0.03)
        expect_near("scaled count, beside perf's,", counter["value"], value, 0.03)
    for leader, member in zip(ours[::2], ours[1::2], strict=True):
        expect(leader["running"] == member["running"], "the two events of a group ran for different times")
    errors = [max(abs(value / INSTRUCTIONS - 1) for value in values)
              for values in ([counter["value"] for counter in ours], [value for value, _ in theirs])]
    return f"{len(ours)} counts are off by at most {errors[0]:.2%}, and perf's by {errors[1]:.2%}"


def oversized_group_is_explained(shell: Shell) -> str:
    events = "{" + ",".join(["instructions"] * 7) + "}"
    outcome = shell.attempt(f"scorch record -e '{events}' -- true")
    expect(outcome.status == 1, f"exit status {outcome.status}")
    return expect("group" in outcome.errors and "-a" not in outcome.errors.split(), outcome.errors.strip())


def leader_samples_its_group(shell: Shell) -> str:
    run(shell, f"scorch record -e '{{cycles,instructions}}:Su' -c 1000000 -i -- {WORKLOAD}")
    events = report(shell, "--sort symbol")["events"]
    expect(len(events) == 2, f"{len(events)} events")
    return ", ".join(expect_near(f"{event['name']} in {event['rows'][0]['symbol']}", event["rows"][0]["period"],
                                 INSTRUCTIONS * 0.75, 0.02) for event in events)


def pmcstat_counts_cycles(shell: Shell) -> str:
    table = run(shell, f"scorch pmcstat -C -p cycles -p instructions {WORKLOAD} 2>&1")
    counts = zip(("cycles", "instructions"), table.splitlines()[-1].split(), strict=True)
    return ", ".join(expect_near(name, float(count), INSTRUCTIONS, 0.03) for name, count in counts)
