"""Boots Debian's kernels in QEMU, without a network, and runs live tests of scorch in them.

Packages are fetched once, into build/guests. The exit status is 1 if a check fails or a guest cannot be prepared.
"""
import argparse
import platform
import re
import signal
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import binaries, image, packages, qemu
from .architectures import AARCH64, X86_64
from .check_kernel import MODULES
from .expectations import Mismatch, run
from .guests import GUESTS, Check, Guest
from .host import SetupError

# What one check leaves behind must not decide the next. Debian's kernels start at this level.
RESET = "rm -rf /tmp/*; sysctl -w kernel.perf_event_paranoid=3"
SHOWN_LINES = 12


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test guests", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    names = [guest.name for guest in GUESTS]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(names)} (default: all)")
    for architecture in (X86_64, AARCH64):
        parser.add_argument(f"--{architecture.name.replace('_', '-')}", type=Path, metavar="SCORCH",
                            help="test this binary, and build none for the architecture")
    parser.add_argument("--only", default="", metavar="REGEX", help="only checks whose name matches")
    parser.add_argument("--list", action="store_true", help="print each guest's checks, and run none")
    parser.add_argument("--run", metavar="SCRIPT", help="run these shell commands as root, in place of the checks")
    parser.add_argument("--add", type=Path, action="append", default=[], metavar="FILE",
                        help="put one more file in the guests' /usr/bin, with the libraries that it needs")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the commands of checks that pass, too")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(names):
        parser.error(f"there is no guest {name}. Choose from {', '.join(names)}")
    for path in (arguments.x86_64, arguments.aarch64, *arguments.add):
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    return arguments


@contextmanager
def started(guest: Guest, arguments: argparse.Namespace) -> Iterator[qemu.Shell]:
    architecture = guest.architecture
    if not architecture.is_native:
        binaries.run_visibly("scripts/install-dependencies", "build", "cross")
    scorch = getattr(arguments, architecture.name) or binaries.build_scorch(architecture)
    kernel = packages.kernel(guest.release, architecture.debian_name)
    with tempfile.TemporaryDirectory() as scratch:
        programs = binaries.guest_programs(architecture, scorch, Path(scratch, "programs"))
        programs.update((path.name, path) for path in arguments.add)
        archive = Path(scratch, "image")
        image.write_image(archive, architecture, programs, {name: image.read_module(kernel, name) for name in MODULES})
        with qemu.boot(architecture, next(kernel.glob("boot/vmlinuz-*")), archive, guest.cpus, guest.options) as shell:
            print(f"{guest.name}: {run(shell, 'echo $(uname -srm), CPUs: $(nproc)')}", end="", flush=True)
            yield shell


def print_history(shell: qemu.Shell) -> None:
    for script, outcome in shell.history:
        lines = (outcome.output + outcome.errors).splitlines()
        shown = [line[:500] for line in lines[:SHOWN_LINES]] + ["..."] * (len(lines) > SHOWN_LINES)
        print(textwrap.indent("\n".join([f"$ {script}", *shown]), " " * 8))


def passes(check: Check, shell: qemu.Shell, verbose: bool) -> bool:
    run(shell, RESET)
    shell.history.clear()
    start = time.monotonic()
    try:
        passed, finding = True, check(shell)
    except Mismatch as mismatch:
        passed, finding = False, str(mismatch)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        passed, finding = False, f"the output is not as expected: {error!r}"
    print(f"  {'ok  ' if passed else 'FAIL'}  {check.__name__} ({time.monotonic() - start:.0f} s): {finding}")
    if verbose or not passed:
        print_history(shell)
    sys.stdout.flush()
    return passed


def failures_in(guest: Guest, checks: list[Check], arguments: argparse.Namespace) -> list[str]:
    try:
        with started(guest, arguments) as shell:
            if arguments.run:
                outcome = shell.attempt(f"exec 2>&1\n{arguments.run}")
                print(outcome.output, end="", flush=True)
                return [f"{guest.name} exit status {outcome.status}"] if outcome.status != 0 else []
            return [f"{guest.name} {check.__name__}" for check in checks if not passes(check, shell, arguments.verbose)]
    except (SetupError, qemu.GuestLost) as error:
        print(f"{guest.name}: {error}", flush=True)
        return [f"{guest.name} did not run to its end"]


def main() -> int:
    arguments = parse_arguments()
    plan = {guest: checks for guest in GUESTS if guest.name in arguments.names or not arguments.names
            if (checks := [check for check in guest.checks if re.search(arguments.only, check.__name__)])}
    if not plan:
        sys.exit(f"No check matches {arguments.only}. --list prints them.")
    if arguments.list:
        for guest, checks in plan.items():
            print(guest.name, *(check.__name__ for check in checks), sep="\n  ")
        return 0
    if platform.machine() != X86_64.name:
        sys.exit("The guests need an x86-64 host, whose own libraries and perf go into the x86-64 guests.")
    # Leaves by an exception, so that the running guest is ended and its files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    failures = [failure for guest, checks in plan.items() for failure in failures_in(guest, checks, arguments)]
    if failures:
        print("Failed:", *failures, sep="\n  ")
    elif not arguments.run:
        print(f"All {sum(map(len, plan.values()))} checks passed.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
