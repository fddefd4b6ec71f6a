"""BPF programs, and the records that older kernels spoil when two profilers listen."""
import re

from .expectations import expect, report, run
from .qemu import Shell


def share_in_multiplier(shell: Shell) -> float:
    event = report(shell, "--sort symbol")["events"][0]
    # The guest has one CPU, which the recorder must leave to the program for the 100 ms.
    expect(event["samples"] >= 80, f"only {event['samples']} samples")
    in_program = sum(row["period"] for row in event["rows"] if re.fullmatch(r"bpf_prog_\w+_multiplier", row["symbol"]))
    return float(in_program / event["period"])


def earlier_bpf_program_has_its_name(shell: Shell) -> str:
    run(shell, "rm -f ready; bpf_multiplier 0 ready & until [ -e ready ]; do sleep 0.05; done; "
               "scorch record -p $! --duration 0.1; status=$?; kill $!; exit $status")
    share = share_in_multiplier(shell)
    return expect(share >= 0.9, f"{share:.0%} in the program")


def two_profilers_leave_each_other_whole(shell: Shell) -> str:
    """The kernel spoils the records of the listener that it serves second, so each profiler takes both places."""
    scorch, perf = "scorch record -F 250 -o by-scorch.data --", "perf record -N -F 250 -o by-perf.data --"
    for recorders in (f"{scorch} {perf}", f"{perf} {scorch}"):
        run(shell, f"{recorders} sh -c 'bpf_multiplier 1 && counted_loops 5'")
        for file in ("by-scorch.data", "by-perf.data"):
            listing = run(shell, f"scorch script -i {file} -F time --show-bpf-events --show-task-events "
                                 "| grep -E 'KSYMBOL.*0x0 name .*_multiplier|exec: (bpf_multiplier|counted_loops)'")
            times = [float(time) for time in re.findall(r"(\d+\.\d+): PERF_RECORD", listing)]
            expect(len(times) == 3 and times == sorted(times) and "KSYMBOL" in listing.splitlines()[1],
                   f"in {file}, the program is not loaded between the two commands' starts: {listing}")
        mapping = run(shell, "perf script -i by-perf.data -D | grep 'MMAP2.*counted_loops'")
        expect("<" not in mapping, f"perf, which asked for no build ids, sees one: {mapping}")
    return "the times and mappings of both are right"
