"""uprobes, which define something in the kernel and must leave nothing of it."""
import json

from .expectations import expect, folded_stacks, is_whole, run
from .qemu import Shell

EVENT = "-e uprobe:counted_loops:quarter"
THREE_CALLS = "sh -c 'counted_loops 1 && counted_loops 1 && counted_loops 1'"
DEFINITIONS = "cat /sys/kernel/tracing/uprobe_events"


def probe_counts_calls_in_children(shell: Shell) -> str:
    """The second run has no tracefs to start from."""
    counting = f"scorch stat --format json -o - {EVENT} -- {THREE_CALLS}"
    calls = json.loads(run(shell, counting))["counters"][0]["value"]
    run(shell, f"TRACEFS_PATH=/tmp/none scorch record {EVENT} -- {THREE_CALLS}")
    stacks = folded_stacks(shell)
    expect(all(is_whole(stack) and stack[-2:] == ("both_loops", "quarter") for stack in stacks), str(stacks))
    expect(run(shell, DEFINITIONS) == "", "a probe is left")
    return expect(calls == sum(stacks.values()) == 3, f"{calls} calls counted, {sum(stacks.values())} recorded")


def killed_scorch_leaves_no_probe(shell: Shell) -> str:
    run(shell, f"scorch stat {EVENT} -- sh -c 'touch started; sleep 1' >/dev/null 2>&1 &"
               f"while [ ! -e started ]; do sleep 0.1; done; {DEFINITIONS} | grep quarter && kill -9 $!; sleep 2")
    left = run(shell, DEFINITIONS)
    return expect(left == "", left or "none is left")
