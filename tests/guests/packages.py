"""Unpacks Debian's packages of any release and architecture under build/guests.

apt runs with the machine's own mirror and configuration, but with private lists and an empty status file. So it needs
no root, checks every signature, and installs nothing.
"""
import fcntl
import hashlib
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from .host import CACHE, SetupError, output_of

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def host_release() -> str:
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def mirror() -> str:
    addresses = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not addresses:
        raise SetupError("apt knows no Debian mirror. The guests need a Debian host, after apt-get update")
    return addresses[0]


class Archive:
    """One release for one architecture, with apt's state and the downloads in a scratch folder."""

    def __init__(self, release: str, architecture: str, scratch: Path) -> None:
        self.downloads = scratch / "archives"
        for folder in (self.downloads / "partial", scratch / "lists" / "partial", scratch / "empty"):
            folder.mkdir(parents=True)
        (scratch / "status").touch()
        (scratch / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror()} {release} main\n")
        settings = {"APT::Architecture": architecture, "APT::Architectures": architecture,
                    "Dir::State": scratch, "Dir::State::status": scratch / "status",
                    "Dir::Cache": scratch, "Dir::Cache::archives": self.downloads,
                    "Dir::Cache::pkgcache": "packages.bin", "Acquire::Languages": "none",
                    "Dir::Etc::SourceList": scratch / "sources.list", "Dir::Etc::SourceParts": scratch / "empty"}
        self.options = ["-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        output_of("apt-get", *self.options, "update", "--error-on=any")

    def first_offered(self, alternatives: str) -> str:
        """Chooses among names written as `a|b`, for a package that releases name differently."""
        names = alternatives.split("|")
        for name in names[:-1]:
            if name in output_of("apt-cache", *self.options, "pkgnames", name).split():
                return name
        return names[-1]

    def dependency(self, package: str, pattern: str) -> str:
        listed = output_of("apt-cache", *self.options, "depends", package)
        found = re.search(rf"Depends: ({pattern})$", listed, re.MULTILINE)
        if not found:
            raise SetupError(f"{package} depends on nothing like {pattern}:\n{listed}")
        return found[1]

    def download_alone(self, package: str) -> None:
        output_of("apt-get", *self.options, "download", package, folder=self.downloads)

    def download_with_dependencies(self, packages: Sequence[str]) -> None:
        output_of("apt-get", *self.options, "install", "--yes", "--download-only", "--no-install-recommends",
                  *map(self.first_offered, packages))


def keep_links_inside(root: Path) -> None:
    """An absolute link in a package means the package's root, but the compiler would follow it into the host's."""
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


def unpacked(name: str, release: str, architecture: str, wanted: str, download: Callable[[Archive], None]) -> Path:
    """The folder of what `download` fetches. It is kept until `wanted`, which describes its contents, changes."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = CACHE.resolve() / f"{name}-{architecture}"
    stamp = folder / ".contents"
    digest = hashlib.sha256(f"{release} {wanted}".encode()).hexdigest()
    with open(CACHE / f"{folder.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == digest:
            return folder
        print(f"Fetching {folder.name} from Debian {release}", file=sys.stderr, flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            archive = Archive(release, architecture, Path(scratch))
            download(archive)
            for package in sorted(archive.downloads.glob("*.deb")):
                output_of("dpkg-deb", "--extract", package, folder)
        keep_links_inside(folder)
        if not (folder / "lib").exists() and (folder / "usr" / "lib").exists():
            # Since Debian 13 packages leave this link to the installer, and linker scripts still go through it.
            (folder / "lib").symlink_to("usr/lib")
        stamp.write_text(digest)
    return folder


def userland(architecture: str, packages: Sequence[str]) -> Path:
    """The packages and all that they need. They are of the host's release, to match its compilers' libraries."""
    return unpacked("root", host_release(), architecture, " ".join(packages),
                    lambda archive: archive.download_with_dependencies(packages))


def kernel(release: str, architecture: str) -> Path:
    """The release's current kernel for virtual machines, and its modules."""
    newest = f"linux-image-cloud-{architecture}"
    return unpacked(f"kernel-{release}", release, architecture, newest,
                    lambda archive: archive.download_alone(archive.dependency(newest, r"linux-image-\d\S+")))
