"""Names and lines from 530 MB of compressed DWARF: Debian's ceph-osd, which is fetched and unpacked, not installed."""
import shutil
import subprocess
from pathlib import Path

from measure import Command, Cost, best, row, run, start_table
from subjects import BUILD, SCORCH, Setup, times_over

PACKAGES = ["ceph-osd", "ceph-osd-dbg"]
# What a lookup of lines and inlined functions reads.
SECTIONS = [f".debug_{name}" for name in ("info", "abbrev", "aranges", "line", "line_str", "rnglists", "str")]


def unpack_packages(root: Path) -> bool:
    """With the libraries that this machine lacks. False where apt cannot get them."""
    if not shutil.which("apt-get"):
        return False
    plan = subprocess.run(["apt-get", "install", "--simulate", "--no-install-recommends", PACKAGES[0]],
                          capture_output=True, text=True)
    libraries = [line.split()[1] for line in plan.stdout.splitlines() if line.startswith("Inst lib")]
    partial = root.with_suffix(".partial")
    partial.mkdir(exist_ok=True)
    if subprocess.run(["apt-get", "download", *PACKAGES, *libraries], cwd=partial, capture_output=True).returncode != 0:
        return False
    for package in list(partial.glob("*.deb")):
        run(["dpkg-deb", "--extract", package, partial])
        package.unlink()
    partial.rename(root)
    return True


def debug_file_beside(program: Path, root: Path) -> Path:
    """Puts it where the program's debug link leads, since it is not under the real /usr/lib/debug."""
    build_id = run(["readelf", "--notes", program]).partition("Build ID:")[2].split()[0]
    beside = program.parent / f"{build_id[2:]}.debug"
    if not beside.exists():
        beside.hardlink_to(root / "usr/lib/debug/.build-id" / build_id[:2] / beside.name)
    return beside


def cost(setup: Setup) -> None:
    root = setup.folder / "ceph"
    if not root.exists() and not unpack_packages(root):
        print(f"\nThe huge binary is skipped: apt cannot fetch {' and '.join(PACKAGES)}. Unpack them into {root}.")
        return
    program, data = root / "usr/bin/ceph-osd", setup.folder / "ceph.data"
    debug_file = debug_file_beside(program, root)
    folders = [*root.glob("lib/*-linux-gnu"), *root.glob("usr/lib/*-linux-gnu"), *root.glob("usr/lib/*-linux-gnu/ceph")]
    # Its start runs the constructors of static objects, and so has samples in units all over the file.
    starts: Command = ["env", f"LD_LIBRARY_PATH={':'.join(map(str, folders))}", *times_over(10, [program, "--version"])]

    alone, recorded, annotated, bare = best(
        [starts, [SCORCH, "record", "-F", 10000, "-o", data, "--", *starts],
         [SCORCH, "annotate", "--stdio", "-d", program.name, "-i", data],
         [BUILD / "bench" / "inflate_sections", debug_file, *SECTIONS]], setup.runs)
    ending = Cost(recorded.wall - alone.wall, recorded.cpu - alone.cpu, recorded.megabytes)

    start_table("A binary with 530 MB of compressed DWARF", "Case", "Cost", "Time, of bare inflating's", "Memory")
    for name, each in ("Bare inflating", bare), ("`record`, less the program", ending), ("`annotate`", annotated):
        row(name, each, f"{each.wall / bare.wall:.2f}x", f"{each.megabytes / bare.megabytes:.2f}x")
    for path in setup.folder.glob("ceph.data*"):
        path.unlink()
