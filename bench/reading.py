"""Reading a recording: scorch beside its peers, and beside older builds of itself."""
import re
from dataclasses import dataclass
from pathlib import Path

from measure import Command, Cost, best, row, run, start_table
from subjects import SCORCH, Setup, samples_and_lost

FLAT = "report --stdio --no-children -g none"
GRAPH = "report --stdio --no-inline"
FOLDED = "export --format folded"
SCRIPT = "script --no-inline"


@dataclass(frozen=True)
class Case:
    title: str
    ours: str
    with_samply: bool = False


@dataclass(frozen=True)
class Comparison:
    """The cases that are set against one command of perf's, which is therefore timed only once for them all."""
    path: Path
    theirs: str
    cases: list[Case]


def version_of(program: str) -> str:
    return run([program, "--version"]).splitlines()[0].replace(" version", "").strip()


def newest_first(perfs: list[str]) -> list[str]:
    return sorted(perfs, key=lambda perf: [int(part) for part in re.findall(r"\d+", version_of(perf))], reverse=True)


def beside(peer: Cost, own: Cost) -> str:
    ratio = peer.wall / own.wall
    return f"{peer} (**{ratio:.{0 if ratio >= 10 else 1}f}x**)"


def compare(setup: Setup, title: str, comparisons: list[Comparison]) -> None:
    perfs = newest_first(setup.perfs)
    samplys = setup.samply if any(case.with_samply for each in comparisons for case in each.cases) else []
    start_table(title, "Case", "Input", "scorch", *map(version_of, perfs + samplys + setup.older), "`cat`")
    for comparison in comparisons:
        path = comparison.path
        commands: dict[tuple[str, str], Command] = {("cat", ""): ["cat", path]}
        for case in comparison.cases:
            for scorch in (str(SCORCH), *setup.older):
                commands[scorch, case.ours] = [scorch, *case.ours.split(), "-i", path]
            for samply in samplys if case.with_samply else []:
                commands[samply, ""] = [samply, "import", "--save-only", "-o", "/dev/null", path]
        for perf in perfs:
            commands[perf, ""] = [perf, *comparison.theirs.split(), "-i", path]
        costs = dict(zip(commands, best(list(commands.values()), setup.runs)))

        size = f"{samples_and_lost(path)[0]:,} samples, {path.stat().st_size / 1e6:.0f} MB"
        for case in comparison.cases:
            own = costs[str(SCORCH), case.ours]
            cells = [beside(costs[perf, ""], own) for perf in perfs]
            cells += [beside(costs[samply, ""], own) if case.with_samply else "" for samply in samplys]
            cells += [beside(costs[older, case.ours], own) for older in setup.older]
            row(case.title, size, own, *cells, f"{costs['cat', ''].wall:.3f} s")


def beside_peers(setup: Setup) -> None:
    lines = f"{FLAT} --sort srcline"
    folded = f"{FOLDED} --no-inline"
    compare(setup, "Reading", [
        Comparison(setup.compiler_frame_pointers(), FLAT, [Case("Flat report", FLAT)]),
        Comparison(setup.engine_frame_pointers(), GRAPH, [Case("Call-graph report", GRAPH)]),
        Comparison(setup.engine_frame_pointers(), SCRIPT, [Case("Folded stacks", folded), Case("`script`", SCRIPT)]),
        Comparison(setup.compiler_raw_stacks(), SCRIPT, [Case("Unwinding", folded, with_samply=True)]),
        Comparison(setup.interpreter_raw_stacks(), "script", [Case("With inlined frames", FOLDED)]),
        Comparison(setup.interpreter_raw_stacks(), lines, [Case("By source line", lines)]),
    ])


def distinct_stacks(setup: Setup) -> None:
    cases = [Case("Folded stacks", f"{FOLDED} --no-inline"), Case("Call-graph report", GRAPH),
             Case("Flame graph page", "export --format html")]
    compare(setup, "A million distinct stacks, beside `perf script`", [Comparison(setup.maze(), SCRIPT, cases)])
