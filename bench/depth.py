"""How long a sample holds the program up, by the depth of its stack."""
import json

from measure import Command, row, run, start_table
from subjects import SCORCH, WORKLOADS, Setup

DEPTHS = (1, 8, 30, 60, 120, 250, 1000, 4000, 7000)
SECONDS = 2


def cost(setup: Setup) -> None:
    program = setup.program(WORKLOADS / "held_up.c")
    data, result = setup.folder / "depth.data", setup.folder / "held_up.txt"
    shared: Command = ["-e", "cpu-clock", "-F", 999, "-o", data]
    recorders: dict[str, Command] = {
        "scorch": [SCORCH, "record", "--bpf", *shared],
        "scorch `--no-bpf`": [SCORCH, "record", "--no-bpf", *shared],
        "perf, 8 KB": [setup.perfs[0], "record", "-N", "--call-graph", "dwarf", *shared],
        "perf, 64 KB": [setup.perfs[0], "record", "-N", "--call-graph", "dwarf,65528", "-m", "8M", *shared]}

    def held_up(recorder: Command, depth: int) -> float:
        run([*recorder, program, depth, SECONDS, result])
        return float(result.read_text())

    def cell(recorder: Command, depth: int, alone: float) -> str:
        share = min(held_up([*recorder, "--"], depth) for _ in range(setup.runs)) - alone
        event = json.loads(run([SCORCH, "report", "-i", data, "--sort", "stack_end", "--format", "json"]))["events"][0]
        cut = sum(line["period"] for line in event["rows"] if line["stack_end"] != "not-cut") / event["period"]
        return f"{share * SECONDS * 1e6 / event['samples']:.1f} µs, {share:.1%}{', cut' if cut > 0.01 else ''}"

    start_table("A sample's cost, and the share of the program's time at 999 Hz", "Frames of 1 KB", *recorders)
    for depth in DEPTHS:
        alone = min(held_up([], depth) for _ in range(setup.runs))
        row(f"{depth:,}", *(cell(recorder, depth, alone) for recorder in recorders.values()))
    for path in setup.folder.glob("depth.data*"):
        path.unlink()
