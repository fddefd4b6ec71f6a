"""The folders and programs of the machine that runs the guests."""
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
CACHE = PROJECT / "build" / "guests"


class SetupError(Exception):
    """A guest could not be prepared, which says nothing about scorch."""


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        raise SetupError(f"{command[0]} is missing. Run scripts/install-dependencies guests cross") from None
    if done.returncode != 0:
        raise SetupError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
