"""Builds scorch and the workloads for a guest's architecture."""
import os
import subprocess
from pathlib import Path

from .architectures import AARCH64, Architecture
from .host import CACHE, PROJECT, SetupError, output_of

OWN = Path(__file__).with_name("workloads")
COMMON = PROJECT / "tests" / "workloads"
# With these a function that calls nothing has no frame, as in most distributions that keep frame pointers.
FRAME_POINTERS = ("-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")

# The program's name in the guest, its source, and its flags.
WORKLOADS = (
    ("stack_shapes", COMMON / "stack_shapes.c", ("-fomit-frame-pointer",)),
    ("deep_stacks", COMMON / "deep_stacks.c", ("-fomit-frame-pointer",)),
    ("short_threads", COMMON / "short_threads.c", ()),
    ("wait_scenes", COMMON / "wait_scenes.c", ("-fomit-frame-pointer",)),
    ("bpf_multiplier", COMMON / "bpf_multiplier.c", ()),
    ("counted_loops", OWN / "counted_loops.c", FRAME_POINTERS),
    ("leaks", OWN / "leaks.c", ()),
    ("reads_clock", OWN / "reads_clock.c", FRAME_POINTERS),
    ("kernel_hashes", OWN / "kernel_hashes.c", ()),
)
AARCH64_WORKLOADS = (("signed_shapes", COMMON / "stack_shapes.c", ("-mbranch-protection=standard",)),)
GO_WORKLOADS = (("switches_stacks", "-ldflags=-s -w"), ("calls_c", "-ldflags="))


def run_visibly(*command: str | Path) -> None:
    if subprocess.run(command, cwd=PROJECT).returncode != 0:
        raise SetupError(f"{' '.join(map(str, command))} failed")


def build_scorch(architecture: Architecture) -> Path:
    if architecture.is_native:
        run_visibly("scripts/build")
        return PROJECT / "build" / "release" / "scorch"
    folder = PROJECT / "build" / architecture.name
    # Optimising would take several times as long as the guests then save.
    run_visibly("cmake", "--preset", "release", "-B", folder,
                "--toolchain", PROJECT / "cmake" / f"{architecture.name}.cmake",
                f"-DCMAKE_SYSROOT={architecture.unpacked_root()}", "-DCMAKE_CXX_FLAGS_RELEASE=-O0",
                "-DSCORCH_TESTS=OFF", "--log-level=WARNING")
    run_visibly("cmake", "--build", folder, "--parallel", str(len(os.sched_getaffinity(0))), "--target", "scorch")
    return folder / "scorch"


def guest_programs(architecture: Architecture, scorch: Path, folder: Path) -> dict[str, Path]:
    """scorch and the workloads by name. They are written to `folder`."""
    folder.mkdir()
    # A copy is smaller, and stays the same if a build replaces the original meanwhile.
    output_of(f"{architecture.triplet}-strip", "-o", folder / "scorch", scorch)
    for name, source, flags in (*WORKLOADS, *(AARCH64_WORKLOADS if architecture == AARCH64 else ())):
        output_of(f"{architecture.triplet}-gcc", "-O2", "-g", *flags, f"-I{COMMON}", source, "-o", folder / name)
    for name, flag in GO_WORKLOADS:
        output_of("env", f"GOCACHE={CACHE / 'go-cache'}", f"GOARCH={architecture.debian_name}", "CGO_ENABLED=1",
                  f"CC={architecture.triplet}-gcc", "go", "build", flag, "-o", folder / name, COMMON / f"{name}.go")
    return {path.name: path for path in folder.iterdir()}
