"""What recording costs: time, CPU, disk and lost samples."""
import os
import subprocess
import sys
import time
from pathlib import Path

from measure import Command, best, once, row, run, start_table, words
from subjects import COMPILE, SCORCH, WORKLOADS, Setup, samples_and_lost, times_over


def own_cpu_seconds(command: Command) -> tuple[float, float, float]:
    """The CPU time of a command's own process, that of its children, and the wall time."""
    start = time.perf_counter()
    child = subprocess.Popen(words(command), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                             stderr=subprocess.DEVNULL)
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    wall = time.perf_counter() - start
    fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
    user, system, children_user, children_system = (int(field) / os.sysconf("SC_CLK_TCK") for field in fields[11:15])
    if child.wait() != 0:
        sys.exit(f"failed: {' '.join(words(command))}")
    return user + system, children_user + children_system, wall


def held_up_microseconds(setup: Setup, recorders: list[Command], files: list[Path]) -> list[float]:
    """How long a sample of each recorder holds up a program with 10 KB of stack, less the gaps that it has alone."""
    result = setup.folder / "held_up.txt"
    program: Command = [setup.program(WORKLOADS / "held_up.c"), 10, 1, result]

    def seconds(recorder: Command) -> float:
        run([*recorder, *program])
        return float(result.read_text())

    rounds = [[seconds(recorder) for recorder in ([], *recorders)] for _ in range(2 * setup.runs + 1)]
    alone, *recorded = (min(times) for times in zip(*rounds))
    return [(total - alone) * 1e6 / samples_and_lost(path)[0] for total, path in zip(recorded, files)]


def cost(setup: Setup) -> None:
    start_table("Recording with whole stacks", "Case", "scorch", "perf")
    files = [setup.folder / "ours.data", setup.folder / "theirs.data"]

    def recorders(*flags: object) -> list[Command]:
        shared = ["-e", "cpu-clock", *map(str, flags)]
        return [[SCORCH, "record", *shared, "-o", files[0], "--"],
                [setup.perfs[0], "record", "-N", "--call-graph", "dwarf", *shared, "-o", files[1], "--"]]

    ours, theirs = best([[SCORCH, "record", "-o", files[0], "true"],
                         [setup.perfs[0], "record", "-o", files[1], "true"]], setup.runs)
    row("`record true`", f"{ours.wall:.3f} s", f"{theirs.wall:.2f} s (**{theirs.wall / ours.wall:.0f}x**)")

    for recorder in recorders("-F", 2000):
        run([*recorder, *COMPILE])
    small, large = (path.stat().st_size / samples_and_lost(path)[0] for path in files)
    row("Bytes per sample of a compile, names included", f"{small:.1f}", f"{large:,.0f} (**{large / small:.0f}x**)")

    run([*recorders("-F", 2000, "-z")[1], *COMPILE])
    packed = files[1].stat().st_size / samples_and_lost(files[1])[0]
    row("The same with `perf record -z`", "", f"{packed:,.0f} (**{packed / small:.0f}x**)")

    our_pause, their_pause = held_up_microseconds(setup, recorders("-F", 5000), files)
    row("How long a sample holds the program up", f"{our_pause:.1f} µs (**{our_pause / their_pause:.2f}x** perf's)",
        f"{their_pause:.1f} µs")

    compile_for_30_s = times_over(max(1, round(30 / once(COMPILE).wall)), COMPILE)
    contenders = [compile_for_30_s, *([*recorder, *compile_for_30_s] for recorder in recorders("-F", 1000))]
    rounds = [[own_cpu_seconds(command) for command in contenders] for _ in range(setup.runs)]
    alone, *recorded = zip(*rounds)
    row("Recorder's CPU time, of the compile's",
        *(f"{min(own / target for own, target, _ in runs):.2%}" for runs in recorded))
    row(f"Wall time of that compile ({min(wall for _, _, wall in alone):.1f} s alone)",
        *(f"{min(wall for _, _, wall in runs):.1f} s" for runs in recorded))

    crowd = setup.program(WORKLOADS / "crowd.c")
    for recorder in recorders("-F", 2000):
        run([*recorder, crowd, "threads", 200])
    row("Samples lost beside 200 busy threads",
        *(f"{lost / (kept + lost):.2%}" for kept, lost in map(samples_and_lost, files)))
    for path in setup.folder.glob("*.data*"):
        path.unlink()


def top(_: Setup) -> None:
    busy = subprocess.Popen(words(["node", WORKLOADS / "engine.js", 40]))
    try:
        own, _children, wall = own_cpu_seconds([SCORCH, "top", "--stdio", "--iterations", 15, "-p", busy.pid])
    finally:
        busy.kill()
        busy.wait()
    print(f"\n`top` on a busy process takes {own / wall:.2%} of a core over {wall:.0f} s, its start included.")
