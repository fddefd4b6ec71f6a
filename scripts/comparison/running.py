"""Runs one case with both builds, and describes how the results differ."""
import difflib
import gzip
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from itertools import islice
from pathlib import Path

from comparison.cases import Case

TIMEOUT_SECONDS = 120
DIFF_LINES = 14
DIFF_WIDTH = 200

# What a run left behind, by name: "status", "stdout", "stderr" and "file NAME".
Outcome = dict[str, bytes]


def environment(home: Path) -> dict[str, str]:
    """Leaves out the user's settings, caches and debuginfod servers."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C.UTF-8", "TZ": "UTC", "DEBUGINFOD_URLS": ""}


class Build:
    def __init__(self, program: Path, scratch: Path) -> None:
        # The copy lets the original be rebuilt while the comparison runs.
        self.program = Path(shutil.copy(program, Path(tempfile.mkdtemp(dir=scratch)) / "scorch"))
        self.checksum = hashlib.sha256(self.program.read_bytes()).hexdigest()[:12]
        self.scratch = scratch

    def run(self, case: Case) -> Outcome:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            folder = Path(name)
            try:
                finished = subprocess.run(["scorch", *case.arguments], executable=self.program, cwd=folder,
                                          env=environment(self.scratch), capture_output=True, timeout=TIMEOUT_SECONDS,
                                          input=case.piped.read_bytes() if case.piped else b"")
            except subprocess.TimeoutExpired:
                return {"status": f"{self.program} ran for more than {TIMEOUT_SECONDS} s".encode()}
            outcome = {"status": b"%d" % finished.returncode, "stdout": finished.stdout, "stderr": finished.stderr}
            for file in filter(Path.is_file, folder.rglob("*")):
                outcome[f"file {file.relative_to(folder)}"] = file.read_bytes()
            return outcome


def checksum_of(outcome: Outcome) -> str:
    parts = [(name, hashlib.sha256(data).hexdigest()) for name, data in sorted(outcome.items())]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def readable_lines(data: bytes) -> list[str]:
    """Breaks long lines, such as those of JSON, after commas, and escapes what is not text."""
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    pieces: list[bytes] = []
    for line in data.split(b"\n"):
        pieces += re.findall(rb"[^,]{1,60},?|,", line) if len(line) > DIFF_WIDTH else [line]
    return [repr(piece)[2:-1] for piece in pieces]


def short_diff(name: str, old: bytes | None, new: bytes | None) -> str:
    if old is None or new is None:
        return f"  {name}: only from {'NEW' if old is None else 'OLD'}"
    old_lines, new_lines = readable_lines(old), readable_lines(new)
    # difflib takes quadratic time, so it gets only the lines around the first difference.
    first = next((index for index, (left, right) in enumerate(zip(old_lines, new_lines)) if left != right),
                 min(len(old_lines), len(new_lines)))
    window = slice(max(first - 2, 0), first + 100)
    diff = difflib.unified_diff(old_lines[window], new_lines[window], lineterm="", n=2)
    shown = [f"    {line[:DIFF_WIDTH]}" for line in islice(diff, 3, 3 + DIFF_LINES)]
    return "\n".join([f"  {name}: {len(old)} bytes from OLD (-), {len(new)} from NEW (+)", *shown])


class Comparer:
    """Remembers a checksum of each of the old build's results, so that it runs again only to show a difference."""

    def __init__(self, old: Build, new: Build, folder: Path, ignored: str | None) -> None:
        self.ignored = re.compile(ignored.encode()) if ignored else None
        self.old = old
        self.new = new
        self.file = folder / f"checksums-{old.checksum}.json"
        self.checksums = self.saved_checksums()

    def saved_checksums(self) -> dict[str, str]:
        return dict(json.loads(self.file.read_text())) if self.file.exists() else {}

    def save_checksums(self) -> None:
        # Another run may be using the same folder.
        unfinished = self.file.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(self.saved_checksums() | self.checksums))
        unfinished.replace(self.file)

    def without_ignored(self, outcome: Outcome) -> Outcome:
        return {name: self.ignored.sub(b"", data) if self.ignored else data for name, data in outcome.items()}

    def difference(self, case: Case) -> str | None:
        new = self.new.run(case)
        if self.checksums.get(str(case)) == checksum_of(new):
            return None
        old = self.old.run(case)
        self.checksums[str(case)] = checksum_of(old)
        old, new = self.without_ignored(old), self.without_ignored(new)
        if old == new:
            return None
        return "\n".join(short_diff(name, old.get(name), new.get(name))
                         for name in old | new if old.get(name) != new.get(name))
