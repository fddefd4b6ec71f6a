"""What sampling allocations costs, and how its totals compare with heaptrack's, which sees every call."""
import json
import re
import sys
from pathlib import Path

from measure import Command, best, row, run, start_table
from subjects import SCORCH, WORKLOADS, Setup


def heaptrack_bytes(file: Path) -> tuple[float, float]:
    """All that was allocated, and the peak."""
    histogram = file.with_suffix(".sizes")
    text = run(["heaptrack_print", "--print-histogram", histogram, file])
    peak = re.search(r"peak heap memory consumption: ([\d.]+)(\w)", text)
    assert peak
    sizes = (line.split() for line in histogram.read_text().splitlines())
    return sum(int(size) * int(count) for size, count in sizes), float(peak[1]) * 1000 ** "BKMG".index(peak[2])


def cost(setup: Setup) -> None:
    start_table("Allocations", "Case", "Alone", "scorch", "heaptrack", "Allocated: scorch, heaptrack", "Peak")
    loop = setup.program(WORKLOADS / "allocations.c")
    # heaptrack does not follow children, so both get the compiler itself in place of its driver.
    source = setup.folder / "compile.ii"
    run(["g++", "-E", WORKLOADS / "templates.cpp", "-o", source])
    compiler = [run(["g++", "-print-prog-name=cc1plus"]).strip(), "-quiet", "-O2", source, "-o", "/dev/null"]
    script = ("import json\n"
              "for _ in range(12): json.loads(json.dumps([{'key': 'x' * (n % 3000)} for n in range(30000)]))")
    cases: dict[str, Command] = {"A loop of 100-byte blocks": [loop, 100, 30_000_000],
                                 "A loop of 1 MB blocks": [loop, 1_000_000, 10_000_000],
                                 "g++": compiler,
                                 "Python's json": [sys.executable, "-c", script]}
    ours, theirs = setup.folder / "heap.data", setup.folder / "heaptrack"
    for name, command in cases.items():
        alone, sampled, traced = best([command, [SCORCH, "record", "--alloc", "-o", ours, "--", *command],
                                       ["heaptrack", "-o", theirs, *command]], setup.runs)
        events = json.loads(run([SCORCH, "report", "-i", ours, "--format", "json"]))["events"]
        totals = {event["name"]: event["period"] for event in events}
        exact = heaptrack_bytes(next(path for path in setup.folder.glob("heaptrack.*") if path.suffix != ".sizes"))
        pairs = zip((totals["alloc"], totals["heap-peak"]), exact)
        row(name, f"{alone.wall:.2f} s", *(f"{each.wall / alone.wall:.2f}x" for each in (sampled, traced)),
            *(f"{estimate / 1e6:,.0f} MB, {size / 1e6:,.0f} MB" for estimate, size in pairs))
