"""What sampling allocations costs, and how its totals compare with heaptrack's, which sees every call."""
import json
import subprocess
import sys
from pathlib import Path

from measure import Command, best, row, run, start_table
from subjects import SCORCH, WORKLOADS, Setup


def heaptrack_bytes(file: Path) -> tuple[int, int]:
    """All that was allocated, and the peak. The lines are "+ SIZE STACK ADDRESS" and "- ADDRESS"."""
    sizes: dict[bytes, int] = {}
    allocated = in_use = peak = 0
    with subprocess.Popen(["zstd", "-dc", file], stdout=subprocess.PIPE) as unpacking:
        for line in unpacking.stdout or ():
            if line.startswith(b"+ "):
                _, size, _, address = line.split()
                sizes[address] = int(size, 16)
                allocated += sizes[address]
                in_use += sizes[address]
                peak = max(peak, in_use)
            elif line.startswith(b"- "):
                in_use -= sizes.pop(line.split()[1], 0)
    return allocated, peak


def cost(setup: Setup) -> None:
    start_table("Allocations", "Case", "Alone", "scorch", "heaptrack", "Allocated: scorch, heaptrack", "Peak")
    loop = setup.program(WORKLOADS / "allocations.c")
    # heaptrack does not follow children, so both get the compiler itself in place of its driver.
    source = setup.folder / "compile.ii"
    run(["g++", "-E", WORKLOADS / "templates.cpp", "-o", source])
    compiler: Command = [run(["g++", "-print-prog-name=cc1plus"]).strip(), "-quiet", "-O2", source, "-o", "/dev/null"]
    script = ("import json\n"
              "for _ in range(12): json.loads(json.dumps([{'key': 'x' * (n % 3000)} for n in range(30000)]))")
    cases: dict[str, Command] = {"A loop of 100-byte blocks": [loop, 100, 20_000_000],
                                 "A loop of 1 MB blocks": [loop, 1_000_000, 10_000_000],
                                 "g++": compiler,
                                 "Python's json": [sys.executable, "-c", script]}
    ours, theirs = setup.folder / "heap.data", setup.folder / "heaptrack"
    # With --raw, heaptrack names no functions, which its 1.4 fails to do for cc1plus. That only makes it faster.
    for name, command in cases.items():
        alone, sampled, traced = best([command, [SCORCH, "record", "--alloc", "-o", ours, "--", *command],
                                       ["heaptrack", "--raw", "-o", theirs, *command]], setup.runs)
        events = json.loads(run([SCORCH, "report", "-i", ours, "--format", "json"]))["events"]
        totals = {event["name"]: event["period"] for event in events}
        exact = heaptrack_bytes(theirs.with_suffix(".raw.zst"))
        pairs = zip((totals["alloc"], totals["heap-peak"]), exact)
        row(name, f"{alone.wall:.2f} s", *(f"{each.wall / alone.wall:.2f}x" for each in (sampled, traced)),
            *(f"{estimate / 1e6:,.1f} MB, {size / 1e6:,.1f} MB" for estimate, size in pairs))
