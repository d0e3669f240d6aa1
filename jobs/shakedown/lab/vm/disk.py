"""The one system disk that all the guests start from, made once and cached under a hash of its inputs."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from shakedown.image import conda
from shakedown.image.bootstrap import CONTAINED, bootstrap
from shakedown.image.bundles import tree_digest
from shakedown.lab import config, layout
from shakedown.lab.vm import qemu
from shakedown.process import run_logged

RELEASE = "bookworm"
PACKAGES = (
    *layout.PACKAGES,
    *("linux-image-amd64", "tiny-initramfs", "kmod", "grub-pc-bin", "grub2-common", "systemd-sysv", "udev"),
    *("dbus", "slurmdbd", "mariadb-server", "nfs-kernel-server", "lmod", "irqbalance", "tuned"),
    *("rdma-core", "ibverbs-providers", "ibverbs-utils", "fuse3", "uidmap"),
)
# From conda-forge, by their prefixes on the guests. files/ names these too.
PROGRAMS = {
    "/opt/apptainer": (conda.APPTAINER,),
    "/opt/python3.9": ("python 3.9.*",),
    "/opt/openmpi-5.0": ("openmpi 5.0.*", "ucx"),
}
SYSTEM, BOOT_LOADER = "system.raw", "grub.img"

_HERE = Path(__file__).parent


def _settings() -> dict[str, str]:
    shape = f"Sockets={qemu.SOCKETS} CoresPerSocket={qemu.CORES} ThreadsPerCore={qemu.THREADS}"
    return config.cluster_files(
        qemu.GUESTS,
        resources={node.name: f"{shape} Features=stock,tickless" for node in qemu.COMPUTE},
        memory_mb=qemu.NODE_MB - 384,  # Less the kernel's own.
        vm=True,
    )


def prepare(say: Callable[[str], None]) -> Path:
    """A directory with the disk, its boot loader, and the keys that open it."""
    sources = [(_HERE / name).read_text() for name in ("disk.sh", "nap.c")]
    made_of = [PACKAGES, PROGRAMS, _settings(), tree_digest(_HERE / "files"), sources]
    directory = layout.VM / f"disk-{hashlib.sha256(repr(made_of).encode()).hexdigest()[:12]}"
    if directory.exists():
        return directory
    say(f"Making the guests' disk from Debian {RELEASE}, once (a few minutes)")
    root, programs = bootstrap(layout.ROOTS, RELEASE, PACKAGES), layout.VM / "programs"
    for prefix, specs in PROGRAMS.items():
        conda.install(programs / prefix.lstrip("/"), *specs, runs_at=prefix)
    for outdated in layout.VM.glob("disk-*"):  # Nothing was ever mounted there in the host's namespace.
        shutil.rmtree(outdated)
    partial = directory.with_suffix(".partial")
    config.write_cluster(partial, _settings())
    arguments = [root, programs, _HERE / "files", partial, layout.USER, layout.UID, layout.ADMIN]
    command = [*CONTAINED, "bash", str(_HERE / "disk.sh"), *map(str, arguments)]
    run_logged(command, layout.VM / "disk.log", "making the guests' disk")
    return partial.rename(directory)
