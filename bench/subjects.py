"""The programs under test, and the recordings that they are measured on."""
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Command, run

WORKLOADS = Path(__file__).resolve().parent / "workloads"
BUILD = WORKLOADS.parent.parent / "build" / "release"
SCORCH = BUILD / "scorch"
COMPILE: Command = ["g++", "-O2", "-c", WORKLOADS / "templates.cpp", "-o", "/dev/null"]


def times_over(count: int, command: Command) -> Command:
    return ["sh", "-c", f'for turn in $(seq {count}); do "$@"; done', "sh", *command]


@dataclass(frozen=True)
class Setup:
    folder: Path
    runs: int
    perfs: list[str]
    samply: list[str]
    older: list[str]

    def recording(self, name: str, flags: Command, command: Command, event: str = "cpu-clock") -> Path:
        """Made by perf on first need, and kept."""
        path = self.folder / name
        if not path.exists():
            partial = self.folder / "partial"
            run([self.perfs[0], "record", "-N", "-e", event, *flags, "-o", partial, "--", *command])
            partial.rename(path)
        return path

    def compiler_frame_pointers(self) -> Path:
        return self.recording("compiler.fp", ["-F", 30000, "-g"], times_over(6, COMPILE))

    def engine_frame_pointers(self) -> Path:
        return self.recording("engine.fp", ["-F", 30000, "-g"], ["node", WORKLOADS / "engine.js", 10])

    def maze(self) -> Path:
        """A million samples, nearly each with a stack of its own."""
        program = self.folder / "maze"
        if not program.exists():
            run(["g++", "-O0", WORKLOADS / "maze.cpp", "-o", program])
        return self.recording("maze.fp", ["-c", 1, "-g", "-m", "16M"], [program, 1_000_000], event="page-faults")

    def compiler_raw_stacks(self) -> Path:
        return self.recording("compiler.dwarf", ["-F", 5000, "--call-graph", "dwarf", "-m", "16M"], COMPILE)

    def interpreter_raw_stacks(self) -> Path:
        """The Python that runs the benchmark must have debug information, as Debian's python3-dbg gives it."""
        path = self.recording("interpreter.dwarf", ["-F", 5000, "--call-graph", "dwarf", "-m", "16M"],
                              [sys.executable, WORKLOADS / "interpreter.py", 4])
        if "ceval.c" not in run([SCORCH, "report", "-i", path, "--sort", "srcfile", "-g", "none"]):
            sys.exit(f"{sys.executable} has no source lines. Install its debug package.")
        return path

    def program(self, source: Path) -> Path:
        path = self.folder / source.stem
        if not path.exists():
            run(["gcc", "-O2", "-pthread", source, "-o", path])
        return path


def samples_and_lost(path: Path) -> tuple[int, int]:
    report = json.loads(run([SCORCH, "report", "-i", path, "--sort", "comm", "--format", "json"]))
    return sum(event["samples"] for event in report["events"]), report["lost"]
