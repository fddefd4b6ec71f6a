"""Running a command and timing it, and printing tables."""
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence, Union

Command = Sequence[Union[str, int, float, Path]]


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.{3 if self.wall < 1 else 2}f} s, {self.megabytes:.0f} MB"


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def run(command: Command) -> str:
    done = subprocess.run(words(command), stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        sys.exit(f"failed: {' '.join(words(command))}\n{done.stderr}")
    return done.stdout


def once(command: Command, piped_in: Optional[Path] = None) -> Cost:
    """One run with an empty home folder, so that nothing is kept from the one before."""
    with tempfile.TemporaryDirectory() as home:
        environment = dict(os.environ, HOME=home, XDG_CACHE_HOME=home, DEBUGINFOD_URLS="")
        start = time.perf_counter()
        feeder = subprocess.Popen(["cat", piped_in], stdout=subprocess.PIPE) if piped_in else None
        child = subprocess.Popen(words(command), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                 stdin=feeder.stdout if feeder else subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if status != 0:
            sys.exit(f"failed: {' '.join(words(command))}")
        if feeder:
            feeder.wait()
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best(commands: Sequence[Command], runs: int, piped_in: Optional[Path] = None,
         rest_seconds: float = 0) -> list[Cost]:
    """The commands take turns, so that a slow spell of the machine hits them all."""
    def after_a_rest(command: Command) -> Cost:
        time.sleep(rest_seconds)
        return once(command, piped_in)

    rounds = [[after_a_rest(command) for command in commands] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds)]


def start_table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)
