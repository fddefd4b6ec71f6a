"""How reading scales with threads: measured for two, and worked out for more from scorch's profile of itself."""
from dataclasses import dataclass
from pathlib import Path

from measure import Command, best, row, run, start_table
from reading import FLAT, FOLDED, GRAPH
from subjects import BUILD, SCORCH, Setup

THREAD_COUNTS = (4, 8, 16, 32)
INPUT_BYTES = 4e9
# With fewer threads than this, scorch sends out no scouts.
PROFILED_THREADS = 4


@dataclass(frozen=True)
class Shares:
    """Of the CPU time, without that which threads spend waiting for each other."""
    shared_out: float
    finding_records: float
    # The reading thread also checks these. scorch writes the input, and perf's own files have none.
    checksums: float

    @property
    def serial(self) -> float:
        """All outside the batches, although some of that does run on several threads."""
        return 1 - self.shared_out - self.finding_records - self.checksums

    def speed_up(self, threads: int, with_checksums: bool) -> float:
        """One thread reads the next batch while the others count and scout, and then joins them.

        This is a ceiling. It leaves out the wait at the end of each batch, and the merging of more threads' tables.
        """
        reading = self.finding_records + (self.checksums if with_checksums else 0)
        batches = reading + self.shared_out
        return (self.serial + batches) / (self.serial + max(reading, batches / threads))


def shares_of(command: Command, profile: Path) -> Shares:
    run([SCORCH, "record", "-q", "-F", 4000, "-o", profile, "--", "sh", "-c", '"$@" >/dev/null', "sh", *command])
    stacks = [line.rsplit(" ", 1) for line in run([SCORCH, *FOLDED.split(), "-i", profile]).splitlines()]
    profile.unlink()
    stacks = [[stack, count] for stack, count in stacks if "sched_yield" not in stack]

    def share(*frames: str) -> float:
        inside = sum(int(count) for stack, count in stacks if any(frame in stack for frame in frames))
        return inside / sum(int(count) for _, count in stacks)

    # The tasks of a batch are the counting of its pieces, the reading of the next batch, and the scouts.
    tasks = share("count_beside(", "SampleScout::run")
    reading, checksums = share("RoundBatcher::read"), share("crc32")
    return Shares(tasks - reading, reading - checksums, checksums)


def threads(setup: Setup) -> None:
    start_table("Reading 4 GB on more threads", "Case", "One thread", "Two, measured", "Serial", "Finding records",
                "Checksums", *map(str, THREAD_COUNTS), "32, with checksums")
    cases = [("Flat report", setup.compiler_frame_pointers(), FLAT),
             ("Call-graph report", setup.engine_frame_pointers(), GRAPH),
             ("Unwinding", setup.compiler_raw_stacks(), f"{FOLDED} --no-inline")]
    path = setup.folder / "whole"
    for title, seed, arguments in cases:
        run([BUILD / "bench" / "repeat_recording", seed, path, round(INPUT_BYTES / seed.stat().st_size), "plain"])
        run(["sync", path])
        command: Command = [SCORCH, *arguments.split(), "-i", path, "-j"]
        one, two = best([[*command, count] for count in (1, 2)], setup.runs)
        shares = shares_of([*command, PROFILED_THREADS], setup.folder / "own_profile")
        path.unlink()
        row(title, one, f"{one.wall / two.wall:.2f}x", f"{shares.serial:.1%}", f"{shares.finding_records:.1%}",
            f"{shares.checksums:.1%}", *(f"{shares.speed_up(count, False):.1f}x" for count in THREAD_COUNTS),
            f"{shares.speed_up(32, True):.1f}x")
