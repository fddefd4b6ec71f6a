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


def compare(setup: Setup, title: str, comparisons: list[Comparison], rest_seconds: float = 0) -> None:
    perfs = newest_first(setup.perfs)
    samplys = setup.samply if any(case.with_samply for each in comparisons for case in each.cases) else []
    start_table(title, "Case", "Input", "scorch", *map(version_of, perfs + samplys), "`cat`")
    for comparison in comparisons:
        path = comparison.path
        commands: dict[tuple[str, str], Command] = {("cat", ""): ["cat", path]}
        for case in comparison.cases:
            commands[str(SCORCH), case.ours] = [SCORCH, *case.ours.split(), "-i", path]
            for samply in samplys if case.with_samply else []:
                commands[samply, ""] = [samply, "import", "--save-only", "-o", "/dev/null", path]
        for perf in perfs:
            commands[perf, ""] = [perf, *comparison.theirs.split(), "-i", path]
        costs = dict(zip(commands, best(list(commands.values()), setup.runs, rest_seconds=rest_seconds)))

        size = f"{samples_and_lost(path)[0]:,} samples, {path.stat().st_size / 1e6:.0f} MB"
        for case in comparison.cases:
            own = costs[str(SCORCH), case.ours]
            cells = [beside(costs[perf, ""], own) for perf in perfs]
            cells += [beside(costs[samply, ""], own) if case.with_samply else "" for samply in samplys]
            row(case.title, size, own, *cells, f"{costs['cat', ''].wall:.3f} s")


def usual_comparisons(setup: Setup) -> list[Comparison]:
    lines = f"{FLAT} --sort srcline"
    folded = f"{FOLDED} --no-inline"
    return [
        Comparison(setup.compiler_frame_pointers(), FLAT, [Case("Flat report", FLAT)]),
        Comparison(setup.engine_frame_pointers(), GRAPH, [Case("Call-graph report", GRAPH)]),
        Comparison(setup.engine_frame_pointers(), SCRIPT, [Case("Folded stacks", folded), Case("`script`", SCRIPT)]),
        Comparison(setup.compiler_raw_stacks(), SCRIPT, [Case("Unwinding", folded, with_samply=True)]),
        Comparison(setup.interpreter_raw_stacks(), "script", [Case("With inlined frames", FOLDED)]),
        Comparison(setup.interpreter_raw_stacks(), lines, [Case("By source line", lines)]),
    ]


def beside_peers(setup: Setup) -> None:
    compare(setup, "Reading", usual_comparisons(setup))


def beside_older_builds(setup: Setup) -> None:
    """Only the builds take turns: whichever came right after perf would pay alone for memory that had been idle."""
    if not setup.older:
        print("\nNo older build is compared. Name one with --older.")
        return
    start_table("Beside older builds", "Case", "scorch", *map(version_of, setup.older))
    for comparison in usual_comparisons(setup):
        for case in comparison.cases:
            commands: list[Command] = [[build, *case.ours.split(), "-i", comparison.path]
                                       for build in (str(SCORCH), *setup.older)]
            own, *older = best(commands, 7 * setup.runs)
            row(case.title, own, *(f"{cost} (**{cost.wall / own.wall:.2f}x**)" for cost in older))


def distinct_stacks(setup: Setup) -> None:
    cases = [Case("Folded stacks", f"{FOLDED} --no-inline"), Case("Call-graph report", GRAPH),
             Case("Flame graph page", "export --format html")]
    # A host may take back a virtual machine's idle memory. Without a rest, only the first case would pay for that.
    compare(setup, "A million distinct stacks, beside `perf script`", [Comparison(setup.maze(), SCRIPT, cases)],
            rest_seconds=5)
