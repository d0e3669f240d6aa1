"""What the definition of a file system comes to."""

from __future__ import annotations

from shakedown.core.model.levels import FilesystemDict

PREFIX = ".shakedown-run."  # Of a run's own directory there.
LUSTRE = "lustre"
IN_MEMORY = ("tmpfs", "ramfs")
_ON_A_NODE = (*IN_MEMORY, "ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "overlay")


def is_shared(level: FilesystemDict) -> bool:
    """Do all nodes see the same files there?"""
    return level["type"] not in _ON_A_NODE


def is_type(found: str, wanted: str) -> bool:
    """By the kernel's name, as `findmnt` shows it. But `nfs` stands for all its versions."""
    return found == wanted or (wanted, found) == ("nfs", "nfs4")


def stripe_options(level: FilesystemDict) -> list[str]:
    """For `lfs setstripe`."""
    given = {"-c": level["stripe_count"], "-S": level["stripe_size"]}
    return [word for option, value in given.items() if value for word in (option, str(value))]
