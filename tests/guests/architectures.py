"""What differs between the two architectures: names, tools, and where a guest's programs come from."""
from dataclasses import dataclass
from pathlib import Path

from . import packages


@dataclass(frozen=True)
class Architecture:
    name: str  # as uname and the compilers have it
    debian_name: str
    emulator: tuple[str, ...]
    console: str
    packages: tuple[str, ...]
    is_native: bool

    @property
    def triplet(self) -> str:
        return f"{self.name}-linux-gnu"

    def unpacked_root(self) -> Path:
        return packages.userland(self.debian_name, self.packages)

    def library_root(self) -> Path:
        """Where perf is, and the libraries that scorch and the workloads were linked with."""
        return Path("/") if self.is_native else self.unpacked_root()


# The libraries of the `build` group of scripts/install-dependencies, which make the root a sysroot too.
LIBRARIES = ("libc6-dev", "libstdc++6", "libboost1.81-dev|libboost-dev", "libfmt-dev", "libexpected-dev", "libdw-dev",
             "libdebuginfod-dev", "libiberty-dev", "libzydis-dev", "libcapstone-dev", "libpfm4-dev",
             "libtraceevent-dev", "libncurses-dev", "libzstd-dev", "zlib1g-dev", "libdeflate-dev", "liblzma-dev",
             "libprotozero-dev", "libcurl4-openssl-dev", "libbpf-dev")

X86_64 = Architecture("x86_64", "amd64", ("qemu-system-x86_64", "-cpu", "max"), "ttyS0",
                      packages=("busybox-static",), is_native=True)
AARCH64 = Architecture("aarch64", "arm64", ("qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"), "ttyAMA0",
                       packages=("busybox-static", "linux-perf", "util-linux", *LIBRARIES), is_native=False)
