"""What the checks share: running commands that must work, reading their results, and comparing."""
import json
from collections.abc import Callable
from typing import Any

from .qemu import Shell

Stack = tuple[str, ...]  # outermost frame first


class Mismatch(Exception):
    """A check failed."""


def expect(holds: bool, finding: str) -> str:
    if not holds:
        raise Mismatch(finding)
    return finding


def expect_near(what: str, value: float, expected: float, tolerance: float) -> str:
    """The tolerance is a share of the expected value."""
    return expect(abs(value - expected) <= tolerance * expected, f"{what} {value:.6g} for {expected:.6g}")


def run(shell: Shell, script: str) -> str:
    outcome = shell.attempt(script)
    expect(outcome.status == 0, f"exit status {outcome.status}")
    return outcome.output


def report(shell: Shell, options: str = "") -> Any:
    return json.loads(run(shell, f"scorch report --format json {options}"))


def shares_by(shell: Shell, key: str) -> dict[str, float]:
    """Each row's share of the first event of perf.data."""
    event = report(shell, f"--sort {key}")["events"][0]
    expect(event["samples"] >= 50, f"only {event['samples']} samples")
    return {row[key]: row["period"] / event["period"] for row in event["rows"]}


def folded_stacks(shell: Shell) -> dict[Stack, int]:
    lines = (line.rpartition(" ") for line in run(shell, "scorch export --format folded").splitlines())
    return {tuple(frames.split(";")[1:]): int(samples) for frames, _, samples in lines}


def stacks_through(shell: Shell, *functions: str) -> dict[Stack, int]:
    return {stack: samples for stack, samples in folded_stacks(shell).items() if set(stack) & set(functions)}


def expect_of_stacks(stacks: dict[Stack, int], what: str, holds: Callable[[Stack], bool], share: float = 1) -> str:
    """At least this share of the samples has a stack for which `holds` is true, and there are enough to tell."""
    total = sum(stacks.values())
    matching = sum(samples for stack, samples in stacks.items() if holds(stack))
    return expect(total >= 50 and matching >= share * total, f"{matching} of {total} stacks {what}")


def has_calls(stack: Stack, *calls: str) -> bool:
    """Whether these functions stand in the stack, each directly after the one before."""
    return any(stack[start:start + len(calls)] == calls for start in range(len(stack)))


def is_whole(stack: Stack) -> bool:
    return stack[:1] == ("_start",) and "main" in stack


def set_paranoid(shell: Shell, level: int) -> None:
    run(shell, f"sysctl -w kernel.perf_event_paranoid={level}")


def expect_loop_shares(shell: Shell) -> str:
    """perf.data, a recording of counted_loops, shows the shares that the program is built to have."""
    shares = shares_by(shell, "symbol")
    return ", ".join(expect_near(name, shares.get(name, 0), share, 0.08)
                     for name, share in (("three_quarters", 0.75), ("quarter", 0.25)))


def perf_samples_by(shell: Shell, key: str) -> dict[str, int]:
    """What perf reads in perf.data."""
    table = run(shell, f"perf report -f -i perf.data --stdio --no-children -g none --fields sample,{key}")
    rows = (line.split() for line in table.splitlines() if line.strip() and not line.startswith("#"))
    return {row[-1]: int(row[0]) for row in rows}
