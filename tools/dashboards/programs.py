"""The programs that drawing takes, kept in build/."""

import contextlib
import fcntl
import filecmp
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
RENDERER = Path(__file__).with_name("renderer")
PROMETHEUS_PROGRAMS = ("prometheus", "promtool", "prometheus-node-exporter")


class Missing(Exception):
    """This machine lacks what it takes."""


def require(program: str, purpose: str) -> str:
    if not (path := shutil.which(program)):
        raise Missing(f"there is no {program} to {purpose}")
    return path


def prometheus() -> Path:
    """The directory of the distribution's Prometheus and node exporter: only unpacked, so no service is enabled."""
    if other := os.environ.get("SHAKEDOWN_TEST_PROMETHEUS"):
        return Path(other)
    root = BUILD / "prometheus"
    if not all((root / "usr/bin" / name).exists() for name in PROMETHEUS_PROGRAMS):
        require("apt-get", f"fetch Prometheus; put {', '.join(PROMETHEUS_PROGRAMS)} in {root}/usr/bin")
        with tempfile.TemporaryDirectory() as downloads:
            fetch = ["apt-get", "download"]
            subprocess.run([*fetch, "prometheus", "prometheus-node-exporter"], cwd=downloads, check=True)
            # Later releases package promtool apart.
            subprocess.run([*fetch, "promtool"], cwd=downloads, capture_output=True, check=False)
            partial = BUILD / f"prometheus.{os.getpid()}"
            partial.mkdir(parents=True)
            for package in Path(downloads).glob("*.deb"):
                subprocess.run(["dpkg", "-x", package, partial], check=True)
        with contextlib.suppress(OSError):  # Another worker was quicker.
            partial.rename(root)
    return root / "usr/bin"


def _differs(source: Path, built: Path) -> bool:
    return not (built.exists() and filecmp.cmp(source, built, shallow=False))


def renderer() -> Path:
    """The directory of renderer.js, with the packages that it was bundled from."""
    home = BUILD / "renderer"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        bundle, installed = home / "renderer.js", home / "installed.json"
        if not bundle.exists() or any(_differs(each, home / each.name) for each in RENDERER.iterdir()):
            npm = require("npm", "fetch Grafana's libraries")
            bundle.unlink(missing_ok=True)
            shutil.copytree(RENDERER, home, dirs_exist_ok=True)
            if _differs(home / "package-lock.json", installed):
                options = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
                subprocess.run([npm, "ci", *options], cwd=home, check=True)
                shutil.copy(home / "package-lock.json", installed)
            subprocess.run(["node", "bundle.mjs"], cwd=home, check=True)
    return home
