"""Reading a recording: scorch beside its peers, and how it grows."""
from pathlib import Path
from typing import Optional

from measure import Command, best, once, row, run, start_table
from subjects import BUILD, SCORCH, WORKLOADS, Setup, samples_and_lost

FLAT = "report --stdio --no-children -g none"
GRAPH = "report --stdio --no-inline"
FOLDED = "export --format folded"


def beside_peers(setup: Setup) -> None:
    lines = f"{FLAT} --sort srcline"
    cases = [
        ("Flat report", setup.compiler_frame_pointers(), FLAT, FLAT),
        ("Call-graph report", setup.engine_frame_pointers(), GRAPH, GRAPH),
        ("Folded stacks", setup.engine_frame_pointers(), f"{FOLDED} --no-inline", "script --no-inline"),
        ("`script`", setup.engine_frame_pointers(), "script --no-inline", "script --no-inline"),
        ("Unwinding", setup.compiler_raw_stacks(), f"{FOLDED} --no-inline", "script --no-inline"),
        ("With inlined frames", setup.interpreter_raw_stacks(), FOLDED, "script"),
        ("By source line", setup.interpreter_raw_stacks(), lines, lines),
    ]
    names = [run([perf, "--version"]).replace(" version", "").strip() for perf in setup.perfs]
    names += [run([samply, "--version"]).strip() for samply in setup.samply]
    start_table("Reading", "Case", "Input", "scorch", *names, "`cat`")

    for title, path, ours, theirs in cases:
        peers: list[Command] = [[perf, *theirs.split(), "-i", path] for perf in setup.perfs]
        if title == "Unwinding":
            peers += [[samply, "import", "--save-only", "-o", "/dev/null", path] for samply in setup.samply]
        cat, own, *others = best([["cat", path], [SCORCH, *ours.split(), "-i", path], *peers], setup.runs)
        cells = [f"{cost} (**{cost.wall / own.wall:.0f}x**)" for cost in others] + [""] * (len(names) - len(others))
        size = f"{samples_and_lost(path)[0]:,} samples, {path.stat().st_size / 1e6:.0f} MB"
        row(title, size, own, *cells, f"{cat.wall:.3f} s")


def compare_sizes(setup: Setup, title: str, paths: list[Path], piped: bool = False) -> None:
    def source(path: Path) -> tuple[Command, Optional[Path]]:
        return [SCORCH, *GRAPH.split(), "-i", "-" if piped else path], path if piped else None

    small, large = (best([command], setup.runs, pipe)[0] for command, pipe in map(source, paths))
    row(title, f"{paths[1].stat().st_size / 1e6:,.0f} MB", small, large, f"{large.wall / small.wall:.1f}x")


def growth(setup: Setup) -> None:
    start_table("Growth of the call-graph report", "Input", "Larger file", "A tenth", "Whole", "Time grows")
    seed = setup.engine_frame_pointers()
    tenth = max(1, round(400e6 / seed.stat().st_size))
    paths = [setup.folder / "tenth", setup.folder / "whole"]
    threads = ""
    for layout, title in (("plain", "File"), ("zstd", "Compressed file"), ("pipe", "Pipe")):
        for path, times in zip(paths, (tenth, 10 * tenth)):
            run([BUILD / "bench" / "repeat_recording", seed, path, times, layout])
        run(["sync", *paths])
        compare_sizes(setup, title, paths, piped=layout == "pipe")
        if layout == "plain":
            one, two = (min(once([SCORCH, *GRAPH.split(), "-j", count, "-i", paths[1]]) for _ in range(setup.runs))
                        for count in (1, 2))
            threads = f"On the large file, two threads are {one.wall / two.wall:.2f}x as fast as one."
        for path in paths:
            path.unlink()

    crowd = setup.program(WORKLOADS / "crowd.c")
    for kind, most in (("processes", 10_000), ("mappings", 50_000)):
        paths = [setup.recording(f"{kind}.{count}", ["-F", 20000, "-g"], [crowd, kind, count])
                 for count in (most // 10, most)]
        compare_sizes(setup, f"{most:,} {kind}", paths)
    print(f"\n{threads}")
