"""What `record --wall` costs a program that does nothing but switch."""
import os
import shutil
import tempfile

from measure import Command, row, run, start_table
from subjects import SCORCH, WORKLOADS, Setup, samples_and_lost

TURNS = 150_000


def cost(setup: Setup) -> None:
    with tempfile.TemporaryDirectory() as name:
        # Another user must be able to reach all of it.
        os.chmod(name, 0o777)
        scorch = shutil.copy(SCORCH, name)
        program = shutil.copy(setup.program(WORKLOADS.parent.parent / "tests" / "workloads" / "wait_scenes.c"), name)
        as_user: Command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        recorders: dict[str, Command] = {
            "scorch `--wall`": [scorch, "record", "--wall", "--bpf"],
            "scorch `--wall`, without root": [*as_user, scorch, "record", "--wall"],
            "scorch `--wall --no-bpf`": [scorch, "record", "--wall", "--no-bpf"],
            "perf `--switch-events`, no stacks": [setup.perfs[0], "record", "-N", "--switch-events"],
            "perf `-e cs -c 1 --call-graph dwarf`":
                [setup.perfs[0], "record", "-N", "-e", "cs", "-c", 1, "--call-graph", "dwarf"]}
        files = {title: setup.folder.joinpath(name, f"{index}.data") for index, title in enumerate(recorders)}
        commands: list[Command] = [[], *([*words, "-o", files[title], "--"] for title, words in recorders.items())]
        # The commands take turns, so that a slow spell of the machine hits them all.
        rounds = [[int(run([*command, program, "ping-pong", TURNS])) / 1e6 for command in commands]
                  for _ in range(setup.runs)]
        alone, *watched = (min(times) for times in zip(*rounds))

        start_table(f"A pipe ping-pong of {2 * TURNS / alone:,.0f} switches a second",
                    "Recorder", "Time", "File", "Lost")
        for (title, path), seconds in zip(files.items(), watched):
            row(title, f"{seconds / alone:.2f}x", f"{path.stat().st_size / 1e6:,.2f} MB",
                f"{samples_and_lost(path)[1]:,}")
