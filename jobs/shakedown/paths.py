"""Where the shipped playbooks, catalog and image sources are, in a checkout and when installed."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_INSTALLED = PACKAGE.parent / "ansible_collections/hpc/shakedown"
ROOT = _INSTALLED if _INSTALLED.is_dir() else PACKAGE.parents[1]
