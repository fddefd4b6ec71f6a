"""What recording costs a Python program, beside py-spy if that is on PATH."""
import re
import shutil
import statistics

from measure import Command, row, run, start_table
from subjects import SCORCH, WORKLOADS, Setup


def seconds_under(recorder: Command) -> float:
    output = run([*recorder, "/usr/bin/python3", WORKLOADS / "python_loop.py"])
    return float(re.findall(r"took (\S+)", output)[0])


def python_cost(setup: Setup) -> None:
    path = setup.folder / "python.data"
    recorders: dict[str, Command] = {"scorch, at 999 Hz": [SCORCH, "record", "-o", path, "--"],
                                     "scorch `--no-bpf`": [SCORCH, "record", "--no-bpf", "-o", path, "--"]}
    if shutil.which("py-spy"):
        # py-spy now and then fails to wait for a command that has ended.
        recorders["py-spy, at 100 Hz"] = ["sh", "-c", 'py-spy record -f raw -o /dev/null -- "$@"; true', "sh"]
    commands: list[Command] = [[], *recorders.values()]
    # The effect is smaller than the machine's changes of speed, so each round is compared within itself.
    rounds = [[seconds_under(command) for command in commands] for _ in range(7 * setup.runs)]
    start_table("A loop in Python", "Recorder", "Median slowdown")
    for index, title in enumerate(recorders, 1):
        row(title, f"{statistics.median(times[index] / times[0] for times in rounds) - 1:.1%}")
