"""Packages of another of Debian's releases, unpacked and not installed."""

import subprocess

from shakedown.image.mirror import apt_sources


def unpack(suite, directory, *names, verified=True):
    """Only for packages of which nothing is run may the signature go unverified."""
    (line, *_) = apt_sources(suite) or [f"deb http://deb.debian.org/debian {suite} main"]
    (directory / "lists/partial").mkdir(parents=True)
    (directory / "sources.list").write_text(
        line if verified else line.replace("deb ", "deb [trusted=yes] ", 1)
    )
    places = {
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "none",
        "State::lists": "lists",
        "Cache": ".",
    }
    apt = ["apt-get", "-qq", *(f"-oDir::{name}={directory / place}" for name, place in places.items())]
    for action in (["update"], ["download", *names]):
        subprocess.run([*apt, *action], cwd=directory, check=True, capture_output=True)
    for package in directory.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, directory], check=True)
        print(package.name)
    return directory
