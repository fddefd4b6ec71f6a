"""Finds and makes the recordings that both builds read."""
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path

from comparison.cases import make_case
from comparison.running import Build, environment

ROOT = Path(__file__).resolve().parents[2]

WORKLOADS = {
    "shares": "shares.c -fno-omit-frame-pointer",
    "stack_shapes": "stack_shapes.c",
    "lines": "lines.c lines_other.c",
    "known_arrays": "known_arrays.c",
    "report_names": "report_names.c",
    "record_scenes": "record_scenes.c",
}

# The arguments of `perf record` and of `scorch record`. Each records its own workload only.
BY_PERF = {
    "flat": "-F 999 -- ./lines 10000",
    "fp": "-F 999 -g --sample-cpu -- ./shares 200",
    "dwarf": "-F 299 --call-graph dwarf -- ./stack_shapes callback signal thread vdso 20",
    "events": "-e cpu-clock/period=1000000/,page-faults/period=2/,task-clock/period=3000000/ -g -- ./shares 100",
    "renamed": "-e cpu-clock/period=1000000,name=ticks/,page-faults/period=2,name=cycles/ -- ./shares 100",
    "faults": "-e page-faults -c 1 -d -g -- ./known_arrays",
    "registers": "-e page-faults -c 1 -d --phys-data --data-page-size -W -I --user-regs -- ./known_arrays",
    "pipe": "-F 999 -g -o - -- ./report_names",
    "compressed": "-F 299 -z --call-graph dwarf -- ./lines 10000",
}
BY_SCORCH = {
    "default": "-- ./stack_shapes callback signal coroutine plt 20",
    "fp": "--call-graph fp -- ./shares 200",
    "off-cpu": "--off-cpu -- ./record_scenes waits 50",
    "raw-stacks": "--raw-stacks -F 299 -- ./lines 10000",
    "faults": "--mem -e page-faults -c 1 -- ./known_arrays",
}


def warn(text: str) -> None:
    print(f"compare-builds: {text}", file=sys.stderr)


def stored_recordings(extra: list[Path]) -> list[Path]:
    corpus = Path(os.environ.get("SCORCH_CORPUS", ROOT.parent / "shared/corpus"))
    if not corpus.is_dir():
        warn(f"comparing without the corpus, which is not in {corpus}. Set SCORCH_CORPUS.")
    files: list[Path] = []
    for path in [corpus, ROOT / "tests/fixtures", *extra]:
        files += [path] if path.is_file() else sorted(path.rglob("*.data"))
    return [file.resolve() for file in files]


def build_workloads(folder: Path) -> None:
    for name, arguments in WORKLOADS.items():
        if (folder / name).exists():
            continue
        words = [str(ROOT / "tests/workloads" / word) if word.endswith(".c") else word for word in arguments.split()]
        subprocess.run(["gcc", "-O2", "-g", "-pthread", *words, "-o", folder / name], check=True)


def record(recorder: Path | str, arguments: str, file: Path) -> None:
    piped = "-o -" in arguments
    command = [str(recorder), "record", *([] if piped else ["-o", str(file)]), *arguments.split()]
    finished = subprocess.run(command, cwd=file.parent, env=environment(file.parent), capture_output=True)
    if finished.returncode != 0:
        file.unlink(missing_ok=True)
        sys.exit(f"compare-builds: {shlex.join(command)} failed:\n{finished.stderr.decode(errors='replace')}")
    if piped:
        file.write_bytes(finished.stdout)


def fresh_recordings(old: Build, new: Build, kept: Path) -> list[Path]:
    folder = kept / "recordings"
    folder.mkdir(exist_ok=True)
    recorders: dict[str, tuple[Path | str, dict[str, str]]] = {}
    if shutil.which("perf"):
        recorders["perf"] = ("perf", BY_PERF)
    else:
        warn("comparing without recordings by perf, which is not installed.")
    for build in old, new:
        recorders[f"scorch-{build.checksum}"] = (build.program, BY_SCORCH)

    files = []
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        build_workloads(folder)
        for maker, (recorder, table) in recorders.items():
            for name, arguments in table.items():
                # The checksum keeps a file from being reused after its arguments have changed.
                file = folder / f"{maker}-{name}-{zlib.crc32(arguments.encode()) % 0x10000:04x}.data"
                files.append(file)
                if file.exists():
                    continue
                record(recorder, arguments, file)
                if not old.run(make_case("script -G -i FILE", FILE=file)).get("stdout"):
                    warn(f"OLD finds no samples in {file}, so comparing on it shows little.")
    return files


def push_with_both(old: Build, new: Build, kept: Path, url: str) -> tuple[str, str]:
    """Returns the labels of what each build pushed.

    The old build makes the tables, as on a server that is upgraded. A server counts a recording once, so each push is
    of a recording made for it.
    """
    folder = kept / "recordings"
    labels = f"compare=old-{time.time_ns()}", f"compare=new-{time.time_ns()}"
    subprocess.run([old.program, "fleet", "init", "--to", url], env=environment(folder), check=True)
    for build, label in zip((old, new), labels):
        for arguments in BY_SCORCH.values():
            file = folder / f"pushed-{os.getpid()}.data"
            record(build.program, arguments, file)
            subprocess.run([build.program, "push", "-i", file, "--to", url, "--label", label],
                           env=environment(folder), check=True)
            file.unlink()
    return labels
