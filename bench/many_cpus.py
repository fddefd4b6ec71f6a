"""What the recorder's pipeline takes for the samples of a large machine. See replay_rings.cpp."""
import json

from measure import Command, row, run, start_table
from subjects import BUILD, COMPILE, SCORCH, Setup

CPUS = 128
SECONDS = 8
SAMPLES_PER_SECOND = CPUS * 999


def cost(setup: Setup) -> None:
    rings, output = setup.folder / "compiler.raw", setup.folder / "replayed.data"
    if not rings.exists():
        run([SCORCH, "record", "--raw-stacks", "-e", "cpu-clock", "-F", 4000, "-o", rings, "--", *COMPILE])

    start_table(f"The rings of {CPUS} busy CPUs at 999 Hz", "Threads that drain, and unwind",
                "Samples a second per core", f"Cores for {CPUS} CPUs", "Samples a second here", "Cut stacks")
    choices: list[Command] = [[1, 1], []]
    for threads in choices:
        command: Command = [BUILD / "bench" / "replay_rings", rings, output, CPUS, SECONDS, *threads]
        result = min((json.loads(run(command)) for _ in range(setup.runs)), key=lambda each: float(each["cpu"]))
        per_core = result["samples"] / result["cpu"]
        row(f"{result['draining']}, {result['unwinding']}", f"{per_core:,.0f}", f"{SAMPLES_PER_SECOND / per_core:.2f}",
            f"{result['samples'] / result['wall']:,.0f}", f"{result['cut'] / result['samples']:.2%}")
    output.unlink()
