"""How the time and the memory of reading grow with the recording."""
from pathlib import Path
from typing import Optional

from measure import Command, best, row, run, start_table
from reading import GRAPH
from subjects import BUILD, SCORCH, WORKLOADS, Setup, times_over


def compare_sizes(setup: Setup, title: str, paths: list[Path], piped: bool = False) -> None:
    def source(path: Path) -> tuple[Command, Optional[Path]]:
        return [SCORCH, *GRAPH.split(), "-i", "-" if piped else path], path if piped else None

    small, large = (best([command], setup.runs, pipe)[0] for command, pipe in map(source, paths))
    row(title, f"{paths[1].stat().st_size / 1e6:,.0f} MB", small, large, f"{large.wall / small.wall:.1f}x")


def cost(setup: Setup) -> None:
    start_table("Growth of the call-graph report", "Input", "Larger file", "A tenth", "Whole", "Time grows")
    seed = setup.engine_frame_pointers()
    tenth = max(1, round(400e6 / seed.stat().st_size))
    paths = [setup.folder / "tenth", setup.folder / "whole"]
    for layout, title in (("plain", "File"), ("zstd", "Compressed file"), ("pipe", "Pipe")):
        for path, times in zip(paths, (tenth, 10 * tenth)):
            run([BUILD / "bench" / "repeat_recording", seed, path, times, layout])
        run(["sync", *paths])
        compare_sizes(setup, title, paths, piped=layout == "pipe")
        for path in paths:
            path.unlink()

    crowd = setup.program(WORKLOADS / "crowd.c")
    for kind, most in (("processes", 10_000), ("mappings", 50_000)):
        paths = [setup.recording(f"{kind}.{count}", ["-F", 20000, "-g"], [crowd, kind, count])
                 for count in (most // 10, most)]
        compare_sizes(setup, f"{most:,} {kind}", paths)

    paths = [setup.recording(f"engines.{count}", ["-F", 10000, "-g"],
                             times_over(count, ["node", WORKLOADS / "engine.js", 1])) for count in (1, 3, 30)]
    compare_sizes(setup, "30 runs of node", paths[1:])
    single, = best([[SCORCH, *GRAPH.split(), "-i", paths[0]]], setup.runs)
    print(f"\nOne run of node takes {single}.")
