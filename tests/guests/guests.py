"""The emulated machines, and the checks that run on each."""
from collections.abc import Callable
from dataclasses import dataclass

from . import check_counters as counters
from . import check_kernel as kernel
from . import check_privileges as privileges
from . import check_stacks as stacks
from .architectures import AARCH64, X86_64, Architecture
from .qemu import Shell

# A check raises Mismatch, or returns a line with what it measured.
Check = Callable[[Shell], str]

# Every instruction takes one cycle and one nanosecond of the guest's time, so no result depends on the host's load.
# The emulated PMU needs this to count instructions at all.
COUNTED_TIME = ("-icount", "shift=0,sleep=off")


@dataclass(frozen=True)
class Guest:
    name: str
    architecture: Architecture
    release: str  # of Debian, whose kernel it boots
    checks: tuple[Check, ...]
    cpus: int = 1
    options: tuple[str, ...] = COUNTED_TIME


EVERYWHERE = (stacks.shares_are_known,)

GUESTS = (
    Guest("x86-5.10", X86_64, "bullseye", EVERYWHERE),
    Guest("x86-6.1", X86_64, "bookworm", EVERYWHERE),
    Guest("x86-6.12", X86_64, "trixie", EVERYWHERE),
    Guest("x86-32-cpus", X86_64, "bookworm", EVERYWHERE, cpus=32),
    Guest("arm-6.1", AARCH64, "bookworm", EVERYWHERE),
    Guest("arm-6.12", AARCH64, "trixie", EVERYWHERE),
)
