"""Measures scorch beside its peers, and prints the tables of docs/performance.md."""
import argparse
from pathlib import Path
from typing import Callable

import depth
import fleet
import growth
import heap
import huge_binary
import many_cpus
import reading
import recording
import runtimes
import scaling
import waiting
from subjects import BUILD, Setup

PARTS: dict[str, Callable[[Setup], None]] = {
    "reading": reading.beside_peers,
    "older": reading.beside_older_builds,
    "maze": reading.distinct_stacks,
    "growth": growth.cost,
    "threads": scaling.threads,
    "recording": recording.cost,
    "cpus": many_cpus.cost,
    "huge": huge_binary.cost,
    "depth": depth.cost,
    "waiting": waiting.cost,
    "python": runtimes.python_cost,
    "heap": heap.cost,
    "top": recording.top,
    "fleet": fleet.views,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--perf", action="append", help="a perf to compare with; may be given several times. "
                        "The first one makes the recordings")
    parser.add_argument("--samply", action="append", default=[], help="samply's path, to compare with it")
    parser.add_argument("--older", action="append", default=[], help="an older scorch, to compare reading with")
    parser.add_argument("--runs", type=int, default=3, help="each time is the best of this many")
    parser.add_argument("--folder", type=Path, default=BUILD.parent / "bench", help="keeps the recordings; needs 6 GB")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part not in PARTS:
            parser.error(f"there is no part '{part}'")

    arguments.folder.mkdir(parents=True, exist_ok=True)
    setup = Setup(arguments.folder.resolve(), arguments.runs, arguments.perf or ["perf"], arguments.samply,
                  arguments.older)
    for part in arguments.parts or PARTS:
        PARTS[part](setup)


main()
