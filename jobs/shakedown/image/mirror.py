"""SHAKEDOWN_APT_MIRROR: addresses of a mirror, or whole `deb` lines, in place of the distribution's archive."""

import os

from shakedown.core.errors import InputError


def _updates(url: str, release: str, is_ubuntu: bool) -> list[tuple[str, str]]:
    """Debian's security archive is a separate one, which a mirror usually keeps beside the main one."""
    security = url if is_ubuntu else f"{url.rstrip('/')}-security"
    return [(url, f"{release}-updates"), (security, f"{release}-security")]


def apt_sources(release: str, with_updates: bool = False, is_ubuntu: bool = False) -> list[str]:
    """Lines for sources.list. A base from a registry has had updates, and needs the -dev packages that match."""
    components, lines = "main universe" if is_ubuntu else "main", []
    for line in os.environ.get("SHAKEDOWN_APT_MIRROR", "").splitlines():
        words = line.split()
        if words[:1] == ["deb"]:
            lines.append(" ".join(words))
        elif all(":/" in word for word in words):
            for url in words:
                suites = [(url, release), *(_updates(url, release, is_ubuntu) if with_updates else ())]
                lines += [f"deb {archive} {suite} {components}" for archive, suite in suites]
        else:
            raise InputError(
                f"SHAKEDOWN_APT_MIRROR: {line.strip()[:80]!r} is no address; "
                "write one such as http://mirror.example.org/debian"
            )
    return lines
