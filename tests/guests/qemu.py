"""Boots a kernel in QEMU, without a network, and runs shell scripts in it. The other end is the script `init`."""
import base64
import os
import select
import shlex
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .architectures import Architecture

# Only there to end a guest that hangs: nothing should come near it, even on a busy host.
PATIENCE_SECONDS = 300

# Every instruction takes one cycle and one nanosecond of the guest's time, so no result depends on the host's load.
# The emulated PMU needs this to count instructions at all.
COUNTED_TIME = ("-accel", "tcg", "-icount", "shift=0,sleep=off")


class GuestLost(Exception):
    """The guest stopped or hangs, so no further script can run in it."""


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str


class Shell:
    """Runs scripts in a guest, one at a time and in /tmp. Files and the kernel's settings last from one to the next."""

    def __init__(self, emulator: "subprocess.Popen[bytes]") -> None:
        assert emulator.stdin and emulator.stdout
        self.keyboard = emulator.stdin
        self.console = emulator.stdout.fileno()
        self.unread = b""
        self.history: list[tuple[str, Outcome]] = []
        self.line_after(b"@ready")

    def line_after(self, marker: bytes) -> bytes:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while b"\n" not in self.unread.partition(marker)[2]:
            is_readable = select.select([self.console], [], [], max(0, deadline - time.monotonic()))[0]
            more = os.read(self.console, 1 << 16) if is_readable else b""
            if not more:
                cause = "stopped" if is_readable else f"gave no answer in {PATIENCE_SECONDS} s"
                raise GuestLost(f"The guest {cause}. Its console ends:\n{self.unread[-4000:].decode(errors='replace')}")
            self.unread += more
        line, _, self.unread = self.unread.partition(marker)[2].partition(b"\n")
        return line

    def attempt(self, script: str) -> Outcome:
        self.keyboard.write(base64.b64encode(script.encode()) + b"\n")
        self.keyboard.flush()
        status, *streams = self.line_after(b"@done ").split(b" ")
        outcome = Outcome(int(status), *(base64.b64decode(stream).decode(errors="replace") for stream in streams))
        self.history.append((script, outcome))
        return outcome


def as_user(script: str, capability: str | None = None) -> str:
    """The script as the ordinary user runs it, who may be granted one capability, such as `perfmon`."""
    grant = f"--inh-caps +{capability} --ambient-caps +{capability} " if capability else ""
    # By its path, because busybox's shell prefers its own setpriv, which cannot change the user.
    return f"/usr/bin/setpriv --reuid user --regid user --clear-groups {grant}sh -c {shlex.quote(script)}"


@contextmanager
def boot(architecture: Architecture, kernel: Path, image: Path, cpus: int, options: Sequence[str]) -> Iterator[Shell]:
    command = [*architecture.emulator, *COUNTED_TIME, "-smp", str(cpus), "-m", "1536", "-nodefaults", "-nic", "none",
               "-display", "none", "-serial", "stdio", "-no-reboot", "-kernel", str(kernel), "-initrd", str(image),
               "-append", f"console={architecture.console} quiet panic=-1 cryptomgr.notests", *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as emulator:
        try:
            yield Shell(emulator)
        finally:
            emulator.kill()
