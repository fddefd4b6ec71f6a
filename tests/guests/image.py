"""Packs a guest's files into the archive that its kernel unpacks as the root file system."""
import lzma
import re
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from .architectures import Architecture
from .host import SetupError, output_of

FOLDERS = ("busybox", "dev", "etc", "modules", "proc", "run", "sys", "tmp", "usr", "usr/bin", "usr/lib")
LINKS = {"bin": "usr/bin", "lib": "usr/lib", "lib64": "usr/lib"}
# scorch loads these on demand, so they are not among the libraries that it names.
OPTIONAL_LIBRARIES = ("libpfm.so.4", "libcapstone.so.4", "libcapstone.so.5")


def cpio_entry(name: str, mode: int, contents: bytes = b"") -> bytes:
    """One entry in the "newc" format, of which the kernel needs only the mode, the link count and the two sizes."""
    fields = (0, mode, 0, 0, 1, 0, len(contents), 0, 0, 0, 0, len(name.encode()) + 1, 0)
    header = ("070701" + "".join(f"{field:08x}" for field in fields) + name + "\0").encode()
    return b"".join(part + bytes(-len(part) % 4) for part in (header, contents))


def first_existing(root: Path, folders: Iterable[str], name: str) -> Path | None:
    return next((path for folder in folders if (path := root / folder / name).exists()), None)


def find_program(root: Path, name: str) -> Path:
    path = first_existing(root, ("usr/bin", "bin"), name)
    if not path:
        raise SetupError(f"{name} is not in {root / 'usr/bin'}. Run scripts/install-dependencies guests")
    return path


def libraries_for(programs: Iterable[Path], architecture: Architecture) -> dict[str, Path]:
    """Every library that the programs load, by the name under which the loader looks for it."""
    root = architecture.library_root()
    folders = (f"usr/lib/{architecture.triplet}", f"lib/{architecture.triplet}", "usr/lib", "lib")
    found = {name: path for name in OPTIONAL_LIBRARIES if (path := first_existing(root, folders, name))}
    unread = [*programs, *found.values()]
    while unread:
        binary = unread.pop()
        if not binary.read_bytes().startswith(b"\x7fELF"):
            continue
        for name in re.findall(r"\(NEEDED\).*\[(.+)\]", output_of("readelf", "--dynamic", binary)):
            if name in found:
                continue
            library = first_existing(root, folders, name)
            if not library:
                raise SetupError(f"{binary} needs {name}, which is not under {root}")
            found[name] = library
            unread.append(library)
    return found


def read_module(kernel: Path, name: str) -> bytes:
    path = next(kernel.rglob(f"{name}.ko*"), None)
    if not path:
        raise SetupError(f"{kernel} has no module {name}")
    return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()


def write_image(path: Path, architecture: Architecture, programs: Mapping[str, Path],
                modules: Mapping[str, bytes]) -> None:
    """The image holds the programs, perf, setpriv and busybox in /usr/bin, and the modules in /modules."""
    everything = {"busybox": find_program(architecture.unpacked_root(), "busybox"),
                  **{name: find_program(architecture.library_root(), name) for name in ("perf", "setpriv")},
                  **programs}
    libraries = libraries_for(everything.values(), architecture)
    files = {"init": Path(__file__).with_name("init").read_bytes(),
             **{f"usr/bin/{name}": source.read_bytes() for name, source in everything.items()},
             **{f"usr/lib/{name}": source.read_bytes() for name, source in libraries.items()},
             **{f"modules/{name}.ko": contents for name, contents in modules.items()}}
    with open(path, "wb") as image:
        image.writelines(cpio_entry(name, stat.S_IFDIR | 0o755) for name in FOLDERS)
        image.writelines(cpio_entry(name, stat.S_IFLNK | 0o777, target.encode()) for name, target in LINKS.items())
        image.writelines(cpio_entry(name, stat.S_IFREG | 0o755, contents) for name, contents in files.items())
        image.write(cpio_entry("TRAILER!!!", 0))
